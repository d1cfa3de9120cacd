"""Narrow games, where tracing guesses the next nodes and must drop each wrong guess."""

import random

import pytest
from both_explorers import eagerly, is_traced, switched

from symgame import TooLargeError, choose, die, explore, flip, game, roll
from symgame.graphs.tracing.sweep import Sweep


def changing_walk(seed):
    """Return a walk whose steps change at a few marks, and which may fall back or stop there."""
    rng = random.Random(seed)
    marks = sorted(rng.sample(range(20, 900), 3))
    steps = [rng.sample(range(-3, 5), rng.randint(1, 3)) for _ in range(4)]
    fall, slope, style = rng.randrange(-50, 900), rng.randrange(3), rng.randrange(4)

    @game
    def walk(x=0, y=0):
        if not -300 < x < 1000 or y > 2000:
            return x > 0
        if x == marks[0] and flip():
            return 1 - walk(fall, slope * fall)
        step = roll(steps[sum(x > mark for mark in marks)])
        if style == 0 and choose(["stop", "go"]) == "stop":
            return 1
        if style == 1 and x == marks[1]:
            return walk(x + 1, y + 1)
        if style == 2:
            return pause(x + step, y + slope * step, x > marks[2])
        return walk(x + step, y + slope * step)

    @game
    def pause(x, y, is_late):
        return is_late + walk(x, y)

    return walk()


def check(seeds):
    for seed in seeds:
        is_traced(changing_walk(seed), max_states=5_000)
        is_traced(changing_walk(seed), max_states=200 + seed)


@pytest.mark.slow
def test_changing_walks_explore_alike(monkeypatch):
    held, leap = [], Sweep._leap
    monkeypatch.setattr(Sweep, "_leap", lambda *given: held.append(leap(*given)) or held[-1])
    check(range(8))
    assert set(held) == {True, False}


@pytest.mark.slow
def test_many_more_changing_walks_explore_alike():
    check(range(8, 160))


def test_the_rules_never_run_on_a_guess():
    @game
    def stairs(x=0):
        while x > 500:  # play never gets here
            pass
        return stairs(x + 1) if x != 400 else 0

    with eagerly():
        assert len(explore(stairs())) == 401


def test_a_state_that_grows_along_a_line_is_refused_by_tracing(caplog):
    @game
    def climb(height=0):
        return 1 + climb(height + roll(die(2))) if flip() else 0

    caplog.set_level("DEBUG", "symgame.tracing")
    with switched("1"), pytest.raises(TooLargeError, match="height keeps growing"):
        explore(climb(), max_states=300_000)
    assert "of 300001 nodes" in caplog.text
