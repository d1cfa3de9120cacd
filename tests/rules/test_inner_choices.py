"""Every `max` or `min` of calls is a decision, and a sum of chances is worth what a roll is."""

import pickle
import random
from fractions import Fraction
from pathlib import Path

import pytest
from sympy import Rational, Symbol, oo

from symgame import (
    MAX,
    MIN,
    EndlessPlayError,
    RulesError,
    choose,
    die,
    evaluate,
    explore,
    force,
    game,
    load,
    roll,
    save,
    simulate,
    solve,
    uniform,
)

FORMATS = Path(__file__).parents[1] / "formats"


@game
def leaf(x):
    return x


@game
def doing(*, it):
    return it()


@game
def best_of(n):
    return 0 if n == 0 else sum(max(face, best_of(n - 1)) for face in range(1, 7)) / 6


def test_an_inner_max_is_known_by_its_number():
    best = solve(best_of(2))
    assert best.moves(best_of(2), 4) == {0: 5, 1: Rational(7, 2)}
    assert [best.best(best_of(2), k) for k in range(6)] == [(1,)] * 3 + [(0,)] * 3
    table = best.table(lambda d: d.state.n == 2)
    assert table["seen"] == tuple((k,) for k in range(6))
    assert table["value"] == (*[Rational(7, 2)] * 3, 4, 5, 6)
    assert evaluate(best_of(2), lambda _: 0).value == Rational(7, 2)
    assert evaluate(best_of(2), best.strategy).value == best.value == Rational(17, 4)
    for seen in (), (6,):
        with pytest.raises(RulesError, match=r"number of one of its inner max or min: \[0, 1, 2"):
            best.moves(best_of(2), *seen)


def test_strategies_are_asked():
    start = doing(it=lambda: 1 + max(leaf(0), leaf(10)))
    assert evaluate(start, uniform).value == 6 and evaluate(start, uniform).verify()
    assert evaluate(start, uniform).distribution() == {1: 0.5, 11: 0.5}
    assert simulate(start, lambda _: 0, plays=5, rng=0).mean == 1
    assert solve(force(start, lambda _: 0)).value == 1
    assert solve(force(start, lambda _: 1)).best(start, 0) == (1,)
    both = doing(it=lambda: max(leaf(1), 2) + min(leaf(0), 10) - max(leaf(0), 100))
    assert [(d.player, d.by) for d in solve(both).decisions()] == [(0, MAX), (1, MIN), (1, MAX)]
    assert solve(both, opponent=uniform).value == 2 + 5 - 50


def test_numbers_follow_rolls_and_count_the_unused():
    def it():
        max(leaf(7), 8), max(1, 2)
        first = min(leaf(1), 2)
        return roll(die(2)) * max(first, leaf(3)) + first

    best = solve(doing(it=it))
    assert sorted(d.seen for d in best.decisions()) == [(1, 1), (1, 2), (2, 1), (2, 2)]
    assert best.moves(doing(), 2, 2) == {0: 1, 1: 3} and best.moves(doing(), 2, 1) == {0: 1, 1: 2}


def test_a_number_wins_over_a_move_of_the_whole():
    start = doing(it=lambda: max(5, min(leaf(1), leaf(9))))
    for best in solve(start), solve(explore(start)):
        assert best.moves(start) == {0: 5, 1: 1} and best.moves(start, 0) == {0: 1, 1: 9}


@pytest.mark.parametrize(
    "around", [lambda x: x / 2, lambda x: 3 * x + leaf(1), lambda x: x / 4 + max(x, 0) / 8]
)
def test_moves_are_worth_what_was_written_however_they_are_scaled(around, tmp_path):
    start = doing(it=lambda: around(max(leaf(2) + leaf(4), leaf(5))))
    best = solve(start)
    graph = explore(start)
    for each in best, solve(graph), solve(start, exact=False):
        assert each.moves(start, 0) == {0: 6, 1: 5}
        assert each.table(lambda d: d.seen == (0,)).rows[0][-3:] == (6, (0,), 1)
    explained = best.explain(start, 0)
    assert sum(row[2] * row[4] for row in explained.rows if row[0] == 0) == 6
    wrong = best.mistakes(lambda d: int(d.seen == (0,)))
    lost = best.value - evaluate(start, lambda d: int(d.seen == (0,))).value
    assert (wrong["loss"], wrong["visits"], wrong["cost"]) == ((1,), (lost,), (lost,))


@game
def win(me=0, you=0, pot=0):
    if me + pot >= 6:
        return 1
    go = (1 - win(you, me, 0) + sum(win(me, you, pot + k) for k in range(2, 7))) / 6
    return max(go, 1 - win(you, me + pot, 0)) if pot else go


@pytest.mark.parametrize("exact", [True, False])
def test_mistakes_and_rules_of_thumb_take_sums(exact):
    best = solve(best_of(2), exact=exact)
    assert sum(best.mistakes(lambda _: 0)["cost"]) == pytest.approx(Rational(3, 4))
    rule = best.rule_of_thumb(size=4)
    assert rule.loss == 0 and evaluate(best_of(2), rule).value == Rational(17, 4)
    pig = solve(win(), exact=exact)
    lost = pig.value - evaluate(win(), lambda _: 1, solve(win()).strategy).value
    assert sum(pig.mistakes(lambda _: 1)["cost"]) == pytest.approx(float(lost)) and lost > 0


@game
def grid(s):
    return 0 if s == 2 else -1 + max(grid(s) / 2 + grid(1 - s) / 2, grid(s) / 2 + grid(2) / 2)


@game
def halved(s):
    return 0 if s == 2 else -1 + max(halved(s) + halved(1 - s), halved(s) + halved(2)) / 2


@pytest.mark.parametrize("rules", [grid, halved])
def test_the_textbooks_undiscounted_equation(rules, tmp_path):
    best = solve(rules(0))
    save(best, tmp_path / "grid.symgame")
    save(best.graph, tmp_path / "graph.symgame")
    copies = [load(tmp_path / "grid.symgame", game=rules(0)), pickle.loads(pickle.dumps(best))]
    for each in best, *copies, solve(load(tmp_path / "graph.symgame")):
        assert each.value == -2 and each.verify() and each.best(rules(0), 0) == (1,)
        assert each.moves(rules(0), 0) == best.moves(rules(0), 0)
    assert solve(rules(0), exact=False).value == pytest.approx(-2)
    assert evaluate(rules(0), lambda _: 0).value == -oo


def test_a_gambler_may_stake_nothing():
    @game
    def bet(purse, *, p):
        if purse in (0, 2):
            return purse == 2
        return max(p * bet(purse + k) + (1 - p) * bet(purse - k) for k in (0, 1))

    p = Symbol("p")
    assert solve(bet(1, p=0.4)).value == Rational(2, 5)
    assert solve(bet(1, p=p), over=(p, 0, 1)).value.subs(p, Rational(1, 3)) == Rational(1, 3)


def outcome(start, **options):
    try:
        best = solve(start, **options)
    except EndlessPlayError:
        return None
    assert best.verify()
    return best.value


@pytest.mark.parametrize("seed", range(40))
def test_a_sum_of_chances_is_worth_what_the_roll_is(seed):
    rng = random.Random(seed)
    endless = rng.choice([0, 0, 3, oo])
    table = [
        (rng.choice([0, 0, -1]), rng.random() < 0.6, [rng.choices(range(5), k=3) for _ in "ab"])
        for _ in range(4)
    ]
    outside = rng.choice([1, Fraction(1, 3), 2])

    @game(endless=endless)
    def summed(s):
        if s == 4:
            return 1
        reward, is_max, moves = table[s]
        means = [sum(map(summed, move)) / (3 * outside) for move in moves]
        return reward + outside * (max(means) if is_max else min(means))

    @game(endless=endless)
    def rolled(s):
        if s == 4:
            return 1
        reward, is_max, moves = table[s]
        return reward + rolled(roll(moves[choose([0, 1], by=MAX if is_max else MIN)]))

    assert outcome(summed(0)) == outcome(rolled(0))


@game
def sample(s):
    if s > 1:
        return s
    inner = max(sample(0) / 2 + sample(2), sample(1 - s) / 2 + sample(3) / 2)
    return 1 + inner / 3 + min(inner, 4) / 6


def test_files_of_each_format_keep_their_meaning_and_match_their_rules():
    old = load(FORMATS / "version_2" / "inner.symgame", game=sample(0))
    assert old.value == solve(sample(0)).value and old.verify() and not old.decisions()
    new = load(FORMATS / "version_3" / "inner.symgame", game=sample(0))
    assert new.value == old.value and new.verify()
    assert new.moves(sample(0), 0) == {0: old.value / 2 + 2, 1: old[sample(1)] / 2 + Rational(3, 2)}
