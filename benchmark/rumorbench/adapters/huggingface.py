"""A Hugging Face checkpoint as a submission, with no code."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cloudpickle

from rumorbench.errors import RumorbenchError, require_extra

require_extra("torch", "models")
require_extra("transformers", "models")

from rumorbench.adapters.checkpoints import (  # noqa: E402
    checkpoint_version,
    download_checkpoint,
    first_line,
    match_classes,
    version_of,
)
from rumorbench.adapters.transformer import TransformerPredictor  # noqa: E402

__all__ = ["TransformerPredictor", "checkpoint_version", "download_checkpoint", "load_checkpoint"]


def load_checkpoint(
    source: str,
    classes: Sequence[str],
    *,
    class_map: Mapping[str, str] | None = None,
    trust_remote_code: bool = False,
) -> TransformerPredictor:
    """The classifier at `hf://owner/name` or in a folder, answering in the order of `classes`.

    Its labels are matched to `classes` by name, or by `class_map`, from the model's label to the class.
    """
    folder = download_checkpoint(source)
    try:
        with _no_notices():
            model, tokenizer, missing = _read(folder, trust_remote_code)
    except Exception as error:  # Each file format, and a checkpoint's own code, has its own errors.
        if not trust_remote_code and "trust_remote_code" in str(error):
            raise RumorbenchError(
                f"{source} can only be loaded by running Python code that comes with it. "
                "If you have read that code and trust it, add --trust-remote-code."
            ) from error
        raise RumorbenchError(
            f"Could not load {source}: {first_line(error)} It must hold a sequence classifier's "
            "configuration, weights and tokenizer, as save_pretrained writes them."
        ) from error

    config = model.config
    if missing:
        raise RumorbenchError(
            f"{source} has no trained classification head, or is incomplete: "
            f"{', '.join(sorted(missing)[:4])} would be random. "
            "Fine-tune it with AutoModelForSequenceClassification, and save that model."
        )
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + len(tokenizer.get_added_vocab()):
        raise RumorbenchError(f"{source} has no tokenizer. Add it with tokenizer.save_pretrained.")
    if config.num_labels < 2 or config.problem_type == "regression":
        raise RumorbenchError(
            f"{source} gives a score, not a logit for each class. Write a submission (rumorbench new FILE) "
            "whose predict_proba turns the score into probabilities."
        )
    labels = [str(config.id2label[index]) for index in range(config.num_labels)]
    columns = match_classes(labels, classes, class_map or {})
    if trust_remote_code:
        _pickle_remote_code_by_value()
    predictor = TransformerPredictor(model, tokenizer, columns)
    predictor.version = f"{version_of(source, folder)} {columns}"
    return predictor


def _read(folder: Path, trust_remote_code: bool) -> tuple[Any, Any, list[str]]:
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model, loading = AutoModelForSequenceClassification.from_pretrained(
        folder, dtype=torch.float32, trust_remote_code=trust_remote_code, output_loading_info=True
    )
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=trust_remote_code)
    return model, tokenizer, list(loading["missing_keys"])


@contextmanager
def _no_notices() -> Iterator[None]:
    """What transformers would warn of is an error here, with its own message."""
    from transformers.utils import logging

    level = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(level)


def _pickle_remote_code_by_value() -> None:
    """A worker cannot import a checkpoint's own code, so the code has to travel with the model."""
    for name, module in list(sys.modules.items()):
        if name.startswith("transformers_modules."):
            cloudpickle.register_pickle_by_value(module)
