"""A solution with `players=` in a file: its game, the moves that are played, and its value.

The other values follow from the moves, so loading finds them again. It searches for nothing.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy

from symgame.errors import FormatError
from symgame.exploring.explorer import explore_sparse
from symgame.formats.saved.codec import decode_number, encode_number
from symgame.formats.saved.envelope import RecordReader, misplaced, pick
from symgame.formats.saved.game_reader import SavedModel
from symgame.formats.saved.game_writer import GameWriter
from symgame.methods.players.answers import PlayerAnswers
from symgame.methods.players.equilibrium import Equilibrium
from symgame.methods.players.ties import read_ties
from symgame.methods.total.arithmetic import ACCURACY
from symgame.numbers.counts import read_tolerance
from symgame.numbers.reading import Number, show, to_sympy
from symgame.rules.specs import CHOICE
from symgame.runtime.options import Options


def player_lines(answers: PlayerAnswers) -> Iterator[str]:
    """Return the lines that save an equilibrium, or given play."""
    play, game = answers.play, GameWriter(answers.graph())
    choices = np.flatnonzero(play.game.kind == CHOICE).tolist()
    records = [["worth", *map(encode_number, answers.value)]]
    records += (["play", *game.address(node), play.moves(node)] for node in choices)
    tolerance = None if answers.tolerance is None else encode_number(answers.tolerance)
    return game.lines("players", records, play.name, ties=answers.ties, tolerance=tolerance)


def read_players(records: RecordReader, options: Options) -> PlayerAnswers:
    """Return the solution that a file holds."""
    header = records.header
    model = SavedModel(records)
    if not model.players:
        raise FormatError("The header does not say how many players there are.")
    game, worth = explore_sparse(model.played(), options), None
    played = np.repeat(game.kind != CHOICE, np.diff(game.indptr))
    for record in records.values():
        match record:
            case ["worth", *values] if worth is None and len(values) == model.players:
                worth = tuple(map(decode_number, values))
            case ["play", number, seat, [_, *_] as moves]:
                edges = game.edges(model.solved_node(game, number, seat))
                if played[edges].any() or not edges:
                    raise misplaced(record)
                played[[pick(edges, move, "move") for move in moves]] = True
            case _:
                raise misplaced(record)
    for node in np.flatnonzero(game.kind == CHOICE).tolist():
        if not played[game.edges(node)].any():
            raise FormatError(f"The file gives no move for {game.describe(node)}.")
    play = Equilibrium(game, played, None if model.exact else np.zeros((len(game), model.players)))
    tolerance = None if header.get("tolerance") is None else decode_number(header["tolerance"])
    answers = PlayerAnswers(play, read_ties(header.get("ties")), read_tolerance(tolerance))
    if worth is None or not all(map(_agrees, answers.value, worth)):
        raise FormatError(f"The file's moves are worth {show(answers.value)}, not {show(worth)}.")
    return answers


def _agrees(found: Any, stored: Number) -> bool:
    if isinstance(found, float) and to_sympy(stored).is_number:  # machines may round differently
        return math.isclose(found, stored, rel_tol=ACCURACY, abs_tol=ACCURACY)
    return bool(found == to_sympy(stored) or sympy.cancel(found - to_sympy(stored)) == 0)
