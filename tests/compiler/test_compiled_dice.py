"""Pools and endless dice in rules: they compile, and give the graph that replay gives."""

import pytest
from both_explorers import defined, is_compiled

import symgame

RULES = """
wild = die(6).explode()
huge = dice(200, 20)

def most(state, face, count):
    return max(state, count)

@game
def walk(n=0):
    if n >= 12:
        return n
    if choose([0, 1]):
        return walk(n + 2)
    face = roll({})
    return walk(n + 1 + face % 3)
"""


@pytest.mark.parametrize(
    "rolled",
    [
        "die(20) + n >= 15",
        "abs(die(4) - n) % 3",
        "die(2) @ die(n + 1)",
        "die(6).reroll([1, n], times=2)",
        "die(4).reroll(lambda face: face < n % 3)",
        "die(4).explode(times=n % 3)",
        "wild >= n",
        "lowest(die(4).explode() + n, 20)",
        "highest(wild, die(8).explode()) > n",
        "highest(dice(100 + n, 20), keep=1) - lowest(huge) > n",
        "lowest(highest(dice(3, wild), keep=2), n)",
        "lowest(draw([1, 2, 2, n], 3), die(4), keep=2)",
        "tally(most, 0, dice(n % 4, 3))",
        "tally(lambda total, face, count: total + count * (face > n), 0, pool(4, 8))",
        "dice(n % 3, 2).map(sum)",
    ],
)
def test_a_roll_is_compiled(rolled):
    assert is_compiled(defined(RULES.format(rolled), vars(symgame))["walk"]())


def test_a_loop_over_a_roll_may_change_the_list_that_sized_the_roll():
    @symgame.game
    def passing(chips=(3, 2)):
        if not all(chips):
            return chips[0]
        held = list(chips)
        for face in symgame.roll(symgame.dice(min(held[0], 2), 3)):
            held[0] -= face < 3
            held[1] += face == 1
        return passing((held[1], held[0]))

    assert is_compiled(passing())
