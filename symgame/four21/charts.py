"""The paper's four charts, and the compiled tables behind them, for rounds of any size."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from sympy.utilities.iterables import partitions

from symgame import RulesError, SymbolicError, Table
from symgame.four21 import utility_functions
from symgame.four21.combinations import every, how_many, renamed, text_of
from symgame.four21.constant_goals import MAX_STEPS, constant_goals, steps_for
from symgame.four21.goals import as_result
from symgame.four21.judging import Judge, judge_of
from symgame.four21.notation import Combination, read_switch
from symgame.four21.policies import POLICIES
from symgame.four21.rounds import Round
from symgame.four21.sizes import check_work
from symgame.four21.utility_functions import Utility
from symgame.numbers.reading import show, to_sympy
from symgame.runtime.progress import Progress
from symgame.tables.table import ChartColumns

UNDEFINED = "undefined"
_POLICY_NAMES = tuple(policy.name for policy in POLICIES)


def _chart(
    plot: str, columns: Iterable[str], rows: Iterable[Iterable[Any]], labels: Iterable[str] = ()
) -> Table:
    """Return a table that is drawn by the function of `four21.plots` that `plot` names."""
    return Table(ChartColumns.of(columns, partial(_draw, plot)), rows, labels=labels)


def _draw(plot: str, *arguments: object) -> None:
    from symgame.four21 import plots  # only now, since it loads matplotlib

    getattr(plots, plot)(*arguments)


def _rounds(dice: int, faces: int, casts: int, player: str | None) -> list[Round]:
    players = ("first", "next") if player is None else (player,)
    return [Round(name, dice, faces, casts) for name in players]


def _goals(size: Round, with_finals: bool) -> list[tuple[Combination, range]]:
    """Return each representative goal that a round can come to, with its numbers of casts."""
    goals, work = [], 0
    for dice in range(1, size.dice + 1):
        casts = size.casts if dice == size.dice else size.casts - 1
        for counts in partitions(dice, m=size.faces) if casts else ():
            sizes = sorted((n for n, times in counts.items() for _ in range(times)), reverse=True)
            goal = tuple(face for face, n in enumerate(sizes, 1) for _ in range(n))
            work += steps_for(goal, casts)
            if with_finals:
                work += 10 * casts * how_many(dice, _faces_that_matter(goal, size.faces))
            check_work(work, MAX_STEPS, f"The chart of {size}", "steps")
            goals.append((goal, range(1, casts + 1)))
    return sorted(goals, key=lambda row: (len(row[0]), row[0]))


def _faces_that_matter(goal: Combination, faces: int) -> int:
    return min(faces, max(goal) + len(goal))


def _finals(goal: Combination, faces: int) -> list[Combination]:
    """Return the conditional representatives given a goal, grouped by their representatives."""
    finals = {renamed(goal, c)[1] for c in every(len(goal), _faces_that_matter(goal, faces))}
    return sorted(finals, key=lambda final: (renamed(final)[0], final))


def success_chart(
    dice: int = 3, faces: int = 6, casts: int = 3, *, player: str | None = None
) -> Table:
    """Return the chance of ending on each representative `goal`, for each number of `casts`.

    `first` and `next` are the chances of doing so with the last of those casts, and
    `first_total` is the first player's chance with any of them.

    >>> success_chart(dice=1, casts=2)
    goal      casts    first    first_total    next
    ------  -------  -------  -------------  ------
    1             1      1/6            1/6     1/6
    1             2     5/36          11/36     1/6
    """
    rounds = _rounds(dice, faces, casts, player)
    cells = [(goal, k) for goal, limits in _goals(rounds[0], False) for k in limits]
    columns: dict[str, list[Any]] = {
        "goal": [text_of(goal) for goal, _ in cells],
        "casts": [k for _, k in cells],
    }
    for size in rounds:
        pursuit = constant_goals(size.player, size.faces)
        columns[size.player] = [to_sympy(pursuit.probability(g, k, k, g)) for g, k in cells]
        if size.player == "first":
            columns["first_total"] = [to_sympy(pursuit.success(g, k)) for g, k in cells]
    return _chart("success", columns, zip(*columns.values(), strict=True))


def failure_chart(
    dice: int = 3, faces: int = 6, casts: int = 3, *, player: str | None = None
) -> Table:
    """Return the `probability` of each way to miss a goal, for each number of `casts`.

    `goal` and `final` are a birepresentative, and `shape` is the representative of `final`.

    >>> failure_chart(dice=1, casts=2, player="first")
    player    goal    shape    final      casts    probability
    --------  ------  -------  -------  -------  -------------
    first     1       1        2              1            1/6
    first     1       1        2              2           5/36
    """
    rows = []
    for size in _rounds(dice, faces, casts, player):
        pursuit = constant_goals(size.player, size.faces)
        for goal, limits in _goals(size, True):
            for final in _finals(goal, size.faces):
                names = size.player, text_of(goal), text_of(renamed(final)[0]), text_of(final)
                for k in limits if final != goal else ():
                    rows.append((*names, k, to_sympy(pursuit.probability(goal, k, k, final))))
    return _chart("failure", ("player", "goal", "shape", "final", "casts", "probability"), rows)


def probability_table(
    dice: int = 3, faces: int = 6, casts: int = 3, *, player: str | None = None
) -> Table:
    """Return every compiled chance that a round needs, once for each birepresentative.

    An ending that cannot happen has no row.

    >>> probability_table(dice=1, casts=2, player="first").rows[2:]
    (('first', 2, '1', 1, '1', 1/6), ('first', 2, '1', 2, '1', 5/36),
     ('first', 2, '1', 2, '2', 5/36))
    """
    rows = []
    for size in _rounds(dice, faces, casts, player):
        pursuit = constant_goals(size.player, size.faces)
        goals = _goals(size, True)
        work = sum(steps_for(goal, len(limits), len(limits)) for goal, limits in goals)
        check_work(work, MAX_STEPS, f"The table of {size}", "steps")
        for goal, limits in goals:
            finals = _finals(goal, size.faces)
            for k in limits:
                for date, final in [(t, goal) for t in range(1, k)] + [(k, c) for c in finals]:
                    if chance := pursuit.probability(goal, k, date, final):
                        ending = date, text_of(final), to_sympy(chance)
                        rows.append((size.player, k, text_of(goal), *ending))
    return Table(("player", "casts", "goal", "date", "final", "probability"), rows)


def _judges(
    rounds: list[Round], utilities: Mapping[str, Utility] | None, progress: bool
) -> Iterator[tuple[str, str, Judge]]:
    """Yield the player, the utility's name and the judge of each row."""
    if utilities is None:
        utilities = utility_functions.utilities(rounds[0].dice, rounds[0].faces, rounds[0].casts)
    if not isinstance(utilities, Mapping):
        raise RulesError(
            f"utilities maps names to utilities, and {show(utilities)} does not.",
            "Write utilities={'tokens': transfer(3, 6)}.",
        )
    with Progress("judging", len(rounds) * len(utilities), "rows", progress) as bar:
        for size in rounds:
            for name, utility in utilities.items():
                yield size.player, name, judge_of(size, utility)
                bar.advance()


def _marked(scaled: Any) -> Any:
    return UNDEFINED if scaled is None else scaled


def policy_chart(
    dice: int = 3,
    faces: int = 6,
    casts: int = 3,
    *,
    player: str | None = None,
    pruned: bool = False,
    utilities: Mapping[str, Utility] | None = None,
    progress: bool = True,
) -> Table:
    """Return the policy utilities: a row for each `player` and `utility`, a column for each policy.

    `utilities` maps names to utilities, and defaults to the paper's list. A cell whose scale is
    0/0 holds "undefined".

    >>> chart = policy_chart(dice=2, faces=3)
    >>> chart.columns
    ('player', 'utility', 'static0', 'dynamic0', 'static1', 'dynamic1',
     'static0+s', 'dynamic0+s', 'static1+s', 'dynamic1+s')
    >>> chart.rows[0]
    ('first', 'delta:21', 1, 1, 1, 1, 1, 1, 1, 1)
    """
    pruned = read_switch(pruned, "pruned")
    rows = [
        (who, name, *(_marked(judge.policy_utility(policy, pruned)) for policy in POLICIES))
        for who, name, judge in _judges(_rounds(dice, faces, casts, player), utilities, progress)
    ]
    return _chart("policies", ("player", "utility", *_POLICY_NAMES), rows, labels=["utility"])


def strategy_table(
    dice: int = 3,
    faces: int = 6,
    casts: int = 3,
    *,
    player: str | None = None,
    pruned: bool = False,
    utilities: Mapping[str, Utility] | None = None,
    progress: bool = True,
) -> Table:
    """Return the expected utilities that `policy_chart` scales, after those of its two ends.

    >>> face = {"face": lambda date, combination: combination[0]}
    >>> table = strategy_table(dice=1, casts=2, player="first", utilities=face)
    >>> table["random"], table["best"], table["static0"]
    ((7/2,), (17/4,), (47/12,))
    """
    pruned = read_switch(pruned, "pruned")
    rows = []
    for who, name, judge in _judges(_rounds(dice, faces, casts, player), utilities, progress):
        values = judge.random, judge.best, *(judge.value(policy, pruned) for policy in POLICIES)
        rows.append((who, name, *map(as_result, values)))
    columns = ("player", "utility", "random", "best", *_POLICY_NAMES)
    return _chart("policies", columns, rows, labels=["utility"])


def serendipity_chart(
    dice: int = 3,
    faces: int = 6,
    casts: int = 3,
    *,
    player: str | None = None,
    pruned: bool = False,
    utilities: Mapping[str, Utility] | None = None,
    progress: bool = True,
) -> Table:
    """Return the `gain` in policy utility that serendipity brings, from the least to the greatest.

    The arguments are those of `policy_chart`. Gains that are "undefined" come last.

    >>> serendipity_chart(dice=2, faces=3).columns
    ('gain', 'player', 'utility', 'horizon', 'dynamism', 'fuzzy')
    """
    pruned = read_switch(pruned, "pruned")
    rows = [
        (gain, who, name, policy.horizon, policy.dynamism, judge.is_fuzzy(pruned))
        for who, name, judge in _judges(_rounds(dice, faces, casts, player), utilities, progress)
        for policy, gain in judge.gains(pruned).items()
    ]
    try:
        rows.sort(key=lambda row: (row[0] is None, row[0] or 0))
    except TypeError:
        raise SymbolicError(
            "The gains are formulas, which cannot be put in order.",
            "Put numbers in for the symbols, or use policy_chart.",
        ) from None
    columns = ("gain", "player", "utility", "horizon", "dynamism", "fuzzy")
    marked = [(_marked(gain), *rest) for gain, *rest in rows]
    return _chart("serendipity", columns, marked, labels=["utility"])
