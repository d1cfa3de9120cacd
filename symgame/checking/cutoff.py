"""The proof of bounds that rest on a promised range for each position's value.

Each side's game is run again from the rules. Every node must offer what the rules do, or else be a
position that is paid an end of its promised range, or more: the end that hurts that side's bound,
by the sign of the factors on the way. The true value then lies between those of the two games,
which the other checkers prove.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import sympy

from symgame.checking.bounds import Bounds, check_bounds, within_bounds
from symgame.checking.exact import Claim, Hint, check, refusal
from symgame.checking.replay import GOES_ON_OTHERWISE, replayed_edges
from symgame.errors import SymgameError
from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import Model
from symgame.models.purity import evenly_spaced
from symgame.numbers.floats import FLOATS
from symgame.numbers.reading import as_number, is_symbolic, show, to_mpq
from symgame.rules.specs import END


class CutOffClaim(NamedTuple):
    """A game whose nodes are the rules' with a seat; its float bounds; and any exact values."""

    game: SparseGame
    bounds: Bounds
    exact: Iterable[Claim] | None


def check_enclosure(
    rules: Model,
    within: Any,
    sides: Mapping[int, CutOffClaim],
    claim: tuple[Any, Any, Any],
    sample: int | None,
    hint: Hint,
) -> None:
    """Prove a low bound, a value and a high bound, by the games of sides -1 and 1; or raise."""
    rules.forget()
    low, value, high = map(_exactly, claim)
    for side, claimed in (-1, low), (1, high):
        _check_game(rules, within, sides[side].game, side, sample)
        proved = [side * x for x in _proved_ends(sides[side], side, hint)]
        if rules.is_position(rules.start):
            proved.append(side * _promised(within, rules.state(rules.start), side))
        if not any(side * claimed >= end for end in proved):
            raise SymgameError(f"The proof fails: the bound {show(claim[1 + side])} is too tight.")
    slack = 0 if type(claim[1]) is not float or math.isinf(value) else math.ulp(claim[1])
    if not low - to_mpq(slack) <= value <= high + to_mpq(slack):
        raise SymgameError("The proof fails: the value is not within its bounds.")


def _promised(within: Any, position: Any, side: int) -> Any:
    return _exactly((within(position) if callable(within) else within)[side > 0])


def _exactly(number: Any) -> Any:
    """Take a float at face value. An irrational number is compared as sympy has it."""
    if isinstance(number, (*FLOATS, sympy.Float)):
        return to_mpq(float(number))
    return number if is_symbolic(read := as_number(number)) else to_mpq(read)


def _check_game(rules: Model, within: Any, game: SparseGame, side: int, sample: int | None) -> None:
    if game.nodes[0] != (rules.start, 1):
        raise refusal(game, 0, "is not where the rules start")
    for number in evenly_spaced(range(len(game)), min(sample or len(game), len(game))):
        (node, seat), spec = game.nodes[number], game.spec_of(number)
        if spec.kind == END and rules.is_position(node):
            end = _promised(within, rules.state(node), side * seat)
            if side * seat * to_mpq(spec.payoff) >= side * seat * end:
                continue
        fault = "offers or pays what neither rules nor promise give"
        for (_, factor), child, to in replayed_edges(game, number, rules, node, fault):
            if game.nodes[to] != (child, seat if factor > 0 else -seat):
                raise refusal(game, number, GOES_ON_OTHERWISE)


def _proved_ends(claim: CutOffClaim, side: int, hint: Hint) -> list[Any]:
    """Return the numbers that are proved to lie on one side of a game's value, or at it."""
    game, bounds, exact = claim
    check_bounds(game, bounds)
    end = float((bounds.high if side > 0 else bounds.low)[0])
    ends = [] if math.isnan(end) else [to_mpq(end)]

    def noting_the_start() -> Iterator[Claim]:
        for block in within_bounds(game, exact or (), bounds):
            if (value := block.values.get(0)) is not None:
                ends.append(value if type(value) is float else value / block.scale)
            yield block

    if exact is not None or bounds.solved.any():
        check(game, noting_the_start(), hint, to_mpq, bounds.live)
    return ends
