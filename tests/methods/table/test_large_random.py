"""The depth-first solver on tiny games with stalls, infinities, discounts and seat changes."""

from contextlib import suppress

import pytest
from brute_force import brute_force
from by_positions import as_rules, as_table
from random_games import EXAMPLES, FAMILIES, random_game

from symgame import EndlessPlayError, evaluate, purify, solve, uniform


def check(graph, by_brute_force):
    start = as_rules(graph)(0)
    try:
        exact = solve(start)
    except EndlessPlayError:
        with pytest.raises(EndlessPlayError):
            as_table(start)
        return False
    table = as_table(start)
    truth = brute_force(graph)[0][0] if by_brute_force else exact.value
    assert table.bounds[0] <= truth <= table.bounds[1]
    assert table.bounds == pytest.approx((float(truth),) * 2, abs=1e-9)
    assert table.verify() and table.verify(sample=2)
    assert evaluate(start, purify(table.strategy)).value == exact.value
    for decision in exact.decisions():
        where = decision.state, *decision.seen
        assert table.best(*where) == exact.best(*where)
        worths = {move: float(worth) for move, worth in exact.moves(*where).items()}
        assert table.moves(*where) == pytest.approx(worths, abs=1e-9)
    check_play(start, table, exact)
    return True


def check_play(start, table, exact):
    """The forward pass follows the table's own strategy, and a given one is solved as a table."""
    visits = evaluate(start, table.strategy).visits()
    assert dict(table.visits()) == pytest.approx({key: float(x) for key, x in visits.items()})
    costs = [sum(map(float, x.mistakes(uniform)["cost"])) for x in (table, exact)]
    assert costs[0] == pytest.approx(costs[1], abs=1e-9)
    with suppress(EndlessPlayError):
        truth = evaluate(start, uniform).value
        low, high = (played := as_table(start, strategy=uniform)).bounds
        assert low <= truth <= high and played.verify()


def check_family(family, seeds, size):
    clear = 0
    for seed in seeds:
        try:
            clear += check(random_game(seed, family, size), size <= 3)
        except Exception as error:
            error.add_note(f"random_game({seed}, {family!r}, {size})")
            raise
    assert clear > len(seeds) / 4


@pytest.mark.parametrize("family", FAMILIES)
def test_a_table_agrees_with_trying_all_pure_strategies(family):
    check_family(family, range(8 * EXAMPLES), 3)


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_a_table_agrees_with_exact_values_in_larger_games(family):
    check_family(family, range(100, 100 + 25 * EXAMPLES), 9)
