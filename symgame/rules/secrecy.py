"""The specs of what not everybody sees, of simultaneous moves, and of `reveal`."""

from __future__ import annotations

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from symgame.distributions.convolution import MAX_OUTCOMES
from symgame.distributions.outcomes import read_outcome
from symgame.errors import RulesError
from symgame.numbers.lookalikes import types_in
from symgame.numbers.reading import show
from symgame.rules.offers import SpecInterner, listed, too_many
from symgame.rules.payoffs import read_seat
from symgame.rules.specs import (
    BOTH,
    CHANCE,
    CHOICE,
    HIGH,
    MAX,
    MIN,
    NOBODY,
    PLAYER,
    REVEAL,
    SECRET_CHOICE,
    SECRET_ROLL,
    TOGETHER,
    Audience,
    NodeSpec,
)

_AUDIENCES: dict[str, Audience] = {x.value: x for x in (MAX, MIN, BOTH, NOBODY)}


def read_audience(given: object, players: int | None, name: str = "seen_by") -> Audience:
    """Return who sees a roll, or is told. With `players=`, MAX and MIN are players 0 and 1."""
    audience = _AUDIENCES.get(given.strip().lower()) if isinstance(given, str) else None
    if audience is not BOTH:
        _require_two(players, name)
    if players and audience in (None, MIN):
        return MIN if read_seat(1 if audience else given, players) else MAX
    if audience is None:
        raise RulesError(
            f"{name} is MAX, MIN, BOTH or NOBODY, not {show(given)}.",
            "Import them from symgame. MAX wants the returned value high; players have no numbers, "
            "unless the rules say @game(players=2).",
        )
    return audience


def _require_two(players: int | None, word: str) -> None:
    if players and players > 2:
        raise RulesError(
            f"{word} cannot be used with players={players}: secrets and simultaneous moves are "
            "solved for at most two players.",
            "Let the players move openly and in turn, or make all but two of them rolls.",
        )


def read_secret(secret: object) -> bool:
    """Return whether a move is secret."""
    if not isinstance(secret, int | np.bool_) or secret not in (0, 1):
        raise RulesError(
            f"secret is True or False, not {show(secret)}.",
            "A secret move is seen by its chooser alone. The options go in one list.",
        )
    return bool(secret)


def roll_seen_by(interner: SpecInterner, spec: NodeSpec, seen_by: object) -> NodeSpec:
    """Return the spec of a roll with its audience."""
    audience = read_audience(seen_by, interner.players)
    if audience is BOTH:
        return spec
    return interner.once(
        (SECRET_ROLL, spec, audience), lambda: replace(spec, kind=SECRET_ROLL, seen_by=audience)
    )


def secret_choice(interner: SpecInterner, spec: NodeSpec) -> NodeSpec:
    """Return the spec of a choice that only the chooser sees."""
    _require_two(interner.players, "secret")
    audience = MAX if spec.owner in (HIGH, PLAYER) else MIN
    return interner.once(
        (SECRET_CHOICE, spec), lambda: replace(spec, kind=SECRET_CHOICE, seen_by=audience)
    )


def simultaneous(interner: SpecInterner, of_max: Any, of_min: Any, secret: bool) -> NodeSpec:
    """Return the spec of a `together`. Its labels are the pairs, row by row."""
    example = "together(['left', 'right'], ['left', 'right'])"
    _require_two(interner.players, "together")
    first, second = ("player 0", "player 1") if interner.players else ("MAX", "MIN")
    rows = interner.choose(listed(of_max, "together", f"options for {first}", example), MAX)
    moves = listed(of_min, "together", f"options for {second}", example)
    columns = interner.choose(moves, 1 if interner.players else MIN)

    def make() -> NodeSpec:
        if len(rows.labels) * len(columns.labels) > MAX_OUTCOMES:
            raise too_many(f"together got more than {MAX_OUTCOMES:,} pairs of moves.")
        pairs = tuple(product(rows.labels, columns.labels))
        audience = NOBODY if secret else BOTH
        return NodeSpec(
            TOGETHER, pairs, endless=rows.endless, seen_by=audience, sides=(rows, columns)
        )

    return interner.once((TOGETHER, rows, columns, secret), make)


def revelation(interner: SpecInterner, value: object, to: object) -> NodeSpec:
    """Return the spec of a `reveal`: a sure roll, whose outcome may be `None`."""
    _require_two(interner.players, "reveal")
    labels, audience = (read_outcome(value),), read_audience(to, interner.players, "to")
    return interner.once(
        (REVEAL, labels, types_in(labels), audience),
        lambda: replace(interner.go_on, kind=REVEAL, labels=labels, seen_by=audience),
    )


def with_audience(interner: SpecInterner, spec: NodeSpec, seen_by: object) -> NodeSpec:
    """Return the spec of a roll or a choice that a graph or a file says is `seen_by` some."""
    if (audience := read_audience(seen_by, interner.players)) is BOTH or spec.kind == CHANCE:
        return roll_seen_by(interner, spec, audience)
    if spec.kind != CHOICE or audience is not secret_choice(interner, spec).seen_by:
        raise RulesError(
            f"A node of kind {spec.name!r} cannot be seen by {audience!r}.",
            "A move is seen by both players, or by its chooser alone.",
        )
    return secret_choice(interner, spec)


def from_pairs(interner: SpecInterner, pairs: tuple[Any, ...], seen_by: object) -> NodeSpec:
    """Return the spec of a `together` whose pairs a graph or a file lists."""
    audience = read_audience(seen_by, interner.players)
    if audience in (BOTH, NOBODY) and all(type(x) is tuple and len(x) == 2 for x in pairs):
        spec = simultaneous(
            interner, [a for a, _ in pairs], [b for _, b in pairs], audience is NOBODY
        )
        if spec.labels == pairs:
            return spec
    raise RulesError(
        f"The moves {show(list(pairs))}, seen by {audience!r}, are not those of a together.",
        "It has an edge for each pair of MAX's move and MIN's, row by row, seen by BOTH or NOBODY.",
    )
