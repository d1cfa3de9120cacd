"""The three methods: what each sweeps, and when it stops."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from symgame.models.any_game import model_of
from symgame.models.model import Game
from symgame.models.played import Played, no_strategy
from symgame.numbers.reading import Number
from symgame.rules.specs import CHOICE
from symgame.rules.strategies import Strategy
from symgame.runtime.options import MAX_STATES
from symgame.runtime.tracebacks import short_traceback
from symgame.textbook.sweeper import PositionValues, Sweeper, change_between

_TOLERANCE = 1e-9
_MAX_SWEEPS = 10_000


class Iterate(NamedTuple):
    """The `values` by position so far, a `strategy`, and the largest `change` since the last.

    >>> from symgame.games import pig
    >>> first = next(value_iteration(pig(goal=2)))
    >>> first.values[pig()], first.change
    (1, 1)
    """

    values: Mapping[Any, Any]
    strategy: Strategy
    change: Number


@short_traceback
def policy_evaluation(
    game: Game,
    strategy: Strategy | None = None,
    *,
    tolerance: Number = _TOLERANCE,
    exact: bool = True,
    max_sweeps: int = _MAX_SWEEPS,
    max_states: int | None = MAX_STATES,
) -> Iterator[Iterate]:
    """Yield the values of a strategy after each sweep, until the change is below `tolerance`.

    >>> from symgame import games, uniform
    >>> *_, last = policy_evaluation(games.coins(2, goal=2), uniform)
    >>> last.values[games.coins(2)], last.change
    (13/32, 0)
    """
    given = no_strategy if strategy is None else strategy
    model = Played.of(model_of(game, exact), given, None)
    sweeper = Sweeper(model, tolerance, max_sweeps, max_states)
    values = sweeper.first_values()
    return (
        Iterate(
            PositionValues(sweeper, values.copy().__getitem__), given, sweeper.as_result(change)
        )
        for change in sweeper.sweep_until_stable(values, sweeper.positions)
    )


@short_traceback
def value_iteration(
    game: Game,
    by_component: bool = False,
    *,
    tolerance: Number = _TOLERANCE,
    exact: bool = True,
    max_sweeps: int = _MAX_SWEEPS,
    max_states: int | None = MAX_STATES,
) -> Iterator[Iterate]:
    """Yield the values after each sweep, with the strategy that is greedy for them.

    With `by_component`, each sweep is of one strongly connected component, from the end of the
    game back, and the next component begins when the change is below `tolerance`.

    >>> from symgame.games import pig
    >>> *_, last = value_iteration(pig(goal=10), by_component=True, exact=False)
    >>> round(last.values[pig()], 6)
    0.709424
    """
    sweeper = Sweeper(model_of(game, exact), tolerance, max_sweeps, max_states)
    return _value_iteration(sweeper, sweeper.components() if by_component else [sweeper.positions])


def _value_iteration(sweeper: Sweeper, parts: list[list[int]]) -> Iterator[Iterate]:
    first, values = sweeper.first_values(), sweeper.first_values()
    ranks = {node: rank for rank, part in enumerate(parts) for node in part}

    def snapshot(rank: int) -> Callable[[int], Any]:
        # Earlier parts will not change again and later ones have not begun, so one is copied.
        now = {node: values[node] for node in parts[rank]}
        return lambda n: now[n] if n in now else (values if ranks[n] < rank else first)[n]

    for rank, part in enumerate(parts):
        for change in sweeper.sweep_until_stable(values, part):
            value_at = snapshot(rank)
            greedy = sweeper.strategy(lambda node, at=value_at: sweeper.greedy(node, at))  # type: ignore[misc]
            yield Iterate(PositionValues(sweeper, value_at), greedy, sweeper.as_result(change))


@short_traceback
def policy_iteration(
    game: Game,
    *,
    tolerance: Number = _TOLERANCE,
    exact: bool = True,
    max_sweeps: int = _MAX_SWEEPS,
    max_states: int | None = MAX_STATES,
) -> Iterator[Iterate]:
    """Yield each strategy with its values, from the random one until no move is better.

    Each evaluation starts from the last values, and `change` is since those.

    >>> from symgame.games import coins
    >>> [iterate.values[coins(2)] for iterate in policy_iteration(coins(2, goal=2))]
    [13/32, 1/2, 1/2]
    """
    return _policy_iteration(Sweeper(model_of(game, exact), tolerance, max_sweeps, max_states))


def _policy_iteration(sweeper: Sweeper) -> Iterator[Iterate]:
    values = sweeper.first_values()
    choices = [node for node, kind in enumerate(sweeper.kinds) if kind == CHOICE]
    policy = {node: list(range(len(sweeper.edges[node]))) for node in choices}
    for count in range(sweeper.max_sweeps):
        before = values.copy()
        for _ in sweeper.sweep_until_stable(values, sweeper.positions, policy):
            pass
        change = max(change_between(before[node], values[node]) for node in sweeper.positions)
        strategy = sweeper.strategy(policy.copy().__getitem__)
        yield Iterate(
            PositionValues(sweeper, values.copy().__getitem__), strategy, sweeper.as_result(change)
        )
        stable = True
        for node in choices:
            best = sweeper.backup(node, values)
            # Switching for less than the values are good to could go on for ever.
            gain = change_between(best, sweeper.backup(node, values, policy))
            if gain >= sweeper.tolerance or (gain and not count):
                policy[node], stable = sweeper.best_moves(node, values), False
        if stable and change < sweeper.tolerance:
            return
    raise sweeper.not_converged("the strategy still changes")
