"""A view as HTML or as LaTeX. Whatever a user named stays text in both."""

from __future__ import annotations

import html
import math
import re
from collections.abc import Sequence
from typing import Any

import sympy

from symgame.display.notebook.views import GAP, View
from symgame.display.wording import (
    cut,
    decimal,
    digits_of,
    exact,
    longest_number,
    with_roots,
)
from symgame.numbers.text import as_text
from symgame.tables import latex
from symgame.tables.table import cell_text, is_amounts, is_constant, is_number

_TEXT, _FORMULA = 120, 400  # characters
_PIECES = 4
_CELL_DIGITS, _FACT_DIGITS = 20, 60

# No colour is named but the bars', so that a view takes its theme's. MathJax would read the
# dollar signs in a move's name; these classes keep it out.
_FRAME = '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">{}</div>'
# Where styles are stripped, the hidden slash shows, and the fraction still reads rightly.
_STACK = (
    '<span style="display:inline-block;vertical-align:middle;text-align:center;line-height:1.25">'
    '{}<span style="display:block;font-size:0;border-top:1px solid">/</span>{}</span>'
)
_BAR = '<div style="width:{:.1f}px;height:10px;background:#3d94c9"></div>'


class _Markup:
    """Decides how much of a cell to show; subclasses spell the parts."""

    about: str

    def text(self, text: str) -> str:
        raise NotImplementedError

    def formula(self, formula: sympy.Expr) -> str:
        raise NotImplementedError

    def row(self, cells: Sequence[Any], view: View) -> list[str]:
        return [
            self.text(cell_text(cell))
            if index in view.labels and isinstance(cell, float) and math.isfinite(cell)
            else self.cell(cell)
            for index, cell in enumerate(cells)
        ]

    def cell(self, cell: Any, digits: int = _CELL_DIGITS) -> str:
        if cell is GAP:
            return self.text("…")
        if is_amounts(cell):
            parts = self.text(", ").join(self.cell(x, digits) for x in cell)
            return self.text("(") + parts + self.text(")")
        if not is_number(cell):
            return self.text(cut("()" if cell == ((),) else cell_text(cell), _TEXT))
        number = exact(cell)
        if not isinstance(number, sympy.Expr) or number.is_Float:
            near = float(number)
            if math.isinf(near):
                return self.formula(sympy.sympify(near))
            return self.text(f"{near:#.{6 if digits == _CELL_DIGITS else 15}g}")
        if isinstance(number, sympy.Piecewise):
            return self._pieces(number)
        if number.free_symbols:
            text = as_text(number)
            return self.formula(number) if len(text) <= _FORMULA else self.text(cut(text, _FORMULA))
        long = longest_number(number) > digits or len(as_text(number)) > 2 * digits + 2
        if long or number.has(sympy.CRootOf):
            return self._long(number, in_full=digits > _CELL_DIGITS)
        if number.is_Integer or not number.is_finite:
            return self.formula(number)
        return f"{self.formula(number)} {self.about} {self.text(decimal(number))}"

    def _pieces(self, number: sympy.Piecewise) -> str:
        """Write each formula with its range; a single one holds on all that was solved."""
        if len(number.args) == 1:
            return self.cell(number.args[0].expr)
        pieces = [
            self.cell(formula) + self.text(cut(f" if {with_roots(str(where))}", _TEXT))
            for formula, where in number.args[:_PIECES]
        ]
        return self.text("; ").join(pieces + [self.text("…")] * (len(number.args) > _PIECES))

    def _long(self, number: Any, in_full: bool) -> str:
        text = decimal(number, 15 if in_full else 4)
        if in_full and number.is_Rational:
            top, bottom = digits_of(number)
            size = f"an integer of {top:,}"
            if number.q != 1:
                size = f"a fraction of {top:,} over {bottom:,}"
            text += f" ({size} digits)"
        return f"{self.about} {self.text(text)}"


class _Html(_Markup):
    about = "≈"

    def text(self, text: str) -> str:
        return html.escape(text)

    def formula(self, formula: sympy.Expr) -> str:
        if formula.is_infinite:
            return "∞" if formula > 0 else "-∞"
        top, bottom = sympy.fraction(formula)
        if bottom == 1:
            return self._line(formula)
        return _STACK.format(
            *(self._line(part, part.is_Add or part.is_Mul) for part in (top, bottom))
        )

    def _line(self, formula: sympy.Expr, grouped: bool = False) -> str:
        line = re.sub(r"\*\*(\d+)", r"<sup>\1</sup>", self.text(with_roots(as_text(formula))))
        line = re.sub(r"(?<!\*)\*(?!\*)", "·", line)
        hidden = '<span style="font-size:0">{}</span>'.format
        return f"{hidden('(')}{line}{hidden(')')}" if grouped else line


class _Latex(_Markup):
    about = r"\approx"

    def text(self, text: str) -> str:
        return latex.text_in_math(text)

    def formula(self, formula: sympy.Expr) -> str:
        return latex.in_math(formula)


def _numeric_columns(view: View) -> list[bool]:
    return [
        all(row[i] is None or row[i] is GAP or is_constant(row[i]) for row in view.rows)
        for i in range(len(view.columns))
    ]


def _name(column: Any) -> str:
    return "…" if column is GAP else cut(cell_text(column), _TEXT)


def as_html(view: View) -> str:
    """Return a view as HTML that needs no script and no style sheet."""
    markup = _Html()
    sides = ["right;white-space:nowrap" if right else "left" for right in _numeric_columns(view)]

    def line(tag: str, cells: Sequence[str], last: str) -> str:
        pairs = zip(cells, sides, strict=True)
        inner = "".join(
            f'<{tag} style="padding:4px 10px;text-align:{side}">{x}</{tag}>' for x, side in pairs
        )
        return f"<tr>{inner}{f'<{tag}>{last}</{tag}>' if view.bars else ''}</tr>"

    parts = [f"<div><strong>{markup.text(view.heading)}</strong></div>"] if view.heading else []
    parts += [
        f'<div style="margin:4px 0">{markup.text(name)}: {markup.cell(value, _FACT_DIGITS)}</div>'
        for name, value in view.facts
    ]
    if view.rows or (view.columns and not view.facts):
        bars = [_BAR.format(120 * length) for length in view.bars] or [""] * len(view.rows)
        head = line("th", [markup.text(_name(column)) for column in view.columns], "")
        body = "".join(
            line("td", markup.row(row, view), bar) for row, bar in zip(view.rows, bars, strict=True)
        )
        layout = "margin:4px 0;table-layout:auto;width:auto"
        parts.append(f'<table style="{layout}"><thead>{head}</thead><tbody>{body}</tbody></table>')
    if view.note:
        parts.append(f'<div style="opacity:0.75"><small>{markup.text(view.note)}</small></div>')
    return _FRAME.format("".join(parts))


def as_latex(view: View) -> str:
    """Return a view as LaTeX, which a notebook exported to PDF uses."""
    markup = _Latex()
    lines = [markup.text(view.heading)] if view.heading else []
    lines += [markup.text(f"{name}: ") + markup.cell(x, _FACT_DIGITS) for name, x in view.facts]
    if view.columns:
        sides = "".join("r" if right else "l" for right in _numeric_columns(view))
        head = " & ".join(markup.text(_name(column)) for column in view.columns)
        body = r" \\[3pt] ".join(" & ".join(markup.row(row, view)) for row in view.rows)
        lines.append(rf"\begin{{array}}{{{sides}}} {head} \\ \hline {body} \end{{array}}")
    lines += [markup.text(view.note)] if view.note else []
    return r"$\begin{array}{l} " + r" \\ ".join(lines) + r" \end{array}$"
