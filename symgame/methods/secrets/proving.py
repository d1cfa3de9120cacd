"""Handing a solution's claims and its public `strategy` to the checker."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from symgame.checking.secrets.histories import exactly
from symgame.checking.secrets.replies import RootClaim, SubgameChecker
from symgame.exploring.explorer import explore_sparse
from symgame.methods.total.dispatch import solve_sparse
from symgame.models.model import Model, Node
from symgame.models.played import ask_exactly
from symgame.numbers.reading import Number, as_number, is_infinite, to_mpq
from symgame.rules.strategies import Decision, Strategy
from symgame.runtime.memory import sparing_collector
from symgame.runtime.options import Options

_SLACK = 4  # the checker merges fewer histories than the solver, and lists more nodes


def check_claims(
    model: Model, claims: Sequence[RootClaim], strategy: Strategy, options: Options
) -> None:
    """Prove some claims about a strategy, or raise."""
    roomy = Options(_SLACK * options.max_states + 1000, options.progress)

    def answer(decision: Decision, root: Node) -> Mapping[int, Number]:
        return ask_exactly(strategy, decision, model.settings(root), model.exact)

    def prove(ordinary: Model) -> Callable[[Node], tuple[Any, Any]]:
        result = solve_sparse(explore_sparse(ordinary, roomy))
        result.certificate.check(result)

        def bounds(key: Node) -> tuple[Any, Any]:
            node = result.game.index[key]
            if ordinary.exact or is_infinite(result.value(node)):
                return (exactly(as_number(result.lookup(node))),) * 2
            value, error = to_mpq(result.value(node)), to_mpq(result.error(node))
            return value - error, value + error

        return bounds

    with options.bar("verifying", len(claims), "claims") as bar, sparing_collector():
        SubgameChecker(model, answer, prove, roomy.max_states).check(claims, bar.advance)
