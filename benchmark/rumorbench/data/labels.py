"""From the labels in users' files to classes."""

import re
from collections import Counter
from collections.abc import Sequence

from rumorbench.data import twitter15
from rumorbench.data.table import Table, listed, shown
from rumorbench.errors import RumorbenchError

_NON_RUMOR = {"nonrumor", "notrumor", "notarumor", "norumor"}
_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", "-"}


def label_key(label: object) -> str:
    """What two spellings of one class have in common."""
    text = re.sub("rumou?rs?", "rumor", _spelling(label))
    return re.sub(r"(?<=[^\W\d])[\s_\u2010-\u2015-]+(?=\w)", "", text)


def _spelling(label: object) -> str:
    text = " ".join(str("" if label is None else label).lower().split())
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


def read_labels(
    tables: Sequence[Table], non_rumor: str | None
) -> tuple[tuple[str, ...], int, list[list[int]]]:
    """The classes, the index of the non-rumor class, and each table's labels."""
    written = [_written(table) for table in tables]
    counts = Counter(label for labels in written for label in labels)
    keys = {label: label_key(label) for label in counts}
    for table, labels in zip(tables, written, strict=True):
        for index, label in enumerate(labels):
            if keys[label] in _MISSING and label not in table.class_names:
                raise RumorbenchError(
                    f"{table.place(index)}: the post {shown(table.columns['text'][index])} has no label"
                    f"{f', only {shown(label)}' if label else ''}. Give it one, or remove it."
                )

    declared = {label_key(name): name for table in tables for name in table.class_names}
    found: dict[str, str] = {}
    for label, _ in counts.most_common():
        found.setdefault(keys[label], _spelling(label))
    names = declared | {key: found[key] for key in _in_order(list(found)) if key not in declared}
    if len(names) < 2:
        raise RumorbenchError(
            f"Every post in {tables[0].path} has the label {listed(names.values())}. "
            "A task needs two classes or more."
        )
    position = {key: index for index, key in enumerate(names)}
    numbers = [[position[keys[label]] for label in labels] for labels in written]
    return tuple(names.values()), position[_non_rumor(names, non_rumor, tables[0])], numbers


def _written(table: Table) -> list[str]:
    labels = []
    for index, label in enumerate(table.columns["label"]):
        if isinstance(label, list | dict | bytes):
            raise RumorbenchError(
                f"{table.place(index)}: a label must be one name or number, not {shown(label)}."
            )
        if table.class_names and label is not None:
            # Hugging Face gives an unlabelled post -1.
            label = table.class_names[label] if 0 <= label < len(table.class_names) else None
        labels.append("" if label is None else str(label))
    return labels


def _in_order(keys: list[str]) -> list[str]:
    """An order that does not depend on the order of the rows."""
    official = [label_key(name) for name in twitter15.CLASSES]
    if set(keys) == set(official):
        return official
    if all(re.fullmatch(r"-?\d{1,9}", key) for key in keys):
        return sorted(keys, key=lambda key: (int(key), key))
    return sorted(keys, key=lambda key: (key not in _NON_RUMOR, key))


def _non_rumor(names: dict[str, str], wanted: str | None, table: Table) -> str:
    matches = [key for key in names if (key in _NON_RUMOR if wanted is None else key == label_key(wanted))]
    if len(matches) == 1:
        return matches[0]
    problem = (
        "Cannot tell which class is the non-rumor one" if wanted is None else f"There is no class {wanted!r}"
    )
    raise RumorbenchError(
        f"{problem} in {table.path}. Its labels are {listed(names.values())}. "
        "Name one of them with --non-rumor."
    )
