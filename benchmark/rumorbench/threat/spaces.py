"""The spaces of many posts: computed once, cached, and checked against their pinned fingerprints."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

from rumorbench.data.downloads import fetch
from rumorbench.errors import RumorbenchError
from rumorbench.storage import cache_dir, made_once
from rumorbench.threat.pins import FINGERPRINTS, VERSION
from rumorbench.threat.space import Slot, Space
from rumorbench.threat.words import candidates, cap, match_case

LEXICONS = ("counter-fitted", "wordnet", "hownet")
MIXED = "mixed"
_RULES = ("words.py", "english.py", "lexicons.py", "protected.txt", "blocked.txt")
_DOWNLOADS = (
    "wordnet.zip",
    "averaged_perceptron_tagger_eng.zip",
    "stopwords.zip",
    "counterfitted_neighbors.json",
    "synsetStructed.txt",
)

Entry = dict[str, tuple[str, ...]]
"""One word's lower-case substitutes, by lexicon."""


@dataclass(frozen=True)
class Spaces:
    """Posts share their words' entries, which keeps a large data set's spaces small."""

    texts: Sequence[str]
    entries: list[Entry]
    words: list[list[int]]
    """For each post, the start, end and entry of each editable word, end to end."""
    fingerprint: str

    def space(self, index: int, lexicon: str | None) -> Space:
        """With no lexicon, a space has the cap and no slots."""
        text, slots = self.texts[index], []
        numbers = iter(self.words[index] if lexicon else ())
        for start, end, entry in zip(numbers, numbers, numbers, strict=True):
            if substitutes := self.entries[entry][lexicon or ""]:
                slots.append(Slot(start, end, match_case(substitutes, text[start:end])))
        return Space(text, cap(text), tuple(slots))

    def select(self, rows: Sequence[int]) -> "Spaces":
        """Some of the posts, under the fingerprint of them all."""
        texts, words = [self.texts[row] for row in rows], [self.words[row] for row in rows]
        return Spaces(texts, self.entries, words, self.fingerprint)


def load_spaces(texts: Sequence[str], task: str, split: str, extra: Sequence[str] = ()) -> Spaces:
    """The spaces of a split's posts, under the three lexicons, their mix and any `extra` lexicon."""
    if task == "demo" or extra:
        # Neither is cached: the demo is quick, and an extra lexicon's data is not pinned.
        spaces = compute_spaces(texts, task, extra)
    else:
        key = sha256(_rules() + json.dumps(list(texts)).encode()).hexdigest()[:24]
        path = made_once(cache_dir() / "spaces" / f"{key}.json", lambda path: _save(texts, task, split, path))
        saved = json.loads(path.read_bytes())
        entries = [{name: tuple(words) for name, words in entry.items()} for entry in saved["entries"]]
        spaces = Spaces(texts, entries, saved["words"], saved["fingerprint"])
    _check(spaces, task, split)
    return spaces


def fetch_lexicons() -> None:
    """Download all that the space of a new text needs."""
    for name in _DOWNLOADS:
        fetch(name)


def space_of(text: str, lexicon: str, task: str) -> Space:
    """The space of any one text."""
    return Spaces([text], *_analyse([text], task, ()), fingerprint="").space(0, lexicon)


def compute_spaces(texts: Sequence[str], task: str, extra: Sequence[str] = ()) -> Spaces:
    if task == "demo" and extra:
        raise RumorbenchError(f"The demo has only WordNet substitutes. Run {extra[0]} on another task.")
    entries, words = _analyse(texts, task, tuple(extra))
    listed = [json.dumps([entry[name] for name in LEXICONS]) for entry in entries]
    digest = sha256()
    for text, numbers in zip(texts, words, strict=True):
        places = zip(numbers[::3], numbers[1::3], numbers[2::3], strict=True)
        slots = [f"{start} {end} {listed[entry]}" for start, end, entry in places if entries[entry][MIXED]]
        digest.update(f"{cap(text)} {' '.join(slots)}\n".encode())
    return Spaces(texts, entries, words, digest.hexdigest()[:16])


def _analyse(texts: Sequence[str], task: str, extra: tuple[str, ...]) -> tuple[list[Entry], list[list[int]]]:
    entries: list[Entry] = []
    numbered: dict[tuple[str, str], int] = {}
    words: list[list[int]] = []
    for text in texts:
        words.append([])
        tags = None if task == "demo" else _tags(text)
        for _, start, end, _ in candidates(text):
            word = text[start:end].lower()
            tag = "" if tags is None else tags[start]
            entry = _demo_entry(word) if tags is None else _entry(word, tag, extra)
            if any(entry.values()):
                number = numbered.setdefault((word, tag), len(entries))
                if number == len(entries):
                    entries.append(entry)
                words[-1] += start, end, number
    return entries, words


def _tags(text: str) -> dict[int, str]:
    from rumorbench.threat.english import tags

    return tags(text)


@cache
def _entry(word: str, tag: str, extra: tuple[str, ...]) -> Entry:
    from rumorbench.threat.lexicons import substitutes

    entry = {name: substitutes(word, tag, name) for name in (*LEXICONS, *extra)}
    return entry | {MIXED: tuple(sorted({word for name in LEXICONS for word in entry[name]}))}


def _demo_entry(word: str) -> Entry:
    return dict.fromkeys((*LEXICONS, MIXED), _demo_table().get(word, ()))


@cache
def _demo_table() -> dict[str, tuple[str, ...]]:
    lines = files(__package__).joinpath("demo_substitutes.txt").read_text(encoding="utf-8").splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {word: tuple(substitutes) for word, *substitutes in rows}


@cache
def _rules() -> bytes:
    return sha256(b"".join(files(__package__).joinpath(name).read_bytes() for name in _RULES)).digest()


def _save(texts: Sequence[str], task: str, split: str, path: Path) -> None:
    spaces = compute_spaces(texts, task)
    _check(spaces, task, split)
    saved = {"fingerprint": spaces.fingerprint, "entries": spaces.entries, "words": spaces.words}
    path.write_text(json.dumps(saved), encoding="utf-8")


def _check(spaces: Spaces, task: str, split: str) -> None:
    pinned = FINGERPRINTS.get(task, {}).get(split, spaces.fingerprint)
    if spaces.fingerprint != pinned:
        raise RumorbenchError(
            f"The substitutes for {task} ({split}) are not those of threat model {VERSION}: their "
            f"fingerprint is {spaces.fingerprint}, not {pinned}. Figures would not be comparable. Install "
            "the versions of nltk and lemminflect that rumorbench's constraints.txt names."
        )
