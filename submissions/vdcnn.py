# /// script
# dependencies = ["rumorbench[models]"]
# ///
"""VDCNN: nine character convolutions with batch norm and k-max pooling."""

from typing import Any

from rumorbench import TrainingTask, entry
from rumorbench.zoo import VDCNN, Trained, train
from rumorbench.zoo.entries import TRANSFER_PAPER


@entry(title="VDCNN", paper=TRANSFER_PAPER)
def build(task: TrainingTask, **settings: Any) -> Trained:
    return train(task, VDCNN, **settings)
