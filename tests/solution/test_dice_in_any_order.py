"""A look-up takes the dice of `dice`, `pool` and `draw` as they lie on the table."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from symgame import (
    MAX,
    RulesError,
    choose,
    dice,
    die,
    draw,
    equilibria,
    explore,
    game,
    load,
    pool,
    roll,
    save,
    solve,
    with_horizon,
)

SAMPLE = Path(__file__).parents[1] / "formats" / "version_3" / "dice.symgame"
ROLLS = {
    "dice": dice(2, 3),
    "pool": pool(die(2), die(3)),
    "draw": draw([1, 2, 3, 3], 2),
    "pairs": [(1, 2), (1, 3)],
}


@game
def spread(*, kind="dice", seen_by="both"):
    low, high = roll(ROLLS[kind], seen_by=seen_by)
    return high - low if choose(["take", "leave"]) == "take" else 1


@pytest.mark.parametrize("seen_by", ["both", MAX])
@pytest.mark.parametrize("kind", ["dice", "pool", "draw"])
def test_the_order_of_the_dice_does_not_matter(kind, seen_by, tmp_path):
    start = spread(kind=kind, seen_by=seen_by)
    best = solve(start)
    save(best, tmp_path / "saved.symgame")
    copies = pickle.loads(pickle.dumps(best)), load(tmp_path / "saved.symgame", game=start)
    save(found := equilibria(start)[0], tmp_path / "found.symgame")
    copies += found, pickle.loads(pickle.dumps(found)), load(tmp_path / "found.symgame")
    others = solve(start, exact=False), solve(with_horizon(start, 2))
    for solution in (best, *copies, *others):
        for seen in (3, 1), [3, 1], np.array([1, 3]):
            assert solution.moves(start, seen) == {"take": 2, "leave": 1}


def test_a_graph_takes_a_list_for_a_tuple():
    assert solve(explore(spread())).best(spread(), [1, 3]) == ("take",)


@pytest.mark.parametrize(
    "hands", [dice(2), pool(2, 3), draw([1, 3, 3], 2), dice(2).given(lambda x: 3 in x)]
)
def test_a_distribution_refuses_dice_that_are_not_sorted(hands):
    """(3, 1) could mean one order or both, and its chance is not 0 in either case."""
    for ask in hands.__getitem__, hands.get, hands.__contains__, lambda x: hands.reroll([x]):
        with pytest.raises(RulesError, match=r"Look up \(1, 3\)"):
            ask((3, 1))
    assert hands[7, 1] == hands[3, 1, 1] == die(ROLLS["pairs"])[3, 1] == 0 < hands[1, 3]


def test_a_distribution_takes_a_list_for_a_tuple():
    assert dice(2, 2)[[1, 2]] * 2 == 1 and [1, 3] not in dice(2, 2)
    with pytest.raises(RulesError, match="cannot be an outcome"):
        dice(2, 2)[{1: 2}]


@pytest.mark.parametrize("seen_by", ["both", MAX])
@pytest.mark.parametrize(
    ("kind", "seen"), [("pairs", (3, 1)), ("dice", (3, 1, 1)), ("dice", (4, 1))]
)
def test_other_tuples_are_still_refused(kind, seen, seen_by):
    start = spread(kind=kind, seen_by=seen_by)
    with pytest.raises(RulesError, match=r"not offered|No player has a choice"):
        solve(start).moves(start, seen)


def test_the_sample_of_version_3():
    assert load(SAMPLE, game=spread()).best(spread(), (3, 1)) == ("take",)
