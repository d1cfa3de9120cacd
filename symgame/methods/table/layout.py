"""The arrays that the kernels of the depth-first solver share."""

from __future__ import annotations

from typing import Any, NamedTuple

# Entries of `TarjanStacks.at`.
PENDING = 0  # the position to enter next, or -1
LOADED = 1  # whether its call is in the source's buffer
DEPTH, PATH_TOP, HELD_TOP, WAITING = 2, 3, 4, 5  # how full `frames`, `path`, `held`, `members` are
ENTERED, EDGES = 6, 7  # how many positions and edges the search has met
WIDEST = 8  # the most nodes in any call
STAGE = 9
FIRST = 10  # the first member of the component that is being solved
SLOTS = 11  # how many slots it takes
SWEEPS, RELAXED = 12, 13  # sweeps over it so far, and over its rows since they were written
DUE = 14  # the sweep at which progress is next judged
LEFT = 15  # members from which play may not be forced out
ROOM = 16  # the length that an array needs
WORK = 17  # words read so far, as a measure of time
NODES_MET = 18
ENTRIES = 19

# Entries of `TarjanStacks.gauges`.
TARGET, CHANGE, LEAST, DISTANCE, MILESTONE, NORM, LARGEST_SIZE, INHERITED = range(8)

# Stages. A component goes through those after the first, in order.
SEARCHING, GATHERING, SCREENING, VALUING, BOUNDING, PROVED, UNPROVED = range(7)

# Why the search returns. After these come the arrays that may need `at[ROOM]` entries.
FINISHED, PAUSED, NEEDS_CALL, NEEDS_HELP = range(4)
TABLE, FRAMES, PATH, HELD, MEMBERS, COMPONENT = range(4, 10)

# Columns of `TarjanStacks.frames`; `TarjanStacks.members` has the first three.
POSITION, BEGIN, NODES, CURSOR, LOW_LINK = range(5)

ENDS = 2  # stands in `Numbers.owner` for a payoff

# What an edge or a choice on a cycle means for endless play. Rewards count net of `endless`.
GAINS, LOSES, TURNS, GROWS, SHRINKS, UNCLEAR, BY_HIGH, BY_LOW = (1 << bit for bit in range(8))


class Numbers(NamedTuple):
    """A source's specs and affine maps as floats."""

    owner: Any
    width: Any
    offset: Any  # of a spec's chances, or its payoff, in `chance`
    chance: Any
    reward: Any
    factor: Any
    traits: Any  # of each affine map


class TarjanStacks(NamedTuple):
    """Tarjan's two stacks, each with its calls: the nodes' specs, then `target, affine` pairs.

    A row of `table` is a value and its error. Until the position is solved, the error is 0 if it
    has not been entered, and else minus its number in preorder, with its index in `members` for
    a value.
    """

    at: Any
    gauges: Any
    table: Any
    frames: Any  # of the positions on the path from the start
    path: Any
    members: Any  # positions that are off the path, in postorder, until their component closes
    held: Any


class Component(NamedTuple):
    """One component. Its slots are the nodes of one call, then its members, then its exits.

    A member's row is its equation under fixed moves: `constant + sum(weight * slot[column])`.
    """

    value: Any
    error: Any
    mark: Any
    pick: Any  # of each node of the call, the edge taken
    mass: Any  # and its weight in the member's value
    row_end: Any
    constant: Any
    scale: Any  # 1 over the size against which the member's changes are measured
    step: Any  # its last change
    column: Any
    weight: Any
