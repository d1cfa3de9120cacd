"""The proof that a game is its prior, given that no `assume` fails.

The certificate is a number h for each node of the prior. It is the chance that none fails if it
is 0 at a failure, 1 wherever no failure can be reached, and the mean over its edges elsewhere:
play surely leaves those other nodes, so only one h fits. By Bayes' rule, an edge from n to t then
has the chance p * h(t) / h(n).
"""

from __future__ import annotations

from collections.abc import Sequence

from symgame.checking.exact import is_zero, refusal
from symgame.exploring.sparse_game import SparseGame
from symgame.numbers.reading import Number, is_symbolic, to_mpq, to_sympy
from symgame.rules.specs import CHANCE, CHOICE, END, FAILED, PLAYERS

_UNCHANGED = ("kind", "owner", "payoff", "endless", "offered")


def check_conditioning(game: SparseGame, prior: SparseGame, claimed: Sequence[Number]) -> None:
    """Prove that `claimed` is h, and that `game` follows from it; raise if not."""
    prior.require_kinds("verify", (CHANCE, CHOICE, END, FAILED, PLAYERS))
    numbers = [*claimed, *(p for spec in (*prior.specs, *game.specs) for p in spec.chances)]
    read = to_sympy if any(map(is_symbolic, numbers)) else to_mpq
    holds, at_risk = list(map(read, claimed)), _reaching_failure(prior)
    first, target = prior.indptr.tolist(), prior.indices.tolist()

    def weights(node: int) -> list[Number]:
        chances = prior.spec_of(node).chances or (1,) * (first[node + 1] - first[node])
        return [read(p) * holds[target[first[node] + i]] for i, p in enumerate(chances)]

    for node in range(len(prior)):
        spec = prior.spec_of(node)
        if spec.kind == CHOICE and len(spec.labels) > 1:
            raise refusal(prior, node, "is a free choice beside an assume")
        if not is_zero(holds[node] - (sum(weights(node)) if node in at_risk else 1)):
            raise refusal(prior, node, "has another chance that no assume fails")
    if game.nodes[0] != prior.nodes[0]:
        raise refusal(game, 0, "is not where the rules start")
    for number, key in enumerate(game.nodes):
        node = prior.index.get(key, -1)
        if node < 0 or prior.nodes[node] != key or game.index.get(key) != number:
            raise refusal(game, number, "is looked up at another node")
        before, after = prior.spec_of(node), game.spec_of(number)
        kept = {i: weight for i, weight in enumerate(weights(node)) if not is_zero(weight)}
        expected = [(before.labels[i], *_edge(prior, first[node] + i)) for i in kept]
        edges = [_edge(game, edge) for edge in game.edges(number)]
        chances = after.chances if after.kind == CHANCE else (1,) * len(edges)
        if (
            is_zero(holds[node])
            or any(getattr(before, name) != getattr(after, name) for name in _UNCHANGED)
            or not len(after.labels) == len(edges) == len(chances)
            or [(label, *edge) for label, edge in zip(after.labels, edges, strict=True)] != expected
            or not all(
                is_zero(read(p) * holds[node] - weight)
                for p, weight in zip(chances, kept.values(), strict=True)
            )
        ):
            raise refusal(game, number, "goes on otherwise, given that no assume fails")


def _edge(game: SparseGame, edge: int) -> tuple[object, object]:
    return game.affines[game.affine[edge]], game.nodes[game.indices[edge]]


def _reaching_failure(game: SparseGame) -> set[int]:
    sources: list[list[int]] = [[] for _ in range(len(game))]
    for node in range(len(game)):
        for target in game.indices[game.indptr[node] : game.indptr[node + 1]].tolist():
            sources[target].append(node)
    pending = [node for node in range(len(game)) if game.spec_of(node).kind == FAILED]
    found = set(pending)
    for node in pending:
        pending += (new := set(sources[node]) - found)
        found |= new
    return found
