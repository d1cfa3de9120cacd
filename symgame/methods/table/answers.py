"""Answers in floats from a table of positions. A graph is made only for a call that needs one."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import Any, cast

from symgame.checking.replay import check_replay
from symgame.checking.table import TableClaim, check_table, spot_check
from symgame.errors import TooLargeError
from symgame.exploring.calls import Call
from symgame.exploring.explorer import explore_listed, explore_within
from symgame.exploring.sources import call_source
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.answers import Choice, Question, Survey, T
from symgame.methods.result import Result
from symgame.methods.table.backups import BestMoves, Rows, in_floats
from symgame.methods.table.chain import ChainBuilder
from symgame.methods.table.listing import result_from_table
from symgame.methods.table.lookups import TableLookups
from symgame.methods.table.reading import TableReader
from symgame.methods.table.solver import DepthFirstSolver
from symgame.methods.table.table import PositionTable
from symgame.methods.total.answers import NodeAnswers
from symgame.methods.total.dispatch import with_shortest_route
from symgame.methods.total.numeric import FloatCertificate
from symgame.methods.total.parts import SolvedParts
from symgame.models.model import Model, Node, SeatedNode
from symgame.models.played import Played, on_trial, player_at
from symgame.models.purity import changed_rules
from symgame.models.replay import RulesModel
from symgame.rules.fingerprint import fingerprint
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.strategies import Decision, Strategy
from symgame.runtime.memory import sparing_collector
from symgame.runtime.options import Options

_HELPED = 50  # components for the general solver, beyond which it had better take the whole game


def solve_table(question: Question, survey: Survey) -> TableAnswers | Survey:
    """Return a table; or the graph of a game that is hard, if that may fit: it is more precise."""
    options = question.options

    def search(model: Model) -> tuple[Model, PositionTable | SparseGame | None]:
        if survey.is_too_large_to_list:
            return model, _search(model, options, may_list=False)
        return model, with_shortest_route(partial(_search, model, options, True), model, options)

    model, found = on_trial(question.played(survey), search) or (question.model, None)
    if found is None:
        return Survey(has_seats=survey.has_seats, needs_graph=True)
    if isinstance(found, SparseGame):
        return Survey(found, has_secrets=found.has_secrets)
    return TableAnswers(model, found, options)


def _search(model: Model, options: Options, may_list: bool) -> PositionTable | SparseGame | None:
    solver = DepthFirstSolver(call_source(model, options.max_states), options)
    try:
        table, limit = solver.run(_HELPED), options.for_listing()
        if solver.needs_graph:
            return None
        is_hard = table is None or not table.is_accurate()
        may_list = may_list and is_hard and solver.nodes <= limit.max_states
        return (explore_within(model, limit) if may_list else None) or table or solver.run()
    finally:
        solver.release()


class TableAnswers(NodeAnswers):
    """`main` is only the start's call. `fingerprint` is that of plain rules as they were solved."""

    method = "table"

    def __init__(self, model: Model, table: PositionTable, options: Options) -> None:
        self.model, self.table, self._lookups = model, table, TableLookups(model, table, options)
        self.fingerprint = fingerprint(model.state(model.start)) if self.is_plain else None
        parts = SolvedParts(model, options.for_reading(), store=self._lookups)
        super().__init__(parts.find(model.start)[0], parts)
        self.options = options

    @property
    def is_plain(self) -> bool:
        """Whether the rules are solved as they are, with no given strategy and no transform."""
        return type(self.model) is RulesModel

    @cached_property
    def _reader(self) -> TableReader:
        return TableReader(self.model, self.table, self.options)

    @property
    def _is_seated(self) -> bool:
        return isinstance(self.model, Played) and self.model.is_seated

    def _choice_at(self, node: Node, seat: int) -> Choice:
        """Return one of the table's nodes as `parts` has it, which may have got seats since."""
        return Choice(node if self.parts.model is self.model else (node, seat))

    def _has_twin(self, node: Node) -> bool:
        """Tell whether the table has a node for the other seat too."""
        if not self._is_seated:
            return False
        inner, seat = cast(SeatedNode, node)
        return bool(self._lookups.known((inner, -seat), with_moves=False))

    def choices(self) -> Iterator[tuple[Choice, Decision]]:
        for node, spec, seat in self._reader.decisions():
            if (player := player_at(spec.owner, seat)) == 0 or not self._has_twin(node):
                yield self._choice_at(node, seat), self.model.decision(node, spec, player)

    def positions(self) -> Iterator[tuple[Choice, Any]]:
        model, is_seated = self.model, self._is_seated
        for node in filter(model.is_position, self._reader.positions()):
            if not (is_seated and cast(SeatedNode, node)[1] < 0 and self._has_twin(node)):
                yield self._choice_at(node, 1), model.state(node)

    def limited(self, rows: Iterable[tuple[Choice, T]], is_all: bool) -> list[tuple[Choice, T]]:
        """Refuse more than `max_states` rows, as a table may have more than a list can hold."""
        limit = self.options.for_reading().max_states
        if not is_all or self.size()[0] <= limit:
            with sparing_collector():
                if len(found := list(islice(rows, limit + 1))) <= limit:
                    return found
        raise TooLargeError(
            f"That would go through more than {limit:,} rows.",
            "Pick fewer with where=, or solve with a larger number for max_states.",
        )

    def calls(self, positions: Mapping[Any, Choice]) -> Iterator[tuple[SparseGame, int]]:
        for choice in positions.values():
            node = choice.key if self.parts.model is self.model else choice.key[0]
            for each in [(node[0], 1), (node[0], -1)] if self._is_seated else [node]:
                if (found := self._lookups.known(each)) is not None:
                    yield found[0].game, found[1]

    def affines(self) -> Sequence[AffineMap]:
        return self._reader.source.affines

    def chain(self) -> Result:
        return ChainBuilder(self._reader, self._lookups).run()

    def followed(self, strategy: Strategy, player: int | None) -> Result:
        player = int(not self._reader.has_choice_of_player_0()) if player is None else player
        return ChainBuilder(self._reader, self._lookups, (strategy, player)).run()

    def size(self) -> tuple[int, str]:
        return len(self.table), "position"

    @cached_property
    def _graph(self) -> SparseGame:
        return explore_listed(self.model, self.options, self.table.nodes)

    @cached_property
    def _listed(self) -> Result:
        return result_from_table(self._graph, self.table)

    def graph(self) -> SparseGame:
        return self._graph

    def listed(self) -> Result:
        return self._listed

    def has_graph_within(self, nodes: int) -> bool:
        """Tell whether the graph can be listed in so many nodes. If so, it is then kept."""
        if "_graph" not in vars(self):
            options = self.options.for_listing()
            tighter = replace(options, max_states=min(nodes, options.max_states))
            with suppress(TooLargeError):
                game = explore_listed(self.model, tighter, self.table.nodes)
                self._graph = replace(game, options=options)
        return "_graph" in vars(self) and len(self._graph) <= nodes

    def worth(self, choice: Choice) -> Any:
        return self.parts.lookup(choice.key, IDENTITY)

    def claim(self) -> TableClaim:
        """Return what the checker of tables is to prove."""
        table = self.table

        def moves(call: Call, rows: Rows) -> BestMoves:
            return in_floats(call, rows)[1]

        return TableClaim(self.model, table.positions.find, table.rows, table.stalling, moves)

    def _check(self, sample: int | None) -> None:
        if sample:
            return spot_check(self.claim(), sample, math.inf)
        with (
            self.options.bar("verifying", len(self.table), "positions") as bar,
            sparing_collector(),
        ):
            is_proved = check_table(self.claim(), bar.advance)
        if not is_proved:
            self._prove_by_exact_values()

    def _prove_by_exact_values(self) -> None:
        try:
            game = self._graph
        except TooLargeError as cause:
            raise TooLargeError(
                "Every position agrees with those that it leads to, but play can stall, so a "
                "proof needs exact values, and the game is too large for them.",
                "Solve with a larger number for max_states, or use verify(sample=n).",
            ) from cause
        check_replay(game, None, lambda _: None)
        parts = [self._lookups.known(node) for node in game.nodes]
        if None in parts:
            raise changed_rules()

        def column(name: str) -> Callable[[int], Any]:
            return lambda index: getattr(parts[index][0], name)(parts[index][1])  # type: ignore[index]

        value, error = column("value"), column("error")
        listed = Result(
            *(game, self.main.arithmetic, value, column("best"), column("policy")),
            FloatCertificate(),
            error=lambda index: _with_room(value(index), error(index)),
        )
        listed.certificate.check(listed)


def _with_room(value: float, error: float) -> float:
    """Return an error that reaches as far as `Solution.bounds` does."""
    return 0.0 if math.isinf(value) else error + math.ulp(value)
