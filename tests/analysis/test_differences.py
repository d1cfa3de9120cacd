"""`differences`, against values found by hand and `evaluate`."""

import pytest
from problems import small_pig
from sympy import Rational, Symbol

from symgame import (
    MIN,
    SymgameError,
    choose,
    die,
    evaluate,
    game,
    load,
    roll,
    save,
    solve,
    with_horizon,
)
from symgame.games import coins, kuhn_poker, pig, solitaire_pig


@game
def offer(*, cash, options=("take", "cash")):
    face = roll(die(6))
    return {"take": face, "cash": cash, "double": 2 * face}[choose(options)]


def brief(table):
    return [(decision.seen, *rest) for decision, *rest in table]


def test_the_costliest_difference_comes_first():
    found = solve(offer(cash=2.5)).differences(solve(offer(cash=4.5)))
    assert found.columns == ("decision", "best", "other", "visits", "cost")
    assert brief(found) == [
        ((4,), ("take",), ("cash",), Rational(1, 6), Rational(1, 4)),
        ((3,), ("take",), ("cash",), Rational(1, 6), Rational(1, 12)),
    ]


def test_a_move_that_is_not_on_offer_gives_way_to_the_next_best():
    rich = solve(offer(cash=3.5, options=("take", "cash", "double")))
    found = solve(offer(cash=2.5)).differences(rich)
    assert brief(found) == [((3,), ("take",), ("cash",), Rational(1, 6), Rational(1, 12))]


def test_the_costs_add_up_and_every_difference_is_listed(tmp_path):
    best, other = solve(small_pig(goal=11)), solve(small_pig(goal=8))
    ways = {d.state._state: other.best(d.state) for d in other.decisions()}

    def borrowed(d):
        moves = ways.get(d.state._state) or best.best(d.state)
        return dict.fromkeys(moves, Rational(1, len(moves)))

    found = best.differences(other)
    value = evaluate(small_pig(goal=11), borrowed, opponent=best.strategy).value
    assert sum(found["cost"]) == best.value - value > 0
    differing = {d for d in best.decisions() if not set(borrowed(d)) <= set(best.best(d.state))}
    assert set(found["decision"]) == differing
    assert list(found["cost"]) == sorted(found["cost"], reverse=True)
    save(other, tmp_path / "other.symgame")
    assert best.differences(load(tmp_path / "other.symgame")) == found
    assert not best.differences(best).rows


def test_rules_under_another_name_or_a_transform_match_by_their_arguments():
    @game
    def dearer():
        face = roll(die(6))
        return face if choose(["take", "cash"]) == "take" else 3.5

    for start in (offer(cash=2.5), with_horizon(offer(cash=2.5), 3)):
        assert solve(start).differences(solve(dearer()))["cost"] == (Rational(1, 12),)


def test_each_player_has_differences_of_their_own():
    @game
    def haggle(*, sign):
        return sign * (choose([0, 1]) + 2 * choose([0, 1], by=MIN))

    best, other = solve(haggle(sign=1)), solve(haggle(sign=-1))
    assert brief(best.differences(other)) == [((), (1,), (0,), 1, 1)]
    assert brief(best.differences(other, player=1)) == [
        ((1,), (0,), (1,), 1, 2),
        ((0,), (0,), (1,), 0, 0),
    ]


def test_any_of_several_players_can_be_compared():
    @game(players=3)
    def table(*, cash):
        face = roll(die(6))
        takes = [choose(["take", "cash"], by=k) == "take" for k in (0, 2)]
        return face if takes[0] else cash, 0, 2 * face if takes[1] else cash

    best, other = solve(table(cash=2.5)), solve(table(cash=4.5))
    assert best.differences(other)["cost"] == (Rational(1, 4), Rational(1, 12))
    assert brief(best.differences(other, player=2)[:1]) == [
        ((2, "cash"), ("take",), ("cash",), Rational(1, 6), Rational(1, 4))
    ]
    with pytest.raises(SymgameError, match="players= and one without"):
        best.differences(solve(offer(cash=3)))


def test_a_decision_counts_even_if_the_variants_players_never_lead_there():
    @game(players=2)
    def entry(*, fight):
        if choose(["out", "in"]) == "out":
            return 1, 3
        return (0, fight) if choose(["fight", "share"], by=1) == "fight" else (2, 1)

    # Where fighting pays, nobody enters. Here they do, and a fight costs 1.
    found = solve(entry(fight=0)).differences(solve(entry(fight=2)), player=1)
    assert brief(found) == [(("in",), ("share",), ("fight",), 1, 1)]


def test_what_cannot_be_compared_is_refused():
    p, best = Symbol("p"), solve(coins(3, goal=2))
    ranged, poker = solve(coins(2, goal=2, heads=p), over=(p, 0, 1)), solve(kuhn_poker())
    timed = solve(with_horizon(solitaire_pig(goal=12), 5))
    for one, other, message in [
        (best, solve(pig(goal=4)), "no decision in common"),
        (best, solve(coins(3, 5, goal=7)), "no decision in common"),
        (best, coins(3, goal=3), "takes another solution"),
        (best, ranged, "over a range"),
        (ranged, best, "over a range"),
        (poker, poker, "secrets"),
        (solve(solitaire_pig(goal=12)), timed, "matches both"),
    ]:
        with pytest.raises(SymgameError, match=message):
            one.differences(other)
