"""The proof of a long-run reward per step. It shares no code with the solver.

The claim is a gain, a bias and a delay for each node. Let `step` be 1 where a step begins, else 0:

    gain(node)                      = gain(target)
    bias(node) + step * gain(node)  = reward + bias(target)
    delay(node) + step * bias(node) = delay(target)

At a roll each equation holds for the mean. At a choice each holds for the best of the moves that
meet those above it. An end has the terms 0, its payoff and 0. If one player chooses and every cycle
has a step, no strategy has a better gain or, with that gain, a better bias; and any strategy whose
moves meet all three equations has both (Puterman, *Markov Decision Processes*, section 10.1).
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from symgame.checking.assumptions import Assumptions
from symgame.checking.exact import refusal
from symgame.checking.ratios import deciding, variables_of
from symgame.exploring.sparse_game import SparseGame
from symgame.numbers.reading import Number, as_number, is_infinite, to_mpq
from symgame.rules.specs import CHANCE, CHOICE, END
from symgame.runtime.late import nx

_NAMES = ("gain", "bias", "delay")


class AverageClaim(NamedTuple):
    """The three terms by node; by choice, the best moves and the strategy's; what users see."""

    terms: Sequence[Sequence[Any]]
    moves: Mapping[int, tuple[Sequence[int], Sequence[int]]]
    shown: Sequence[Any]


def check_average(game: SparseGame, claim: AverageClaim) -> None:
    """Prove every node's gain and moves, or raise `SymgameError`."""
    game.require_kinds("verify")
    steps = [game.model.is_step(game.nodes[n], game.spec_of(n)) for n in range(len(game))]
    _check_shape(game, steps)
    with deciding(game):
        checker = _AverageChecker(game, claim)
        with game.options.bar("verifying", len(game)) as bar:
            for node, step in enumerate(steps):
                checker.check(node, step)
                bar.advance()


def _check_shape(game: SparseGame, steps: Sequence[bool]) -> None:
    """Check what the theorem asks of the game itself."""
    choosers, timeless = set(), nx.DiGraph()
    for node, step in enumerate(steps):
        spec, edges = game.spec_of(node), game.edges(node)
        if spec.kind == CHOICE and len(edges) > 1:
            choosers.add(spec.owner)
        if len(choosers) > 1:
            raise refusal(game, node, "has a second chooser")
        if is_infinite(spec.payoff) or any(game.affines[game.affine[e]][1] != 1 for e in edges):
            raise refusal(game, node, "has a factor or an infinite payoff")
        if not step:
            targets = game.indices[edges.start : edges.stop].tolist()
            timeless.add_edges_from((node, to) for to in targets if not steps[to])
    if not nx.is_directed_acyclic_graph(timeless):
        raise refusal(game, nx.find_cycle(timeless)[0][0], "lies on a cycle with no step")


class _AverageChecker:
    """Computes in fractions, or in rational functions of the game's symbols."""

    def __init__(self, game: SparseGame, claim: AverageClaim) -> None:
        order = Assumptions(variables_of(game)) if game.is_symbolic else None
        number: Callable[[Number], Any] = order.finite if order else lambda x: to_mpq(as_number(x))
        self.game, self.claim, self.number = game, claim, number
        self.terms = [list(map(number, term)) for term in claim.terms]
        self.rewards = [number(reward) for reward, _ in game.affines]
        self.chances = [list(map(number, spec.chances)) for spec in game.specs]

    def require(self, holds: object, node: int, otherwise: str) -> None:
        if not holds:
            raise refusal(self.game, node, otherwise)

    def check(self, node: int, step: bool) -> None:
        game, spec = self.game, self.game.spec_of(node)
        edges = [(self.rewards[game.affine[e]], game.indices[e]) for e in game.edges(node)]
        tied = [list(range(len(edges)))]  # the moves that meet no equation, one, two and all
        for level, term in enumerate(self.terms):
            left = term[node] + self.terms[level - 1][node] if level and step else term[node]
            worths = [term[to] + reward if level == 1 else term[to] for reward, to in edges]
            if spec.kind == END:
                holds = left == self.number(spec.payoff if level == 1 else 0)
            elif spec.kind == CHANCE:
                chances = self.chances[game.spec[node]]
                holds = left == sum(p * x for p, x in zip(chances, worths, strict=True))
            else:
                beaten = any(spec.owner * (worths[move] - left) > 0 for move in tied[-1])
                tied.append([move for move in tied[-1] if worths[move] == left])
                holds = tied[-1] and not beaten
            self.require(holds, node, f"does not have the {_NAMES[level]} of what follows it")
        if spec.kind == CHOICE:
            best, played = self.claim.moves[node]
            self.require(list(best) == tied[2], node, "has other best moves")
            self.require(played and set(played) <= set(tied[3]), node, "is played by a worse move")
        gain, shown = self.terms[0][node], self.claim.shown[node]
        same = float(gain) == shown if isinstance(shown, float) else gain == self.number(shown)
        self.require(same, node, "is shown with another value than the proved one")
