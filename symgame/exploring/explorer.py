"""Exploring a model, breadth first, into arrays: node by node, or with compiled rules."""

from __future__ import annotations

import gc
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from symgame.compiler.comparing import Mismatch
from symgame.compiler.source import warn_if_bug
from symgame.errors import TooLargeError
from symgame.exploring.conditioning import condition
from symgame.exploring.growth import keeps_growing, latest_routes
from symgame.exploring.limits import SizeGuard, outgrowth, too_large
from symgame.exploring.sources import compiled_game, rules_to_compile
from symgame.exploring.sparse_game import GameBuilder, SparseGame
from symgame.models.model import Model, Node
from symgame.models.phases import RulesNode
from symgame.models.played import on_trial
from symgame.models.purity import Audit, audit_node, evenly_spaced, impure
from symgame.models.replay import RulesModel
from symgame.models.routes import add_route
from symgame.rules.positions import IDENTITY
from symgame.rules.refusals import refuse_secrets
from symgame.rules.specs import NodeSpec
from symgame.runtime import memory
from symgame.runtime.memory import sparing_collector
from symgame.runtime.options import EDGES_PER_STATE, Options
from symgame.runtime.progress import Progress

_AHEAD, _BATCH = 8, 128  # the fewest and the most nodes between two looks at their size
_STRETCH = 1024  # nodes between two rounds of checks
_SLICE = 10_000  # edges of a wide roll between two checks of the limits
_WHOLE = (None,)  # the one slice of any other roll
_AUDITS = 8
_FIRST_LOOK = 400  # edges, before looking for a proof that the state grows past the limit
_WEIGHED = 16_384  # nodes between two looks at the memory
_BYTES = 200  # that a node will need beyond what it has, as its index grows and it is solved
# The rules are compiled after so many edges; later if few nodes wait, as the end may be near.
_WARM_UP, _NARROW_WARM_UP, _NARROW = 5_000, 20_000, 200
_SUM_COST = 12  # how much slower replay is for each edge of a sum, `max` or `min`


def explore_sparse(model: Model, options: Options, root: Node = None) -> SparseGame:
    """Return all that play can reach from `root`, by default the start."""
    explorer = _Explorer(model, model.start if root is None else root, options)
    explorer.explore()
    return explorer.game() if model.is_abandoned else condition(explorer.game())


def explore_within(model: Model, options: Options, edges: int = 0) -> SparseGame | None:
    """Return the whole game, or `None` if it has more nodes than the limit or than `edges`."""
    explorer = _Explorer(model, model.start, options)
    explorer.may_give_up, explorer.small = True, edges
    explorer.explore()
    return None if explorer.has_given_up or model.is_abandoned else condition(explorer.game())


def explore_listed(model: Model, options: Options, nodes: int) -> SparseGame:
    """Return the whole graph of a solved game that is known to have at least so many nodes."""
    limit = options.for_listing()
    if nodes <= limit.max_states and (game := explore_within(model, limit)):
        return game
    raise TooLargeError(
        "This needs the whole graph of the game, which is too large to list. "
        f"The game has more than {limit.max_states:,} nodes.",
        "Look positions up with moves, best or [position], or simulate the strategy; "
        "or solve with a larger number for max_states.",
    )


def explore_played(model: Model, options: Options, task: str) -> SparseGame:
    """Explore a model, and tell the seats apart if its strategy turns out to."""
    if (game := on_trial(model, lambda played: explore_sparse(played, options))) is None:
        raise refuse_secrets(task)
    return game


def _blame(error: Exception, game: SparseGame, node: int) -> None:
    add_route(error, game.model, game.nodes[node], game.route(node))


def _slices(width: int) -> Iterable[range | None]:
    return (range(low, min(width, low + _SLICE)) for low in range(0, width, _SLICE))


class _Explorer(GameBuilder):
    def __init__(self, model: Model, root: Node, options: Options) -> None:
        super().__init__()
        self.model = model
        self.options, self.max_states = options, options.max_states
        self.nodes = [root]
        self.index = {root: 0}
        self.small = 0  # a limit on edges, if there is a tighter one than usual
        self.sighted = [0]  # the running total of such edges as `_edges_in_sight` foresees
        self.may_give_up = self.has_given_up = False  # past a limit, in place of an error
        self.at = 0  # the node to blame for an error
        self.may_compile = root is model.start and rules_to_compile(model) is not None
        self.compiled: SparseGame | None = None

    def game(self) -> SparseGame:
        if self.compiled is not None:
            return replace(self.compiled, options=self.options)
        return SparseGame(self.model, self.nodes, self.index, *self.columns(), options=self.options)

    def explore(self) -> None:
        with self.options.bar("exploring") as bar, sparing_collector():
            try:
                self._run(bar)
            except Exception as error:
                _blame(error, self.game(), self.at)
                # A notebook keeps the traceback, and with it whatever the explorer holds.
                self.compiled = None
                for held in (self.index, self.nodes, self.specs):
                    held.clear()
                raise

    def _run(self, bar: Progress) -> None:
        nodes, model = self.nodes, self.model
        size_guard = SizeGuard(model.state(nodes[0]), self.max_states)
        done, checked, next_look = 0, 0, _FIRST_LOOK
        audit = Audit(self._expand_again)
        while done < len(nodes):
            known = len(nodes)
            # A size can explode in a few steps, so a narrow game runs ahead only while calm.
            ahead = _AHEAD if done > _STRETCH and size_guard.is_calm else 0
            self._expand(range(done, done + min(_BATCH, max(known - done, ahead))))
            if model.is_abandoned:
                return
            if len(self.indices) >= next_look and (self.small or not self.may_give_up):
                self._refuse_growth(goes_deep=next_look == 4 * _FIRST_LOOK)
                next_look *= 4
            if self.has_given_up:
                return
            # Away from the start, payoffs may be the long values of parts solved before.
            newest = next(reversed(self.specs)).payoff, *next(reversed(self.affines))
            amounts = newest if nodes[0] is model.start else ()
            if fault := size_guard.fault(model.state(nodes[-1]), len(nodes) - known, amounts):
                raise too_large(fault, model, nodes, list(self.specs))
            done = len(self.spec)
            if self.may_compile and self._is_time_to_compile():
                self._compile(bar)
                if self.compiled is not None:
                    return
            if done - checked < _STRETCH and done < len(nodes):
                continue
            audit.review(range(checked, done), self._latest(range(checked, done)))
            if checked.bit_length() < done.bit_length():
                self._follow_long_call(nodes[-1])
            if checked // _WEIGHED < done // _WEIGHED:
                memory.require(_BYTES * len(nodes), f"{len(nodes):,} nodes")
            bar.advance(done - checked)
            checked = done
            gc.collect(0)
        audit.review(sample=evenly_spaced(range(len(nodes)), _AUDITS))

    def _refuse_growth(self, goes_deep: bool) -> None:
        model, nodes, waiting, what = self.model, self.nodes, len(self.nodes) - len(self.spec), ""
        if waiting and keeps_growing(model, latest_routes(self.game()), self.max_states):
            what = f"more than {self.max_states:,} {'positions' if self.small else 'nodes'}"
        elif goes_deep and waiting > _AHEAD:
            what = outgrowth(model, nodes[0], nodes[-_AHEAD:], self.max_states)
        if what:
            raise too_large(what, model, nodes, list(self.specs))

    def _is_time_to_compile(self) -> bool:
        waiting, edges = len(self.nodes) - len(self.spec), len(self.indices)
        warm_up = _WARM_UP if waiting > _NARROW else _NARROW_WARM_UP
        if any(spec.written for spec in itertools.islice(self.specs, 20)):
            warm_up //= _SUM_COST
        return not self.small and waiting > 0 and edges >= warm_up

    def _compile(self, bar: Progress) -> None:
        """Explore again with compiled rules, and keep the result if it starts as replay's does."""
        self.may_compile = False
        found = compiled_game(self.model, self.max_states, bar)
        if found is None:
            return
        if not self._is_start_of(found):
            return warn_if_bug(Mismatch("replay starts otherwise"))
        self.compiled, self.at = found, len(found) - 1
        if len(found) < len(found.nodes):
            self._check_limits(found.nodes, len(found.indices), found.specs)

    def _is_start_of(self, game: SparseGame) -> bool:
        own = self.spec, self.indices, self.affine
        columns = zip(own, (game.spec, game.indices, game.affine), strict=True)
        return (
            all(np.array_equal(part, whole[: len(part)]) for part, whole in columns)
            and [*self.specs] == game.specs[: len(self.specs)]
            and [*self.affines] == game.affines[: len(self.affines)]
        )

    def _expand(self, batch: range) -> None:
        nodes, specs, affines = self.nodes, self.specs, self.affines
        target, affine = self.indices, self.affine
        add_spec, add_first = self.spec.append, self.indptr.append
        spec_at, expand, number = self.model.spec, self.model.expand, self.index.setdefault
        count, max_states = len(nodes), self.max_states
        max_edges = self.small or EDGES_PER_STATE * max_states
        for at in batch:
            if at == count:
                break
            self.at, node = at, nodes[at]
            spec = spec_at(node)
            add_spec(specs.setdefault(spec, len(specs)))
            width = len(spec.labels)
            for places in _slices(width) if width > _SLICE else _WHOLE if width else ():
                found_affines, found = expand(node, spec, places)
                for child in found:
                    place = number(child, count)
                    if place == count:
                        nodes.append(child)
                        count += 1
                    target.append(place)
                for each in found_affines:
                    affine.append(0 if each is IDENTITY else affines.setdefault(each, len(affines)))
                if count > max_states or len(target) > max_edges:
                    return self._check_limits(nodes, len(target), specs)
            add_first(len(target))
            if self.small and self._edges_in_sight() > max_edges:
                self.has_given_up = True
                return None

    def _edges_in_sight(self) -> int:
        """Count the edges so far, and those of the waiting nodes whose specs need no replay."""
        model, nodes, done = self.model, self.nodes, len(self.spec)
        if isinstance(model, RulesModel):
            for node in cast(list[RulesNode], nodes[len(self.sighted) - 1 :]):
                width = 0 if model.is_position(node) else len(model.spec(node).labels)
                self.sighted.append(self.sighted[-1] + width)
            return len(self.indices) + self.sighted[-1] - self.sighted[done]
        return len(self.indices)

    def _check_limits(self, nodes: Sequence[Node], edges: int, specs: Iterable[NodeSpec]) -> None:
        self.has_given_up = self.may_give_up
        limits = (len(nodes), 1, "nodes"), (edges, EDGES_PER_STATE, "edges")
        for size, per_state, unit in limits:
            if size > (limit := per_state * self.max_states) and not self.may_give_up:
                raise too_large(f"more than {limit:,} {unit}", self.model, nodes, list(specs))

    def _latest(self, stretch: range) -> set[int]:
        """Return the last of some nodes, and the last with an edge to a new position."""
        nodes, indptr, indices = self.nodes, self.indptr, self.indices
        for at in reversed(stretch):
            if any(
                to > at and not self.model.seen(nodes[to])
                for to in indices[indptr[at] : indptr[at + 1]]
            ):
                return {at, stretch[-1]}
        return {stretch[-1]}

    def _expand_again(self, at: int, is_suspect: bool) -> None:
        """Refuse a node that goes on otherwise along a few of its edges; of a suspect, far more."""
        model, node, first, self.at = self.model, self.nodes[at], self.indptr[at], at
        width = self.indptr[at + 1] - first
        places = range(width - 1, -1, -(width // (_SLICE if is_suspect else 3) + 1))
        spec = audit_node(model, node, places, lambda x: self.specs.get(x) == self.spec[at])
        same = spec is not None
        if spec is not None and places:
            affines, children = model.expand(node, spec, places)
            now = zip(map(self.affines.get, affines), map(self.index.get, children), strict=True)
            same = list(now) == [(self.affine[first + i], self.indices[first + i]) for i in places]
        if not same:
            raise impure(model, node)

    def _follow_long_call(self, node: Node) -> None:
        """Follow a long call depth first: breadth first, a branching loop fills memory."""
        model = self.model
        if len(model.seen(node)) < 4:
            return
        self.at = len(self.nodes) - 1
        stack = [n for n in self.nodes[-50:] if model.seen(n)]
        for _ in range(5_000):
            if not stack:
                return
            node = stack.pop()
            spec, depth = model.spec(node), len(model.seen(node))
            if 0 < len(spec.labels) <= 100:
                children = model.expand(node, spec)[1]
                stack += [child for child in children if len(model.seen(child)) > depth]
