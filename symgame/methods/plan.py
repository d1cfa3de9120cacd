"""Which method solves which game, and what each cannot be asked.

To add a method, write a package whose function returns `Answers`, and give it a row in `METHODS`.
A row with a title is a column of `docs/combinations.md`, which `docs/combinations.py` writes.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from symgame.errors import SymbolicError, SymgameError
from symgame.exploring.explorer import explore_sparse, explore_within
from symgame.exploring.shared_calls import has_wide_calls
from symgame.exploring.tested_symbols import refuse_counting, refuse_symbol_tests
from symgame.methods.answers import FREE, Answers, Question, Survey
from symgame.methods.average.answers import solve_average
from symgame.methods.bounded.answers import solve_bounded
from symgame.methods.bounded.cutoff import ONLY_FRACTIONS
from symgame.methods.bounded.following import NO_BOUND
from symgame.methods.nash.extreme import solve_if_unique
from symgame.methods.nash.scored import solve_scored
from symgame.methods.players.answers import solve_players
from symgame.methods.ranges.answers import solve_range
from symgame.methods.recursion.answers import solve_recursion
from symgame.methods.recursion.suiting import is_recursion
from symgame.methods.secrets.equilibrium import solve_equilibrium
from symgame.methods.secrets.given import solve_given
from symgame.methods.shared.answers import solve_shared
from symgame.methods.table.answers import solve_table
from symgame.methods.total.answers import NodeAnswers, solve_total
from symgame.models.model import Model, Wrapper
from symgame.models.played import Played, on_trial
from symgame.models.replay import RulesModel
from symgame.rules.refusals import (
    ONE_NUMBER,
    ONLY_THE_MEAN,
    OVER_WITH_ASSUME,
    SECRETS,
    SEVERAL_PLAYERS,
    SUMS,
    Refusal,
    for_secrets,
    refuse_secrets,
)

SMALL = 4_000  # edges of a game in floats that is solved as a graph, which is more precise


@dataclass(frozen=True)
class Method:
    """A row of the table. `refuses` is by the name of a call, or of a keyword of `solve`.

    `meets` has the refusals that are left to the code that meets such a game, node by node.
    """

    name: str
    takes: Callable[[Question, Survey], bool]
    solve: Callable[[Question, Survey], Answers | Survey]
    title: str = ""  # as messages name such games
    refuses: Mapping[str, Refusal] = field(default_factory=dict)
    meets: Mapping[str, Refusal] = field(default_factory=dict)

    def require(self, call: str, name: str = "") -> None:
        """Refuse a call that has no meaning for this kind of game; perhaps under another `name`."""
        if refusal := self.refuses.get(call):
            error = SymbolicError if self.name == "range" or call == "over" else SymgameError
            raise refusal.error(name or call, self.title, error)


def _explore(question: Question, survey: Survey) -> Survey:
    """List the graph. Given strategies stop at the first secret, of which they are shown none."""

    def listing(model: Model) -> Survey:
        if isinstance(model, Played):
            refuse_counting(model, question.over)
        if _may_be_a_table(question) and not survey.needs_graph:
            graph = explore_within(model, question.options.for_listing())
        else:
            graph = explore_sparse(model, question.options)
        if graph is None:
            has_seats = isinstance(model, Played) and model.is_seated
            return replace(survey, is_large=True, is_too_large_to_list=True, has_seats=has_seats)
        return Survey(graph, has_secrets=graph.has_secrets)

    return on_trial(question.played(survey), listing) or replace(survey, has_secrets=True)


def _may_be_a_table(question: Question) -> bool:
    """Tell whether floats are asked for the total of rules, perhaps played or transformed."""
    model = question.model
    while isinstance(model, Wrapper):
        model = model.inner
    return type(model) is RulesModel and not (model.exact or model.players or question.average)


_FOR_AVERAGES = {
    "over": Refusal(
        "gains have no regions",
        "evaluate(game, strategy, average=True) gives a strategy's formula, and "
        "sweep(..., average=True) gives best play on a grid of numbers.",
    ),
    "distribution of the payoff": Refusal(
        "the total has no end",
        "long_run() gives the share of steps at each position. For the total of n steps, "
        "use evaluate(with_horizon(game, n), solution.strategy).distribution().",
    ),
}
_BY_REGION = Refusal(
    "the best moves change along it",
    "Each of its regions has a strategy and best moves of its own, as in "
    "solution.regions[0].strategy; evaluate(game, that strategy) analyses it further.",
)
_NO_VALUE = "a hidden position has no value of its own"
_FOR_SECRETS = {
    "over": Refusal("mixes have no regions", "Use sweep for a grid of numbers."),
    "average=True": Refusal("that needs one chooser who sees all", "Discount the game instead."),
    "rule_of_thumb": Refusal("a rule does not mix", "Price yours with solve(game, opponent=rule)."),
    "differences": Refusal(
        "moves that tie must still be mixed rightly", "Plot the two cards side by side."
    ),
    "equations": Refusal(_NO_VALUE, "Use explain, or payoffs at a together."),
    "values": Refusal(_NO_VALUE, "Use table, or look positions up one by one."),
    **dict.fromkeys(
        ["transitions", "long_run"],
        Refusal("play depends on more than the position", "Use visits or distribution."),
    ),
}
_FOR_PLAYERS_WITH_SECRETS = {
    **_FOR_SECRETS,
    "explain": Refusal("it needs one number for each play", "Use moves, mix or table."),
}
_BY_HISTORY = Refusal(
    "its play may depend on all that went before",
    "Use moves; or evaluate(game, yours, opponent=solution.strategy).",
)
_FOR_PLAYERS = {
    "over": Refusal(
        "equilibria have no regions",
        "evaluate(game, strategy) gives a strategy's formulas, and sweep a grid of numbers.",
    ),
    "average=True": Refusal("that needs one payoff", "Discount the game instead."),
    "equations": Refusal("each needs one payoff", "explain(position) gives the terms of one."),
}
_BY_ONE_NUMBER = dict.fromkeys(["with_utility", "prune", "write_drn", "textbook"], ONE_NUMBER)
_ON_GRAPHS = ["force", "prune", "write_drn", "textbook"]
_LISTING = ["symbols", "over", "explore", "rule_of_thumb", "differences", *_ON_GRAPHS]
_TOO_LARGE = Refusal("the game has more than `max_states` nodes", "Pass a larger max_states.")
_FOLLOWING_PLAY = [
    *("simulate", "with_utility", "prune", "distribution of the payoff", "visits", "play"),
    *("transitions", "browse", "write_drn"),
]
_ONLY_A_PART = Refusal(
    "it weighs every decision, and only some are explored",
    "Price a strategy with mistakes, or end the game with with_horizon.",
)
_WHERE_PLAY_GOES = ["distribution of the payoff", "visits", "transitions", "long_run"]
_FOR_BOUNDS = {
    "over": ONLY_FRACTIONS,
    "average=True": Refusal("a range bounds totals", "Discount the game instead."),
    **dict.fromkeys(["rule_of_thumb", "differences"], _ONLY_A_PART),
}

# The first row that takes a game is run.
METHODS = {
    method.name: method
    for method in [
        Method(
            "bounded",
            lambda question, _: question.within is not None,
            solve_bounded,
            "a game solved with within=",
            _FOR_BOUNDS,
            {"symbols": ONLY_FRACTIONS, **dict.fromkeys(_WHERE_PLAY_GOES, NO_BOUND)},
        ),
        Method(
            "equilibria",
            lambda _, survey: survey.has_own_aims,
            solve_if_unique,
            "an equilibrium of aims that are not opposite",
            _FOR_PLAYERS_WITH_SECRETS
            | dict.fromkeys(["mistakes", "payoffs", "browse"], _BY_HISTORY),
            {"force": for_secrets("force"), **_BY_ONE_NUMBER},
        ),
        Method(
            "players with secrets",
            lambda question, survey: survey.has_secrets and bool(question.model.players),
            solve_scored,
            "a game with players= and secrets",
            _FOR_PLAYERS_WITH_SECRETS,
            {"force": for_secrets("force"), **_BY_ONE_NUMBER},
        ),
        Method(
            "given secrets",
            lambda question, survey: survey.has_secrets and question.strategies != FREE,
            solve_given,
            SECRETS,
            _FOR_SECRETS,
        ),
        Method(
            "secrets",
            lambda _, survey: survey.has_secrets,
            solve_equilibrium,
            SECRETS,
            _FOR_SECRETS,
            {call: for_secrets(call) for call in ["with_utility", *_ON_GRAPHS]},
        ),
        Method(
            "table",
            lambda _, survey: survey.is_large,
            solve_table,
            "a game in floats that is too large to list",
            meets=dict.fromkeys(_LISTING, _TOO_LARGE),
        ),
        Method("shared", lambda _, survey: survey.has_wide_calls, solve_shared),
        Method("recursion", lambda _, survey: survey.is_recursion, solve_recursion),
        Method("explore", lambda _, survey: survey.graph is None, _explore),
        Method(
            "players",
            lambda question, _: question.model.players is not None,
            solve_players,
            SEVERAL_PLAYERS,
            _FOR_PLAYERS,
            _BY_ONE_NUMBER,
        ),
        Method(
            "average",
            lambda question, _: question.average,
            solve_average,
            "a game solved with average=True",
            _FOR_AVERAGES,
        ),
        Method(
            "range",
            lambda question, _: question.over is not None,
            solve_range,
            "a solution over a range",
            dict.fromkeys(["strategy", "table", "best", "mix", "differences"], _BY_REGION),
        ),
        Method("total", lambda *_: True, solve_total),
    ]
}


class Column(NamedTuple):
    """A kind of game in the manual's table of what works with what."""

    name: str
    title: str
    refuses: Mapping[str, Refusal]


def columns() -> list[Column]:
    """Return two kinds of rules that several methods take, and then the methods with a title.

    Those that share their refusals share a column. A range is no kind of game, but a row there.
    """
    titled = (row for row in METHODS.values() if row.title and row.name != "range")
    rows = {id(row.refuses): row for row in titled}.values()
    return [
        Column("sums", SUMS, dict.fromkeys(_FOLLOWING_PLAY, ONLY_THE_MEAN)),
        Column("assume", "rules with evidence, and no free choice", {"over": OVER_WITH_ASSUME}),
        *(Column(row.name, row.title, {**row.meets, **row.refuses}) for row in rows),
    ]


def plan(question: Question, survey: Survey) -> Method:
    """Return the method for a game, as far as it is known."""
    method = next(method for method in METHODS.values() if method.takes(question, survey))
    for keyword, is_given in ("over", question.over), ("average=True", question.average):
        if is_given:
            method.require(keyword)
    return method


def answer(question: Question, survey: Survey | None = None) -> Answers:
    """Plan and solve, until a method returns answers and not a fuller survey."""
    found: Answers | Survey = survey or _first_survey(question)
    while isinstance(found, Survey):
        if found.graph is not None:
            refuse_symbol_tests(found.graph, question.over)
        found = plan(question, found).solve(question, found)
    question.model.seal()
    if isinstance(found, NodeAnswers):
        found.parts.model.seal()  # which has any strategies
    return found


def _first_survey(question: Question) -> Survey:
    """Take a bounded look at plain rules, for which there are methods that list no graph."""
    model, is_total = question.model, question.over is None and not question.average
    if question.within is not None:
        return Survey()
    if question.strategies == FREE:
        refuse_counting(model, question.over)
    if type(model) is not RulesModel or question.strategies != FREE or not is_total:
        return Survey()
    if model.players:
        return Survey()
    if model.exact:
        return Survey(has_wide_calls=has_wide_calls(model), is_recursion=is_recursion(model))
    graph = explore_within(model, question.options, SMALL)
    return Survey(is_large=True) if graph is None else Survey(graph, has_secrets=graph.has_secrets)


def with_secrets(answers: NodeAnswers) -> Answers:
    """Return the same answers, for a look-up that meets a secret where play itself met none."""
    if answers.method not in ("total", "recursion"):
        raise refuse_secrets(
            "A look-up in this solution", "Solve that position as a game of its own."
        )
    question = Question(answers.parts.rules, answers.options, *answers.strategies)
    survey = Survey(answers.graph(), has_secrets=True)
    found = plan(question, survey).solve(question, survey)
    assert not isinstance(found, Survey)
    return found
