"""What `solve` and `evaluate` return with `average=True`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from symgame.distributions.distribution import Distribution
from symgame.errors import SymgameError
from symgame.exploring.explorer import explore_sparse
from symgame.methods.average.solver import AverageResult
from symgame.methods.dispatch import solve_sparse
from symgame.methods.result import Result
from symgame.methods.total.answers import SolvedParts
from symgame.models.model import Node
from symgame.numbers.reading import show, to_sympy
from symgame.rules.specs import NodeSpec
from symgame.solution import Solution

# The members that are right for gains. Any other reads values as totals, so it is refused.
_TAKE_GAINS = frozenset(
    {"value", "bounds", "regions", "moves", "best", "strategy", "decisions", "table", "card"}
    | {"distribution", "visits", "play", "graph", "verify", "values", "transitions", "long_run"}
    | {"mix"}
)


class AverageSolution(Solution):
    """A solution whose values are gains: long-run rewards per step.

    >>> from symgame import flip, game, solve
    >>> @game
    ... def toss():
    ...     return (3 if flip() else -1) + toss()
    >>> solve(toss(), average=True)
    <Solution of toss(): 1 a step>
    """

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self._solved = _AverageParts(result.game.model, result.game.options, result)

    def __repr__(self) -> str:
        return f"<Solution of {self._game.describe(0)}: {show(self._value)} a step>"

    def _ranges(self, node: Node, spec: NodeSpec) -> dict[Any, tuple[Any, Any]]:
        """Rank a given strategy's options exactly, by gain and then by bias."""
        ranges = {}
        spec, affines, targets = self._solved.edges(node)
        for move, (reward, factor), target in zip(spec.labels, affines, targets, strict=True):
            if factor != 1:  # the move is not played, so solving has not met it
                raise SymgameError(
                    f"average=True needs every factor to be 1, but the move {show(move)} has "
                    f"{show(factor)}.",
                    "Take the factor out of the rules.",
                )
            result, index = self._solved.find(target)
            assert isinstance(result, AverageResult)
            express = result.arithmetic.express if result.game.is_symbolic else to_sympy
            gain = result.enclosure(index)[0] if result.enclosure else result.value(index)
            terms = express(gain), to_sympy(reward) + express(result.bias(index))
            ranges[move] = (tuple(spec.owner * term for term in terms),) * 2
        return ranges

    def distribution(
        self, of: str = "payoff", up_to: Any = None, down_to: Any = None
    ) -> Distribution:
        """Return the distribution of the "steps" or the "end"; that of the payoff is refused."""
        if str(of).strip().lower() == "payoff":
            raise SymgameError(
                "A solution with average=True has no distribution of the payoff.",
                "long_run() gives the share of steps at each position. For the total of n steps, "
                "use evaluate(with_horizon(game, n), solution.strategy).distribution().",
            )
        return super().distribution(of, up_to, down_to)


def _refused(name: str) -> Callable[..., NoReturn]:
    def refuse(*_: object, **__: object) -> NoReturn:
        """Refused: it takes values to be totals, and these are per step."""
        raise SymgameError(
            f"{name} takes values to be totals, so it does not go with average=True.",
            "Discount the rewards or use with_horizon, and leave average out. For what a "
            "strategy earns per step, use evaluate(game, strategy, average=True).",
        )

    return refuse


for _name, _member in vars(Solution).items():
    if not _name.startswith("_") and _name not in _TAKE_GAINS:
        _refusal = _refused(_name)
        setattr(AverageSolution, _name, _refusal if callable(_member) else property(_refusal))


class _AverageParts(SolvedParts):
    """Solves each new part whole: a gain cannot stand in as a payoff."""

    def find(self, node: Node) -> tuple[Result, int]:
        if (found := self.known(node)) is not None:
            return found
        result = solve_sparse(explore_sparse(self.model, self.options, node), average=True)
        for index, each in enumerate(result.game.nodes):
            self._others.setdefault(each, (result, index))
        return result, 0
