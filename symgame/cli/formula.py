"""`symgame formula GAME n [name=value ...]`."""

from __future__ import annotations

import argparse
import inspect
import re
from typing import Any

import sympy

from symgame import guess_formula
from symgame.cli.choosing import add_game, find_game, match_arguments
from symgame.cli.literals import parse_arguments, split_assignments
from symgame.errors import FormatError
from symgame.numbers.reading import as_number


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Add the command."""
    parser = commands.add_parser("formula", help="guess a game's value as a formula in n")
    add_game(parser)
    parser.add_argument("n", metavar="NAME", help="the argument that is n, such as goal")
    parser.add_argument(
        "assignments", nargs="*", metavar="name=value", help="the others, which may use NAME"
    )
    parser.add_argument("--start", type=int, default=1, help="the first n (default: 1)")
    parser.add_argument("--terms", type=int, default=40, help="the most to try (default: 40)")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Print the conjecture."""
    rules, name = find_game(options.game), options.n.strip()
    if not name.isidentifier():
        raise FormatError(
            f"{name!r} is not the name of an argument.",
            "Name n first, as in symgame formula coins left goal=2.",
        )
    texts = split_assignments(options.assignments)
    is_used = any(name in re.findall(r"\w+", text) for text in texts.values())
    if not is_used or name in inspect.signature(rules).parameters:
        texts = split_assignments([*options.assignments, f"{name}={name}"])
    arguments = parse_arguments(rules, match_arguments(rules, texts), [name])

    def make(n: int) -> Any:
        return rules(**{key: _put(x, sympy.Symbol(name), n) for key, x in arguments.items()})

    print(guess_formula(make, options.start, options.terms))


def _put(value: Any, symbol: sympy.Symbol, n: int) -> Any:
    if isinstance(value, tuple):
        return tuple(_put(item, symbol, n) for item in value)
    return as_number(value.subs(symbol, n)) if isinstance(value, sympy.Expr) else value
