"""Tracebacks that show the user's own lines, and none of symgame's."""

from __future__ import annotations

import functools
import os
import site
import sysconfig
from collections.abc import Callable, Iterator
from types import TracebackType
from typing import ParamSpec, TypeVar

from symgame.errors import SymgameError, is_internal
from symgame.runtime.frames import OUTSIDE, current, last_tasks

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_SHOWN = 3  # frames of the rules and their helpers; the caller's own come before them
_INSTALLED = (
    *("built-in", "frozen", "<frozen", sysconfig.get_path("stdlib")),
    *(site.getusersitepackages(), *site.getsitepackages()),
)


def shows_whole_traceback() -> bool:
    """Tell whether `SYMGAME_TRACEBACK` asks for tracebacks as Python gives them."""
    setting = os.environ.get("SYMGAME_TRACEBACK", "").strip().lower()
    return setting not in ("", "0", "off", "no", "false")


def short_traceback(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Mark a public function that runs the user's code: its errors keep only the user's frames.

    It ends with the tasks left by `at_return`, unless rules or a strategy have called it.
    """

    @functools.wraps(function)
    def entry(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        tasks: list[Callable[[], None]] = []
        token = last_tasks.set(tasks if current.get() is OUTSIDE else last_tasks.get())
        try:
            return function(*args, **kwargs)
        except Exception as error:
            if not shows_whole_traceback():
                _shorten(error)
            raise  # unlike `raise error`, this does not add the present frame again
        finally:
            last_tasks.reset(token)
            for task in tasks:
                task()

    return entry


def is_installed(filename: str) -> bool:
    """Tell whether a file, or a module's origin, is Python's own or an installed package's."""
    return filename.startswith(_INSTALLED)


def own_frames(error: BaseException) -> list[TracebackType]:
    """Return the entries of a traceback that lie outside symgame and the installed libraries."""
    return [x for x in _outside(error) if not is_installed(x.tb_frame.f_code.co_filename)]


def _outside(error: BaseException) -> Iterator[TracebackType]:
    entry = error.__traceback__
    while entry is not None:
        if not is_internal(entry.tb_frame):
            yield entry
        entry = entry.tb_next


def _shorten(error: Exception) -> None:
    # Rules may be installed, and then look like a library; replay leaves its note on their errors.
    is_explained = isinstance(error, SymgameError) or hasattr(error, "__notes__")
    kept = own_frames(error)[-_SHOWN:]
    if not kept and not is_explained:
        return  # a fault of symgame's own, whose report needs every frame
    traceback = None
    for entry in reversed(kept or [*_outside(error)][:1]):
        traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    error.__traceback__ = traceback
    # A traceback begins at the frame that caught its error, so this drops only what symgame caught.
    while (inner := error.__context__) and (caught := inner.__traceback__):
        if not is_internal(caught.tb_frame):
            break
        error.__context__ = inner.__context__
