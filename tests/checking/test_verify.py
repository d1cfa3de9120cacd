"""`verify()` refuses what is false."""

import math

import pytest
from gmpy2 import mpq
from random_games import EXAMPLES, FAMILIES, random_game
from sympy import oo

from symgame import MIN, EndlessPlayError, SymgameError, choose, flip, game, solve
from symgame.checking.exact import Claim
from symgame.games import pig
from symgame.methods.total import numeric, proving


@pytest.fixture(params=["all exactly", "bounds first"], autouse=True)
def both_proofs(request, monkeypatch):
    if request.param == "bounds first":
        monkeypatch.setattr(numeric, "PROVE_ALL_UP_TO", 0)


def node_of(solution, position, *seen):
    game = solution._answers.graph()
    return game.index[game.model.locate(position, seen)[1]]


def refused(solution, values, best=None, strategy=None):
    """Offer one block of values for a whole game, and return the checker's complaint."""
    claim = Claim(1, dict(enumerate(values)), best or {}, strategy or best or {})
    with pytest.raises(SymgameError, match="The proof fails") as caught:
        proving.prove(solution._answers.graph(), [claim])
    return str(caught.value)


@pytest.mark.parametrize("position", [pig(), pig(0, 0, 4), pig(3, 5)])
def test_a_corrupt_value_is_refused(position):
    best = solve(pig(goal=10))
    assert best[position] > 0 and best.verify()
    best._answers.main.certificate.exact.known[node_of(best, position)] += mpq(1, 10**60)
    with pytest.raises(SymgameError, match="is not worth what follows it"):
        best.verify()


def test_a_worse_move_is_refused():
    best = solve(pig(goal=10))
    first = best._answers.graph().indptr[node_of(best, pig(0, 0, 4))]
    best._answers.main.certificate.exact.live[first : first + 2] = 0, 1
    assert best.best(pig(0, 0, 4)) == ("hold",)
    with pytest.raises(SymgameError, match="The proof fails"):
        best.verify()


@game
def wait_or_take(*, prize):
    return wait_or_take() if choose(["wait", "take"]) == "wait" else prize


def test_a_false_fixed_point_of_a_loop_is_refused():
    # Both satisfy v = max(v, prize), but waiting for ever is worth 0.
    too_high = solve(wait_or_take(prize=1))
    assert "stalled" in refused(too_high, [mpq(5), mpq(1)], {0: [0]})
    too_low = solve(wait_or_take(prize=-1))
    assert "stalled" in refused(too_low, [mpq(-1), mpq(-1)], {0: [0, 1]}, {0: [1]})
    assert (too_high.value, too_low.value) == (1, 0)


def test_a_finite_float_cannot_pass_for_an_infinity():
    @game
    def tip(left=1):
        return 1 + tip(0) if left else 0.5

    assert "as a float" in refused(solve(tip()), [0.5, 0.5])


def test_a_strategy_that_only_stalls_is_refused():
    best = solve(wait_or_take(prize=1))
    assert "stalled" in refused(best, [mpq(1), mpq(1)], {0: [0, 1]}, {0: [0]})


@game
def again(*, gain, factor=1, stop=False):
    return 0 if stop and flip() else gain + factor * again()


@pytest.mark.parametrize(
    "start", [again(gain=0), again(gain=-1), again(gain=1, factor=0.5), again(gain=1, stop=True)]
)
def test_a_false_infinity_is_refused(start):
    best = solve(start)
    assert best.verify()
    assert refused(best, [math.inf, mpq(0)][: len(best._answers.graph())])


def test_a_loop_of_gains_and_losses_is_proved_to_drift():
    @game
    def ring(place=0):
        step = choose([1, 2], by=MIN)
        return (40 if place + step >= 30 else -1) + ring((place + step) % 30)

    best = solve(ring())
    assert best.value == oo and best.verify()


@pytest.mark.parametrize("shift", [-1e-9, 1e-9])
def test_bounds_that_miss_the_value_are_refused(shift):
    rough = solve(pig(goal=10), exact=False)
    assert rough.verify()
    rough._answers.main.certificate.floats.values[:] += shift * (rough._answers.graph().kind != 2)
    with pytest.raises(SymgameError, match="not within its bounds"):
        rough.verify()


@pytest.mark.parametrize("family", FAMILIES)
def test_random_games_pass_and_every_other_value_of_a_loop_fails(family):
    for seed in range(15 * EXAMPLES):
        try:
            best = solve(random_game(seed, family, 6))
        except EndlessPlayError:
            continue
        assert best.verify()
        claims = list(best._answers.main.certificate.exact.claims())
        for i, claim in enumerate(claims):
            for change in (lambda x: x + 1, lambda x: x - 1, lambda x: math.inf, lambda x: mpq(0)):
                values = {node: change(value) for node, value in claim.values.items()}
                if values != claim.values:
                    false = [*claims[:i], claim._replace(values=values), *claims[i + 1 :]]
                    with pytest.raises(SymgameError, match="The proof fails"):
                        proving.prove(best._answers.graph(), false)
