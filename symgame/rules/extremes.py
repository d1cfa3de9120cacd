"""`max` and `min` of calls.

Python's own compare their arguments, and a call has no value yet. The stand-ins here differ from
them only if an argument is a call. `rebinding` puts them in a private copy of the rules.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from symgame.errors import RulesError
from symgame.numbers.progressions import Progression
from symgame.numbers.reading import Number, as_number, show
from symgame.rules.payoffs import refuse_extreme
from symgame.rules.positions import Compound, Expression
from symgame.rules.specs import HIGH, LOW
from symgame.runtime.frames import current


class Extreme(Compound):
    """The highest (`owner` is `HIGH`) or the lowest of some numbers and expressions.

    `number` counts those that the same run of the rules made before it.
    """

    __slots__ = ("_number", "_options", "_owner")

    def __init__(self, owner: int, options: tuple[Expression | Number, ...], number: int = 0):
        self._owner, self._options, self._number = owner, options, number

    def _operands(self) -> Iterable[Any]:
        return self._options

    def _text(self, depth: int) -> str:
        shown = [
            x._text(depth - 1) if isinstance(x, Compound) else show(x)
            for x in self._options[: 8 * bool(depth)]
        ]
        inside = ", ".join(shown + ["..."] * (len(self._options) > len(shown)))
        return f"{'max' if self._owner == HIGH else 'min'}({inside})"


def _stand_in(builtin: Callable[..., Any], owner: int) -> Callable[..., Any]:
    def read(option: object) -> Expression | Number:
        if type(option) is Progression:  # only where play goes is being traced
            return 0
        found = option if isinstance(option, Expression) else as_number(option)
        if found is None:
            raise RulesError(
                f"{builtin.__name__} cannot compare a call with {show(option)}.",
                "Each of its arguments must be a number or a call; a `return` may be missing.",
            )
        return found

    def extreme(*arguments: Any, **keywords: Any) -> Any:
        if keywords.get("key") is None:
            options = arguments
            if len(arguments) == 1:
                options = tuple(arguments[0])
                arguments = (options,)
            for option in options:
                if isinstance(option, Expression):
                    frame = current.get()
                    if frame.players:
                        raise refuse_extreme()
                    frame.extremes += 1
                    return Extreme(owner, tuple(map(read, options)), frame.extremes - 1)
        return builtin(*arguments, **keywords)

    return extreme


STAND_INS = {"max": _stand_in(max, HIGH), "min": _stand_in(min, LOW)}
