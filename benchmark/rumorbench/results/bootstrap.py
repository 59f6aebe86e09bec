"""Bootstrap intervals that keep the posts of an event together.

The resamples give a standard error. Their percentiles would be too narrow where a few large events hold
most of the posts, and where an accuracy is near 0 or 1: docs/compare.md has the simulation.
"""

from collections.abc import Sequence
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike, NDArray

DRAWS = 2000
FEWEST_EVENTS = 30


def units(events: Sequence[str]) -> NDArray[np.intp]:
    """What each post is resampled with: its event or, where there are too few of those, itself alone."""
    names, groups = np.unique(events, return_inverse=True)
    return groups if len(names) >= FEWEST_EVENTS else np.arange(len(events))


def _spread(values: NDArray[np.float64], events: Sequence[str]) -> tuple[float, float, float]:
    """The mean's variance, the effective number of units, and Student's 97.5% point for so many."""
    from scipy.special import stdtrit

    groups = units(events)
    sizes = np.bincount(groups)
    if len(sizes) == 1:
        return 0.0, 1.0, float(stdtrit(1, 0.975))
    # A large event pulls the mean towards itself, so each is measured against the mean of the others.
    errors = (np.bincount(groups, values) - sizes * values.mean()) / (len(values) - sizes)
    # Units with equal errors are interchangeable, so the cost does not grow with the posts.
    kinds, counts = np.unique(errors.round(12), return_counts=True)
    # Unlike Generator's, this stream is frozen across NumPy versions, so a result verifies under any.
    resamples = np.random.RandomState(0).multinomial(len(sizes), counts / len(sizes), DRAWS) @ kinds
    effective = len(values) ** 2 / float(sizes @ sizes)
    return float(resamples.var()), effective, float(stdtrit(max(effective - 1, 1), 0.975))


def interval(values: ArrayLike, events: Sequence[str]) -> tuple[float, float]:
    """The 95% interval of a share: Wilson's, for as many independent posts as would vary this much."""
    held = np.asarray(values, dtype=float)
    share = float(held.mean())
    variance, effective, t = _spread(held, events)
    posts = min(share * (1 - share) / variance, len(held)) if variance > 1e-18 else effective
    pull = t * t / posts
    middle = (share + pull / 2) / (1 + pull)
    reach = sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull)
    return (middle - reach if share > 0 else 0.0), (middle + reach if share < 1 else 1.0)


def difference_interval(differences: NDArray[np.float64], events: Sequence[str]) -> tuple[float, float]:
    """The 95% interval of the mean of each post's difference between two entries."""
    variance, _, t = _spread(differences, events)
    mean, reach = float(differences.mean()), t * sqrt(variance)
    return max(-1.0, mean - reach), min(1.0, mean + reach)
