"""The `symgame` command."""

from __future__ import annotations

import argparse
import codecs
import io
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import symgame
from symgame.runtime.tracebacks import own_frames, shows_whole_traceback

__all__ = ["main"]

_COMMANDS = ("solve", "play", "sweep", "formula", "verify", "four21", "yahtzee")
_LOOKALIKES = dict.fromkeys(range(0x2500, 0x2580), "+")  # the corners of a grid's boxes
_LOOKALIKES |= {ord(mark): plain for mark, plain in zip("≈─━═│┃║", "~--=|||", strict=True)}


def _in_ascii(error: Any) -> tuple[str, int]:
    """Replace what a console cannot encode by a lookalike, or else by its escape."""
    text = error.object[error.start : error.end].translate(_LOOKALIKES)
    return text.encode("ascii", "backslashreplace").decode(), error.end


codecs.register_error("symgame.ascii", _in_ascii)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status.

    >>> main(["solve", "pig", "goal=10"])
    7776/10961
    0
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="symgame.ascii")
    parser = argparse.ArgumentParser(
        prog="symgame", description="Exact analysis of games of chance."
    )
    parser.add_argument("--version", action="version", version=symgame.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in _COMMANDS:
        import_module(f"symgame.cli.{name}").register(commands)
    options, extra = parser.parse_known_args(arguments)
    if hasattr(options, "assignments") and not any(word.startswith("--") for word in extra):
        options.assignments += extra  # argparse stops collecting them at the first option
    elif extra:
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    try:
        options.run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exiting fails too
        return 141
    except Exception as error:
        print(_report(error), file=sys.stderr)
        return 1
    return 0


def _report(error: Exception) -> str:
    """Return an error without its traceback, but with the line of the user's own code."""
    if shows_whole_traceback():
        return "".join(traceback.format_exception(error)).rstrip()
    lines = [f"{type(error).__name__}: {error}", *getattr(error, "__notes__", ())]
    for entry in own_frames(error)[-1:]:
        frame = traceback.extract_tb(entry)[0]
        lines.append(f"Raised at {frame.filename}, line {frame.lineno}: {frame.line}")
    return "\n".join(lines)
