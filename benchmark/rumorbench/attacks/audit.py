"""The audit: a search of the mixed space that needs labels alone."""

import numpy as np

from rumorbench.attacks.exhaustive import exhaustive
from rumorbench.attacks.search import Search, Target
from rumorbench.threat.space import Space

BUDGET = 1000


def audit(target: Target) -> Search:
    space = target.space
    if space.size(BUDGET - 1) is not None:
        return (yield from exhaustive(target))
    rng = np.random.default_rng(list(space.text.encode(errors="replace")))
    for _ in range(9):
        count = min(space.cap, len(space.slots))
        picks = [np.sort(rng.choice(len(space.slots), count, replace=False)) for _ in range(111)]
        trials = [tuple(space.choices[s][rng.integers(len(space.choices[s]))] for s in p) for p in picks]
        answers = yield trials
        if answers.flipped.any():
            return trials[answers.flipped.argmax()]
    return None


def most_queries(space: Space) -> int:
    size = space.size(BUDGET - 1)
    return BUDGET if size is None else 1 + size
