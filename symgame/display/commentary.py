"""A match in words and tables, for the widget and the terminal alike."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from symgame.display.wording import counted, cut, decimal, exact, longest_number
from symgame.matches.match import MAX_STEPS, Event, Match
from symgame.numbers.reading import show
from symgame.numbers.text import as_text
from symgame.rules.payoffs import split_factor
from symgame.rules.specs import MAX
from symgame.tables.table import Table, cell_text, is_constant

SECRET_REASON = "Each value is a mean over what you cannot see, against your opponent's strategy."

_WIDTH, _DIGITS = 200, 6


def name_of(label: Any) -> str:
    """Return a move or an outcome on one line, as it may be typed.

    >>> name_of("roll"), name_of((1, 2)), name_of(""), name_of("a\\nb")
    ('roll', '(1, 2)', "''", "'a\\\\nb'")
    """
    text = show(label, _WIDTH) if type(label) is tuple else cell_text(label)
    return cut(text if text.isprintable() and text.strip() else repr(text), _WIDTH)


def names_of(options: Sequence[Any]) -> list[str]:
    """Return a different name for each option.

    >>> names_of([1, "1"])
    ['1', "'1'"]
    """
    for names in (list(map(name_of, options)), [name_of(repr(x)) for x in options]):
        if len(set(names)) == len(names):
            return names
    return [f"{name} #{number}" for number, name in enumerate(names, 1)]


def amount(number: Any) -> str:
    """Return a number as a short fraction with its decimal, or else as a decimal."""
    if type(number) is tuple:
        return f"({', '.join(map(amount, number))})"
    number = exact(number)
    if isinstance(number, float):
        return decimal(number) if math.isfinite(number) else str(number)
    if not is_constant(number) or not number.is_finite or number.is_Integer:
        return cut(as_text(number), _WIDTH)
    is_short = number.is_Rational and longest_number(number) <= _DIGITS
    return f"{as_text(number)} ≈ {decimal(number)}" if is_short else f"≈ {decimal(number)}"


def sentence(event: Event, player: int | None, players: int | None = None) -> str:
    """Return an event as it is told to a player, or to one who plays both sides."""
    if event.by == "seats":
        return "The players change seats."
    name = name_of(event.outcome)
    if isinstance(event.by, str):
        verb = "Rolled" if event.by == "chance" else "Revealed"
        return f"{verb}{', for your eyes only' * event.is_secret}: {name}."
    who = "You play" if event.by == player else "Your opponent plays"
    is_named = player is None or (players and event.by != player)
    told = f"{f'Player {event.by} plays' if is_named else who} {name}"
    if event.cost is None:
        return f"{told}."
    if event.outcome in event.best:
        return f"{told}, {'a' if len(event.best) > 1 else 'the'} best move: it costs 0."
    best = cut(" or ".join(map(name_of, event.best)), _WIDTH)
    return f"{told}, which costs {amount(event.cost)}. Best was {best}."


def status(match: Match) -> tuple[str, str]:
    """Return a heading that says where play is, and a line that says what is next."""
    turn, score = match.turn, match.score()
    if turn.end is not None:
        return _ending(match), f"The payoff is {amount(score)}{_aim(match)}. {costs(match)}".strip()
    if not turn.options:
        return "Play was stopped.", f"It went on for {MAX_STEPS:,} steps with nothing to pick."
    state, seen = match.where()
    after = f" after {', '.join(map(name_of, seen))}" if seen else ""
    task = "Pick what is rolled." + " Values are now player 1's." * (turn.place.seat == -1)
    if turn.decision is not None:
        who = f"Player {turn.decision.player} moves" if match.player is None else "Your move"
        task = f"{who}: {'high' if turn.decision.by is MAX else 'low'} values are good."
        if match.players:
            task = f"{who}: entry {turn.decision.player} of a value counts, from 0."
    so_far = f" The payoff so far is {amount(score)}." if score else ""
    return name_of(show(state, _WIDTH)) + after, task + so_far


def _ending(match: Match) -> str:
    if (lead := match.lead()) is None:
        return "The game is over."
    if lead == 0:
        return "A draw."
    if match.player is None:
        return f"Player {int(lead < 0)} wins."
    return "You win." if (lead < 0) == match.player else "You lose."


def _aim(match: Match) -> str:
    if match.players and match.player is not None:
        return f", of which {amount(match.score()[match.player])} is yours"
    return "" if match.player is None else f", and you wanted it {('high', 'low')[match.player]}"


def costs(match: Match) -> str:
    """Return what a player's moves have cost in all."""
    made = [event for turn in match.turns for event in turn.events if event.cost is not None]
    if match.player is None or not made:
        return ""
    wrong = sum(event.outcome not in event.best for event in made)
    if not wrong:
        return "You made no mistake."
    # With secrets, a factor could give one away, so there each cost counts as it was told.
    plain = sum(event.cost for event in made)
    is_weighed = not match.has_secrets and any(
        abs(split_factor(x.place.stake)[0]) != 1 for x in match.turns[:-1]
    )
    lost = match.turn.lost if is_weighed else plain
    total = amount(float(lost) if isinstance(plain, float) else lost)
    how = ", with each cost times the factor then in force" * is_weighed
    return (
        f"You made {counted(wrong, 'mistake')} in {counted(len(made), 'move')}: {total} lost{how}."
    )


def advice_table(match: Match) -> Table | None:
    """Return each move's value and cost; with secrets, how often the strategy plays it too."""
    turn = match.turn
    if turn.advice is None:
        return None
    values, mix, biases = turn.advice
    columns: dict[str, Sequence[Any]] = {
        "move": names_of(turn.options),
        "value": [values[move] for move in turn.options],
    }
    if biases is not None:
        columns["bias"] = [biases[move] for move in turn.options]
    if not match.has_symbols:
        columns["cost"] = [match.cost(turn, move) for move in turn.options]
    if mix is not None:
        columns["strategy plays"] = [mix.get(move, 0) for move in turn.options]
    columns[""] = ["best" * (move in values._best) for move in turn.options]
    return Table(tuple(columns), zip(*columns.values(), strict=True), labels=["move"])
