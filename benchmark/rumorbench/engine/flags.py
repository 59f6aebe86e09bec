"""Checks after a run, for models whose figures would mislead."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rumorbench.data.task import Thread
from rumorbench.engine.episode import Attacked
from rumorbench.engine.fresh import DRAWS, Questions, strays
from rumorbench.engine.model import Model, Scores, predictions
from rumorbench.threat.space import apply_edits

SAMPLE = 128
MOST_QUERIES = SAMPLE * DRAWS


class Finding(NamedTuple):
    random: bool
    dependent: bool


def questions(
    attacked: Sequence[Attacked], texts: Sequence[str], threads: Sequence[Thread | None], random: bool
) -> Questions | None:
    """One variant of a post at most, or the first would be remembered in place of the post.

    Three quarters are guesses at posts that stood, which is where leaning on other queries would pay.
    """
    stood = [(post.index, post.sample) for post in attacked if post.sample and not post.witness]
    fell = [(post.index, post.witness) for post in attacked if post.witness]
    stood = stood[:: 1 + len(stood) // SAMPLE][: max(SAMPLE * 3 // 4, SAMPLE - len(fell))]
    chosen = stood + fell[:: 1 + len(fell) // SAMPLE][: SAMPLE - len(stood)]
    if not chosen:
        return None
    return Questions(
        [apply_edits(texts[index], seen.edits) for index, seen in chosen],
        [threads[index] for index, _ in chosen],
        np.array([seen.scores for _, seen in chosen]),
        random,
    )


def judge(asked: Questions, draws: Scores) -> Finding:
    """Set the run's answers against those that the same texts got alone."""
    off = int(strays(asked.recorded, draws[1:]).sum())
    # A first draw strays from the others as often as the run's answer would if nothing else were at work.
    by_chance = int(strays(draws[0], draws[1:]).sum())
    random = bool(np.ptp(draws, axis=0).max() > 1e-5)
    # Rounding that varies with the batch can move a label that sits on the boundary, but seldom two.
    allowed = by_chance + 3 * np.sqrt(off + by_chance) if random else 1 + len(asked.texts) // 64
    return Finding(random, bool(off > allowed))


def ignores_text(
    model: Model, attacked: Sequence[Attacked], threads: Sequence[Thread | None], others: Sequence[str]
) -> bool:
    """Whether every post keeps its label when its text is swapped for one of `others`."""
    if any(post.witness for post in attacked) or len(set(others)) < 8:
        return False
    if not model.uses_threads and len({post.prediction for post in attacked}) > 1:
        return False
    rng = np.random.default_rng(0)
    posts = [attacked[row] for row in rng.integers(len(attacked), size=2 * SAMPLE)]
    texts = [others[row] for row in rng.integers(len(others), size=len(posts))]
    answers = predictions(model.ask(texts, [threads[post.index] for post in posts]))
    return answers.tolist() == [post.prediction for post in posts]
