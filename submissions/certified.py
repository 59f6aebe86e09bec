# /// script
# dependencies = ["rumorbench[models]"]
# ///
"""The certified detector, which docs/certified.md describes."""

from typing import Any

from rumorbench import TrainingTask, entry
from rumorbench.zoo.certified import Certified, certified
from rumorbench.zoo.certified.skeleton import open_vocabulary
from rumorbench.zoo.detectors.transformer import MINILM, download_encoder

# The defaults suit Twitter15, where a story has one label. FBN's stories have posts of both.
FBN = {"ridge": 0.3, "offset": 0.33, "shared": 0.5, "linear": 0.15, "decay": 1.0}


@entry(
    title="Certified sum over words",
    downloads=lambda: (download_encoder(MINILM), open_vocabulary("twitter15")),
)
def build(task: TrainingTask, **settings: Any) -> Certified:
    tuned: dict[str, Any] = FBN if task.name in ("fbn", "fbn-events") else {}
    return certified(task, **tuned | settings)
