"""The posts of one run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256

from rumorbench.attacks.search import Attack
from rumorbench.data.task import Task, Thread
from rumorbench.data.tasks import OFFICIAL_TASKS
from rumorbench.engine.episode import Case, Known
from rumorbench.errors import RumorbenchError
from rumorbench.threat.spaces import LEXICONS, MIXED, Spaces, load_spaces


@dataclass(frozen=True)
class Sample:
    task: Task
    split: str
    rows: list[int]
    """The posts' places in their split. Everything else numbers them from 0."""
    spaces: Spaces

    @classmethod
    def of(cls, task: Task, split: str, limit: int | None, attacks: Sequence[Attack] = ()) -> "Sample":
        posts = task.split(split)
        if not len(posts):
            raise RumorbenchError(f"The {split} split of {task.name} has no posts. Choose another --split.")
        rows = stratified(posts.ids, posts.labels, limit)
        extra = extra_lexicons(attacks)
        if task.name in OFFICIAL_TASKS:
            # The pinned fingerprint covers the whole split.
            spaces = load_spaces(posts.texts, task.name, split, extra).select(rows)
        else:
            spaces = load_spaces([posts.texts[row] for row in rows], task.name, split, extra)
        return cls(task, split, rows, spaces)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def texts(self) -> Sequence[str]:
        return self.spaces.texts

    def threads(self, wanted: bool) -> list[Thread | None]:
        return [self.task.split(self.split).threads[row] if wanted else None for row in self.rows]

    def cases(
        self,
        indices: Iterable[int],
        attacks: Sequence[Attack],
        threads: Sequence[Thread | None],
        known: Mapping[int, Known],
    ) -> Iterator[Case]:
        labels, lexicons = self.task.split(self.split).labels, {attack.lexicon for attack in attacks}
        for index in indices:
            spaces = {lexicon: self.spaces.space(index, lexicon) for lexicon in lexicons}
            label = labels[self.rows[index]]
            yield Case(index, self.texts[index], label, threads[index], spaces, known.get(index, {}))


def extra_lexicons(attacks: Sequence[Attack]) -> list[str]:
    return sorted({attack.lexicon or MIXED for attack in attacks} - {*LEXICONS, MIXED})


def stratified(ids: Sequence[str], labels: Sequence[int], limit: int | None) -> list[int]:
    """A fixed sample in the classes' proportions. A larger one contains every smaller one."""
    if limit is None or limit >= len(ids):
        return list(range(len(ids)))
    by_label = defaultdict(list)
    for row in sorted(range(len(ids)), key=lambda row: sha256(ids[row].encode()).digest()):
        by_label[labels[row]].append(row)
    spread = [((rank + 0.5) / len(rows), row) for rows in by_label.values() for rank, row in enumerate(rows)]
    return sorted(row for _, row in sorted(spread)[:limit])
