"""A solution in a file: its game, and then a value and moves for each node that was solved."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from symgame.errors import FormatError, TooLargeError
from symgame.exploring.explorer import explore_sparse
from symgame.exploring.sparse_game import SparseGame
from symgame.formats.saved import formula_values as formulas
from symgame.formats.saved.codec import decode_float, decode_rational, encode_float, encode_number
from symgame.formats.saved.envelope import RecordReader, misplaced, pick
from symgame.formats.saved.game_reader import SavedModel
from symgame.formats.saved.game_writer import GameWriter
from symgame.methods.average.answers import AverageAnswers
from symgame.methods.average.multichain import BIAS, DELAY, GAIN
from symgame.methods.average.solver import AverageResult, check_game, result_of_terms
from symgame.methods.ranges.answers import RangeAnswers
from symgame.methods.ranges.piecewise import PiecewiseValues
from symgame.methods.result import Arithmetic, Certificate, Result, uniform_over
from symgame.methods.total.answers import NodeAnswers
from symgame.methods.total.arithmetic import Floats, Rationals
from symgame.methods.total.numeric import ExactCertificate, FloatCertificate
from symgame.methods.total.symbolic import Formulas
from symgame.rules.specs import CHOICE
from symgame.runtime.options import Options
from symgame.runtime.progress import Progress

MAX_DIGITS = 500_000_000

_SAMPLES = 16
_IN_FLOATS = "Save a solution made with exact=False, or pass a larger max_digits."


class _SavedValue(NamedTuple):
    """One node's value, and at a choice the indices of its best moves and of the strategy's."""

    value: Any
    best: Sequence[int]
    strategy: Sequence[int]


def solution_lines(answers: NodeAnswers, max_digits: int) -> Iterator[str]:
    """Yield the lines that save a solution."""
    result = answers.listed()
    game, arithmetic, options = GameWriter(result.game), result.arithmetic, result.game.options

    def value_records(entries: Iterable[_SavedValue]) -> Iterator[Any]:
        for node, (value, best, strategy) in enumerate(entries):
            moves = (list(best), list(strategy)) if best else ()
            yield ["value", *game.address(node), value, *moves]

    records: Iterable[Any]
    if isinstance(result, AverageResult):
        records = value_records(_average_entries(result, max_digits))
        if isinstance(arithmetic, Formulas):
            records = chain([formulas.atoms_record(arithmetic.field)], records)
    elif isinstance(arithmetic, PiecewiseValues):
        records = formulas.piece_records(arithmetic, game.address)
    elif isinstance(arithmetic, Formulas):
        entries = _entries_of(result, lambda n: formulas.write_formula(result.value(n)))
        records = chain([formulas.atoms_record(arithmetic.field)], value_records(entries))
    elif isinstance(arithmetic, Floats):
        records = value_records(_entries_of(result, partial(_write_float, result)))
    else:
        with options.bar("valuing", len(result.game)) as bar:
            records = value_records(_rational_entries(result, max_digits, bar))
    holds = "average" if isinstance(result, AverageResult) else "solution"
    with options.bar("saving", unit="lines") as bar:
        for line in game.lines(holds, records, arithmetic.name):
            yield line
            bar.advance()


def _average_entries(result: AverageResult, max_digits: int) -> list[_SavedValue]:
    """Return entries whose values are a gain, a bias and a delay: exact, also for floats."""
    write = formulas.write_formula if result.game.is_symbolic else encode_number
    terms = [result.terms[level] for level in (GAIN, BIAS, DELAY)]
    entries, digits = [], 0
    for entry in _entries_of(result, lambda node: [write(term[node]) for term in terms]):
        if (digits := digits + sum(len(str(term)) for term in entry.value)) > max_digits:
            raise _too_long(max_digits, "Pass a larger max_digits.")
        entries.append(entry)
    return entries


def _rational_entries(result: Result, max_digits: int, bar: Progress) -> list[_SavedValue]:
    """Return each node's entry, ready for JSON; refuse early if the fractions are too long."""
    size = len(result.game)
    if len(encode_number(result.value(0))) * size > max_digits:
        digits = 0
        for i in reversed(range(_SAMPLES)):
            sample = result.value((2 * i + 1) * size // (2 * _SAMPLES))
            digits += len(encode_number(sample)) * size // _SAMPLES
            if digits > 2 * max_digits:
                raise _too_long(max_digits)
    assert isinstance(result.certificate, ExactCertificate)
    entries: list[Any] = [None] * size
    digits = 0
    # The claims give a cycle's values over one denominator, which is far quicker than one by one.
    for scale, scaled, best, strategy, _ in result.certificate.claims(result):
        for node, value in scaled.items():
            text = encode_number(value if scale == 1 or type(value) is float else value / scale)
            if (digits := digits + len(text)) > max_digits:
                raise _too_long(max_digits)
            entries[node] = _SavedValue(text, best.get(node, ()), strategy.get(node, ()))
        bar.advance(len(scaled))
    return entries


def _too_long(max_digits: int, advice: str = _IN_FLOATS) -> TooLargeError:
    return TooLargeError(
        f"The solution's exact values have more than {max_digits:,} digits in all.", advice
    )


def _entries_of(result: Result, write: Callable[[int], Any]) -> Iterator[_SavedValue]:
    """Yield each node's entry, with what `write` gives for the node as its value."""
    for node, kind in enumerate(result.game.kind.tolist()):
        moves = (result.best(node), list(result.policy(node))) if kind == CHOICE else ((), ())
        yield _SavedValue(write(node), *moves)


def _write_float(result: Result, node: int) -> list[Any]:
    """Return a node's float and the bound on its error, ready for JSON."""
    value = result.value(node)
    return [encode_float(value), encode_float(0 if math.isinf(value) else result.error(node))]


def _read_float(item: Any) -> tuple[float, float]:
    """Return a float and the bound on its error."""
    if type(item) is list and len(item) == 2:
        value, error = map(decode_float, item)
        # oo - oo would be a bound of nan, which the checker takes for no claim.
        if error == 0 or (error > 0 and math.isfinite(value)):
            return value, error
    raise FormatError("A float comes with its error, which is 0 or more, and 0 if it is infinite.")


def _read_terms(read: Callable[[Any], Any], item: Any) -> list[Any]:
    terms = list(map(read, item)) if type(item) is list else []
    if len(terms) != 3 or float in map(type, terms):
        raise FormatError("An average has a gain, a bias and a delay, all finite.")
    return terms


def read_solution(records: RecordReader, options: Options) -> NodeAnswers:
    """Return the solution that a file holds. Nothing is solved, or proved."""
    numbers, is_average = records.header["numbers"], records.header["holds"] == "average"
    model = SavedModel(records)
    game = explore_sparse(model.played(), options)
    if numbers != "pieces" and game.is_symbolic != (numbers == "formula"):
        raise FormatError("The header and the game disagree on whether it has formulas.")
    lines, node_of = records.values(), partial(model.solved_node, game)
    if numbers == "pieces":
        return RangeAnswers(formulas.read_pieces(lines, game, node_of))
    parts: tuple[Arithmetic, Certificate]
    read: Callable[[Any], Any]
    if numbers == "formula":
        atoms, arithmetic = formulas.read_atoms(lines), Formulas(game)
        parts, read = (arithmetic, arithmetic), formulas.formula_reader(arithmetic.field, atoms)
    elif numbers == "float" and not is_average:
        parts, read = (Floats(), FloatCertificate()), _read_float
    else:
        parts, read = (Rationals(), ExactCertificate()), decode_rational
    entries = _read_entries(
        lines, game, node_of, partial(_read_terms, read) if is_average else read
    )
    values, best, played = zip(*entries, strict=True)
    if not is_average:
        errors: Sequence[float] = [0.0] * len(game)
        if numbers == "float":
            values, errors = zip(*values, strict=True)
        columns = values.__getitem__, best.__getitem__, uniform_over(played.__getitem__)
        return NodeAnswers(Result(game, parts[0], *columns, parts[1], error=errors.__getitem__))
    check_game(game)
    terms = list(map(list, zip(*values, strict=True)))
    return AverageAnswers(
        result_of_terms(game, parts[0], terms, best.__getitem__, played.__getitem__)
    )


def _read_entries(
    records: Iterable[Any],
    game: SparseGame,
    node_of: Callable[[Any, Any], int],
    read: Callable[[Any], Any],
) -> list[_SavedValue]:
    entries: list[Any] = [None] * len(game)
    for record in records:
        if len(record) < 4 or record[0] != "value":
            raise misplaced(record)
        _, number, seat, value, *moves = record
        node = node_of(number, seat)
        if entries[node] is not None:
            raise FormatError("This node has a value already.")
        spec = game.spec_of(node)
        match moves:
            case [] if spec.kind != CHOICE:
                entries[node] = _SavedValue(read(value), (), ())
            case [[_, *_] as best, [_, *_] as strategy] if spec.kind == CHOICE:
                for move in best + strategy:
                    pick(spec.labels, move, "move")
                entries[node] = _SavedValue(read(value), best, strategy)
            case _:
                raise FormatError("A choice, and only a choice, has best moves and a strategy.")
    if None in entries:
        raise FormatError(f"The file gives no value for {game.describe(entries.index(None))}.")
    return entries
