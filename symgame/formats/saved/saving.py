"""`save` and `load`."""

from __future__ import annotations

from collections.abc import Iterator

import networkx as nx

from symgame.errors import FormatError
from symgame.exploring.explorer import explore_sparse
from symgame.exploring.game_graph import GameGraph
from symgame.exploring.sparse_game import SparseGame
from symgame.formats.lines import FilePath, file_name, reading, write_lines
from symgame.formats.saved.bounded_files import bounded_lines, read_bounded
from symgame.formats.saved.envelope import RecordReader
from symgame.formats.saved.graph_files import graph_lines, read_graph
from symgame.formats.saved.matching import require_same_game
from symgame.formats.saved.player_files import player_lines, read_players
from symgame.formats.saved.secret_files import (
    equilibrium_lines,
    read_equilibrium,
    read_secrets,
    secret_lines,
)
from symgame.formats.saved.solution_files import MAX_DIGITS, read_solution, solution_lines
from symgame.formats.saved.table_files import is_table, read_table, write_table
from symgame.methods.answers import Answers
from symgame.methods.bounded.answers import BoundedAnswers
from symgame.methods.nash.extreme import ExtremeAnswers
from symgame.methods.nash.scored import ScoredAnswers
from symgame.methods.plan import METHODS
from symgame.methods.players.answers import PlayerAnswers
from symgame.methods.secrets.answers import SecretAnswers
from symgame.methods.table.answers import TableAnswers
from symgame.methods.table.listing import table_from_result
from symgame.methods.total.answers import NodeAnswers
from symgame.models.any_game import model_of
from symgame.models.model import Game
from symgame.models.replay import RulesModel
from symgame.numbers.counts import read_whole
from symgame.numbers.reading import show
from symgame.rules.specs import TURN_BASED
from symgame.runtime.memory import sparing_collector
from symgame.runtime.options import MAX_STATES, Options
from symgame.runtime.tracebacks import short_traceback
from symgame.solution import Solution

_MOST_AS_TEXT = 10_000_000  # nodes, which take some ten minutes and 2 GB


@short_traceback
def save(
    solution_or_graph: Solution | nx.DiGraph,
    path: FilePath,
    *,
    table: bool = False,
    max_digits: int = MAX_DIGITS,
) -> None:
    """Write a solution or a graph to a file, exactly.

    Whatever goes wrong, a file that is already there stays whole. `max_digits` limits the
    length of all a solution's fractions together. A float solution that is too large to list, or
    any with `table=True`, is written as a compact binary table, which is loaded beside its rules.

    >>> import pathlib, tempfile
    >>> from symgame import games, solve
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "pig.symgame")
    >>> save(solve(games.pig(goal=2)), path)
    >>> path.read_text().count('"6/7"')
    1
    >>> folder.cleanup()
    """
    if not isinstance(max_digits, int | float):  # a float may be infinite
        max_digits = read_whole(max_digits, "max_digits", error=FormatError)
    answers = solution_or_graph._answers if isinstance(solution_or_graph, Solution) else None
    if answers is not None and (refusal := METHODS[answers.method].refuses.get("save")):
        raise refusal.error("save", METHODS[answers.method].title, FormatError)
    try:
        with sparing_collector():
            if table or _is_too_large(answers):
                _save_table(answers, path)
            elif answers is not None:
                with answers.lock:
                    write_lines(path, _lines_of(answers, max_digits))
            elif isinstance(solution_or_graph, nx.Graph):
                write_lines(path, graph_lines(solution_or_graph))
            else:
                raise FormatError(
                    f"{show(solution_or_graph)} is neither a solution nor a graph.",
                    "Write save(solve(game), path) or save(explore(game), path).",
                )
    except RecursionError:
        raise FormatError("A state or a move is nested too deeply to be saved.") from None


def _lines_of(answers: Answers, max_digits: int) -> Iterator[str]:
    match answers:
        case SecretAnswers() | ScoredAnswers():
            return secret_lines(answers, max_digits)
        case ExtremeAnswers():
            return equilibrium_lines(answers)
        case BoundedAnswers():
            return bounded_lines(answers)
        case PlayerAnswers():
            return player_lines(answers)
    assert isinstance(answers, NodeAnswers)
    return solution_lines(answers, max_digits)


def _is_too_large(answers: Answers | None) -> bool:
    return (
        isinstance(answers, TableAnswers)
        and answers.is_plain
        and not answers.has_graph_within(_MOST_AS_TEXT)
    )


def _save_table(answers: Answers | None, path: FilePath) -> None:
    if isinstance(answers, TableAnswers) and answers.is_plain:
        return write_table(path, answers.start, answers.table, answers.options, answers.fingerprint)
    if type(answers) is not NodeAnswers or not _fits_a_table(answers.graph()):
        raise FormatError(
            "table=True takes what solve(..., exact=False) gives for rules, with no opponent, "
            "transform, sum of calls, assume, secret, players= or average=True.",
            "Leave table=True out.",
        )
    write_table(path, answers.start, table_from_result(answers.main), answers.options)


def _fits_a_table(game: SparseGame) -> bool:
    is_plain = all(spec.kind in TURN_BASED and not spec.written for spec in game.specs)
    return is_plain and type(game.model) is RulesModel and not (game.model.exact or game.evidence)


def load(
    path: FilePath,
    game: Game | None = None,
    *,
    max_states: int | None = MAX_STATES,
    progress: bool = True,
) -> Solution | GameGraph:
    """Return the solution or the graph that `save` wrote. No code in the file is run.

    A loaded solution matches positions by name and arguments, and knows only those in the
    file. Its values are as stored: `verify()` proves them. A table needs its `game`, and is
    refused if those rules give other values. Any other file is compared with `game`, if given.

    >>> import pathlib, tempfile
    >>> from symgame import games, solve
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "pig.symgame")
    >>> save(solve(games.pig(goal=10)), path)
    >>> best = load(path)
    >>> best.value, best.best(games.pig(0, 0, 4)), best.verify()
    (7776/10961, ('roll',), True)
    >>> folder.cleanup()
    """
    options = Options.read(max_states, progress)
    if is_table(path):
        if type(model := None if game is None else model_of(game, exact=False)) is not RulesModel:
            raise FormatError(
                f"{file_name(path)} is a table of positions, which holds no rules.",
                "Give the call of the rules that was solved, as in load(path, game=pig(goal=100)).",
            )
        return Solution(read_table(path, model, options))
    loaded = _load_text(path, options)
    if game is not None:
        if isinstance(loaded, Solution):
            answers = loaded._answers
            saved = answers.held_graph() if isinstance(answers, BoundedAnswers) else answers.graph()
        else:
            saved = explore_sparse(model_of(loaded), options)
        require_same_game(saved, model_of(game, saved.model.exact))
    return loaded


def _load_text(path: FilePath, options: Options) -> Solution | GameGraph:
    with reading(path) as lines, sparing_collector():
        try:
            records = RecordReader(lines, options.max_states)
            match records.header:
                case {"holds": "graph"}:
                    return read_graph(records)
                case {"holds": "secrets", "numbers": "exact" | "float"}:
                    return Solution(read_secrets(records, options))
                case {"holds": "equilibrium", "numbers": "exact" | "float"}:
                    return Solution(read_equilibrium(records, options))
                case {"holds": "solution", "numbers": "exact" | "float" | "formula" | "pieces"}:
                    return Solution(read_solution(records, options))
                case {"holds": "players", "numbers": "exact" | "float" | "formula"}:
                    return Solution(read_players(records, options))
                case {"holds": "bounds", "numbers": "exact" | "float"}:
                    return Solution(read_bounded(records, options))
                case {"holds": "average", "numbers": "exact" | "float" | "formula"}:
                    return Solution(read_solution(records, options))
            raise FormatError("The header does not say what the file holds.")
        except RecursionError:
            raise FormatError("The line is nested too deeply.") from None
