"""Kernel ridge regression on skeletons, in which open words count only among similar posts."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_matrix
from scipy.sparse.linalg import norm
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.preprocessing import normalize

from rumorbench.zoo.certified.features import character_grams
from rumorbench.zoo.certified.posts import Posts, scales
from rumorbench.zoo.certified.settings import Settings

_CHARACTERS = 2 / 3
"""The share of a similarity that comes from character n-grams. The rest is the encoder's."""
_LEAST_LENGTH = 0.2
"""Keeps a post that is like no other from matching too strongly."""
_WORDS_IN_FIT = 0.1
"""The fit leans on open words less than the answers do, so that skeletons explain all that they can."""


class Neighbours:
    """Post j adds `coefficients[j] * (kernel + gate * shared words)` to a text's logits.

    The kernel and the gate depend on the two skeletons alone, so the logits stay a sum over open words. The
    gate is zero for most pairs: a word that an attack borrows from an unrelated story gets it nothing.
    """

    def __init__(self, posts: Posts, settings: Settings) -> None:
        self.settings = settings
        self._grams = TfidfVectorizer(analyzer=character_grams, sublinear_tf=True, dtype=np.float32)
        grams = self._grams.fit_transform(posts.skeletons)
        # An n-gram that no other post has would only dilute its post. It counts once a text shares it.
        repeated = grams.multiply(grams.getnnz(0) > 1).tocsr()
        lengths = norm(repeated, axis=1).clip(_LEAST_LENGTH)[:, None]
        self._by_gram = grams.multiply(1 / lengths).T.tocsr()
        self._centre = posts.vectors.mean(0)
        self._vectors = normalize(posts.vectors - self._centre)

        counter = CountVectorizer(analyzer=list, dtype=np.float32)
        # The first row is that of any word which no training post has.
        counts = counter.fit_transform([[""], *posts.words])[1:]
        rarity = np.log((1 + len(posts)) / (1 + counts.getnnz(0))).astype(np.float32)
        weighted = counts.multiply(rarity).multiply(scales(posts.skeletons)[:, None]).tocsr()
        rarity /= weighted.power(2).sum() / len(posts) or 1
        self._rows: dict[str, int] = counter.vocabulary_
        self._by_word = weighted.multiply(rarity).T.tocsr()

        kernel, gates = self._compare(repeated.multiply(1 / lengths).tocsr(), posts.vectors)
        shared = counts.multiply(scales(posts.skeletons)[:, None]).tocsr() @ self._by_word
        kernel += _WORDS_IN_FIT * gates * shared.toarray().astype(np.float32)
        kernel[np.diag_indices(len(posts))] += settings.ridge
        targets = np.eye(posts.classes, dtype=np.float32)[posts.labels]
        self._prior = targets.mean(0)
        self.coefficients = solve(kernel, targets - self._prior, assume_a="sym", overwrite_a=True)

    def read(self, skeletons: Sequence[str], vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each skeleton's own scores, and its gate to each training post."""
        kernel, gates = self._compare(self._grams.transform(skeletons), vectors)
        return kernel.astype(np.float64) @ self.coefficients + self._prior, gates

    def word_scores(self, words: Sequence[str], gates: np.ndarray) -> np.ndarray:
        """(words, classes), beside the skeleton that has these gates."""
        holders = self._by_word[[self._rows.get(word, 0) for word in words]]
        return holders @ (gates[:, None] * self.coefficients)

    def _compare(self, grams: csr_matrix, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        similar = _CHARACTERS * (grams @ self._by_gram).toarray()
        similar += (1 - _CHARACTERS) * normalize(vectors - self._centre) @ self._vectors.T
        offset, threshold = self.settings.offset, self.settings.threshold
        return ((similar + offset) / (1 + offset)) ** 2, ((similar - threshold) / (1 - threshold)).clip(0)
