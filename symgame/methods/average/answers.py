"""The answers with `average=True`: values are gains, the long-run rewards per step."""

from __future__ import annotations

from typing import Any

from symgame.errors import SymgameError
from symgame.methods.answers import Question, Survey
from symgame.methods.average.solver import AverageResult, solve_gains
from symgame.methods.result import Result
from symgame.methods.total.answers import NodeAnswers
from symgame.methods.total.parts import SolvedParts
from symgame.models.model import Node
from symgame.numbers.reading import show, to_sympy
from symgame.rules.specs import NodeSpec


def solve_average(question: Question, survey: Survey) -> AverageAnswers:
    """Return the gains of a game that has been explored."""
    assert survey.graph is not None
    return AverageAnswers(solve_gains(survey.graph))


class AverageAnswers(NodeAnswers):
    """Each new part is solved whole, since a gain cannot stand in as a payoff."""

    method = "average"

    def __init__(self, main: Result) -> None:
        super().__init__(main, SolvedParts(main.game.model, main.game.options, main, solve_gains))

    def _ranges(self, node: Node, spec: NodeSpec) -> dict[Any, tuple[Any, Any]]:
        """Rank a given strategy's options exactly, by gain and then by bias."""
        ranges = {}
        spec, affines, targets = self.parts.edges(node)
        for move, (reward, factor), target in zip(spec.labels, affines, targets, strict=True):
            if factor != 1:  # the move is not played, so solving has not met it
                raise SymgameError(
                    f"average=True needs every factor to be 1, but the move {show(move)} has "
                    f"{show(factor)}.",
                    "Take the factor out of the rules.",
                )
            result, index = self.parts.find(target)
            assert isinstance(result, AverageResult)
            express = result.arithmetic.express if result.game.is_symbolic else to_sympy
            gain = result.enclosure(index)[0] if result.enclosure else result.value(index)
            terms = express(gain), to_sympy(reward) + express(result.bias(index))
            ranges[move] = (tuple(spec.owner * term for term in terms),) * 2
        return ranges
