"""Games of several players whose values were found by other means."""

from fractions import Fraction

import pytest
import sympy
from sympy import Rational as R

from symgame import (
    SymbolicError,
    SymgameError,
    assume,
    choose,
    dice,
    die,
    evaluate,
    flip,
    game,
    games,
    next_player,
    profile,
    roll,
    solve,
    uniform,
    with_horizon,
)


def over(denominator, *numerators):
    return tuple(R(x, denominator) for x in numerators)


@game(players=3)
def pig(scores=(0, 0, 0), pot=0, *, goal=10, faces=(1, 2, 3, 4, 5, 6), may_pass=False):
    if scores[0] + pot >= goal:
        return 1, 0, 0
    if (pot or may_pass) and choose(["hold", "roll"]) == "hold":
        return next_player(pig((*scores[1:], scores[0] + pot)))
    face = roll(faces)
    return (
        next_player(pig((*scores[1:], scores[0]))) if face == faces[0] else pig(scores, pot + face)
    )


@game(players=3)
def showcase(scores=()):
    if len(scores) == 3:
        leaders = [k for k in range(3) if scores[k] == max(scores)]
        return dict.fromkeys(leaders, Fraction(1, len(leaders)))
    score = roll(die(20))
    if choose(["stay", "spin"], by=len(scores)) == "spin":
        score += roll(die(20))
    scores = (*scores, score if score <= 20 else 0)
    return showcase(tuple(x if x == max(scores) else 0 for x in scores))


@game(players=3)
def left_center_right(chips=(3, 3, 3)):
    if sum(map(bool, chips)) == 1:
        return [bool(x) for x in chips]
    left, centre, right = roll(dice(min(chips[0], 3)).map(lambda x: tuple(map(x.count, (1, 2, 3)))))
    mine = chips[0] - left - centre - right
    return next_player(left_center_right((chips[1] + left, chips[2] + right, mine)))


@game(players=3)
def kingmaker():
    if choose(["take", "let"]) == "take":
        return 0.4, 0.3, 0.3
    return {choose([0, 1], by=2): 1}


@game(players=3)
def quitters():
    if choose(["quit", "pass"]) == "quit":
        return 1, 0, 3
    return 0 if flip() else next_player(quitters())


@pytest.mark.parametrize(
    ("start", "value"),
    [
        pytest.param(pig(), over(95376961, 60466176, 24766560, 10144225), marks=pytest.mark.slow),
        (pig(goal=4, faces=(0, 1)), over(165649, 62400, 54792, 48457)),
        (pig(goal=4, faces=(0, 1), may_pass=True), over(165649, 62400, 54792, 48457)),
        (games.truel(), (R(25, 63), R(8, 21), R(2, 9))),
        pytest.param(
            showcase(),
            (R(6311, 20480), *over(128000000, 42188819, 46367431)),
            marks=pytest.mark.slow,
        ),
    ],
    ids=str,
)
def test_known_values_in_fractions_and_in_floats(start, value):
    exact, rounded = solve(start), solve(start, exact=False)
    assert exact.value == value and exact.bounds == (value, value) and exact.regret == 0
    for low, true, high in zip(rounded.bounds[0], value, rounded.bounds[1], strict=True):
        assert R(low) <= true <= R(high) < low + 1e-12
    assert 0 <= rounded.regret < 1e-12
    assert exact.verify() and rounded.verify()


def test_the_worst_shot_passes_and_the_first_spinner_stays_from_14():
    assert solve(games.truel()).best(games.truel()) == ("pass",)
    best = solve(showcase())
    assert [best.best(showcase(), first) for first in (13, 14)] == [("spin",), ("stay",)]


def test_left_center_right_favours_the_last_seat():
    solution = solve(left_center_right())
    shares = 0.306843014246535, 0.328018729743111, 0.365138256010353
    assert tuple(map(float, solution.value)) == pytest.approx(shares, abs=1e-14)
    assert solution.verify()


@pytest.mark.parametrize("exact", [True, False])
def test_a_kingmaker_needs_a_rule_for_ties(exact):
    values = {"first": (1, 0, 0), "last": (0.4, 0.3, 0.3), "split": (0.5, 0.5, 0)}
    for ties, value in values.items():
        solution = solve(kingmaker(), ties=ties, exact=exact)
        assert tuple(map(float, solution.value)) == value and solution.verify()
    with pytest.raises(SymgameError, match=r"(?s)player 2 is indifferent.*\(1.*ties="):
        solve(kingmaker(), exact=exact)
    with pytest.raises(SymgameError, match="'first', 'last' or 'split'"):
        solve(kingmaker(), ties="random")


@pytest.mark.parametrize("own, other", [(10**17, 1), (10**9, 1e-6)])
def test_a_large_payoff_in_floats_hides_no_tie_that_matters_to_the_other(own, other):
    @game(players=2)
    def tip():
        return own, other * choose([1, 0])

    with pytest.raises(SymgameError, match="indifferent"):
        solve(tip(), exact=False)


def test_a_tie_that_only_a_look_up_meets_refuses_only_that():
    @game(players=3)
    def hall(door=0):
        return kingmaker() if door else (1, 2, 3)

    solution = solve(hall())
    with pytest.raises(SymgameError, match="indifferent"):
        solution[hall(1)]
    assert solution[next_player(hall())] == (3, 1, 2)


@pytest.mark.parametrize("exact", [True, False])
def test_a_tie_with_stalling_matters_unless_stalling_loses(exact):
    @game(players=2)
    def wait(*, prize):
        return wait() if choose(["wait", "go"]) == "wait" else (prize, 1)

    for ties in (None, "first", "last", "split"):
        assert solve(wait(prize=1), ties=ties, exact=exact).value == (1, 1)
        assert solve(wait(prize=-1), ties=ties, exact=exact).value == (0, 0)
    assert solve(wait(prize=0), ties="first", exact=exact).value == (0, 0)
    assert solve(wait(prize=0), ties="last", exact=exact).value == (0, 1)
    with pytest.raises(SymgameError, match="indifferent"):
        solve(wait(prize=0), exact=exact)


def test_three_quitters_have_no_pure_equilibrium():
    with pytest.raises(SymgameError, match=r"(?s)No equilibrium.*quitters\(\)"):
        solve(quitters())
    with pytest.raises(SymgameError, match="regret of 0"):
        solve(quitters(), exact=False)
    near = solve(quitters(), exact=False, tolerance=1)
    assert 0.1 < near.regret <= 1 and "regret" in repr(near) and near.verify()
    q = 4 * sympy.sqrt(2) - 5
    mixed = evaluate(quitters(), lambda _: {"quit": q, "pass": 1 - q})
    assert sympy.simplify(mixed.moves(quitters())["pass"][0]) == 1


def test_seats_are_told_apart_only_if_need_be():
    @game(players=2)
    def chicken():
        if choose(["yield", "wait"]) == "yield":
            return 1, 3
        return 0.9 * next_player(chicken())

    solution = solve(chicken())
    mine, theirs = solution.mix(chicken()), solution.mix(next_player(chicken()))
    assert {*mine, *theirs} == {"yield", "wait"} and solution.verify()
    assert solution.value == ((1, 3) if "yield" in mine else over(10, 27, 9))
    assert evaluate(chicken(), solution.strategy).value == solution.value
    assert "other equilibria" in repr(solution)
    assert "other equilibria" not in repr(solve(showcase((20, 0))))


def test_opposite_aims_have_one_value_in_both_spellings():
    pair = solve(games.pig_for(2, goal=12)).value
    assert pair == (value := solve(games.pig(goal=12)).value, 1 - value)


def test_an_opponent_plays_for_all_but_player_0():
    @game(players=3)
    def pick(turn=0):
        return (0, 0, 0) if turn == 3 else {0: choose([1, 2, 3])} + next_player(pick(turn + 1))

    def by_number(decision):
        return decision.player + 1

    assert evaluate(pick(), by_number).value == (1, 2, 3)
    assert evaluate(pick(), by_number).regret == 2
    assert evaluate(pick(), uniform, lambda _: 1).value == (2, 1, 1)
    reply = solve(pick(), opponent=lambda d: 3 - d.player)
    assert reply.value == (3, 2, 1) and reply.verify()
    assert reply.best(next_player(pick(1))) == (3,)


def test_rewards_discounts_and_means():
    @game(players=2)
    def rally():
        return {0: 1} + 0.5 * (next_player(rally()) / 2 + rally() / 4)

    a, b = sympy.symbols("a b")
    truth = sympy.solve([a - 1 - b / 4 - a / 8, b - a / 4 - b / 8])
    solution = solve(rally())
    assert solution.value == (truth[a], truth[b]) and solution.verify()
    assert solve((1, 1) + 2 * next_player(rally())).value == (1 + 2 * truth[b], 1 + 2 * truth[a])


def test_endless_play_and_endless_rewards():
    @game(players=2, endless={1: 5})
    def spin(*, toll):
        return {0: toll} + spin() if choose(["on", "off"], by=1) == "on" else (0, 4)

    assert solve(spin(toll=0)).value == (0, 5)
    assert solve(spin(toll=-1)).value == (-sympy.oo, 5)
    assert solve(spin(toll=-1), exact=False).verify()


def test_symbols_give_formulas_where_the_moves_do_not_turn_on_them():
    p = sympy.Symbol("p")

    @game(players=3)
    def shoot(*, share):
        if not flip(p):
            return next_player(shoot())
        return {0: 1} if choose(["all", "some"]) == "all" else {0: share}

    first = p / (1 - (1 - p) ** 3)
    for solution in solve(shoot(share=p)), evaluate(shoot(share=0), lambda _: "all"):
        assert [sympy.factor(x / first) for x in solution.value] == [1, 1 - p, (p - 1) ** 2]
        assert solution.verify()
    with pytest.raises(SymbolicError, match="depends on the sign"):
        solve(shoot(share=2 * p))
    with pytest.raises(SymbolicError, match="exact=False"):
        solve(shoot(share=0), exact=False)


def test_assume_and_a_horizon():
    @game(players=2)
    def race():
        face = roll(die(6))
        assume(face % 2 == 0)
        return (1, 0) if face == 6 else next_player(race())

    given = solve(race())
    assert given.value == over(4, 3, 1) and given.verify()
    assert solve(with_horizon(quitters(), 1, payoff=(5, 7, 9))).value == over(2, 9, 5, 7)


@game(players=3)
def tolls(left=60, pot=0):
    if left <= 0:
        return next_player([pot, 0, 1], pot) if pot % 2 else {2: pot}
    if choose(["pay", "split"], by=left % 3) == "pay":
        return {1: pot} + 0.5 * next_player(tolls(left - roll(die(3)), (pot + 1) % 9), steps=2)
    return (tolls(left - 1, pot) + next_player((1, 0, 0) + tolls(left - 2))) / 2  # noqa: RUF005


@pytest.mark.parametrize(
    "start", [pytest.param(tolls(400), marks=pytest.mark.slow), next_player(pig(goal=9))], ids=str
)
def test_compiled_rules_are_the_rules(start):
    assert "The rules compile." in str(profile(start))
    solution = solve(start, exact=False, ties="first")
    assert not isinstance(solution._answers.graph().nodes, list) and solution.verify()
