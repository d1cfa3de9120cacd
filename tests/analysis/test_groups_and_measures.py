"""`mistakes(group_by=)` and `sweep(measures=)`."""

from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import problems
import pytest
from sympy import Rational, oo

from symgame import RulesError, SymgameError, evaluate, plot, solve, sweep, uniform
from symgame.games import pig


@pytest.mark.parametrize("exact", [True, False])
def test_groups_add_up_their_mistakes_to_the_whole_loss(exact):
    best = solve(pig(goal=10), exact=exact)
    visits, costs = Counter(), Counter()
    for decision, *_, count, cost in best.mistakes(uniform).rows:
        visits[decision.state.pot // 3] += count
        costs[decision.state.pot // 3] += cost
    groups = best.mistakes(uniform, group_by=lambda d: d.state.pot // 3)
    same = (lambda x: x) if exact else pytest.approx
    assert groups.columns == ("group", "visits", "cost")
    assert groups.rows == tuple((x, same(visits[x]), same(y)) for x, y in costs.most_common())
    lost = best.value - evaluate(pig(goal=10), uniform, best.strategy, exact=exact).value
    assert sum(groups["cost"]) == same(lost)


def test_a_group_may_stall_and_best_play_has_no_groups():
    best = solve(problems.gambler(2, goal=4))
    assert best.mistakes(lambda d: 0, group_by=lambda d: "all").rows == (("all", oo, best.value),)
    assert best.mistakes(best.strategy, group_by=lambda d: "all").rows == ()


def test_a_bad_group_by_is_named():
    best = solve(pig(goal=6))
    with pytest.raises(RulesError, match="group_by must be a function"):
        best.mistakes(uniform, group_by="pot")
    with pytest.raises(ZeroDivisionError, match="At the decision pig"):
        best.mistakes(uniform, group_by=lambda d: 1 / d.state.you)


def test_measures_are_further_columns_in_any_process():
    measures = {"rolls": lambda best: best.distribution("steps", up_to=0).mean}
    table = sweep(pig, {"goal": [2, 3]}, measures=measures)
    assert table.columns == ("goal", "value", "rolls")
    assert table.rows[0] == (2, Rational(6, 7), Rational(6, 5))  # until a face is not 1
    with ProcessPoolExecutor(1) as executor:
        assert sweep(pig, {"goal": [2, 3]}, measures=measures, executor=executor) == table
    assert [line.get_ydata()[0] for line in plot(table).lines] == pytest.approx([6 / 7, 1.2])


def test_a_measure_that_raises_fails_only_its_cell():
    measures = {"odd": lambda best: 1 // (best.value.q - 7), "one": lambda best: 1}
    with pytest.warns(RuntimeWarning, match="(?s)1 of 2 points.*goal=2, in the measure 'odd'"):
        first, second = sweep(pig, {"goal": [2, 3]}, measures=measures).rows
    assert isinstance(first[2], SymgameError)
    assert (first[1], first[3], second) == (Rational(6, 7), 1, (3, Rational(36, 43), 0, 1))


@pytest.mark.parametrize("measures", [[len], {"x": 1}, {1: len}, {"value": len}, {"goal": len}])
def test_bad_measures_are_refused(measures):
    with pytest.raises(RulesError, match=r"functions of a solution|column"):
        sweep(pig, {"goal": [2]}, measures=measures)
