"""Finite games that are cut off early keep their true value inside; and planted faults fail."""

import random
from fractions import Fraction

import pytest
from random_games import EXAMPLES

from symgame import MAX, MIN, SymgameError, TooLargeError, choose, evaluate, flip, game, roll, solve
from symgame.methods.bounded import cutoff, promise

SIZE = 40
HALF = Fraction(1, 2)


def random_rules(seed):
    """Return a long, thin game with cycles, stalls, both players, seats, discounts and sums."""
    rng = random.Random(seed)
    style = ["seats", "discounts", "sums", "stalls"][seed % 4]
    maps = {
        "seats": [(0, 1), (1, -1)],
        "discounts": [(1, HALF), (-2, Fraction(3, 4)), (0, -HALF)],
        "sums": [(1, HALF), (0, -Fraction(2, 3))],
        "stalls": [(0, 1)],
    }[style]
    kinds = ["roll", MAX, MIN, *["sum"] * (style == "sums")]
    table = [
        (
            rng.choice(kinds),
            [(*rng.choice(maps), max(0, at + rng.randint(-2, 3))) for _ in range(2)],
            rng.choice([None, None, Fraction(rng.randint(0, 4), 4)]),
        )
        for at in range(SIZE)
    ]

    @game(endless=HALF if style == "seats" else 0)
    def rules(at):
        if at >= SIZE:
            return at % 2
        kind, edges, payoff = table[at]
        if payoff is not None and flip(Fraction(1, 4)):
            return payoff
        ways = [reward + factor * rules(to) for reward, factor, to in edges]
        if kind == "sum":
            return ways[0] / 2 - max(ways[1], 0) / 2
        return ways[roll([0, 1]) if kind == "roll" else choose([0, 1], by=kind)]

    return rules


@pytest.mark.parametrize(
    "seed",
    [pytest.param(x, marks=[pytest.mark.slow] * (6 <= x < 12)) for x in range(12 * EXAMPLES)],
)
def test_the_true_value_is_inside_the_bounds(seed):
    rules, rng = random_rules(seed), random.Random(seed)
    whole = solve(rules(0))
    margins = [Fraction(rng.randint(0, 3), 2) for _ in range(SIZE + 5)]

    def within(position):
        return whole[position] - margins[position.at], whole[position] + margins[position.at + 1]

    try:
        solution = solve(rules(0), within=within, tolerance=0.2, max_states=[12, 24, 999][seed % 3])
    except TooLargeError as error:
        assert error.bounds[0] <= whole.value <= error.bounds[1] and seed % 3 < 2
        return
    low, high = solution.bounds
    assert low <= whole.value <= high and solution.verify()
    if seed % 3 == 2:
        far = rules(rng.randrange(SIZE))
        assert abs(solution[far] - whole[far]) <= 0.2 * max(1, abs(whole[far]))
        # The best reply to the strategy, from either side, cannot push the value out.
        assert solve(rules(0), opponent=solution.strategy).value <= high + 0.2
        assert -solve(-rules(0), opponent=solution.strategy).value >= low - 0.2
        assert low - 0.2 <= evaluate(rules(0), solution.strategy).value <= high + 0.2


@game
def race(lead=0):
    if flip(Fraction(1, 3)):
        return int(lead % 3 == 0)
    return 1 - race(lead + choose([1, 2]))


def test_a_solver_that_ignores_the_seats_fails(monkeypatch):
    def spec(self, node, right=cutoff.CutOff.spec):
        return right(self, (node[0], 1))

    monkeypatch.setattr(cutoff.CutOff, "spec", spec)
    with pytest.raises(SymgameError, match=r"proof fails|is false"):
        solve(race(), within=(0, 1), tolerance=0.1).verify()


def test_a_range_that_is_read_too_narrowly_fails(monkeypatch):
    monkeypatch.setattr(promise.Promise, "__call__", lambda *_: promise._read((0, 1), "", True))
    with pytest.raises(SymgameError, match="neither rules nor promise"):
        solve(race(), within=(0, 2)).verify()


@pytest.mark.parametrize("fault", ["low", "high", "value", "node"])
def test_changed_numbers_fail(fault):
    solution = solve(race(), within=(0, 1), tolerance=1e-3)
    answers, (low, high) = solution._answers, solution.bounds
    assert low < high and solution.verify()
    if fault == "value":
        answers.value = high + 1e-9
    elif fault == "node":
        answers._cut.sides[-1].floats.values[3] += 1e-6
    else:
        answers._bounds = (answers.value, high) if fault == "low" else (low, answers.value)
    with pytest.raises(SymgameError, match="proof fails"):
        solution.verify()


def test_changed_rules_fail():
    prizes = [1]

    @game
    def walk(x=0):
        return prizes[0] * (x == 5) if flip() else walk(x + 1)

    solution = solve(walk(), within=(0, 1))
    prizes[0] = HALF
    with pytest.raises(SymgameError, match="proof fails"):
        solution.verify()
