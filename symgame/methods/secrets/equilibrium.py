"""Best play by both sides in a game with secrets or simultaneous moves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from symgame.checking.secrets.replies import RootClaim
from symgame.errors import SymgameError, warn
from symgame.exploring.explorer import explore_sparse
from symgame.exploring.stored import Stored
from symgame.methods.answers import FREE, Question, Survey
from symgame.methods.secrets.answers import SecretAnswers
from symgame.methods.secrets.induction import SubgameEquilibrium, find_equilibrium
from symgame.methods.secrets.lookups import InformationSet
from symgame.methods.secrets.proving import check_claims
from symgame.methods.secrets.trembles import Reply, complete
from symgame.methods.total.arithmetic import is_accurate, rounded_outwards
from symgame.methods.total.proving import prove_graph
from symgame.models.model import Node
from symgame.models.secrets.subgames import Mix, Subgame, Subgames
from symgame.numbers.reading import to_float, to_mpq
from symgame.rules.positions import AffineMap
from symgame.rules.specs import END
from symgame.rules.strategies import Decision


def solve_equilibrium(question: Question, survey: Survey) -> EquilibriumAnswers:
    """Return best play in a game that has been explored."""
    game = survey.graph
    assert game is not None
    return EquilibriumAnswers(find_equilibrium(game, Subgames(Stored(game), game.options)))


class EquilibriumAnswers(SecretAnswers):
    """Neither a value nor a mix depends on the seat."""

    method, strategies = "secrets", FREE

    def __init__(self, found: SubgameEquilibrium) -> None:
        self.parts = [found]  # and then those of positions that play never reaches
        super().__init__(found.game, found.subgames)

    def _part(self, root: Node) -> tuple[SubgameEquilibrium, int]:
        for part in self.parts:
            if (node := part.game.index.get(root)) is not None and node in part.successors:
                return part, node
        game = explore_sparse(self.model, self.game.options, root)
        self.parts.append(find_equilibrium(game, self.subgames))
        return self.parts[-1], 0

    def _roots(self) -> Iterator[tuple[Node, int]]:
        nodes, seats = self.game.nodes, self.game.seats
        return ((nodes[node], seats[node]) for node in self.parts[0].successors)

    def _range(self, root: Node, seat: int = 1) -> tuple[Any, Any]:
        if (spec := self.model.spec(root)).kind == END:
            return (to_mpq(spec.payoff),) * 2
        part, node = self._part(root)
        return part.bounds(node)

    def _lookup(self, root: Node, affine: AffineMap) -> Any:
        low, high = self._range(root)
        value = self._express((low + high) / 2, affine)
        if isinstance(value, float):
            reach = to_float(abs(to_mpq(affine[1])) * (high - low) / 2)
            if not is_accurate(value, reach):
                warn(
                    f"This value is proved only to be {value:.9g} give or take {reach:.2g}. "
                    "Either no strategy is optimal, or floats cannot find one."
                )
        return value

    def bounds(self) -> tuple[Any, Any]:
        if self.model.exact:
            return self.value, self.value
        return rounded_outwards(*self._range(self.model.start))

    def mix_at(self, choice: InformationSet, seat: int) -> Mix:
        part, node = self._part(choice.root)
        mix = part.mixes(node)[choice.side][choice.number]
        return mix or self._replies(choice.root, 1)[1][choice.side].mixes[choice.number]

    def _replies(self, root: Node, seat: int) -> tuple[Subgame, Sequence[Reply]]:
        return super()._replies(root, 1)

    def _reply(self, subgame: Subgame, payoffs: list[Any], seat: int) -> Sequence[Reply]:
        part, node = self._part(subgame.root)
        return complete(subgame, payoffs, part.mixes(node))

    def answer(self, decision: Decision) -> Any:
        return self._played(self.posed(decision), 1)

    def verify(self, sample: int | None) -> None:
        game, found = self.game, self.parts[0]
        prove_graph(game, sample, self.options)
        claims = [
            RootClaim(game.nodes[node], roles, *found.bounds(node))
            for node in reversed(found.successors)
            for roles in ((None, 0), (0, None))
        ]
        check_claims(self.model, claims, self.answer, game.options)
        low, high = found.bounds(0)
        if self.value != self._express((low + high) / 2) or (self.model.exact and low != high):
            raise SymgameError("The proof fails: the value is not that of the start.")
