"""One of Gambit's files, as rules."""

from __future__ import annotations

from collections.abc import Sequence

from symgame.exploring.game_tree import GameTree
from symgame.formats.gambit.parser import StrategicForm, parse
from symgame.formats.lines import FilePath, reading
from symgame.rules.asking import choose, reveal, roll, together
from symgame.rules.decorator import game
from symgame.rules.positions import Position
from symgame.rules.specs import BOTH, NOBODY
from symgame.runtime.memory import sparing_collector


def read_gambit(path: FilePath) -> Position:
    """Return an `.efg` or `.nfg` file as a game with `players=`; its first player is player 0.

    A move is its label; if a node's labels are not all different, or one is empty, it is its index.

    >>> import pathlib, tempfile
    >>> from symgame import solve
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "dilemma.nfg")
    >>> _ = path.write_text('NFG 1 R "" { "Ann" "Bob" } { 2 2 }  3 3  5 0  0 5  1 1')
    >>> solve(read_gambit(path)).value
    (1, 1)
    >>> folder.cleanup()
    """
    with reading(path) as lines, sparing_collector():
        found = parse(lines)
    return _tree_game(found) if isinstance(found, GameTree) else _table_game(found)


def _moves(labels: Sequence[str]) -> dict[str | int, int]:
    """Return each move with its index."""
    is_named = "" not in labels and len(set(labels)) == len(labels)
    return {label if is_named else index: index for index, label in enumerate(labels)}


def _table_game(table: StrategicForm) -> Position:
    rows, *columns = map(_moves, table.strategies)
    cells = tuple(table.cells)

    @game(players=len(table.strategies))
    def nfg() -> object:
        if not columns:
            return cells[rows[choose(list(rows))]]
        row, column = together(list(rows), list(columns[0]))
        return cells[rows[row] + len(rows) * columns[0][column]]

    return nfg()


def _tree_game(tree: GameTree) -> Position:
    """Nodes go by their place in the file, from 0."""
    nodes = tuple(
        (offer.player, offer.seen, tuple(_moves(offer.labels)), offer.chances, tuple(children))
        if offer
        else (None, (), (), payoffs, ())
        for offer, payoffs, children in tree.nodes
    )

    def after(node: int, is_secret: bool) -> int:
        player, seen, moves, chances, children = nodes[node]
        if player is None:
            move = roll(dict(zip(moves, chances, strict=True)), NOBODY if is_secret else BOTH)
        else:
            if is_secret:
                reveal(seen[0], to=player)
            move = choose(moves, player, is_secret)
        return children[moves.index(move)]

    if tree.has_perfect_information:

        @game(players=tree.players)
        def efg(node: int = 0) -> object:
            return efg(after(node, False)) if nodes[node][-1] else nodes[node][3]

        return efg()

    # Every move is secret, and a set's number is revealed to its player; by perfect recall, that is
    # all they know. It is one call, since a second might begin a subgame, of which both are told.
    @game(players=tree.players)
    def hidden_efg() -> object:
        node = 0
        while nodes[node][-1]:
            node = after(node, True)
        return nodes[node][3]

    return hidden_efg()
