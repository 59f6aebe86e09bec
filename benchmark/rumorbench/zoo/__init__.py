"""Reference detectors and defenses, and the parts to build your own. See docs/defenses.md."""

# ruff: noqa: E402

from rumorbench.errors import require_extra

require_extra("torch", "models")
require_extra("safetensors", "models")

from rumorbench.zoo.answers import Remembered
from rumorbench.zoo.defenses.augmentation import augmented
from rumorbench.zoo.defenses.pgd import pgd
from rumorbench.zoo.defenses.smoothing import Smoothed, smoothed
from rumorbench.zoo.detector import Batch, Detector, Schedule, ThreadDetector
from rumorbench.zoo.detectors.characters import VDCNN, CharCNN
from rumorbench.zoo.detectors.csi import CSI
from rumorbench.zoo.detectors.defend import Defend
from rumorbench.zoo.detectors.glan import GLAN
from rumorbench.zoo.detectors.rcnn import RCNN
from rumorbench.zoo.detectors.transformer import BertBase, Transformer
from rumorbench.zoo.detectors.word_cnn import TLCNN, Strawman, WordCNN
from rumorbench.zoo.ensembles import MajorityVote, MeanLogits
from rumorbench.zoo.entries import paper_entries
from rumorbench.zoo.predictors import Scores, Trained, Wrapper, ask
from rumorbench.zoo.weights import train
from rumorbench.zoo.words import Words

__all__ = [
    "CSI",
    "GLAN",
    "RCNN",
    "TLCNN",
    "VDCNN",
    "Batch",
    "BertBase",
    "CharCNN",
    "Defend",
    "Detector",
    "MajorityVote",
    "MeanLogits",
    "Remembered",
    "Schedule",
    "Scores",
    "Smoothed",
    "Strawman",
    "ThreadDetector",
    "Trained",
    "Transformer",
    "WordCNN",
    "Words",
    "Wrapper",
    "ask",
    "augmented",
    "paper_entries",
    "pgd",
    "smoothed",
    "train",
]
