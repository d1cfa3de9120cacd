"""Settings for the whole run, doctests included."""

import os
import re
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


def pytest_configure(config):
    cache = tempfile.TemporaryDirectory(prefix="symgame-")
    config.add_cleanup(cache.cleanup)
    os.environ["SYMGAME_CACHE"] = cache.name
    os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture(autouse=True)
def page_code(request):
    """Run a manual page's plain `python` blocks before its `>>>` examples."""
    if request.path.suffix == ".md":
        page = request.path.read_text(encoding="utf-8")
        for block in re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
            exec(block, request.node.dtest.globs)
