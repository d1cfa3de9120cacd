"""What `solve` and `evaluate` return."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Iterator
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np

from symgame.api.atlas import Atlas
from symgame.errors import RulesError, StrategyError, SymbolicError, SymgameError
from symgame.graphs.game_graph import GameGraph, graph_of
from symgame.graphs.limits import arguments_of
from symgame.graphs.model import Node
from symgame.graphs.played import NeedsSeats, Played, player_at
from symgame.rules.menus import CHANCE, END, HIGH, LOW, Menu
from symgame.rules.positions import PLAIN, Link
from symgame.rules.strategies import Decision, Strategy, equal_chances
from symgame.solvers.solving import RoundedValues, Values
from symgame.values.numbers import show, to_sympy
from symgame.values.table import Table

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def looks_up(
    method: Callable[Concatenate[Any, Parameters], Result],
) -> Callable[Concatenate[Any, Parameters], Result]:
    """Mark a method that may solve more: one thread at a time, and by seats once they matter."""

    @functools.wraps(method)
    def guarded(self: Any, /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        with self._lock:
            try:
                return method(self, *args, **kwargs)
            except NeedsSeats:
                atlas = self._atlas
                self._atlas = Atlas(atlas.model.seated(), atlas.max_states, atlas.progress)
                return method(self, *args, **kwargs)

    return guarded


class Solution:
    """The values of a game under best play, or under given strategies.

    >>> from symgame import solve
    >>> from symgame.games import pig
    >>> best = solve(pig(goal=10))
    >>> best.value, best[1 - pig()], best.best(pig(0, 0, 4))
    (7776/10961, 3185/10961, ('roll',))
    >>> best.verify()
    True
    """

    def __init__(self, values: Values, max_states: int, progress: bool) -> None:
        self._values = values
        self._arrays = values.arrays
        self._atlas = Atlas(values.arrays.model, max_states, progress, values)
        self._lock = threading.RLock()
        self._value = values.result(0, PLAIN)

    @property
    def value(self) -> Any:
        """The value at the start: a sympy number or expression, or a float if not `exact`."""
        return self._value

    @property
    def bounds(self) -> tuple[Any, Any]:
        """A pair proved to contain the true value; if that is exact, it is the value twice."""
        if isinstance(self._values, RoundedValues):
            return self._values.bounds(0)
        return self._value, self._value

    def __repr__(self) -> str:
        start = self._arrays.describe(0)
        return f"<Solution of {start}: {show(self._value)}>"

    @looks_up
    def __getitem__(self, position: Any) -> Any:
        """Return the value of a position or an expression, as if it were the start."""
        link, node = self._atlas.model.locate(position)
        return self._atlas.result(node, link)

    __iter__ = None  # indexing by position does not make it a sequence

    @looks_up
    def moves(self, position: Any, *seen: Any, **context: Any) -> dict[Any, Any]:
        """Return `{move: value}` at the choice that follows `seen` in a position's call."""
        return self._moves(*self._choice(position, seen, context))

    @looks_up
    def best(self, position: Any, *seen: Any, **context: Any) -> tuple[Any, ...]:
        """Return all the moves that tie for best at a choice, in the order offered."""
        return self._best(self._choice(position, seen, context)[1])

    def _choice(self, position: Any, seen: Any, context: dict[str, Any]) -> tuple[Link, Node]:
        model = self._atlas.unplayed
        link, node = model.locate(position, seen, **context)
        menu = model.menu(node)
        if menu.kind not in (HIGH, LOW):
            advice = "Play ends there."
            if menu.kind == CHANCE and menu.labels == ((),):
                advice = f"Play goes on to {model.describe(model.expand(node, menu)[1][0])}."
            elif menu.kind == CHANCE:
                advice = f"It rolls: give the outcome too, one of {show(list(menu.labels))}."
            raise RulesError(f"There is no choice at {model.describe(node)}.", advice)
        return link, node

    def _moves(self, link: Link, node: Node) -> dict[Any, Any]:
        menu, links, targets = self._atlas.edges(node)
        reward, factor = link
        return {
            move: self._atlas.result(target, (reward + factor * a, factor * b))
            for move, (a, b), target in zip(menu.labels, links, targets, strict=True)
        }

    def _best(self, node: Node) -> tuple[Any, ...]:
        values, place = self._atlas.find(node)
        menu = values.arrays.menu_of(place)
        if menu.offered is None:
            return tuple(menu.labels[move] for move in values.best(place))
        # A strategy makes this choice, so look one move ahead.
        ranges = self._ranges(node, menu.offered)
        try:
            sure = max(low for low, _ in ranges.values())
            return tuple(move for move, (_, high) in ranges.items() if high >= sure)
        except TypeError:
            raise SymbolicError(
                f"The moves at {self._atlas.model.describe(node)} are worth formulas, "
                "which cannot be compared.",
                "Look at moves(...), or put numbers in for the symbols.",
            ) from None

    def _ranges(self, node: Node, menu: Menu) -> dict[Any, tuple[Any, Any]]:
        """Return the least and the most that each move may be worth to its chooser."""
        worths = {move: menu.kind * worth for move, worth in self._moves(PLAIN, node).items()}
        if self._atlas.model.exact:
            return {move: (worth, worth) for move, worth in worths.items()}
        _, links, targets = self._atlas.edges(node)
        ranges = {}
        for (move, worth), (_, factor), target in zip(worths.items(), links, targets, strict=True):
            values, place = self._atlas.find(target)
            error = abs(factor) * values.as_payoff(place)[1] + 1e-15 * abs(worth)
            ranges[move] = (worth, worth) if np.isinf(worth) else (worth - error, worth + error)
        return ranges

    @property
    def strategy(self) -> Strategy:
        """The play that has this value: equal chances over the best moves that cannot stall."""
        return self._answer

    @looks_up
    def _answer(self, decision: Decision) -> Any:
        model = self._atlas.model
        if isinstance(model, Played):
            first, second = model.strategies
            given = first if first is second else model.strategies[decision.player]
            if given is not None:
                return given(decision)
        _, node = model.locate(decision.state, decision.seen)
        if isinstance(model, Played):
            # Player 0 makes a choice that is MIN's from the other seat.
            node = node[0], -1 if model.inner.menu(node).kind == LOW else 1
        values, place = self._atlas.find(node)
        menu = values.arrays.menu_of(place)
        if menu.kind not in (HIGH, LOW):
            raise StrategyError(f"The game that was solved has no choice at {decision}.")
        moves = [menu.labels[move] for move in values.safe(place)]
        return equal_chances([move for move in moves if move in decision.options] or moves)

    def _decisions(self) -> Iterator[tuple[int, Decision]]:
        """Yield each decision once, with the number of its node."""
        arrays, model = self._arrays, self._arrays.model
        offers = [menu.offered or menu for menu in arrays.menus]
        choices = np.array([menu.kind not in (CHANCE, END) for menu in offers])
        seated = isinstance(model, Played) and model.is_seated
        for place in np.flatnonzero(choices[arrays.menu]).tolist():
            node, menu = arrays.nodes[place], offers[arrays.menu[place]]
            player = player_at(menu.kind, arrays.seats[place])
            if not (seated and player == 1 and (node[0], -node[1]) in arrays.index):
                yield place, Decision(model.state(node), model.seen(node), menu.labels, player)

    def decisions(self) -> list[Decision]:
        """Return every decision in the game; one that both seats share is listed once."""
        return [decision for _, decision in self._decisions()]

    @looks_up
    def table(self, where: Callable[[Decision], Any] | None = None) -> Table:
        """Return a row for each decision that `where` accepts.

        `margin` is how much the chooser loses by the next best move; it is 0 in a tie, and
        `None` if there is one option.
        """
        found = []
        for place, decision in self._decisions():
            if where is None or where(decision):
                node = self._node(place)
                best, worths = self._best(node), self._moves(PLAIN, node)
                gaps = (_gap(worths[best[0]], worths[m]) for m in worths if m != best[0])
                value = self._values.result(place, PLAIN)
                arguments = arguments_of(decision.state) or {"state": decision.state}
                found.append((decision, arguments, value, best, min(gaps, default=None)))
        return _tabulate(found, self._arrays.model.state(self._arrays.nodes[0]))

    def _node(self, place: int) -> Node:
        """Return the atlas's node for one in the main part."""
        node = self._arrays.nodes[place]
        return (
            node if self._atlas.model is self._arrays.model else (node, self._arrays.seats[place])
        )

    @functools.cached_property
    def graph(self) -> GameGraph:
        """The game's graph, in which a choice that a given strategy makes is a chance node."""
        return graph_of(self._arrays)

    @looks_up
    def verify(self) -> bool:
        """Prove every value and best move with an independent checker; return `True` or raise."""
        self._values.verify()
        if self._value != self._values.result(0, PLAIN):
            raise SymgameError("The proof fails: the value is not that of the start.")
        return True


def _gap(best: Any, other: Any) -> Any:
    if best == other:
        return 0.0 if isinstance(best, float) else to_sympy(0)
    gap = abs(best - other)
    return gap if isinstance(gap, float) else to_sympy(gap)


def _tabulate(found: list[tuple[Any, ...]], start: Any) -> Table:
    own = ("seen", "value", "best", "margin")
    names = list(dict.fromkeys(name for _, arguments, *_ in found for name in arguments))
    names = names or list(arguments_of(start))
    # Several functions may have the same arguments, so then each row names its own.
    phases = [getattr(getattr(row[0].state, "_rule", None), "name", None) for row in found]
    phased = len(set(phases)) > 1
    taken = (*own, "phase") if phased else own
    columns = [f"state.{name}" if name in taken else name for name in names]
    rows = [
        (*[phase] * phased, *map(arguments.get, names), decision.seen, *rest)
        for phase, (decision, arguments, *rest) in zip(phases, found, strict=True)
    ]
    return Table((*["phase"] * phased, *columns, *own), rows)
