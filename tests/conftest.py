import os
import tempfile

import pytest
from hypothesis import settings

for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[name] = "1"
os.environ["TOKENIZERS_PARALLELISM"] = "false"

# Tests never touch the user's own cache. Setting RUMORBENCH_CACHE keeps one between runs.
if "RUMORBENCH_CACHE" not in os.environ:
    _cache = tempfile.TemporaryDirectory(prefix="rumorbench-tests-")
    os.environ["RUMORBENCH_CACHE"] = _cache.name

_REAL_DATA = "RUMORBENCH_MIRROR", "RUMORBENCH_REAL_DATA"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("real_data") and not any(map(os.environ.get, _REAL_DATA)):
        pytest.skip("needs the real data: set RUMORBENCH_MIRROR, or RUMORBENCH_REAL_DATA=1 to download it")
