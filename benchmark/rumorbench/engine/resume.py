"""Whether a saved run belongs to the model at hand. In doubt it does not."""

import json
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from rumorbench.attacks.search import Attack
from rumorbench.data.task import Thread
from rumorbench.engine.flags import questions, witnesses
from rumorbench.engine.fresh import strays
from rumorbench.engine.inputs import digest_of
from rumorbench.engine.journal import Journal
from rumorbench.engine.model import Model
from rumorbench.engine.probe import Probe
from rumorbench.engine.sample import Sample
from rumorbench.storage import cache_dir


def journal_path(identity: Any, sample: Sample, attacks: Sequence[Attack]) -> Path:
    package = Path(__file__).parents[1]
    harness = sorted([*package.glob("attacks/*.py"), *package.glob("engine/*.py")])
    task = sample.task.fingerprint, sample.split, sample.rows, sample.spaces.fingerprint
    budgets = [(attack.name, getattr(attack.applies, "args", None)) for attack in attacks]
    key = json.dumps([identity, task, budgets], default=repr).encode()
    digest = sha256(key + b"".join(path.read_bytes() for path in harness))
    return cache_dir() / "runs" / f"{digest.hexdigest()[:24]}.jsonl"


def header_of(probe: Probe, reads: Mapping[str, str]) -> dict[str, Any]:
    return {"probe": probe.scores.tolist(), "reads": reads, "random": probe.random}


def same_model(
    journal: Journal, model: Model, probe: Probe, posts: Sequence[str], threads: Sequence[Thread | None]
) -> bool:
    header = journal.header
    if not header or not probe.matches(np.array(header["probe"])):
        return False
    if any(digest_of(path) not in (digest, None) for path, digest in header["reads"].items()):
        return False
    # The probe holds no substitute, and with labels alone it tells little. Flips are close calls on both.
    flips = questions(witnesses(journal.posts()), posts, threads, random=False)
    if header["random"] or not flips.texts:
        return True
    return not strays(flips.recorded, model.ask(flips.texts, flips.threads)[None]).any()
