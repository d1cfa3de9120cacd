"""`symgame verify FILE`."""

from __future__ import annotations

import argparse
import sys

from symgame import FormatError, Solution, SymgameError, load
from symgame.cli.choosing import add_limit_option, start_of
from symgame.cli.output import add_output_options, check_output_options, print_solution
from symgame.formats.saved.table_files import is_table


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Add the command."""
    parser = commands.add_parser("verify", help="prove a saved solution, and print its value")
    parser.add_argument("file", metavar="FILE", help="written by solve --save, or by symgame.save")
    parser.add_argument("game", nargs="?", metavar="GAME", help="its rules, which a table needs")
    parser.add_argument("assignments", nargs="*", metavar="name=value", help="their arguments")
    parser.add_argument("--sample", metavar="N", help="a spot check of so many positions")
    add_limit_option(parser)
    add_output_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Check every value in the file against the game in it."""
    check_output_options(options)
    start = None
    if options.game is not None:
        start = start_of(options)
    elif is_table(options.file):
        raise FormatError(
            f"{options.file} is a table of positions, which holds no rules.",
            "Name them as solve did, as in: symgame verify FILE pig goal=100.",
        )
    solution = load(options.file, start, max_states=options.max_states)
    if not isinstance(solution, Solution):
        raise FormatError(
            f"{options.file} holds a graph, which has no values to prove.",
            "Save its solution, as in save(solve(load(path)), other_path).",
        )
    try:
        solution.verify(options.sample)
    except SymgameError as error:
        error.problem = f"{options.file}: {error.problem}"
        raise
    answers, play = solution._answers, "under best play"
    if answers.strategies[1] is not None:
        is_free = answers.strategies[0] is None
        play = "against the opponent in the file" if is_free else "as it is played in the file"
    count, unit = answers.size()
    # A table in a chosen format is for another program to read, so it stands alone.
    print(
        f"{'Spot-checked' if options.sample else 'Verified'}: {answers.heading()} {play}, "
        f"{count:,} {unit}s.",
        file=sys.stderr if options.format else sys.stdout,
    )
    print_solution(solution, options)
