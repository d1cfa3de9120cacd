"""Analyses follow the chances of a result's policy, which need not be equal."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction

import pytest

from symgame import MIN, Solution, choose, flip, game, solve
from symgame.methods.total.answers import NodeAnswers


@game
def bet(kind=None):
    if kind is None:
        return bet(choose(["safe", "bold"], by=MIN))
    return 1 if kind == "safe" else choose([0, 2]) * flip()


def mixed(exact=True):
    """Both bets are worth 1. Be bold three times in four."""
    result = solve(bet(), exact=exact)._answers.main
    first = {0: Fraction(1, 4), 1: Fraction(3, 4)}
    return Solution(
        NodeAnswers(replace(result, policy=lambda node: result.policy(node) if node else first))
    )


@pytest.mark.parametrize("exact", [True, False])
def test_distributions_visits_and_mistakes(exact):
    solution = mixed(exact)
    assert {x: 8 * float(p) for x, p in solution.distribution().items()} == {0: 3, 1: 2, 2: 3}
    assert float(solution.visits()[bet("bold")]) == 0.75
    [(*_, loss, visits, cost)] = solution.mistakes(lambda decision: 0, player=0).rows
    assert (float(loss), float(visits), float(cost)) == (1, 0.75, 0.75)


def test_plays():
    solution = mixed()
    first_moves = Counter(solution.play(rng=seed).rows[0][3] for seed in range(400))
    assert 270 < first_moves["bold"] < 330
