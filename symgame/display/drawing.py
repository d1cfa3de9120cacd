"""Drawing a surveyed game. One unit is one point at full size, and `y` grows downwards."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch, Patch, PathPatch, Polygon, Rectangle
from matplotlib.path import Path

from symgame.display.canvas import BLUE, GREEN, GREY, VERMILION, Canvas, literal, text_width
from symgame.display.layout import Route, Slot, arrange
from symgame.display.survey import Arrow, Spot, Survey
from symgame.display.wording import (
    MINUS,
    SAME,
    counted,
    cut,
    short_label,
    short_number,
    short_state,
)
from symgame.rules.menus import CHANCE, END, HIGH, KIND_NAMES, LOW
from symgame.rules.positions import PLAIN, Link

_FONT, _LINE = 9.0, 11.5
_HEAD = 5.5  # the length of an arrowhead
_INK = "#1a1a1a"
_NODES = {  # meaning, fill and outline
    CHANCE: ("chance", "#dcedf8", BLUE),
    HIGH: ("choice, by MAX", "#fdeccb", "#b87f00"),
    LOW: ("choice, by MIN", "#f6e0ec", "#a85585"),
    END: ("end, with its payoff", "#e6e6e6", "#333333"),
}


class _Words(NamedTuple):
    text: str
    colour: Any = None
    weight: str = "normal"

    @property
    def width(self) -> float:
        return text_width(self.text, _FONT, self.weight)


def draw(canvas: Canvas, found: Survey, probabilities: bool) -> None:
    """Draw the heading, the graph, its key and a note of what is cut."""
    contents = [_contents(spot, found.spots[0]) for spot in found.spots]
    labels = [_label(arrow, found.spots[arrow.source], probabilities) for arrow in found.arrows]
    boxes, routes = arrange(
        [spot.layer for spot in found.spots],
        [_box_size(lines) for lines in contents],
        [
            (a.source, a.target, (_run(words), _LINE + 7 * (a.source == a.target)))
            for a, words in zip(found.arrows, labels, strict=True)
        ],
    )
    slots = [*boxes, *(slot for route in routes for slot in route.slots)]
    width = max(330, *(slot.x + slot.span / 2 + 14 for slot in slots))
    bottom = max(slot.y + slot.height / 2 for slot in slots) + 22
    heading = textwrap.wrap(cut(found.heading, 200), int(width / (0.68 * _FONT)))
    notes = [x for note in _notes(found) for x in textwrap.wrap(note, int(width / (0.56 * _FONT)))]
    key = _key(found, routes, width)
    below = bottom + key[-1][2] + 20
    top, end = -14 - _LINE * len(heading), below + _LINE * len(notes) - 6

    ax = canvas.axes((width + 14) / 72, (end - top + 8) / 72)
    ax.set(xlim=(-4, width), ylim=(end, top), aspect="equal")
    ax.set_axis_off()
    pen = _Pen(ax)
    for i, line in enumerate(heading):
        pen.write(0, top + 8 + _LINE * i, _Words(line, weight="bold"), "left")
    ports = _ports(routes)
    for arrow, route, words in zip(found.arrows, routes, labels, strict=True):
        pen.arrow(route, ports, _stroke(arrow.chosen, route.closes_cycle), words)
    for spot, box, lines in zip(found.spots, boxes, contents, strict=True):
        pen.node(spot.kind, box, lines, gid=KIND_NAMES[spot.kind])
    for entry, x, y, meaning in key:
        if isinstance(entry, int):
            pen.node(entry, Slot(0, 20, 11, x=x + 10, y=bottom + y), [])
        else:
            pen.patch(PathPatch(Path([(x, bottom + y), (x + 20, bottom + y)]), fill=False, **entry))
        pen.write(x + 25, bottom + y, _Words(meaning), "left")
    for i, line in enumerate(notes):
        pen.write(0, below + _LINE * i, _Words(line), "left")


def _contents(spot: Spot, start: Spot) -> list[_Words]:
    """A node in the middle of a call needs no name: the arrow into it says what was seen."""
    is_start, name = spot is start, cut(short_state(spot.state, start.state), 60)
    lines = [] if spot.seen and not is_start else [_Words(name, _INK)]
    if spot.value is not None:
        lines.append(_Words(short_number(spot.value), _INK, "bold"))
    if spot.hidden:
        more = "…" if not is_start else f"… {spot.hidden:,} more"
        last = lines.pop() if lines else _Words("", _INK)
        lines.append(last._replace(text=f"{last.text}  {more}".strip()))
    return lines


def _box_size(lines: list[_Words]) -> tuple[float, float]:
    if not lines:
        return 15, 15
    return max(line.width for line in lines) + 11 + 4 * len(lines), _LINE * len(lines) + 6


def _label(arrow: Arrow, source: Spot, probabilities: bool) -> list[_Words]:
    names = [short_label(label, 28) for label in arrow.labels[:7]]
    if len(" | ".join(names)) > 36 or len(arrow.labels) > 6:
        names = [names[0], f"{len(arrow.labels) - 1:,} more"]
    goes_on = source.kind == CHANCE and arrow.labels == [()]
    words = []
    if not goes_on:
        sure = arrow.chance == 1 and source.kind != CHANCE
        likely = probabilities and arrow.chance is not None and not sure
        # Without the colon, "1 1/6" would read as a mixed number.
        name = " | ".join(names) + ":" * likely
        words.append(_Words(name, weight="bold" if arrow.chosen else "normal"))
        if likely:
            words.append(_Words(short_number(arrow.chance, 19), _on_paper(BLUE, "#56B4E9")))
    if arrow.link != PLAIN:
        words.append(_Words(f"[{_link(arrow.link)}]"))
    return words


def _link(link: Link) -> str:
    reward, factor = (short_number(number) for number in link)
    if " " in factor or "/" in factor:
        negative = factor[0] == MINUS
        factor = f"{MINUS * negative}({factor[negative:]})"
    sign, size = (MINUS, factor[1:]) if factor[0] in ("-", MINUS) else ("+", factor)
    term = "v" if size == "1" else f"{size} v"
    return f"{reward} {sign} {term}" if link[0] != 0 else f"{sign.strip('+')}{term}"


def _run(words: list[_Words]) -> float:
    return sum(word.width + 6 for word in words)


def _on_paper(light: str, dark: str) -> str:
    """Return the colour that suits the background of matplotlib's style."""
    return dark if sum(mpl.colors.to_rgb(mpl.rcParams["text.color"])) > 1.5 else light


def _stroke(chosen: bool, closes_cycle: bool) -> dict[str, Any]:
    return {
        "edgecolor": GREEN if chosen else VERMILION if closes_cycle else GREY,
        "linewidth": 2.2 if chosen else 1.1 if closes_cycle else 0.8,
        "linestyle": (0, (3, 1.5)) if closes_cycle else "-",
    }


def _key(found: Survey, routes: list[Route], width: float) -> list[tuple[Any, float, float, str]]:
    """Return each kind of node and of arrow that is drawn, with its place and its meaning."""
    kinds = {spot.kind for spot in found.spots}
    entries: list[tuple[Any, str]] = [(k, look[0]) for k, look in _NODES.items() if k in kinds]
    if any(arrow.chosen for arrow in found.arrows):
        entries.append((_stroke(True, False), "chosen move"))
    if any(route.closes_cycle for route in routes):
        entries.append((_stroke(False, True), "closes a cycle"))
    placed, x, y = [], 0.0, 0.0
    for entry, meaning in entries:
        length = 25 + text_width(meaning, _FONT)
        if x + length > width:
            x, y = 0, y + 16
        placed.append((entry, x, y, meaning))
        x += length + 14
    return placed


def _notes(found: Survey) -> list[str]:
    notes = []
    if any(arrow.link != PLAIN for arrow in found.arrows):
        notes.append("In brackets, what an arrow is worth if it leads to the value v.")
    if any(SAME in short_state(spot.state, found.spots[0].state) for spot in found.spots):
        notes.append(f"{SAME} is an argument that is as in the heading.")
    if unfinished := sum(spot.hidden > 0 for spot in found.spots):
        depth = f"at depth {max(spot.layer for spot in found.spots)}"
        why = " and ".join([depth] * found.too_deep + ["to fit"] * found.too_wide)
        notes.append(f"Cut {why}: more play follows from {counted(unfinished, 'node')} marked “…”.")
    return [*notes, *filter(None, [found.remark])]


def _ports(routes: list[Route]) -> dict[tuple[int, int], float]:
    """Return the height at which each end of each route meets its box, so that ends fan out."""
    sides = defaultdict(list)
    for route in routes:
        for end, towards in ((0, 1), (-1, -2)):
            box, near = route.slots[end], route.slots[towards]
            sides[box, near.column > box.column].append((near.y, -end, id(route), end))
    ports = {}
    for (box, _), ends in sides.items():
        step = min(5, 0.6 * box.height / len(ends))
        for i, (*_, route_id, end) in enumerate(sorted(ends)):
            ports[route_id, end] = box.y + step * (i - (len(ends) - 1) / 2)
    return ports


class _Pen(Artist):
    """Draws in points, and rescales text and lines whenever the axes change size."""

    def __init__(self, ax: Axes) -> None:
        super().__init__()
        self._ax = ax
        self._texts: list[Any] = []
        self._widths: list[tuple[Patch, float]] = []
        self.set(zorder=-1, in_layout=False)
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        (left, _), (right, _) = self._ax.transData.transform([(0, 0), (1, 0)])
        scale = (right - left) / renderer.points_to_pixels(1)
        for text in self._texts:
            text.set_fontsize(max(1, _FONT * scale))
        for patch, width in self._widths:
            patch.set_linewidth(width * scale)

    def patch(self, patch: Patch) -> None:
        patch.set_in_layout(False)
        self._ax.add_artist(patch)
        self._widths.append((patch, patch.get_linewidth()))

    def write(self, x: float, y: float, words: _Words, align: str = "center") -> None:
        look = {"color": words.colour, "fontweight": words.weight, "fontsize": _FONT}
        text = self._ax.text(x, y + 0.35 * _FONT, literal(words.text), ha=align, **look)
        text.set(in_layout=False, zorder=4)
        self._texts.append(text)

    def node(self, kind: int, box: Slot, lines: list[_Words], gid: str | None = None) -> None:
        _, fill, outline = _NODES[kind]
        look: dict[str, Any] = {"facecolor": fill, "edgecolor": outline, "zorder": 3, "gid": gid}
        width, height = box.width, box.height
        x, y = box.x - width / 2, box.y - height / 2
        if kind == CHANCE:
            rounded = f"round,pad=0,rounding_size={min(width, height) / 2}"
            self.patch(FancyBboxPatch((x, y), width, height, rounded, linewidth=1, **look))
        elif kind == LOW:
            side = [(x + 5, y), (x, box.y), (x + 5, y + height)]
            corners = side + [(2 * box.x - a, b) for a, b in reversed(side)]
            self.patch(Polygon(corners, linewidth=1, **look))
        else:
            self.patch(Rectangle((x, y), width, height, linewidth=1, **look))
        if kind == END:
            inner: dict[str, Any] = look | {"gid": None, "linewidth": 0.5}
            self.patch(Rectangle((x + 1.8, y + 1.8), width - 3.6, height - 3.6, **inner))
        for i, line in enumerate(lines):
            self.write(box.x, box.y + _LINE * (i - (len(lines) - 1) / 2), line)

    def arrow(
        self,
        route: Route,
        ports: dict[tuple[int, int], float],
        stroke: dict[str, Any],
        words: list[_Words],
    ) -> None:
        source, *between, target = route.slots
        label = route.label
        out = 1 if label.column > source.column else -1
        into = 1 if target.column > between[-1].column else -1
        tip = target.x - into * target.width / 2, ports[id(route), -1]

        y = ports[id(route), 0]
        points: list[Any] = [(source.x, y), (source.x + out * source.span / 2, y)]
        codes = [Path.MOVETO, Path.LINETO]

        def curve(x: float, y: float) -> None:
            middle = (points[-1][0] + x) / 2
            points.extend([(middle, points[-1][1]), (middle, y), (x, y)])
            codes.extend([Path.CURVE4] * 3)

        def level(x: float, code: Any = Path.LINETO) -> None:
            points.append((x, points[-1][1]))
            codes.append(code)

        if source.column == target.column:
            # It turns back before its label, which then stands beside the bend.
            bend = label.x - label.span / 2 - 5
            side = 4 if (target.y, 1) > (source.y, 0) else -4
            curve(bend, label.y - side)
            points.extend([(bend + 6, label.y - side), (bend + 6, label.y + side)])
            points.append((bend, label.y + side))
            codes.extend([Path.CURVE4] * 3)
            left = bend + 5
        else:
            for slot in between:
                curve(slot.x - out * slot.span / 2, slot.y)
                level(slot.x - out * slot.width / 2)
                level(slot.x + out * slot.width / 2, Path.MOVETO if slot.width else Path.LINETO)
                level(slot.x + out * slot.span / 2)
            left = label.x - label.width / 2
        curve(target.x - into * (target.span / 2 + _HEAD), tip[1])
        level(tip[0] - into * _HEAD)
        gid = (
            "chosen" if stroke["edgecolor"] == GREEN else "cycle" if route.closes_cycle else "edge"
        )
        order = 1 if gid == "edge" else 2
        self.patch(PathPatch(Path(points, codes), fill=False, gid=gid, zorder=order, **stroke))
        back, half = tip[0] - into * _HEAD, 1.9 + stroke["linewidth"] / 2
        head = [tip, (back, tip[1] - half), (back, tip[1] + half)]
        self.patch(Polygon(head, facecolor=stroke["edgecolor"], linewidth=0, zorder=order))
        for word in words:
            self.write(left + 3 + word.width / 2, label.y, word)
            left += word.width + 6
