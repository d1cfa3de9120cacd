"""Finding the game that the command line names, and giving it its arguments."""

from __future__ import annotations

import argparse
import inspect
import re
import runpy
import sys
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from symgame import formats, games
from symgame.cli.literals import parse_arguments, parse_value, split_assignments
from symgame.errors import RulesError
from symgame.runtime.options import MAX_STATES

T = TypeVar("T")

_BUILT_IN = ", ".join([*games.__all__, "421"])


def add_game(parser: argparse.ArgumentParser) -> None:
    """Add GAME."""
    parser.add_argument(
        "game", metavar="GAME", help=f"{_BUILT_IN}, file.py:function, or Gambit's .efg or .nfg"
    )


def add_game_options(parser: argparse.ArgumentParser, assignments: str) -> None:
    """Add GAME, its `name=value` words, and the options of `solve`."""
    add_game(parser)
    parser.add_argument("assignments", nargs="*", metavar="name=value", help=assignments)
    parser.add_argument(
        "--float", dest="exact", action="store_false", help="floats with proved bounds"
    )
    parser.add_argument(
        "--ties", metavar="first|last|split", help="with players=, what the indifferent play"
    )
    parser.add_argument("--average", action="store_true", help="the long-run reward per step")
    parser.add_argument(
        "--within", nargs=2, metavar=("LOW", "HIGH"), help="a range that holds every value"
    )
    parser.add_argument("--tolerance", metavar="X", help="how wide bounds or regret may be")
    # argparse would take -oo and -1/2 for options.
    parser._negative_number_matcher = re.compile(r"-(\.?\d|oo$|inf$)")
    add_limit_option(parser)


def solve_keywords(options: argparse.Namespace) -> dict[str, Any]:
    """Return what those options ask of `solve`."""
    asked = {
        "ties": options.ties,
        "average": options.average or None,
        "within": options.within and [parse_value(end, ["oo", "inf"]) for end in options.within],
        "tolerance": options.tolerance and parse_value(options.tolerance),
    }
    given = {name: value for name, value in asked.items() if value is not None}
    return {"exact": options.exact, "max_states": options.max_states, **given}


def add_limit_option(parser: argparse.ArgumentParser) -> None:
    """Add --max-states."""
    parser.add_argument(
        "--max-states",
        type=limit,
        default=MAX_STATES,
        metavar="N",
        help="the limit on nodes, or on a large float game's positions; none leaves only memory",
    )


def limit(text: str) -> int | None:
    """Return what --max-states says."""
    return None if _plain(text) == "none" else int(text)


def _plain(name: str) -> str:
    return name.strip().lower().replace("-", "_").replace(" ", "_")


def is_gambits(name: str) -> bool:
    """Tell whether GAME names one of Gambit's files."""
    return name.strip().lower().endswith((".efg", ".nfg"))


def find_game(name: str) -> Callable[..., Any]:
    """Return a built-in game, the function that `file.py:function` names, or a file's game."""
    if is_gambits(name):
        return partial(formats.read_gambit, name.strip())
    if _plain(name) in games.__all__:
        return getattr(games, _plain(name))  # type: ignore[no-any-return]
    if _plain(name) in ("421", "match", "four21", "four21.match"):
        from symgame.four21 import match

        return match
    file, _, function = name.strip().rpartition(":")
    if name.strip().lower().endswith(".py"):
        file, function = name.strip(), ""
    if not file:
        raise RulesError(
            f"There is no built-in game {name!r}.",
            f"Use one of {_BUILT_IN}, or file.py:function.",
        )
    path = Path(file).expanduser()
    if not path.is_file():
        raise RulesError(f"There is no file {file}.", "Give the path to a Python file of rules.")
    sys.path.insert(0, str(path.resolve().parent))  # as Python does, for the file's own imports
    names = runpy.run_path(str(path), run_name="_symgame_rules")
    if not callable(names.get(function)):
        offered = [key for key, x in names.items() if inspect.isfunction(x) and hasattr(x, "_rule")]
        raise RulesError(
            f"{file} has no function {function!r}." if function else "Name the function to solve.",
            f"Use {' or '.join(f'{file}:{key}' for key in offered)}."
            if offered
            else "The file defines no @game function.",
        )
    return names[function]  # type: ignore[no-any-return]


def start_of(options: argparse.Namespace, symbols: Collection[str] = ()) -> Any:
    """Return GAME, called with its `name=value` words. Those among `symbols` are symbols."""
    rules = find_game(options.game)
    texts = match_arguments(rules, split_assignments(options.assignments))
    return rules(**parse_arguments(rules, texts, symbols))


def match_arguments(rules: Callable[..., Any], given: Mapping[str, T]) -> dict[str, T]:
    """Return arguments under their proper names; refuse unknown and missing ones."""
    parameters = inspect.signature(rules).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return dict(given)
    title = getattr(rules, "__name__", "The game")
    takes = f"It takes {', '.join(parameters) or 'no arguments'}."
    spellings = {_plain(name): name for name in parameters}
    matched: dict[str, T] = {}
    for typed, value in given.items():
        name = typed if typed in parameters else spellings.get(_plain(typed))
        if name is None:
            raise RulesError(f"{title} has no argument {typed!r}.", takes)
        if name in matched:
            raise RulesError(f"{name} is given twice.")
        matched[name] = value
    for name, parameter in parameters.items():
        needed = parameter.default is parameter.empty
        if needed and name not in matched and parameter.kind is not parameter.VAR_POSITIONAL:
            raise RulesError(f"{title} needs {name}=...", takes)
    return matched
