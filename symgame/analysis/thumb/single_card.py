"""What `card(single=True)` returns: a card with one move in each cell, which is a strategy."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from symgame.analysis.cards import CardAxes, Query, Sheet, StrategyCard
from symgame.analysis.thumb.cells import CellSearch
from symgame.analysis.thumb.decisions import OwnDecisions
from symgame.analysis.thumb.search import Action
from symgame.analysis.thumb.writing import FAILING_THAT
from symgame.errors import EndlessPlayError, RulesError, StrategyError
from symgame.methods.pickling import Picklable
from symgame.methods.result import Result
from symgame.numbers.reading import show
from symgame.rules.strategies import Decision, Strategy
from symgame.tables.table import cell_text


class Fallback(str):
    """A cell whose move is not always on offer; `moves` has it, and what to play instead."""

    moves: tuple[Any, ...] = ()


class _Reader(Picklable):
    """Plays from a card. `best` makes the decisions that its axes or `where` leave out."""

    def __init__(self, axes: CardAxes, where: Query | None) -> None:
        self.lock, self._axes, self._where = threading.RLock(), axes, where
        self.actions: dict[Hashable, Action] = {}
        self.best: Strategy | None = None

    def cell(self, decision: Decision) -> tuple[Any, Any] | None:
        """Return the labels of a decision's cell, if the card is about it."""
        return self._axes.cell(decision) if self._where is None or self._where(decision) else None

    def __call__(self, decision: Decision) -> Any:
        if (cell := self.cell(decision)) is None and self.best is not None:
            return self.best(decision)
        moves = self.actions[cell].moves if cell in self.actions else ()
        for move in moves:
            if move in decision.options:
                return move
        raise StrategyError(
            f"The card has no move that is on offer at {decision}.",
            "A card plays for one player, in the game that it was made for. If there are two, "
            "give the other's strategy with opponent=.",
        )


class SingleCard(StrategyCard):
    """A card that is a strategy, with the `value` and the `loss` that a rule of thumb has."""

    __slots__ = ("_reader", "loss", "value")
    _reader: _Reader
    value: Any
    loss: Any

    def __call__(self, decision: Decision) -> Any:
        return self._reader(decision)


def single_card(
    sheet: Sheet,
    result: Result,
    best: Callable[[], Strategy],
    rows: Any,
    columns: Any,
    where: Query | None,
    player: object,
) -> SingleCard:
    """Return the best card found. `best` gives the strategy for decisions that are not on it."""
    own = OwnDecisions(result, player, where, "card(single=True)", takes_all=True)
    pricer, axes = own.pricer, CardAxes(sheet, rows, columns)
    reader = _Reader(axes, where)
    own.keep(keys := own.ask(reader.cell))
    if not own.decisions:
        raise own.no_decision("card")
    cells = {key: i for i, key in enumerate(dict.fromkeys(filter(None, keys)))}
    search = CellSearch(pricer, np.array([cells[key] for key in keys if key], np.int64))
    for key, actions, offers in zip(cells, search.actions, search.offers, strict=True):
        if not actions:
            raise RulesError(
                f"No single move is always on offer in the cell {axes.describe(key)}: its "
                f"decisions offer {' or '.join(show(list(x), 80) for x in offers[:3])}.",
                "Pick one kind of decision with where, or tell them apart by another axis.",
            )
    with result.game.options.bar("improving a card", unit="cards") as bar:
        plan = search.run(bar)
    moves = search.moves(plan)
    if (price := pricer.price(moves)).penalty == np.inf:
        raise EndlessPlayError(
            "Every card found lets play go on for ever, at no clear worth.",
            "Use other axes, or say what that is worth with endless=.",
        )
    reader.actions = {key: search.actions[i][plan[i]] for key, i in cells.items()}
    reader.best = best() if where or None in keys else None
    value, loss = own.worth(reader, moves, price, "An axis")
    texts = {key: _written(action) for key, action in reader.actions.items()}
    made = axes.lay_out(SingleCard, texts, "move")
    made._reader, made.value, made.loss = reader, value, loss
    return made


def _written(action: Action) -> Any:
    if len(action.moves) == 1:
        return action.moves[0]
    cell = Fallback(FAILING_THAT.join(cell_text((move,)) for move in action.moves))
    cell.moves = action.moves
    return cell
