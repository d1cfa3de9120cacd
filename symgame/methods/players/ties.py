"""What a player does who is indifferent; and without such a rule, whether a tie matters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray

from symgame.algorithms.attractors import OUT, trap_flags
from symgame.errors import RulesError, SeveralEquilibriaError, SymgameError
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.players.equilibrium import Equilibrium
from symgame.methods.total.arithmetic import ACCURACY
from symgame.native.jit import Runner
from symgame.numbers.reading import is_infinite, show, to_float, to_sympy
from symgame.rules.payoffs import amounts_of, split_factor
from symgame.rules.specs import CHOICE, PLAYER

RULES = ("first", "last", "split")


def read_ties(ties: object) -> str | None:
    """Return the name of a rule for ties, or `None`."""
    name = ties.strip().lower() if isinstance(ties, str) else None
    if ties is not None and name not in RULES:
        raise RulesError(
            f"ties is 'first', 'last' or 'split', not {show(ties)}.",
            "It says which of equally good moves a player makes.",
        )
    return name


def preferences(best: Sequence[int], ties: str | None) -> list[tuple[int, ...]]:
    """Return the ways to play some tied moves, the rule's favourite first."""
    if ties == "split":
        return [tuple(best)]
    return [(move,) for move in (reversed(best) if ties == "last" else best)]


class Traps:
    """Finds where play can go on for ever, with no discount."""

    def __init__(self, game: SparseGame, rank: NDArray[Any]) -> None:
        self._game, self._rank = game, rank
        self._keeps = np.array([split_factor(x)[0] == 1 for _, x in game.affines], bool)
        self._local = np.zeros(len(game), np.int32)
        self._runner = Runner(len(game.indices))

    def within(
        self, nodes: NDArray[Any], usable: NDArray[np.bool_], by_choice: bool = True
    ) -> NDArray[np.bool_]:
        """Flag the `nodes`, listed by whole components, from which `usable` edges need not leave.

        Unless that may be `by_choice`, every move is made now and then.
        """
        game, rank = self._game, self._rank
        edges, source = game.edges_of(nodes)
        targets = game.indices[edges]
        self._local[nodes] = np.arange(len(nodes), dtype=np.int32)
        stays = usable[edges] & self._keeps[game.affine[edges]]
        stays &= rank[targets] == rank[nodes][source]
        successors = np.where(stays, self._local[targets], OUT).astype(np.int32)
        starts = np.searchsorted(source, np.arange(len(nodes) + 1, dtype=np.int64))
        chooses = (game.kind[nodes] == CHOICE) & by_choice
        return trap_flags(rank[nodes], starts, successors, chooses, self._runner)


def refuse_ties(play: Equilibrium, seen_best: NDArray[np.bool_]) -> None:
    """Refuse a game in which some other way to settle a tie pays somebody differently.

    `seen_best` flags the edges that the search took for best: in floats, it may see more ties.
    """
    game, result, willing = play.game, play.result, []
    bests = {
        node: [
            move for move, edge in enumerate(game.edges(node)) if seen_best[edge] or move in best
        ]
        for node, best in play.bests.items()
    }

    def error_of(node: int, move: int) -> list[float]:
        return play.errors(*game.step(node, move)[::-1])

    for node, (first, *others) in bests.items():
        if not others:
            continue
        spec = game.spec_of(node)
        worths = {m: result.lookup(*game.step(node, m)[::-1]) for m in (first, *others)}
        for move in others:
            errors = [
                a + b for a, b in zip(error_of(node, first), error_of(node, move), strict=True)
            ]
            if len(errors) == 2 and any(errors):
                # Between two, what one loses the other may gain, and see more sharply in floats.
                # That excuses no more than the accuracy which is promised to the other.
                errors = [
                    max(own, min(2 * sum(errors), ACCURACY * max(1, abs(x))))
                    for own, x in zip(errors, worths[first], strict=True)
                ]
            if any(_differences(worths[first], worths[move], errors)):
                raise _refusal(
                    game,
                    node,
                    f"{show(spec.labels[first])}, which pays {show(worths[first])}, and "
                    f"{show(spec.labels[move])}, which pays {show(worths[move])}",
                )
        chooser = spec.owner - PLAYER
        lead = _lead(worths[first][chooser], amounts_of(spec.endless)[chooser])
        if not (lead - error_of(node, first)[chooser]).is_positive:
            willing.append(node)
    if not willing:
        return
    # Moves that pay alike can still keep play going for ever, which pays `endless`.
    usable, order = play.played.copy(), play.components.order
    usable[[game.edges(node)[move] for node in willing for move in bests[node]]] = True
    trapped = order[Traps(game, play.components.ranks(len(game))).within(order, usable)]
    for node in np.intersect1d(willing, trapped).tolist():
        spec, value = game.spec_of(node), result.lookup(node)
        if any(_differences(value, amounts_of(spec.endless), error_of(node, bests[node][0]))):
            moves = show([spec.labels[move] for move in bests[node]])
            how = f"{moves}: they pay {show(value)} if play ends, and {spec.endless} if it stalls"
            raise _refusal(game, node, how)


def _lead(first: Any, second: Any) -> Any:
    return sympy.S.Zero if first == second else to_sympy(first) - to_sympy(second)


def _differences(first: Sequence[Any], second: Sequence[Any], errors: Any) -> Iterator[bool]:
    for a, b, error in zip(first, second, errors, strict=True):
        if a == b:
            continue
        if isinstance(a, float) and not is_infinite(a):
            yield abs(a - to_float(b)) > error
        else:
            yield sympy.cancel(_lead(a, b)) != 0


def _refusal(game: SparseGame, node: int, between: str) -> SymgameError:
    error = SeveralEquilibriaError(
        f"The value may turn on a tie. At {game.describe(node)}, that call's player "
        f"{game.spec_of(node).owner - PLAYER} is indifferent between {between}.",
        "Say what an indifferent player does, with ties='first', 'last' or 'split'. "
        "Or put their preference into the payoffs.",
    )
    return game.blame(error, node)
