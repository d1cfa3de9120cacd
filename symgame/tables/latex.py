"""Text, formulas and tables as LaTeX that pdflatex compiles with no package loaded."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter

from symgame.runtime.late import latexencode, tabulate

# For each format: its environment, and the rules above, under the header and below.
LAYOUTS = {
    "latex": ("tabular", r"\hline", r"\hline", r"\hline"),
    "latex_raw": ("tabular", r"\hline", r"\hline", r"\hline"),
    "latex_booktabs": ("tabular", r"\toprule", r"\midrule", r"\bottomrule"),
    "latex_longtable": ("longtable", r"\hline", "\\hline\n\\endhead", r"\hline"),
}
# A box some thousands of characters wide passes TeX's largest dimension.
LONGEST, _LINE = 1_000, 60

# pylatexenc escapes these. Its commands for most other characters need a package.
_IN_PLAIN_LATEX = re.compile(
    "[ -~\u0391-\u03a1\u03a3-\u03a9\u03b1-\u03c9ßæÆœŒøØłŁ"  # ASCII, Greek and some Latin letters
    "¡¿§¶£€¥°½¼¾²³©®™†…•“”\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}"
    "\N{EN DASH}\N{EM DASH}\N{NO-BREAK SPACE}≈≤≥≠∞√±·÷←→↑↓\N{MINUS SIGN}\N{MULTIPLICATION SIGN}]"
)
# It lacks these, or takes them for others. The default font has a dash for | and a quote for ".
_MATH = {"|": "|", "♠": r"\spadesuit", "♣": r"\clubsuit", "♥": r"\heartsuit", "♦": r"\diamondsuit"}
_MATH |= {"♡": r"\heartsuit", "♢": r"\diamondsuit"}
_ESCAPES = {mark: rf"\ensuremath{{{command}}}" for mark, command in _MATH.items()}
_ESCAPES |= {'"': r"\texttt{\char34}", "\t": " "}
# The accents that the default font can put on any letter.
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308", "`'^~=u.\"", strict=True)
) | dict(zip("\u030a\u030b\u030c\u0323\u0327", "rHvdc", strict=True))
# Pairs that TeX would join into a dash, a quote or an inverted mark.
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=[`!?])(?=`)|(?<=')(?=')")
_WITHOUT_AMSMATH = {
    r"\begin{cases}": r"\left\{\begin{array}{ll}",
    r"\end{cases}": r"\end{array}\right.",
    r"\operatorname": r"\mathrm",
    r"\boldsymbol": r"\mathbf",
    r"\mathbb": r"\mathbf",
    r"\text{": r"\mbox{",
}

# MathJax knows no commands inside \text, so these and all symbols are set as mathematics.
_MARKS = {mark: f"\\{mark}" for mark in "&%#_{}"}
_MARKS |= {"\\": r"\backslash", "^": r"\hat{\ }", "~": r"\sim", "…": r"\ldots"}


def text_in_math(text: str) -> str:
    """Return mathematics that prints some text, in MathJax as in LaTeX with amsmath."""
    parts: list[str] = []
    for is_math, run in groupby(text.replace("\n", " "), lambda mark: bool(_as_math(mark))):
        words = "".join(run)
        parts += map(_as_math, words) if is_math else [r"\text{" + words.replace("$", r"\$") + "}"]
    return "".join(parts)


def _as_math(mark: str) -> str:
    """Return a character as mathematics, or nothing if it is text."""
    if mark in _MARKS:
        return f"{{{_MARKS[mark]}}}"
    _, is_math, command = _character(mark).partition(r"\ensuremath")
    return is_math and command


def in_math(expression: sympy.Basic, **settings: str) -> str:
    """Return a formula as `text_in_math` does text; a symbol with an odd name stays text."""
    odd = (x for x in expression.free_symbols if not re.fullmatch(r"[A-Za-z]\w*", x.name))
    names = {x: text_in_math(x.name) for x in odd}
    return str(sympy.latex(expression, symbol_names=names, **settings))


@cache
def _character(mark: str) -> str:
    if mark in _ESCAPES:
        return _ESCAPES[mark]
    if _IN_PLAIN_LATEX.match(mark):
        return str(latexencode.unicode_to_latex(mark))
    base, *accents = list(unicodedata.normalize("NFD", mark))
    if base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return mark if mark <= "ÿ" else f"\\{_ACCENTS[accents[0]]}{{{base}}}"
    return f"[U+{ord(mark):04X}]"


def _line(text: str) -> str:
    line = _LIGATURE.sub("{}", "".join(map(_character, unicodedata.normalize("NFC", text))))
    # After the `\\` that ends a row, either mark would be read as its argument.
    return f"{{}}{line}" if line.lstrip().startswith(("[", "*")) else line


def escape(text: str) -> str:
    r"""Return LaTeX that prints some text; a character with no glyph prints as its code point.

    >>> print(escape("[50%] ♠"))
    {}[50\%] \ensuremath{\spadesuit}
    """
    lines = [
        part
        for line in text.splitlines()
        for part in (textwrap.wrap(line, _LINE) if len(line) > LONGEST else [line])
    ]
    body = r" \\ ".join(map(_line, lines))
    return rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{body}\end{{tabular}}" if lines[1:] else body


class _Printer(LatexPrinter):  # type: ignore[misc]
    def _print(self, part: Any, **options: Any) -> Any:
        # A symbol's own way to print may need a package.
        is_symbol = isinstance(part, sympy.Symbol)
        return self._print_Symbol(part, **options) if is_symbol else super()._print(part, **options)

    def _print_Symbol(self, symbol: Any, style: str = "plain") -> str:
        if re.fullmatch(r"[A-Za-z]+\d*(_[A-Za-z\d]+)*", symbol.name, re.ASCII):
            head, *indices = symbol.name.split("_")
            if len(indices) > 1:  # sympy would run them together, so u_1_12 looks like u_11_2
                return f"{super()._print_Symbol(type(symbol)(head))}_{{{','.join(indices)}}}"
            return str(super()._print_Symbol(symbol, style))
        return rf"\mbox{{{escape(symbol.name)}}}"

    def _print_binomial(self, expression: Any, exp: str | None = None) -> str:
        top, bottom = map(self._print, expression.args)
        return rf"{{{top} \choose {bottom}}}" + (f"^{{{exp}}}" if exp else "")


def formula(expression: sympy.Expr, **settings: str) -> str:
    """Return a sympy expression, typeset.

    >>> formula(sympy.Symbol("p") ** 2)
    '$p^{2}$'
    """
    text = _Printer(settings).doprint(expression)
    for command, plain in _WITHOUT_AMSMATH.items():
        text = text.replace(command, plain)
    return f"${text}$"


def tabular(lines: Sequence[Sequence[str]], align: Sequence[str], layout: str) -> str:
    """Return the table of a header and some rows, whose cells are already LaTeX."""
    environment, top, middle, bottom = LAYOUTS[layout]
    padded = tabulate.tabulate(
        lines, tablefmt="latex_raw", disable_numparse=True, colalign=align or None
    )
    header, *rows = padded.split("\n")[2:-2] if align else [""]
    sides = "".join(side[0] for side in align) or "l"
    begin, end = rf"\begin{{{environment}}}{{{sides}}}", rf"\end{{{environment}}}"
    return "\n".join([begin, top, header, middle, *rows, bottom, end])
