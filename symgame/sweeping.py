"""`sweep`: one game solved for every combination of some parameters."""

from __future__ import annotations

import functools
import inspect
import math
import pickle
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Executor, as_completed
from itertools import islice, product
from typing import Any, TypeAlias

import numpy as np

from symgame.distributions.distribution import Distribution, adopted
from symgame.distributions.outcomes import in_order
from symgame.errors import RulesError, SymgameError, TooLargeError
from symgame.methods.pickling import by_value
from symgame.numbers.reading import canonical, show
from symgame.runtime.options import read_limit
from symgame.runtime.progress import Progress
from symgame.solving import evaluate, solve
from symgame.tables.table import Table

Measures: TypeAlias = Mapping[str, Callable[[Any], Any]]

MAX_POINTS = 1_000_000

_NAMED = 3  # failures in the warning


class FailedPoint(SymgameError):
    """Stands for the value at a point that raised an error; `details` has all of that error."""

    details = ""


def sweep(
    make_game: Callable[..., Any],
    grid: Mapping[str, Any],
    *,
    measures: Measures | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> Table:
    """Return the value of `make_game(**point)` at each point of `{parameter: values}`.

    `options` go to `solve`, or to `evaluate` if there is a `strategy` among them. Points are
    solved in this process, or on any `concurrent.futures` executor, such as Dask's
    `client.get_executor()`. A point that fails has its error for a value, and gives a warning.
    `measures` maps the names of further columns to functions of each point's solution.
    If `make_game` returns a distribution, the measures get that, and the value is its mean; with
    measures, one that has no mean has the value `None`. With `players=`, the columns "player 0",
    "player 1" and so on take the place of "value".

    >>> from symgame.games import pig
    >>> sweep(pig, {"goal": [2, 3]}).rows
    ((2, 6/7), (3, 36/43))
    >>> sweep(pig, {"goal": [2]}, measures={"turns": lambda best: best.visits()[pig()]}).rows
    ((2, 6/7, 6/5),)
    """
    table = sweep_quietly(make_game, grid, executor, options, measures)
    faults = ([cell for cell in row if isinstance(cell, FailedPoint)] for row in table)
    if failed := [str(cells[0]) for cells in faults if cells]:
        more = [f"... and {len(failed) - _NAMED:,} more."] * (len(failed) > _NAMED)
        lines = [f"{len(failed):,} of {len(table):,} points failed.", *failed[:_NAMED], *more]
        warnings.warn("\n".join(lines), RuntimeWarning, stacklevel=2)
    return table


def sweep_quietly(
    make_game: Callable[..., Any],
    grid: Mapping[str, Any],
    executor: Executor | None,
    options: Mapping[str, Any],
    measures: Measures | None = None,
) -> Table:
    """Do as `sweep` does, and leave it to the caller to report the points that failed."""
    axes = _read_grid(grid)
    measures = _read_measures(measures, axes)
    job = _Job(make_game, _read_options(options) | {"progress": False}, measures)
    job.check(axes)
    if executor is not None and not callable(getattr(executor, "submit", None)):
        raise RulesError(
            f"{show(executor)} is not an executor.",
            "Give one of concurrent.futures, such as ProcessPoolExecutor(4).",
        )
    if hasattr(executor, "get_executor"):  # a Dask client, whose own futures are of another kind
        executor = executor.get_executor()  # type: ignore[union-attr]
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    results: list[Any] = [None] * len(points)
    done = enumerate(map(job, points)) if executor is None else _submit(executor, job, points)
    with Progress("sweeping", len(points), "points", options.get("progress", True)) as bar:
        for place, result in done:
            results[place] = result
            bar.advance()
    players = max((len(value) for value, *_ in results if type(value) is tuple), default=0)
    rows = [
        (*point.values(), *_cells(value, players), *more)
        for point, (value, *more) in zip(points, results, strict=True)
    ]
    values = [f"player {player}" for player in range(players)] or ["value"]
    return Table((*axes, *values, *measures), rows, labels=axes)


def _cells(value: Any, players: int) -> Sequence[Any]:
    """Return a point's cells in the columns of so many players, if the sweep has any."""
    if isinstance(value, FailedPoint):
        return [value] * max(players, 1)
    own = value if type(value) is tuple else (value,)
    return [*own, *[None] * (players - len(own))]


def _submit(
    executor: Executor, job: _Job, points: Sequence[dict[str, Any]]
) -> Iterator[tuple[int, Any]]:
    futures = {}
    try:
        # Games tend to grow along a grid, and the largest should not be the last to start.
        for place in reversed(range(len(points))):
            futures[executor.submit(job, points[place])] = place
        for future in as_completed(futures):
            place = futures[future]
            try:
                result = future.result()
            except (Exception, CancelledError) as error:  # such as a worker that died
                result = job.failed(points[place], error)
            yield place, result
    finally:
        for future in futures:
            future.cancel()


class _Job:
    """Solves one point. It travels by value, so lambdas and a notebook's games can come along."""

    def __init__(
        self, make_game: Callable[..., Any], options: dict[str, Any], measures: Measures
    ) -> None:
        self._make_game, self._options, self._measures = make_game, options, measures

    def check(self, names: Iterable[str]) -> None:
        """Refuse parameters that would fail at every point."""
        if not callable(self._make_game):
            raise RulesError(
                f"{show(self._make_game)} cannot make a game from parameters.",
                "Give the rules themselves, as in sweep(pig, ...), or a function that calls them.",
            )
        try:
            signature = inspect.signature(self._make_game)
            signature.bind(**dict.fromkeys(names))
        except TypeError as error:
            raise RulesError(
                f"The grid does not fit the game: {error}.",
                f"It takes {', '.join(signature.parameters) or 'no arguments'}.",
            ) from None
        except ValueError:  # there is no signature to check
            pass

    def __call__(self, point: Mapping[str, Any]) -> list[Any]:
        # Floats are read first, so that arithmetic on them in `make_game` adds no noise.
        read = {name: canonical(x) if isinstance(x, float) else x for name, x in point.items()}
        try:
            solution, value = self._judge(adopted(self._make_game(**read)))
            cells = [value]
        except Exception as error:
            return self.failed(point, error)
        for name, measure in self._measures.items():
            try:
                cells.append(measure(solution))
            except Exception as error:
                cells.append(_failure(point, error, f", in the measure {name!r}"))
        return cells

    def _judge(self, made: Any) -> tuple[Any, Any]:
        """Return what the measures are given, and the value."""
        if not isinstance(made, Distribution):
            judge: Any = evaluate if "strategy" in self._options else solve
            return (solution := judge(made, **self._options)), solution.value
        if unused := sorted(self._options.keys() - {"exact", "max_states", "progress"}):
            raise RulesError(
                f"A distribution takes no {unused[0]}.", "Roll it in a @game function."
            )
        try:
            return made, made.mean if self._options.get("exact", True) else float(made.mean)
        except SymgameError:
            if not self._measures:
                raise
            return made, None

    def failed(self, point: Mapping[str, Any], error: BaseException) -> list[Any]:
        """Return the cells of a point that has no solution."""
        return [_failure(point, error)] * (1 + len(self._measures))

    @functools.cached_property
    def _packed(self) -> bytes:
        """Made once for all the points, since a strategy may hold a large solution."""
        return by_value((self._make_game, self._options, self._measures))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self._packed,)


def _unpack(packed: bytes) -> _Job:
    return _Job(*pickle.loads(packed))


def _failure(point: Mapping[str, Any], error: BaseException, part: str = "") -> FailedPoint:
    """Keep only text: an error may hold a whole game, or be unable to leave its process."""
    where = ", ".join(f"{name}={show(value)}" for name, value in point.items()) + part
    text = "\n".join([f"{type(error).__name__}: {error}", *getattr(error, "__notes__", ())])
    failure = FailedPoint(f"Failed at {where}: {text.splitlines()[0]}")
    failure.details = f"Failed at {where}: {text}"
    return failure


def _read_measures(measures: object, parameters: Iterable[str]) -> Measures:
    if measures is None:
        return {}
    if not isinstance(measures, Mapping) or not all(
        isinstance(name, str) and callable(measure) for name, measure in measures.items()
    ):
        raise RulesError(
            f"{show(measures)} does not map names of columns to functions of a solution.",
            "Write it as in measures={'steps': lambda s: s.distribution('steps', up_to=0).mean}.",
        )
    for name in measures:
        if name in ("value", *parameters) or re.fullmatch(r"player \d+", name):
            raise RulesError(f"There is a column {name!r} already.", "Rename that measure.")
    return dict(measures)


def _read_options(options: Mapping[str, Any]) -> dict[str, Any]:
    judge: Any = evaluate if "strategy" in options else solve
    known = list(inspect.signature(judge).parameters)[1:]
    for name in options:
        if name not in known:
            raise RulesError(
                f"sweep has no option {name!r}.",
                f"The options of {judge.__name__} are {', '.join(known)}. "
                f"A fixed argument of the game goes in the grid, as in {{{name!r}: [...]}}.",
            )
    if "max_states" in options:
        read_limit(options["max_states"])
    return dict(options)


def _read_grid(grid: object) -> dict[str, list[Any]]:
    if not isinstance(grid, Mapping) or not all(isinstance(name, str) for name in grid):
        raise RulesError(
            f"{show(grid)} does not map names of parameters to their values.",
            "Write it as in {'goal': range(1, 21)}.",
        )
    if "value" in grid:
        raise RulesError(
            "A parameter cannot be named value, which is the column of the results.",
            "Rename it with a function, as in lambda prize: game(value=prize).",
        )
    axes = {}
    for name, values in grid.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            values = [values]
        listed = list(islice(values, MAX_POINTS + 1))
        if not listed:
            raise RulesError(f"The grid has no values for {name}.")
        axes[name] = in_order(listed) if isinstance(values, set | frozenset) else listed
    if math.prod(map(len, axes.values())) > MAX_POINTS:
        raise TooLargeError(f"The grid has more than {MAX_POINTS:,} points.", "Take fewer values.")
    return {name: list(map(_without_numpy, values)) for name, values in axes.items()}


def _without_numpy(value: Any) -> Any:
    if isinstance(value, np.floating):
        return float(str(value))  # widening float32's 0.1 would give 0.10000000149
    return value.item() if isinstance(value, np.generic) else value
