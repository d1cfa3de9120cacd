"""`explain` with secrets: one backup of the ordinary game that the other's strategy leaves.

A row is what a player may meet next, as far as that player can tell: the next decision of their
own, a payoff, or a place that both players know play to be at.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from symgame.analysis.cards import MoveValues, move_values
from symgame.analysis.equations import as_shown
from symgame.analysis.explaining import (
    MAX_ROWS,
    Explanation,
    as_outcome,
    composed,
    leads_to,
    too_many_rows,
)
from symgame.methods.answers import Choice
from symgame.methods.secrets.answers import SecretAnswers, Sequel
from symgame.models.model import sign_of
from symgame.models.played import read_player
from symgame.numbers.reading import read_number, to_sympy
from symgame.rules.positions import AffineMap
from symgame.rules.specs import CHANCE, END


def explain_secrets(
    answers: SecretAnswers,
    position: Any,
    seen: Sequence[Any],
    player: object,
    context: dict[str, Any],
) -> Explanation:
    """Return the reasons at a player's decision, or at a place that both know and nobody's is."""
    model, finder = answers.model, answers.finder
    (affine, node), seen = finder.position(position, context), model.read_seen(seen)
    root = finder.root_after(node, seen)
    if model.seen(root) == seen and not finder.choices(root, seen):
        totals = MoveValues({None: answers.position_value(Choice(root, affine))})
        if model.spec(root).kind == END:
            row = None, None, to_sympy(1), leads_to(model, affine, root), totals[None]
            return Explanation.of([row], totals)
        side = read_player(0 if player is None else player) ^ (sign_of(affine[1]) < 0)
        sequences: Sequence[int] = [0]
    else:
        choice = answers.choice(position, seen, player, context)
        totals = move_values(answers, choice)
        root, side, number = choice.key[0][:3]
        sequences = answers.subgames.subgame(root).sets[side][number].moves
    found = (
        (move, *row)
        for move, sequels in zip(
            totals, answers.sequels(root, affine, side, sequences), strict=True
        )
        for sequel in sequels
        for row in _rows(answers, affine, sequel._replace(seen=_news(sequel.seen, seen, move)))
    )
    if len(rows := list(islice(found, MAX_ROWS + 1))) > MAX_ROWS:
        raise too_many_rows()
    return Explanation.of(rows, totals)


def _news(seen: tuple[Any, ...], before: Sequence[Any], move: Any) -> tuple[Any, ...]:
    """Return what a player sees after their move; at a `together`, the pair of moves is news."""
    news = seen[len(before) :]
    return news[1:] if news[:1] == (move,) else news


def _rows(answers: SecretAnswers, outer: AffineMap, sequel: Sequel) -> Iterator[tuple[Any, ...]]:
    """Yield the outcome, the chance, what follows and its value; public rolls are followed on."""
    model = answers.model
    reward, factor, chance = (read_number(to_sympy(x)) for x in (*sequel.affine, sequel.chance))
    pending = [(sequel.seen, chance, composed(outer, (reward, factor)), sequel.root)]
    while pending:
        seen, chance, affine, node = pending.pop()
        if node is None:
            value = to_sympy(affine[0]).factor() if model.exact else float(affine[0])
        elif model.is_position(node) or (spec := model.spec(node)).kind != CHANCE:
            value = answers.position_value(Choice(node, affine))
        else:
            edges = zip(spec.labels, spec.chances, *model.expand(node, spec), strict=True)
            pending += [
                ((*seen, label), chance * p, composed(affine, step), to)
                for label, p, step, to in edges
            ][::-1]
            continue
        target = sequel.decision or leads_to(model, affine, node)
        yield as_outcome(seen), as_shown(chance, model.exact), target, value
