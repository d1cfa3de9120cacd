"""A game as an `.efg` tree."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest

from symgame.exploring.game_tree import Amounts, GameTree, Offer, unfold
from symgame.formats.lines import FilePath, write_lines
from symgame.models.any_game import model_of
from symgame.models.model import Game
from symgame.numbers.reading import show, to_mpq
from symgame.runtime.options import Options
from symgame.runtime.tracebacks import short_traceback


@short_traceback
def write_gambit(game: Game, path: FilePath) -> None:
    """Write a finite game with no cycle as an `.efg` file, with a node for each history.

    Without `players=`, a second player is paid minus the value.

    >>> import pathlib, tempfile
    >>> from symgame import formats, games, solve
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "kuhn.efg")
    >>> write_gambit(games.kuhn_poker(), path)
    >>> solve(formats.read_gambit(path)).value
    (-1/18, 1/18)
    >>> folder.cleanup()
    """
    model = model_of(game)
    tree = unfold(model, Options(), "write_gambit")
    write_lines(path, _lines(tree, model.describe(model.start)))


def _lines(tree: GameTree, title: str) -> Iterator[str]:
    names = " ".join(f'"Player {player}"' for player in range(tree.players))
    yield f'EFG 2 R {_quoted(title)} {{ {names} }}\n""\n'
    counts = Counter[int | None]()
    sets: dict[Offer, str] = {}
    outcomes: dict[Amounts, str] = {}
    for offer, payoffs, _ in tree.nodes:
        if offer is None:
            if payoffs not in outcomes:
                amounts = ", ".join(str(to_mpq(amount)) for amount in payoffs[: tree.players])
                outcomes[payoffs] = f't "" {len(outcomes) + 1} "" {{ {amounts} }}'
            yield outcomes[payoffs]
            continue
        if offer not in sets:
            counts[offer.player] += 1
            sets[offer] = _set_line(offer, counts[offer.player])
        yield sets[offer]


def _set_line(offer: Offer, number: int) -> str:
    actions = " ".join(
        _quoted(label) if chance is None else f"{_quoted(label)} {to_mpq(chance)}"
        for label, chance in zip_longest(offer.labels, offer.chances)
    )
    if offer.player is None:
        return f'c "" {number} "" {{ {actions} }} 0'
    # Gambit wants each of a player's sets to have a name of its own.
    name = f"{number}: {show(offer.seen)[1:-1].rstrip(',')}" if offer.seen else number
    return f'p "" {offer.player + 1} {number} {_quoted(name)} {{ {actions} }} 0'


def _quoted(label: object) -> str:
    """Gambit takes no control character or run of spaces, and only a lone backslash."""
    text = label if isinstance(label, str) else show(label)
    text = " ".join("".join(x if x.isprintable() else " " for x in text).split())
    return '"' + re.sub(r'\\(?=[\\"]|$)', "/", text).replace('"', '\\"') + '"'
