"""The part of a game that a diagram has room for."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from typing import Any

import networkx as nx

from symgame.analysis.positions import sorted_states
from symgame.display.wording import short_label
from symgame.errors import RulesError, SymgameError
from symgame.exploring.evidence import Conditioned, may_assume
from symgame.exploring.explorer import explore_sparse
from symgame.methods.secrets.answers import HiddenAnswers
from symgame.models.any_game import model_of
from symgame.models.graph_model import GraphModel
from symgame.models.model import Midway, Model, Node
from symgame.numbers.counts import read_whole
from symgame.numbers.reading import is_symbolic, to_sympy
from symgame.rules.payoffs import for_each
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import (
    BOTH,
    CHANCE,
    CHOICE,
    END,
    MAX,
    MIN,
    PLAYER,
    REVEAL,
    SECRET_ROLL,
    NodeSpec,
)
from symgame.rules.strategies import Decision
from symgame.runtime.options import Options
from symgame.solution import Solution, analysis

_ENDING = object()
_ROLLS = CHANCE, SECRET_ROLL
_LAYERS = 12
_LAYER_BOXES, _LAYER_ARROWS = 22, 48
_FAN = 12  # arrows out of a node that has too many to show them all
_LINE_BOXES = 15  # a longer walk is folded at its start, so that it fits a page
_LOOKED_AT = 500  # edges of one node


@dataclass
class Box:
    """A node as it is drawn. A choice that a strategy makes is still a choice."""

    kind: str  # as graphs name it
    state: Any
    seen: tuple[Any, ...]
    layer: int
    value: Any = None
    hidden: int = 0  # how many of its edges are not drawn
    is_shared: bool = False  # whether it stands for several endings with the same payoff
    note: str = ""  # who sees what


@dataclass
class Arrow:
    """The edges between two boxes that differ only in their outcome or move."""

    source: int
    target: int
    affine: AffineMap
    chosen: bool
    labels: list[Any]
    chance: Any


@dataclass
class Selection:
    """Box 0 is the start. `too_deep` and `too_wide` tell why some edges are hidden."""

    heading: str
    boxes: list[Box] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)
    too_deep: bool = False
    too_wide: bool = False
    remark: str = ""
    line: list[int] | None = None  # if the game is a walk, its boxes from left to right


def select_nodes(subject: Any, start: Any, depth: Any) -> Selection:
    """Return what lies within `depth` edges of the start of a game or a solution."""
    depth = None if depth is None else read_whole(depth, "depth, unless it is None,")
    if isinstance(subject, Solution) and isinstance(subject._answers, HiddenAnswers):
        with subject._answers.lock:
            return _select_histories(subject._answers, start, depth)
    if isinstance(subject, Solution):
        return _select_in_solution(subject, start, depth)
    try:
        model = GraphModel(subject, True) if isinstance(subject, nx.Graph) else model_of(subject)
    except RulesError as error:
        error.advice += " diagram draws a game or a Solution; plot draws other results."
        raise
    if may_assume(subject):  # the first chances may depend on the very end of the game
        game = explore_sparse(model, Options(), _root(model, start))
        model = Conditioned(model, lambda _: game)
    return _select(model, lambda _: None, lambda _: (), start, depth)


def _select(
    model: Model,
    value: Callable[[Node], Any],
    chosen: Callable[[Node], Collection[int]],
    start: Any,
    depth: int | None,
) -> Selection:
    """Merge equal endings, unless they are the two ends of a walk, which that would bend."""
    found = _Selector(model, value, chosen, merges=True).run(start, depth)
    if len(found.boxes) <= _LINE_BOXES:
        apart = _Selector(model, value, chosen, merges=False).run(start, depth)
        apart.line = _line_of(apart)
        return apart if apart.line else found
    return found


def _line_of(found: Selection) -> list[int] | None:
    """Return the boxes in a row, if every arrow joins neighbours and play can step back."""
    steps = {(arrow.source, arrow.target) for arrow in found.arrows if arrow.source != arrow.target}
    graph = nx.Graph(list(steps))
    ends = [box for box, degree in graph.degree if degree == 1]
    if not any(step[::-1] in steps for step in steps) or len(ends) != 2 or not nx.is_tree(graph):
        return None
    row = nx.shortest_path(graph, *ends)
    states = [found.boxes[box].state for box in row]
    ordered = sorted_states(states)
    return list(row[::-1] if states.index(ordered[0]) > states.index(ordered[-1]) else row)


@analysis
def _select_in_solution(solution: Solution, start: Any, depth: int | None) -> Selection:
    solved, by_region = solution._by_nodes.parts, solution.over is not None

    def chosen(node: Node) -> Collection[int]:
        values, node_id = solved.find(node)
        return () if by_region else values.policy(node_id)

    model = solved.model
    if may_assume(solution._answers.start) or solved.find(model.start)[0].game.evidence is not None:
        model = Conditioned(model, lambda node: solved.find(node)[0].game)
    found = _select(model, lambda node: solved.lookup(node, IDENTITY), chosen, start, depth)
    if by_region:
        found.remark = "The best moves depend on the region: draw evaluate(game, region.strategy)."
    if solution._answers.method == "average":
        found.remark = "Values are long-run rewards per step, but an end shows its payoff."
    return found


def _root(model: Model[Node], start: Any) -> Node:
    if start is None:
        return model.start
    if isinstance(start, Decision | Midway):
        return model.locate(start.state, start.seen)[1]
    return model.locate(start)[1]


def _select_histories(answers: HiddenAnswers, start: Any, depth: int | None) -> Selection:
    """What is played depends on the history, so a solution with secrets is drawn as a tree."""
    chain = answers.played.parts
    if start is not None:
        answers.lookup(start)  # which refuses a position that holds a secret

    def note(node: Any, spec: NodeSpec) -> str:
        if spec.offered is None:
            return _audience(answers.subgames.spec(node[0].vertex))
        seen = chain.unplayed.decision(node, spec.offered, 0).seen
        return f"has seen {short_label(seen, 28) if seen else 'nothing'}"

    found = _Selector(
        chain.model, lambda node: chain.lookup(node, IDENTITY), lambda _: (), True, note
    ).run(start, depth)
    found.remark = "Only moves that are played are drawn. Values are for one who sees everything."
    return found


def _audience(spec: NodeSpec) -> str:
    is_player = spec.players and spec.seen_by in (MAX, MIN)
    who = f"player {int(spec.seen_by is MIN)}" if is_player else repr(spec.seen_by)
    if spec.kind == REVEAL:
        return f"reveal to {who}"
    if spec.seen_by is BOTH:
        return ""
    return f"seen by {who}" if spec.kind == SECRET_ROLL else "secret"


class _Selector:
    """A breadth-first search that, where room is short, keeps what play is likeliest to meet."""

    def __init__(
        self,
        model: Model,
        value: Callable[[Node], Any],
        chosen: Callable[[Node], Collection[int]],
        merges: bool,
        note: Callable[[Node, NodeSpec], str] = lambda node, spec: _audience(spec),
    ) -> None:
        self._model, self._value, self._chosen, self._merges = model, value, chosen, merges
        self._note = note
        self._specs: dict[Node, NodeSpec] = {}
        self._found = Selection("")
        self._numbers: dict[Node, int] = {}
        self._nodes: list[tuple[Node, NodeSpec]] = []
        self._weights: list[float] = []

    def run(self, start: Any, depth: int | None) -> Selection:
        found, root = self._found, _root(self._model, start)
        found.heading = self._model.describe(root)
        self._add(root, 0, 1.0)
        last = _LAYERS if depth is None else min(depth, _LAYERS)
        for layer in range(last):
            waiting = [i for i, box in enumerate(found.boxes) if box.layer == layer]
            boxes, arrows = len(found.boxes) + _LAYER_BOXES, len(found.arrows) + _LAYER_ARROWS
            for number in sorted(waiting, key=lambda i: -self._weights[i]):
                if found.boxes[number].hidden:
                    self._open(number, boxes - len(found.boxes), arrows - len(found.arrows))
                    found.too_wide |= found.boxes[number].hidden > 0
        if any(box.hidden for box in found.boxes if box.layer == last):
            found.too_deep = last == depth
            found.too_wide |= last != depth
        return found

    def _spec(self, node: Node) -> NodeSpec:
        if node not in self._specs:
            try:
                self._specs[node] = self._model.spec(node)
            except SymgameError as error:
                if not error.placed and not error.place:
                    error.place = f"At {self._model.describe(node)}."
                raise
        return self._specs[node]

    def _key(self, node: Node) -> Hashable:
        """Return what the nodes that share a box have in common."""
        spec = self._spec(node)
        return (_ENDING, spec.payoff) if self._merges and spec.kind == END else node

    def _add(self, node: Node, layer: int, weight: float) -> int:
        key, model = self._key(node), self._model
        if key not in self._numbers:
            spec = self._spec(node)
            value = for_each(to_sympy, spec.payoff) if spec.kind == END else self._value(node)
            kind = (spec.offered or spec).name
            box = Box(kind, model.state(node), model.seen(node), layer, value, len(spec.labels))
            self._numbers[key] = len(self._nodes)
            box.note = self._note(node, spec)
            if (owner := (spec.offered or spec).owner) >= PLAYER:
                box.note = f"by player {owner - PLAYER}{', ' * bool(box.note)}{box.note}"
            self._nodes.append((node, spec))
            self._weights.append(0.0)
            self._found.boxes.append(box)
        number = self._numbers[key]
        self._weights[number] += weight
        self._found.boxes[number].is_shared |= node != self._nodes[number][0]
        return number

    def _open(self, number: int, boxes_left: int, arrows_left: int) -> None:
        """Add all of a node's arrows, or a wide node's likeliest, or none if room is short."""
        (node, spec), box = self._nodes[number], self._found.boxes[number]
        if arrows_left <= 0:
            return
        everything = range(len(spec.labels))
        chosen: Collection[int] = everything if spec.offered else ()
        if spec.kind == CHOICE and not spec.offered:
            chosen = set(self._chosen(node))
        shares = _shares(spec, chosen)
        move_ids = sorted(sorted(everything, key=lambda move: -shares[move])[:_LOOKED_AT])
        groups: dict[tuple[Any, AffineMap, bool, Any], list[int]] = {}
        affines, reached = self._model.expand(node, spec, move_ids)
        is_narrow_choice = spec.kind == CHOICE and len(spec.labels) <= _FAN // 2
        targets = dict(zip(move_ids, reached, strict=True))
        for move, affine in zip(move_ids, affines, strict=True):
            apart = targets[move] if is_narrow_choice else None  # though their endings share a box
            key = self._key(targets[move]), affine, move in chosen, apart
            groups.setdefault(key, []).append(move)
        weight = {key: math.fsum(shares[move] for move in group) for key, group in groups.items()}

        def fits(keys: Collection[tuple[Any, ...]]) -> bool:
            new = {target for target, *_ in keys if target not in self._numbers}
            return len(new) <= boxes_left and len(keys) <= arrows_left

        kept = set(groups if fits(groups) else sorted(groups, key=lambda k: -weight[k])[:_FAN])
        if not fits(kept):
            return
        for key, group in groups.items():
            if key in kept:
                for move in group:
                    share = self._weights[number] * shares[move]
                    target = self._add(targets[move], box.layer + 1, share)
                total = sum(spec.chances[i] for i in group) if spec.chances else None
                chance = total if spec.kind in _ROLLS and not spec.is_sum else None
                labels = [spec.labels[move] for move in group]
                (reward, factor), is_chosen = key[1:3]
                count = (total or 0) if spec.is_sum else 1  # equal terms of a sum add up
                affine = count * reward, count * factor
                self._found.arrows.append(Arrow(number, target, affine, is_chosen, labels, chance))
                box.hidden -= len(group)


def _shares(spec: NodeSpec, chosen: Collection[int]) -> list[float]:
    """Return roughly how often play takes each edge."""
    count = len(spec.labels)
    if spec.kind in _ROLLS and not any(map(is_symbolic, spec.chances)):
        return [float(chance) for chance in spec.chances]
    if not chosen:
        return [1 / count] * count
    return [1 / len(chosen) if move in chosen else 1e-9 for move in range(count)]
