"""`symgame solve GAME [name=value ...]`, and `symgame solve model.drn --target LABEL`."""

from __future__ import annotations

import argparse
import math
import re
import sys
from fractions import Fraction
from pathlib import Path
from typing import Any

from symgame import (
    MAX,
    FormatError,
    GameGraph,
    Position,
    Solution,
    Table,
    as_text,
    equilibria,
    formats,
    solve,
)
from symgame.cli.choosing import (
    add_game_options,
    find_game,
    is_gambits,
    match_arguments,
    solve_keywords,
)
from symgame.cli.keeping import check_room, save_insistently
from symgame.cli.literals import parse_arguments, parse_range, parse_value, split_assignments
from symgame.cli.output import add_output_options, check_output_options, print_table, print_value
from symgame.errors import SeveralEquilibriaError
from symgame.formats.saved.codec import encode
from symgame.methods.ranges.answers import Region
from symgame.models.any_game import model_of
from symgame.numbers.text import exact_decimal
from symgame.tables.table import label_indices


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Add the command."""
    parser = commands.add_parser("solve", help="print a game's value under best play")
    add_game_options(parser, "the game's arguments, such as goal=10 or heads=p")
    parser.add_argument(
        "--over", metavar="p=LOW..HIGH", help="best play as a formula in a symbol, on a range"
    )
    parser.add_argument("--save", metavar="FILE", help="also write the solution, for verify")
    parser.add_argument("--table", action="store_true", help="save a float solution as a table")
    storm = parser.add_argument_group("for a GAME that is one of Storm's files, model.drn")
    storm.add_argument("--target", metavar="LABEL", help="the label of the states to reach")
    storm.add_argument(
        "--reward", metavar="NAME", help="a reward model to add up until then, or 1 to count steps"
    )
    storm.add_argument("--by", metavar="max|min", help="what the chooser wants (default: max)")
    add_output_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Solve the game, and print its value."""
    check_output_options(options)
    if options.save is not None:
        _check_destination(options)
    if options.table and (options.save is None or options.exact):
        raise FormatError("--table goes with --float and --save FILE.")
    if options.table and (options.average or options.within):
        other = "--average" if options.average else "--within"
        raise FormatError(f"--table does not go with {other}.", "Leave --table out.")
    keywords = solve_keywords(options)
    over = None if options.over is None else parse_range(options.over)
    if options.target is not None or re.search(r"(?i)\.drn(\.[gx]z)?\s*$", options.game):
        start = _read_model(options)
    elif options.reward is not None or options.by is not None:
        raise FormatError("--reward and --by go with a DRN file and its --target.")
    else:
        rules = find_game(options.game)
        texts = match_arguments(rules, split_assignments(options.assignments))
        start = rules(**parse_arguments(rules, texts, [over[0].name] if over else ()))
    if options.save is not None and isinstance(start, Position):
        encode(start)  # refuses a setting that no file can hold
    try:
        solution = solve(start, over=over, **keywords)
    except SeveralEquilibriaError:
        if not is_gambits(options.game) or model_of(start).players != 2 or options.save is not None:
            raise
        print_table(equilibria(start).table(), options)
        return
    print_solution(solution, options)  # first, so that a failed save does not lose it
    if options.save is not None:
        save_insistently(solution, options.save, options.table)


def _check_destination(options: argparse.Namespace) -> None:
    """Refuse a bad place to save before the work is done, not after."""
    path = Path(options.save).expanduser()
    if path.is_dir() or not path.parent.is_dir():
        raise FormatError(
            f"Nothing can be saved as {options.save!r}.", "Name a file in a folder that exists."
        )
    sources = (options.game.strip(), options.game.strip().rpartition(":")[0])
    if path.exists() and any(path.resolve() == Path(x).expanduser().resolve() for x in sources):
        raise FormatError(f"Saving as {options.save} would overwrite the game itself.")
    check_room(path, options.max_states if not options.exact else 0)


def _read_model(options: argparse.Namespace) -> GameGraph:
    path = options.game.strip()
    if options.assignments:
        raise FormatError(f"A DRN file takes no arguments, such as {options.assignments[0]}.")
    if options.target is None:
        raise FormatError(f"{path} needs --target LABEL: the label of the states to reach.")
    reward = options.reward
    if reward is not None and re.match(r"\s*[-+.\d]", reward):
        reward = parse_value(reward)
    by = options.by or MAX
    return formats.read_drn(path, options.target, reward, by, max_states=options.max_states)


def print_solution(solution: Solution, options: argparse.Namespace) -> None:
    """Print the value; or the regions, or the bounds, of a solution that has them."""
    if solution.over is not None:
        rows = [(_range(r, solution.over[0], options), r.high, r.value) for r in solution.regions]
        print_table(Table(("range", "upper end", "value"), rows, labels=["upper end"]), options)
    elif type(solution.value) is tuple:
        _print_by_player(solution, options)
    elif isinstance(solution.value, float):
        print_table(_with_bounds(solution.value, *solution.bounds, options), options)
    else:
        print_value(solution.value, "value", options)
    for remark in solution._answers.remarks():
        print(f"Note: {remark}.", file=sys.stderr)


def _print_by_player(solution: Solution, options: argparse.Namespace) -> None:
    parts = [
        _with_bounds(value, low, high, options)
        if isinstance(value, float)
        else Table(["value"], [[value]])
        for value, low, high in zip(solution.value, *solution.bounds, strict=True)
    ]
    rows = [(player, *part.rows[0]) for player, part in enumerate(parts)]
    labels = [parts[0].columns[index] for index in label_indices(parts[0])]
    print_table(Table(("player", *parts[0].columns), rows, labels=labels), options)


def _with_bounds(value: float, low: Any, high: Any, options: argparse.Namespace) -> Table:
    """Return a float value and its bounds, rounded outwards so that they still hold."""
    columns = ("value", "at least", "at most")
    if options.numbers not in ("decimal", "percent") or not math.isfinite(high - low):
        return Table(columns, [(value, low, high)], labels=columns[1:])
    unit = Fraction(1, 10 ** (options.digits + 2 * (options.numbers == "percent")))
    low, high = Fraction(low) // unit * unit, -(-Fraction(high) // unit) * unit
    return Table(columns, [(value, low, high)])


def _range(region: Region, symbol: object, options: argparse.Namespace) -> str:
    """Return a region as in `0 <= p < 0.6180...`; the next column has the exact end."""
    low, high = (
        (options.numbers != "fraction" and exact_decimal(end)) or as_text(end)
        if end.is_Rational
        else f"{as_text(end, 'decimal', max(options.digits, 4))}..."
        for end in (region.low, region.high)
    )
    if region.low == region.high:
        return f"{symbol} = {low}"
    above, below = ("<=" if held else "<" for held in (region.includes_low, region.includes_high))
    return f"{low} {above} {symbol} {below} {high}"
