"""Asking given strategies, wherever the machine's search of a game stops at one of their choices.

The choice's offer is replaced by one of just the moves that are played, so no other move is run.
"""

from __future__ import annotations

from functools import lru_cache

from symgame.compiler.machine import Machine
from symgame.compiler.nodes import node_at
from symgame.compiler.source import Unsupported
from symgame.compiler.vm import layout as L
from symgame.compiler.vm.searches import OFFER
from symgame.models.model import Node
from symgame.models.played import Played
from symgame.rules.specs import NodeSpec

_AUDITED = 2048  # nodes, at most, between two answers that are asked for again


class Chooser:
    """Makes the given choices of a machine's played model."""

    def __init__(self, machine: Machine, model: Played) -> None:
        self._machine, self._model = machine, model
        self._position = lru_cache(1)(machine.node)  # the choices of one call are side by side
        # For the code of each offer: its spec, and the offer that is left by each way to play it.
        self._offers: dict[int, tuple[NodeSpec, dict[NodeSpec, int]]] = {}
        self._audit_at = 0  # the next node whose answer is asked for again

    def play(self) -> None:
        """Answer `NEEDS_MOVES`."""
        machine, memory = self._machine, self._machine.memory
        number, views = memory.vm[L.NODE_COUNT], memory.views
        whole, origins = views[L.CURRENT][OFFER], views[L.ORIGINS]
        offered, cuts = self._offers.get(whole) or self._read(whole)
        node: Node = node_at(number, origins, views[L.SPECS], machine.specs, self._position)
        if self._model.is_seated:
            node = node, 1 - 2 * origins[L.ORIGIN_WORDS * number + L.SEAT]
        if (spec := self._ask(node, offered, number)) not in cuts:
            labels = [machine.codes.word(whole, 1 + move) for move in self._model.moves_of(spec)]
            cuts[spec] = memory.ask(L.MAKE, L.TUPLE, [2 * machine.spec_number(spec), *labels])
        views[L.CURRENT][OFFER] = cuts[spec]

    def _read(self, offer: int) -> tuple[NodeSpec, dict[NodeSpec, int]]:
        spec = self._machine.specs[(self._machine.codes.word(offer, 0) >> 1) % L.INNER]
        if type(spec) is not NodeSpec or spec.written:
            raise Unsupported("has a max or min of calls that a strategy plays")
        return self._offers.setdefault(offer, (spec, {}))

    def _ask(self, node: Node, offered: NodeSpec, number: int) -> NodeSpec:
        """Return what a strategy makes of a choice. Of any fault, replay tells where and how."""
        model = self._model
        try:
            spec = again = model.applied(node, offered)
            if number >= self._audit_at:
                self._audit_at = number + min(number, _AUDITED)
                model.audit(node, ())
                again = model.spec(node)
        except MemoryError:
            raise
        except Exception as error:
            raise Unsupported(f"raises {type(error).__name__}") from error
        if model.is_abandoned or again is not spec:
            raise Unsupported("has a strategy that asks who is playing, or that changes its answer")
        return spec
