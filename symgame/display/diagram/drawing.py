"""Drawing the selected part of a game: the text of its boxes and arrows, its key and notes."""

from __future__ import annotations

import textwrap
from typing import Any

import matplotlib as mpl
import sympy
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from symgame.display.canvas import BLUE, GREEN, GREY, VERMILION, Canvas, text_width
from symgame.display.diagram.layout import Route, Slot, arrange
from symgame.display.diagram.render import FONT, LINE, NODES, Pen, Words, typeset
from symgame.display.diagram.select import Arrow, Box, Selection
from symgame.display.wording import (
    MINUS,
    SAME,
    counted,
    cut,
    short_label,
    short_number,
    short_state,
    with_roots,
)
from symgame.models.model import changes_seats
from symgame.numbers.text import as_text
from symgame.rules.payoffs import Payoffs, Rotation, numbers_in, split_factor
from symgame.rules.positions import IDENTITY, AffineMap

_INK = "#1a1a1a"
_V = sympy.Symbol("v", real=True, nonzero=True)  # not equal to a plain v of the user's own
_FORMULA_WIDTH = 230  # points; a wider formula is written out in a note
_FORMULA_LENGTH = 1_000  # characters, even there


class _NumberWriter:
    """Writes numbers and formulas, and keeps those that must wait for a note."""

    def __init__(self) -> None:
        self._long: dict[str, int] = {}

    def words(self, number: Any, width: int = 13) -> Words:
        if type(number) is tuple:
            return Words(f"({', '.join(short_number(x, width // 2) for x in number)})")
        if isinstance(number, sympy.Piecewise) and len(number.args) == 1:
            number = number.args[0].expr
        if isinstance(number, sympy.Piecewise) or not getattr(number, "free_symbols", None):
            return Words(short_number(number, width))
        text = with_roots(as_text(number))
        if len(text) < 200 and (words := typeset(number) or Words(text)).width <= _FORMULA_WIDTH:
            return words
        return Words(f"formula {self._long.setdefault(text, len(self._long) + 1)}")

    def notes(self) -> list[str]:
        return [
            f"Formula {n}: {text.replace('**', '^')}"
            if len(text) <= _FORMULA_LENGTH
            else f"Formula {n} has {len(text):,} characters; look its position up in the solution."
            for text, n in self._long.items()
        ]


def draw(canvas: Canvas, found: Selection, probabilities: bool) -> None:
    """Draw the heading, the graph, its key and a note of what is cut."""
    numbers = _NumberWriter()
    contents = [_contents(box, found.boxes[0], numbers) for box in found.boxes]
    labels = [_label(a, found.boxes[a.source], probabilities, numbers) for a in found.arrows]
    box_slots, routes = arrange(
        [box.layer for box in found.boxes],
        [_box_size(lines) for lines in contents],
        [
            (a.source, a.target, _label_size(words, a.source == a.target))
            for a, words in zip(found.arrows, labels, strict=True)
        ],
        found.line,
    )
    slots = [*box_slots, *(slot for route in routes for slot in route.slots)]
    width = max(330, *(slot.x + slot.span / 2 + 14 for slot in slots))
    bottom = max(slot.y + slot.height / 2 for slot in slots) + 22
    heading = textwrap.wrap(cut(found.heading, 200), int(width / (0.68 * FONT)))
    notes = [*_notes(found, labels), *numbers.notes()]
    notes = [x for note in notes for x in _wrapped(note, width)]
    key = _key(found, routes, width)
    below = bottom + key[-1][2] + 20
    top, end = -14 - LINE * len(heading), below + LINE * len(notes) - 6

    ax = canvas.axes((width + 14) / 72, (end - top + 8) / 72)
    ax.set(xlim=(-4, width), ylim=(end, top), aspect="equal")
    ax.set_axis_off()
    pen = Pen(ax, routes)
    for i, line in enumerate(heading):
        pen.write(0, top + 8 + LINE * i, Words(line, weight="bold"), "left")
    for arrow, route, words in zip(found.arrows, routes, labels, strict=True):
        pen.arrow(route, _stroke(arrow.chosen, route.closes_cycle), words)
    for box, slot, lines in zip(found.boxes, box_slots, contents, strict=True):
        pen.node(box.kind, slot, lines, gid=box.kind)
    for entry, x, y, meaning in key:
        if isinstance(entry, str):
            pen.node(entry, Slot(0, 20, 11, x=x + 10, y=bottom + y), [])
        else:
            pen.patch(PathPatch(Path([(x, bottom + y), (x + 20, bottom + y)]), fill=False, **entry))
        pen.write(x + 25, bottom + y, Words(meaning), "left")
    for i, line in enumerate(notes):
        pen.write(0, below + LINE * i, Words(line), "left")


def _wrapped(note: str, width: float) -> list[str]:
    sample = note[:200]
    return textwrap.wrap(note, int(0.9 * len(sample) * width / text_width(sample, FONT)))


def _contents(box: Box, start: Box, numbers: _NumberWriter) -> list[Words]:
    """Return a box's lines. A node inside a call needs no name: its arrow says what was seen."""
    is_start, name = box is start, cut(short_state(box.state, start.state), 60)
    lines = [] if (box.seen and not is_start) or box.is_shared else [Words(name, _INK)]
    if box.note:
        lines.append(Words(box.note, _INK))
    if box.value is not None:
        lines.append(numbers.words(box.value)._replace(colour=_INK, weight="bold"))
    if box.hidden:
        more = "…" if not is_start else f"… {box.hidden:,} more"
        last = lines.pop() if lines and not lines[-1].size else Words("", _INK)
        lines.append(last._replace(text=f"{last.text}  {more}".strip()))
    return lines


def _box_size(lines: list[Words]) -> tuple[float, float]:
    if not lines:
        return 15, 15
    height = sum(line.height for line in lines) + 6
    return max(line.width for line in lines) + 11 + 4 * len(lines), height


def _label_size(words: list[Words], is_loop: bool) -> tuple[float, float]:
    height = max((word.height for word in words), default=LINE)
    return sum(word.width + 6 for word in words), height + 7 * is_loop


def _names(labels: list[Any]) -> str:
    """Return the outcomes or moves that share an arrow."""
    first, count = labels[0], len(labels)
    if count > 2 and type(first) is int and labels == [*range(first, first + count)]:
        return f"{short_label(first)} to {short_label(labels[-1])}"
    names = " | ".join(short_label(label, 28) for label in labels[:7])
    if len(names) <= 36 and count <= 6:
        return names
    return f"{short_label(first, 28)} or {counted(count - 1, 'other')}"


def _label(arrow: Arrow, source: Box, probabilities: bool, numbers: _NumberWriter) -> list[Words]:
    goes_on = source.kind == "sum" or (source.kind == "chance" and arrow.labels == [()])
    words = []
    if not goes_on:
        sure = arrow.chance == 1 and source.kind != "chance"
        likely = probabilities and arrow.chance is not None and not sure
        # Without the colon, "1 1/6" would read as a mixed number.
        name = _names(arrow.labels) + ":" * likely
        words.append(Words(name, weight="bold" if arrow.chosen else "normal"))
        if likely:
            colour = _for_background(BLUE, "#56B4E9")
            words.append(numbers.words(arrow.chance, 19)._replace(colour=colour))
    is_scalar = not any(isinstance(x, Payoffs | Rotation) for x in arrow.affine)
    if is_scalar and any(getattr(number, "free_symbols", None) for number in arrow.affine):
        worth = numbers.words(arrow.affine[0] + arrow.affine[1] * _V)
        size = worth.size and (worth.width + FONT, *worth.size[1:])
        words.append(Words(f"[{worth.text}]", size=size))
    elif arrow.affine != IDENTITY:
        words.append(Words(f"[{_affine_text(arrow.affine)}]"))
    return words


def _affine_text(affine: AffineMap) -> str:
    reward, (factor, steps) = affine[0], split_factor(affine[1])
    negative, v = changes_seats(factor), f"next(v{f', {steps}' * (steps > 1)})" if steps else "v"
    size = short_number(-factor if negative else factor)
    term = v if size == "1" else f"({size}) {v}" if " " in size or "/" in size else f"{size} {v}"
    if reward == 0:
        return f"{MINUS * negative}{term}"
    amount = ", ".join(map(short_number, numbers_in(reward)))
    amount = f"({amount})" if isinstance(reward, Payoffs) else amount
    return f"{amount} {MINUS if negative else '+'} {term}"


def _for_background(light: str, dark: str) -> str:
    """Return the colour that suits the background of matplotlib's style."""
    return dark if sum(mpl.colors.to_rgb(mpl.rcParams["text.color"])) > 1.5 else light


def _stroke(chosen: bool, closes_cycle: bool) -> dict[str, Any]:
    return {
        "edgecolor": GREEN if chosen else VERMILION if closes_cycle else GREY,
        "linewidth": 2.2 if chosen else 1.1 if closes_cycle else 0.8,
        "linestyle": (0, (3, 1.5)) if closes_cycle else "-",
    }


def _key(
    found: Selection, routes: list[Route], width: float
) -> list[tuple[Any, float, float, str]]:
    """Return each kind of node and of arrow that is drawn, with its place and its meaning."""
    kinds = {box.kind for box in found.boxes}
    entries: list[tuple[Any, str]] = [(k, look[0]) for k, look in NODES.items() if k in kinds]
    if any(box.note.startswith("by player") for box in found.boxes):
        entries = [(kind, "choice" if kind == "max" else meaning) for kind, meaning in entries]
    if any(arrow.chosen for arrow in found.arrows):
        entries.append((_stroke(True, False), "chosen move"))
    if any(route.closes_cycle for route in routes):
        entries.append((_stroke(False, True), "closes a cycle"))
    placed, x, y = [], 0.0, 0.0
    for entry, meaning in entries:
        length = 25 + text_width(meaning, FONT)
        if x + length > width:
            x, y = 0, y + 16
        placed.append((entry, x, y, meaning))
        x += length + 14
    return placed


def _notes(found: Selection, labels: list[list[Words]]) -> list[str]:
    notes = []
    if any(
        len(a.labels) > 1 and " | " in x[0].text for a, x in zip(found.arrows, labels, strict=True)
    ):
        notes.append("A bar separates outcomes or moves that share an arrow.")
    if any(box.is_shared for box in found.boxes):
        notes.append("Endings with the same payoff share a node.")
    if any(arrow.affine != IDENTITY for arrow in found.arrows):
        notes.append("In brackets, what an arrow is worth if it leads to the value v.")
    if any(isinstance(arrow.affine[1], Rotation) for arrow in found.arrows):
        notes.append("next is next_player. Each node numbers the players as its own call does.")
    named = (box for box in found.boxes if not box.is_shared)
    if any(SAME in short_state(box.state, found.boxes[0].state) for box in named):
        notes.append(f"{SAME} is an argument that is as in the heading.")
    if unfinished := sum(box.hidden > 0 for box in found.boxes):
        depth = f"at depth {max(box.layer for box in found.boxes)}"
        why = " and ".join([depth] * found.too_deep + ["to fit"] * found.too_wide)
        notes.append(f"Cut {why}: more play follows from {counted(unfinished, 'node')} marked “…”.")
    return [*notes, *filter(None, [found.remark])]
