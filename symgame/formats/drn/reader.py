"""A question about a DRN model, as a game."""

from __future__ import annotations

from collections.abc import Collection, Container
from functools import cache
from typing import Any

import networkx as nx
import sympy

from symgame.errors import FormatError
from symgame.exploring.game_graph import GameGraph
from symgame.formats.drn.parser import Drn, DrnState
from symgame.formats.lines import FilePath, Lines, reading
from symgame.models.model import Midway
from symgame.numbers.reading import (
    Number,
    is_infinite,
    is_symbolic,
    read_number,
    require_exact,
    show,
    to_sympy,
)
from symgame.rules.specs import CHOICE, MAX, NAMES, Aim, read_aim
from symgame.runtime.memory import sparing_collector
from symgame.runtime.options import MAX_STATES, read_limit
from symgame.solving import solve


def read_drn(
    path: FilePath,
    target: str,
    reward: str | Number | None = None,
    by: Aim = MAX,
    *,
    max_states: int | None = MAX_STATES,
) -> GameGraph:
    """Return a DTMC or an MDP in Storm's explicit format as a game.

    Its value is the chance of reaching a state labelled `target`; or, if `reward` is given,
    what is earned until then: a reward model by name, or a number for each step. As in Storm,
    play that may miss the target has the reward `oo`. A state's node is its number.
    The file may be compressed with gzip or xz.

    >>> import pathlib, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "six.drn")
    >>> _ = path.write_text('''@type: DTMC
    ... @nr_states
    ... 2
    ... @model
    ... state 0 init
    ...     action 0
    ...         0 : 5/6
    ...         1 : 1/6
    ... state 1 six
    ...     action 0
    ...         1 : 1''')
    >>> solve(read_drn(path, "six")).value, solve(read_drn(path, "six", reward=1)).value
    (1, 6)
    >>> folder.cleanup()
    """
    kind, limit = NAMES[CHOICE, read_aim(by)], read_limit(max_states)
    if reward is not None and not isinstance(reward, str):
        reward = require_exact(read_number(reward, "For reward, a name or a number"))
        if is_infinite(reward):
            raise FormatError(f"A step cannot earn {reward}.")
    with reading(path, unpack=True) as lines, sparing_collector():
        drn = Drn(lines, limit)
        start = _start(drn, lines)
        lines.number = drn.section_lines["model"]
        labels = dict.fromkeys(label for state in drn.states for label in state.labels)
        label = _known(target, labels, "label")
        earnings = None if reward is None else _earnings(drn, reward, lines)
        targets = {number for number, state in enumerate(drn.states) if label in state.labels}
        graph = _graph(drn, kind, start, targets, earnings)
    if earnings and any(not is_symbolic(x) and x < 0 for row in earnings for x in row):
        # Losses on a loop would drift to -oo, but a play that misses the target is worth oo.
        nothing: list[list[Number]] = [[0] * len(row) for row in earnings]
        missing = solve(_graph(drn, kind, start, targets, nothing), max_states=2 * limit)
        earnings = [row if missing[n] == 0 else nothing[n] for n, row in enumerate(earnings)]
        graph = _graph(drn, kind, start, targets, earnings)
    return graph


def _start(drn: Drn, lines: Lines) -> int:
    labels = dict.fromkeys(label for state in drn.states for label in state.labels)
    label = "init" if "init" in labels else next((x for x in labels if x.lower() == "init"), "")
    starts = [number for number, state in enumerate(drn.states) if label in state.labels]
    if len(starts) == 1:
        return starts[0]
    lines.number = drn.states[starts[1]].line if starts else drn.section_lines["model"]
    raise FormatError(
        "A second state is labelled init." if starts else "No state is labelled init.",
        "A game has one start. Any other state can be looked up by its number.",
    )


def _known(name: object, names: Collection[str], what: str) -> str:
    """Return the file's spelling of a name, which may have been typed in another case."""
    if isinstance(name, str):
        typed = name.strip().strip('"')
        alike = [x for x in names if x == typed] or [x for x in names if x.lower() == typed.lower()]
        if len(alike) == 1:
            return alike[0]
    raise FormatError(
        f"There is no {what} {show(name)}.",
        f"The {what}s are {show(list(names), 600)}." if names else f"The file has no {what}s.",
    )


def _earnings(drn: Drn, reward: Any, lines: Lines) -> list[list[Number]]:
    """Return what each action of each state earns."""
    if not isinstance(reward, str):
        return [[reward] * len(state.actions) for state in drn.states]
    lines.number = drn.section_lines.get("reward_models", lines.number)
    reward = reward or drn.unnamed_reward
    index = drn.reward_names.index(_known(reward, drn.reward_names, "reward model"))
    return [
        [sum(x.rewards[index] for x in (state, action) if x.rewards) for action in state.actions]
        for state in drn.states
    ]


def _moves(state: DrnState) -> list[Any]:
    """Return the names of a state's actions, or their indices if the names do not differ."""
    names = [action.name for action in state.actions]
    moves = [int(x) if x.isascii() and x.isdigit() and len(x) < 20 else x for x in names]
    distinct = len(set(moves)) == len(moves) and "__NOLABEL__" not in moves
    return moves if distinct else list(range(len(moves)))


def _graph(
    drn: Drn, kind: str, start: int, targets: Container[int], earnings: list[list[Number]] | None
) -> GameGraph:
    graph, number = GameGraph(start=start), cache(to_sympy)
    endless, payoff = (number(0), number(1)) if earnings is None else (sympy.oo, number(0))
    kind = "chance" if drn.type == "DTMC" else kind

    def add_edge(source: Any, to: Any, key: Any, order: int, earned: Number, **more: Any) -> None:
        graph.add_edge(
            source, to, key, order=order, reward=number(earned), factor=number(1), **more
        )

    for n in range(len(drn.states)):
        own = {"kind": "end", "payoff": payoff} if n in targets else {"kind": kind}
        graph.add_node(n, **own, state=n, seen=(), endless=endless)
    for n, state in enumerate(drn.states):
        if n in targets:
            continue
        for move_index, (move, action) in enumerate(zip(_moves(state), state.actions, strict=True)):
            roll: Any = n
            earned = 0 if earnings is None else earnings[n][move_index]
            if kind != "chance":
                roll = Midway(n, (move,))
                graph.add_node(roll, kind="chance", state=n, seen=(move,), endless=endless)
                add_edge(n, roll, move, move_index, earned)
                earned = 0
            possible = [(to, chance) for to, chance in action.successors.items() if chance != 0]
            for order, (to, chance) in enumerate(possible):
                add_edge(roll, to, to, order, earned, probability=number(chance))
    nx.freeze(graph)
    return graph
