"""Comparing the game in a file with rules that are given beside it."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from symgame.errors import FormatError
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.table.lookups import CUT_OFF
from symgame.models.model import Model, Node, changes_seats
from symgame.numbers.lookalikes import loosely
from symgame.numbers.reading import Number, is_infinite, is_symbolic, read_result
from symgame.rules.payoffs import Payoffs, Rotation, numbers_in
from symgame.rules.positions import AffineMap
from symgame.rules.specs import NodeSpec


def require_same_game(game: SparseGame, model: Model) -> None:
    """Refuse rules that differ from a loaded game anywhere that play goes."""
    saved = game.evidence.prior if game.evidence else game
    # Each saved node is worth some ratio times the rules' node. That is 1, except within a returned
    # expression, whose parts the versions of the format scale differently.
    nodes: dict[int, tuple[Node, Number]] = {0: (model.start, 1)}
    for index in range(len(saved)):
        (node, ratio), kept = nodes[index], saved.spec_of(index)
        spec = model.spec(node)
        is_same = is_same_state(saved.model.state(saved.nodes[index]), model.state(node))
        is_same &= kept is CUT_OFF or _offers_the_same(kept.offered or kept, spec, ratio)
        if is_same and kept.labels:
            moves = list(map(spec.labels.index, kept.labels)) if kept.offered else None
            affines, targets = model.expand(node, spec, moves)
            steps = [saved.step(index, move) for move in range(len(targets))]
            theirs = _as_written(kept, [affine for affine, _ in steps])
            for (a, b), (c, d), (_, to), target in zip(
                theirs, _as_written(spec, affines), steps, targets, strict=True
            ):
                onward = (
                    ratio if b == d or model.players else read_result(Fraction(1) * ratio * d / b)
                )
                is_same = is_same and (not model.players or _equal(b, d))
                is_part = model.seen(target) and not changes_seats(onward)
                is_same = is_same and _equal(a, ratio * c) and (is_part or _equal(onward, 1))
                known, before = nodes.setdefault(to, (target, onward))
                is_same = is_same and known == target and _equal(before, onward)
        if not is_same:
            raise FormatError(
                f"The file holds another game: it differs at {model.describe(node)}.",
                "Leave game out: this file needs no rules.",
            )


def is_same_state(saved: object, state: object) -> bool:
    """Tell whether a file's state is one of the rules', even if it has floats as fractions."""
    return bool(saved == state or loosely(saved) == loosely(state))


def _as_written(spec: NodeSpec, affines: Sequence[AffineMap]) -> Sequence[AffineMap]:
    """Return a sum's edges as its whole constant and each coefficient; others as they are."""
    if not spec.is_sum:
        return affines
    constant = sum(p * reward for p, (reward, _) in zip(spec.chances, affines, strict=True))
    return [(constant, p * factor) for p, (_, factor) in zip(spec.chances, affines, strict=True)]


def _offers_the_same(a: NodeSpec, b: NodeSpec, ratio: Number) -> bool:
    if a.is_sum or b.is_sum:
        return a.is_sum == b.is_sum and a.labels == b.labels and _equal(a.endless, b.endless)
    payoff = b.payoff if is_infinite(b.payoff) else ratio * b.payoff
    is_alike = (a.kind, a.owner, a.labels) == (b.kind, b.owner, b.labels)
    numbers = (a.payoff, a.endless, *a.chances), (payoff, b.endless, *b.chances)
    return is_alike and all(map(_equal, *numbers))


def _equal(a: Number, b: Number) -> bool:
    if a != b and any(isinstance(x, Payoffs | Rotation) for x in (a, b)):
        is_alike = type(a) is type(b) and len(numbers_in(a)) == len(numbers_in(b))
        return is_alike and all(map(_equal, numbers_in(a), numbers_in(b)))
    return bool(a == b or (is_symbolic(gap := a - b) and gap.simplify() == 0))
