# /// script
# dependencies = ["rumorbench[models]"]
# ///
"""CSI: an LSTM over a thread's hours, joined with a score for its users."""

from rumorbench.zoo import CSI, paper_entries
from rumorbench.zoo.entries import ENSEMBLE_PAPER, THREADED_TASKS

build, augmented, smoothed, pgd, logit, vote = paper_entries(
    CSI, "csi", "CSI", paper=ENSEMBLE_PAPER, tasks=THREADED_TASKS
)
