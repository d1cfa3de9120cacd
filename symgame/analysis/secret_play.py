"""One play of a game with secrets, with what each player sees of it."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import sympy

from symgame.analysis.randomness import read_rng, thresholds
from symgame.analysis.sample_play import Play, level_payoff
from symgame.methods.secrets.answers import SecretAnswers
from symgame.models.model import sign_of
from symgame.models.played import ask, player_at
from symgame.models.secrets.histories import Histories, History
from symgame.numbers.counts import read_whole
from symgame.numbers.reading import is_infinite, is_symbolic, to_sympy
from symgame.rules.positions import AffineMap
from symgame.rules.specs import CHOICE, END, NATURE, REVEAL
from symgame.rules.strategies import Strategy
from symgame.tables.table import Table

_COLUMNS = ("step", "position", "by", "outcome", "player 0 sees", "player 1 sees", "total")
_LABELS = _COLUMNS[:-1]


class Happening(NamedTuple):
    """One roll, move, pair of moves, `reveal` or bare return; or the end, with its payoff."""

    history: History  # before it
    by: str  # "chance", "player 0", "player 1", "both", "rules" or "end"
    outcome: Any
    sees: tuple[tuple[Any, ...], ...]  # what it adds to each player's `seen`: one thing, or none
    affine: AffineMap


def walk(
    histories: Histories, strategy: Strategy, draw: Callable[[], float]
) -> Iterator[Happening]:
    """Play once from the start. `strategy` is asked as play goes, so it may ask a person."""
    history, seat = histories.start, 1
    while (spec := histories.spec(history)).kind != END:
        before, chances = history._replace(half=None), dict(enumerate(spec.chances))
        player = player_at(spec.owner, seat)
        if spec.kind == CHOICE:
            decision = histories.decision(history, spec, player)
            chances = ask(strategy, decision, histories.settings(history))
        move_index = list(chances)[bisect(thresholds(list(chances.values())), draw())]
        edge = histories.edge(history, move_index)
        (affine,), (after,) = histories.expand(history, spec, [move_index])
        if edge is not None:
            own = histories.views.spec(history.spot)
            by, outcome = f"player {player}", spec.labels[move_index]
            sees = [(event[2],) if event else () for event in edge.private]
            if own.sides:
                assert history.half is not None
                by, outcome = "both", (own.sides[0].labels[history.half], outcome)
            elif own.kind == REVEAL or (outcome == () and not edge.public and not own.owner):
                by, outcome = "rules", outcome if own.kind == REVEAL else None
            elif own.owner == NATURE:
                by = "chance"
            if (seat < 0) != bool(history.spot & 1):  # player 1 is MAX at the root
                sees.reverse()
            yield Happening(
                before, by, outcome, ((outcome,),) * 2 if edge.public else tuple(sees), affine
            )
        history, seat = after, seat * sign_of(affine[1])
    yield Happening(history, "end", None, ((), ()), (spec.payoff, 0))


def secret_play(answers: SecretAnswers, rng: Any, max_steps: int) -> Table:
    """Return a row for each thing that happens."""
    game, histories, strategy = answers.game, Histories(answers.subgames), answers.answer
    limit = read_whole(max_steps, "max_steps", 0)
    rows: list[tuple[Any, ...]] = []
    step, total, stake = 0, sympy.Integer(0), sympy.Integer(1)
    for history, by, outcome, sees, (reward, factor) in walk(histories, strategy, read_rng(rng)):
        state = histories.state(history)
        step += histories.is_position(history) and by != "end"
        if step > limit:
            rows.append((None, state, "stopped by max_steps", None, None, None, None))
            break
        if is_infinite(reward):
            stake = sign_of(stake)
        total, stake = total + stake * to_sympy(reward), stake * to_sympy(factor)
        shown = [seen[0] if seen else None for seen in sees]
        told = to_sympy(sympy.expand(total) if is_symbolic(total) else total)
        rows.append((None if by == "end" else step, state, by, outcome, *shown, told))
    play = Play(_COLUMNS, rows, labels=_LABELS)
    # With given strategies, the game that was solved is not that of the rules.
    play._level = level_payoff(game.specs, game.affines) if game.has_secrets else None
    return play
