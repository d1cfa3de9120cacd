"""A solution's decisions as tables: one row for each, or a card to play from."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from symgame.analysis.positions import named_arguments, sorted_states, state_table
from symgame.distributions.distribution import in_order
from symgame.errors import RulesError, SymgameError
from symgame.models.model import arguments_of
from symgame.numbers.lookalikes import loosely
from symgame.numbers.reading import canonical, show, to_sympy
from symgame.rules.strategies import Decision
from symgame.runtime.frames import Frame, current
from symgame.runtime.viewable import Viewable
from symgame.tables.table import Table, brief_text

Question: TypeAlias = Callable[[Decision], Any]

_OWN = ("seen", "value", "best", "margin")
_QUOTED = 3  # of the answers in a cell that disagree
_ABSENT = object()


def ask_about(decision: Decision, question: Question, settings: Any) -> Any:
    """Call the user's function as a strategy is called: its calls inherit the settings."""
    token = current.set(Frame(settings=settings))
    try:
        return question(decision)
    except Exception as error:
        error.add_note(f"At the {'decision' if decision.options else 'position'} {decision}.")
        raise
    finally:
        current.reset(token)


class Sheet(NamedTuple):
    """A solution's decisions, each with a number by which to ask about it."""

    start: Any
    decisions: Iterable[tuple[int, Decision]]
    value: Callable[[int], Any]
    best: Callable[[int], tuple[Any, ...]]
    moves: Callable[[int], dict[Any, Any]]
    settings: Callable[[int], Any]
    positions: Iterable[tuple[int, Any]]
    position_value: Callable[[int], Any]  # as if play began there
    mix: Callable[[int], Any] | None = None  # where moves must be mixed: what is played

    def of_positions(self) -> Sheet:
        """Return the sheet in which each position stands as a decision with no options."""
        decisions = [(node, Decision(state, (), (), 0)) for node, state in self.positions]
        return self._replace(decisions=decisions, value=self.position_value)

    def ask(self, question: Question, node: int, decision: Decision) -> Any:
        """Return what the user's function says of a decision."""
        return ask_about(decision, question, self.settings(node))

    def accepted(self, where: Question | None) -> Iterable[tuple[int, Decision]]:
        """Return the decisions that `where` accepts."""
        if where is None:
            return self.decisions
        if not callable(where):
            raise RulesError(
                f"where must be a function of a decision, not {show(where)}.",
                "Write it as in where=lambda d: d.state.you == 0.",
            )
        return (pair for pair in self.decisions if self.ask(where, *pair))

    def accepted_positions(self, where: Callable[[Any], Any] | None) -> Iterable[tuple[int, Any]]:
        """Return the positions that `where` accepts."""
        if where is None:
            return self.positions
        if not callable(where):
            raise RulesError(
                f"where must be a function of a position, not {show(where)}.",
                "Write it as in where=lambda position: position.you == 0.",
            )
        return (
            (node, state)
            for node, state in self.positions
            if self.ask(lambda asked: where(asked.state), node, Decision(state, (), (), 0))
        )


def decision_table(sheet: Sheet, where: Question | None) -> Table:
    """Return a row for each decision that `where` accepts."""
    rows = []
    for node, decision in sheet.accepted(where):
        best, worths = sheet.best(node), sheet.moves(node)
        margin = _margin(worths[best[0]], [x for move, x in worths.items() if move != best[0]])
        mixed = (decision.by.name, sheet.mix(node)) if sheet.mix else ()
        rows.append((decision.state, decision.seen, sheet.value(node), best, margin, *mixed))
    return state_table(sheet.start, (*_OWN, "by", "mix") if sheet.mix else _OWN, rows)


def value_table(sheet: Sheet, where: Callable[[Any], Any] | None) -> Table:
    """Return a row for each position that `where` accepts, in order."""
    nodes = {state: node for node, state in sheet.accepted_positions(where)}
    rows = [(state, sheet.position_value(nodes[state])) for state in sorted_states(nodes)]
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


class Varies(str):
    """A cell whose decisions disagree; `answers` holds each of theirs once."""

    answers: tuple[Any, ...] = ()


class Card(Table):
    """A table of one answer by two axes. With no column axis, `_axes[1]` is `None`."""

    __slots__ = ("_axes", "_shows")
    _axes: tuple[str, str | None]
    _shows: str  # "best", "value", or the name of a function


def card(sheet: Sheet, rows: Any, columns: Any, shows: Any, where: Question | None) -> Card:
    """Return the card whose cells sum up the decisions that have the same labels."""
    word = shows.strip().lower() if isinstance(shows, str) else None
    if word not in ("best", "value", *["mix"] * bool(sheet.mix)) and not callable(shows):
        raise RulesError(
            f"A card cannot show {show(shows)}.",
            "Use show='best', show='value', or a function of a decision.",
        )
    sheet = sheet._replace(decisions=list(sheet.decisions))
    if not sheet.decisions and word != "best":
        sheet = sheet.of_positions()
    down, across = (
        _axis(sheet, axis) for axis in (rows, (lambda _: 0) if columns is None else columns)
    )
    cells: dict[tuple[Hashable, Hashable], list[Any]] = {}
    for node, decision in sheet.accepted(where):
        key = down(node, decision), across(node, decision)
        if key[0] is not _ABSENT and key[1] is not _ABSENT:
            if word is None:
                answer = sheet.ask(shows, node, decision)
            elif word == "mix" and sheet.mix:
                answer = sheet.mix(node)
            else:
                answer = sheet.best(node) if word == "best" else sheet.value(node)
            cells.setdefault(key, []).append(answer)
    lines, labels = (in_order(dict.fromkeys(key[i] for key in cells)) for i in (0, 1))
    name, shown = _title(rows, "row"), word or _title(shows, "cell")
    if columns is None:
        labels = [0]
    made = Card(
        (name, *([shown] if columns is None else labels)),
        [(x, *(_cell(cells.get((x, y)), word == "best") for y in labels)) for x in lines],
        labels=[name],
    )
    made._axes, made._shows = (name, None if columns is None else _title(columns, "column")), shown
    return made


def _title(axis: Any, otherwise: str) -> str:
    name = axis if isinstance(axis, str) else getattr(axis, "__name__", "")
    return name.strip() if name.strip().replace(".", "_").isidentifier() else otherwise


def _axis(sheet: Sheet, axis: Any) -> Callable[[int, Decision], Any]:
    """Return what labels a decision; one of a function that lacks the argument is left out."""
    if callable(axis):
        return lambda node, decision: as_label(sheet.ask(axis, node, decision))
    name = axis.strip() if isinstance(axis, str) else None
    known = dict.fromkeys(arguments_of(sheet.start))
    for _, decision in sheet.decisions:
        known.update(named_arguments(decision.state))
        if name in known:
            break
    if name in known:
        return lambda _, decision: named_arguments(decision.state).get(name, _ABSENT)
    if heads := [head for head in known if name and name.startswith(f"{head}.")]:
        return _attribute_axis(sheet, str(name), max(heads, key=len))
    if name in ("seen", "by"):
        return lambda _, decision: decision.seen if name == "seen" else decision.by.name
    raise RulesError(
        f"A card cannot have the axis {show(axis)}: no position has that argument.",
        f"Use {', '.join([*known, 'seen'])}, or a function of a decision.",
    )


def _attribute_axis(sheet: Sheet, name: str, head: str) -> Callable[[int, Decision], Any]:
    """Return the axis of a dotted name, such as "hand.total", whose argument is `head`."""

    def read(decision: Decision) -> Any:
        found = named_arguments(decision.state).get(head, _ABSENT)
        for attribute in name[len(head) + 1 :].split("."):
            found = found if found is _ABSENT else getattr(found, attribute, _ABSENT)
        return found

    found = (sheet.ask(read, *pair) for pair in sheet.decisions)
    first = next((x for x in found if x is not _ABSENT), _ABSENT if sheet.decisions else None)
    if first is _ABSENT or inspect.isroutine(first):
        why = f"no {head} has that attribute" if first is _ABSENT else "it is a method"
        raise RulesError(
            f"A card cannot have the axis {show(name)}: {why}.",
            f"Name a field or a property of {head}, or use a function of a decision.",
        )
    return lambda node, decision: as_label(sheet.ask(read, node, decision))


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


def _cell(answers: list[Any] | None, moves: bool) -> Any:
    """Return what some decisions agree on: with `moves`, those that are best in all of them."""
    if answers is None:
        return None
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
