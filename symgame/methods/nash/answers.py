"""What the answers of players with secrets share."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from symgame.exploring.explorer import explore_sparse
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.answers import Choice
from symgame.methods.pickling import Picklable
from symgame.methods.secrets.induction import float_below
from symgame.models.model import Model
from symgame.runtime.options import Options


class NashAnswers(Picklable):
    """As with any secret, a position has no value of its own, and a best move is not safe."""

    def __init__(self, model: Model, options: Options) -> None:
        self.model, self.options, self.lock = model, options, threading.RLock()
        self.start = model.state(model.start)

    def heading(self) -> str:
        return self.model.describe(self.model.start)

    def positions(self) -> Iterator[tuple[Choice, Any]]:
        return iter(())

    def position_value(self, position: Choice) -> NoReturn:
        raise AssertionError("no position is listed")

    def best_if_known(self, choice: Choice) -> tuple[Any, ...]:
        return ()

    def graph(self) -> SparseGame:
        return explore_sparse(self.model, self.options)

    def chain(self) -> NoReturn:
        raise NotImplementedError


def rounded_out(lows: Sequence[Any], highs: Sequence[Any]) -> tuple[Any, Any]:
    """Return floats that enclose each player's range of fractions."""
    return tuple(map(float_below, lows)), tuple(-float_below(-high) + 0.0 for high in highs)
