"""Distributions, visits, mistakes and transforms on tiny random games, against path counting."""

from fractions import Fraction
from functools import cache, partial
from math import inf

import pytest
import sympy
from brute_force import gauss, number
from hypothesis import given
from hypothesis import strategies as st
from random_games import EXAMPLES, FAMILIES, random_game
from walking import marginal, moves, walk

from symgame import (
    MAX,
    MIN,
    Decision,
    EndlessPlayError,
    RulesError,
    SymgameError,
    TooLargeError,
    evaluate,
    solve,
    uniform,
    with_horizon,
    with_utility,
)

each_family = pytest.mark.parametrize("family", FAMILIES)
ONE_LIMIT = [pytest.param(x, marks=pytest.mark.slow) for x in ({"up_to": 1}, {"down_to": 0})]


def solved_games(family, count=25):
    """Yield a graph, a solution and its strategy as `walk` takes it: best play, then random."""
    for seed in range(count * EXAMPLES):
        graph = random_game(seed, family)
        for judge in (solve, partial(evaluate, strategy=uniform)):
            try:
                solution = judge(graph, max_states=5_000)
            except EndlessPlayError:
                continue
            yield graph, solution, lambda n, keys, s=solution: s.strategy(Decision(n, (), keys, 0))


@each_family
def test_steps_and_ends_are_those_of_counting_paths(family):
    for graph, solution, answer in solved_games(family, 12):
        ended, rest = walk(graph, answer, 6)
        steps = solution.distribution("steps", up_to=6)
        assert dict(steps.items()) == marginal(ended, 1)
        assert steps.tail == rest == steps.at_least(7)
        ends = solution.distribution("end")
        assert sum(ends.values()) + ends.tail == 1
        assert (steps.mean == sympy.oo) == (ends.tail > 0)
        for node, mass in marginal(ended, 2).items():
            assert mass <= ends[node] <= mass + rest


@each_family
@pytest.mark.parametrize("limits", [{}, {"down_to": -2, "up_to": 3}, *ONE_LIMIT])
def test_payoffs_sum_to_one_and_lie_between_the_bounds_of_counting_paths(family, limits):
    listed = 0
    for graph, solution, answer in solved_games(family, 15):
        try:
            payoff = solution.distribution(**limits)
        except TooLargeError:
            continue
        listed += 1
        assert sum(payoff.values()) + payoff.tail == 1
        assert payoff.mean == solution.value
        ended, rest = walk(graph, answer, 8)
        found, chances = marginal(ended, 0), {number(x): p for x, p in payoff.items()}
        for total in {*found, *chances}:
            if limits.get("down_to", -inf) <= total <= limits.get("up_to", inf):
                assert found[total] <= chances.get(total, 0) <= found[total] + rest
            else:
                assert total not in chances
        for x in (0, 1):
            try:
                chance = payoff.at_least(x)
            except SymgameError:
                continue
            sure = sum(mass for total, mass in found.items() if total >= x)
            assert sure <= chance <= sure + rest
    assert listed >= 10


@pytest.mark.slow
@each_family
def test_a_list_is_cut_or_refused_only_if_new_totals_keep_coming(family):
    refused = 0
    for graph, solution, answer in solved_games(family, 10):
        try:
            is_whole = not any(gap.ends for gap in solution.distribution()._gaps)
        except TooLargeError:
            is_whole = False
        if not is_whole:
            early, late = (marginal(walk(graph, answer, steps)[0], 0) for steps in (4, 10))
            assert len(late) > len(early)
            refused += 1
    # These two families pay only at the end, so their totals are few and all must be listed.
    assert (refused == 0) == (family in ("payoffs", "draws"))


def moments(graph, answer, count_steps):
    """Solve the equations of the first two moments, for play that surely ends."""
    inner = [node for node, kind in graph.nodes("kind") if kind != "end"]
    edges = {node: moves(graph, node, answer) for node in inner}
    reached = [0]
    for node in reached:
        reached += {to for _, _, b, to in edges[node] if b and to in edges} - set(reached)
    if count_steps:
        edges = {n: [(p, 1, b != 0, to) for p, _, b, to in out] for n, out in edges.items()}
    ends = {n: 0 if count_steps else Fraction(x) for n, x in graph.nodes("payoff") if x is not None}

    def solved(power, constant):
        rows = [
            [(s == t) - sum(p * b**power for p, _, b, to in edges[s] if to == t) for t in reached]
            + [
                sum(
                    p * (constant(a, b, to) + (b * ends.get(to, 0)) ** power)
                    for p, a, b, to in edges[s]
                )
            ]
            for s in reached
        ]
        return ends | dict(zip(reached, gauss(rows), strict=True))

    first = solved(1, lambda a, b, to: a)
    second = solved(2, lambda a, b, to: a * a + 2 * a * b * first.get(to, 0))
    return first[0], second[0] - first[0] ** 2


@pytest.mark.parametrize("family", ["gains", "mixed", "discounts", "seats"])
def test_mean_and_variance_are_those_of_the_whole_however_the_list_is_cut(family):
    checked = 0
    for graph, solution, answer in solved_games(family):
        if solution.distribution("end").tail == 0:
            steps = solution.distribution("steps", up_to=1)
            assert (steps.mean, steps.variance) == moments(graph, answer, count_steps=True)
            inner = (n for n, kind in graph.nodes("kind") if kind != "end")
            assert sum(solution.visits()[node] for node in inner) == steps.mean
            try:
                payoff = solution.distribution(down_to=Fraction(1, 3), up_to=1)
            except TooLargeError:
                continue
            assert (payoff.mean, payoff.variance) == moments(graph, answer, count_steps=False)
            checked += 1
    assert checked >= 10


@pytest.mark.parametrize("family", ["gains", "mixed", "seats", "draws", "infinite"])
@pytest.mark.slow
def test_floats_agree_with_fractions(family):
    for graph, *_ in solved_games(family, 10):
        try:
            sharp, near = (evaluate(graph, uniform, exact=mode) for mode in (True, False))
        except EndlessPlayError:
            continue
        assert near.visits() == pytest.approx({n: float(x) for n, x in sharp.visits().items()})
        one, other = (solution.distribution("steps", up_to=4) for solution in (sharp, near))
        assert dict(other.items()) == pytest.approx({n: float(p) for n, p in one.items()})
        assert (other.tail, other.variance) == pytest.approx((float(one.tail), float(one.variance)))


@given(st.integers(0, 10**6), st.sampled_from([f for f in FAMILIES if f != "infinite"]), st.data())
def test_the_costs_of_mistakes_sum_to_the_value_lost(seed, family, data):
    check_costs(random_game(seed, family), data.draw(st.sampled_from(RULES)))


@pytest.mark.slow
@each_family
def test_the_costs_sum_to_the_value_lost_in_each_family(family):
    for seed in range(20 * EXAMPLES):
        check_costs(random_game(seed, family), RULES[seed % 3])


RULES = [uniform, lambda d: d.options[0], lambda d: d.options[-1]]


def check_costs(graph, rule):
    try:
        best = solve(graph)
        played = evaluate(graph, rule, best.strategy), evaluate(graph, best.strategy, rule)
    except EndlessPlayError:
        return
    for player, sign in enumerate((1, -1)):
        costs = best.mistakes(rule, player)["cost"]
        assert list(costs) == sorted(costs, reverse=True)
        assert all(cost > 0 for cost in costs)
        if best.value.is_finite:
            assert sum(costs) == sign * (best.value - played[player].value)


def limited(graph, steps, worth, sign):
    """Return the value of `steps` steps, in which player `sign` maximises `worth(total)`."""

    @cache
    def value(node, left, total, stake):
        data = graph.nodes[node]
        if data["kind"] == "end" or not left:
            return worth(total + stake * Fraction(data.get("payoff", data.get("endless"))))
        out = [(to, edge) for _, to, edge in graph.out_edges(node, data=True)]
        worths = [
            value(to, left - 1, total + stake * edge["reward"], stake * edge["factor"])
            if edge["factor"]
            else worth(total + stake * edge["reward"])
            for to, edge in out
        ]
        if data["kind"] == "chance":
            return sum(edge["probability"] * x for (_, edge), x in zip(out, worths, strict=True))
        return (max if (data["kind"] == "max") == (stake * sign > 0) else min)(worths)

    return value(0, steps, Fraction(0), Fraction(1))


@pytest.mark.parametrize("family", ["gains", "mixed", "discounts", "seats", "draws"])
def test_horizons_and_utilities_agree_with_a_plain_recursion_in_either_order(family):
    def bent(total):
        return total * total if total < 1 else total / Fraction(2)

    for seed in range(8 * EXAMPLES):
        graph, steps = random_game(seed, family), seed % 5
        cut = with_horizon(graph, steps)
        assert solve(cut).value == limited(graph, steps, lambda total: total, 1)
        for by, sign in ((MAX, 1), (MIN, -1)):
            for game in (
                with_utility(cut, bent, by),
                with_horizon(with_utility(graph, bent, by), steps),
            ):
                try:
                    solution = solve(game)
                except RulesError as error:
                    assert "only player" in str(error)
                    continue
                assert solution.value == limited(graph, steps, bent, sign)
                assert solution.verify()
                assert evaluate(game, solution.strategy).value == solution.value
                assert solve(solution.graph).value == solution.value


@pytest.mark.parametrize("family", ["payoffs", "draws", "gains", "endless"])
def test_the_identity_as_a_utility_changes_no_value_even_in_endless_play(family):
    checked = 0
    for seed in range(30 * EXAMPLES):
        graph = random_game(seed, family)
        try:
            plain = solve(graph)
            found = solve(with_utility(graph, lambda total: total), max_states=200)
        except (EndlessPlayError, TooLargeError, RulesError):
            continue
        assert found.value == plain.value
        checked += 1
    assert checked >= 5
