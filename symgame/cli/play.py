"""`symgame play GAME [name=value ...]`: a match against the solution, in a terminal."""

from __future__ import annotations

import argparse
import difflib
import io
import re
import sys
import textwrap
from collections.abc import Sequence

from symgame import FormatError, Solution, Table, TooLargeError, load, solve
from symgame.cli.choosing import add_game_options, solve_keywords, start_of
from symgame.display import commentary
from symgame.matches.match import Match
from symgame.tables.table import brief_text, is_number

_COMMANDS = ("hint", "why", "back", "quit", "help")
_HELP = "Type a move, or: hint (the moves' values), why (their reasons), back, quit."
_ROWS = 100


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Add the command."""
    parser = commands.add_parser("play", help="play against best play, and see what moves cost")
    add_game_options(parser, "the game's arguments, such as goal=10")
    parser.add_argument(
        "--player", type=int, metavar="N", help="your side (default: 0, or the only one)"
    )
    parser.add_argument("--seed", type=int, metavar="N", help="for the same rolls again")
    parser.add_argument("--load", metavar="FILE", help="a solution of GAME, from solve --save")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Solve the game, and play it until it ends or the input does."""
    start = start_of(options)
    if options.load is None:
        solution = solve(start, **solve_keywords(options))
    elif isinstance(found := load(options.load, start, max_states=options.max_states), Solution):
        solution = found
    else:
        raise FormatError(f"{options.load} holds a graph, and no solution.", "Leave --load out.")
    match = Match(solution, "symgame play", options.seed)
    match.start(match.usual_player() if options.player is None else options.player)
    if isinstance(sys.stdin, io.TextIOWrapper) and not sys.stdin.isatty():
        sys.stdin.reconfigure(errors="replace")
    worth = commentary.amount(solution.value) + solution._answers.unit
    whom = "the players, in order" if match.players else "player 0"
    _say(f"You are player {match.player}. The game is worth {worth} to {whom}.")
    _say(_HELP)
    _tell(match)
    while match.turn.options:
        if not _take_turn(match):
            _say(f"The game is left unfinished. {commentary.costs(match)}".strip())
            return


def _say(text: str) -> None:
    """Print text in which a name cannot send the terminal a control code."""
    print("".join(x if x.isprintable() or x == "\n" else repr(x)[1:-1] for x in text))


def _tell(match: Match, is_new: bool = True) -> None:
    for event in match.turn.events if is_new else ():
        _say(commentary.sentence(event, match.player, match.players))
    _say("\n" + "\n".join(commentary.status(match)))


def _take_turn(match: Match) -> bool:
    """Read one line and act on it. Return whether to go on."""
    names = commentary.names_of(match.turn.options)
    # A move is also known by its number in the list, with a # where that could name another.
    mark = "#" * any(_plain(name).isdigit() for name in names)
    keys = [f"{mark}{number}" for number in range(1, len(names) + 1)]
    is_brief = all(len(name) <= 4 and name.isdigit() for name in names)
    listed = names if is_brief else [f"[{k}]\0{x}" for k, x in zip(keys, names, strict=True)]
    menu = textwrap.fill("  ".join(listed), 100, break_long_words=False, break_on_hyphens=False)
    _say(menu.replace("\0", " "))
    try:
        typed = input("> ").strip()
    except EOFError:
        print()
        return False
    if not sys.stdin.isatty():
        _say(typed)
    if len(found := _matching(typed, names, keys)) == 1:
        match.play(found[0])
        _tell(match)
    elif found:
        _say(f"That could be {' or '.join(names[i] for i in found)}. Type it exactly.")
    elif (command := typed.lower().removeprefix("/")) in _COMMANDS:
        _obey(command, match)
        return command != "quit"
    elif typed:
        near = difflib.get_close_matches(typed.lower(), [*names, *_COMMANDS], 1)
        advice = f"Did you mean {near[0]}?" if near else _HELP
        _say(f"{commentary.name_of(repr(typed))} is not a move here. {advice}")
    return True


def _plain(text: str) -> str:
    """Return text without the case, brackets, quotes and commas that are a chore to type."""
    return " ".join(re.sub(r"""[(),'"\[\]]""", " ", text.casefold()).split())


def _matching(typed: str, names: Sequence[str], keys: Sequence[str]) -> list[int]:
    for spellings in (names, keys, [f"#{number}" for number in range(1, len(names) + 1)]):
        if typed in spellings:
            return [spellings.index(typed)]
    return [i for i, name in enumerate(names) if typed and _plain(name) == _plain(typed)]


def _obey(command: str, match: Match) -> None:
    if command == "help":
        _say(f"{_HELP} If a move has one of those names, type /back and so on.")
    elif command == "hint":
        _print(commentary.advice_table(match))
    elif command == "why":
        try:
            _print(match.reasons())
        except TooLargeError:
            _say("The reasons are too many to list.")
    elif command == "back" and match.back():
        _tell(match, is_new=False)
    elif command == "back":
        _say("This is your first move.")


def _print(table: Table | None) -> None:
    if table is None:
        _say(commentary.SECRET_REASON)
        return
    rows = [
        [
            commentary.amount(x) if is_number(x) or name == "value" else brief_text(x)
            for name, x in zip(table.columns, row, strict=True)
        ]
        for row in table.rows[:_ROWS]
    ]
    _say(Table(table.columns, rows).text().rstrip())
    if len(table) > _ROWS:
        _say(f"The first {_ROWS} of {len(table):,} rows.")
