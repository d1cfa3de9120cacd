"""From a position to its node: filling its settings, and binding the function to them.

A setting that a call leaves out comes from its caller, else from the start, else from its default.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from types import FunctionType
from typing import Any, TypeAlias

from symgame.errors import RulesError
from symgame.models.purity import (
    drawing,
    refusing_draws,
)
from symgame.numbers.frozen import spelling_of
from symgame.numbers.lookalikes import loosely, number_types
from symgame.numbers.reading import (
    find_floats,
    require_exact,
    show,
)
from symgame.rules.decorator import refuse_changeable
from symgame.rules.identity import (
    may_tell_types,
    refuse_identity_tests,
)
from symgame.rules.offers import SpecInterner, interners_by_endless
from symgame.rules.positions import (
    OPEN,
    VALUE_OF,
    Position,
    Rule,
)
from symgame.rules.rebinding import Rebinding
from symgame.rules.snapshot import Snapshot

_FROZEN = (list, dict, tuple)  # settings that may be equal, though the rules can tell them apart
# Two, four or five items: see `replay.py`. Plain tuples are the quickest keys to make.
RulesNode: TypeAlias = tuple[Any, ...]


class Phase:
    """One `@game` function with all its settings filled."""

    def __init__(
        self,
        rule: Rule,
        values: tuple[Any, ...],
        start: Mapping[str, Any],
        interner: SpecInterner,
        state: tuple[Any, ...] = (),
        generators: Sequence[Any] = (),
    ) -> None:
        self.rule = rule
        self.values = values
        self.interner = interner
        self.inherited = {**start, **dict(zip(rule.defaults, values, strict=True))}
        self.callees: dict[tuple[Any, ...], Phase] = {}
        self.first_state, self.generators = state, generators
        self.bind()

    def bind(self) -> None:
        """Make `run`, the function with its settings, from the user's globals as they are now."""
        function = self.rule.function
        own = dict(zip(self.rule.defaults, self.values, strict=True))
        rebinding = Rebinding(function, (*self.values, *self.first_state))
        if rebinding.is_needed:
            function, own = rebinding.rules, rebinding.copy(own)
        self.run = refusing_draws(with_settings(function, own), self.generators, drawing)
        # What gives copied rules their arguments and their outcomes, if they need that.
        self.hand_in = (
            rebinding.copy if rebinding.is_needed and rebinding.is_passed_around else None
        )


def with_settings(function: Any, settings: dict[str, Any]) -> Any:
    """Return the function with its keyword-only arguments filled."""
    if type(function) is not FunctionType or hasattr(function, "__wrapped__"):
        return partial(function, **settings)
    # A copy with other defaults runs at full speed, which a partial with keywords does not.
    copy = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    copy.__kwdefaults__ = settings
    return copy


class Phases:
    """The phases of the game that begins at one position. `snapshot` is of what that reaches."""

    def __init__(
        self, start: Position, exact: bool, players: int | None, snapshot: Snapshot
    ) -> None:
        self._exact, self._players, self._snapshot = exact, players, snapshot
        # If so, `f(True)` and `f(1)` are equal positions, but are nodes of two phases.
        self.tells_types = any(may_tell_types(x.__code__) for x in snapshot.functions)
        self.interner = interners_by_endless(exact, players, self.tells_types)
        self.start_settings = start._rule.at_start(start._settings)
        self._phases: dict[tuple[Any, ...], Phase] = {}
        # The defaults that have been met, of the settings that nobody gave at the start.
        self._defaults: dict[str, list[tuple[Any, Rule]]] = {}
        self._given = start._arguments().keys() - start._rule.parameters
        self._spellings: dict[Hashable, tuple[Any, ...]] = {}
        self._first_types: dict[tuple[Rule, int, Any], str] = {}

    def bind(self) -> None:
        """Bind every phase again."""
        for phase in self._phases.values():
            phase.bind()

    def other_types(self, rule: Rule, index: int, argument: Any) -> str | None:
        """Return `None` for an argument spelt as it was first met, and else its `number_types`.

        After `f(1)`, only `f(True)` gets a new phase; rules that keep to one spelling get none.
        """
        types = number_types(argument)
        with suppress(TypeError):  # an argument that can change is refused when it is explored
            if self._first_types.setdefault((rule, index, argument), types) != types:
                return types
        return None

    def node(
        self, position: Position, caller: Phase | None, types: Sequence[str | None] | None = None
    ) -> RulesNode:
        """Return a position's node. Compiled rules give `other_types` in place of a state."""
        rule, state = position._rule, position._state
        if type(position) is not Position:
            state = self._read_floats(state)
        key: tuple[Any, ...] = rule, position._settings
        if self.tells_types:
            if types is None:
                types = [self.other_types(rule, *each) for each in enumerate(state)]
            types = tuple(types)
            key += types, number_types(position._settings)
        phase = None if caller is None else caller.callees.get(key)
        if phase is None:
            inherited = self.start_settings if caller is None else caller.inherited
            self._check_inherited(position, inherited if caller else {})
            phase = self._phase(position, rule.fill(position._settings, inherited), types)
            if caller is not None and not any(isinstance(x, _FROZEN) for x in position._settings):
                caller.callees[key] = phase
        return phase, state

    def _check_inherited(self, position: Position, inherited: Mapping[str, Any]) -> None:
        """Refuse to pass one function's default to another, for which Python uses its own."""
        rule = position._rule
        for (name, default), value in zip(rule.defaults.items(), position._settings, strict=True):
            if name in self._given or default is OPEN:
                continue
            met = self._defaults.setdefault(name, [])
            if (default, rule) not in met:
                met.append((default, rule))
            taken = inherited.get(name, default) if value is OPEN else default
            for other, owner in met if taken != default else ():
                if taken == other:
                    raise RulesError(
                        f"Nobody gave the setting {name}, whose default is {show(other)} in "
                        f"{owner.name} and {show(default)} in {rule.name}.",
                        f"Settings of one name are passed along. Rename one of the two, or give "
                        f"it in the call, as in {rule.name}(..., {name}={show(default)}).",
                    )

    def _phase(
        self, position: Position, values: tuple[Any, ...], types: Sequence[str | None] | None
    ) -> Phase:
        rule = position._rule
        if rule.players != self._players and rule != VALUE_OF:
            raise RulesError(
                f"{rule.name} has players={rule.players}, in a game with players={self._players}.",
                "Give all the @game functions of one game the same players=.",
            )
        for name, value in zip(rule.defaults, values, strict=True):
            if value is OPEN:
                raise RulesError(
                    f"{position} needs its setting {name}, which has no default.",
                    f"Give it at the start, as in {rule.name}(..., {name}=...).",
                )
        values = self._read_floats(values)
        spelling = spelling_of(values), self.tells_types and (types, number_types(values))
        try:
            known = (key := (rule, values, spelling)) in self._phases
        except TypeError:
            raise refuse_changeable(Position(rule, position._state, values)) from None
        if not known:
            if rule not in self._snapshot.rules:  # it is met only by a look-up
                refuse_identity_tests(rule.function)
            interner = self.interner(rule.endless)
            self._phases[key] = Phase(
                rule,
                values,
                self.start_settings,
                interner,
                position._state,
                self._snapshot.generators,
            )
        return self._phases[key]

    def _read_floats(self, values: tuple[Any, ...]) -> tuple[Any, ...]:
        """Refuse arguments with no exact reading. Of `3 * 0.1` and `0.3`, keep the first met."""
        floats = list(find_floats(values))
        if not floats:
            return values
        for number in floats if self._exact else ():
            require_exact(number)
        key: Hashable = (
            loosely(values),
            spelling_of(values),
            getattr(values, "classes", None),
            len(floats),
        )
        key = key, self.tells_types and number_types(values)
        return self._spellings.setdefault(key, values)
