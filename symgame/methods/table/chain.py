"""Play under a table's strategy, as a Markov chain on positions: a forward pass over calls.

Probability flows from each position that play reaches, through the rolls and best moves of its
call, to the next positions and to payoffs. Only those are kept as nodes, with one edge each.
Where a strategy under review strays from best play, its decision is kept too, with all its moves.
"""

from __future__ import annotations

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from symgame.errors import SymgameError
from symgame.exploring.calls import Call
from symgame.exploring.sparse_game import GameBuilder, SparseGame
from symgame.methods.result import Policy, Result, uniform_over
from symgame.methods.table.backups import ValueInterval, chances_of, in_floats, in_fractions
from symgame.methods.table.lookups import CUT_OFF, TableLookups
from symgame.methods.table.reading import TableReader
from symgame.methods.total.arithmetic import Floats
from symgame.methods.total.numeric import FloatCertificate
from symgame.models.model import Model, Node, sign_of
from symgame.models.played import ask, player_at
from symgame.models.purity import StrategyAudit, changed_rules
from symgame.numbers.reading import Number
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import CHANCE, CHOICE, END, NodeSpec
from symgame.rules.strategies import Strategy
from symgame.runtime import memory
from symgame.runtime.memory import sparing_collector

_WEIGHED = 100_000  # edges between two looks at the memory
_BYTES = 250  # that an analysis will need for each edge


@dataclass(frozen=True, eq=False)
class _Contracted(SparseGame):
    """An edge stands for many paths, so no one route leads to a node."""

    def route(self, node: int) -> str:
        return f"Reached by: play up to {self.describe(node)}."


class _MovesPlayed(NamedTuple):
    best: Sequence[int]
    policy: Policy


class ChainBuilder:
    """`judged` is a strategy, and the player who follows it: a position then has a node by seat."""

    def __init__(
        self, reader: TableReader, lookups: TableLookups, judged: tuple[Strategy, int] | None = None
    ) -> None:
        self._reader, self._lookups, self._model = reader, lookups, reader.model
        self._judged, self._audit = judged, StrategyAudit()
        self._nodes: list[Node] = []
        self._values = array("d")
        self._numbers: dict[tuple[int, int], int] = {}  # of the node of a position and a seat
        self._waiting: dict[int, tuple[int, int]] = {}  # the reverse, until its call is followed
        # The spec, the affine maps and the targets of each node that waits to be written.
        self._edges: dict[int, tuple[NodeSpec, Sequence[AffineMap], Sequence[int]]] = {}
        self._rolls: dict[tuple[object, ...], NodeSpec] = {}
        self._moves: dict[int, _MovesPlayed] = {}

    def run(self) -> Result:
        """Return the play from the start. Its nodes are numbered as they are met."""
        self._position(0, 1)
        options, built, weighed = self._reader.options.for_reading(), GameBuilder(), 0
        with options.bar("following play", unit="positions") as bar, sparing_collector():
            while (number := len(built.spec)) < len(self._nodes):
                if number in self._waiting:
                    self._follow(number, *self._waiting.pop(number))
                    bar.advance()
                built.add(*self._edges.pop(number))
                if len(built.indices) > weighed + _WEIGHED:
                    weighed = len(built.indices)
                    memory.require(_BYTES * weighed, f"{len(self._numbers):,} positions of play")
        self._audit.review()
        game = _Contracted(self._model, self._nodes, {}, *built.columns(), options=options)
        moves = self._moves
        columns = self._values.__getitem__, lambda n: moves[n].best, lambda n: moves[n].policy
        return Result(game, Floats(), *columns, FloatCertificate())

    def _add(self, node: Node, value: float) -> int:
        self._nodes.append(node)
        self._values.append(value)
        return len(self._nodes) - 1

    def _position(self, position: int, seat: int) -> int:
        if (number := self._numbers.get((position, seat))) is None:
            number = self._add(self._reader.source.node(position), self._reader.bounds(position)[0])
            self._numbers[position, seat], self._waiting[number] = number, (position, seat)
        return number

    def _follow(self, number: int, position: int, seat: int) -> None:
        """Find the edges of a position, and of all the nodes of its call that are kept."""
        reader, self._seat = self._reader, seat
        self._call = call = reader.call(position)
        self._worths, self._best = in_floats(call, reader.bounds)
        self._check(call, reader.bounds(position))
        self._component = reader.table.stalling.get(reader.row(position))
        # Paths that share a node of the call are added up, unless they may be played differently.
        is_by_path = self._judged is not None or self._component is not None
        self._is_apart = call.leads_to_decisions() if is_by_path else [False] * len(call.specs)
        self._answers: dict[Node, Mapping[int, Number]] = {}
        self._kept = [(number, 0)]
        for number, index in self._kept:  # which grows meanwhile
            node, spec = self._nodes[number], call.specs[index]
            if spec.kind == END:
                self._edges[number] = spec, (), ()
            elif self._strays(index, node):
                self._moves[number] = self._moves_at(index, node)
                targets = [self._after(index, node, move) for move in range(len(spec.labels))]
                self._edges[number] = spec, call.affines[index], targets
            else:
                exits = self._flow(index, node)
                key = spec.endless, *exits.values()
                if key not in self._rolls:
                    labels, chances = tuple(range(len(exits))), tuple(exits.values())
                    self._rolls[key] = NodeSpec(CHANCE, labels, chances, endless=spec.endless)
                self._edges[number] = self._rolls[key], *zip(*exits, strict=True)  # type: ignore[assignment]

    def _check(self, call: Call, row: Sequence[float]) -> None:
        """Refuse a call that is no longer worth what the table says."""
        if self._worths[0] != row[0] and not abs(self._worths[0] - row[0]) <= row[1]:
            now, then = in_fractions(call, self._reader.bounds)[0][0], ValueInterval.around(row)
            if now.high < then.low or then.high < now.low:
                raise changed_rules()

    def _keep(self, index: int, node: Node) -> int:
        self._kept.append((self._add(node, self._worths[index]), index))
        return self._kept[-1][0]

    def _exit(self, affine: AffineMap, position: int) -> int:
        is_turned = self._judged and affine is not IDENTITY and sign_of(affine[1]) < 0
        return self._position(position, -self._seat if is_turned else self._seat)

    def _after(self, index: int, node: Node, move: int) -> int:
        """Return the target of a move at a decision that is kept."""
        specs, affines, targets = self._call
        if move not in self._answers[node]:
            self._edges[len(self._nodes)] = CUT_OFF, (), ()
            return self._add(node, np.nan)
        if (to := targets[index][move]) >= 0:
            return self._exit(affines[index][move], to)
        return self._keep(~to, self._model.child(node, specs[index], move, specs[~to]))

    def _flow(self, root: int, first: Node) -> dict[tuple[AffineMap, int], float]:
        """Return the chance of each way from a node of the call to the next one that is kept."""
        (specs, affines, targets), exits = self._call, dict[tuple[AffineMap, int], float]()
        arrivals, pending = {root: {first: 1.0}}, [root]
        while pending:
            index = heappop(pending)
            spec = specs[index]
            for node, mass in arrivals.pop(index).items():
                if index != root and (spec.kind == END or self._strays(index, node)):
                    exits[IDENTITY, self._keep(index, node)] = mass
                    continue
                for move, chance in self._chances(index, node):
                    if (to := targets[index][move]) >= 0:
                        key = affines[index][move], self._exit(affines[index][move], to)
                        exits[key] = exits.get(key, 0.0) + mass * chance
                        continue
                    if (paths := arrivals.get(~to)) is None:
                        paths = arrivals[~to] = {}
                        heappush(pending, ~to)
                    if paths and not self._is_apart[~to]:
                        paths[next(iter(paths))] += mass * chance
                    else:
                        paths[self._model.child(node, spec, move, specs[~to])] = mass * chance
        return exits

    def _chances(self, index: int, node: Node) -> list[tuple[int, float]]:
        """Return the moves or outcomes that follow a node which is not kept, with their chances."""
        spec = self._call.specs[index]
        if spec.kind == CHANCE:
            return list(enumerate(chances_of(spec)))
        played = self._answers.get(node) or self._moves_at(index, node).policy
        return [(move, Floats().read(chance)) for move, chance in played.items()]

    def _moves_at(self, index: int, node: Node) -> _MovesPlayed:
        if self._component is None:
            return _MovesPlayed(self._best[index], uniform_over(self._best.__getitem__)(index))
        result, index = self._lookups.solved_again(node, self._component)
        return _MovesPlayed(result.best(index), result.policy(index))

    def _strays(self, index: int, node: Node) -> bool:
        """Tell whether the judged strategy may make a move here that the table's does not."""
        spec, model = self._call.specs[index], self._model
        if self._judged is None or spec.kind != CHOICE:
            return False
        strategy, player = self._judged
        if player_at(spec.owner, self._seat) != player:
            return False
        if node not in self._answers:
            answer = partial(
                ask, strategy, model.decision(node, spec, player), model.settings(node)
            )
            self._answers[node] = self._audit.ask(answer, partial(_placed, model, node))
        return not self._answers[node].keys() <= self._moves_at(index, node).policy.keys()


def _placed(model: Model, node: Node, error: SymgameError) -> SymgameError:
    error.place = f"At {model.describe(node)}."
    return error
