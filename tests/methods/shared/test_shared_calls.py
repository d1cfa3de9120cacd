"""Exact games in which many outcomes of a roll go on alike."""

import pickle
from fractions import Fraction

import pytest

from symgame import (
    SymgameError,
    TooLargeError,
    choose,
    evaluate,
    explore,
    game,
    load,
    roll,
    save,
    solve,
)
from symgame.exploring import shared_calls


@game
def two_wide_rolls(rounds=10, x=1, y=1):
    if not rounds:
        return x * y
    x += roll(range(1001)) >= 125
    y += roll(range(1001)) >= 500
    return two_wide_rolls(rounds - 1, x, y)


@game
def darts(left=2, score=0):
    if not left:
        return score
    near = roll(range(9)) >= 6
    if choose(["safe", "bold"]) == "safe":
        return darts(left - 1, score + 1)
    return darts(left - 1, score + 3 * (roll(range(8)) >= (2 if near else 6)))


@pytest.fixture
def both(monkeypatch):
    """The solutions of one game as a graph, and with shared nodes."""
    listed = solve(darts())
    monkeypatch.setattr(shared_calls, "_WIDE", 10)
    shared = solve(darts())
    assert shared._answers.method == "shared" and listed._answers.method != "shared"
    return listed, shared


@pytest.mark.parametrize("exact", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_two_wide_rolls_are_not_multiplied_out(exact):
    found = solve(two_wide_rolls(3), exact=exact)
    low, high = found.bounds
    assert low <= (1 + Fraction(3 * 876, 1001)) * (1 + Fraction(3 * 501, 1001)) <= high < low + 1e-9
    assert len(found.play(rng=1).rows) == 7


def test_sharing_shows_in_no_answer(both, tmp_path):
    listed, shared = both
    assert shared.value == 2 * (Fraction(1, 3) * Fraction(9, 4) + Fraction(2, 3))
    assert shared.verify() and pickle.loads(pickle.dumps(shared)).verify(sample=2)
    assert shared.decisions() == listed.decisions()
    for decision in listed.decisions():
        where = decision.state, *decision.seen
        assert shared.moves(*where) == listed.moves(*where)
        assert shared.best(*where) == listed.best(*where)
        assert shared.explain(*where).rows == listed.explain(*where).rows
    for seed in range(5):
        assert shared.play(rng=seed).rows == listed.play(rng=seed).rows
    assert shared[darts(3, 7)] == listed[darts(3, 7)]
    assert shared.table().rows == listed.table().rows
    assert shared.values().rows == listed.values().rows
    assert shared.equations() == listed.equations()
    assert (shared.visits(), shared.distribution()) == (listed.visits(), listed.distribution())
    assert shared.transitions() == listed.transitions()
    assert evaluate(darts(), shared.strategy).value == listed.value
    assert len(shared.graph) == len(explore(darts()))
    save(shared, tmp_path / "darts")
    assert load(tmp_path / "darts", darts()).verify()


def test_a_list_of_too_many_paths_is_refused(both):
    with pytest.raises(TooLargeError, match="too large to list"):
        solve(darts(), max_states=60).decisions()


def test_verify_replays_every_path(monkeypatch):
    @game
    def bet(done=False):
        return 1 if done else (roll(range(9)) in lucky) * (roll(range(9)) > 3) + bet(True)

    lucky = (7, 8)
    monkeypatch.setattr(shared_calls, "_WIDE", 10)
    found = solve(bet())
    assert found._answers.method == "shared"
    lucky = (7,)
    with pytest.raises(SymgameError, match="The proof fails"):
        found.verify()
