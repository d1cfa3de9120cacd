"""Tiny games with cycles, where the obvious algorithms go wrong, against every pure strategy."""

import random

import pytest
from brute_force import brute_force, number, two_can_circle_with_both_signs
from random_games import EXAMPLES, FAMILIES, random_game

from symgame import EndlessPlayError, evaluate, force, prune, purify, solve


def any_selection(strategy, seed):
    def select(decision):
        moves = sorted(strategy(decision))
        return random.Random(f"{seed} {decision.state} {decision.player}").choice(moves)

    return select


def check(graph, seed):
    """Return whether the game has a clear value, having checked all that is said about it."""
    floors, ceilings, unclear = brute_force(graph)
    two_sided = two_can_circle_with_both_signs(graph)
    try:
        best = solve(graph)
    except EndlessPlayError:
        assert unclear or two_sided
        with pytest.raises(EndlessPlayError):
            solve(graph, exact=False)
        return False
    assert best.verify()
    rough = solve(graph, exact=False)
    assert rough.verify()
    assert rough.bounds[0] <= floors[0] <= rough.bounds[1]
    assert rough.bounds == pytest.approx((float(floors[0]),) * 2, abs=1e-9)
    for strategy in (best.strategy, purify(best.strategy), any_selection(best.strategy, seed)):
        assert evaluate(graph, strategy).value == best.value
        assert solve(graph, opponent=strategy).value == best.value
    assert evaluate(graph, purify(rough.strategy)).value == best.value
    assert solve(force(graph, best.strategy)).value == best.value
    pruned = solve(prune(graph))
    assert pruned.value == best.value
    for decision in pruned.decisions():
        assert pruned.best(decision.state) == best.best(decision.state)
    for node in graph:
        try:
            assert floors[node] == number(best[node]) == ceilings[node]
        except EndlessPlayError:  # behind a factor of 0, so no part of the game itself
            assert unclear or two_sided
    return True


def check_family(family, seeds, size):
    seats = any(factor < 0 for factor in FAMILIES[family][1])
    clear = 0
    for seed in seeds:
        try:
            clear += check(random_game(seed, family, size - seats), seed)
        except Exception as error:
            error.add_note(f"random_game({seed}, {family!r}, {size - seats})")
            raise
    assert clear > len(seeds) / 3


@pytest.mark.parametrize("family", FAMILIES)
def test_best_play_is_the_best_of_all_pure_strategies(family):
    check_family(family, range(12 * EXAMPLES), size=4)


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_best_play_is_the_best_of_all_pure_strategies_in_larger_games(family):
    check_family(family, range(1000, 1000 + 30 * EXAMPLES), size=5)
    check_family(family, range(12, 25), size=4)
