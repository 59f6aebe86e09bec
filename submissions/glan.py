# /// script
# dependencies = ["rumorbench[models]"]
# ///
"""GLAN: attention over a post's replies, and over the graph of users and posts."""

from rumorbench.zoo import GLAN, paper_entries
from rumorbench.zoo.entries import ENSEMBLE_PAPER, THREADED_TASKS

build, augmented, smoothed, pgd, logit, vote = paper_entries(
    GLAN, "glan", "GLAN", paper=ENSEMBLE_PAPER, tasks=THREADED_TASKS
)
