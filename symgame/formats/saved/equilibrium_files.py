"""An extreme equilibrium in a file: its game, its payoffs, and a mix for each decision."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from symgame.errors import FormatError
from symgame.formats.saved.codec import decode_rational, encode, encode_number
from symgame.formats.saved.envelope import RecordReader, framed, misplaced
from symgame.formats.saved.game_reader import SavedModel
from symgame.formats.saved.game_writer import GameWriter
from symgame.formats.saved.secret_files import read_mixes
from symgame.methods.nash.extreme import ExtremeAnswers, normal_form_of
from symgame.numbers.reading import show
from symgame.runtime.options import Options


def equilibrium_lines(answers: ExtremeAnswers) -> Iterator[str]:
    """Return the lines that save one of `equilibria`."""
    game, records = GameWriter(answers.game), [["worth", *map(encode_number, answers.paid)]]
    for choice, x in answers.choices():
        mix = [encode_number(answers.mix(choice).get(move, 0)) for move in x.options]
        records.append(["mix", 0, x.player, None, encode(x.seen), encode(x.options), mix])
    header = {"holds": "equilibrium", "numbers": "exact" if answers.model.exact else "float"}
    return framed(header | game.header(), game.records(), records)


def read_equilibrium(records: RecordReader, options: Options) -> ExtremeAnswers:
    """Return the solution that a file holds."""
    model = SavedModel(records, exact=records.header["numbers"] == "exact")
    match next(lines := iter(records.values()), ["end"]):
        case ["worth", first, second]:
            worth = [decode_rational(first), decode_rational(second)]
        case record:
            raise misplaced(record)
    mixes, form = read_mixes(lines, model.keys)[1], normal_form_of(model, options, "load")
    profile: list[dict[Any, Any]] = []
    for player, strategies in enumerate(form.strategies):
        chances: list[Any] = [1]  # by sequence, of its last move
        for own in form.sets[player]:
            seen = form.offers[own.view].seen
            if (key := (model.start, player, None, seen, own.options)) not in mixes:
                raise FormatError(f"The file lacks player {player}'s mix with seen={show(seen)}.")
            chances += mixes[key]
        mixed = {pure: math.prod(chances[move] for move in pure) for pure in strategies}
        profile.append({pure: chance for pure, chance in mixed.items() if chance})
    answers = ExtremeAnswers(model, options, form, profile, worth)
    if answers.earned() != worth:
        raise FormatError("The file's value is not that of its strategies.")
    return answers
