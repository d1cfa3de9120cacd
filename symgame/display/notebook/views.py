"""What a notebook shows of each result: a heading, a few rows and notes, in no markup yet."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import singledispatch
from itertools import count, islice
from typing import Any

import networkx as nx
import sympy

from symgame.analysis.cards import MoveValues, StrategyCard
from symgame.analysis.equilibria import Equilibria
from symgame.analysis.explaining import Explanation
from symgame.analysis.outcomes import Visits
from symgame.analysis.positions import StateTable, state_table
from symgame.analysis.thumb.rule import RuleOfThumb
from symgame.analysis.thumb.single_card import SingleCard
from symgame.analysis.walking import Play
from symgame.display.wording import counted, region_moves, short_decision, short_label, with_roots
from symgame.distributions.distribution import Distribution
from symgame.distributions.outcomes import in_order
from symgame.errors import SymgameError
from symgame.exploring.game_graph import GameGraph
from symgame.methods.answers import Answers
from symgame.methods.bounded.answers import BoundedAnswers
from symgame.methods.players.answers import PlayerAnswers
from symgame.methods.ranges.answers import Region, Regions
from symgame.methods.total.answers import NodeAnswers
from symgame.numbers.reading import show
from symgame.rules.specs import CHOICE, NodeSpec
from symgame.solution import Solution
from symgame.tables.table import Table, is_constant, is_number, label_indices

_ROWS, _COLUMNS, _EDGES = 30, 16, 10


class Omission:
    """Stands for the cells that a view leaves out."""


GAP = Omission()


@dataclass(frozen=True)
class View:
    """A heading, named values (`facts`), a table, and a note; any of them may be left out."""

    heading: str = ""
    facts: Sequence[tuple[str, Any]] = ()
    columns: Sequence[Any] = ()
    rows: Sequence[Sequence[Any]] = ()
    bars: Sequence[float] = ()  # a length from 0 to 1 for each row
    labels: Collection[int] = ()  # the indices of the columns whose floats are not rounded
    note: str = ""


def _first_and_last(items: Sequence[Any], most: int, gap: Any) -> list[Any]:
    """Return the first and the last few of too many items."""
    if len(items) <= most:
        return list(items)
    return [*items[: most // 2], gap, *items[-(most // 6) :]]


@singledispatch
def view_of(result: object) -> View:
    """Return what a notebook shows of a `Viewable`. Each kind of result registers its own view."""
    raise NotImplementedError(f"{type(result).__name__} has no registered view.")


@view_of.register
def table_view(table: Table) -> View:
    """Show a table's first and last rows and columns."""
    rows = _first_and_last(table.rows, _ROWS, [GAP] * len(table.columns))
    whole = 0 < len(table) <= _ROWS and len(table.columns) <= _COLUMNS
    size = f"{counted(len(table), 'row')} of {counted(len(table.columns), 'column')}"
    indices = _first_and_last(range(len(table.columns)), _COLUMNS, GAP)
    return View(
        labels=[shown for shown, index in enumerate(indices) if index in label_indices(table)],
        columns=_first_and_last(table.columns, _COLUMNS, GAP),
        rows=[_first_and_last(row, _COLUMNS, GAP) for row in rows],
        note="" if whole else f"{size}; text() gives them all." if table.rows else "No rows.",
    )


@view_of.register
def state_table_view(table: StateTable) -> View:
    """Show positions in order, and say once what all of them share."""
    names, width = table.columns, table._width
    distinct = [dict.fromkeys(row[i] for row in table) for i in range(width)]
    ranks = [
        {x: n for n, x in enumerate(in_order(x for x in xs if x is not None))} for xs in distinct
    ]
    rows = sorted(table, key=lambda row: [ranks[i].get(row[i], -1) for i in range(width)])
    same = [i for i, xs in enumerate(distinct) if len(xs) == 1 and (len(rows) > 1 or () in xs)]
    kept = [i for i in range(len(names)) if i not in same]
    cells = ([row[i] for i in kept] for row in rows)
    labels = [names[i] for i in kept if i < width]
    view = table_view(Table([names[i] for i in kept], cells, labels=labels))
    shared = [
        f"{names[i]} = {short_label(rows[0][i])}"
        for i in same
        if (names[i], rows[0][i]) != ("seen", ())
    ]
    note = f"In every row, {', '.join(shared)}." if shared else ""
    return replace(view, note=f"{note} {view.note}".strip())


@view_of.register
def card_view(card: StrategyCard) -> View:
    """Show a card under the names of its axes, since its columns hold only their labels."""
    (rows, columns), shown = card._axes, "best move" if card._shows == "best" else card._shows
    heading = "" if columns is None else f"{shown}, by {rows} (down) and {columns} (across)"
    heading = f"value of each move, by {rows}" if shown == "moves" else heading
    facts = _price(card) if isinstance(card, SingleCard) else []
    return replace(table_view(card), heading=heading, facts=facts)


def _price(strategy: RuleOfThumb | SingleCard) -> list[tuple[str, Any]]:
    return [("value", strategy.value), ("loss against best play", strategy.loss)]


@view_of.register
def equilibria_view(found: Equilibria) -> View:
    """Show a row for each equilibrium."""
    view = table_view(found.table())
    return replace(view, note=view.note.replace("text()", "table().text()"))


@view_of.register
def rule_view(rule: RuleOfThumb) -> View:
    """Show a rule's price, and a row for each leaf."""
    cases = [(when or "otherwise", move) for when, move in rule._cases(rule._tree)]
    note = "Follow the first row that fits." + " Elsewhere, best play decides." * rule._is_partial
    return View("Rule of thumb", _price(rule), ("if", "play"), cases, note=note)


@view_of.register
def play_view(play: Play) -> View:
    """Say how a play ends. In a game that is won or lost, a running total means nothing."""
    if not play.rows or play.rows[-1][2] != "end":
        return table_view(play)
    final, level = play.rows[-1][-1], play._level
    if level is None or not is_constant(final):
        by_two = "player 1" in play["by"] or "player 1 sees" in play.columns
        by_two &= type(final) is not tuple
        return replace(table_view(play), facts=[("payoff" + " to player 0" * by_two, final)])
    heading = "A draw" if final == level else f"Player {0 if final > level else 1} wins"
    view = table_view(Table(play.columns[:-1], [x[:-1] for x in play], labels=play.columns[:-1]))
    return replace(view, heading=heading, facts=[("payoff to player 0", final)])


@view_of.register
def moves_view(moves: MoveValues) -> View:
    """Show each move's value, and mark the best, which a long list does not leave out."""
    rows = [((move,), value, "best" * (move in moves._best)) for move, value in moves.items()]
    note = ""
    if len(rows) > _ROWS:
        kept = sorted(range(len(rows)), key=lambda i: not rows[i][-1])[:_ROWS]
        rows, note = [rows[i] for i in sorted(kept)], f"{_ROWS} of {len(rows):,} moves."
    width = 3 if moves._best else 2
    return View(columns=("move", "value", "")[:width], rows=[x[:width] for x in rows], note=note)


@view_of.register
def explanation_view(table: Explanation) -> View:
    """Show what each move's rows add up to, above the rows."""
    first = int(None in table._totals)  # with no choice, `move` is empty
    shown = Table(table.columns[first:], [x[first:] for x in table], labels=table.columns[first:2])
    return replace(table_view(shown), facts=table._summary())


@view_of.register
def visits_view(visits: Visits) -> View:
    """Show the expected visits to each position."""
    view = state_table_view(state_table(None, ("visits",), list(visits.items())))
    return replace(view, note=view.note.replace("text()", "items()"))


@view_of.register
def distribution_view(distribution: Distribution) -> View:
    """Show the likeliest outcomes in their order, each with a bar."""
    try:
        weights = distribution._weights
    except SymgameError:  # a pool that cannot be listed
        return View(heading=repr(distribution))
    outcomes = list(weights)
    numeric = not any(getattr(weight, "free_symbols", None) for weight in weights.values())
    note = ""
    if len(outcomes) > _ROWS:
        ranked = sorted(outcomes, key=weights.__getitem__, reverse=True) if numeric else outcomes
        kept = set(ranked[: _ROWS * 2 // 3])
        which = f"{len(kept)} likeliest" if numeric else f"first {len(kept)}"
        note = f"The {which} of {len(outcomes):,} outcomes; table() gives them all."
        outcomes = [outcome for outcome in outcomes if outcome in kept]
    peak = max((weights[outcome] for outcome in outcomes), default=1) if numeric else 1
    facts = [] if distribution.tail == 0 else [("tail", distribution.tail)]
    # The mean of a list with a tail may take long to find, or be unknown.
    if not facts and all(map(is_number, weights)) and not {sympy.oo, -sympy.oo} <= weights.keys():
        facts = [("mean", distribution.mean)]
    return View(
        facts=facts,
        columns=("outcome", "probability"),
        labels=[0],
        rows=[(outcome, distribution._result(weights[outcome])) for outcome in outcomes],
        bars=[float(weights[outcome] / peak) for outcome in outcomes] if numeric else (),
        note=note,
    )


@view_of.register
def solution_view(solution: Solution) -> View:
    """Show the value, and only what else is known without more solving."""
    answers, best = solution._answers, list[str]()
    heading = f"{'Best' if answers.strategies[0] is None else 'Given'} play of {answers.heading()}"
    note = "table() shows what each player has seen, and plays."
    if isinstance(answers, BoundedAnswers):
        heading = heading if any(map(_is_a_choice, answers.cut_off().specs)) else answers.heading()
        note = f"{counted(*answers.size())}; proved {answers.remarks()[0]}."
    elif isinstance(answers, NodeAnswers):  # with secrets, a move is best only for one who has seen
        parts, note = answers.parts, f"{counted(*answers.size())}."
        main = parts.find(parts.model.start)[0] if answers.method == "recursion" else answers.main
        game = main.game
        if answers.method not in ("table", "recursion") and not any(map(_is_a_choice, game.specs)):
            heading = answers.heading()
        if solution.over is not None:
            return regions_view(solution.regions, heading)
        if (spec := game.spec_of(0)).kind == CHOICE:
            best = [short_label(spec.labels[move]) for move in main.best(0)]
    facts = [("value per step" if answers.method == "average" else "value", solution.value)]
    if isinstance(answers, PlayerAnswers):
        note = "; ".join([counted(*answers.size()), *answers.remarks()]) + "."
    if isinstance(answers.value, tuple):
        return _by_player(answers, heading, best, note)
    if isinstance(solution.value, float):
        facts.append(("proved bounds", "{!r} to {!r}".format(*map(float, solution.bounds))))
    return View(heading, facts + [("best first move", " or ".join(best))] * bool(best), note=note)


def _by_player(answers: Answers, heading: str, best: Sequence[str], note: str) -> View:
    """Show a row for each player, with a bar where the values are shares of one prize."""
    values, is_float = answers.value, isinstance(answers.value[0], float)
    columns = ("player", "value", *["proved bounds"] * is_float)
    bounds = (f"{low!r} to {high!r}" for low, high in zip(*answers.bounds(), strict=True))
    rows = [row[: len(columns)] for row in zip(count(), values, bounds if is_float else values)]
    are_shares = all(is_constant(x) and 0 <= x <= 1 for x in values)
    facts = [("best first move", " or ".join(best))] * bool(best)
    return View(heading, facts, columns, rows, [*map(float, values)] * are_shares, note=note)


def _is_a_choice(spec: NodeSpec) -> bool:
    return spec.offered is not None or (spec.kind == CHOICE and len(spec.labels) > 1)


@view_of.register
def region_view(region: Region) -> View:
    """Show one region with its formula."""
    return regions_view([region])


@view_of.register(Regions)
def regions_view(regions: Sequence[Region], heading: str = "") -> View:
    """Show each region with its best move, if there is a choice, and its formula."""
    named = any(region._moves for region in regions)
    rows = [
        (with_roots(x._where).replace("<=", "≤"), *[region_moves(x)] * named, x.value)
        for x in regions
    ]
    note = f"{len(rows):,} regions." if len(rows) > _ROWS else ""
    columns = ("region", *["best move"] * named, "value")
    return View(heading, (), columns, _first_and_last(rows, _ROWS, [GAP] * len(columns)), note=note)


@view_of.register(GameGraph)
def graph_view(graph: nx.MultiDiGraph) -> View:
    """Show a graph's size and its first edges. It may be an edited copy, and no game at all."""

    def name(node: Any) -> str:
        data = graph.nodes[node]
        return short_decision(data.get("state", node), data.get("seen", ()))

    edges = list(islice(graph.edges(keys=True, data=True), _EDGES))
    usual = {
        "probability": None,
        "reward": (0,) * graph.graph.get("players", 0) or 0,
        "factor": 1,
        "steps": 0,
    }
    extra = [key for key, x in usual.items() if any(data.get(key, x) != x for *_, data in edges)]
    kinds = Counter(str(kind) for _, kind in graph.nodes(data="kind"))
    start, size = graph.graph.get("start"), graph.number_of_edges()
    of = f" of {show(graph.nodes[start].get('state', start))}" if start in graph else ""
    hides = any("seen_by" in data for _, data in graph.nodes(data=True))

    def kind(node: Any) -> Any:
        data = graph.nodes[node]
        seen_by = str(data.get("seen_by", "both")).upper()
        return f"{data.get('kind')}, seen by {seen_by}" if hides else data.get("kind")

    return View(
        f"Game graph{of}",
        [
            ("nodes", ", ".join(f"{n:,} {kind}" for kind, n in kinds.items()) or "0"),
            ("edges", f"{size:,}"),
        ],
        ("from", "kind", "by", *extra, "to"),
        [
            (name(u), kind(u), short_label(key), *map(data.get, extra), name(v))
            for u, v, key, data in edges
        ],
        note=f"The first {len(edges)} edges; diagram() draws the game." if size > _EDGES else "",
    )
