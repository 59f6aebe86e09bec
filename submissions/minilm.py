# /// script
# dependencies = ["rumorbench[models]"]
# ///
"""The ensemble paper's BERT, on a six-layer encoder that a CPU can afford. `--set encoder=` names another."""

from functools import partial

from rumorbench.zoo import Transformer, paper_entries
from rumorbench.zoo.detectors.transformer import MINILM, download_encoder
from rumorbench.zoo.entries import ENSEMBLE_PAPER

build, augmented, smoothed, pgd, logit, vote = paper_entries(
    Transformer,
    "minilm",
    "MiniLM",
    heavy=("smoothed", "logit", "vote"),
    paper=ENSEMBLE_PAPER,
    downloads=partial(download_encoder, MINILM),
)
