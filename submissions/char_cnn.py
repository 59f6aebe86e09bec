# /// script
# dependencies = ["rumorbench[models]"]
# ///
"""Char-CNN: six convolutions over one-hot characters."""

from typing import Any

from rumorbench import TrainingTask, entry
from rumorbench.zoo import CharCNN, Trained, train
from rumorbench.zoo.entries import TRANSFER_PAPER


@entry(title="Char-CNN", paper=TRANSFER_PAPER)
def build(task: TrainingTask, **settings: Any) -> Trained:
    return train(task, CharCNN, **settings)
