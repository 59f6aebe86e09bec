import re
from pathlib import Path

from rumorbench import Result
from rumorbench.display.markup import percent

ROOT = Path(__file__).parents[2]


def figures(entry, task):
    path = ROOT / "leaderboard/results" / task / f"{entry}.json"
    if not path.exists():
        return ["", ""]
    result = Result.load(path)
    return [percent(result.robust_accuracy), percent(result.clean.accuracy)]


def test_the_head_of_the_board_matches_the_committed_results():
    rows = re.findall(r"^\| `(.+?)` \|.+?\|(.+)\|$", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)

    stated = {entry: [cell.strip() for cell in cells.split("|")] for entry, cells in rows}

    assert stated
    assert stated == {entry: figures(entry, "twitter15") + figures(entry, "fbn") for entry in stated}
