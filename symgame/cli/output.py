"""The options that say how results are printed."""

from __future__ import annotations

import argparse

from symgame.numbers.text import STYLES, as_text, read_style
from symgame.tables.table import Table, check_format


def add_output_options(parser: argparse.ArgumentParser, numbers: str = "fraction") -> None:
    """Add --format, --numbers and --digits."""
    parser.add_argument("--format", help="a table format: simple, csv, github, html, latex, ...")
    parser.add_argument(
        "--numbers", default=numbers, help=f"{', '.join(STYLES)} (default: {numbers})"
    )
    parser.add_argument("--digits", type=int, default=4, help="decimal places (default: 4)")


def check_output_options(options: argparse.Namespace) -> None:
    """Put --numbers in its standard spelling, and refuse a bad option before the work is done."""
    check_format(options.format or "simple")
    options.numbers, options.digits = read_style(options.numbers, options.digits)


def print_table(table: Table, options: argparse.Namespace) -> None:
    """Print a table as the options ask."""
    print(table.text(options.format or "simple", options.numbers, options.digits).rstrip("\n"))


def print_value(value: object, column: str, options: argparse.Namespace) -> None:
    """Print one number: alone, or as a table if a format is asked for."""
    if options.format:
        print_table(Table((column,), [(value,)]), options)
    else:
        print(as_text(value, options.numbers, options.digits))
