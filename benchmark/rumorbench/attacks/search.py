"""What a search is given, and how it talks to the engine."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rumorbench.threat.space import Edits, Space

if TYPE_CHECKING:
    from rumorbench.attacks.prior import Prior

REFUSED = -1
"""The prediction of a model that would not answer."""


@dataclass(frozen=True)
class Answers:
    """The model's answers to a list of trials, a row each."""

    scores: NDArray[np.float64]
    predictions: NDArray[np.intp]
    confidence: NDArray[np.float64]
    """The score of the true class."""
    flipped: NDArray[np.bool_]


@dataclass(frozen=True)
class Target:
    """A post that the model gets right."""

    space: Space
    label: int
    scores: NDArray[np.float64]
    """The model's answer to the post as it stands."""
    prior: "Prior | None" = None


Search = Generator[Sequence[Edits], Answers, Edits | None]
"""Yields trials, is sent their answers, and returns the edits that flip the post, if any.

A trial can be any edits, such as a deleted word. Only those inside the threat model can be returned.
"""


@dataclass(frozen=True)
class Attack:
    name: str
    search: Callable[[Target], Search]
    lexicon: str | None
    """None lets the search write what it likes under the cap. Its space then has no slots."""
    most_queries: Callable[[Space], int] | None
    """An upper bound for one post, the post itself included, or None if there is none."""
    applies: Callable[[Space], bool] | None = None
    """False for a post that the attack skips."""
