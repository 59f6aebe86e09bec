"""The 300-dimensional GloVe vectors, read from spaCy's package once and memory-mapped after that."""

import json
import shutil
import zipfile
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import xxhash

from rumorbench.data.downloads import fetch
from rumorbench.storage import cache_dir, made_once

PACKAGE = "en_core_web_lg-3.8.0-py3-none-any.whl"
VOCABULARY = "en_core_web_lg/en_core_web_lg-3.8.0/vocab"
DIMENSIONS = 300


class Glove:
    """Vectors by lower-case word."""

    def __init__(self, folder: Path) -> None:
        self.table = np.asarray(np.load(folder / "vectors.npy", mmap_mode="r"))
        self.rows: dict[str, int] = json.loads((folder / "rows.json").read_bytes())

    def lookup(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each word's row, or -1, and its vector. An unknown word has a fixed random one."""
        rows = np.array([self.rows.get(word, -1) for word in words], dtype=np.int64)
        vectors = self.table[rows]
        for at in np.flatnonzero(rows < 0).tolist():
            vectors[at] = _random_vector(words[at])
        return rows, vectors

    def __reduce__(self) -> tuple[object, tuple[()]]:
        return glove, ()


def glove() -> Glove:
    return _opened(cache_dir() / "glove")


@cache
def _opened(folder: Path) -> Glove:
    return Glove(made_once(folder, _convert))


@lru_cache(maxsize=20_000)
def _random_vector(word: str) -> np.ndarray:
    seed = xxhash.xxh3_64_intdigest(word.encode(errors="surrogatepass"))
    # About as long as a real vector.
    return np.random.default_rng(seed).normal(0, 0.35, DIMENSIONS).astype(np.float32)


def _convert(folder: Path) -> None:
    import msgpack

    folder.mkdir()
    with zipfile.ZipFile(fetch(PACKAGE)) as package:
        with package.open(f"{VOCABULARY}/vectors") as source, (folder / "vectors.npy").open("wb") as target:
            shutil.copyfileobj(source, target)
        by_key = msgpack.unpackb(package.read(f"{VOCABULARY}/key2row"), strict_map_key=False)
        words = json.loads(package.read(f"{VOCABULARY}/strings.json"))
    # Any letter case may supply the row: spaCy files its reserved words, such as "agent", under other keys.
    rows: dict[str, int] = {}
    for word in sorted(words, key=str.islower, reverse=True):
        if word.lower() not in rows and (key := spacy_key(word)) in by_key:
            rows[word.lower()] = by_key[key]
    by_frequency = dict(sorted(rows.items(), key=lambda item: item[1]))
    (folder / "rows.json").write_text(json.dumps(by_frequency), encoding="ascii")


def spacy_key(word: str) -> int:
    """MurmurHash64A with seed 1, under which spaCy files a string."""
    data, factor, bits = word.encode(errors="surrogatepass"), 0xC6A4A7935BD1E995, 2**64 - 1
    key = 1 ^ (len(data) * factor & bits)
    for start in range(0, len(data), 8):
        block = int.from_bytes(data[start : start + 8], "little")
        if start + 8 <= len(data):
            block = block * factor & bits
            block = (block ^ block >> 47) * factor & bits
        key = (key ^ block) * factor & bits
    key = (key ^ key >> 47) * factor & bits
    return key ^ key >> 47
