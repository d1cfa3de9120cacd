"""A table's texts in each format, escaped so that every cell reads back as it was."""

from __future__ import annotations

import csv
import html
import io
import re
from collections.abc import Callable, Sequence
from functools import partial

from symgame.runtime.late import tabulate
from symgame.tables import latex


def _markdown(text: str) -> str:
    text = re.sub(r"[\\|<$*`\[~]|&(?=#?\w+;)", r"\\\g<0>", text)
    if text.count("_") > 1:  # emphasis takes two, and neither inside a word
        text = re.sub(r"(?<![^\W_])_|_(?![^\W_])", r"\\_", text)
    return "<br>".join(text.splitlines())


def _html(text: str) -> str:
    return "<br>".join(html.escape(text).splitlines())


def _one_line(text: str, bar: str = "|") -> str:
    return " ".join(text.splitlines()).replace("\t", " ").replace("|", bar)


# Any other format draws the text as it is, and gives a cell as many lines as it has.
_ESCAPES: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("github", "pipe"), _markdown),
    **dict.fromkeys(("asciidoc", "jira"), partial(_one_line, bar=r"\|")),
    **dict.fromkeys(
        ("mediawiki", "moinmoin", "textile", "youtrack"), partial(_one_line, bar="&#124;")
    ),
    "orgtbl": partial(_one_line, bar=r"\vert{}"),
    "tsv": _one_line,
    "html": _html,
}


def lay_out(lines: Sequence[Sequence[str]], align: Sequence[str], layout: str) -> str:
    """Return a header and some rows in a format. For LaTeX, the cells are LaTeX already."""
    if layout in latex.LAYOUTS:
        return latex.tabular(lines, align, layout)
    header, *rows = ([*map(_ESCAPES.get(layout, str), line)] for line in lines)
    layout = "unsafehtml" if layout == "html" else layout
    return tabulate.tabulate(
        rows, header, tablefmt=layout, disable_numparse=True, colalign=align if rows else None
    )


def csv_row(texts: Sequence[str]) -> str:
    """Return one row of CSV, ending in a newline."""
    output = io.StringIO()
    # The writer quotes a carriage return only if its own line ending has one.
    csv.writer(output, lineterminator="\r\n").writerow(texts)
    return output.getvalue().removesuffix("\r\n") + "\n"
