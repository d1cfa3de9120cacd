"""What the code now running is part of: a replay of the rules, a strategy, or neither."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType
from typing import Any, NoReturn

from symgame.errors import is_internal

_EMPTY: Iterator[Any] = iter(())


class Frame:
    """The context of one piece of user code.

    In a replay, rolls and choices take their answers from `script`. The first one past its end
    has `interner` make its spec, leaves that in `asked`, and stops the call. While `ahead` is a
    list with room, the spec goes there instead, and the call runs on with its first label.
    In a strategy, `settings` fills the settings that calls leave open.
    A run of the rules also leaves the calls that it has `hashed`, the number of `extremes` (each
    `max` or `min` of calls) that it has made, and any `refusal` that it may have caught.
    """

    __slots__ = (
        "ahead",
        "asked",
        "extremes",
        "hashed",
        "interner",
        "players",
        "refusal",
        "script",
        "settings",
    )
    # In a `@chance` function: tells whether it takes all of a roll whose outcome is only returned.
    takes_whole: Any = None

    def __init__(
        self,
        interner: Any = None,
        settings: Mapping[str, Any] | None = None,
        players: int | None = None,  # of the rules that are running, if they have `players=`
    ) -> None:
        self.players = players
        self.script = _EMPTY
        self.asked: Any = None
        self.ahead: list[Any] | None = None
        self.hashed: dict[Any, Any] = {}
        self.extremes = 0
        self.refusal: Exception | None = None
        self.interner = interner
        self.settings = settings


class Asked(BaseException):
    """Stops a replay at a new roll or choice; `except Exception` in the rules lets it by."""


OUTSIDE = Frame()
current: ContextVar[Frame] = ContextVar("frame", default=OUTSIDE)
# What is to be done when the public function that the user has called returns.
last_tasks: ContextVar[list[Callable[[], None]] | None] = ContextVar("last tasks", default=None)


def at_return(task: Callable[[], None]) -> bool:
    """Leave a task for the end of the public call under way. Tell whether there is such a call."""
    if (tasks := last_tasks.get()) is not None:
        tasks.append(task)
    return tasks is not None


@contextmanager
def tracing(tracer: Callable[[FrameType, str, Any], Any]) -> Iterator[None]:
    """Set a trace function for a while, and then give a debugger's or a coverage tool's back."""
    before = sys.gettrace()
    sys.settrace(tracer)
    try:
        yield
    finally:
        sys.settrace(before)


def refuse(error: Exception) -> NoReturn:
    """Raise an operator's error, which also ends the replay if the rules catch it."""
    if (frame := current.get()).interner is not None and not is_internal(sys._getframe(2)):
        frame.refusal = frame.refusal or error
    raise error


def users_frame() -> FrameType | None:
    """Return the frame that used the operator which calls this, unless that is symgame's own."""
    frame = sys._getframe(2)
    return None if is_internal(frame) else frame
