"""The best long-run reward per step, by multichain policy iteration (Howard; Miller and Veinott).

With `step` 1 at a node where a step begins and 0 elsewhere, and means taken over the edges played:

    gain(node)                      = mean of gain(target)
    bias(node) + step * gain(node)  = mean of (reward + bias(target))
    delay(node) + step * bias(node) = mean of delay(target)

These are the first three terms of the discounted value as the discount nears 1, so a chooser
compares moves by them in that order. The third makes the bias the best that any policy has, and
tells a move that collects it from one that only puts it off. See Puterman, *Markov Decision
Processes*, sections 9.2 and 10.2.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from symgame.algorithms.linear_exact import Row, solve_linear
from symgame.algorithms.linear_float import FloatSystem
from symgame.algorithms.scc import components_of
from symgame.algorithms.stationary import stationary
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.result import Element
from symgame.numbers.reading import Number, to_float
from symgame.rules.specs import CHOICE, HIGH
from symgame.runtime.memory import sparing_collector

GAIN, BIAS, DELAY = range(3)

_GUESS_FROM = 100  # nodes
_GUESS_DISCOUNT = 1 - 1e-6

Edge = tuple[Element, Element, int]  # the chance (1 at a choice), the reward and the target


class PolicyTerms:
    """The gain, bias and delay of one pure policy, each solved when it is first asked for."""

    def __init__(self, edges: list[list[Edge]], steps: list[bool], payoffs: list[Element]) -> None:
        self._edges, self._steps, self._payoffs = edges, steps, payoffs
        self._zero = 0 * payoffs[0]
        self._components = components_of([[to for _, _, to in out] for out in edges])[::-1]
        self._terms: list[list[Element]] = []

    def __getitem__(self, level: int) -> list[Element]:
        while len(self._terms) <= level:
            with sparing_collector():
                self._terms.append(self._solve(len(self._terms)))
        return self._terms[level]

    @cached_property
    def _shares(self) -> dict[int, list[Element]]:
        """For each closed class, by its last node, the visits to its members per step."""
        found = {}
        for members in self._components:
            targets = {to for node in members for _, _, to in self._edges[node]}
            if targets == set(members):
                shares = stationary(self._edges, members)
                steps = self._dot(shares, [int(self._steps[node]) for node in members])
                found[members[-1]] = [share / steps for share in shares]
        return found

    def _dot(self, left: Sequence[Element], right: Sequence[Element]) -> Element:
        return sum((x * y for x, y in zip(left, right, strict=True) if y), self._zero)

    def _reward(self, node: int) -> Element:
        return sum(
            (p * reward for p, reward, _ in self._edges[node] if reward), self._payoffs[node]
        )

    def _solve(self, level: int) -> list[Element]:
        values = [self._zero] * len(self._edges)
        for members in self._components:
            shares, onward = self._shares.get(members[-1]), self._edges[members[-1]]
            if level == GAIN and shares:
                found = [self._dot(shares, list(map(self._reward, members)))] * len(members)
            elif level == GAIN and onward and (common := self._common_gain(members, values)):
                found = common * len(members)
            elif shares:
                # The equations fix a closed class up to a constant: its mean over steps is 0.
                found = solve_linear([*self._rows(level, members, values)[:-1], (self._zero, ())])
                at_steps = [x if self._steps[n] else 0 for n, x in zip(members, found, strict=True)]
                mean = self._dot(shares, at_steps)
                found = [x - mean for x in found]
            else:
                found = solve_linear(self._rows(level, members, values))
            for node, value in zip(members, found, strict=True):
                values[node] = value
        return values

    def _common_gain(self, members: list[int], gains: list[Element]) -> list[Element]:
        """Return the one gain that all ways out of a component have, or nothing."""
        targets = {to for node in members for _, _, to in self._edges[node]}.difference(members)
        first, *others = (gains[to] for to in targets)
        return [first] if all(other == first for other in others) else []

    def _rows(self, level: int, members: list[int], known: list[Element]) -> list[Row]:
        local = {node: i for i, node in enumerate(members)}
        rows: list[Row] = []
        for node in members:
            edges = self._edges[node]
            constant = self._reward(node) if level == BIAS else self._zero
            if level != GAIN and self._steps[node]:
                constant = constant - self._terms[level - 1][node]
            constant = sum((p * known[to] for p, _, to in edges if to not in local), constant)
            rows.append((constant, [(p, local[to]) for p, _, to in edges if to in local]))
        return rows


class PolicyIteration:
    """Best play in a game with one chooser, no factor but 1, and a step on every cycle."""

    def __init__(
        self, game: SparseGame, steps: list[bool], read: Callable[[Number], Element]
    ) -> None:
        self._owner, self._edges = game.owner.tolist(), _edges_of(game, read)
        payoffs = [read(spec.payoff) for spec in game.specs]
        payoffs = [payoffs[spec] for spec in game.spec.tolist()]
        choices = np.flatnonzero((game.kind == CHOICE) & (np.diff(game.indptr) > 1))
        policy = dict.fromkeys(choices.tolist(), 0)
        if policy and len(game) >= _GUESS_FROM:
            policy = _guess(game, steps, choices)
        with game.options.bar("improving", unit="rounds") as bar:
            while True:
                played = [
                    [out[policy[node]]] if node in policy else out
                    for node, out in enumerate(self._edges)
                ]
                self.terms = PolicyTerms(played, steps, payoffs)
                if not any(self._switch(policy, level) for level in (GAIN, BIAS, DELAY)):
                    break
                bar.advance()

    def _switch(self, policy: dict[int, int], level: int) -> bool:
        """Improve each choice whose move is beaten in the terms up to `level`."""
        tied = ((node, self.ties(node, level)) for node in policy)
        better = {node: moves[0] for node, moves in tied if policy[node] not in moves}
        policy.update(better)
        return bool(better)

    def ties(self, node: int, level: int) -> list[int]:
        """Return the moves that are best by the terms up to `level`, taken in order."""
        edges, pick = self._edges[node], max if self._owner[node] == HIGH else min
        moves = list(range(len(edges)))
        for each in range(level + 1):
            if len(moves) > 1:
                term = self.terms[each]
                worths = [term[edges[k][2]] + (edges[k][1] if each == BIAS else 0) for k in moves]
                best = pick(worths)
                moves = [move for move, x in zip(moves, worths, strict=True) if x == best]
        return moves


def _edges_of(game: SparseGame, read: Callable[[Number], Element]) -> list[list[Edge]]:
    rewards = [read(reward) for reward, _ in game.affines]
    chances = [list(map(read, spec.chances or [1] * len(spec.labels))) for spec in game.specs]
    affine, target = game.affine.tolist(), game.indices.tolist()
    return [
        [(p, rewards[affine[edge]], target[edge]) for edge, p in enumerate(chances[spec], low)]
        for spec, low in zip(game.spec.tolist(), game.indptr.tolist(), strict=False)
    ]


def _guess(game: SparseGame, steps: list[bool], choices: Any) -> dict[int, int]:
    """Return the best policy at a discount near 1, in floats: it saves most exact rounds."""
    chances = [list(map(to_float, spec.chances or [1] * len(spec.labels))) for spec in game.specs]
    chance = np.concatenate([chances[spec] for spec in game.spec.tolist()])
    reward = np.array([to_float(a) for a, _ in game.affines], float)[game.affine]
    payoff = np.array([to_float(spec.payoff) for spec in game.specs], float)[game.spec]
    source = np.repeat(np.arange(len(game), dtype=np.int64), np.diff(game.indptr))
    weight = chance * np.where(steps, _GUESS_DISCOUNT, 1)[source]
    first = game.indptr[choices]
    chosen, reached = first, -np.inf
    with np.errstate(all="ignore"):
        while True:
            played = ~np.isin(source, choices)
            played[chosen] = True
            rows = source[played]
            right = payoff + np.bincount(rows, (chance * reward)[played], len(game))
            values = FloatSystem(len(game), rows, game.indices[played], weight[played]).solve(right)
            worth = game.owner[source] * (reward + weight * values[game.indices])
            best = np.lexsort((-worth, source))[first]
            better = worth[best] > worth[chosen] + 1e-11 * np.abs(values).max()
            before, reached = reached, game.owner[choices[0]] * values.sum()
            if not (better.any() and reached > before):  # rounding must not keep it going
                break
            chosen = np.where(better, best, chosen)
    return dict(zip(choices.tolist(), (chosen - first).tolist(), strict=True))
