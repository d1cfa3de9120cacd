"""The option that saves a command's table as a figure."""

from __future__ import annotations

import argparse
from pathlib import Path

from symgame import FormatError, Table, plot
from symgame.runtime.files import replacing

_FORMATS = ("png", "svg", "pdf")


def add_plot_option(parser: argparse.ArgumentParser) -> None:
    """Add --plot."""
    parser.add_argument(
        "--plot",
        type=lambda name: Path(name).expanduser(),
        metavar="FILE",
        help=f"also save a figure; the ending gives its format: {', '.join(_FORMATS)}",
    )


def check_plot_option(options: argparse.Namespace) -> None:
    """Refuse a file that cannot be written before the work is done, not after."""
    if (path := options.plot) is None:
        return
    if path.suffix[1:].lower() not in _FORMATS:
        raise FormatError(
            f"The name {path.name!r} gives no format for a figure.",
            f"End it in {', '.join(f'.{ending}' for ending in _FORMATS)}.",
        )
    if path.is_dir():
        raise FormatError(f"{path} is a folder.", "Name a file for the figure.")
    if not path.parent.is_dir():
        raise FormatError(f"There is no folder {path.parent}.", "Make it, or name another.")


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
