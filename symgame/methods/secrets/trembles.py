"""What each move is worth, given what its chooser has seen, even where nobody means play to come.

The other side is taken to make each move that it does not play with a tiny chance t. A history then
weighs c * t**k, and as t goes to 0 only those with the fewest slips k count.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from symgame.methods.secrets.sequence_form import Mixes
from symgame.models.secrets.subgames import ONE, Mix, Subgame

_TIE_BREAK = ONE / 2**20  # the t that decides between moves that tie in the limit
_ROUNDS = 4


class Reply(NamedTuple):
    """One side's play against the other's."""

    worths: list[Any]  # of each sequence, given that the side has come to its information set
    mixes: list[Mix]


def _trembling_plan(
    subgame: Subgame, side: int, mixes: Sequence[Mix]
) -> list[tuple[int, Any, Any]]:
    """Return for each of a side's sequences its slips k, its c, and its weight at `_TIE_BREAK`."""
    plan = [(0, ONE, ONE)] * subgame.sizes[side]
    for infoset, mix in zip(subgame.sets[side], mixes, strict=True):
        slips, weight, shaken = plan[infoset.parent]
        for move, p in zip(infoset.moves, mix, strict=True):
            share = shaken * (p + _TIE_BREAK) / (1 + len(mix) * _TIE_BREAK)
            plan[move] = (slips, weight * p, share) if p != 0 else (slips + 1, weight, share)
    return plan


def next_chances(subgame: Subgame, side: int, other: Sequence[Mix]) -> list[dict[int, Any]]:
    """Return for each of a side's sequences the chance of what it meets next, as `reply` has it.

    That is the index of a leaf, or `~index` of one of its own information sets.
    """
    plan = _trembling_plan(subgame, 1 - side, other)
    ways: list[dict[int, tuple[int, Any]]] = [{} for _ in range(subgame.sizes[side])]
    for index, leaf in enumerate(subgame.leaves):
        slips, weight, _ = plan[leaf[1 - side]]
        ways[leaf[side]][index] = slips, weight * leaf[2]

    def mass(sequence: int) -> tuple[int, Any]:
        fewest = min(slips for slips, _ in ways[sequence].values())
        return fewest, sum(x for slips, x in ways[sequence].values() if slips == fewest)

    for index, infoset in reversed(list(enumerate(subgame.sets[side]))):
        ways[infoset.parent][~index] = mass(infoset.first)  # each of its moves has the same
    return [
        {key: x / total for key, (slips, x) in out.items() if slips == fewest}
        for out, (fewest, total) in zip(ways, map(mass, range(len(ways))), strict=True)
    ]


def reply(
    subgame: Subgame,
    payoffs: Sequence[Any],
    side: int,
    other: Sequence[Mix],
    given: Sequence[Mix] | None = None,
) -> Reply:
    """Return a side's best reply to a trembling opponent, or the worths of its `given` mixes."""
    plan = _trembling_plan(subgame, 1 - side, other)
    size = subgame.sizes[side]
    fewest, masses, values, ties = [len(plan)] * size, [0] * size, [0] * size, [0] * size

    def add(sequence: int, slips: int, mass: Any, value: Any) -> None:
        if slips < fewest[sequence]:
            fewest[sequence], masses[sequence], values[sequence] = slips, mass, value
        elif slips == fewest[sequence]:
            masses[sequence] += mass
            values[sequence] += value

    for leaf, payoff in zip(subgame.leaves, payoffs, strict=True):
        slips, weight, shaken = plan[leaf[1 - side]]
        add(leaf[side], slips, weight * leaf[2], weight * payoff)
        if given is None:
            ties[leaf[side]] += shaken * payoff
    mixes = list(given or [()] * len(subgame.sets[side]))
    for index, (_, options, parent, first) in reversed(list(enumerate(subgame.sets[side]))):
        moves = range(first, first + len(options))
        if given is None:
            best = (min if side else max)(moves, key=lambda move: (values[move], ties[move]))
            mixes[index] = [ONE * (move == best) for move in moves]
            ties[parent] += ties[best]
        value = sum(p * values[move] for move, p in zip(moves, mixes[index], strict=True))
        add(parent, fewest[first], masses[first], value)
    return Reply([value / mass for value, mass in zip(values, masses, strict=True)], mixes)


def complete(subgame: Subgame, payoffs: Sequence[Any], mixes: Mixes) -> tuple[Reply, Reply]:
    """Give each side a best reply where its own play never comes, and value every move.

    Where neither side's play comes, each one's reply depends on the other's. They start from
    random play there, and take a few turns at replying.
    """
    full = [
        [mix or [ONE / len(s.options)] * len(s.options) for s, mix in zip(*pair, strict=True)]
        for pair in zip(subgame.sets, mixes, strict=True)
    ]
    worths: list[Any] = [None, None]
    for turn in range(2 * _ROUNDS):
        side = turn % 2
        worths[side], best = reply(subgame, payoffs, side, full[1 - side])
        before, full[side] = full[side], [a or b for a, b in zip(mixes[side], best, strict=True)]
        if turn and before == full[side]:
            break
    else:  # the second side has moved on since the first's moves were valued
        worths[0] = reply(subgame, payoffs, 0, full[1]).worths
    return Reply(worths[0], full[0]), Reply(worths[1], full[1])


def pair_values(
    subgame: Subgame, payoffs: Sequence[Any], replies: Sequence[Reply], numbers: Sequence[int]
) -> list[list[Any]]:
    """Return the worth of each pair of moves at two information sets that hold one `together`."""
    # For each side's sequences from there on: the move that they begin with, and their chance.
    plans: list[dict[int, tuple[int, Any]]] = []
    for sets, (_, mixes), number in zip(subgame.sets, replies, numbers, strict=True):
        plan = {move: (i, ONE) for i, move in enumerate(sets[number].moves)}
        for infoset, mix in zip(sets, mixes, strict=True):
            if infoset.parent in plan:
                i, reach = plan[infoset.parent]
                plan.update((m, (i, reach * p)) for m, p in zip(infoset.moves, mix, strict=True))
        plans.append(plan)
    height, width = (len(subgame.sets[side][numbers[side]].options) for side in (0, 1))
    cells = [[[0, 0] for _ in range(width)] for _ in range(height)]
    for (first, second, chance, *_), payoff in zip(subgame.leaves, payoffs, strict=True):
        if first in plans[0] and second in plans[1]:
            (i, x), (j, y) = plans[0][first], plans[1][second]
            cells[i][j][0] += x * y * payoff
            cells[i][j][1] += x * y * chance
    return [[total / mass for total, mass in row] for row in cells]
