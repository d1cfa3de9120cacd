"""`symgame sweep GAME name=1..20 ...`."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from fractions import Fraction
from typing import Any

from symgame import FormatError, SymgameError, TooLargeError
from symgame.cli.choosing import add_game_options, find_game, match_arguments, solve_keywords
from symgame.cli.literals import parse_arguments, parse_value, split_assignments
from symgame.cli.output import add_output_options, check_output_options, print_table, save_plot
from symgame.numbers.reading import whole
from symgame.sweeping import MAX_POINTS, FailedPoint, sweep_quietly

_RANGE = "Write 1..20, or with a step, 0.1..0.5..0.1."
# A comma that is outside quotes and brackets ends an item.
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|.""", re.DOTALL)
_DETAILED = 3  # failures


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Add the command."""
    parser = commands.add_parser("sweep", help="print a game's value over a grid of arguments")
    add_game_options(
        parser, "a range (goal=1..20), with a step (goal=10..50..10), or a list (2,3,5)"
    )
    parser.add_argument(
        "--workers", type=int, default=1, metavar="N", help="processes to use (default: 1)"
    )
    add_output_options(parser, plots=True)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Solve the game at each point, and print the table; then report the points that failed."""
    check_output_options(options)
    if options.workers < 1:
        raise FormatError(f"--workers must be 1 or more, not {options.workers}.")
    rules = find_game(options.game)
    texts = match_arguments(rules, split_assignments(options.assignments))
    if not texts:
        raise FormatError("There is nothing to sweep.", "Give a range, as in goal=1..20.")
    grid = {name: _values(rules, name, text) for name, text in texts.items()}
    settings = solve_keywords(options)
    with ProcessPoolExecutor(options.workers) if options.workers > 1 else nullcontext() as executor:
        table = sweep_quietly(rules, grid, executor, settings)
    print_table(table, options)
    values = table[table.columns[len(grid)]]
    if not all(isinstance(cell, FailedPoint) for cell in values):
        save_plot(table, options)
    if failed := [cell.details for cell in values if isinstance(cell, FailedPoint)]:
        summary = f"{len(failed):,} of {len(table):,} points failed."
        raise SymgameError("\n".join([summary, *failed[:_DETAILED]]))


def _values(rules: Callable[..., Any], name: str, text: str) -> list[Any]:
    if re.fullmatch(r"[-+]?\d{1,3}(,0\d\d)+", text):
        raise FormatError(
            f"{text!r} could be one number or several.", "Write a number with no comma, as in 1000."
        )
    items, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in "([") - (token in ")]")
        if token == "," and not depth:
            items.append("")
        else:
            items[-1] += token
    values = []
    for item in items[:-1] if len(items) > 1 and not items[-1].strip() else items:
        if ".." in item and not item.strip().startswith(("'", '"')):
            values += _range(item)
        else:
            values.append(parse_arguments(rules, {name: item})[name])
    return values


def _range(text: str) -> list[Any]:
    """Return the numbers from the first to the last, which is included if a step lands on it."""
    parts = text.split("..")
    if len(parts) > 3 or "..." in text or not all(map(str.strip, parts)):
        raise FormatError(f"{text!r} is not a range.", _RANGE)
    first, last, *given = numbers = [parse_value(part) for part in parts]
    if not all(type(number) in (int, Fraction) for number in numbers):
        raise FormatError(f"The range {text!r} needs rational numbers.", _RANGE)
    if not given and type(whole(last - first)) is not int:
        raise FormatError(f"Steps of 1 do not lead to the end of {text!r}.", _RANGE)
    step = abs(given[0]) if given else 1
    if step == 0 or (step > abs(last - first) > 0) or (given and given[0] < 0 < last - first):
        raise FormatError(f"The step of {text!r} does not fit it; the step comes last.", _RANGE)
    count = abs(last - first) // step + 1
    if count > MAX_POINTS:
        raise TooLargeError(f"{text!r} has more than {MAX_POINTS:,} values.", "Take a larger step.")
    return [whole(first + i * (step if last > first else -step)) for i in range(count)]
