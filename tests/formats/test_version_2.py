"""Format 2 has floats as fractions, lists as tuples, and in tables an `IntEnum` as its integer."""

import pickle
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import pytest
from by_positions import as_table
from sympy import Rational

from symgame import choose, flip, game, load, roll, save, solve

SAMPLES = Path(__file__).parent / "version_2"


class Side(IntEnum):
    A = 0
    B = 1


class P(NamedTuple):
    x: int


class Q(NamedTuple):
    x: int


@game
def w(p=P(0), s=Side.A, *, risk=0.1, steps=[1, 2, 3]):  # noqa: B006, B008
    if p.x >= 12:
        return s is Side.A
    return w(P(p.x + roll(steps) + choose([0, 1, 2, 3])), Side(1 - s) if flip(risk) else s)


@game
def v(x=0.0, s=Side.A, *, t={0.1: [1, 2]}):  # noqa: B006
    return x + s if x >= 1 else v(x + choose([0.1, 0.3]), Side(1 - s))


def test_a_solution_with_floats_matches_its_rules():
    loaded = load(SAMPLES / "floats.symgame", game=v())
    assert loaded.value == loaded[v(0.3, Side.B)] == loaded.moves(v())[0.1] == Rational(21, 10)
    assert loaded.verify()


def test_a_table_with_records_matches_its_rules():
    loaded, best = load(SAMPLES / "records.symgame", game=w()), solve(w())
    assert loaded[w(P(5), Side.B)] == pytest.approx(float(best[w(P(5), Side.B)]))
    assert loaded.value == pytest.approx(float(best.value)) and loaded.verify()


@game
def told(x=None):
    if x is None:
        return told([P(3), Q(3), 1, Side.B, 3 * 0.1][roll(range(5))])
    return [P, Q, int, Side].index(type(x)) if x != 0.3 else 9


def test_a_table_keeps_equal_arguments_of_two_classes_apart(tmp_path):
    table = as_table(told())
    save(table, tmp_path / "told.table", table=True)
    for copy in load(tmp_path / "told.table", game=told()), pickle.loads(pickle.dumps(table)):
        assert [copy[told(x)] for x in (P(3), Q(3), 1, Side.B, 0.3)] == [0, 1, 2, 3, 9]
        assert copy.verify()
