"""How rounds end, by the engine's distributions and simulations."""

from itertools import product

import pytest
from four21_figures import SMALL, hurried
from four21_oracle import endings
from sympy import Rational

from symgame import evaluate, four21, load, mean_max, mean_mean, save, simulate
from symgame.four21 import POLICIES, Round, delta

PLAYERS = ("first", "next")


@pytest.mark.parametrize("player", PLAYERS)
@pytest.mark.parametrize(
    ("goal", "faces", "casts"), [("421", 6, 3), ("211", 3, 4), ("2211", 2, 3), ("3", 6, 5)]
)
def test_the_steps_and_ends_of_best_play_are_the_compiled_chances(player, goal, faces, casts):
    r = Round(player, len(goal), faces, casts)
    best = mean_max(r.fate_tree(delta(goal)))
    assert best.distribution("steps") == r.cast_numbers(goal)
    ends = best.distribution("end").map(lambda end: (end.date, end.kept))
    assert ends == endings(player, faces, casts, four21.combination(goal))


@pytest.mark.parametrize(
    ("player", "goal", "published"),
    [
        ("first", "111", Rational(753571, 10077696)),
        ("first", "211", Rational(43013, 279936)),
        ("first", "321", Rational(42571, 186624)),
        ("next", "211", Rational(26903, 279936)),
    ],
)
@pytest.mark.slow
def test_the_simulated_ratchet_agrees_with_its_exact_chance(player, goal, published):
    r = Round(player)
    tree, ratchet = r.fate_tree(delta(goal)), r.ratchet(goal)
    assert mean_mean(tree, ratchet).value == published
    sample = simulate(tree, ratchet, plays=10_000, rng=421)
    assert abs(sample.mean - published) < 4 * sample.standard_error < published / 5


@pytest.mark.parametrize(("player", "policy"), list(product(PLAYERS, POLICIES[::3])), ids=str)
def test_a_played_policy_takes_a_step_for_each_cast_and_can_be_simulated(player, policy):
    r = Round(player, *SMALL)
    game = r.play(policy, hurried)
    played = evaluate(game)
    assert played.distribution("steps") == played.distribution("end").map(lambda end: end.date)
    sample = simulate(game, plays=2000, rng=421)
    assert abs(sample.mean - r.judge(policy, hurried)) < 4 * sample.standard_error


def test_a_solved_fate_tree_can_be_saved(tmp_path):
    r = Round("first", *SMALL)
    save(mean_max(r.fate_tree(hurried)), tmp_path / "round.json")
    assert load(tmp_path / "round.json")[r.position(2, "3")] == -25
