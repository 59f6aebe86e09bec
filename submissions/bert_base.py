# /// script
# dependencies = ["rumorbench[models]"]
# ///
"""BERT-base, fine-tuned on the post alone. Its defenses need a GPU."""

from rumorbench.zoo import BertBase, paper_entries
from rumorbench.zoo.detectors.transformer import BERT_BASE, download_encoder
from rumorbench.zoo.entries import ENSEMBLE_PAPER

HEAVY = ("build", "augmented", "smoothed", "pgd", "logit", "vote")

build, augmented, smoothed, pgd, logit, vote = paper_entries(
    BertBase,
    "bert_base",
    "BERT-base",
    HEAVY,
    paper=ENSEMBLE_PAPER,
    downloads=lambda: download_encoder(BERT_BASE),
)
