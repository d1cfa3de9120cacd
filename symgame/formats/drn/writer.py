"""Writing a game as DRN text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import sympy

from symgame.errors import FormatError
from symgame.exploring.explorer import explore_sparse
from symgame.formats.drn.storm_model import OVER, WON, States, mean_reward, storm_model
from symgame.formats.lines import FilePath, write_lines
from symgame.models.any_game import model_of
from symgame.models.model import Game
from symgame.models.played import Seated
from symgame.numbers.reading import Number, show, to_sympy
from symgame.numbers.text import as_text
from symgame.rules.specs import NATURE
from symgame.runtime.options import MAX_STATES, Options
from symgame.runtime.tracebacks import short_traceback


@short_traceback
def write_drn(
    game: Game, path: FilePath, *, max_states: int | None = MAX_STATES, progress: bool = True
) -> str:
    """Write a game with at most one chooser in Storm's explicit format.

    Play stops at states labelled `end`, of which those that pay 1 are also labelled `win`.
    The reward model is called `reward`. Return the Storm property whose result is the game's
    value; one that starts with a minus sign gives that value negated.

    >>> import pathlib, tempfile
    >>> from symgame import games, solve
    >>> from symgame.formats import read_drn
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "coins.drn")
    >>> write_drn(games.coins(2, goal=2), path)
    'Pmax=? [F "win"]'
    >>> solve(read_drn(path, "win")).value
    1/2
    >>> folder.cleanup()
    """
    sparse = explore_sparse(Seated(model_of(game)), Options.read(max_states, progress))
    sparse.require_kinds("write_drn")
    states, aim, question = storm_model(sparse)
    write_lines(path, _lines(states, aim, question))
    return question


def _lines(states: States, aim: int, question: str) -> Iterator[str]:
    numbers = {node: number for number, node in enumerate(states)}
    signs = {"reward": 1, "cost": -1} if question.startswith("-") else {"reward": 1}
    symbols: set[Any] = set()
    body = []
    for node, actions in states.items():
        label = {0: " init", OVER: " end", WON: " end win"}.get(node, "")
        body.append(f"state {numbers[node]} [{', '.join('0' * len(signs))}]{label}")
        for name, steps in actions.items():
            mean = mean_reward(steps)
            rewards = ", ".join(_text(sign * mean, symbols) for sign in signs.values())
            body.append(f"\taction {name} [{rewards}]")
            chances: dict[int, Number] = {}
            for step in steps:
                chances[numbers[step.to]] = chances.get(numbers[step.to], 0) + step.chance
            body += [f"\t\t{to} : {_text(chances[to], symbols)}" for to in sorted(chances)]
    names = sorted(symbol.name for symbol in symbols)
    if len(set(names)) < len(names) or not all(re.fullmatch(r"[A-Za-z]\w*", x) for x in names):
        raise FormatError(f"The symbols {names} need plain names that differ, such as p and q.")
    yield f"// Written by symgame. The game's value is {question}"
    yield f"@type: {'DTMC' if aim == NATURE else 'MDP'}"
    yield f"@value_type: {'parametric' if symbols else 'rational'}"
    yield from ("@parameters", " ".join(names), "@reward_models", " ".join(signs))
    yield from ("@nr_states", str(len(states)))
    yield from ("@nr_choices", str(sum(map(len, states.values()))), "@model")
    yield from body


def _text(number: Number, symbols: set[Any]) -> str:
    """Return a number as Storm reads it, and note its symbols."""
    number = to_sympy(number)
    if number.is_Rational:
        return as_text(number)
    generators = sorted(number.free_symbols, key=str)
    symbols.update(generators)
    try:
        parts = [
            sympy.Poly(x, *generators, domain="QQ") for x in sympy.cancel(number).as_numer_denom()
        ]
    except sympy.polys.polyerrors.BasePolynomialError:
        raise FormatError(
            f"{show(number)} is no fraction and no ratio of polynomials, so DRN cannot hold it.",
            "Use save.",
        ) from None
    top, bottom = (
        "+".join(
            "*".join(
                [f"({as_text(factor)})"]
                + [f"{x}^{n}" for x, n in zip(generators, powers, strict=True) if n]
            )
            for powers, factor in part.terms()
        )
        for part in parts
    )
    return f"({top})/({bottom})"
