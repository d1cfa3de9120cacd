"""The whole game as one fraction: the recursion of the float table, in long integers.

With k boxes open a value is an integer over 6**(15k), since a turn throws at most 15 dice. No
float is consulted: every choice is made by comparing these integers.
"""

from __future__ import annotations

from fractions import Fraction

import numpy as np
import sympy

from symgame.numbers.reading import to_sympy
from symgame.runtime.progress import Progress
from symgame.yahtzee.anchors import Anchors
from symgame.yahtzee.cards import EMPTY, Card, complete
from symgame.yahtzee.reading import DICE, REROLLS
from symgame.yahtzee.rules import Rules, read_rules

_TURN = 6 ** (DICE * (REROLLS + 1))


def exact_value(
    rules: str | Rules = "official", card: Card = EMPTY, *, progress: bool = True
) -> sympy.Rational:
    """Return the best expected score as a `sympy.Rational`; from a card, its future points.

    >>> exact_value("plain", Card(open=["chance"]))
    70/3
    """
    from symgame.yahtzee import cores
    from symgame.yahtzee.limbs import BITS, exact_points

    rules = read_rules(rules)
    anchors = Anchors(rules, complete(card, rules))
    most = int(anchors.spans.future.max())
    following = np.zeros((len(anchors.stages[0]), 1), dtype=np.int64)
    with Progress("solving exactly", anchors.size, "anchors", progress) as bar:
        for left in range(1, anchors.turns + 1):
            limbs = range(0, (most * _TURN**left).bit_length(), BITS)
            point = np.array(
                [(_TURN ** (left - 1) >> shift) % 2**BITS for shift in limbs], np.int64
            )
            values = np.zeros((len(anchors.stages[left]), len(limbs)), dtype=np.int64)
            arrays = anchors.graph, anchors.rank, point, following, values
            cores.run(exact_points, anchors.groups(left), *arrays, bar=bar, limbs=len(limbs))
            following = values
    numerator = sum(limb << (BITS * index) for index, limb in enumerate(following[0].tolist()))
    return to_sympy(Fraction(numerator, _TURN**anchors.turns))
