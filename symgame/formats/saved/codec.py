"""Numbers, states and moves as JSON, and back. docs/files.md describes each form."""

from __future__ import annotations

import json
import math
from contextlib import suppress
from enum import Enum
from typing import Any, TypeAlias

import gmpy2
import sympy

from symgame.errors import FormatError
from symgame.formats.numerals import read_rational
from symgame.formats.saved.formula_trees import formula_tree, read_tree
from symgame.formats.saved.loaded_types import (
    SavedHorizon,
    SavedMember,
    SavedTuple,
    SavedUtility,
    call_of,
    record_of,
    saved_position,
    saved_record,
)
from symgame.models.horizon import Horizon
from symgame.models.model import Midway, OtherSeat
from symgame.models.transformed import AugmentedPosition, Beside
from symgame.models.utility import Utility
from symgame.numbers.counts import read_whole
from symgame.numbers.floats import ExactFloat
from symgame.numbers.frozen import FrozenDict, FrozenList
from symgame.numbers.reading import Number, as_number, canonical, is_infinite, read_number, show
from symgame.rules.payoffs import MAX_PLAYERS, Payoffs, Rotation, numbers_in, rotation, turns_of
from symgame.rules.positions import OPEN, Affine, Position
from symgame.rules.specs import HIGH

Json: TypeAlias = Any  # what `json` reads and writes

_SAFE_INTEGER = 2**53  # what every JSON reader keeps exactly
_OPEN = {"open": True}
_INFINITIES = {"oo": sympy.oo, "-oo": -sympy.oo}


class Numeral(str):
    """A JSON number with a point or an exponent, kept as text so that nothing is rounded."""


to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
_DECODER = json.JSONDecoder(parse_float=Numeral, parse_constant=Numeral)


def from_json(text: str) -> Json:
    """Return the contents of one line."""
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        where = f" at character {error.pos + 1}"
    except (ValueError, RecursionError):
        where = ""
    raise FormatError(f"The line is cut short or corrupt{where}.")


def encode_number(number: Number) -> Json:
    """Return a number as text, or a formula as a tree. A float is the fraction that it equals."""
    if isinstance(number, sympy.Basic) and not number.is_Number:
        return formula_tree(number)
    if is_infinite(number):
        return "oo" if number > 0 else "-oo"
    if isinstance(number, float):
        return str(gmpy2.mpq(number))
    if type(number) is not gmpy2.mpq:
        number = gmpy2.mpq(int(number.numerator), int(number.denominator))
    return str(number)


def decode_number(item: Json) -> Number:
    """Return what `encode_number` wrote, in the form in which rules give numbers."""
    if type(item) is int:
        return item
    if isinstance(item, str):
        return _INFINITIES[item] if item in _INFINITIES else read_number(read_rational(item))
    return read_number(read_tree(item))


def encode_amount(amount: Number) -> Json:
    """Return a payoff, a reward or a factor, which with `players=` may be several numbers."""
    if isinstance(amount, Payoffs | Rotation):
        name = "each" if isinstance(amount, Payoffs) else "turned"
        return {name: list(map(encode_number, numbers_in(amount)))}
    return encode_number(amount)


def decode_amount(item: Json, players: int | None) -> Number:
    """Return what `encode_amount` wrote, in a game of so many `players`."""
    match item:
        case {"each": list(amounts)} if len(amounts) == players:
            return Payoffs(tuple(map(decode_number, amounts)))
        case {"turned": list(weights)} if len(weights) == players:
            match turns_of(Rotation(tuple(map(decode_number, weights)))):
                case [(scale, steps)]:
                    return rotation(players, steps, scale)
    return decode_number(item)


def decode_rational(item: Json) -> Number:
    """Return a number as the exact solver holds it: a `gmpy2.mpq`, or an infinite float."""
    if type(item) is not int and not isinstance(item, str):
        raise FormatError(f"{show(item, 60)} is not a number.")
    return float(_INFINITIES[item]) if item in _INFINITIES else read_rational(str(item))


def encode_float(number: float) -> Json:
    """Return a float as JSON can hold it."""
    if math.isnan(number):
        raise FormatError("nan cannot be saved.")
    return float(number) if math.isfinite(number) else encode_number(number)


def decode_float(item: Json) -> float:
    """Return the float nearest to a number."""
    try:
        near = float(item if type(item) in (Numeral, float) else decode_rational(item))
        if math.isfinite(near) or item in _INFINITIES:
            return near
    except OverflowError:
        pass
    raise FormatError(f"{show(item, 60)} is not a float.")


def encode(value: Any) -> Json:
    """Return a state, a move, a key or an attribute as JSON data.

    >>> from fractions import Fraction
    >>> encode((1, "two", None, Fraction(1, 2), frozenset([3])))
    [1, 'two', None, {'number': '1/2'}, {'set': [3]}]
    """
    kind = type(value)
    if kind is int and abs(value) < _SAFE_INTEGER:
        return value
    if kind is str or kind is bool or value is None:
        return value
    if kind is tuple or kind is FrozenList:
        return [encode(item) for item in value]
    if isinstance(value, Position):
        name, state, settings = call_of(value)
        return {
            "position": name,
            "state": {key: encode(x) for key, x in state.items()},
            "settings": {key: _OPEN if x is OPEN else encode(x) for key, x in settings.items()},
            **({"players": value._rule.players} if value._rule.players else {}),
        }
    if kind is frozenset:
        return {"set": sorted(map(encode, value), key=to_json)}
    if kind is ExactFloat:
        return {"number": encode_number(value), "float": True}
    if isinstance(value, FrozenDict):
        return {"frozen-dict": encode(tuple(value.items()))}
    if kind is Affine:
        return {"link": list(map(encode_amount, value._link)), "to": encode(value._position)}
    if kind is Midway:
        return {"midway": encode(value.state), "seen": encode(value.seen)}
    if kind is OtherSeat:
        return {"other_seat": encode(value.key)}
    if kind is Beside:
        return {"beside": encode(value.key), "kept": encode(value.extra)}
    if kind is AugmentedPosition and isinstance(value._transform, Horizon):
        return {"with_horizon": encode(value.inner), "steps_left": encode(value._extra[0])}
    if kind is AugmentedPosition and isinstance(value._transform, Utility):
        total, factor = map(encode_number, value._extra)
        cap = None if value._transform.cap is None else encode_number(value._transform.cap)
        return {"with_utility": encode(value.inner), "total": total, "factor": factor, "cap": cap}
    if isinstance(value, Enum | SavedMember):
        return _encode_member(value)
    if isinstance(value, float):
        return {"float": encode_float(value)}
    if (record := record_of(value)) is not None:
        fields = {name: encode(item) for name, item in record[1].items()}
        return {"tuple" if isinstance(value, tuple) else "record": record[0], "fields": fields}
    if type(read := canonical(value)) is not kind:
        return encode(read)
    if as_number(value) is not None:
        return {"number": encode_number(value)}
    raise FormatError(
        f"{show(value)}, of type {kind.__name__}, cannot be saved.",
        "A file holds numbers, formulas, text, None, tuples, frozensets, positions, "
        "dataclasses, named tuples and enums.",
    )


def _encode_member(member: Enum | SavedMember) -> dict[str, Any]:
    if isinstance(member, SavedMember):
        enum, is_plain = member.enum, member.plain
    else:
        enum, is_plain = type(member).__name__, member == member.value
    value = None
    with suppress(*() if is_plain else (FormatError,)):  # the name is enough to know it by
        value = encode(member.value)
    return {"enum": enum, "name": member.name, "value": value, "plain": is_plain}


def decode(item: Json) -> Any:
    """Return what `encode` wrote."""
    kind = type(item)
    if kind is list:
        return tuple([x if type(x) is int else decode(x) for x in item])
    if kind is not dict:
        return decode_number(item) if kind is Numeral else item
    match item:
        case {"position": str(name), "state": dict(state), "settings": dict(settings)}:
            chosen = {key: OPEN if x == _OPEN else decode(x) for key, x in settings.items()}
            return saved_position(name, decode_fields(state), chosen, players_in(item))
        case {"number": str(number), "float": True} if number not in _INFINITIES:
            return ExactFloat(decode_number(number))
        case {"number": number}:
            return decode_number(number)
        case {"set": list(members)}:
            return frozenset(map(decode, members))
        case {"frozen-dict": list(pairs)} if all(type(x) is list and len(x) == 2 for x in pairs):
            return FrozenDict(decode(pairs))
        case {"float": number}:
            return decode_float(number)
        case {"link": [reward, factor], "to": {"position": _} as position}:
            if isinstance(position := decode(position), Position):
                players = position._rule.players
                link = decode_amount(reward, players), decode_amount(factor, players)
                return Affine(link, position)
        case {"midway": state, "seen": list(seen)}:
            return Midway(decode(state), decode(seen))
        case {"other_seat": key}:
            return OtherSeat(decode(key))
        case {"beside": key, "kept": list(kept)}:
            return Beside(decode(key), decode(kept))
        case {"with_horizon": inner, "steps_left": steps} if type(left := decode(steps)) is int:
            return AugmentedPosition(SavedHorizon(None, None), decode(inner), (left,))
        case {"with_utility": inner, "total": total, "factor": factor, "cap": cap}:
            limit = None if cap is None else read_number(read_rational(str(cap)))
            numbers = decode_number(total), decode_number(factor)
            if not any(map(is_infinite, numbers)):
                return AugmentedPosition(
                    SavedUtility(None, abs, HIGH, limit), decode(inner), numbers
                )
        case {"record": str(name), "fields": dict(fields)} if name.isidentifier():
            return saved_record(name, decode_fields(fields))
        case {"tuple": str(name), "fields": dict(fields)}:
            return SavedTuple(name, decode_fields(fields))
        case {"enum": str(enum), "name": str() | None as name, "value": value, "plain": bool(same)}:
            return SavedMember(enum, name, decode(value), same)
    raise FormatError(f"{show(item, 80)} is no kind of thing that a file holds.")


def players_in(item: dict[str, Any]) -> int | None:
    """Return the number of players that a header or a position gives, if any."""
    players = item.get("players")
    return None if players is None else read_whole(players, "players", 1, MAX_PLAYERS, FormatError)


def decode_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """Return named things, each decoded."""
    return {name: x if type(x) is int else decode(x) for name, x in fields.items()}
