"""The answers with `average=True`: values are gains, the long-run rewards per step."""

from __future__ import annotations

from typing import Any

from symgame.errors import SymgameError
from symgame.methods.answers import Choice, Question, Survey
from symgame.methods.average.multichain import BIAS, GAIN
from symgame.methods.average.solver import AverageResult, solve_gains
from symgame.methods.result import Result
from symgame.methods.total.answers import NodeAnswers
from symgame.methods.total.parts import SolvedParts
from symgame.models.model import Node
from symgame.numbers.reading import show, to_sympy
from symgame.rules.positions import IDENTITY, AffineMap
from symgame.rules.specs import NodeSpec


def solve_average(question: Question, survey: Survey) -> AverageAnswers:
    """Return the gains of a game that has been explored."""
    assert survey.graph is not None
    return AverageAnswers(solve_gains(survey.graph))


class AverageAnswers(NodeAnswers):
    """Each new part is solved whole, since a gain cannot stand in as a payoff."""

    method, unit = "average", " a step"

    def __init__(self, main: Result) -> None:
        super().__init__(main, SolvedParts(main.game.model, main.game.options, main, solve_gains))

    def bias(self, node: Node, affine: AffineMap = IDENTITY) -> Any:
        """Return `reward + factor * bias`: what play from a node collects above its gain."""
        result, index = self._find(node)
        return result.bias(index, affine)

    def biases(self, choice: Choice) -> dict[Any, Any]:
        """Return the bias of each move, which decides between moves whose gains tie."""
        (spec, affines, targets), (reward, factor) = self.parts.edges(choice.key), choice.affine
        return {
            move: self.bias(target, (reward + factor * a, factor * b))
            for move, (a, b), target in zip(spec.labels, affines, targets, strict=True)
        }

    def _find(self, node: Node) -> tuple[AverageResult, int]:
        result, index = self.parts.find(node)
        assert isinstance(result, AverageResult)
        return result, index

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
            result, index = self._find(target)
            gain, bias = (result.unrounded(level).lookup(index) for level in (GAIN, BIAS))
            ranges[move] = ((spec.owner * gain, spec.owner * (to_sympy(reward) + bias)),) * 2
        return ranges
