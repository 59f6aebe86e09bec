"""Speed is stated as ratios measured in one run. They are printed with their targets, never asserted."""

import compileall
import operator
from time import perf_counter

import pytest
import rumorbench

RATIOS = pytest.StashKey[list[tuple[str, str, str, str]]]()


@pytest.fixture(scope="session", autouse=True)
def _bytecode():
    """pip compiles what it installs, our peers included, but not an editable checkout."""
    compileall.compile_dir(rumorbench.__path__[0], quiet=1)


@pytest.fixture
def ratio(request):
    """`ratio("TextAttack / ours", 25.1, at_least=20)` adds a line to the summary.

    The target is `at_least`, `at_most` or neither. `unit="us"` records a figure that is no ratio.
    """

    def record(name, value, *, at_least=None, at_most=None, unit="x"):
        target = verdict = ""
        for sign, holds, bound in ((">=", operator.ge, at_least), ("<=", operator.le, at_most)):
            if bound is not None:
                target, verdict = f"{sign} {bound:g} {unit}", "met" if holds(value, bound) else "MISSED"
        request.config.stash.setdefault(RATIOS, []).append((name, f"{value:.2f} {unit}", target, verdict))
        if "benchmark" in request.fixturenames:
            request.getfixturevalue("benchmark").extra_info[name] = value

    return record


@pytest.fixture
def timed():
    """`seconds, result = timed(call, rounds=3)`: the fastest round, for the other side of a ratio."""

    def run(call, rounds=1):
        times = []
        for _ in range(rounds):
            start = perf_counter()
            result = call()
            times.append(perf_counter() - start)
        return min(times), result

    return run


def pytest_terminal_summary(terminalreporter, config):
    if rows := config.stash.get(RATIOS, []):
        terminalreporter.section("ratios and their targets")
        width = max(len(name) for name, *_ in rows)
        for name, value, target, verdict in rows:
            line = f"{name:<{width}}  {value:>12}  {target:<12}  {verdict}"
            terminalreporter.line(line.rstrip(), red=verdict == "MISSED")
