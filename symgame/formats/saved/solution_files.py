"""A solution in a file: its game, and then a value and moves for each node that was solved."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from symgame.errors import FormatError, TooLargeError
from symgame.exploring.explorer import explore_sparse
from symgame.exploring.sparse_game import SparseGame
from symgame.formats.saved import formula_values as formulas
from symgame.formats.saved import numeric_values as numeric
from symgame.formats.saved.codec import decode_rational, encode_number
from symgame.formats.saved.envelope import RecordReader, framed, misplaced, pick
from symgame.formats.saved.game_reader import SavedModel
from symgame.formats.saved.game_writer import GameWriter
from symgame.formats.saved.numeric_values import SavedValue
from symgame.methods.average.answers import AverageAnswers
from symgame.methods.average.multichain import BIAS, DELAY, GAIN
from symgame.methods.average.solver import AverageResult, check_game, result_of_terms
from symgame.methods.ranges.answers import RangeAnswers
from symgame.methods.ranges.piecewise import PiecewiseValues
from symgame.methods.result import Arithmetic, Certificate
from symgame.methods.total.answers import NodeAnswers
from symgame.methods.total.arithmetic import Floats, Rationals
from symgame.methods.total.numeric import ExactCertificate, FloatCertificate
from symgame.methods.total.symbolic import Formulas
from symgame.rules.specs import CHOICE
from symgame.runtime.options import Options


def solution_lines(answers: NodeAnswers, max_digits: int) -> Iterator[str]:
    """Yield the lines that save a solution."""
    result = answers.listed()
    game, arithmetic, options = GameWriter(result.game), result.arithmetic, result.game.options

    def value_records(entries: Iterable[SavedValue]) -> Iterator[Any]:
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
        entries = numeric.entries_of(result, lambda n: formulas.write_formula(result.value(n)))
        records = chain([formulas.atoms_record(arithmetic.field)], value_records(entries))
    elif isinstance(arithmetic, Floats):
        records = value_records(numeric.entries_of(result, partial(numeric.write_float, result)))
    else:
        with options.bar("valuing", len(result.game)) as bar:
            records = value_records(numeric.rational_entries(result, max_digits, bar))
    holds = "average" if isinstance(result, AverageResult) else "solution"
    header = {"holds": holds, "numbers": arithmetic.name, **game.header()}
    with options.bar("saving", unit="lines") as bar:
        for line in framed(header, game.records(), records):
            yield line
            bar.advance()


def _average_entries(result: AverageResult, max_digits: int) -> list[SavedValue]:
    """Return entries whose values are a gain, a bias and a delay: exact, also for floats."""
    write = formulas.write_formula if result.game.is_symbolic else encode_number
    terms = [result.terms[level] for level in (GAIN, BIAS, DELAY)]
    entries, digits = [], 0
    for entry in numeric.entries_of(result, lambda node: [write(term[node]) for term in terms]):
        if (digits := digits + sum(len(str(term)) for term in entry.value)) > max_digits:
            raise TooLargeError(
                f"The solution's exact values have more than {max_digits:,} digits in all.",
                "Pass a larger max_digits.",
            )
        entries.append(entry)
    return entries


def _read_terms(read: Callable[[Any], Any], item: Any) -> list[Any]:
    terms = list(map(read, item)) if type(item) is list else []
    if len(terms) != 3 or float in map(type, terms):
        raise FormatError("An average has a gain, a bias and a delay, all finite.")
    return terms


def read_solution(records: RecordReader, options: Options) -> NodeAnswers:
    """Return the solution that a file holds."""
    numbers, is_average = records.header["numbers"], records.header["holds"] == "average"
    model = SavedModel(records, exact=numbers != "float")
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
        parts, read = (Floats(), FloatCertificate()), numeric.read_float
    else:
        parts, read = (Rationals(), ExactCertificate()), decode_rational
    entries = _read_entries(
        lines, game, node_of, partial(_read_terms, read) if is_average else read
    )
    if not is_average:
        return NodeAnswers(numeric.stored_result(game, entries, *parts))
    check_game(game)
    values, best, played = zip(*entries, strict=True)
    terms = list(map(list, zip(*values, strict=True)))
    return AverageAnswers(
        result_of_terms(game, parts[0], terms, best.__getitem__, played.__getitem__)
    )


def _read_entries(
    records: Iterable[Any],
    game: SparseGame,
    node_of: Callable[[Any, Any], int],
    read: Callable[[Any], Any],
) -> list[SavedValue]:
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
                entries[node] = SavedValue(read(value), (), ())
            case [[_, *_] as best, [_, *_] as strategy] if spec.kind == CHOICE:
                for move in best + strategy:
                    pick(spec.labels, move, "move")
                entries[node] = SavedValue(read(value), best, strategy)
            case _:
                raise FormatError("A choice, and only a choice, has best moves and a strategy.")
    if None in entries:
        raise FormatError(f"The file gives no value for {game.describe(entries.index(None))}.")
    return entries
