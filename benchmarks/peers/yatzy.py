"""Yahtzee's table by the yatzy-solver package, under the official rules."""

from yatzy_solver import Solver, Variant


def yahtzee():
    return Solver.build(Variant("american+forced-joker")).state_value("upper 0 | filled -")
