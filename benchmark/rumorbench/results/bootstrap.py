"""Bootstrap intervals that keep the posts of an event together."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

DRAWS = 2000
FEWEST_EVENTS = 30


def resampled_means(values: NDArray[np.float64], events: Sequence[str]) -> NDArray[np.float64]:
    """Each column's mean over the posts (rows) of each resample. The same input gives the same draws."""
    names, groups = np.unique(events, return_inverse=True)
    if len(names) < FEWEST_EVENTS:
        groups = np.arange(len(events))
    totals = np.zeros((groups.max() + 1, values.shape[1] + 1))
    np.add.at(totals, groups, np.column_stack([values, np.ones(len(values))]))
    # Groups with equal totals are interchangeable, so the cost does not grow with the posts.
    kinds, counts = np.unique(totals, axis=0, return_counts=True)
    # Unlike Generator's, this stream is frozen across NumPy versions, so a result verifies under any.
    sums = np.random.RandomState(0).multinomial(len(totals), counts / len(totals), DRAWS) @ kinds
    return sums[:, :-1] / sums[:, -1:]


def interval(values: Sequence[float], events: Sequence[str]) -> tuple[float, float]:
    """The 95% interval of the mean."""
    means = resampled_means(np.array(values, dtype=float)[:, None], events)
    low, high = np.quantile(means, [0.025, 0.975]).tolist()
    return low, high
