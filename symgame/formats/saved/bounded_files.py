"""A solution with `within=` in a file: the explored part of its game, and the promise for that.

Loading narrows the bounds again, which gives the same ones.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from symgame.errors import FormatError
from symgame.formats.saved.codec import decode_number, encode_number
from symgame.formats.saved.envelope import RecordReader, misplaced, pick
from symgame.formats.saved.game_reader import SavedModel
from symgame.formats.saved.game_writer import GameWriter, Row
from symgame.methods.answers import FREE, Question
from symgame.methods.bounded.answers import BoundedAnswers
from symgame.methods.table.lookups import CUT_OFF
from symgame.models.model import Node
from symgame.models.played import Played
from symgame.numbers.counts import read_tolerance
from symgame.numbers.reading import show, to_float
from symgame.runtime.options import Options


class _PartWriter(GameWriter):
    """Writes a position at the frontier with what it offers, but not where that leads."""

    def _rows(self) -> Iterator[tuple[Node, Row]]:
        for node, row in super()._rows():
            if row[0] is CUT_OFF:
                spec = self._model.spec(node)
                row = spec, [None] * len(spec.labels), [None] * len(spec.labels)
            yield node, row


def bounded_lines(answers: BoundedAnswers) -> Iterator[str]:
    """Return the lines that save all that has been explored, and what tables look through."""
    model, promised, game = answers.parts.model, answers.parts.promised, answers.held_graph()
    writer = _PartWriter(replace(game, options=Options(len(game))))  # with no room for detours
    ranges = {
        writer.address(index)[0]: promised.range_at(node)
        for index, node in enumerate(game.nodes)
        if model.is_position(node) and not answers.promise.constant
    }
    records = [["range", number, *map(encode_number, ends)] for number, ends in ranges.items()]
    return writer.lines(
        "bounds",
        [*records, ["worth", encode_number(answers.value)]],
        tolerance=encode_number(answers.parts.search.tolerance),
        within=answers.promise.constant and [*map(encode_number, answers.promise.constant)],
    )


def read_bounded(records: RecordReader, options: Options) -> BoundedAnswers:
    """Return the solution that a file holds."""
    header = records.header
    model, worth = SavedModel(records), None
    ranges: dict[Node, tuple[Any, Any]] = {}
    for record in records.values():
        match record:
            case ["range", number, low, high]:
                state = model.state(pick(model.keys, number, "node"))
                ranges[state] = decode_number(low), decode_number(high)
            case ["worth", number] if worth is None:
                worth = decode_number(number)
            case _:
                raise misplaced(record)
    ends = header.get("within")
    within = tuple(map(decode_number, ends)) if type(ends) is list else lambda at: ranges[at]
    played, tolerance = model.played(), read_tolerance(decode_number(header.get("tolerance")))
    strategies = played.strategies if isinstance(played, Played) else FREE
    question = Question(model, options, *strategies, tolerance=tolerance, within=within)
    frontier = {row.state for row in model.graph.values() if {*row.targets} == {None}}
    answers = BoundedAnswers(question, frontier)
    value, gap = to_float(answers.value), 2 * float(tolerance or 0) + 1e-15  # machines round apart
    if worth is None or not math.isclose(value, to_float(worth), rel_tol=gap, abs_tol=gap):
        raise FormatError(f"The file's game is worth {show(answers.value)}, not {show(worth)}.")
    return answers
