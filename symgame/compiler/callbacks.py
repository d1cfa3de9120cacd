"""The Python functions that fill the memo tables of rolls, choices, calls and returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import TYPE_CHECKING, Any

from symgame.compiler.returns import InnerPart, NeedsNumbers, call_number, placeholder
from symgame.compiler.source import Unsupported
from symgame.compiler.vm import layout as L
from symgame.models.phases import Phase
from symgame.models.written import Written
from symgame.numbers.floats import ExactFloat
from symgame.numbers.reading import as_number, canonical, find_floats
from symgame.rules.decorator import _is_plain
from symgame.rules.extremes import Extreme
from symgame.rules.payoffs import is_per_player
from symgame.rules.positions import Affine, AffineMap, Compound, Linear, Position
from symgame.rules.specs import SECRET_KINDS
from symgame.runtime.frames import Asked, Frame, current

if TYPE_CHECKING:
    from symgame.compiler.machine import Machine


@dataclass
class PhaseRules:
    """The Python functions behind the rolls, choices, calls and returns of one phase."""

    machine: Machine
    phase: Phase

    def offering(self, ask: Callable[..., Any], names: Sequence[str]) -> Callable[..., Any]:
        """Return what gives the offer of a word such as `roll`, from some named arguments.

        An `assume` that holds offers nothing.
        """

        def offer(*given: Any) -> tuple[Any, ...]:
            token = current.set(frame := Frame(self.phase.interner))
            try:
                ask(**dict(zip(names, given, strict=True)))
            except Asked:
                pass
            finally:
                current.reset(token)
            spec = frame.asked
            if spec and spec.kind in SECRET_KINDS:
                raise Unsupported("keeps a secret")
            return (self.machine.spec_number(spec), *spec.labels) if spec else ()

        return offer

    def callee(self, function: FunctionType, names: Sequence[str]) -> Callable[..., int]:
        """Return what gives the first operand of a `CALL`, from some named settings.

        For rules that tell types, the `other_types` of each argument follow those.
        """
        state = [0] * len(vars(function)["_rule"].parameters)

        def phase_of(*given: Any) -> int:
            position = function(*state, **dict(zip(names, given, strict=False)))
            phase = self.machine.model.phases.node(position, self.phase, given[len(names) :])[0]
            known = self.machine.settings
            settings = known.setdefault(position._settings, len(known))
            callee = L.MAX_PHASES * settings + self.machine.phase_number(phase)
            return 2 * callee + _is_plain(given)

        return phase_of

    @staticmethod
    def read_argument(argument: Any) -> Any:
        """Return an argument as a position keeps it."""
        argument = canonical(argument)
        hash(argument)
        if not all(
            type(x) is ExactFloat and x._face() == float(x) for x in find_floats([argument])
        ):
            raise Unsupported("passes a float that has been rounded")
        return argument

    def operand(self, value: Any, repeats: Any = 0) -> Any:
        """Return what `RETURN` takes: an offer, or an edge to a call. `repeats` is by `REPEATS`."""
        machine, interner = self.machine, self.phase.interner
        if (payoff := as_number(value)) is not None:
            return self._end(payoff)
        if interner.players and is_per_player(value):
            return self._end(value)
        if isinstance(value, Compound):
            if not machine.takes_sums:
                raise Unsupported("returns a sum, max or min of calls")
            firsts = dict(zip(repeats[::2], repeats[1::2], strict=True)) if repeats else {}
            whole = _rebuilt(value, firsts, machine.codes.encode, (set(), set()))
            return self._written(Written(whole, interner))
        if type(value) is not Affine and not isinstance(value, Position):
            raise Unsupported("returns neither a number nor a position")
        affine, position = value._parts()
        if affine[1] == 0:
            return self._end(affine[0])
        if type(affine[0]) is not int or type(affine[1]) is not int or interner.players:
            affine = interner.affine(affine)
        return self._edge(affine, position)

    def _end(self, payoff: object) -> tuple[int]:
        return (self.machine.spec_number(self.phase.interner.end(payoff)),)

    def _edge(self, affine: AffineMap, position: Position) -> int:
        return L.MAX_CALLS * self.machine.affine_number(affine) + call_number(position)

    def _written(self, written: Written) -> Any:
        machine = self.machine
        if written.has_inner_choices and machine.extremes is None:
            raise NeedsNumbers("has an inner max or min of calls")

        def offer(affine: AffineMap, target: Position | int) -> Any:
            if isinstance(target, Position):
                return self._edge(affine, target)
            spec, affines, targets = written.parts[target]
            is_inner = target > 0 or spec.inner
            part = InnerPart(spec, written.label(target), target) if is_inner else spec
            head = machine.spec_number(part) + L.INNER * is_inner
            return head + L.AFFINE_UNIT * machine.affine_number(affine), *map(
                offer, affines, targets
            )

        return offer(self.phase.interner.affine(written.affine), written.top)


def _rebuilt(
    part: Any, firsts: Mapping[int, int], encode: Callable[[Any], int], met: tuple[set[int], ...]
) -> Any:
    """Return an expression in which equal calls have one placeholder, as they are one term.

    The graph of a part that is used twice depends on its identity, which a code does not keep.
    `met` has the codes of each `max` and `min` so far, and those of the sum at hand.
    """
    if isinstance(part, Position):
        return placeholder(firsts.get(call_number(part), call_number(part)))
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
