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
from rumorbench.engine.journal import Journal
from rumorbench.engine.model import Model, predictions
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
    journal: Journal,
    model: Model,
    reads: Mapping[str, str],
    probe: Probe,
    posts: Sequence[str],
    threads: Sequence[Thread | None],
) -> bool:
    header = journal.header
    if not header or not probe.matches(np.array(header["probe"])):
        return False
    if any(reads.get(path, digest) != digest for path, digest in header["reads"].items()):
        return False
    if header["random"] or not probe.flat:
        return True
    # Two models can give the probe the same labels. They seldom agree on flips, which lie near the boundary.
    fell = witnesses(journal.posts())
    flips = questions(fell, posts, threads, random=False)
    return predictions(model.ask(flips.texts, flips.threads)).tolist() == [
        seen.prediction for _, seen in fell
    ]
