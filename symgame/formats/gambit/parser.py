"""The grammar of `.efg` and `.nfg` files. Spaces, line ends and commas only separate words."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeVar

from symgame.errors import FormatError, TooLargeError
from symgame.exploring.game_tree import MAX_DEPTH, MAX_NODES, Amounts, GameTree, Offer, TreeNode
from symgame.formats.lines import Lines, require_text
from symgame.formats.numerals import read_rational
from symgame.numbers.reading import Number, read_number, show, to_sympy
from symgame.rules.payoffs import MAX_PLAYERS

T = TypeVar("T")

MAX_CHARACTERS = 2**26
MAX_HIDDEN_DEPTH = 400  # such a tree becomes one call of the rules, which asks twice for each move
# A string, which may lack its closing quote; a comment; a brace; or anything else.
_WORD = re.compile(r'"(?:[^"\\]++|\\.)*+"?|#[^\n]*|[{}]|[^\s,{}"]+', re.DOTALL)
_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"', re.DOTALL)


class StrategicForm(NamedTuple):
    """Each player's strategies, and the payoffs; the first player's strategy changes fastest."""

    strategies: list[tuple[str, ...]]
    cells: list[Amounts]


class _Scanner:
    """A file's words. `ahead` is the next, or empty at the end; errors blame the last one taken."""

    def __init__(self, lines: Lines) -> None:
        self._lines, self._text = lines, lines.whole(MAX_CHARACTERS)
        self._found = (word for word in _WORD.finditer(self._text) if word[0][0] != "#")
        self._number = cache(lambda word: read_number(read_rational(word)))
        self._start = 0
        self._look()

    def _look(self) -> None:
        self._match = next(self._found, None)
        self.ahead = self._match[0] if self._match else ""

    def take(self, wanted: str, fits: Callable[[str], object]) -> str:
        """Return the next word, which must be what is `wanted`."""
        if self._match is None:
            raise FormatError(f"The file is cut short: {wanted} should follow.")
        word, start = self.ahead, self._match.start()
        self._lines.number += self._text.count("\n", self._start, start)
        self._start = start
        if not fits(word):
            require_text(word)
            if word[0] == '"' and not _STRING.fullmatch(word):
                raise FormatError("The file is cut short: a string has no closing quote.")
            raise FormatError(f"Expected {wanted}, and found {show(word, 60)}.")
        self._look()
        return word

    def string(self) -> str:
        """Return the text of a string."""
        return re.sub(r'\\(["\\])', r"\1", self.take("a name in quotes", _STRING.fullmatch)[1:-1])

    def name(self) -> str:
        """Return the text of a string that may be left out."""
        return self.string() if self.ahead.startswith('"') else ""

    def label(self) -> str:
        """Return the name of a move. Of all the strings, only these are kept."""
        require_text(text := self.string())
        return text

    def number(self) -> Number:
        """Return a payoff or a chance."""
        return self._number(self.take("a number", lambda word: word[0] in "+-.0123456789"))

    def index(self, wanted: str) -> int:
        """Return a count, or the number by which something is known."""
        return int(self.take(wanted, lambda x: x.isascii() and x.isdigit() and len(x) < 20))

    def braced(self, read: Callable[[], T]) -> list[T]:
        """Return all that stands between two braces."""
        self.take("{", "{".__eq__)
        found = []
        while self.ahead not in ("}", ""):
            found.append(read())
        self.take("}", "}".__eq__)
        return found


def parse(lines: Lines) -> GameTree | StrategicForm:
    """Return what a file holds. Its first word says which kind it is."""
    words = _Scanner(lines)
    kind = words.take("EFG or NFG", lambda word: word.upper() in ("EFG", "NFG")).upper()
    version = "2" if kind == "EFG" else "1"
    words.take(f"the version {version}", version.__eq__)
    words.take("R or D", lambda word: word.upper() in ("R", "D"))
    words.string()
    players = len(words.braced(words.string))
    if not 1 <= players <= MAX_PLAYERS:
        raise FormatError(f"A game has from 1 to {MAX_PLAYERS} players, not {players:,}.")
    found = _TreeParser(words, players).tree() if kind == "EFG" else _table(words, players)
    if words.ahead:
        words.take("the end of the file, since the game is complete", lambda _: False)
    return found


def _payoffs(amounts: list[Number], players: int) -> Amounts:
    if len(amounts) != players:
        raise FormatError(
            f"An outcome has {len(amounts)} payoffs, and the number of players is {players}.",
            "A comma separates two numbers; write a decimal as in 0.5.",
        )
    return tuple(amounts)


def _refuse_hidden_moves(players: int, also: str = "") -> FormatError:
    return FormatError(
        f"The game has {players} players and lacks perfect information{also}.",
        "Hidden or simultaneous moves are solved for at most two players. Gambit takes more.",
    )


def _table(words: _Scanner, players: int) -> StrategicForm:
    def strategies() -> tuple[str, ...] | int:
        if words.ahead == "{":
            return tuple(words.braced(words.label))
        return words.index("a count of strategies")

    def outcome() -> Amounts:
        parts = words.braced(lambda: words.string() if words.ahead[0] == '"' else words.number())
        return _payoffs(parts[1:] if parts and isinstance(parts[0], str) else parts, players)

    given = words.braced(strategies)
    counts = [x if isinstance(x, int) else len(x) for x in given]
    if len(counts) != players or 0 in counts:
        raise FormatError(f"Each of {players} players needs strategies, not {show(counts)}.")
    if players > 2:
        raise _refuse_hidden_moves(players)
    if (size := math.prod(counts)) > MAX_NODES:
        raise TooLargeError(f"The table has more than {MAX_NODES:,} cells.")
    names = [tuple(map(str, range(1, x + 1))) if isinstance(x, int) else x for x in given]
    words.name()
    if words.ahead != "{":
        cells = [tuple(words.number() for _ in range(players)) for _ in range(size)]
        return StrategicForm(names, cells)
    outcomes, cells = [(0,) * players, *words.braced(outcome)], []
    for _ in range(size):
        if (number := words.index("an outcome's number")) >= len(outcomes):
            raise FormatError(f"There is no outcome {number}; the last is {len(outcomes) - 1}.")
        cells.append(outcomes[number])
    return StrategicForm(names, cells)


class _TreeParser:
    """Nodes come each before its subtrees, and refer to sets and outcomes by number."""

    def __init__(self, words: _Scanner, players: int) -> None:
        self._words, self._players = words, players
        self._outcomes: dict[int, Amounts] = {0: (0,) * players}
        self._sets: dict[tuple[int | None, int], tuple[Offer, str]] = {}
        self._last_moves: dict[Offer, object] = {}  # its player's, on the way to its first node

    def tree(self) -> GameTree:
        """Return the whole tree, in which only the leaves pay."""
        words, nodes = self._words, list[TreeNode]()
        deepest = 0
        words.name()
        # For each node yet to come: its parent, its depth, the totals and each player's last move.
        pending: list[tuple[TreeNode | None, int, Amounts, tuple[object, ...]]] = [
            (None, 0, self._outcomes[0], (None,) * self._players)
        ]
        while pending:
            parent, depth, totals, lasts = pending.pop()
            kind = words.take("a node: c, p or t", lambda word: word.lower() in ("c", "p", "t"))
            if (deepest := max(deepest, depth)) > MAX_DEPTH:
                raise TooLargeError(f"The tree is more than {MAX_DEPTH:,} moves deep.")
            words.string()
            offer = None if kind.lower() == "t" else self._offer(kind.lower() == "c", lasts)
            if any(outcome := self._outcome()):
                totals = tuple(a + b for a, b in zip(totals, outcome, strict=True))
            if parent is not None:
                parent.children.append(len(nodes))
            nodes.append(node := TreeNode(offer, () if offer else totals, []))
            for move in reversed(range(len(offer.labels))) if offer else ():
                if offer and (who := offer.player) is not None:
                    lasts = (*lasts[:who], (offer, move), *lasts[who + 1 :])
                pending.append((node, depth + 1, totals, lasts))
            if len(nodes) + len(pending) > MAX_NODES:
                raise TooLargeError(f"The tree has more than {MAX_NODES:,} nodes.")
        tree = GameTree(self._players, nodes)
        if self._players > 2 and not tree.has_perfect_information:
            raise _refuse_hidden_moves(self._players)
        if deepest > MAX_HIDDEN_DEPTH and not tree.has_perfect_information:
            raise TooLargeError(
                f"The tree has hidden moves, and is more than {MAX_HIDDEN_DEPTH} moves deep."
            )
        return tree

    def _offer(self, is_chance: bool, lasts: tuple[object, ...]) -> Offer:
        words = self._words
        player = None if is_chance else words.index("a player's number") - 1
        if player is not None and not 0 <= player < self._players:
            raise FormatError(f"There is no player {player + 1}: they are 1 to {self._players}.")
        number, name = words.index("an information set's number"), words.name()
        whose = "chance" if player is None else f"player {player + 1}"
        title = f"Information set {number} of {whose}"
        given = self._actions(player, number) if words.ahead == "{" else None
        if (player, number) not in self._sets:
            if given is None:
                raise FormatError(f"{title} is new, so its actions should follow, in braces.")
            self._sets[player, number] = given, name
        offer, known = self._sets[player, number]
        for what, before, now in [
            ("name", known or name, name or known),
            ("actions", offer.labels, (given or offer).labels),
            ("chances", offer.chances, (given or offer).chances),
        ]:
            if before != now:
                raise FormatError(
                    f"{title} has the {what} {show(now)} here, and had {show(before)} before."
                )
        last = None if player is None else lasts[player]
        if self._last_moves.setdefault(offer, last) != last:
            if self._players > 2:
                raise _refuse_hidden_moves(self._players, ", and has imperfect recall too")
            raise FormatError(
                f"The game has imperfect recall. {title} joins nodes that its player reaches by "
                "different moves of their own.",
                "symgame solves only games with perfect recall, in which nobody forgets.",
            )
        return offer

    def _actions(self, player: int | None, number: int) -> Offer:
        words = self._words
        pairs = words.braced(lambda: (words.label(), words.number() if player is None else 0))
        if not pairs:
            raise FormatError("A node has no actions.", "A node at which play ends begins with t.")
        labels, chances = zip(*pairs, strict=True)
        if player is not None:
            return Offer(player, labels, seen=(number,))
        if sum(chances) != 1 or min(chances) < 0:
            raise FormatError(
                f"The chances {show([*map(to_sympy, chances)])} "
                + ("include a negative one." if min(chances) < 0 else "do not sum to 1."),
                "A decimal means exactly what it says, so write a third as 1/3.",
            )
        return Offer(None, labels, chances)

    def _outcome(self) -> Amounts:
        words = self._words
        number, _ = words.index("an outcome's number"), words.name()
        if words.ahead == "{":
            given = _payoffs(words.braced(words.number), self._players)
            if (known := self._outcomes.setdefault(number, given)) != given:
                raise FormatError(f"Outcome {number} pays {show(known)}, and here {show(given)}.")
        elif number not in self._outcomes:
            words.take(f"the payoffs of the new outcome {number}, in braces", lambda _: False)
        return self._outcomes[number]
