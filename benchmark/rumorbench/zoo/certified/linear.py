"""A linear model on words and their pieces, trained on each post's exact worst variant."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from scipy.sparse import csr_matrix, diags, vstack
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer

from rumorbench.zoo.certified.features import skeleton_features, word_features
from rumorbench.zoo.certified.posts import Posts, scales, swaps
from rumorbench.zoo.certified.settings import Settings
from rumorbench.zoo.certified.skeleton import BLANK
from rumorbench.zoo.certified.worst_case import WorstCase

_STEPS = 50


class Linear:
    """Its scores are for a post of scale 1, and leave out the `bias`."""

    def __init__(self, posts: Posts, settings: Settings) -> None:
        edits = [swap for space in posts.spaces for swap in swaps(space)]
        words = sorted({BLANK, *chain(*posts.words), *chain(*edits)})  # CountVectorizer needs one at least.
        rows = {word: row for row, word in enumerate(words)}
        self._columns = DictVectorizer(dtype=np.float32)
        features = self._columns.fit_transform(
            [*map(skeleton_features, posts.skeletons), *map(word_features, words)]
        )
        by_word = features[len(posts) :]
        counts = CountVectorizer(analyzer=list, vocabulary=rows, dtype=np.float32).transform(posts.words)
        by_post = features[: len(posts)] + counts @ by_word

        freedom = _freedom(by_post, posts)
        old, new = torch.tensor([rows[word] for word in chain(*edits)], dtype=torch.int64).view(-1, 2).T
        scaled = vstack([by_post, by_word], format="csr") @ diags(freedom)
        weights, self.bias = _descend(scaled, old, new, posts, settings)
        self.weights = weights * freedom[:, None]

    def skeleton_scores(self, skeletons: Sequence[str]) -> np.ndarray:
        return self._columns.transform(map(skeleton_features, skeletons)) @ self.weights

    def word_scores(self, words: Sequence[str]) -> np.ndarray:
        return self._columns.transform(map(word_features, words)) @ self.weights


def _freedom(by_post: csr_matrix, posts: Posts) -> np.ndarray:
    """A scale for each feature. The penalty then spares those that are rare and that keep to one class."""
    targets = np.eye(posts.classes)[posts.labels]
    prior = (targets.sum(0) + 1) / (len(posts) + posts.classes)
    by_class = (by_post > 0).T @ targets + prior
    seen = by_class.sum(1)
    shares = by_class / seen[:, None]
    divergence = (shares * np.log(shares / prior)).sum(1)
    rarity = np.log((1 + len(posts)) / seen.clip(2)) + 1
    return (rarity / 6 * np.sqrt((divergence + 0.1) / 0.3)).astype(np.float32)


def _descend(
    features: csr_matrix, old: torch.Tensor, new: torch.Tensor, posts: Posts, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """Weights and bias. `features` has the posts, then the words, which `old` and `new` index."""
    worst = WorstCase(posts.spaces, posts.labels)
    scale = torch.tensor(scales(posts.skeletons), dtype=torch.float32)[:, None]
    weights = torch.zeros(features.shape[1], posts.classes)
    bias = torch.zeros(posts.classes, requires_grad=True)
    optimizer = torch.optim.Adam([weights, bias], 0.3, (0.8, 0.95), 0.1, settings.decay, fused=True)
    rates = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, _STEPS)
    for _ in range(_STEPS):
        # SciPy does the sparse products, many times faster than torch would.
        scores = torch.from_numpy(features @ weights.numpy()).requires_grad_()
        by_post, by_word = scores[: len(posts)], scores[len(posts) :]
        shifts = (by_word.index_select(0, new) - by_word.index_select(0, old)) * scale[worst.posts]
        optimizer.zero_grad()
        # This is the cross-entropy, with each rival class at its own worst.
        worst.gaps(by_post * scale + bias, settings.harm * shifts).logsumexp(1).sum().backward()
        assert scores.grad is not None
        weights.grad = torch.from_numpy(features.T @ scores.grad.numpy())
        optimizer.step()
        rates.step()
    return weights.numpy().astype(np.float64), bias.detach().numpy()
