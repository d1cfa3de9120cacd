"""Values that are formulas in a file: one for each node, or pieces over a range.

A formula is a quotient of polynomials in the atoms, which are the symbols and irrational
constants that the file lists. A polynomial is a list of terms, each a coefficient and then one
exponent for each atom.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import flint

from symgame.errors import FormatError, SymgameError, TooLargeError
from symgame.exploring.sparse_game import SparseGame
from symgame.formats.saved.codec import decode_rational, encode_number
from symgame.formats.saved.envelope import misplaced, pick
from symgame.formats.saved.formula_trees import formula_tree, read_tree
from symgame.methods.formulas.rational_functions import Field, Formula
from symgame.methods.ranges.algebraic import AlgebraicNumber, real_roots
from symgame.methods.ranges.line import Cut, StepFunction
from symgame.methods.ranges.parametric import Moves, Pieces
from symgame.methods.ranges.piecewise import PiecewiseValues
from symgame.methods.result import Result
from symgame.numbers.fields import to_fmpq
from symgame.numbers.reading import show

MAX_DEGREE = 100_000
_MISFIT = "The pieces of the formulas do not fit the game."

Terms = list[tuple[Any, tuple[int, ...]]]


def write_formula(value: Formula | float) -> Any:
    """Return a value ready for JSON: a number as text, or else two polynomials."""
    if isinstance(value, float):
        return encode_number(value)
    parts = (value.top, value.bottom)
    return _quotient(*([(x, tuple(n)) for n, x in value.field.terms(part)] for part in parts))


def _quotient(top: list[Any], bottom: list[Any]) -> Any:
    if not any(any(powers) for _, powers in top + bottom):
        return str(flint.fmpq(top[0][0]) / bottom[0][0]) if top else "0"
    return [[[encode_number(x), *map(int, powers)] for x, powers in part] for part in (top, bottom)]


def _read_quotient(item: Any, atoms: int) -> tuple[Terms, Terms] | float:
    if type(item) is not list:
        number, constant = decode_rational(item), (0,) * atoms
        return number if type(number) is float else ([(number, constant)], [(1, constant)])
    if len(item) != 2 or any(type(part) is not list for part in item):
        raise FormatError(f"{show(item, 80)} is not a quotient of two polynomials.")
    top, bottom = ([_read_term(term, atoms) for term in part] for part in item)
    if any(len({powers for _, powers in part}) < len(part) for part in (top, bottom)):
        raise FormatError("A polynomial has two terms with the same exponents.")
    if not any(coefficient for coefficient, _ in bottom):
        raise FormatError("A formula divides by 0.")
    return top, bottom


def _read_term(term: Any, atoms: int) -> tuple[Any, tuple[int, ...]]:
    match term:
        case [number, *powers] if len(powers) == atoms and all(
            type(power) is int and power >= 0 for power in powers
        ):
            if sum(powers) > MAX_DEGREE:
                raise TooLargeError(f"A formula's degree is past {MAX_DEGREE:,}.")
            if type(coefficient := decode_rational(number)) is not float:
                return coefficient, tuple(powers)
    raise FormatError(f"{show(term, 80)} is not a coefficient and an exponent for each atom.")


def atoms_record(field: Field) -> list[Any]:
    """Return the line that lists a field's atoms."""
    return ["atoms", *map(formula_tree, field.atoms)]


def read_atoms(records: Iterator[Any]) -> list[Any]:
    """Return the atoms that the next line lists."""
    record = next(records, ["end"])
    if record[0] != "atoms":
        raise misplaced(record)
    return list(map(read_tree, record[1:]))


def formula_reader(field: Field, atoms: Sequence[Any]) -> Callable[[Any], Formula | float]:
    """Return what reads back `write_formula`, in the field that the game's own numbers make."""
    if len(atoms) != len(field.atoms) or set(atoms) != set(field.atoms):
        raise FormatError(f"The atoms are not those of the game, {show(field.atoms)}.")
    order = [atoms.index(atom) for atom in field.atoms]

    def polynomial(terms: Terms) -> Formula:
        coefficients = {tuple(powers[i] for i in order): to_fmpq(x) for x, powers in terms}
        return field.formula(field.one.context().from_dict(coefficients), field.one)

    def read(item: Any) -> Formula | float:
        quotient = _read_quotient(item, len(order))
        if isinstance(quotient, float):
            return quotient
        return polynomial(quotient[0]) / polynomial(quotient[1])

    return read


def piece_records(values: PiecewiseValues, address: Callable[[int], Any]) -> Iterator[Any]:
    """Yield the lines of a solution over a range."""
    points, *tracks = values.numbered()
    yield atoms_record(values.field)
    yield ["range", *map(encode_number, values.over[1:])]
    for coefficients, index in points:
        yield ["point", list(map(encode_number, coefficients)), index]
    for index, (pieces, moves) in enumerate(zip(*tracks, strict=True)):
        yield [
            "pieces",
            *address(index),
            [[point, int(above), _write_piece(value)] for (point, above), value in pieces],
            [[point, int(above), *map(list, both)] for (point, above), both in moves],
        ]


def _write_piece(value: Formula | float | SymgameError) -> Any:
    """Return a value with whole coefficients, or `None` where there is none."""
    if not isinstance(value, Formula):
        return encode_number(value) if isinstance(value, float) else None
    parts = value.top.numer() * value.bottom.denom(), value.bottom.numer() * value.top.denom()
    return _quotient(*([(int(x), (n,)) for n, x in enumerate(p.coeffs()) if x] for p in parts))


def _read_piece(field: Field, item: Any) -> Formula | float | SymgameError:
    if item is None:
        return SymgameError("The position has no value on part of the range.")
    if isinstance(quotient := _read_quotient(item, 1), float):
        return quotient

    def polynomial(terms: Terms) -> Formula:
        given = {power: to_fmpq(x) for x, (power,) in terms}
        coefficients = [given.get(power, 0) for power in range(1 + max(given, default=0))]
        return field.formula(flint.fmpq_poly(coefficients), field.one)

    return polynomial(quotient[0]) / polynomial(quotient[1])


def read_pieces(
    records: Iterator[Any], game: SparseGame, node_of: Callable[[Any, Any], int]
) -> Result:
    """Return what `piece_records` wrote."""
    atoms, points, values = read_atoms(records), [], None
    nodes: list[Any] = [None] * len(game)
    for record in records:
        match record:
            case ["range", low, high] if len(atoms) == 1 and not values:
                values = PiecewiseValues(game, [*atoms, read_tree(low), read_tree(high)])
            case ["point", [_, _, *_] as coefficients, int(index)] if index >= 0:
                points.append(_read_point(coefficients, index))
            case ["pieces", node, seat, [_, *_] as pieces, [_, *_] as moves] if values:
                index = node_of(node, seat)
                if nodes[index] is not None:
                    raise FormatError("This node has its pieces already.")
                read_moves = partial(_read_moves, game.spec_of(index).labels)
                nodes[index] = (
                    _track(values, points, pieces, 1, partial(_read_piece, values.field)),
                    _track(values, points, moves, 2, read_moves),
                )
            case _:
                raise misplaced(record)
    if values is None or None in nodes:
        raise FormatError(f"The file gives no value for {game.describe(nodes.index(None))}.")
    return values.result(Pieces(*map(list, zip(*nodes, strict=True))))


def _read_point(items: list[Any], index: int) -> AlgebraicNumber:
    numbers = list(map(decode_rational, items))
    if all(not isinstance(x, float) and x.denominator == 1 for x in numbers) and numbers[-1] > 0:
        polynomial = flint.fmpz_poly(list(map(int, numbers)))
        if polynomial.factor() == (1, [(polynomial, 1)]):
            if index >= len(roots := real_roots(polynomial)):
                raise FormatError(_MISFIT)
            return roots[index]
    raise FormatError("A point needs an irreducible polynomial with whole coefficients.")


def _track(
    values: PiecewiseValues,
    points: list[AlgebraicNumber],
    pieces: list[Any],
    size: int,
    read: Callable[..., Any],
) -> StepFunction[Any]:
    """Read pieces, each of which has where it begins and then `size` arguments for `read`."""
    track: StepFunction[Any] = StepFunction()
    for piece in pieces:
        if type(piece) is not list or len(piece) != 2 + size or piece[1] not in (0, 1):
            raise misplaced(piece)
        track.append(Cut(pick(points, piece[0], "point"), bool(piece[1])), read(*piece[2:]))
    cuts = [*track.starts, values.end]
    if cuts[0] != values.start or any(b <= a for a, b in pairwise(cuts)):
        raise FormatError(_MISFIT)
    return track


def _read_moves(labels: Sequence[Any], *lists: Any) -> Moves:
    for moves in lists:
        if type(moves) is not list:
            raise misplaced(moves)
        for index in moves:
            pick(labels, index, "move")
    return Moves(*map(tuple, lists))
