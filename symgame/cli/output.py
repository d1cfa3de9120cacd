"""Printing results and saving figures, and the options that say how."""

from __future__ import annotations

import argparse
import math
import sys
from fractions import Fraction
from pathlib import Path

from symgame import FormatError, Solution, plot
from symgame.methods.ranges.answers import Region
from symgame.numbers.text import STYLES, as_text, exact_decimal, read_style
from symgame.runtime.files import replacing
from symgame.tables.table import Table, check_format

_FIGURES = ("png", "svg", "pdf")


def add_output_options(
    parser: argparse.ArgumentParser, numbers: str = "fraction", plots: bool = False
) -> None:
    """Add --format, --numbers and --digits, and --plot to a command whose table `plots`."""
    parser.add_argument("--format", help="a table format: simple, csv, github, html, latex, ...")
    parser.add_argument(
        "--numbers", default=numbers, help=f"{', '.join(STYLES)} (default: {numbers})"
    )
    parser.add_argument("--digits", type=int, default=4, help="decimal places (default: 4)")
    parser.set_defaults(plot=None)
    if plots:
        parser.add_argument(
            "--plot",
            type=lambda name: Path(name).expanduser(),
            metavar="FILE",
            help=f"also save a figure; the ending gives its format: {', '.join(_FIGURES)}",
        )


def check_output_options(options: argparse.Namespace) -> None:
    """Put --numbers in its standard spelling, and refuse a bad option before the work is done."""
    check_format(options.format or "simple")
    options.numbers, options.digits = read_style(options.numbers, options.digits)
    if (path := options.plot) is None:
        return
    if path.suffix[1:].lower() not in _FIGURES:
        raise FormatError(
            f"The name {path.name!r} gives no format for a figure.",
            f"End it in {', '.join(f'.{ending}' for ending in _FIGURES)}.",
        )
    if path.is_dir():
        raise FormatError(f"{path} is a folder.", "Name a file for the figure.")
    if not path.parent.is_dir():
        raise FormatError(f"There is no folder {path.parent}.", "Make it, or name another.")


def print_table(table: Table, options: argparse.Namespace) -> None:
    """Print a table as the options ask."""
    print(table.text(options.format or "simple", options.numbers, options.digits).rstrip("\n"))


def print_value(value: object, column: str, options: argparse.Namespace) -> None:
    """Print one number: alone, or as a table if a format is asked for."""
    if options.format:
        print_table(Table((column,), [(value,)]), options)
    else:
        print(as_text(value, options.numbers, options.digits))


def print_solution(solution: Solution, options: argparse.Namespace) -> None:
    """Print the value; or the regions, or the bounds, of a solution that has them."""
    if solution.over is not None:
        rows = [(_range(r, solution.over[0], options), r.high, r.value) for r in solution.regions]
        print_table(Table(("range", "upper end", "value"), rows, labels=["upper end"]), options)
    elif type(solution.value) is tuple or isinstance(solution.value, float):
        print_table(_value_table(solution, options), options)
    else:
        print_value(solution.value, "value", options)
    for remark in solution._answers.remarks():
        print(f"Note: {remark}.", file=sys.stderr)


def _value_table(solution: Solution, options: argparse.Namespace) -> Table:
    """Return a row for each player, if they have values of their own, with the bounds of floats."""
    is_each = type(solution.value) is tuple
    found = solution.value, *solution.bounds
    rows = [*zip(*found, strict=True)] if is_each else [found]
    columns, labels = ["value", "at least", "at most"], []
    is_rounded = options.numbers in ("decimal", "percent")
    if not isinstance(rows[0][0], float):
        columns, rows = columns[:1], [row[:1] for row in rows]
    elif is_rounded and all(math.isfinite(high - low) for _, low, high in rows):
        # Bounds are rounded outwards, so that they still hold.
        unit = Fraction(1, 10 ** (options.digits + 2 * (options.numbers == "percent")))
        rows = [(x, Fraction(a) // unit * unit, -(-Fraction(b) // unit) * unit) for x, a, b in rows]
    else:
        labels = columns[1:]
    if is_each:
        columns, rows = ["player", *columns], [(player, *row) for player, row in enumerate(rows)]
    return Table(columns, rows, labels=labels)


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


def save_plot(table: Table, options: argparse.Namespace) -> None:
    """Save the table's figure, if one was asked for."""
    if (path := options.plot) is None:
        return
    from matplotlib import pyplot

    figure = plot(table).figure.figure
    try:
        # Many publishers refuse the Type 3 fonts that matplotlib puts in a PDF by default.
        with replacing(path) as file, pyplot.rc_context({"pdf.fonttype": 42}):
            figure.savefig(file, format=path.suffix[1:].lower(), dpi=200)
    except OSError as error:
        raise FormatError(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        pyplot.close(figure)
