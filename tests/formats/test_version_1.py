"""Files of format version 1 must load for ever. Never write these samples again."""

import enum
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import problems
import pytest
from sympy import CRootOf, Function, IndexedBase, Rational, Symbol, cancel, exp, oo, pi, sqrt

from symgame import MIN, evaluate, explore, load, solve, with_horizon, with_utility
from symgame.games import coins, pig, solitaire_pig

SAMPLES = Path(__file__).with_name("version_1")
p = Symbol("p")


class Suit(enum.Enum):
    HEARTS = "h"


class Size(enum.IntEnum):
    SMALL = 1


class Card(NamedTuple):
    rank: int
    suit: Suit


@dataclass(frozen=True)
class Hand:
    cards: frozenset


EVERY_KIND = (
    *(None, True, -7, 10**30, Fraction(1, 3), 0.1, -oo, "é", ()),
    *(Hand(frozenset({Card(2, Suit.HEARTS)})), Size.SMALL, pig(1), 1 - pig(goal=3)),
    *(Symbol("q", positive=True) ** 2 + pi * exp(p), sqrt(2), CRootOf(p**5 - p - 1, 0)),
    *(Function("u")(1), IndexedBase("u")[2]),
)


def proved(name):
    solution = load(SAMPLES / f"{name}.symgame")
    assert solution.verify()
    return solution


def test_fractions():
    best = proved("exact")
    assert best.value == evaluate(pig(goal=3), best.strategy).value == Rational(36, 43)
    assert best.moves(pig(0, 0, 2))["roll"] == Rational(5, 6) + Rational(7, 43) / 6


def test_floats():
    low, high = proved("float").bounds
    assert Rational(low) < Rational(36, 43) < Rational(high) < low + 1e-12


def test_a_known_opponent():
    reply = proved("opponent")
    assert reply.value == Rational(37584, 43681)
    assert evaluate(pig(goal=3), reply.strategy, lambda decision: "hold").value == reply.value


def test_given_play_that_never_ends():
    played = proved("infinite")
    assert played.value == -oo
    assert played.moves(problems.endless_grid(0, 1))["left"] == -1


def test_a_formula():
    # HHT comes before HTT: v = p + (1 - p) p v.
    assert cancel(proved("formula").value - p / (1 - p + p**2)) == 0


def test_regions():
    low, high = proved("regions").regions
    assert (low.high, high.low) == (Rational(10, 11), Rational(10, 11))
    assert cancel(low.value - (11 * p - 10) / (p - 1)) == 0


def test_regions_with_an_irrational_end():
    sure, gamble = proved("algebraic").regions
    assert (sure.value, sure.high, gamble.value) == (1, CRootOf(p**3 + p - 1, 0), p**3 + p)


def test_transformed_positions():
    best = proved("transformed")
    start = with_utility(with_horizon(solitaire_pig(goal=3), 2), lambda turns: turns <= 1, MIN, 2)
    assert best[start] == best[solitaire_pig()] == solve(start).value
    assert best.moves(solitaire_pig(0, 2), total=0, steps_left=1)["roll"] == 1


def test_a_graph():
    graph = load(SAMPLES / "graph.symgame")
    assert graph.graph.pop("every kind") == EVERY_KIND
    assert nx.utils.graphs_equal(graph, explore(coins(2, goal=2)))


@pytest.mark.parametrize("path", sorted(SAMPLES.iterdir()), ids=lambda path: path.stem)
def test_each_sample_is_of_version_1(path):
    assert path.read_text().startswith('{"format":"symgame","version":1,')


def test_the_example_in_the_manual(tmp_path):
    manual = (SAMPLES.parents[2] / "docs" / "files.md").read_text(encoding="utf-8")
    (tmp_path / "file").write_text(manual.partition("```text")[2].partition("```")[0])
    best = load(tmp_path / "file")
    assert best.verify() and best.moves(best.decisions()[0].state) == {
        "toss": Rational(3, 2),
        "take": 1,
    }
