"""What rules return: a payoff, or an expression in calls of the rules.

Compiled code notes each call's arguments in machine memory, and goes on with a placeholder for
"the n-th call along this path". Arithmetic on placeholders is Python's own, remembered like any
other. So this module alone knows what forms an expression takes.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from symgame.compiler.source import Unsupported
from symgame.compiler.vm import layout as L
from symgame.models.written import Written
from symgame.numbers.reading import as_number
from symgame.rules.extremes import Extreme
from symgame.rules.payoffs import Payoffs, Rotation, is_per_player, numbers_in
from symgame.rules.positions import Affine, AffineMap, Compound, Linear, Position, Rule
from symgame.rules.specs import NodeSpec, SpecInterner

_CALL = Rule("call", print, ("number",), {}, 0)


class NeedsCode(Unsupported):
    """Python has met a roll, a choice or a position, which only compiled code can take."""


class NeedsNumbers(Unsupported):
    """An inner `max` or `min` is known by its number, and this machine does not count them."""


class InnerPart(NamedTuple):
    """A node within a returned expression, with the last of its `seen` and its index."""

    spec: NodeSpec
    label: int | str
    place: int


def placeholder(number: int) -> Position:
    """Return what stands for one of the calls along a path."""
    return Position(_CALL, (number,), ())


def _number(position: Position) -> int:
    if position._rule is not _CALL:
        raise NeedsCode("keeps a position in a way that cannot be followed")
    return int(position._state[0])


def key_of(expression: Any, encode: Callable[[Any], int]) -> tuple[Any, ...]:
    """Return a key that tells apart expressions in placeholders."""

    def read(part: Any) -> Any:
        is_listed = isinstance(part, Payoffs | Rotation)
        return (type(part), encode(numbers_in(part))) if is_listed else encode(part)

    if type(expression) is Extreme:
        return Extreme, expression._owner, expression._number, *map(encode, expression._options)
    if type(expression) is Linear:
        return Linear, read(expression._constant), *map(read, sum(expression._terms, ()))
    affine, position = expression._parts()
    return type(expression), _number(position), *map(read, affine)


def _rebuilt(
    part: Any, firsts: Mapping[int, int], encode: Callable[[Any], int], met: tuple[set[int], ...]
) -> Any:
    """Return an expression in which equal calls have one placeholder, as they are one term.

    The graph of a part that is used twice depends on its identity, which a code does not keep.
    `met` has the codes of each `max` and `min` so far, and those of the sum at hand.
    """
    if isinstance(part, Position):
        return placeholder(firsts.get(_number(part), _number(part)))
    if type(part) is Affine:
        return Affine(part._link, _rebuilt(part._position, firsts, encode, met))
    if not isinstance(part, Compound):
        return part
    before = met[type(part) is Linear]
    if encode(part) in before:
        raise Unsupported("uses one sum, max or min of calls twice")
    before.add(encode(part))
    if isinstance(part, Extreme):
        options = [_rebuilt(x, firsts, encode, (met[0], set())) for x in part._options]
        return Extreme(part._owner, tuple(options), part._number)
    assert isinstance(part, Linear)
    return Linear(part._constant, *[(k, _rebuilt(x, firsts, encode, met)) for k, x in part._terms])


class Returns(NamedTuple):
    """Makes the operands of one phase's `RETURN`s."""

    interner: SpecInterner
    encode: Callable[[Any], int]
    spec_number: Callable[[Any], int]
    affine_number: Callable[[AffineMap], int]
    is_counting: bool  # whether each `max` and `min` has its right number

    def operand(self, value: Any, repeats: Any = 0) -> Any:
        """Return an offer or an edge to a call. `repeats` is what `REPEATS` has given."""
        if (payoff := as_number(value)) is not None:
            return (self.spec_number(self.interner.end(payoff)),)
        if self.interner.players and is_per_player(value):
            return (self.spec_number(self.interner.end(value)),)
        if isinstance(value, Compound):
            firsts = dict(zip(repeats[::2], repeats[1::2], strict=True)) if repeats else {}
            whole = _rebuilt(value, firsts, self.encode, (set(), set()))
            return self._written(Written(whole, self.interner))
        if type(value) is not Affine and not isinstance(value, Position):
            raise Unsupported("returns neither a number nor a position")
        affine, position = value._parts()
        if affine[1] == 0:
            return (self.spec_number(self.interner.end(affine[0])),)
        if type(affine[0]) is not int or type(affine[1]) is not int or self.interner.players:
            affine = self.interner.affine(affine)
        return self._edge(affine, position)

    def _edge(self, affine: AffineMap, position: Position) -> int:
        return L.MAX_CALLS * self.affine_number(affine) + _number(position)

    def _written(self, written: Written) -> Any:
        if written.has_inner_choices and not self.is_counting:
            raise NeedsNumbers("has an inner max or min of calls")

        def offer(affine: AffineMap, target: Position | int) -> Any:
            if isinstance(target, Position):
                return self._edge(affine, target)
            spec, affines, targets = written.parts[target]
            is_inner = target > 0 or spec.inner
            part = InnerPart(spec, written.label(target), target) if is_inner else spec
            head = self.spec_number(part) + L.INNER * is_inner
            return head + L.AFFINE_UNIT * self.affine_number(affine), *map(offer, affines, targets)

        return offer(self.interner.affine(written.affine), written.top)
