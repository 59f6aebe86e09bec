import json

import pytest
from rumorbench.errors import RumorbenchError
from rumorbench.results.compare import compare
from rumorbench.results.schema import ThreatModel
from scipy.stats import binomtest

from tests.board.made import fates, made


def only(result, *attacks):
    posts = [
        post.model_copy(update={"attacks": {a: post.attacks[a] for a in attacks}}) for post in result.posts
    ]
    return result.model_copy(update={"posts": posts, "attacks": {a: result.attacks[a] for a in attacks}})


def test_a_result_does_not_differ_from_itself():
    result = made("a", fates(50, 30, 20))
    (match,) = compare([result, result]).matches
    for found in match.differences.values():
        assert (found.difference, found.interval, found.p_corrected) == (0, (0, 0), 1)
        assert found.won == found.lost == ()
    assert match.verdict.startswith("No difference")


def test_a_worked_example_gives_its_difference_posts_and_verdict():
    new, old = made("new", "h" * 60 + "ff" + "w" * 38), made("old", "h" * 45 + "a" * 15 + "hh" + "w" * 38)
    (match,) = compare([new, old]).matches
    found = match.differences["robust_accuracy"]
    assert found.difference == pytest.approx(0.13)
    assert (found.won, found.lost) == (tuple(f"p{n}" for n in range(45, 60)), ("p60", "p61"))
    assert found.p_corrected == pytest.approx(binomtest(15, 17).pvalue)
    # The standard error is sqrt(0.17 - 0.13 ** 2) / 10.
    assert found.interval == pytest.approx((0.052, 0.208), abs=0.004)
    assert match.differences["textfooler"].difference == pytest.approx(-0.02)
    assert match.verdict == "new is better than old, by 13.0 points of robust accuracy."
    assert "old is worse than new" in compare([old, new]).matches[0].verdict


def test_posts_are_paired_by_id_and_not_by_place():
    result = made("a", fates(50, 30, 20))
    turned = result.model_copy(update={"posts": result.posts[::-1]})
    assert compare([result, turned]).matches[0].differences["robust_accuracy"].won == ()


def test_a_win_that_holds_alone_can_fall_to_the_correction():
    first, rivals = made("a", fates(56, 44, 0)), [made(name, fates(50, 50, 0)) for name in "bc"]
    assert "better" in compare([first, rivals[0]]).matches[0].verdict
    for match in compare([first, *rivals]).matches:
        assert match.differences["robust_accuracy"].p_corrected == pytest.approx(2 * 2 / 2**6)
        assert match.verdict.startswith("Too close to tell")


def test_seeds_are_grouped_as_mean_and_standard_deviation():
    runs = [made("a", fates(held, 100 - held, 0), seed=seed) for seed, held in enumerate([60, 62, 64])]
    found = compare([runs[0], made("b", fates(30, 70, 0)), *runs[1:]])
    score = found.contenders[0].scores["robust_accuracy"]
    assert (found.contenders[0].seeds, score.mean, score.sd) == ((0, 1, 2), *map(pytest.approx, (0.62, 0.02)))
    assert found.matches[0].verdict == "a is better than b, by 32.0 points of robust accuracy."
    assert compare(runs).matches == ()


def test_a_lead_that_rests_on_one_lucky_seed_is_too_close_to_tell():
    runs = [made("a", fates(held, 100 - held, 0), seed=seed) for seed, held in enumerate([50, 50, 95])]
    (match,) = compare([*runs, made("b", fates(50, 50, 0))]).matches
    assert match.verdict.startswith("Too close to tell")
    assert match.differences["robust_accuracy"].interval[0] < 0


def test_other_code_or_settings_are_not_taken_for_another_seed():
    results = [
        made("a", "hf"),
        made("a", "hf", seed=1, submission_hash="1" * 16),
        made("a", "hf", seed=2, about={"settings": {"rate": 0.1}}),
    ]
    names = [one.name for one in compare(results, ["x.json", "y.json", "z.json"]).contenders]
    assert names == ["a (x.json)", "a (y.json)", "a rate=0.1"]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (made("b", "hhf", "fbn"), "different tasks, twitter15 and fbn"),
        (made("b", "hh"), "different samples"),
        (made("b", "hhf", threat_model=ThreatModel(version=0, fingerprint="old")), "different threat models"),
    ],
    ids=["task", "sample", "threat model"],
)
def test_results_of_different_tests_are_refused(other, cause):
    with pytest.raises(RumorbenchError, match=cause):
        compare([made("a", "hhf"), other])


def test_skipping_the_audit_does_not_win_a_comparison():
    found = compare([only(made("a", "h" * 40), "textfooler"), made("b", "a" * 40)])
    assert found.measures == ("textfooler", "clean_accuracy")
    assert found.matches[0].verdict.startswith("No difference in accuracy under textfooler")
    assert "Robust accuracy is left out" in found.notes[0]


def test_every_format_carries_the_figures(cli, tmp_path):
    made("new", fates(60, 20, 20)).save(tmp_path / "new.json")
    made("old", fates(45, 35, 20)).save(tmp_path / "old.json")
    printed = {
        name: cli("compare", "new.json", "old.json", "--format", name)
        for name in ("text", "markdown", "latex", "json")
    }
    assert all("new is better than old, by 15.0 points" in text for text in printed.values())
    assert "| new | 60.0 | 80.0 | 60.0 | 80.0 | 80.0 |" in printed["markdown"]
    assert r"old & 45.0 & 80.0 & 45.0 & 80.0 & 80.0 \\" in printed["latex"]
    assert len(json.loads(printed["json"])["matches"][0]["differences"]["robust_accuracy"]["won"]) == 15
