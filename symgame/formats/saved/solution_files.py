"""A solution in a file: its game, and then a value and moves for each node that was solved."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from symgame.errors import FormatError
from symgame.exploring.explorer import explore_sparse
from symgame.exploring.sparse_game import SparseGame
from symgame.formats.saved import formula_values as formulas
from symgame.formats.saved import numeric_values as numeric
from symgame.formats.saved.codec import decode_rational
from symgame.formats.saved.envelope import Records, framed, misplaced, pick
from symgame.formats.saved.game_reader import SavedModel
from symgame.formats.saved.game_writer import GameWriter
from symgame.formats.saved.numeric_values import Entry
from symgame.methods.arithmetic import Floats, Rationals
from symgame.methods.formulas.answers import RangeAnswers
from symgame.methods.formulas.generic import Formulas
from symgame.methods.formulas.piecewise import PiecewiseValues
from symgame.methods.result import Arithmetic, Certificate
from symgame.methods.total.answers import NodeAnswers
from symgame.methods.total.numeric import ExactCertificate, FloatCertificate
from symgame.rules.specs import CHOICE
from symgame.runtime.options import Options


def solution_lines(answers: NodeAnswers, max_digits: int) -> Iterator[str]:
    """Yield the lines that save a solution."""
    result = answers.listed()
    game, arithmetic, options = GameWriter(result.game), result.arithmetic, result.game.options

    def value_records(entries: Iterable[Entry]) -> Iterator[Any]:
        for node, (value, best, strategy) in enumerate(entries):
            moves = (list(best), list(strategy)) if best else ()
            yield ["value", *game.address(node), value, *moves]

    records: Iterable[Any]
    if isinstance(arithmetic, PiecewiseValues):
        records = formulas.piece_records(arithmetic, game.address)
    elif isinstance(arithmetic, Formulas):
        entries = numeric.entries_of(result, lambda n: formulas.write_formula(result.value(n)))
        records = chain([formulas.atoms_record(arithmetic.field)], value_records(entries))
    elif isinstance(arithmetic, Floats):
        records = value_records(numeric.entries_of(result, partial(numeric.write_float, result)))
    else:
        with options.bar("valuing", len(result.game)) as bar:
            records = value_records(numeric.rational_entries(result, max_digits, bar))
    header = {"holds": "solution", "numbers": arithmetic.name, **game.header()}
    with options.bar("saving", unit="lines") as bar:
        for line in framed(header, game.records(), records):
            yield line
            bar.advance()


def read_solution(records: Records, options: Options) -> NodeAnswers:
    """Return the solution that a file holds."""
    numbers = records.header["numbers"]
    model = SavedModel(records, exact=numbers != "float")
    game = explore_sparse(model.played(), options)
    if numbers != "pieces" and game.is_symbolic != (numbers == "formula"):
        raise FormatError("The header and the game disagree on whether it has formulas.")

    def node_of(number: Any, seat: Any) -> int:
        node = game.index.get(model.played_node(pick(model.keys, number, "node"), seat))
        if node is None or seat not in (0, 1):
            raise FormatError(f"Play never comes to node {number} from this seat.")
        return node

    lines = records.values()
    if numbers == "pieces":
        return RangeAnswers(formulas.read_pieces(lines, game, node_of))
    parts: tuple[Arithmetic, Certificate]
    read: Callable[[Any], Any]
    if numbers == "formula":
        atoms, arithmetic = formulas.read_atoms(lines), Formulas(game)
        parts, read = (arithmetic, arithmetic), formulas.formula_reader(arithmetic.field, atoms)
    elif numbers == "float":
        parts, read = (Floats(), FloatCertificate()), numeric.read_float
    else:
        parts, read = (Rationals(), ExactCertificate()), decode_rational
    return NodeAnswers(
        numeric.stored_result(game, _read_entries(lines, game, node_of, read), *parts)
    )


def _read_entries(
    records: Iterable[Any],
    game: SparseGame,
    node_of: Callable[[Any, Any], int],
    read: Callable[[Any], Any],
) -> list[Entry]:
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
                entries[node] = Entry(read(value), (), ())
            case [[_, *_] as best, [_, *_] as strategy] if spec.kind == CHOICE:
                for move in best + strategy:
                    pick(spec.labels, move, "move")
                entries[node] = Entry(read(value), best, strategy)
            case _:
                raise FormatError("A choice, and only a choice, has best moves and a strategy.")
    if None in entries:
        raise FormatError(f"The file gives no value for {game.describe(entries.index(None))}.")
    return entries
