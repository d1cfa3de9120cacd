"""The source of rules, and the refusal of a line of it."""

from __future__ import annotations

import os
from types import FunctionType
from typing import Self, TypeAlias

from symgame.errors import SymgameError, warn
from symgame.runtime.source import Definition, find_definition

Line: TypeAlias = tuple[str, int]  # a file's name and a line's number


class Unsupported(Exception):
    """Compiled code might not do as replay does. `reason` continues "This line ..."."""

    def __init__(self, reason: str, where: Line = ("", 0)) -> None:
        super().__init__(reason)
        self.reason, self.where = reason, where

    def at(self, where: Line) -> Self:
        """Return this, with a line if it had none."""
        self.where = self.where if self.where[0] else where
        return self

    def __str__(self) -> str:
        return f"{name_of(self.where)} {self.reason}."


def warn_if_bug(error: Exception) -> None:
    """Warn of an error in compiling, unless it is a refusal or is the rules' own doing."""
    if not isinstance(error, Unsupported | SymgameError | MemoryError | RecursionError):
        warn(
            f"symgame's compiler has a bug ({type(error).__name__}: {error}). The rules run in "
            "plain Python instead, which gives the right results but is slower. Please report it."
        )


def name_of(where: Line) -> str:
    """Return a line as the subject of a sentence."""
    filename, line = where
    return f"Line {line} of {os.path.basename(filename)}" if filename else "The game"


def definition_of(function: FunctionType) -> Definition:
    """Return the `def` or `lambda` of a function."""
    if found := find_definition(function):
        return found
    code = function.__code__
    raise Unsupported("has no source that can be read", (code.co_filename, code.co_firstlineno))
