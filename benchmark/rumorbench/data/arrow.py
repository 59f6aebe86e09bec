"""A task as a Hugging Face dataset on disk. Writing needs `datasets`; reading needs only pyarrow."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

from rumorbench.data.posts import Post
from rumorbench.data.task import SPLITS

_COLUMNS = ("id", "text", "label", "event")


def as_dataset(posts: Iterable[Post], classes: tuple[str, ...]) -> Any:
    from datasets import ClassLabel, Dataset, Features, Value

    rows = list(posts)
    features = Features({column: Value("string") for column in _COLUMNS})
    features["label"] = ClassLabel(names=list(classes))
    return Dataset.from_dict(
        {key: [getattr(post, key) for post in rows] for key in _COLUMNS}, features=features
    )


def save(posts: list[Post], classes: tuple[str, ...], folder: Path) -> None:
    import datasets

    splits = {split: as_dataset((post for post in posts if post.split == split), classes) for split in SPLITS}
    bars = datasets.is_progress_bar_enabled()
    datasets.disable_progress_bars()
    try:
        datasets.DatasetDict(splits).save_to_disk(str(folder))
    finally:
        if bars:
            datasets.enable_progress_bars()


def load(folder: Path) -> list[Post]:
    posts = []
    for split in SPLITS:
        table = pa.ipc.open_stream((folder / split / "data-00000-of-00001.arrow").read_bytes()).read_all()
        table.validate(full=True)
        columns = (table[column].to_pylist() for column in _COLUMNS)
        posts += [
            Post(id_, text, label, event, split) for id_, text, label, event in zip(*columns, strict=True)
        ]
    return posts
