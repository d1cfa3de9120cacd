"""`symgame solve GAME [name=value ...]`, and `symgame solve model.drn --target LABEL`."""

from __future__ import annotations

import argparse
import re

from symgame import (
    MAX,
    FormatError,
    GameGraph,
    Position,
    SeveralEquilibriaError,
    equilibria,
    formats,
    solve,
)
from symgame.cli.choosing import add_game_options, is_gambits, solve_keywords, start_of
from symgame.cli.keeping import check_destination, save_insistently
from symgame.cli.literals import parse_range, parse_value
from symgame.cli.output import add_output_options, check_output_options, print_solution, print_table
from symgame.formats.saved.codec import encode
from symgame.models.any_game import model_of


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
        check_destination(options)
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
        start = start_of(options, [over[0].name] if over else ())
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
