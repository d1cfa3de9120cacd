"""`simulate`, against exact distributions."""

import math
import pickle
import random
import statistics

import numpy as np
import problems
import pytest
import sympy
from random_games import random_game

from symgame import (
    Distribution,
    EndlessPlayError,
    RulesError,
    StrategyError,
    SymbolicError,
    SymgameError,
    choose,
    evaluate,
    flip,
    game,
    roll,
    simulate,
    solve,
    uniform,
    with_horizon,
)
from symgame.games import coins, pig


def assert_near(sample, exact, plays):
    assert set(sample) <= set(exact)
    for outcome, chance in exact.items():
        assert (
            abs(sample[outcome] - chance)
            <= 4.5 * math.sqrt(chance * (1 - chance) / plays) + 1 / plays
        )


@pytest.mark.parametrize(
    ("start", "strategies"),
    [
        (problems.hold_at_20(), ()),
        (1 - pig(goal=8), (uniform,)),
        (pig(goal=8), (lambda d: "roll", lambda d: "hold")),
        (pig(goal=8), (lambda d: d.options[d.player],)),
        (with_horizon(problems.forest(), 4), (uniform,)),
        *((with_horizon(random_game(seed, "discounts"), 3), (uniform,)) for seed in range(3)),
    ],
)
def test_frequencies_are_near_the_exact_chances(start, strategies):
    sample = simulate(start, *strategies, plays=4000, rng=7)
    assert isinstance(sample, Distribution) and sum(sample.values()) == 1
    assert_near(sample, evaluate(start, *strategies).distribution(), 4000)


def test_a_solutions_strategy_can_be_played():
    best = solve(coins(4, goal=5))
    assert_near(
        simulate(coins(4, goal=5), best.strategy, plays=4000, rng=1), best.distribution(), 4000
    )


def test_the_standard_error_and_the_interval_are_the_usual_ones():
    sample = simulate(problems.hold_at_20(), plays=500, rng=3)
    payoffs = [x for x, share in sample.items() for _ in range(share * 500)]
    error = statistics.stdev(payoffs) / math.sqrt(500)
    mean = statistics.mean(payoffs)
    assert sample.standard_error == pytest.approx(error)
    assert sample.interval(0.95) == pytest.approx(
        (mean - 1.959964 * error, mean + 1.959964 * error)
    )
    assert pickle.loads(pickle.dumps(sample)).standard_error == sample.standard_error
    assert simulate(problems.hold_at_20(), plays=1).standard_error == math.inf
    with pytest.raises(SymgameError, match=r"0\.95"):
        sample.interval(95)


@pytest.mark.parametrize("make", [int, random.Random, np.random.default_rng])
def test_a_seed_repeats_and_no_global_generator_is_touched(make):
    before = random.getstate()
    one, same, other = (simulate(problems.hold_at_20(), plays=300, rng=make(s)) for s in (1, 1, 2))
    assert one == same != other
    assert random.getstate() == before


def test_only_what_is_played_is_explored():
    @game
    def tree(path=()):
        return sum(path) if len(path) == 40 else tree((*path, roll(range(1000))))

    low, high = simulate(tree(), plays=15, rng=0).interval(0.9999)
    assert low < 40 * 999 / 2 < high


def test_a_play_that_passes_max_steps_is_in_the_tail():
    @game
    def tosses():
        return 1 if flip() else 1 + tosses()

    sample = simulate(tosses(), plays=4000, rng=0, max_steps=2)
    assert list(sample) == [1, 2] and sum(sample.values()) + sample.tail == 1
    assert float(sample.tail) == pytest.approx(1 / 4, abs=0.03)
    for question in ("mean", "variance", "standard_error"):
        with pytest.raises(SymgameError, match="passed max_steps=2"):
            getattr(sample, question)
    with pytest.raises(SymgameError, match="passed max_steps=2"):
        sample.at_least(2)
    assert simulate(problems.forest(), uniform, plays=3, max_steps=1000).tail == 1


@game
def pick():
    return choose([0, 1])


PRIVATE = random.Random(0)


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        (None, "no strategy"),
        (lambda d: {0: 0.5, 1: 0.6}, "11/10"),
        (lambda d: 2, "legal moves"),
        (lambda d: random.choice(d.options), "random"),
        (lambda d: PRIVATE.choice(d.options), "random"),
    ],
)
def test_a_bad_strategy_is_refused(strategy, message):
    with pytest.raises(StrategyError, match=message):
        simulate(pick(), strategy, plays=10)


def test_impure_rules_are_refused():
    with pytest.raises(RulesError, match="not pure"):
        simulate(game(lambda: flip() + random.randint(1, 6))(), plays=10)


def test_an_error_says_how_play_got_there():
    with pytest.raises(StrategyError, match="Reached by: rolled"):
        simulate(pig(), lambda d: "fold", plays=10, rng=0)


@pytest.mark.parametrize(
    "options",
    [{"plays": 0}, {"plays": 2.5}, {"plays": 1, "rng": "x"}, {"plays": 1, "max_steps": -1}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(RulesError):
        simulate(problems.hold_at_20(), **options)


def test_a_symbolic_chance_cannot_be_drawn():
    with pytest.raises(SymbolicError):
        simulate(problems.tennis_game(p=sympy.Symbol("p")), plays=1)


def test_a_sample_with_both_infinities_has_no_mean():
    @game
    def all_or_nothing():
        return sympy.oo if flip() else -sympy.oo

    with pytest.raises(EndlessPlayError, match="no mean"):
        simulate(all_or_nothing(), plays=30, rng=0).interval()


def test_plays_that_all_miss_a_rare_prize_claim_no_certainty():
    sample = simulate(game(lambda: 10**6 * flip(1e-4))(), plays=100, rng=1)
    low, high = sample.interval()
    assert sample.mean == 0 and low < 100 < high
