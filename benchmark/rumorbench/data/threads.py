"""The real data sets' threads: cleaned once, pinned, and kept in the cache as JSON Lines."""

import json
from collections.abc import Callable, Iterable
from hashlib import sha256
from itertools import starmap
from pathlib import Path
from typing import Any

from rumorbench.data import fbn, twitter15
from rumorbench.data.pinned import pinned
from rumorbench.data.posts import RawThread, places
from rumorbench.data.quotes import HANDLE, without_quotes
from rumorbench.data.task import Engagement, Thread

Row = dict[str, Any]

_PINS = {
    "twitter15": "b99ac35d33e7fcbb76d5d4b393d9de83",
    "fbn": "6bb2edd6da73ef8ceb9f8446d6fe5dd1",
}
_READERS = {"twitter15": twitter15.threads, "fbn": fbn.threads}


def load_threads(
    corpus: str, wanted: list[int], rows: Callable[[], list[Row] | None] | None = None
) -> list[Thread]:
    """The threads at these places. `rows` may offer a local copy, which spares the download if right."""

    def write(path: Path) -> None:
        content = _encode(rows() or []) if rows else b""
        if _digest(content) != _PINS[corpus]:
            content = _encode(clean(_READERS[corpus]()))
        path.write_bytes(content)

    def read(path: Path) -> tuple[bytes, str]:
        content = path.read_bytes()
        return content, _digest(content)

    content = pinned(f"{corpus}-threads", _PINS[corpus], write, read)
    lines = content.splitlines()
    return [_thread(json.loads(lines[place])) for place in wanted]


def clean(threads: Iterable[RawThread]) -> list[Row]:
    """The author comes first, and the rest by time. Whatever came before the post is left out."""
    raw = list(threads)
    users = places(user for t in raw for user in (t.author, *(user for user, _ in t.engagements)))
    replies = [without_quotes(thread.post, thread.replies) for thread in raw]
    handles = places(h.lower() for texts in replies for text in texts for h in HANDLE.findall(text))
    rows = []
    for thread, texts in zip(raw, replies, strict=True):
        later = sorted((minutes, users[user]) for user, minutes in thread.engagements if minutes >= 0)
        masked = [HANDLE.sub(lambda match: f"@user{handles[match[0].lower()]}", text) for text in texts]
        engagements = [(users[thread.author], 0.0), *((user, minutes) for minutes, user in later)]
        rows.append(row(thread.id, masked, engagements))
    return rows


def row(id_: str, replies: Iterable[str], engagements: Iterable[tuple[int, float]]) -> Row:
    pairs = list(engagements)
    return {
        "id": id_,
        "replies": list(replies),
        "users": [user for user, _ in pairs],
        "minutes": [minutes for _, minutes in pairs],
    }


def _encode(rows: list[Row]) -> bytes:
    """One line for each place, with no id."""
    by_id = {row["id"]: {key: row[key] for key in ("replies", "users", "minutes")} for row in rows}
    return "".join(f"{json.dumps(by_id[id_])}\n" for id_ in places(by_id)).encode()


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:32]


def _thread(row: Row) -> Thread:
    return Thread(
        tuple(row["replies"]), tuple(starmap(Engagement, zip(row["users"], row["minutes"], strict=True)))
    )
