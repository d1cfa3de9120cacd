"""A solution's decisions as tables: one row for each, or a card to play from."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, TypeAlias, TypeVar

from symgame.analysis.mixes import MixedMove
from symgame.analysis.positions import named_arguments, sorted_states, state_table
from symgame.distributions.outcomes import in_order
from symgame.errors import RulesError, SymgameError
from symgame.methods.answers import Answers, Choice
from symgame.methods.players.answers import PlayerAnswers
from symgame.models.model import arguments_of
from symgame.numbers.lookalikes import loosely
from symgame.numbers.reading import canonical, show, to_sympy
from symgame.rules.strategies import Decision
from symgame.runtime.frames import Frame, current
from symgame.runtime.viewable import Viewable
from symgame.tables.table import Table, brief_text

Query: TypeAlias = Callable[[Decision], Any]  # a function of the user's

_QUOTED = 3  # of the answers in a cell that disagree
_ABSENT = object()


def require_function(given: object, name: str, example: str, of: str = "decision") -> None:
    """Refuse an argument that is neither left out nor a function."""
    if given is not None and not callable(given):
        raise RulesError(
            f"{name} must be a function of a {of}, not {show(given)}.",
            f"Write it as in {name}=lambda {example}.",
        )


def ask_about(decision: Decision, question: Query, settings: Any) -> Any:
    """Call the user's function as a strategy is called: its calls inherit the settings."""
    token = current.set(Frame(settings=settings))
    try:
        return question(decision)
    except Exception as error:
        error.add_note(f"At the {'decision' if decision.options else 'position'} {decision}.")
        raise
    finally:
        current.reset(token)


class Sheet:
    """A solution's decisions and positions, for the user's functions to be asked about."""

    def __init__(self, answers: Answers) -> None:
        self.answers, self.start = answers, answers.start
        self._is_of_positions = False

    def decisions(self) -> Iterator[tuple[Choice, Decision]]:
        """Go through the game's decisions, of which a large game could not list all."""
        if self._is_of_positions:
            return ((key, Decision(x, (), (), 0)) for key, x in self.answers.positions())
        return self.answers.choices()

    def turn_to_positions(self) -> None:
        """Let each position stand as a decision with no options."""
        self._is_of_positions = True

    def value(self, choice: Choice, decision: Decision) -> Any:
        """Return the value at a decision; or that of a position, as if play began there."""
        if self._is_of_positions:
            return self.answers.position_value(choice)
        return self.answers.worth(choice)

    def mix(self, choice: Choice) -> MixedMove:
        """Return what is played."""
        chances = self.answers.mix(choice).items()
        return MixedMove({move: p if isinstance(p, float) else to_sympy(p) for move, p in chances})

    def ask(self, question: Query, choice: Choice, decision: Decision) -> Any:
        """Return what the user's function says of a decision."""
        return ask_about(decision, question, self.answers.settings(choice))

    def accepted(self, where: Query | None) -> Iterable[tuple[Choice, Decision]]:
        """Return the decisions that `where` accepts."""
        require_function(where, "where", "d: d.state.you == 0")
        accepted = (pair for pair in self.decisions() if where is None or self.ask(where, *pair))
        return self.answers.limited(accepted, is_all=where is None)

    def accepted_positions(
        self, where: Callable[[Any], Any] | None
    ) -> Iterator[tuple[Choice, Any]]:
        """Go through the positions that `where` accepts."""
        require_function(where, "where", "position: position.you == 0", "position")
        return (
            (choice, state)
            for choice, state in self.answers.positions()
            if where is None
            or self.ask(lambda asked: where(asked.state), choice, Decision(state, (), (), 0))
        )


def decision_table(sheet: Sheet, where: Query | None) -> Table:
    """Return a row for each decision that `where` accepts."""
    rows, answers, columns = [], sheet.answers, ["seen", "value", "best", "margin"]
    if isinstance(answers, PlayerAnswers):
        columns += ["by", "player"] if answers.parts.is_seated else ["by"]
    elif answers.has_secrets:
        columns += ["by", "mix"]
    for choice, decision in sheet.accepted(where):
        best, worths = answers.best(choice), answers.worths(choice)
        by: Any = decision.by.name
        if isinstance(answers.value, tuple):  # the chooser goes by a number, and by that entry
            by = answers.chooser(choice) if isinstance(answers, PlayerAnswers) else int(by == "MIN")
            worths = {move: worth[by] for move, worth in worths.items()}
        margin = _margin(worths[best[0]], [x for move, x in worths.items() if move != best[0]])
        last = sheet.mix(choice) if answers.has_secrets else decision.player
        own = decision.seen, sheet.value(choice, decision), best, margin, by, last
        rows.append((decision.state, *own[: len(columns)]))
    return state_table(sheet.start, columns, rows)


def value_table(sheet: Sheet, where: Callable[[Any], Any] | None) -> Table:
    """Return a row for each position that `where` accepts, in order."""
    accepted = sheet.answers.limited(sheet.accepted_positions(where), is_all=where is None)
    keys = {state: choice for choice, state in accepted}
    rows = [(state, sheet.answers.position_value(keys[state])) for state in sorted_states(keys)]
    return state_table(sheet.start, ("value",), rows)


def _margin(best: Any, others: Sequence[Any]) -> Any:
    zero = 0.0 if isinstance(best, float) else 0
    margin = min((zero if other == best else abs(best - other) for other in others), default=None)
    return margin if margin is None or isinstance(margin, float) else to_sympy(margin)


class MoveValues(dict[Any, Any], Viewable):
    """`{move: value}`, in which a notebook marks the moves that are known to be best."""

    def __init__(self, values: Any = (), best: Sequence[Any] = ()) -> None:
        super().__init__(values)
        self._best = best

    def __missing__(self, move: Any) -> Any:
        for known, value in self.items():
            if loosely(known) == loosely(canonical(move)):  # as 0.1 is 1/10
                return value
        raise KeyError(move)


def move_values(answers: Answers, choice: Choice) -> MoveValues:
    """Return the value of each move at a choice."""
    return MoveValues(answers.worths(choice), answers.best_if_known(choice))


class Varies(str):
    """A cell whose decisions disagree; `answers` holds each of theirs once."""

    answers: tuple[Any, ...] = ()


class StrategyCard(Table):
    """A table of one answer by two axes. With no column axis, `_axes[1]` is `None`."""

    __slots__ = ("_axes", "_shows")
    _axes: tuple[str, str | None]
    _shows: str  # "best", "value", "mix", "moves", a single card's "move", or a function's name


AnyCard = TypeVar("AnyCard", bound=StrategyCard)


class CardAxes:
    """What puts a decision in a cell. With no column axis, all are in the column 0."""

    def __init__(self, sheet: Sheet, rows: Any, columns: Any) -> None:
        self.names = _title(rows, "row"), None if columns is None else _title(columns, "column")
        self._down = _axis(sheet, rows)
        self._across = None if columns is None else _axis(sheet, columns)

    def cell(self, decision: Decision) -> tuple[Any, Any] | None:
        """Return the labels of the row and the column, unless the position lacks an argument."""
        row, column = self._down(decision), self._across(decision) if self._across else 0
        return None if row is _ABSENT or column is _ABSENT else (as_label(row), as_label(column))

    def describe(self, cell: tuple[Any, Any]) -> str:
        """Return a cell as messages name it."""
        pairs = zip(self.names, cell, strict=True)
        return ", ".join(f"{name} = {show(label)}" for name, label in pairs if name)

    def lay_out(self, kind: type[AnyCard], cells: Mapping[Any, Any], shows: str) -> AnyCard:
        """Return the card that has some cells, by their labels."""
        lines, labels = (in_order(dict.fromkeys(key[i] for key in cells)) for i in (0, 1))
        is_single = self._across is None and shows != "moves"
        made = kind(
            (self.names[0], *([shows] if is_single else labels)),
            [(x, *(cells.get((x, y)) for y in labels)) for x in lines],
            labels=[self.names[0]],
        )
        made._axes, made._shows = self.names, shows
        return made


def card(sheet: Sheet, rows: Any, columns: Any, shows: Any, where: Query | None) -> StrategyCard:
    """Return the card whose cells sum up the decisions that have the same labels."""
    shows = ("mix" if sheet.answers.has_secrets else "best") if shows is None else shows
    word = shows.strip().lower() if isinstance(shows, str) else None
    words = ["best", "value", "moves", *["mix"] * sheet.answers.has_secrets]
    if word not in words and not callable(shows):
        raise RulesError(
            f"A card cannot show {show(shows)}.",
            "Use show='best', show='value', show='moves', or a function of a decision.",
        )
    if word == "moves" and columns is not None:
        raise RulesError(
            "With show='moves' the columns are the moves, so the card takes one axis.",
            "Leave columns out, and fix that argument with where.",
        )
    if word not in ("best", "moves") and not any(sheet.decisions()):
        sheet.turn_to_positions()
    axes, cells = CardAxes(sheet, rows, columns), dict[tuple[Hashable, Hashable], list[Any]]()
    for choice, decision in sheet.accepted(where):
        if (key := sheet.ask(axes.cell, choice, decision)) is None:
            continue
        if word == "moves":
            for move, worth in sheet.answers.worths(choice).items():
                cells.setdefault((key[0], move), []).append(worth)
            continue
        if word is None:
            answer = sheet.ask(shows, choice, decision)
        elif word == "mix":
            answer = sheet.mix(choice)
        else:
            answer = sheet.answers.best(choice) if word == "best" else sheet.value(choice, decision)
        cells.setdefault(key, []).append(answer)
    agreed = {key: _cell(answers, word == "best") for key, answers in cells.items()}
    name = _title(shows, "cell")
    return axes.lay_out(StrategyCard, agreed, word or name + "()" * (name in ("move", "moves")))


def _title(axis: Any, otherwise: str) -> str:
    name = axis if isinstance(axis, str) else getattr(axis, "__name__", "")
    return name.strip() if name.strip().replace(".", "_").isidentifier() else otherwise


def _axis(sheet: Sheet, axis: Any) -> Query:
    """Return what labels a decision; one of a function that lacks the argument is left out."""
    if callable(axis):
        return axis  # type: ignore[no-any-return]
    name = axis.strip() if isinstance(axis, str) else None
    known = dict.fromkeys(arguments_of(sheet.start))
    for _, decision in sheet.decisions():
        known.update(named_arguments(decision.state))
        if name in known:
            break
    if name in known:
        return partial(_argument, str(name), ())
    if heads := [head for head in known if name and name.startswith(f"{head}.")]:
        return _attribute_axis(sheet, str(name), max(heads, key=len))
    if name in ("seen", "by"):
        return attrgetter("seen" if name == "seen" else "by.name")
    raise RulesError(
        f"A card cannot have the axis {show(axis)}: no position has that argument.",
        f"Use {', '.join([*known, 'seen'])}, or a function of a decision.",
    )


def _argument(name: str, attributes: Sequence[str], decision: Decision) -> Any:
    found = named_arguments(decision.state).get(name, _ABSENT)
    for attribute in attributes:
        found = found if found is _ABSENT else getattr(found, attribute, _ABSENT)
    return found


def _attribute_axis(sheet: Sheet, name: str, head: str) -> Query:
    """Return the axis of a dotted name, such as "hand.total", whose argument is `head`."""
    read = partial(_argument, head, name[len(head) + 1 :].split("."))
    found = (sheet.ask(read, *pair) for pair in sheet.decisions())
    first = next(
        (x for x in found if x is not _ABSENT), _ABSENT if any(sheet.decisions()) else None
    )
    if first is _ABSENT or inspect.isroutine(first):
        why = f"no {head} has that attribute" if first is _ABSENT else "it is a method"
        raise RulesError(
            f"A card cannot have the axis {show(name)}: {why}.",
            f"Name a field or a property of {head}, or use a function of a decision.",
        )
    return read


def as_label(value: Any) -> Any:
    """Return an answer of the user's function as the key of a row or a column."""
    try:
        hash(value)
    except TypeError:
        raise SymgameError(
            f"{show(value)} can change, so it cannot label a row or a column.",
            "Use a tuple for a list, and a frozenset for a set.",
        ) from None
    return value if isinstance(value, float) else canonical(value)


def _cell(answers: list[Any], moves: bool) -> Any:
    """Return what some decisions agree on: with `moves`, those that are best in all of them."""
    if all(answer == answers[0] for answer in answers):
        return answers[0]
    if moves and (common := tuple(m for m in answers[0] if all(m in best for best in answers))):
        return common
    try:
        distinct = in_order(dict.fromkeys(answers))
    except TypeError:
        distinct = list({repr(answer): answer for answer in answers}.values())
    quoted = [
        f"({brief_text(x)})" if type(x) is tuple and len(x) > 1 else brief_text(x)
        for x in distinct[:_QUOTED]
    ] + ["..."] * (len(distinct) > _QUOTED)
    cell = Varies(f"varies: {' or '.join(quoted)}")
    cell.answers = tuple(distinct)
    return cell
