# /// script
# dependencies = ["rumorbench[models]"]
# ///
"""MiniLM under two defenses of our own. docs/certified.md describes them."""

from functools import partial
from typing import Any

from rumorbench import Predictor, TrainingTask, entry
from rumorbench.zoo import Transformer
from rumorbench.zoo.defenses import freelb as ascent
from rumorbench.zoo.defenses.variants import variant_trained
from rumorbench.zoo.detectors.transformer import MINILM, download_encoder

download = partial(download_encoder, MINILM)


def epochs(task: TrainingTask) -> dict[str, Any]:
    """Both defenses pass over a post several times, so a large task gets fewer epochs."""
    return {"epochs": 6 if len(task.train) < 2000 else 2}


@entry(title="MiniLM + training on variants", plain="minilm", heavy=True, downloads=download)
def build(task: TrainingTask, **settings: Any) -> Predictor:
    return variant_trained(task, Transformer, **epochs(task) | settings)


@entry(
    title="MiniLM + FreeLB++",
    paper="Searching for an Effective Defender (Li et al., 2021)",
    plain="minilm",
    heavy=True,
    downloads=download,
)
def freelb(task: TrainingTask, **settings: Any) -> Predictor:
    return ascent.freelb(task, Transformer, **epochs(task) | settings)
