"""`symgame solve GAME [name=value ...]`."""

from __future__ import annotations

import argparse
from typing import Any

from symgame import Table, as_text, solve
from symgame.cli.choosing import add_game_options, find_game, match_arguments
from symgame.cli.literals import parse_value, split_assignments
from symgame.cli.output import add_output_options, check_output_options, print_table


def register(commands: Any) -> None:
    """Add the command."""
    parser = commands.add_parser("solve", help="print a game's value under best play")
    add_game_options(parser, "the game's arguments, such as goal=10")
    add_output_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Solve the game, and print its value."""
    check_output_options(options)
    rules = find_game(options.game)
    texts = match_arguments(rules, split_assignments(options.assignments))
    start = rules(**{name: parse_value(text) for name, text in texts.items()})
    solution = solve(start, exact=options.exact, max_states=options.max_states)
    if not options.exact:
        row = (solution.value, *solution.bounds)
        print_table(Table(("value", "at least", "at most"), [row]), options)
    elif options.format:
        print_table(Table(("value",), [(solution.value,)]), options)
    else:
        print(as_text(solution.value, options.numbers, options.digits))
