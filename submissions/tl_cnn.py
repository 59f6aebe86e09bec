# /// script
# dependencies = ["rumorbench[models]"]
# ///
"""TL-CNN: a word CNN that learns review polarity first. `--set source=` names another dataset."""

from typing import Any

from rumorbench import TrainingTask, entry
from rumorbench.zoo import TLCNN, Strawman, Trained, WordCNN, paper_entries, train
from rumorbench.zoo.detectors.transfer_source import yelp_sentences
from rumorbench.zoo.entries import TRANSFER_PAPER
from rumorbench.zoo.glove import glove

build, augmented, smoothed, pgd, logit, vote = paper_entries(
    TLCNN, "tl_cnn", "TL-CNN", paper=TRANSFER_PAPER, downloads=yelp_sentences
)


@entry(title="TL-CNN strawman", paper=TRANSFER_PAPER, downloads=lambda: (glove(), yelp_sentences()))
def strawman(task: TrainingTask, **settings: Any) -> Trained:
    return train(task, Strawman, **settings)


@entry(title="Word CNN, no transfer", paper=TRANSFER_PAPER, downloads=glove)
def no_transfer(task: TrainingTask, **settings: Any) -> Trained:
    return train(task, WordCNN, **settings)
