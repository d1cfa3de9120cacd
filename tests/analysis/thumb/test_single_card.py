"""`card(single=True)`, against a published chart, brute force and `evaluate`."""

import copy
import itertools
import pickle
import random
from fractions import Fraction

import pytest
from problems import small_pig
from random_games import EXAMPLES, FAMILIES, random_game
from sympy import Symbol

from symgame import (
    EndlessPlayError,
    RulesError,
    StrategyError,
    SymgameError,
    chance,
    choose,
    die,
    evaluate,
    flip,
    game,
    load,
    roll,
    save,
    solve,
    with_horizon,
)
from symgame.games import coins, kuhn_poker, solitaire_pig

CARD = die([2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10, 11])


def add(total, soft, card):
    total, aces = total + card, soft + (card == 11)
    return (total - 10, aces > 1) if total > 21 and aces else (total, aces > 0)


@chance
def dealer(total, soft):
    return total if total >= 17 else roll(dealer(*add(total, soft, roll(CARD))))


@game
def deal():
    return hand(roll(die(range(2, 10))), *add(*add(0, False, roll(CARD)), roll(CARD)), True)


@game
def hand(up, total, soft, fresh):
    if total > 21:
        return -1
    move = choose(["stand", "hit", "double"] if fresh else ["stand", "hit"])
    if move == "stand":
        return settle(up, total)
    total, soft = add(total, soft, roll(CARD))
    return hand(up, total, soft, False) if move == "hit" else 2 * settle(up, total)


@game
def settle(up, total):
    theirs = roll(dealer(up, False))
    return -1 if total > 21 else 1 if theirs > 21 else (total > theirs) - (total < theirs)


@pytest.mark.slow
def test_an_infinite_deck_gives_basic_strategy():
    # The well-known chart for a dealer who stands on soft 17, against the upcards 2 to 9.
    chart = {
        (False, 8): "HHHHHHHH",
        (False, 9): "HDDDDHHH",
        (False, 11): "DDDDDDDD",
        (False, 12): "HHSSSHHH",
        (False, 16): "SSSSSHHH",
        (False, 17): "SSSSSSSS",
        (True, 17): "HDDDDHHH",
        (True, 18): "SddddSSH",
        (True, 19): "SSSSSSSS",
    }
    words = {"H": "hit", "S": "stand"}
    words |= {"D": "double, or failing that hit", "d": "double, or failing that stand"}
    card = solve(deal(), exact=False).card(
        lambda d: (d.state.soft, d.state.total), "up", single=True
    )
    found = {row[0]: list(row[1:]) for row in card if row[0] in chart}
    assert found == {label: [words[x] for x in row] for label, row in chart.items()}
    assert card.loss == 0


def played(start, best, strategy, player):
    both = (best.strategy, strategy) if player else (strategy, best.strategy)
    return evaluate(start, both[0], opponent=both[1]).value


@pytest.mark.parametrize("family", FAMILIES)
def test_random_games_get_the_best_card_at_its_true_value(family):
    orders = [("a",), ("b", "a"), ("c", "a"), ("c", "b"), ("b",), ("c",)]
    for seed in range(5 * EXAMPLES):
        graph, player = random_game(seed, family, size=7), seed % 2
        ranks = random.Random(seed).choices(range(2), k=7)
        try:
            best = solve(graph)
            card = best.card(lambda d, r=ranks: r[d.state], single=True, player=player)
        except EndlessPlayError:
            continue
        except SymgameError as error:
            assert "no decision" in str(error) or "value is infinite" in str(error)
            continue
        assert played(graph, best, card, player) == card.value
        assert card.loss == abs(best.value - card.value)
        asked = [d for d in best.decisions() if ranks[d.state] in card["row"]]
        legal = [
            [x for x in orders if all(x[-1] in d.options for d in asked if ranks[d.state] == rank)]
            for rank in (0, 1)
        ]
        for cells in itertools.product(*(x[:4] for x in legal)):

            def rival(d, cells=cells, ranks=ranks):
                return next(move for move in cells[ranks[d.state]] if move in d.options)

            try:
                value = played(graph, best, rival, player)
            except EndlessPlayError:
                continue
            assert value >= card.value if player else value <= card.value


@game
def lock(step=0):
    """Best play goes left and then right, which one cell cannot say."""
    move = choose(["left", "right", "leave"])
    if step == 0:
        return {"left": lock(1), "right": 0, "leave": 3}[move]
    return {"left": 0, "right": 4, "leave": 1}[move]


def test_a_cell_may_hold_a_move_that_is_never_the_best():
    card = solve(lock()).card(lambda d: "any", single=True)
    assert (card.rows, card.value, card.loss) == ((("any", "leave"),), 3, 1)


def test_a_cell_that_is_never_reached_gets_the_move_that_loses_least():
    @game
    def detour(place="start", luck=0):
        if place == "start":
            return 9 if choose(["stay", "go"]) == "stay" else detour("away", roll(die(3)))
        return {"a": 2 * (luck < 3), "b": 1 + 6 * (luck == 3)}[choose(["a", "b"])]

    assert dict(solve(detour()).card("place", single=True).rows) == {"start": "stay", "away": "b"}


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.slow
def test_a_card_of_pig_plays_either_seat_and_survives_copying(exact, tmp_path):
    start = small_pig(goal=13)
    best = solve(start, exact=exact)
    card = best.card("pot", lambda d: d.state.me // 4, single=True)
    assert card.loss > 0 and {x for row in card for x in row[1:]} == {"roll", "hold", None}
    for same in (card, pickle.loads(pickle.dumps(card)), copy.deepcopy(card)):
        assert (same, same.loss) == (card, card.loss)
        assert float(played(start, best, same, 0)) == pytest.approx(float(card.value), abs=1e-12)
    assert float(sum(best.mistakes(card)["cost"])) == pytest.approx(float(card.loss))
    assert solve(start, opponent=card).value > best.value
    assert "loss against best play" in card._repr_html_()
    save(best, tmp_path / "pig.symgame")
    loaded = load(tmp_path / "pig.symgame")
    assert loaded.card("pot", lambda d: d.state.me // 4, single=True) == card


def test_best_play_decides_outside_where():
    start = with_horizon(solitaire_pig(goal=15), 8)
    card = solve(start).card("pot", where=lambda d: d.state.score == 0, single=True)
    assert evaluate(start, card).value == card.value


def test_an_average_has_a_card_too():
    @game
    def machine(wear=0):
        if choose(["run", "mend"]) == "mend":
            return machine(0)
        return 4 - wear + machine(min(wear + flip(), 3))

    card = solve(machine(), average=True).card(lambda d: d.state.wear // 3, single=True)
    # It earns 4, 3 and 2 for two steps each, and then takes one to mend.
    assert (card.rows, card.value) == (((0, "run"), (1, "mend")), Fraction(18, 7))


@game
def phases():
    return (choose(["a", "b"]) == "a") + choose([1, 2])


@pytest.mark.parametrize(
    ("start", "options", "message"),
    [
        (phases(), {}, r"always on offer in the cell row = 0.*\['a', 'b'\] or \[1, 2\]"),
        (lock(), {"show": "value"}, "Leave out show"),
        (lock(), {"single": False, "player": 0}, "takes a player"),
        (lock(), {"where": lambda d: False}, "no decision that where accepts"),
        (lock(), {"where": "step"}, "must be a function"),
        (kuhn_poker(), {}, r"card\(single=True\) cannot take a game with secrets"),
    ],
)
def test_what_has_no_single_card_is_refused(start, options, message):
    with pytest.raises(SymgameError, match=message):
        solve(start).card(lambda d: 0, **{"single": True} | options)


def test_formulas_a_fickle_axis_and_another_game_are_refused():
    p, count = Symbol("p"), itertools.count()
    with pytest.raises(SymgameError, match="formulas"):
        solve(coins(2, goal=2, heads=p), over=(p, 0, 1)).card("left", single=True)
    with pytest.raises(RulesError, match="two answers"):
        solve(lock()).card(lambda d: (next(count) + 1) // 2 % 2, single=True)
    with pytest.raises(StrategyError, match="The card has no move"):
        evaluate(solitaire_pig(goal=12), solve(solitaire_pig(goal=6)).card("pot", single=True))
