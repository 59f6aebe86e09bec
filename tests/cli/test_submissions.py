"""Submissions as people write them, each in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from rumorbench import Result

QUICK = "--task", "demo", "--attack", "textfooler", "--limit", "20"
SAVED = "results/demo/model.limit=20.attacks=textfooler.json"
MODEL = """
from functools import lru_cache
from zlib import crc32

@lru_cache(maxsize=None)
def weight(word):
    return {weight} % 101 - 50

class Model:
    def predict_proba(self, texts):
        doubts = [1 / (1 + 1.02 ** sum(map(weight, text.split()))) for text in texts]
        return [[1 - doubt, doubt] for doubt in doubts]

def build(task):
    return Model()
"""
STEADY = MODEL.format(weight="crc32(word.encode())")
BEFORE_EACH_CALL = (
    "old = Model.predict_proba; Model.predict_proba = lambda me, texts: ({}, old(me, texts))[1]"
)


@pytest.fixture
def process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    env["RUMORBENCH_CACHE"] = str(tmp_path / "cache")
    return lambda *line: subprocess.run(
        [sys.executable, "-P", *line], env=env, capture_output=True, text=True
    )


@pytest.fixture
def evaluate(process):
    return lambda model, *options: process("-m", "rumorbench", "evaluate", model, *QUICK, *options)


def test_a_neighbour_named_like_a_library_hides_it_only_if_imported(evaluate, write):
    write("work/datasets.py", "raise SystemExit('the wrong datasets')")
    write("work/model.py", STEADY + "import datasets as unused")
    assert "Rename the neighbour" in evaluate("work/model.py").stderr
    write("work/model.py", STEADY + "import importlib; importlib.import_module('datasets').Dataset")
    assert evaluate("work/model.py").returncode == 0


def test_a_submission_may_change_the_working_directory(evaluate, write):
    write("work/model.py", STEADY + "import os; os.chdir(os.path.dirname(__file__))")
    assert evaluate("work/model.py").returncode == 0
    assert Path(SAVED).exists()


def test_torch_is_seeded_when_build_imports_it(evaluate, write):
    write(
        "model.py",
        STEADY.replace(
            "    return Model()", "    import torch; assert torch.initial_seed() == 7; return Model()"
        ),
    )
    assert evaluate("model.py", "--seed", "7").returncode == 0


def test_another_model_of_the_same_name_leaves_the_last_result_beside_its_own(cli, write):
    cli("evaluate", write("a/model.py", STEADY), *QUICK)
    first = Result.load(SAVED)
    assert ".json.previous" in cli("evaluate", write("b/model.py", STEADY + "# other"), *QUICK).out
    assert Result.load(f"{SAVED}.previous") == first != Result.load(SAVED)


@pytest.mark.parametrize(
    "reading",
    [
        "import sys; sys.path.append('src'); from fixes import FIXES",
        BEFORE_EACH_CALL.format("open('src/fixes.py').read()"),
    ],
    ids=["a module elsewhere, from its bytecode", "a file read on the first query"],
)
def test_a_change_that_no_probe_can_see_still_starts_the_run_over(evaluate, process, write, reading):
    write("src/fixes.py", "FIXES = {}")
    process("-m", "compileall", "src")
    write("model.py", STEADY + reading)
    assert evaluate("model.py", "--max-queries", "200").returncode == 3
    write("src/fixes.py", "FIXES = {'blaze': 'fire'}")
    assert "Starting over" in evaluate("model.py").stderr


def test_workers_take_cached_functions_and_refuse_a_copy_that_answers_otherwise(evaluate, write):
    assert evaluate(write("model.py", STEADY), "--workers", "2").returncode == 0
    Path(SAVED).unlink()
    ran = evaluate(write("model.py", MODEL.format(weight="hash(word)")), "--workers", "2")
    assert "other answers than the original" in ran.stderr
    assert not Path(SAVED).exists()


def test_a_pipeline_in_python_resumes_in_a_new_process(process, write):
    write(
        "script.py",
        """
        import rumorbench
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline

        train = rumorbench.load_task("demo").train
        model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(train.texts, train.labels)
        rumorbench.evaluate(model, "demo", "textfooler", max_queries=1200)
        """,
    )
    assert "IncompleteRun" in process("script.py").stderr
    assert process("script.py").returncode == 0


@pytest.mark.real_data
def test_a_budget_that_ends_between_tasks_is_an_incomplete_run(cli, write):
    write("model.py", STEADY + "asked = []\n" + BEFORE_EACH_CALL.format("asked.extend(texts)"))
    cli("evaluate", "model.py", *QUICK)
    first_task = len(sys.modules["rumorbench_submission"].asked)
    line = "evaluate", "model.py", *QUICK, "--task", "fbn", "--fresh"
    assert cli(*line, "--max-queries", first_task + 10).code == 3
