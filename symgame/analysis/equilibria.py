"""A game's equilibria, as a list that shows as a table."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symgame.analysis.mixes import MixedMove
from symgame.methods.nash.extreme import ExtremeAnswers
from symgame.numbers.reading import to_sympy
from symgame.runtime.viewable import Viewable
from symgame.tables.table import Table, cell_text

if TYPE_CHECKING:
    from symgame.solution import Solution

_COLUMNS = "equilibrium", "player 0 gets", "player 1 gets", "player 0 plays", "player 1 plays"


class Equilibria(list["Solution"], Viewable):
    """A `Solution` for each extreme equilibrium; those that mix least come first."""

    def table(self) -> Table:
        """Return a row for each: its index, its payoffs, and both mixes of pure strategies.

        A pure strategy is a move for each of the player's `decisions()`, with slashes between;
        `*` stands where the player's own earlier moves keep play away.
        """
        rows = []
        for index, solution in enumerate(self):
            answers = solution._answers
            assert isinstance(answers, ExtremeAnswers)
            rows.append((index, *map(to_sympy, answers.paid), _mix(answers, 0), _mix(answers, 1)))
        return Table(_COLUMNS, rows, labels=_COLUMNS[:1])

    def __repr__(self) -> str:
        return repr(self.table())


def _mix(answers: ExtremeAnswers, player: int) -> MixedMove | None:
    if not (sets := answers.form.sets[player]):
        return None
    chances = {}
    for strategy, chance in answers.profile[player].items():
        moves = [[x.options[m - x.first] for m in x.moves if m in strategy] for x in sets]
        names = [cell_text(tuple(move)) if move else "*" for move in moves]
        name = "/".join(f"({x})" if "/" in x or "," in x else x for x in names)
        chances[moves[0][0] if len(sets) == 1 else name] = to_sympy(chance)
    return MixedMove(chances)
