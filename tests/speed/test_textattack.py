"""The TF-IDF baseline on Twitter15's test posts: us against TextAttack, on the same work."""

import subprocess
import sys

import pytest
import rumorbench

from tests import peer

pytestmark = [pytest.mark.real_data, pytest.mark.filterwarnings("ignore::DeprecationWarning:textattack")]

EVALUATE = [sys.executable, "-m", "rumorbench", "evaluate", str(peer.TFIDF)]
THREE = list(peer.ATTACKS)


@pytest.fixture(scope="module")
def task():
    task = rumorbench.load_task("twitter15")
    peer.spaces_of(task, "textfooler")  # Both sides start with a warm cache.
    return task


@pytest.fixture(scope="module")
def model(task):
    return peer.tfidf(task)


@pytest.fixture
def our_seconds(benchmark, task, model):
    """The fastest of some runs: attack time, which includes the checks on the model, and the model's part."""

    def run(attacks, rounds):
        times = []
        benchmark.pedantic(
            lambda: times.append(rumorbench.evaluate(model, task, attacks).seconds), rounds=rounds
        )
        return min(times, key=lambda seconds: seconds.attack)

    return run


@pytest.fixture
def their_seconds(timed, task, model):
    wrapper = peer.Wrapper(model.predict_proba)
    return lambda attacks: timed(lambda: [peer.attack_all(wrapper, task, name) for name in attacks])[0]


@pytest.mark.parametrize("attacks", [THREE, ["pwws-wordnet"]], ids=["three attacks", "pwws-wordnet"])
def test_attack_time(attacks, our_seconds, their_seconds, ratio, request):
    ours, theirs, name = our_seconds(attacks, rounds=5), their_seconds(attacks), request.node.callspec.id
    ratio(f"TF-IDF, {name}: TextAttack / us", theirs / ours.attack, at_least=20)
    ratio(f"TF-IDF, {name}: TextAttack / our time inside the model", theirs / ours.model)


def test_the_default_run_with_its_audit(our_seconds, their_seconds, ratio):
    ours = our_seconds(None, rounds=2)
    ratio(
        "TF-IDF: TextAttack's three attacks / our default run", their_seconds(THREE) / ours.attack, at_least=4
    )


def test_whole_processes(benchmark, timed, ratio, task, tmp_path):
    def run(*command):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    attacks = [f"--attack={name}" for name in THREE]
    benchmark.pedantic(run, (*EVALUATE, "--task", task.name, "--output", str(tmp_path), *attacks), rounds=3)
    theirs, _ = timed(lambda: run(sys.executable, "-P", peer.__file__, task.name))
    ratio("TF-IDF, whole processes: TextAttack / us", theirs / benchmark.stats["min"], at_least=10)


# A child's peak counts what its parent held when it forked, so the parent has to be small.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


def test_the_baselines_peak_memory(ratio, tmp_path):
    megabytes = subprocess.check_output([sys.executable, "-c", PEAK, *EVALUATE, "--output", str(tmp_path)])
    ratio("TF-IDF, default run on both tasks: largest process", float(megabytes), at_most=1000, unit="MB")
