"""`symgame solve GAME [name=value ...]`."""

from __future__ import annotations

import argparse
from typing import Any

from symgame import Table, as_text, solve
from symgame.cli.choosing import add_game_options, find_game, match_arguments
from symgame.cli.literals import parse_arguments, parse_range, split_assignments
from symgame.cli.output import add_output_options, check_output_options, print_table


def register(commands: Any) -> None:
    """Add the command."""
    parser = commands.add_parser("solve", help="print a game's value under best play")
    add_game_options(parser, "the game's arguments, such as goal=10 or heads=p")
    parser.add_argument(
        "--over", metavar="p=LOW..HIGH", help="best play as a formula in a symbol, on a range"
    )
    add_output_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Solve the game, and print its value."""
    check_output_options(options)
    rules = find_game(options.game)
    texts = match_arguments(rules, split_assignments(options.assignments))
    over = None if options.over is None else parse_range(options.over)
    start = rules(**parse_arguments(rules, texts, [over[0].name] if over else ()))
    solution = solve(start, exact=options.exact, over=over, max_states=options.max_states)
    if over:
        rows = [(_range(r, over[0], options), r.high, r.value) for r in solution.regions]
        print_table(Table(("range", "upper end", "value"), rows), options)
    elif not options.exact:
        row = (solution.value, *solution.bounds)
        print_table(Table(("value", "at least", "at most"), [row]), options)
    elif options.format:
        print_table(Table(("value",), [(solution.value,)]), options)
    else:
        print(as_text(solution.value, options.numbers, options.digits))


def _range(region: Any, symbol: Any, options: argparse.Namespace) -> str:
    """Return a region as in `0 <= p < 0.6180...`; the next column has the exact end."""
    low, high = (
        as_text(end, options.numbers, options.digits)
        if end.is_Rational
        else f"{as_text(end, 'decimal', options.digits)}..."
        for end in (region.low, region.high)
    )
    if region.low == region.high:
        return f"{symbol} = {low}"
    above, below = ("<=" if held else "<" for held in (region.includes_low, region.includes_high))
    return f"{low} {above} {symbol} {below} {high}"
