"""Workers, scale and every command, as whole processes."""

import csv
import os
import random
import subprocess
import sys
from pathlib import Path
from time import perf_counter

import pytest
import rumorbench
from rumorbench import Result

pytestmark = pytest.mark.real_data
TFIDF = Path(__file__).parents[2] / "submissions/tfidf.py"
# Pure Python at about half a millisecond a text, so that it can use only one core.
SLOW = """
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

class Slow:
    def __init__(self, model):
        self.model = model

    def predict_proba(self, texts):
        for _ in texts:
            sum(range(40_000))
        return self.model.predict_proba(texts)

def build(task):
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=30))
    return Slow(model.fit(task.train.texts, task.train.labels))
"""
STEADY = """
import numpy as np

class Steady:
    def predict_proba(self, texts):
        doubts = np.array([len(text) for text in texts]) / 1e6
        return np.roll(np.column_stack([1 - doubts, doubts]), {label}, axis=1)

def build(task):
    return Steady()
"""


@pytest.fixture
def command(tmp_path):
    """Returns the seconds and the peak megabytes of one process."""

    def run(*arguments, module="rumorbench"):
        started = perf_counter()
        line = [sys.executable, *(["-m", module] if module else []), *map(str, arguments)]
        process = subprocess.Popen(line, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        assert process.returncode == 0, arguments
        return perf_counter() - started, usage.ru_maxrss / 1024

    return run


def write_posts(path, count, joined=1):
    """FBN's training split, and `count` new test posts made of halves of its other posts."""
    fbn, rng = rumorbench.load_task("fbn"), random.Random(count)
    pool = list(zip(fbn.dev.texts + fbn.test.texts, fbn.dev.labels + fbn.test.labels, strict=True))
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["text", "label", "split"])
        rows.writerows(
            (text, fbn.classes[label], "train")
            for text, label in zip(fbn.train.texts, fbn.train.labels, strict=True)
        )
        for _ in range(count):
            (head, label), *tails = rng.choices(pool, k=1 + joined)
            words = head.split()[:10] + [word for tail, _ in tails for word in tail.split()[-8:]]
            rows.writerow([" ".join(words), fbn.classes[label], "test"])
    return path


def test_two_workers(command, tmp_path, benchmark, ratio):
    (tmp_path / "slow.py").write_text(SLOW)
    run = "evaluate", "slow.py", "--task", "twitter15"
    alone, _ = command(*run, "--output", "one")
    together, _ = benchmark.pedantic(command, (*run, "--output", "two", "--workers", 2), rounds=1)
    one, two = (Result.load(tmp_path / folder / "twitter15/slow.json") for folder in ("one", "two"))
    assert one.posts == two.posts
    ratio(f"one process ({alone:.0f} s) / two workers", alone / together, at_least=1.7)


def test_ten_times_the_posts(command, tmp_path, benchmark, ratio):
    small, large = (write_posts(tmp_path / f"posts{count}.csv", count) for count in (5_000, 50_000))
    few, _ = command("evaluate", TFIDF, "--task", small)
    many, peak = benchmark.pedantic(command, ("evaluate", TFIDF, "--task", large), rounds=1)
    assert len(Result.load(tmp_path / "results/posts50000/tfidf.json").posts) == 50_000
    ratio(f"50,000 posts ({many:.0f} s) / 5,000", many / few, at_most=11)
    ratio("50,000 posts: peak memory", peak, at_most=2048, unit="MB")
    result = "results/posts50000/tfidf.json"
    ratio("50,000 posts: verify", command("verify", result, "--task", large)[0], unit="s")
    ratio("50,000 posts: compare", command("compare", result, result)[0], unit="s")
    ratio("50,000 posts: report", command("report", result, "--task", large)[0], unit="s")
    ratio("50,000 posts: data export", command("data", "export", large, "exported")[0], unit="s")


def test_posts_near_the_length_limit(command, tmp_path, ratio):
    """The model is nearly free and never flips, so that every search runs to its end."""
    posts = write_posts(tmp_path / "long.csv", 1, joined=1200)
    (tmp_path / "steady.py").write_text(STEADY.format(label=rumorbench.load_task(posts).test.labels[0]))
    longest = max(map(len, rumorbench.load_task(posts).test.texts))
    seconds, peak = command("evaluate", "steady.py", "--task", posts)
    queries = sum(
        one.mean_queries for one in Result.load(tmp_path / "results/long/steady.json").attacks.values()
    )
    ratio(f"a post of {longest:,} characters, {queries:,.0f} queries", seconds, unit="s")
    ratio(f"a post of {longest:,} characters: peak memory", peak, at_most=2048, unit="MB")


@pytest.mark.parametrize("task", ["demo", "fbn-events"])
def test_every_command(task, command, ratio):
    post, result = rumorbench.load_task(task).test.texts[7], f"results/{task}/tfidf.json"
    api = f"import rumorbench; rumorbench.evaluate({str(TFIDF)!r}, {task!r})"
    command("data", "fetch", "--task", task)
    lines = {
        "--help": ["--help"],
        "new": ["new", "mine.py"],
        "data fetch": ["data", "fetch", "--task", task],
        "data export": ["data", "export", task, "exported"],
        "evaluate --dry-run": ["evaluate", TFIDF, "--task", task, "--dry-run"],
        "evaluate": ["evaluate", TFIDF, "--task", task],
        "attack": ["attack", TFIDF, post, "--task", task],
        "verify": ["verify", result],
        "verify with the model": ["verify", result, TFIDF],
        "compare": ["compare", result, result],
        "report": ["report", result],
        "leaderboard": ["leaderboard", "results", "--output", "board"],
    }
    for name, line in lines.items():
        ratio(f"{task}: {name}", command(*line)[0], unit="s")
    ratio(f"{task}: rumorbench.evaluate", command("-c", api, module=None)[0], unit="s")
