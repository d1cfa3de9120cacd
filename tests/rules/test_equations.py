"""Rules that return sums, `max` and `min` of calls."""

import builtins
import functools
import math
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import networkx as nx
import pytest
from sympy import Rational, Symbol, cancel, oo

import symgame
from symgame import (
    MIN,
    EndlessPlayError,
    RulesError,
    SymgameError,
    choose,
    die,
    evaluate,
    explore,
    flip,
    game,
    load,
    roll,
    save,
    solve,
    with_horizon,
)
from symgame.games import pig
from symgame.methods.total import dispatch

p, q = Symbol("p"), Symbol("q")


@game
def win(me=0, you=0, pot=0, *, goal=10):
    if me + pot >= goal:
        return 1
    go = (1 - win(you, me, 0) + sum(win(me, you, pot + k) for k in range(2, 7))) / 6
    return max(go, 1 - win(you, me + pot, 0)) if pot else go


@game
def series(mine=0, yours=0, *, chance=0.5):
    if 4 in (mine, yours):
        return mine + yours
    return chance * series(mine + 1, yours) + (1 - chance) * series(mine, yours + 1)


@game
def ruin(purse, *, chance, goal=4):
    if purse in (0, goal):
        return purse == goal
    return chance * ruin(purse + 1) + (1 - chance) * ruin(purse - 1)


def equations(*sides, **options):
    """Return `f(0)`, where `f(i)` returns what the i-th function makes of `f`."""

    @game(**options)
    def f(i):
        return sides[i](f)

    return f(0)


def is_solved(start, value):
    exact, rough = solve(start), solve(start, exact=False)
    low, high = rough.bounds
    assert exact.value == value and low <= value <= high and exact.verify() and rough.verify()
    return True


def test_pig_as_a_recursion_has_the_value_and_the_moves_of_pig():
    best, rolled = solve(win()), solve(pig(goal=10))
    assert is_solved(win(), Rational(7776, 10961))
    for state in [(0, 0, 4), (3, 5, 2), (0, 8, 9)]:
        moves = rolled.moves(pig(*state))
        assert best.moves(win(*state)) == {0: moves["roll"], 1: moves["hold"]}
    assert best.best(win(0, 0, 4)) == (0,) and len(best.table()) == len(best.decisions()) > 100
    assert evaluate(win(), best.strategy).value == best.value


def test_published_answers():
    @game
    def pots(a=4, b=4):
        if a <= 0 or b <= 0:
            return 0.5 if a <= 0 and b <= 0 else a <= 0
        return 0.25 * sum(pots(a - k, b - 4 + k) for k in (4, 3, 2, 1))

    assert is_solved(pots(), Rational(23, 32)) and is_solved(series(), Rational(93, 16))


def test_each_float_is_read_before_it_is_added():
    @game
    def rolls(left=3):
        return 1 + sum(1 / 6 * rolls(left - (face == 6)) for face in range(1, 7)) if left else 0

    assert is_solved(rolls(), 18)


def test_floats_with_no_exact_reading_need_float_mode():
    chance = 0.4123456789012345
    ratio = (1 - chance) / chance
    best = solve(ruin(2, chance=chance), exact=False)
    assert best.value == pytest.approx(1 / (1 + ratio**2), rel=1e-12) and best.verify()
    with pytest.raises(RulesError, match="exact=False"):
        solve(ruin(2, chance=chance))


def random_expression(rng, depth, calls):
    """Return a function of `f` and `n`, which calls `f` on what `calls` gives."""
    kind = rng.choice("cn") if not depth else rng.choice("c++-*/MMmms")
    number, seed = Fraction(rng.randint(-3, 3), rng.randint(1, 3)), rng.random()
    a, b, c = (random_expression(rng, depth - 1, calls) if depth else None for _ in range(3))
    return {
        "c": lambda f, n: f(calls(n, seed)),
        "n": lambda f, n: number + n,
        "+": lambda f, n: a(f, n) + b(f, n),
        "-": lambda f, n: a(f, n) - b(f, n),
        "*": lambda f, n: number * a(f, n),
        "/": lambda f, n: a(f, n) / (number or Fraction(7)),
        "M": lambda f, n: max(a(f, n), b(f, n), c(f, n)),
        "m": lambda f, n: min(x(f, n) for x in (a, b)),
        "s": lambda f, n: (x := a(f, n)) + max(x + x, b(f, n)),
    }[kind]


@pytest.mark.parametrize("seed", range(60))
def test_random_nested_expressions_agree_with_a_cache(seed):
    side = random_expression(random.Random(seed), 3, lambda n, x: n - 1 - int(3 * x))

    @functools.cache
    def cached(n):
        return side(cached, n) if n > 0 else Fraction(n + 1)

    @game
    def rules(n):
        return side(rules, n) if n > 0 else n + 1

    assert is_solved(rules(4), cached(4))


@pytest.mark.parametrize("seed", range(60))
def test_random_cyclic_equations_are_satisfied_or_refused(seed):
    rng = random.Random(seed)
    side = random_expression(rng, 2, lambda n, x: int(7 * x + n) % 3)
    share = Fraction(1, rng.choice([2, 4, 30]))

    @game
    def rules(n):
        return 1 + share * side(rules, n)

    try:
        best = solve(rules(0))
        values = [best[rules(n)] for n in range(3)]
    except (RulesError, EndlessPlayError):
        assert share > Fraction(1, 30)  # no expression here weighs 30
        return
    if oo not in values:
        values = [*map(Fraction, values)]
    assert [1 + share * side(values.__getitem__, n) for n in range(3)] == values
    assert is_solved(rules(0), best.value)


def test_many_maxes_make_a_graph_of_linear_size():
    def forty(f):
        return sum(max(f(1) * k, 20) for k in range(1, 41))

    def chained(f):
        best = f(1)
        for _ in range(1500):
            best = max(best + 1, best - 1)
        return best

    def doubled(f):
        return functools.reduce(lambda x, _: x + x, range(100), f(1))

    one = lambda f: 1  # noqa: E731
    assert is_solved(equations(forty, one), 400 + 610) and len(explore(equations(forty, one))) < 90
    assert solve(equations(chained, one)).value == 1501
    assert solve(equations(doubled, one)).value == 2**100


@pytest.mark.parametrize(
    ("sides", "value"),
    [
        ([lambda f: f(1) + 1 + f(0) / 2, lambda f: 3], 8),
        ([lambda f: f(2) + f(1), lambda f: f(0) if flip() else 0, lambda f: 3], 6),
        ([lambda f: 1 + max(f(0) / 2, 5) + min(f(0) / 4, 2)], 8),
        ([lambda f: 1 + max(2 * f(0), 1) / 4], 2),
        ([lambda f: 1 + 4 * max(f(0) / 8, 0)], 2),
        ([lambda f: f(0) + 0.25 * (f(1) - f(0)), lambda f: 7], 7),
        ([lambda f: 3 - (f(0) + f(1)) / 4, lambda f: f(0)], 2),
        ([lambda f: max(-math.inf, f(1) + f(1)), lambda f: 1], 2),
        ([lambda f: f(1) + f(0) / 2, lambda f: 1 + f(1)], oo),
        ([lambda f: max(f(0), f(0) / 2 + f(1)), lambda f: 1], 2),
        ([lambda f: max(f(0), f(0) / 2 + f(1)), lambda f: -1], 0),
        ([lambda f: f(1) - f(1) + 2, lambda f: 1], 2),
        (
            [
                lambda f: roll(die(2)) * f(1) + choose([1, 2], by=MIN) * f(2),
                lambda f: 2,
                lambda f: 5,
            ],
            8,
        ),
    ],
)
def test_equations_solved_by_hand(sides, value):
    assert is_solved(equations(*sides), value)


def test_the_worth_of_endless_play_counts_once_in_a_sum():
    sides = lambda f: max(f(0), f(0) / 2 + f(1) + f(2)), lambda f: 3, lambda f: 1
    assert is_solved(equations(*sides, endless=5), 8) and is_solved(equations(*sides, endless=9), 9)


GROWING = [
    [lambda f: 1 + f(0) + f(0)],
    [lambda f: 1 + 0.6 * f(0) - 0.6 * f(1), lambda f: f(0)],
    [lambda f: max(f(0), 0) + max(f(0) / 2, 1)],
    [lambda f: max(5, f(0) + f(1)), lambda f: f(0)],
]
STALLING = [
    [lambda f: f(0) + f(1), lambda f: 1],
    [lambda f: max(1, (f(0) - f(1)) / 2), lambda f: -f(0)],
    [lambda f: max(f(0) / 2, 1) + max(f(0) / 2, 2) + f(1), lambda f: 0],
]


@pytest.mark.parametrize("exact", [True, False])
def test_a_sum_that_grows_or_stalls_round_a_cycle_is_refused(exact):
    for sides in GROWING:
        with pytest.raises(RulesError, match="more than 1"):
            solve(equations(*sides), exact=exact)
    for sides in STALLING:
        with pytest.raises(EndlessPlayError, match="neither end nor shrink"):
            solve(equations(*sides), exact=exact)


@pytest.mark.parametrize("sides", [GROWING[1], STALLING[1], STALLING[2]])
def test_the_checker_refuses_what_the_solver_lets_through(sides, monkeypatch):
    monkeypatch.setattr(dispatch, "check_sums", lambda game: None)
    with pytest.raises((SymgameError, ZeroDivisionError)):
        solve(equations(*sides)).verify()


def test_symbolic_coefficients_count_as_chances():
    best = solve(ruin(2, chance=p))
    assert cancel(best.value - p**2 / (1 - 2 * p + 2 * p**2)) == 0 and best.verify()
    two = solve(equations(lambda f: 1 + p * f(0) + q * f(1), lambda f: f(0)))
    assert cancel(two.value - 1 / (1 - p - q)) == 0 and two.verify()
    with pytest.raises(RulesError, match="more than 1"):
        solve(equations(lambda f: f(0) + p * f(1), lambda f: f(0)))
    assert (
        solve(equations(lambda f: p * f(0) + (1 - p) * f(1), lambda f: f(0), endless=3)).value == 3
    )


def test_regions_of_a_sum():
    bet = lambda f: max(p * f(1) + (1 - p) * f(2), Rational(1, 3))  # noqa: E731
    best = solve(equations(bet, lambda f: 1, lambda f: 0), over=(p, 0, 1))
    assert [region.value for region in best.regions] == [Rational(1, 3), p] and best.verify()
    whole = solve(ruin(2, chance=p), over=(p, 0, 1))
    assert whole.value.subs(p, Rational(1, 3)) == Rational(1, 5) and whole.verify()
    flipped = solve(equations(lambda f: p * max(f(1), 2), lambda f: 1), over=(p, -1, 1))
    assert flipped.value.subs(p, -1) == -2 and flipped.verify()
    twice = equations(lambda f: 1 + p * f(0) + p * f(1), lambda f: f(0))
    assert solve(twice, over=(p, 0, 0.4)).verify()
    with pytest.raises(SymgameError, match="1/2"):
        solve(twice, over=(p, 0, 1))


def test_max_of_one_call_is_a_choice_and_a_key_works_as_ever():
    start = equations(lambda f: max(f(k) for k in [1]), lambda f: 2)
    assert solve(start).best(start) == (0,)
    keyed = equations(lambda f: max(f(1), f(2), key=lambda x: -x.i), lambda f: 1, lambda f: 2)
    assert solve(keyed).value == 1
    assert solve(equations(lambda f: max([], default=f(1)), lambda f: max(1, 4))).value == 4


def test_the_module_is_left_as_it_was_even_by_threads():
    with ThreadPoolExecutor(3) as pool:
        values = set(pool.map(lambda _: solve(win(goal=6)).value, range(6)))
    assert values == {solve(pig(goal=6)).value}
    assert "max" not in globals() and max is builtins.max


@pytest.mark.parametrize(
    "ask",
    [
        lambda start: solve(start).distribution(),
        lambda start: solve(start).play(),
        lambda start: solve(start).visits(),
        lambda start: symgame.simulate(start, plays=1),
        lambda start: solve(symgame.with_utility(start, abs)),
    ],
)
def test_a_sum_fixes_only_the_mean(ask):
    for start in series(), equations(lambda f: f(1) + f(1), lambda f: roll(die(2))):
        with pytest.raises(SymgameError, match="fixes only the mean"):
            ask(start)


@pytest.mark.parametrize(
    ("side", "advice"),
    [
        (lambda f: f(1) * f(1), "running product"),
        (lambda f: (f(1) + f(2)) / f(1), "running product"),
        (lambda f: f(1) if f(1) + f(2) > 1 else 0, "Python's own max"),
        (lambda f: max((f(1), "a"), (f(2), "b")), "Python's own max"),
        (lambda f: 1 if f(1) + f(1) else 0, "Branch on"),
        (lambda f: f(1)[0], "players=n"),
        (lambda f: max(f(1), None), "a number or a call"),
    ],
)
def test_what_is_not_linear_is_refused_with_advice(side, advice):
    with pytest.raises(RulesError, match=advice):
        solve(equations(side))


def test_a_sum_may_be_the_start_or_a_look_up():
    both = series() - 2 * series(3, 3)
    assert repr(both) == "series(mine=0, yours=0) - 2 * series(mine=3, yours=3)"
    assert solve(both).value == solve(series())[both] == Rational(93, 16) - 14
    assert solve(with_horizon(series(3, 3) + series(3, 3), 1)).value == 14


def test_graphs_files_and_pickles_keep_sums(tmp_path):
    start = equations(lambda f: min(1 + max(f(0) / 2, 1) + f(1), 9), lambda f: 2)
    graph = explore(start)
    assert sorted(dict(graph.nodes(data="kind")).values()) == ["end"] * 3 + ["max", "min", "sum"]
    assert solve(graph).value == solve(nx.MultiDiGraph(graph)).value == 6
    for saved in solve(start), solve(start, exact=False), evaluate(start, lambda _: 0):
        save(saved, tmp_path / "sum.symgame")
        for copy in load(tmp_path / "sum.symgame"), pickle.loads(pickle.dumps(saved)):
            assert copy.value == pytest.approx(6) and copy.verify() and len(copy.decisions()) == 2
    save(graph, tmp_path / "graph.symgame")
    assert solve(load(tmp_path / "graph.symgame")).value == 6


def test_a_sample_of_format_2_keeps_loading():
    loaded = load(Path(__file__).parents[1] / "formats" / "version_2" / "sums.symgame")
    # v = 1 + max(v / 2, 1) + 2 has the one solution 6, which the outer min leaves as it is.
    assert (loaded.value, loaded.verify()) == (6, True)
    assert len(loaded.decisions()) == 1  # in that format, an inner max was nobody's decision
