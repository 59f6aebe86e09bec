import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# As in a plain install, no extra can be imported.
RUN = """
import sys
class NoExtras:
    def find_spec(self, name, *_):
        if name in ("torch", "transformers", "textattack", "dask", "distributed", "OpenHowNet"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, NoExtras())
import rumorbench.cli
assert "installed" in rumorbench.cli.__file__, rumorbench.cli.__file__
rumorbench.cli.main()
"""


def run(*arguments, **options):
    ran = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_install_runs_the_demo_outside_the_checkout(origin, tmp_path):
    if origin == "wheel":
        run("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
        [package] = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    target = tmp_path / "installed"
    run("-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", target, package)
    env = os.environ | {"PYTHONPATH": str(target), "RUMORBENCH_CACHE": "cache", "RUMORBENCH_MIRROR": "none"}
    run("-c", RUN, "new", "mine.py", cwd=tmp_path, env=env)
    assert "Robust accuracy" in run(
        "-c", RUN, "evaluate", "mine.py", "--task", "demo", "--limit", 9, cwd=tmp_path, env=env
    )
    run("-c", RUN, "report", "results/demo/mine.limit=9.json", cwd=tmp_path, env=env)
    assert (target / "bin/rumorbench").exists()
