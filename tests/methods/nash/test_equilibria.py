"""Two players with payoffs of their own, and with secrets or simultaneous moves."""

import pickle
from fractions import Fraction
from itertools import product

import pytest
from normal_form import brute_force, leaves_of, random_table, rules_of
from random_games import EXAMPLES
from sympy import Rational, Symbol

from symgame import (
    MAX,
    MIN,
    NOBODY,
    RulesError,
    StrategyError,
    SymgameError,
    TooLargeError,
    choose,
    equilibria,
    evaluate,
    flip,
    formats,
    game,
    games,
    next_player,
    reveal,
    roll,
    solve,
    together,
    uniform,
)
from symgame.algorithms.bimatrix_games import extreme_equilibria
from symgame.matches.match import Match


@game(players=2)
def matrix(*, first, second):
    row, column = together(range(len(first)), range(len(first[0])))
    return first[row][column], second[row][column]


def chicken():
    return matrix(first=[[0, -1], [1, -10]], second=[[0, 1], [-1, -10]])


DILEMMA = {"cc": (3, 3), "cd": (0, 5), "dc": (5, 0), "dd": (1, 1)}


@game(players=2)
def repeated(last=("c", "c")):
    moves = together(["c", "d"], ["c", "d"])
    return DILEMMA["".join(moves)] + Fraction(9, 10) * repeated(moves)


def tit_for_tat(decision):
    return decision.state.last[1 - decision.player]


def values(found):
    assert all(each.verify() for each in found)
    return sorted(each.value for each in found)


def test_chicken_has_two_pure_equilibria_and_then_a_mixed_one():
    found = equilibria(chicken())
    assert values(found) == [(-1, 1), (Rational(-1, 10), Rational(-1, 10)), (1, -1)]
    assert dict(found[2].mix(chicken(), player=1)) == {0: Rational(9, 10), 1: Rational(1, 10)}
    assert found[2].moves(chicken(), player=0)[1] == (Rational(-1, 10), Rational(-19, 10))
    assert found[2].best(chicken(), player=0) == (0, 1)
    assert "9/10" in repr(found) and "<table" in found._repr_html_()
    assert evaluate(chicken(), found[2].strategy).value == found[2].value
    assert values(pickle.loads(pickle.dumps(found))) == values(found)
    with pytest.raises(SymgameError, match=r"no one value(.|\n)*equilibria"):
        solve(chicken())


def test_an_equilibrium_has_tables_plays_and_distributions():
    mixed, hundredth = equilibria(chicken())[2], Rational(1, 100)
    assert dict(mixed.distribution()) == {
        (-10, -10): hundredth,
        (-1, 1): 9 * hundredth,
        (0, 0): 81 * hundredth,
        (1, -1): 9 * hundredth,
    }
    assert mixed.table()["by"] == (0, 1) and mixed.table()["margin"] == (0, 0)
    assert equilibria(chicken())[0].play(rng=1)["total"][-1] == (-1, 1)
    assert mixed.regret == 0 and "-1/10" in repr(mixed)


@pytest.mark.parametrize("corner, middle", [(2, Rational(14, 5)), (3, 3)])
def test_von_stengels_three_by_two_games(corner, middle):
    start = matrix(first=[[3, 3], [2, 5], [0, 6]], second=[[3, corner], [2, 6], [3, 1]])
    assert values(equilibria(start)) == sorted([(3, 3), (3, middle), (4, Rational(8, 3))])


def test_solve_gives_the_value_where_all_equilibria_pay_the_same():
    start = matrix(first=[[3, 0], [5, 1]], second=[[3, 5], [0, 1]])
    assert solve(start).value == (1, 1)
    assert solve(start, exact=False).bounds == ((1.0, 1.0), (1.0, 1.0))


def test_solve_picks_an_equilibrium_that_evaluate_can_play():
    @game(players=2)
    def rounds(left=2):
        return DILEMMA["".join(together(["c", "d"], ["c", "d"]))] + rounds(left - 1) if left else 0

    assert evaluate(rounds(), solve(rounds()).strategy).value == (2, 2)


def test_one_more_call_on_one_branch_tells_nobody_anything():
    @game(players=2)
    def seek(side, wait):
        if wait:
            return seek(side, False)
        return (0, 2) if choose([0, 1], by=1, secret=True) == side else (1, 0)

    @game(players=2)
    def hide():
        side = choose([0, 1], secret=True)
        return seek(side, side == 1)

    assert values(equilibria(hide())) == [(Rational(1, 2), 1)]


def test_an_equilibrium_may_rest_on_an_empty_threat():
    @game(players=2)
    def entry():
        if choose(["out", "in"]) == "out":
            return 0, 2
        return (-1, -1) if choose(["fight", "yield"], by=1) == "fight" else (1, 1)

    assert values(equilibria(entry())) == [
        (0, 2),
        (0, 2),
        (1, 1),
    ]


def test_an_equilibrium_may_use_history_that_the_position_has_lost():
    @game(players=2)
    def meet(tossed=False):
        if not tossed:
            flip()
            return meet(True)
        return {"aa": (2, 1), "bb": (1, 2)}.get("".join(together(["a", "b"], ["a", "b"])), 0)

    fair = next(x for x in equilibria(meet()) if x.value == (Rational(3, 2), Rational(3, 2)))
    assert fair.verify()
    assert fair.mix(meet(), True, player=0) != fair.mix(meet(), False, player=0)
    with pytest.raises(StrategyError, match="depends on history"):
        evaluate(meet(), fair.strategy)
    with pytest.raises(RulesError, match="depend on history"):
        fair[meet(True)]


def test_the_checker_refuses_a_wrong_value_and_play_that_is_no_equilibrium():
    mixed = equilibria(chicken())[2]
    mixed._answers.value = (0, 0)
    with pytest.raises(SymgameError, match="by the strategies, player 0 gets -1/10"):
        mixed.verify()
    mixed._answers.answer = lambda decision: 0
    with pytest.raises(SymgameError, match="by a best reply, player 0 gets 1,"):
        mixed.verify()


@pytest.mark.slow
def test_a_game_of_max_and_min_has_equilibria_too():
    assert set(values(equilibria(games.kuhn_poker()))) == {Rational(-1, 18)}


def for_players(table, other):
    """Return the game in which the second player gets `other(x)` for each x of the first's."""

    def pair(amount, seat):
        return (seat * amount, other(seat * amount))[::seat]

    def name(audience, seat):
        return int((audience is MIN) == (seat > 0)) if audience in (MAX, MIN) else audience

    def moves(aim, seat):
        return [(name(aim, seat), i) for i in range(2)]

    @game(players=2)
    def play(layer=0, number=0, seat=1):
        reveal(f"layer {layer}")
        node = table[layer, number]
        while True:
            match node:
                case "end", payoff:
                    return pair(payoff, seat)
                case "call", reward, factor, to:
                    call = play(layer + 1, to, seat if factor > 0 else -seat)
                    return pair(reward, seat) + abs(factor) * next_player(call, factor < 0)
                case "roll", children, audience, p:
                    label = f"roll {name(audience, seat)}"
                    node = children[roll({(label, 0): p, (label, 1): 1 - p}, name(audience, 1))[1]]
                case "choose", children, aim, secret:
                    node = children[choose(moves(aim, seat), name(aim, 1), secret)[1]]
                case "together", children, secret:
                    a, b = together(moves(MAX, seat), moves(MIN, seat), secret)
                    node = children[2 * a[1] + b[1]]
                case "reveal", children, audience, value:
                    reveal((f"told {name(audience, seat)}", value), name(audience, 1))
                    node = children[0]

    return play()


def paying(table, other):
    """Return the table whose amounts are the second player's, with the seat in each position."""

    def copy(node, seat):
        if node[0] == "end":
            return "end", seat * other(seat * node[1])
        if node[0] == "call":
            _, reward, factor, to = node
            return "call", seat * other(seat * reward), factor, (to, seat if factor > 0 else -seat)
        return node[0], [copy(child, seat) for child in node[1]], *node[2:]

    seated = {(a, (b, seat)): copy(table[a, b], seat) for a, b in table for seat in (1, -1)}
    return seated | {(0, 0): seated[0, (0, 1)]}


def is_ambiguous(error):
    return "a strategy could not" in error.problem


def test_a_random_game_with_opposite_aims_has_the_value_of_its_normal_form():
    compared = 0
    for seed in range(8 * EXAMPLES):
        if (value := brute_force(table := random_table(seed))) is None:
            continue
        start = for_players(table, lambda x: -x)
        try:
            best = solve(start)
        except RulesError as error:
            assert is_ambiguous(error)
            continue
        compared += 1
        assert best.value == (value, -value) and best.verify(), seed
        assert solve(start, opponent=best.strategy).value == best.value, seed
        random = evaluate(rules_of(table), uniform).value
        assert evaluate(start, uniform).value == (random, -random), seed
    assert compared >= 6


def test_a_random_game_has_the_equilibrium_payoffs_of_its_full_normal_form():
    def other(x):
        return (x * x + x) % 3

    compared = 0
    for seed in range(40 * EXAMPLES):
        table = random_table(seed)
        leaves = list(leaves_of(table))
        views = [list({view: 0 for _, made in leaves for view in made[p]}) for p in (0, 1)]
        if max(map(len, views)) > 3:
            continue
        rows, columns = (
            [dict(zip(x, y, strict=True)) for y in product(range(2), repeat=len(x))] for x in views
        )
        first, second = (
            [
                [
                    sum(x for x, (a, b) in own if a.items() <= r.items() and b.items() <= c.items())
                    for c in columns
                ]
                for r in rows
            ]
            for own in (leaves, list(leaves_of(paying(table, other))))
        )
        expected = {
            tuple(sum(x[i] * y[j] * m[i][j] for i in x for j in y) for m in (first, second))
            for x, y in extreme_equilibria(first, list(zip(*second, strict=True)))
        }
        try:
            found = values(equilibria(for_players(table, other)))
        except RulesError as error:
            assert is_ambiguous(error)
            continue
        compared += 1
        assert {tuple(Fraction(str(x)) for x in pair) for pair in found} == expected, seed
    assert compared >= 8


@pytest.mark.parametrize("announced", [True, False])
def test_a_random_game_keeps_its_value_in_gambits_format(announced, tmp_path):
    compared = 0
    for seed in range(10 * EXAMPLES):
        start = rules_of(random_table(seed), announced)
        try:
            value = solve(start).value
        except RulesError as error:
            assert is_ambiguous(error)
            continue
        compared += 1
        formats.write_gambit(start, tmp_path / "game.efg")
        assert solve(formats.read_gambit(tmp_path / "game.efg")).value[0] == value, seed
    assert compared >= 5


@game(players=2)
def serve():
    """Player 0 wins by matching; else the turn passes. So v = 1/2 + (1 - v)/2."""
    mine, yours = together(["left", "right"], ["left", "right"])
    return (1, 0) if mine == yours else next_player(serve())


def test_a_constant_sum_need_not_be_zero_and_may_have_cycles():
    third = Rational(1, 3)

    @game(players=2)
    def rally():
        mine, yours = together(["left", "right"], ["left", "right"])
        return (1, 0) if mine == yours else (0, 1) if flip() else next_player(rally())

    best = solve(rally())  # v = 1/2 + (1 - v)/4
    assert best.value == (Rational(3, 5), Rational(2, 5)) and best.verify()
    assert best[{0: 1} + 5 * next_player(rally())] == (3, 3)
    assert best.moves(next_player(rally()), player=1)["left"] == best.value[::-1]
    low, high = (rough := solve(rally(), exact=False)).bounds
    assert all(a <= x <= b < a + 1e-9 for a, x, b in zip(low, best.value, high, strict=True))
    assert rough.verify()
    assert evaluate(serve(), uniform).value == (2 * third, third)
    # Here the players can miss each other for ever, which pays 0 and 0.
    with pytest.raises(SymgameError, match=r"endless=.*same sum.*equilibria.*cycle"):
        solve(serve())


def test_discounted_rewards_with_a_constant_sum():
    @game(players=2)
    def pennies():
        mine, yours = together([0, 1], [0, 1])
        return ((3, 0) if mine == yours else (1, 2)) + Fraction(1, 2) * pennies()

    assert solve(pennies()).value == (4, 2)


def test_given_strategies_in_the_repeated_prisoners_dilemma():
    assert evaluate(repeated(), tit_for_tat).value == (30, 30)
    assert evaluate(repeated(), lambda _: "d", tit_for_tat).value == (14, 9)
    best = solve(repeated(), opponent=tit_for_tat)
    assert best.value == (30, 30) and best.verify()
    assert best.moves(repeated(), player=0)["d"] == (Rational(293, 10), Rational(288, 10))
    p = Symbol("p")
    mixed = evaluate(repeated(), lambda _: {"c": p, "d": 1 - p}, lambda _: "d")
    assert [x.expand() for x in mixed.value] == [10 - 10 * p, 10 + 40 * p]


def test_a_best_reply_with_a_tie_that_matters_needs_a_rule():
    start = matrix(first=[[1, 1], [1, 1]], second=[[0, 0], [4, 4]])
    with pytest.raises(SymgameError, match="tie"):
        solve(start, opponent=uniform)
    for ties, other in ("first", 0), ("last", 4), ("split", 2):
        assert solve(start, opponent=uniform, ties=ties).value == (1, other)


def test_one_player_may_have_secrets_from_themselves():
    @game(players=1)
    def guess():
        face = roll([1, 1, 2], seen_by=NOBODY)
        return (choose([1, 2]) == face,)

    assert solve(guess()).value == (Rational(2, 3),) and solve(guess()).verify()


@pytest.mark.parametrize(
    "word",
    [
        lambda: together([0, 1], [0, 1]),
        lambda: choose([0, 1], secret=True),
        lambda: flip(seen_by=1),
        lambda: reveal(1),
    ],
)
def test_three_players_have_no_secrets(word):
    @game(players=3)
    def rules():
        word()
        return 0

    with pytest.raises(RulesError, match="at most two players"):
        solve(rules())


@pytest.mark.parametrize(
    "start, error, words",
    [
        (repeated(), SymgameError, "cycle"),
        (games.leduc_poker(), TooLargeError, "over a billion"),
        (games.goofspiel(5), TooLargeError, "at most 100,000 nodes"),
        (games.coins(2, goal=2, heads=Symbol("p")), SymgameError, "only fractions"),
    ],
)
def test_what_equilibria_refuses(start, error, words):
    with pytest.raises(error, match=words):
        equilibria(start)


@game(players=2)
def hide():
    return {0: 1} + next_player(seek(choose([1, 2], secret=True)))


@game(players=2)
def seek(place):
    return (place, 3 - place) if choose([1, 2]) == place else (0, 3)


def test_a_person_sees_the_values_as_the_players_began_when_a_secret_outlives_the_turn():
    match = Match(evaluate(hide(), uniform), "browse", rng=1)
    match.start(1)
    assert match.turn.advice.values == {1: (Rational(7, 2), Rational(1, 2)), 2: (3, 1)}


def test_mistakes_cost_a_player_their_own_payoff():
    reply = solve(hide(), opponent=lambda _: 2)
    assert reply.mistakes(lambda _: 2)["cost"] == (2,)
    # Player 1 secures 1 by the second column, and by the first gets 0 against the first row.
    best = solve(matrix(first=[[5, 4], [3, 2]], second=[[0, 1], [2, 3]]))
    assert best.mistakes(lambda _: 0, player=1)["cost"] == (1,)


def test_payoffs_lists_both_players_values():
    start = matrix(first=[[5, 4], [3, 2]], second=[[0, 1], [2, 3]])
    assert solve(start).payoffs(start).rows == ((0, (5, 0), (4, 1)), (1, (3, 2), (2, 3)))
    assert solve(start).payoffs(next_player(start)).rows[0] == (0, (0, 5), (1, 4))
