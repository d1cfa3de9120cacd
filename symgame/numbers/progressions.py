"""An integer that stands for every term of an arithmetic progression at once.

Code that runs to its end on one does the same for each term, since any question whose answer
differs between terms, or is not understood, raises `NotUniform`.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, NoReturn

# These hash a position only to meet it again; other tables may hold some of the terms.
_MAY_HASH = (
    "symgame.rules.positions",
    "symgame.rules.decorator",
    "symgame.models.",
    "symgame.numbers.",
)
_MAY_ASK_THE_CLASS = ("symgame.", "fractions", "sympy.")


class NotUniform(BaseException):
    """A question has no one answer for all the terms. It is no `Exception`, which rules catch."""


@dataclass
class Trial:
    """One run on progressions whose terms are numbered from 0 to `last`."""

    last: int
    has_failed: bool = False  # even if the code went on
    is_over: bool = False  # after which a progression that was kept is an ordinary object

    def fail(self) -> NoReturn:
        """Stop the run."""
        self.has_failed = True
        raise NotUniform


def _linear(combine: Callable[[Any, Any, Any, Any], tuple[Any, Any] | None]) -> Any:
    """Make an operator of a function of two firsts and steps, which gives `None` if it cannot."""

    def method(self: Progression, other: Any) -> Any:
        if type(other) is not Progression and not isinstance(other, Real):
            return NotImplemented
        first, step = (other._first, other._step) if type(other) is Progression else (other, 0)
        is_known = isinstance(first, int) and self._first is not None
        found = is_known and combine(self._first, self._step, first, step)
        return self._made(*found) if found else Progression(self._trial, None, 0)

    return method


def _comparison(holds: Callable[[Any, Any], Any]) -> Any:
    def method(self: Progression, other: Any) -> Any:
        if type(other) is Progression:
            return holds(self - other, 0)
        if self._first is None or not isinstance(other, Real):
            self._trial.fail()
        first, last = self._first, self._first + self._trial.last * self._step
        answer = bool(holds(first, other))
        return answer if answer == bool(holds(last, other)) else self._trial.fail()

    return method


class Progression:
    """`first + k * step`. With no `first` it is any number, which can only be computed with."""

    __slots__ = ("_first", "_step", "_trial")

    def __init__(self, trial: Trial, first: int | None, step: int) -> None:
        self._trial, self._first, self._step = trial, first, step

    def _made(self, first: int, step: int) -> Progression | int:
        return Progression(self._trial, first, step) if step else first

    __add__ = __radd__ = _linear(lambda a, s, b, t: (a + b, s + t))
    __sub__ = _linear(lambda a, s, b, t: (a - b, s - t))
    __rsub__ = _linear(lambda a, s, b, t: (b - a, t - s))
    __mul__ = __rmul__ = _linear(lambda a, s, b, t: None if t else (a * b, s * b))
    __mod__ = _linear(lambda a, s, b, t: None if t or s % b else (a % b, 0))
    __floordiv__ = _linear(lambda a, s, b, t: None if t or s % b else (a // b, s // b))
    __truediv__ = __rtruediv__ = __pow__ = __rpow__ = _linear(lambda *_: None)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __neg__(self) -> Any:
        return 0 - self

    def __abs__(self) -> Any:
        return self if self >= 0 else -self

    def __eq__(self, other: object) -> Any:
        if self._trial.is_over or other is None or isinstance(other, str | tuple):
            return self is other
        if type(other) is Progression:
            return self - other == 0
        return not (self < other or self > other)

    def __bool__(self) -> bool:
        return bool(self != 0)

    def _allow(self, modules: tuple[str, ...]) -> None:
        frame: Any = sys._getframe(2)
        while frame.f_code.co_name in ("__hash__", "__instancecheck__"):
            frame = frame.f_back
        if not self._trial.is_over and not str(frame.f_globals.get("__name__")).startswith(modules):
            self._trial.fail()

    def __hash__(self) -> int:
        self._allow(_MAY_HASH)
        return 0

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` reads this, and would tell the rules that it is no `int`."""
        self._allow(_MAY_ASK_THE_CLASS)
        return Progression

    def _unknown(self, *_: object) -> Any:
        return "..." if self._trial.is_over else self._trial.fail()

    __index__ = __float__ = __repr__ = __round__ = __format__ = _unknown

    def __reduce__(self) -> tuple[Any, ...]:
        return object, ()
