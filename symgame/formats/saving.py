"""`save` and `load`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import networkx as nx

from symgame.api.solution import Solution
from symgame.errors import FormatError
from symgame.formats.game_reader import SavedModel
from symgame.formats.game_writer import GameWriter
from symgame.formats.graph_files import graph_lines, read_graph
from symgame.formats.lines import FilePath, reading, write_lines
from symgame.formats.numeric_values import (
    MAX_DIGITS,
    Entry,
    SavedFloats,
    SavedRationals,
    float_entries,
    rational_entries,
)
from symgame.formats.records import Records, framed, misplaced, pick
from symgame.graphs.arrays import Arrays
from symgame.graphs.explorer import explore_arrays, sparing_collector
from symgame.graphs.limits import MAX_STATES, read_limit
from symgame.rules.menus import HIGH, LOW
from symgame.solvers.solving import RationalValues, RoundedValues
from symgame.values.numbers import show
from symgame.values.progress import Progress


def save(solution_or_graph: Any, path: FilePath, *, max_digits: int = MAX_DIGITS) -> None:
    """Write a solution or a graph to a text file, exactly.

    Whatever goes wrong, a file that is already there stays whole. `max_digits` limits the
    length of all a solution's fractions together.

    >>> import pathlib, tempfile
    >>> from symgame import games, solve
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "pig.symgame")
    >>> save(solve(games.pig(goal=2)), path)
    >>> path.read_text().count('"6/7"')
    1
    >>> folder.cleanup()
    """
    try:
        with sparing_collector():
            if isinstance(solution_or_graph, Solution):
                with solution_or_graph._lock:
                    write_lines(path, _solution_lines(solution_or_graph, max_digits))
            elif isinstance(solution_or_graph, nx.Graph):
                write_lines(path, graph_lines(solution_or_graph))
            else:
                raise FormatError(
                    f"{show(solution_or_graph)} is neither a solution nor a graph.",
                    "Write save(solve(game), path) or save(explore(game), path).",
                )
    except RecursionError:
        raise FormatError("A state or a move is nested too deeply to be saved.") from None


def _solution_lines(solution: Solution, max_digits: int) -> Iterator[str]:
    values, atlas = solution._values, solution._atlas
    game = GameWriter(values.arrays, atlas.max_states)
    if isinstance(values, RoundedValues):
        numbers, entries = "float", float_entries(values)
    else:
        assert isinstance(values, RationalValues)
        numbers, entries = "exact", rational_entries(values, max_digits)
    header = {"holds": "solution", "numbers": numbers, **game.header()}
    with Progress("saving", unit="lines", wanted=atlas.progress) as bar:
        for line in framed(header, game.records(), _value_records(game, entries)):
            yield line
            bar.advance()


def _value_records(game: GameWriter, entries: Iterable[tuple[int, Entry]]) -> Iterator[Any]:
    for place, (value, best, strategy) in entries:
        moves = (list(best), list(strategy)) if best else ()
        yield ["value", *game.address(place), value, *moves]


def load(path: FilePath, *, max_states: int = MAX_STATES, progress: bool = True) -> Any:
    """Return the solution or the graph that `save` wrote. No code in the file is run.

    A loaded solution matches positions by name and arguments, and knows only those in the
    file. Its values are as stored: `verify()` proves them.

    >>> import pathlib, tempfile
    >>> from symgame import games, solve
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "pig.symgame")
    >>> save(solve(games.pig(goal=10)), path)
    >>> best = load(path)
    >>> best.value, best.best(games.pig(0, 0, 4)), best.verify()
    (7776/10961, ('roll',), True)
    >>> folder.cleanup()
    """
    limit = read_limit(max_states)
    with reading(path) as lines, sparing_collector():
        try:
            records = Records(lines, limit)
            match records.header:
                case {"holds": "graph"}:
                    return read_graph(records)
                case {"holds": "solution", "numbers": "exact" | "float"}:
                    return _read_solution(records, limit, progress)
            raise FormatError("The header does not say what the file holds.")
        except RecursionError:
            raise FormatError("The line is nested too deeply.") from None


def _read_solution(records: Records, max_states: int, progress: bool) -> Solution:
    numbers = records.header["numbers"]
    model = SavedModel(records, exact=numbers != "float")
    arrays = explore_arrays(model.played(), None, max_states, progress)
    if arrays.is_symbolic:
        raise FormatError("The game has formulas in it, but the header says that it has none.")
    kind = SavedFloats if numbers == "float" else SavedRationals
    entries = _read_entries(records.values(), model, arrays, kind.read)
    return Solution(kind(arrays, entries, progress), max_states, progress)


def _read_entries(
    records: Iterable[Any], model: SavedModel, arrays: Arrays, read: Callable[[Any], Any]
) -> list[Entry]:
    entries: list[Any] = [None] * len(arrays)
    for record in records:
        match record:
            case ["value", number, 0 | 1 as seat, value, *moves]:
                place = arrays.index.get(model.played_node(pick(model.keys, number, "node"), seat))
            case _:
                raise misplaced(record)
        if place is None or entries[place] is not None:
            raise FormatError("This node is never played, or has a value already.")
        menu = arrays.menu_of(place)
        match moves:
            case [] if menu.kind not in (HIGH, LOW):
                entries[place] = Entry(read(value), (), ())
            case [[_, *_] as best, [_, *_] as strategy] if menu.kind in (HIGH, LOW):
                for move in best + strategy:
                    pick(menu.labels, move, "move")
                entries[place] = Entry(read(value), best, strategy)
            case _:
                raise FormatError("A choice, and only a choice, has best moves and a strategy.")
    if None in entries:
        raise FormatError(f"The file gives no value for {arrays.describe(entries.index(None))}.")
    return entries
