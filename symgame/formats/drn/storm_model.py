"""A game as a model of Storm's, with the property that gives its value.

Storm has one chooser, no factors and no payoffs. So seats are unfolded, a discount becomes a
chance of stopping, and a payoff becomes the last reward.
"""

from __future__ import annotations

import math
import re
from typing import Any, NamedTuple

from symgame.algorithms.attractors import OUT, OwnedGraph, end_components
from symgame.errors import FormatError
from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import changes_seats
from symgame.numbers.reading import Number, is_infinite, is_symbolic, show
from symgame.rules.specs import CHANCE, CHOICE, END, HIGH, LOW, NATURE

# The states that stand for no node: play is over, with a payoff of 1 or not, or is infinite.
OVER, WON, _GAINING, _LOSING = -2, -3, -4, -5
_AIMS = {HIGH: "max", LOW: "min", NATURE: ""}


class _Branch(NamedTuple):
    chance: Number
    reward: Number
    to: int


# Each state's actions, by name.
States = dict[int, dict[Any, list[_Branch]]]


def storm_model(game: SparseGame) -> tuple[States, int, str]:
    """Return Storm's states, the chooser's aim, and the property that gives the game's value.

    Each node of `game` is a pair of a node and a seat, as `Seated` makes them.
    """
    aim = _aim(game)
    # What `1 - f(...)` collects depends only on the seat, so it can wait for the payoff.
    shift = int(all(a == changes_seats(b) and b in (1, -1) for a, b in game.affines))
    states = _unfold(game, shift)
    question = _question(game, states, aim, shift)
    means = (mean_reward(steps) for actions in states.values() for steps in actions.values())
    if question.endswith('"end"]') and all(mean == 0 for mean in means):
        states[OVER] = {0: [_Branch(1, 1, OVER)]}  # never earned; Storm drops a model of zeros
    return states, aim, question


def _aim(game: SparseGame) -> int:
    """Return what the only chooser wants of the start's value, or `NATURE` if there is none."""
    choices: dict[int, int] = {}
    for node, (_, seat) in enumerate(game.nodes):
        spec = game.spec_of(node)
        if spec.kind == CHOICE and len(spec.labels) > 1:
            choices.setdefault(spec.owner * seat, node)
    if len(choices) > 1:
        raise FormatError(
            f"Both players choose, at {game.describe(choices[HIGH])} and at "
            f"{game.describe(choices[LOW])}, and DRN holds only one chooser.",
            "Fix one player's moves with force(game, opponent=strategy), or use save.",
        )
    return next(iter(choices), NATURE)


def _unfold(game: SparseGame, shift: int) -> States:
    def arrive(chance: Number, reward: Number, node: int) -> _Branch:
        spec, seat = game.spec_of(node), game.nodes[node][1]
        if spec.kind != END:
            return _Branch(chance, reward, node)
        payoff = seat * spec.payoff + shift * (seat < 0)
        if is_infinite(payoff):
            return _Branch(chance, reward, _GAINING if payoff > 0 else _LOSING)
        return _Branch(chance, reward + payoff, WON if payoff == 1 else OVER)

    def cross(node: int, edge: int, chance: Number, earned: Number) -> list[_Branch]:
        reward, factor = game.affines[game.affine[edge]]
        size = -factor if changes_seats(factor) else factor
        if _sign(size - 1) == 1:
            raise FormatError(
                f"{game.describe(node)} multiplies what follows by {show(factor)}, "
                "and DRN has no factors beyond 1.",
                "Keep the stake in the state, or use save.",
            )
        earned += 0 if shift else game.nodes[node][1] * reward
        onward = arrive(chance * size, earned, int(game.indices[edge]))
        return [onward] if size == 1 else [onward, _Branch(chance * (1 - size), earned, OVER)]

    def roll(node: int, earned: Number = 0) -> list[_Branch]:
        chances = zip(game.edges(node), game.spec_of(node).chances, strict=True)
        return [step for edge, chance in chances for step in cross(node, edge, chance, earned)]

    def move(node: int, edge: int) -> list[_Branch]:
        first, *rest = steps = cross(node, edge, 1, 0)
        midway = first.to > 0 and game.model.seen(game.nodes[first.to])
        rolls = midway and not rest and game.kind[first.to] == CHANCE
        return roll(first.to, first.reward) if rolls else steps

    def actions(node: int) -> dict[Any, list[_Branch]]:
        if node < 0:
            return {0: [_Branch(1, {_GAINING: 1, _LOSING: -1}.get(node, 0), node)]}
        spec = game.spec_of(node)
        if spec.kind in (CHANCE, END):
            return {0: [arrive(1, 0, node)] if spec.kind == END else roll(node)}
        named = all(
            type(x) in (int, str) and re.fullmatch(r"\w+", show(x).strip("'"), re.ASCII)
            for x in spec.labels
        )
        names = spec.labels if named else range(len(spec.labels))
        return {x: move(node, edge) for x, edge in zip(names, game.edges(node), strict=True)}

    # Storm and read_drn know a label only if some state has it.
    order, states = [0, OVER, WON], States()
    for node in order:
        if node not in states:
            states[node] = actions(node)
            order += [step.to for steps in states[node].values() for step in steps]
    return states


def mean_reward(steps: list[_Branch]) -> Number:
    """Return what an action earns: Storm has no rewards on outcomes."""
    return sum(step.chance * step.reward for step in steps if step.reward != 0)


def _sign(number: Number) -> int | None:
    if not is_symbolic(number):
        return int(bool(number > 0)) - int(bool(number < 0))
    return 1 if number.is_positive else -1 if number.is_negative else None


def _loops(states: States, free_only: bool) -> dict[int, list[list[_Branch]]]:
    """Return the actions with which play can go on for ever, at each state that has some."""
    kept = [
        (node, steps)
        for node, actions in states.items()
        for steps in actions.values()
        if node not in (OVER, WON) and not (free_only and any(x.reward != 0 for x in steps))
    ]
    # The graph has a chance node for each action, and after those a choice for each state.
    nodes = dict.fromkeys(node for node, _ in kept)
    choice_of = {node: i for i, node in enumerate(nodes, len(kept))}
    successors = [[choice_of.get(step.to, OUT) for step in steps] for _, steps in kept]
    successors += [[] for _ in nodes]
    for action, (node, _) in enumerate(kept):
        successors[choice_of[node]].append(action)
    graph = OwnedGraph([NATURE] * len(kept) + [HIGH] * len(nodes), successors)
    loops: dict[int, list[list[_Branch]]] = {}
    for component in end_components(graph, graph.all_moves(), (HIGH,)):
        for node, steps in (kept[action] for action in component if action < len(kept)):
            loops.setdefault(node, []).append(steps)
    return loops


def _question(game: SparseGame, states: States, aim: int, shift: int) -> str:
    """Return the property that treats endless play as the game does."""

    def endless(node: int) -> Number:
        seat = game.nodes[node][1]
        return seat * game.spec_of(node).endless + shift * (seat < 0)

    def asking(sign: int, until: str) -> str:
        name = 'R{"reward"}' if sign > 0 else '-R{"cost"}'
        return f"{name}{_AIMS[sign * aim]}=? [{until}]"

    every = [(n, step) for n in states for steps in states[n].values() for step in steps]
    loops = _loops(states, free_only=False)
    stalls = {endless(node) for node in _loops(states, free_only=True)} if loops else set()
    drifts = {_sign(x.reward) for actions in loops.values() for steps in actions for x in steps}
    infinite = {endless(node) for node in loops if node >= 0 and is_infinite(endless(node))}
    even = len({endless(node) for node in loops if node >= 0}) < 2 or drifts == {0}
    if even and stalls <= {0} and not infinite:
        if all(step.reward == (step.to == WON != node) for node, step in every):
            return f'P{_AIMS[aim]}=? [F "win"]'
        signs = {_sign(step.reward) for _, step in every} - {0}
        if stalls and signs in ({1}, {-1}):
            return asking(1 if signs == {1} else -1, "C")
    for sign in (1, -1):
        if even and drifts <= {0, sign} and all(x == sign * math.inf for x in stalls | infinite):
            return asking(sign, 'F "end"')
    stuck = [node for node in loops if node >= 0]
    raise FormatError(
        f"Play can go on for ever at {game.describe(min(stuck))}, "
        "and no property of Storm's values that as this game does."
        if stuck
        else "The game pays both oo and -oo, which no property of Storm's does.",
        "Discount the game, cut it off with with_horizon, or use save.",
    )
