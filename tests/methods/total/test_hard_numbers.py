"""Games that are deep, tangled, or beyond floats."""

import random
from fractions import Fraction

import networkx as nx
import problems
import pytest
from random_games import EXAMPLES, FAMILIES, random_game
from sympy import Rational, oo

from symgame import MIN, EndlessPlayError, SymgameError, choose, explore, flip, game, roll, solve
from symgame.algorithms import linear_dense, linear_float
from symgame.algorithms.linear_exact import solve_linear
from symgame.games import pig
from symgame.methods.total.floats import FloatValues
from symgame.native import jit
from symgame.numbers.reading import to_mpq

TINY = Fraction(1, 10**400)


@pytest.mark.slow
def test_a_chain_of_200_000_positions():
    @game
    def chain(left):
        return choose([1, 2]) + chain(left - 1) if left else 0

    assert solve(chain(200_000)).value == 400_000


@pytest.mark.parametrize("gap", [Fraction(1, 10**40), TINY])
def test_nearly_equal_moves_are_told_apart_inside_a_loop(gap):
    @game
    def close():
        bonus = {"less": 0, "more": gap, "same": gap}[choose(["less", "more", "same"])]
        return close() if flip() else Fraction(1, 3) + bonus

    best = solve(close())
    assert best.value == Fraction(1, 3) + gap and best.verify()
    assert best.best(close()) == ("more", "same")
    assert solve(close(), exact=False).best(close()) == ("less", "more", "same")


def test_a_loop_that_is_almost_never_left():
    @game
    def waiting(*, cost):
        prize = choose([1, 2])
        return prize if flip(TINY) else cost + waiting()

    assert solve(waiting(cost=0)).value == 2
    assert solve(waiting(cost=1)).value == 10**400 + 1
    assert solve(waiting(cost=0), exact=False).bounds == pytest.approx((2, 2))
    with pytest.raises(SymgameError, match="too large for a float"):
        solve(waiting(cost=1), exact=False)


def test_payoffs_beyond_the_range_of_floats():
    @game
    def extreme():
        return choose([10**400, 10**400 + 1]) if flip() else choose([TINY, 2 * TINY], by=MIN)

    best = solve(extreme())
    assert best.value == (10**400 + 1 + TINY) / 2 and best.verify()


def test_a_payoff_too_large_for_a_float_is_pointed_at():
    @game
    def greedy():
        worths = {"ruin": -(10**400), "again": greedy(), "all": 10**400}
        return worths[choose(worths)]

    with pytest.raises(SymgameError, match=r"At greedy\(\) after 'all'.\nReached by: chose 'all'"):
        solve(greedy(), exact=False)


def test_a_move_too_large_for_a_float_is_refused_and_not_nan():
    @game
    def thrifty(paid=False):
        return 1 if paid or choose(["keep", "pay"]) == "keep" else thrifty(True) - 10**400

    best = solve(thrifty(), exact=False)
    assert best.value == 1
    with pytest.raises(SymgameError, match="too large for a float"):
        best.moves(thrifty())


def test_a_move_worth_minus_infinity_is_avoided_in_a_loop():
    @game
    def risky():
        return -oo if choose(["fall", "try"]) == "fall" else risky() if flip() else 3

    assert solve(risky()).moves(risky()) == {"fall": -oo, "try": 3}
    assert solve(risky(), exact=False).best(risky()) == ("try",)


def test_a_long_random_walk_lasts_k_times_n_minus_k():
    @game
    def walk(k):
        return 1 + walk(k + roll([-1, 1])) if 0 < k < 3000 else 0

    assert solve(walk(1000)).value == 1000 * 2000
    low, high = solve(walk(1000), exact=False).bounds
    assert low <= 1000 * 2000 <= high < low + 1


def tangle(size, seed, leak):
    """Return rows whose solution is known, having been chosen first."""
    rng = random.Random(seed)
    answer = [
        to_mpq(Fraction(rng.randint(-99, 99), rng.choice([1, 7, 3**50]))) for _ in range(size)
    ]
    rows = []
    for x in answer:
        weights = [
            (to_mpq(rng.choice([1, 1, 1, -1]) ** seed * (1 - leak) / 9), rng.randrange(size))
            for _ in range(9)
        ]
        rows.append((x - sum(weight * answer[to] for weight, to in weights), weights))
    return rows, answer


@pytest.mark.parametrize("size", [5, 60, 500])
@pytest.mark.parametrize("leak", [Fraction(1, 10), Fraction(1, 10**30)])
@pytest.mark.parametrize("seed", [0, 1])
def test_tangled_systems_are_solved_exactly(size, leak, seed):
    rows, answer = tangle(size, seed, leak)
    assert solve_linear(rows) == answer


def test_refinement_finds_long_fractions_by_itself(monkeypatch):
    monkeypatch.delattr(linear_dense, "_by_flint")
    rows = [
        (to_mpq(i % 5), weights) for i, (_, weights) in enumerate(tangle(600, 1, Fraction(1, 7))[0])
    ]
    found = solve_linear(rows)
    assert found[0].denominator > 10**500
    assert found == [c + sum(w * found[to] for w, to in weights) for c, weights in rows]


@pytest.mark.parametrize("seed", range(6 * EXAMPLES))
def test_larger_random_games_verify_and_lie_within_their_float_bounds(seed):
    rng = random.Random(seed)
    graph = nx.MultiDiGraph(start=0)
    graph.add_nodes_from([(end, {"kind": "end", "payoff": end}) for end in (-1, -2, -3)])
    for node in range(150):
        kind = rng.choice(["chance", "chance", "max", "min"])
        graph.add_node(node, kind=kind)
        for key in "abc":
            target = rng.randrange(-3, 150) if kind == "chance" else rng.randrange(150)
            chance = {"probability": Rational(1, 3)} if kind == "chance" else {}
            graph.add_edge(node, target, key, factor=rng.choice([1, 1, (-1) ** seed]), **chance)
    best, rough = solve(graph), solve(graph, exact=False)
    assert best.verify() and rough.verify()
    assert rough.bounds == pytest.approx((float(best.value),) * 2, abs=1e-8)


@pytest.mark.slow
def test_compiled_kernels_give_the_same_answers(monkeypatch):
    def outcomes():
        games = [random_game(seed, family, 7) for family in FAMILIES for seed in range(10)]
        for start in [*games, pig(goal=14), problems.toggle_cards(255, faces=4)]:
            try:
                yield solve(start).value, solve(start, exact=False).bounds
            except EndlessPlayError as error:
                yield str(error)

    monkeypatch.setattr(jit, "LOAD_FROM", 10**9)
    interpreted = list(outcomes())
    monkeypatch.setattr(jit, "LOAD_FROM", 0)
    assert list(outcomes()) == interpreted


@game(endless=Fraction(1, 2))
def climb(me, you, *, top):
    """Two climbers may rest for ever, which is a draw."""
    if you >= top:
        return 0
    stride = choose([0, 1, 3])
    return 1 - climb(you, me + stride if flip(Fraction(2, 2 + stride)) else max(me - stride, 0))


@game
def chase(gap):
    """Each turn counts against the hunter, who could also stand still for ever."""
    if gap <= 0:
        return 0
    gap += choose([0, 1]) - choose([0, 2], by=MIN)
    return 1 + chase(min(gap + roll([-1, 1]), 30))


@pytest.mark.parametrize("start", [climb(0, 0, top=6), chase(5)])
def test_floats_suffice_where_two_players_could_stall_with_a_clear_result(start, monkeypatch):
    value = solve(start).value
    monkeypatch.delattr(FloatValues, "_solve_exactly")
    rough = solve(start, exact=False)
    assert rough.verify() and rough.bounds[0] <= value <= rough.bounds[1] < value + 1e-9


@game
def restless_climb(me, you, *, top):
    """Now and then a rest ends the climb in a draw."""
    if you >= top:
        return 0
    stride = choose([0, 1, 3])
    if not stride and flip(Fraction(1, 10_000)):
        return Fraction(1, 2)
    height = me + stride if flip(Fraction(2, 2 + stride)) else max(me - stride, 0)
    return 1 - restless_climb(you, height)


@pytest.mark.parametrize("start", [climb(0, 0, top=6), restless_climb(0, 0, top=14)])
def test_newton_steps_do_not_go_round_in_circles(start, monkeypatch):
    monkeypatch.setattr(linear_float, "LOAD_FROM", 0)  # precondition, as in a large game
    monkeypatch.delattr(FloatValues, "_solve_exactly")
    rough = solve(explore(start), exact=False)
    assert rough.verify() and rough.bounds[1] - rough.bounds[0] < 1e-8


def test_newton_steps_leave_out_what_follows_moves_that_are_not_made(monkeypatch):
    sizes, system = [], linear_float.FloatSystem
    monkeypatch.setattr(
        linear_float, "FloatSystem", lambda *args: sizes.append(args[0]) or system(*args)
    )

    @game
    def bold(purse):
        if purse in (0, 64):
            return purse // 64
        stake = choose(range(1, min(purse, 64 - purse) + 1))
        return bold(purse + stake if flip(Fraction(2, 5)) else purse - stake)

    assert solve(bold(16)).value == Rational(2, 5) ** 2
    assert 0 < max(sizes) <= 3 * 64


def test_floats_suffice_among_many_near_ties(monkeypatch):
    @game
    def favoured(purse):
        if purse in (0, 130):
            return purse // 130
        stake = choose(range(1, min(purse, 130 - purse) + 1))
        return favoured(purse + stake if flip(Fraction(3, 4)) else purse - stake)

    monkeypatch.delattr(FloatValues, "_solve_exactly")
    low, high = solve(favoured(2), exact=False).bounds
    assert low <= (1 - Fraction(1, 9)) / (1 - Fraction(1, 3**130)) <= high < low + 1e-9
