"""Play that keeps to a few positions, as a small game for the analyses that follow it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from symgame.errors import TooLargeError
from symgame.exploring.explorer import explore_sparse
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.bounded.parts import BoundedParts
from symgame.methods.result import Result, uniform_over
from symgame.methods.table.lookups import CUT_OFF
from symgame.methods.total.arithmetic import Floats, Rationals
from symgame.methods.total.numeric import FloatCertificate
from symgame.models.model import Model, Node, sign_of
from symgame.models.played import ask, player_at
from symgame.models.truncated import Truncated
from symgame.rules.positions import IDENTITY
from symgame.rules.refusals import Refusal
from symgame.rules.specs import CHOICE
from symgame.rules.strategies import Strategy
from symgame.runtime.options import UNLIMITED, Options

NO_BOUND = Refusal(
    "play can go on past what is explored",
    "End the game, as in evaluate(with_horizon(game, n), solution.strategy); "
    "or sample it, with simulate(game, solution.strategy).",
)


def graph_within(model: Model, is_kept: Callable[[Node], bool]) -> SparseGame:
    """Return the graph of the nodes that are kept, in which any other has no edges."""
    kept = Truncated(model, lambda node: None if is_kept(node) else CUT_OFF, were_audited=True)
    return replace(explore_sparse(kept, Options(UNLIMITED, False)), model=model)


def followed(parts: BoundedParts, most: int, strategy: Strategy | None, player: int) -> Result:
    """Return best play, or that with one player's `strategy`; if it has at most so many nodes."""
    model, met = parts.promised, {(parts.model.start, 1)}
    pairs = list(met)
    for node, seat in pairs:  # which grows meanwhile
        if len(pairs) > most:
            raise NO_BOUND.error("This analysis", "a game solved with within=", TooLargeError)
        spec = model.spec(node)
        moves: Iterable[int] = range(len(spec.labels))
        if strategy and spec.is_decision and player_at(spec.owner, seat) == player:
            moves = ask(strategy, model.decision(node, spec, player), model.settings(node))
        elif spec.kind == CHOICE:
            moves = parts.played(node)
        for move in moves:
            (_, factor), to = (column[move] for column in model.expand(node, spec))
            if (pair := (to, seat * sign_of(factor))) not in met:
                met.add(pair)
                pairs.append(pair)
    found = {node: parts.enclosure(node) for node, _ in pairs}
    game = replace(graph_within(model, found.__contains__), options=parts.options)
    is_exact = model.exact and all(low == high for low, high in found.values())

    def value(index: int) -> object:
        node = game.nodes[index]
        return found[node].low if is_exact else float(parts.lookup(node, IDENTITY))

    return Result(
        game,
        Rationals() if is_exact else Floats(),
        value,
        lambda index: parts.best(game.nodes[index]),
        uniform_over(lambda index: parts.played(game.nodes[index])),
        FloatCertificate(),
    )
