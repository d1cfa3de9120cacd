"""Settings for the whole run, doctests included."""

import os
import tempfile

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
