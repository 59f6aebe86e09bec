# /// script
# dependencies = ["rumorbench[models]"]
# ///
"""RCNN: each word with its recurrent context, max-pooled."""

from typing import Any

from rumorbench import TrainingTask, entry
from rumorbench.zoo import RCNN, Trained, train
from rumorbench.zoo.entries import TRANSFER_PAPER
from rumorbench.zoo.glove import glove


@entry(title="RCNN", paper=TRANSFER_PAPER, downloads=glove)
def build(task: TrainingTask, **settings: Any) -> Trained:
    return train(task, RCNN, **settings)
