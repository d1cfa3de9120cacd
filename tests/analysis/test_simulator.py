"""A simulation that has to forget what it has explored plays just the same."""

import pytest

from symgame import simulate, uniform
from symgame.analysis import simulator
from symgame.games import solitaire_pig


@pytest.mark.parametrize("limit", ["_REMEMBERED", "_ENTRIES"])
def test_forgetting_changes_no_play(limit, monkeypatch):
    def sample():
        return dict(simulate(solitaire_pig(goal=20), uniform, plays=300, rng=1))

    remembered = sample()
    monkeypatch.setattr(simulator, limit, 40)
    assert sample() == remembered and len(remembered) > 3
