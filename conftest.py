"""Settings for the whole run, doctests included."""

import gc
import os
import re
import sys
import tempfile

import pytest
from hypothesis import HealthCheck, settings
from random_games import EXAMPLES

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50 * EXAMPLES,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

collect_ignore = ["docs/conf.py"]  # it has no examples, and imports Sphinx's packages


def pytest_configure(config):
    cache = tempfile.TemporaryDirectory(prefix="symgame-")
    config.add_cleanup(cache.cleanup)
    os.environ["SYMGAME_CACHE"] = cache.name
    os.environ["MPLBACKEND"] = "Agg"
    # Other processes test this copy of the package too, and share its machine code.
    folders = [str(config.rootpath), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    # Idle BLAS threads spin, which takes the cores from the other workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_collection_finish():
    gc.freeze()  # or each full collection scans the thousands of tests again


@pytest.fixture(autouse=True)
def figures():
    """Let no test see the figures of another."""
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(autouse=True)
def page_code(request):
    """Run a manual page's plain `python` blocks before its `>>>` examples."""
    if request.path.suffix == ".md":
        page = request.path.read_text(encoding="utf-8")
        for block in re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
            exec(block, request.node.dtest.globs)
