"""The benchmark's own tasks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rumorbench.data import demo, fbn, twitter15
from rumorbench.data.pinned import pinned
from rumorbench.data.posts import Post, ThreadsAt, assemble, posts_of
from rumorbench.data.task import Task
from rumorbench.data.threads import Row, load_threads
from rumorbench.errors import RumorbenchError


@dataclass(frozen=True)
class _Recipe:
    corpus: str
    classes: tuple[str, ...]
    posts: Callable[[], list[Post]]
    fingerprint: str


def _fbn_by_event() -> list[Post]:
    return fbn.split_by_event(posts_of(load_official("fbn")))


_RECIPES = {
    "twitter15": _Recipe("twitter15", twitter15.CLASSES, twitter15.posts, "519d5c982b655e89c306d6f35369abb8"),
    "twitter15-events": _Recipe(
        "twitter15", twitter15.CLASSES, twitter15.posts_by_event, "ee3f736c96ff2e17fa9d7e4f89c26fb0"
    ),
    "fbn": _Recipe("fbn", fbn.CLASSES, fbn.posts, "b37e4054baf65c085649eb61e9482367"),
    "fbn-events": _Recipe("fbn", fbn.CLASSES, _fbn_by_event, "6782b121cb217b706e6a19eec768c618"),
    "demo": _Recipe("demo", demo.CLASSES, demo.posts, "af98f4adc4bca2da1e6261054c8d0345"),
}
_CREDITS = {
    "twitter15": "Twitter15 is by Ma, Gao and Wong (2017), with replies and a split by Yuan et al. (2019) "
    "and an event split by Wu and Hooi (2022). They state no licence, so check before sharing.",
    "fbn": "This is PHEME, by Zubiaga, Liakata and Procter (2016). The labels are CC BY. "
    "The tweets stay Twitter's, so check before you share it.",
    "demo": "The posts are invented, model-written and model-labelled. The threads are synthetic.",
}
FINGERPRINTS = {name: recipe.fingerprint for name, recipe in _RECIPES.items()}


def load_official(name: str) -> Task:
    recipe = _RECIPES[name]
    if name == "demo":
        task = assemble(name, recipe.classes, 0, recipe.posts(), threads_of(name))
        if task.fingerprint != recipe.fingerprint:
            raise RumorbenchError("The demo's posts are not the pinned ones. Reinstall rumorbench.")
        return task

    from rumorbench.data import arrow

    def read(folder: Path) -> tuple[Task, str]:
        task = assemble(name, recipe.classes, 0, arrow.load(folder), threads_of(name))
        return task, task.fingerprint

    return pinned(name, recipe.fingerprint, lambda to: arrow.save(recipe.posts(), recipe.classes, to), read)


def credits(name: str) -> str:
    return _CREDITS[_RECIPES[name].corpus]


def threads_of(name: str, local_copy: Callable[[], list[Row] | None] | None = None) -> ThreadsAt:
    corpus = _RECIPES[name].corpus
    return demo.threads if corpus == "demo" else partial(load_threads, corpus, rows=local_copy)
