"""The look at whether a game is small gives up early, but never on a game that is small."""

import pytest

from symgame import games
from symgame.exploring.explorer import explore_within
from symgame.models.any_game import model_of
from symgame.runtime.options import Options


@pytest.mark.parametrize("start", [games.pig(goal=5), games.coins(6, goal=6), games.ur(pieces=1)])
def test_a_game_is_given_up_just_if_it_has_more_edges_than_the_limit(start):
    def within(edges):
        return explore_within(model_of(start, exact=False), Options(10_000), edges)

    edges = len(within(10**6).indices)
    assert within(edges) is not None and within(edges - 1) is None
