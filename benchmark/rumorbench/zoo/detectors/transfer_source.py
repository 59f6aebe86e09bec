"""The task that TL-CNN learns first."""

from dataclasses import replace

import numpy as np

from rumorbench.data.downloads import fetch
from rumorbench.data.task import Examples
from rumorbench.engine.protocol import TrainingTask
from rumorbench.errors import RumorbenchError
from rumorbench.storage import cache_dir

YELP = "yelp"


def yelp_sentences() -> tuple[list[str], list[int]]:
    texts, labels = [], []
    for part in ("dev", "test"):
        for label in (0, 1):
            lines = fetch(f"sentiment.{part}.{label}").read_text(encoding="utf-8").splitlines()
            texts += lines
            labels += [label] * len(lines)
    return texts, labels


def _dataset(source: str) -> tuple[list[str], list[int]]:
    from datasets import load_dataset

    try:
        rows = load_dataset(source, split="train")
    except Exception as error:  # The hub's errors share no base class.
        raise RumorbenchError(
            f"Could not load the transfer source {source!r}: {error} Name a Hugging Face dataset, or a "
            f"dataset's folder, with a train split. The default is {YELP!r}."
        ) from error
    strings = [name for name, kind in rows.features.items() if "string" in str(getattr(kind, "dtype", ""))]
    columns = ["text"] if "text" in strings else [name for name in strings if name != "label"]
    if len(columns) != 1 or "label" not in rows.column_names:
        raise RumorbenchError(
            f"The transfer source {source!r} has the columns {', '.join(rows.column_names)}. "
            "It needs 'label', and 'text' or just one other column of strings."
        )
    pairs = [pair for pair in zip(rows[columns[0]], rows["label"], strict=True) if None not in pair]
    numbers = {label: number for number, label in enumerate(sorted({label for _, label in pairs}))}
    if len(numbers) < 2:
        raise RumorbenchError(f"The transfer source {source!r} has fewer than two classes. Name another.")
    return [text for text, _ in pairs], [numbers[label] for _, label in pairs]


def source_task(task: TrainingTask, source: str) -> TrainingTask:
    """`source`, with a twentieth held out as dev. Its weights are shared between target tasks."""
    texts, labels = yelp_sentences() if source == YELP else _dataset(source)
    order = np.random.default_rng(0).permutation(len(texts)).tolist()
    held = 1 + len(order) // 20
    dev, train = (
        Examples([texts[at] for at in part], [labels[at] for at in part], None)
        for part in (order[:held], order[held:])
    )
    classes = tuple(map(str, range(max(labels) + 1)))
    return replace(task, name=source, classes=classes, cache_dir=cache_dir() / "models", train=train, dev=dev)
