# /// script
# dependencies = ["rumorbench[models]"]
# ///
"""dEFEND: co-attention between a post's sentences and its replies."""

from rumorbench.zoo import Defend, paper_entries
from rumorbench.zoo.entries import ENSEMBLE_PAPER, THREADED_TASKS

build, augmented, smoothed, pgd, logit, vote = paper_entries(
    Defend, "defend", "dEFEND", paper=ENSEMBLE_PAPER, tasks=THREADED_TASKS
)
