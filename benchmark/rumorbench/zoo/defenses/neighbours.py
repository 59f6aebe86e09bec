"""Each word's nearest GloVe neighbours."""

from collections.abc import Sequence
from functools import cache
from itertools import islice

import torch
from torch import Tensor

from rumorbench.zoo.detectors.layers import linear
from rumorbench.zoo.glove import Glove

COMMON = 50_000
"""Neighbours are among this many of the most frequent words. The rest of GloVe is mostly typos and names."""


class Neighbours(dict[str, list[str]]):
    """For a lower-case word: itself, then the others of its `count` nearest by cosine."""

    def __init__(self, glove: Glove, count: int) -> None:
        self.glove, self.count = glove, count
        self.common = list(islice(filter(str.isalpha, glove.rows), COMMON))
        self.directions = self._directions(self.common)

    def find(self, words: Sequence[str]) -> None:
        """Add the words that GloVe knows. Many at once are much cheaper than one by one."""
        new = [word for word in dict.fromkeys(words) if word not in self and word in self.glove.rows]
        for start in range(0, len(new), 256):
            some = new[start : start + 256]
            with torch.autocast("cpu", enabled=False):
                cosines = linear(self._directions(some), self.directions)
            for word, nearest in zip(some, cosines.topk(self.count).indices.tolist(), strict=True):
                others = (self.common[at] for at in nearest if self.common[at] != word)
                self[word] = [word, *others][: self.count]

    def _directions(self, words: Sequence[str]) -> Tensor:
        # Products of these whole numbers are exact in float32, so no batch or machine can reorder a near tie.
        return (2048 * torch.nn.functional.normalize(torch.from_numpy(self.glove.lookup(words)[1]))).round()


@cache
def neighbours_in(glove: Glove, count: int) -> Neighbours:
    return Neighbours(glove, count)
