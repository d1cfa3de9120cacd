"""`symgame yahtzee`: what a card is worth, or every move from some dice."""

from __future__ import annotations

import argparse
import sys
from typing import Any

from symgame import RulesError, Table
from symgame.cli.output import add_output_options, check_output_options, print_table, print_value
from symgame.numbers.counts import read_whole

_HOUSE_RULES = {
    "bonus": "the upper bonus",
    "threshold": "the subtotal that earns it",
    "yahtzee_bonus": "the bonus for each further five of a kind",
    "joker": "forced, free, forced_after_50 or none",
    "boxes": "the boxes on the card, with commas",
}


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Add the command."""
    parser = commands.add_parser(
        "yahtzee",
        help="advise on a turn of Yahtzee",
        description="Print a card's expected future points or, with --dice, those of every move.",
        allow_abbrev=False,
    )
    # Several words, so that lists need no quotes.
    words: dict[str, Any] = {"nargs": "+", "action": "extend"}
    card = parser.add_argument_group("the position")
    card.add_argument("--open", **words, metavar="BOX", help="the open boxes (default: all)")
    card.add_argument("--upper", default=0, metavar="N", help="the upper subtotal (default: 0)")
    card.add_argument("--yahtzee-box", metavar="N", help="50 or 0, if that box is filled")
    card.add_argument("--dice", **words, help="the five dice on the table, such as 23444")
    card.add_argument("--rerolls", metavar="N", help="rerolls left: 0, 1 or 2 (default: 2)")
    card.add_argument("--target", metavar="N", help="play to reach this final score instead")
    card.add_argument("--score", default=0, metavar="N", help="the total so far, for --target")
    rules = parser.add_argument_group("the rules")
    rules.add_argument(
        "--rules", default="official", help="official (the default), free_joker, plain or yatzy"
    )
    for name, meaning in _HOUSE_RULES.items():
        rules.add_argument(f"--{name.replace('_', '-')}", help=meaning)
    add_output_options(parser, numbers="decimal")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    """Print the value or the moves."""
    from symgame.yahtzee import Card, Rules, chase, exact_value, solitaire
    from symgame.yahtzee.cards import complete
    from symgame.yahtzee.reading import REROLLS, read_dice, read_rerolls
    from symgame.yahtzee.rules import fifty_matters

    check_output_options(options)
    changes = {name: text for name in _HOUSE_RULES if (text := getattr(options, name)) is not None}
    rules = Rules.named(options.rules, **changes)
    open = None if options.open is None else " ".join(options.open)
    card = complete(Card(open, options.upper, options.yahtzee_box, options.score), rules)
    if options.dice is None and options.rerolls is not None:
        raise RulesError("--rerolls needs the dice on the table.", "Add them, as in --dice 23444.")
    dice = None if options.dice is None else read_dice(" ".join(options.dice))
    rerolls = REROLLS if options.rerolls is None else read_rerolls(options.rerolls)
    target = None if options.target is None else read_whole(options.target, "The target")
    if options.yahtzee_box is None and card.yahtzee_box == 0 and fifty_matters(rules):
        print("Taking the Yahtzee box to hold 0; if not, add --yahtzee-box 50.", file=sys.stderr)

    column = "points" if target is None else "chance"
    if target is None and dice is None and options.numbers in ("fraction", "both"):
        print_value(exact_value(rules, card), column, options)
        return
    player = solitaire(rules) if target is None else chase(target, rules, card)
    if dice is None:
        print_value(player.value(card), column, options)
        return
    moves = player.moves(card, dice, rerolls)
    best = max(moves.values())
    rows = [(_describe(move), value, best - value) for move, value in moves.items()]
    print_table(Table(("move", column, "loss"), rows), options)


def _describe(move: tuple[int, ...] | str) -> str:
    if isinstance(move, str):
        return f"fill {move}"
    return f"keep {' '.join(map(str, move))}" if move else "reroll all"
