"""`rule_of_thumb`, against known rules, brute force and `evaluate`."""

import copy
import itertools
import pickle
import random
from collections import Counter
from dataclasses import dataclass, replace
from enum import Enum
from fractions import Fraction
from functools import cache

import by_positions
import problems
import pytest
from random_games import EXAMPLES, FAMILIES, random_game
from sympy import Rational, Symbol

from symgame import (
    MAX,
    MIN,
    Distribution,
    EndlessPlayError,
    RulesError,
    SymbolicError,
    SymgameError,
    TooLargeError,
    assume,
    choose,
    dice,
    die,
    evaluate,
    flip,
    game,
    plot,
    roll,
    solve,
    subsets,
    together,
    uniform,
    with_horizon,
)
from symgame.games import coins, pig, solitaire_pig
from symgame.runtime.options import Options


@game
def secretary(seen=1, *, n):
    is_best_yet = flip(Fraction(1, seen))
    if is_best_yet and choose(["pass", "hire"]) == "hire":
        return Fraction(seen, n)
    return secretary(seen + 1) if seen < n else 0


def farkle_score(kept):
    counts = Counter(kept)
    if any(n % 3 and face not in (1, 5) for face, n in counts.items()):
        return 0
    triples = sum(n // 3 * (1000 if face == 1 else 100 * face) for face, n in counts.items())
    return triples + counts[1] % 3 * 100 + counts[5] % 3 * 50


@cache
def farkle_throws(count):
    """The chances of what can be kept: the best score for each number of dice."""
    chances = Counter()
    for cast, chance in dice(count).items():
        scores = sorted((len(kept), farkle_score(kept)) for kept in subsets(cast))
        chances[tuple({n: score for n, score in scores if score}.items())] += chance
    return Distribution(chances)


@game
def farkle_turn(left=6, pot=0):
    if pot >= 4000 or (pot and choose(["roll", "bank"]) == "bank"):
        return pot
    if not (keeps := roll(farkle_throws(left))):
        return 0
    kept, score = choose(keeps)
    return farkle_turn(left - kept or 6, pot + score)


class Weather(Enum):
    CALM, WINDY, STORM = range(3)


class Order(Enum):
    SAIL, MEND, SELL = "sail", "mend", "sell"


@dataclass(frozen=True)
class Ship:
    hull: int
    cargo: tuple


@dataclass(frozen=True)
class Bid:
    coins: int


@game
def voyage(ship=Ship(3, (0, 0)), weather=Weather.CALM):
    if ship.hull <= 0:
        return 0
    order = choose([o for o in Order if o is not Order.MEND or ship.hull < 3])
    if order is Order.SELL:
        return ship.cargo[0] + 2 * ship.cargo[1]
    later = roll(dict.fromkeys(Weather, Fraction(1, 3)))
    if order is Order.MEND:
        return 0.9 * voyage(replace(ship, hull=ship.hull + 1), later)
    fish, pearls = ship.cargo
    cargo = (min(fish + 1, 3), pearls) if flip() else (fish, min(pearls + 1, 2))
    return 0.95 * voyage(Ship(ship.hull - weather.value, cargo), later)


@game
def auction(purses=(4, 4), lots=frozenset("abc"), last=None):
    if not lots:
        return 0
    side = len(lots) % 2
    lot = roll(dict.fromkeys(sorted(lots), Fraction(1, len(lots))))
    bid = choose([Bid(n) for n in range(min(purses[side], 3) + 1)], by=MIN if side else MAX)
    left = tuple(x - bid.coins * (i == side) for i, x in enumerate(purses))
    won = flip(Fraction(bid.coins, 4)) * (1 + "abc".index(lot))
    return (-won if side else won) + auction(left, lots - {lot}, lot)


@game
def nim(heaps=(2, 3, 3)):
    if not any(heaps):
        return 0
    heap, taken = choose([(i, n) for i, size in enumerate(heaps) for n in range(1, size + 1)])
    taken = taken if flip(0.8) else 1
    return 1 - nim(tuple(size - taken * (i == heap) for i, size in enumerate(heaps)))


def played(start, best, strategy, player=0, exact=True):
    pair = (best.strategy, strategy) if player else (strategy, best.strategy)
    return evaluate(start, *pair, exact=exact).value


def from_source(rule):
    exec(str(rule.source), names := {})
    return names["rule_of_thumb"]


def test_the_secretary_passes_over_the_first_37_of_100():
    rule = solve(secretary(n=100)).rule_of_thumb(size=2)
    assert str(rule) == "if seen >= 38:\n    hire\nelse:\n    pass"
    assert rule.value == Rational(37, 100) * sum(Rational(1, k) for k in range(37, 100))
    assert (rule.size, rule.loss) == (2, 0)


@pytest.mark.parametrize("exact", [True, False])
def test_paid_rerolls_keep_87_or_more_and_spare_leaves_are_not_used(exact):
    rule = solve(problems.paid_rerolls(), exact=exact).rule_of_thumb()
    assert str(rule) == "if seen[0] >= 87:\n    take\nelse:\n    again"
    assert rule.loss == 0
    assert rule.value == (Rational(1223, 14) if exact else pytest.approx(1223 / 14))


@pytest.mark.slow
def test_twelve_leaves_say_when_to_bank_in_farkle():
    best = solve(farkle_turn())
    rule = best.rule_of_thumb(size=12, where=lambda d: "bank" in d.options)
    assert rule.size <= 12 and rule.loss == 0
    assert evaluate(farkle_turn(), rule).value == best.value


@pytest.mark.parametrize(
    ("start", "player", "exact"),
    [
        (voyage(), 0, True),
        (voyage(), 0, False),
        (auction(), 0, True),
        (auction(), 1, True),
        (nim(), 0, False),
        (pig(goal=10), 1, True),
        (problems.toggle_cards(15, faces=2), 1, True),
        (problems.shut_the_box(frozenset(range(1, 6))), 0, True),
        (with_horizon(problems.frozen_lake(), 9), 0, True),
    ],
    ids=str,
)
def test_a_rule_and_its_source_earn_its_value(start, player, exact):
    best = solve(start, exact=exact)
    rule = best.rule_of_thumb(size=3, player=player)
    same = (lambda x: x) if exact else (lambda x: pytest.approx(x, abs=1e-12))
    for strategy in (rule, from_source(rule)):
        assert played(start, best, strategy, player, exact) == same(rule.value)
    assert rule.loss == same(abs(best.value - rule.value))
    losses = list(rule.losses["loss"])
    assert losses == sorted(losses, reverse=True) and losses[-1] == pytest.approx(float(rule.loss))
    assert rule.size <= 3
    assert all(from_source(rule)(d) == rule(d) in d.options for d in best.decisions())


@pytest.mark.parametrize("family", FAMILIES)
def test_random_games_get_the_best_threshold_at_its_true_value(family):
    for seed in range(6 * EXAMPLES):
        graph, player = random_game(seed, family, size=6), seed % 2
        ranks = random.Random(seed).choices(range(4), k=6)
        try:
            best = solve(graph)
            rule = best.rule_of_thumb({"rank": lambda d, r=ranks: r[d.state]}, 2, player=player)
        except EndlessPlayError:
            continue
        except SymgameError as error:
            assert "no decision" in str(error) or "value is infinite" in str(error)
            continue
        assert played(graph, best, rule, player) == rule.value
        for cut, low, high in itertools.product(range(4), (0, -1), (0, -1)):

            def rival(d, ranks=ranks, cut=cut, low=low, high=high):
                return d.options[high if ranks[d.state] >= cut else low]

            try:
                value = played(graph, best, rival, player)
            except EndlessPlayError:
                continue
            assert value >= rule.value if player else value <= rule.value


@pytest.mark.parametrize(
    ("start", "feature", "player"),
    [
        (pig(goal=10), lambda d: d.state.pot, 0),
        (pig(goal=9, you=4), lambda d: d.state.pot - d.state.you, 1),
        (solitaire_pig(goal=24), lambda d: d.state.pot, 1),
        (problems.red_and_black(6, 6), lambda d: Fraction(d.state.red, d.state.black + 1), 0),
        (problems.frozen_lake(), lambda d: d.state.row + d.state.column / 2, 0),
    ],
)
def test_one_feature_and_two_leaves_give_the_best_threshold(start, feature, player):
    best = solve(start)
    decisions = best.decisions()
    values = [
        played(start, best, lambda d, t=cut, m=moves: m[feature(d) >= t], player)
        for cut in set(map(feature, decisions))
        for moves in itertools.permutations(decisions[0].options, 2)
    ]
    rule = best.rule_of_thumb({"x": feature}, size=2, player=player)
    assert rule.value == (min if player else max)(values)


def test_the_only_player_is_the_default():
    best = solve(solitaire_pig(goal=24))
    rule = best.rule_of_thumb(["pot"], size=1)
    assert rule.loss == rule.value - best.value >= 0
    assert rule.value == evaluate(solitaire_pig(goal=24), rule).value


def test_a_leaf_says_what_to_do_when_its_move_is_not_on_offer():
    @game
    def menu():
        offer = roll(dict.fromkeys(["abc", "cb", "bc", "ca", "c"], Fraction(1, 5)))
        return "cba".index(choose(list(offer)))

    rule = solve(menu()).rule_of_thumb([], size=1)
    assert str(rule) == "a, or failing that b"
    assert evaluate(menu(), rule).value == rule.value == Rational(6, 5)


def test_a_tied_move_that_stalls_is_not_taken_for_free():
    rule = solve(problems.gambler(3, goal=8)).rule_of_thumb(size=1)
    assert (str(rule), rule.loss) == ("the last option", 0)


def test_best_play_decides_where_the_rule_does_not():
    start, best = pig(goal=12), solve(pig(goal=12))
    rule = best.rule_of_thumb(["me"], size=1, where=lambda d: d.state.pot < 6)
    for decision in best.decisions():
        assert rule(decision) == (best.strategy(decision) if decision.state.pot >= 6 else "roll")
    assert played(start, best, rule.source) == rule.value


def test_features_may_be_dotted_names_and_functions_are_written_out():
    best = solve(voyage())
    features = {
        "hull": "ship.hull",
        "worth": lambda d: d.state.ship.cargo[0] + 2 * d.state.ship.cargo[1],
    }
    rule = best.rule_of_thumb(features, size=3)
    assert "worth >=" in str(rule)
    assert evaluate(voyage(), from_source(rule)).value == rule.value


def test_the_text_of_moves_and_names_stays_text():
    moves = ["']\nraise SystemExit #", "<b>&</b>"]

    @game
    def pick():
        face = roll(die(2))
        return int(choose(moves) == moves[face - 1])

    rule = solve(pick()).rule_of_thumb({"<i>\n": lambda d: d.seen[0]})
    assert evaluate(pick(), from_source(rule)).value == 1
    assert len(str(rule).splitlines()) == 4
    assert "<b>&" not in rule._repr_html_() and "<i>" not in rule._repr_html_()


def test_a_rule_can_be_pickled_and_copied():
    limit = 2
    rule = solve(voyage()).rule_of_thumb(
        {"full": lambda d: sum(d.state.ship.cargo) > limit}, where=lambda d: d.state.ship.hull > 1
    )
    for twin in (pickle.loads(pickle.dumps(rule)), copy.deepcopy(rule)):
        assert (str(twin), twin.source, twin.loss) == (str(rule), rule.source, rule.loss)
        assert evaluate(voyage(), twin).value == rule.value


def test_a_given_opponent_is_played_against():
    reply = solve(pig(goal=10), opponent=uniform)
    rule = reply.rule_of_thumb(size=2)
    assert evaluate(pig(goal=10), rule, uniform).value == rule.value


def test_the_plot_is_of_loss_against_size():
    rule = solve(problems.red_and_black(5, 5)).rule_of_thumb(size=3)
    ax = plot(rule)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("size", "loss")
    assert list(ax.lines[0].get_xdata()) == [1, 2, 3]
    assert ax.lines[0].get_ydata()[-1] == pytest.approx(float(rule.loss))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"features": ["pots"]}, r"(?s)no feature 'pots'.*me, you, pot"),
        ({"features": ["pot.size"]}, "no feature 'pot.size'"),
        ({"features": [3]}, "cannot be a feature"),
        ({"features": {"x": lambda d: float("nan")}}, "x is nan"),
        ({"features": {"x": lambda d: [d.state.pot]}}, "x has a value that can change"),
        ({"size": 0}, "size"),
        ({"size": 2.5}, "size"),
        ({"where": "pot"}, "where must be a function"),
        ({"where": lambda d: False}, "no decision that where accepts"),
        ({"player": 2}, "no player 2"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises(RulesError, match=message):
        solve(pig(goal=6)).rule_of_thumb(**given)


def test_a_feature_that_raises_is_named_with_its_decision():
    with pytest.raises(ZeroDivisionError, match=r"(?s)At the decision pig.*feature 'ratio'"):
        solve(pig(goal=6)).rule_of_thumb({"ratio": lambda d: d.state.pot / d.state.you})


def test_a_feature_that_changes_its_answer_is_refused():
    calls = itertools.count()
    with pytest.raises(RulesError, match="two answers"):
        solve(problems.paid_rerolls()).rule_of_thumb({"calls": lambda d: next(calls)})


def test_a_table_of_positions_gives_the_rule_that_a_graph_gives():
    table = by_positions.as_table(pig(goal=10))
    rule = table.rule_of_thumb(["pot"], size=2, where=lambda d: d.state.me == 0)
    listed = solve(pig(goal=10)).rule_of_thumb(["pot"], size=2, where=lambda d: d.state.me == 0)
    assert rule.value == pytest.approx(float(listed.value))
    assert played(pig(goal=10), table, rule, exact=False) == pytest.approx(rule.value)


def test_a_game_that_is_too_large_to_list_says_how_to_narrow_it(monkeypatch):
    monkeypatch.setattr(Options, "for_listing", lambda _: Options(max_states=50))
    with pytest.raises(TooLargeError, match=r"(?s)too large to list.*smaller game"):
        by_positions.as_table(pig(goal=10)).rule_of_thumb()


def test_an_assumption_that_holds_changes_nothing_and_one_that_can_fail_is_refused():
    @game
    def rerolls(*, most):
        face = roll(die(6))
        assume(face <= most)
        return face if choose(["take", "again"]) == "take" else rerolls() - 1

    assert solve(rerolls(most=6)).rule_of_thumb(size=2).value == 4
    with pytest.raises(SymgameError, match="assume"):
        solve(rerolls(most=5)).rule_of_thumb()


@game
def pennies():
    mine, yours = together(["heads", "tails"], ["heads", "tails"])
    return int(mine == yours)


@pytest.mark.parametrize(
    ("solved", "kind", "message"),
    [
        (
            lambda: solve(coins(1, goal=1, heads=Symbol("p")), over=(Symbol("p"), 0, 1)),
            SymbolicError,
            "formulas",
        ),
        (lambda: solve(pennies()), SymgameError, "secrets"),
        (lambda: solve(problems.hold_at_20()), RulesError, "no decision"),
        (lambda: evaluate(pig(goal=6), uniform), SymgameError, "given strategy"),
    ],
)
def test_what_has_no_rule_is_refused_by_name(solved, kind, message):
    solution = solved()
    with pytest.raises(kind, match=message):
        solution.rule_of_thumb()
