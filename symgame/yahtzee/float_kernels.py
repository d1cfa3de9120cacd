"""Kernels that solve Yahtzee turns by backward induction in floats, `LANES` at a time (SIMD).

The lanes are turns with the same legal moves and different values: other upper subtotals, or
other scores. Arrays of lanes are flat, and the tables here hold offsets into them. A `slot` is an
entry's index among those that one anchor allows. `turns` has the recursion in plain NumPy.
"""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from symgame import dice
from symgame.native.jit import in_plain_python
from symgame.native.lanes import LANES, at_least, every, larger, load, store, zeros
from symgame.yahtzee.boxes import BOXES
from symgame.yahtzee.reading import DICE, REROLLS
from symgame.yahtzee.turns import (
    FIRST,
    KEEP_INDEX,
    KEEPS,
    ONE_FEWER,
    ONE_MORE,
    ROLLS,
    TIE,
    average,
    keeps_from,
    maximise,
)

if TYPE_CHECKING:
    from symgame.yahtzee.anchors import AnchorGraph


def _padded(rows: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Return the length of each row of keeps, and their offsets in one array."""
    offsets = np.zeros((len(rows), max(map(len, rows))), dtype=np.uint16)
    for padded, row in zip(offsets, rows, strict=True):
        padded[: len(row)] = row
    return np.array([len(row) for row in rows], dtype=np.uint8), offsets * LANES


N_KEEPS, N_ROLLS, FIRST_ROLL = len(KEEPS), len(ROLLS), FIRST[DICE]
_ONE_MORE = ONE_MORE.astype(np.uint16) * LANES
# Each keep but the empty one, followed by those with one die fewer. Smaller keeps come first, and
# rows of one length stand together, which lets the processor predict where they end.
N_FEWER, FEWER = _padded(
    sorted(
        ([keep, *sorted(set(fewer))] for keep, fewer in enumerate(chain(*ONE_FEWER), start=1)),
        key=lambda row: (len(KEEPS[row[0]]), len(row)),
    )
)
_N_KEPT, _KEPT = _padded([[KEEP_INDEX[keep] for keep in keeps_from(roll)] for roll in ROLLS])
_ORDINARY_ROLL = ROLLS.index((1, 2, 3, 4, 5))
_THROWS = float(6**DICE)
# How many of those throws show each roll.
WAYS = np.array([dice(DICE)._weights[roll] for roll in ROLLS], np.int64)
_WAYS = WAYS.astype(float)


class Scratch(NamedTuple):
    """One thread's working memory, since kernels allocate nothing."""

    work: np.ndarray  # lanes by keep: its value
    worth: np.ndarray  # lanes by used entry: its value
    chances: np.ndarray  # lanes by used entry: the chance that it is made
    keeps: np.ndarray  # lanes by rerolls left and keep: its value
    bests: np.ndarray  # lanes by rerolls left and roll: its value
    ahead: np.ndarray  # [used entry]: the window of leads that it leads to
    used: np.ndarray  # the entries that an anchor allows
    slot_of: np.ndarray  # [entry]: its index in `used`, or -1
    counts: np.ndarray  # [roll]: how many options it has
    options: np.ndarray  # [roll, option]: an index in `used`, times `LANES`
    exact_work: np.ndarray  # [keep, limb]
    exact_worth: np.ndarray  # [used entry, limb]
    best_keep: np.ndarray  # [keep]: the best keep from its dice


def new_scratch(entries: int, limbs: int) -> Scratch:
    """Return working memory for rules with so many entries, and integers of so many limbs."""
    turn = (REROLLS + 1) * N_KEEPS
    return Scratch(
        work=zeros(N_KEEPS),
        worth=zeros(entries),
        chances=zeros(entries),
        keeps=zeros(turn),
        bests=zeros(turn),
        ahead=np.zeros((entries, 3), np.int64),
        used=np.zeros(entries, np.int64),
        slot_of=np.zeros(entries, np.int64),
        counts=np.zeros(N_ROLLS, np.int64),
        options=np.zeros((N_ROLLS, len(BOXES)), np.uint16),
        exact_work=np.zeros((N_KEEPS, limbs), np.int64),
        exact_worth=np.zeros((entries, limbs), np.int64),
        best_keep=np.zeros(N_KEEPS, np.int64),
    )


def list_options(
    graph: AnchorGraph, scratch: Scratch, lower: int, upper: int
) -> tuple[np.ndarray, int]:
    """Fill in an anchor's `options`; return the entries that it allows, and its open boxes' count.

    Where a joker rule leaves a roll fewer options than that, its first one fills the row.
    """
    boxes, n_entries, width = graph.upper_open.shape[1], graph.gain.shape[1], 0
    for box in range(boxes):
        width += graph.upper_open[upper, box] and graph.offer[lower, 0, _ORDINARY_ROLL, box] >= 0
    counts, options = scratch.counts, scratch.options
    used, slot_of, found = scratch.used, scratch.slot_of, 0
    for entry in range(n_entries):
        slot_of[entry] = -1
    for roll in range(N_ROLLS):
        own_open, count = 1 if graph.upper_open[upper, graph.own_box[roll]] else 0, 0
        for box in range(boxes):
            entry = graph.offer[lower, own_open, roll, box]
            if entry >= 0 and graph.upper_open[upper, box]:
                if slot_of[entry] < 0:
                    slot_of[entry], used[found] = found, entry
                    found += 1
                options[roll, count] = slot_of[entry] * LANES
                count += 1
        counts[roll] = count
        for option in range(count, width):
            options[roll, option] = options[roll, 0]
    return used[:found], width


def _choose_boxes(work: np.ndarray, worth: np.ndarray, options: np.ndarray, width: int) -> None:
    for roll in range(N_ROLLS):
        best = load(worth, options[roll, 0])
        for option in range(1, width):
            best = larger(best, load(worth, options[roll, option]))
        store(work, (FIRST_ROLL + roll) * LANES, best)


def _average(work: np.ndarray) -> None:
    for step in range(FIRST_ROLL):
        keep = FIRST_ROLL - 1 - step
        low = load(work, _ONE_MORE[keep, 0]) + load(work, _ONE_MORE[keep, 1])
        middle = load(work, _ONE_MORE[keep, 2]) + load(work, _ONE_MORE[keep, 3])
        high = load(work, _ONE_MORE[keep, 4]) + load(work, _ONE_MORE[keep, 5])
        store(work, keep * LANES, (low + middle + high) / every(6.0))


def _maximise(work: np.ndarray) -> None:
    for row in range(N_KEEPS - 1):
        best = load(work, FEWER[row, 0])
        # The compiler unrolls a loop of fixed length.
        for column in range(1, DICE + 1):
            best = larger(best, load(work, FEWER[row, column]))
            if column + 1 == N_FEWER[row]:
                break
        store(work, FEWER[row, 0], best)


def _solve_turn_in_numpy(work: Any, worth: Any, options: Any, width: int) -> None:
    """Do the arithmetic of `_solve_turn` in the same order, for all keeps of a size at once."""
    values, entries = np.reshape(work, (-1, LANES)), np.reshape(worth, (-1, LANES))
    values[FIRST_ROLL:] = entries.take(np.transpose(options)[:width] // LANES, axis=0).max(axis=0)
    for _ in range(REROLLS):
        average(values)
        maximise(values)
    values[0] = np.add.accumulate(_WAYS[:, None] * values[FIRST_ROLL:])[-1] / _THROWS


@in_plain_python(_solve_turn_in_numpy)
def _solve_turn(work: np.ndarray, worth: np.ndarray, options: np.ndarray, width: int) -> None:
    """Leave the value of the turn in the first lanes of `work`, given each entry's `worth`."""
    _choose_boxes(work, worth, options, width)
    for _ in range(REROLLS):
        _average(work)
        _maximise(work)
    total = every(0.0)
    for roll in range(N_ROLLS):
        total = total + every(_WAYS[roll]) * load(work, (FIRST_ROLL + roll) * LANES)
    store(work, 0, total / every(_THROWS))


def _look_up_points(
    worth: np.ndarray,
    graph: AnchorGraph,
    values: np.ndarray,
    used: np.ndarray,
    lower: int,
    uppers: range,
) -> None:
    """Fill in the expected points of each entry, with a lane for each of `uppers`."""
    for slot in range(len(used)):
        entry = used[slot]
        row = graph.next_lower[lower, entry] * len(graph.gain)
        for lane in range(LANES):
            upper = min(uppers.start + lane, uppers.stop - 1)
            future = values[row + graph.next_upper[upper, entry]]
            worth[slot * LANES + lane] = graph.gain[upper, entry] + future


def expected_points(
    groups: np.ndarray, graph: AnchorGraph, scratch: Scratch, values: np.ndarray
) -> None:
    """Fill in the `values` of some groups of anchors from those of the stage after them."""
    work, worth, options = scratch.work, scratch.worth, scratch.options
    for group in range(len(groups)):
        lower, first, end = groups[group, 0], groups[group, 1], groups[group, 2]
        used, width = list_options(graph, scratch, lower, first)
        for block in range(first, end, LANES):
            uppers = range(block, min(block + LANES, end))
            _look_up_points(worth, graph, values, used, lower, uppers)
            _solve_turn(work, worth, options, width)
            for upper in uppers:
                values[lower * len(graph.gain) + upper] = work[upper - block]


def _follow_turn(scratch: Scratch, width: int) -> None:
    """Add the chance of each entry under best play, which picks evenly among tied moves."""
    work, worth, chances = scratch.work, scratch.worth, scratch.chances
    counts, options, size = scratch.counts, scratch.options, N_KEEPS * LANES
    _choose_boxes(work, worth, options, width)
    for left in range(REROLLS + 1):
        kept, best = scratch.keeps[left * size :], scratch.bests[left * size :]
        if left:
            _average(work)
            for offset in range(FIRST_ROLL * LANES):
                kept[offset] = work[offset]
            _maximise(work)
        for offset in range(FIRST_ROLL * LANES, size):
            best[offset] = work[offset]
    # From here on `work` holds the chance of having each keep or roll.
    for keep in range(N_KEEPS):
        store(work, keep * LANES, every(0.0 if keep else 1.0))
    for left in range(REROLLS, -1, -1):
        for keep in range(FIRST_ROLL):
            share = load(work, keep * LANES) / every(6.0)
            store(work, keep * LANES, every(0.0))
            for face in range(6):
                store(work, _ONE_MORE[keep, face], load(work, _ONE_MORE[keep, face]) + share)
        kept, best = scratch.keeps[left * size :], scratch.bests[left * size :]
        for roll in range(N_ROLLS):
            offset = (FIRST_ROLL + roll) * LANES
            boxes = range(counts[roll])
            rerolls = range(_N_KEPT[roll] if left else 0)
            enough, tied = load(best, offset) - every(TIE), every(0.0)
            for option in boxes:
                tied = tied + at_least(load(worth, options[roll, option]), enough)
            for option in rerolls:
                tied = tied + at_least(load(kept, _KEPT[roll, option]), enough)
            share = load(work, offset) / tied
            store(work, offset, every(0.0))
            for option in boxes:
                box = options[roll, option]
                store(chances, box, load(chances, box) + share * at_least(load(worth, box), enough))
            for option in rerolls:
                keep = _KEPT[roll, option]
                store(work, keep, load(work, keep) + share * at_least(load(kept, keep), enough))


def spread_scores(
    groups: np.ndarray,
    graph: AnchorGraph,
    scratch: Scratch,
    values: np.ndarray,
    least: np.ndarray,
    cells: np.ndarray,
    now: np.ndarray,
    then: np.ndarray,
    flow: np.ndarray,
) -> None:
    """Play one turn from some groups of anchors, adding the chances of `now` to those of `then`.

    An anchor's scores from `least[anchor]` up lie between its two `cells`. `flow[upper, entry]`
    collects the chance that an entry is made from an upper half.
    """
    n_uppers, worth, chances = len(graph.gain), scratch.worth, scratch.chances
    for group in range(len(groups)):
        lower, first, end = groups[group, 0], groups[group, 1], groups[group, 2]
        used, width = list_options(graph, scratch, lower, first)
        for block in range(first, end, LANES):
            uppers = range(block, min(block + LANES, end))
            _look_up_points(worth, graph, values, used, lower, uppers)
            for slot in range(len(used)):
                store(chances, slot * LANES, every(0.0))
            _follow_turn(scratch, width)
            for upper in uppers:
                anchor = lower * n_uppers + upper
                begin, stop, reached = cells[anchor, 0], cells[anchor, 1], 0.0
                while begin < stop and now[begin] == 0:
                    begin += 1
                while begin < stop and now[stop - 1] == 0:
                    stop -= 1
                scores, lowest = now[begin:stop], least[anchor] + begin - cells[anchor, 0]
                for score in range(len(scores)):
                    reached += scores[score]
                for slot in range(len(used)):
                    entry, chance = used[slot], chances[slot * LANES + upper - block]
                    if chance == 0:
                        continue
                    flow[upper, entry] += reached * chance
                    target = graph.next_lower[lower, entry] * n_uppers
                    target += graph.next_upper[upper, entry]
                    shift = lowest + graph.gain[upper, entry] - least[target]
                    landing = then[cells[target, 0] + shift :]
                    for score in range(len(scores)):
                        landing[score] += chance * scores[score]


def race_turn(
    groups: np.ndarray,
    graph: AnchorGraph,
    scratch: Scratch,
    rank: np.ndarray,
    sign: int,
    windows: np.ndarray,
    values: np.ndarray,
    next_windows: np.ndarray,
    next_values: np.ndarray,
) -> None:
    """Fill in player 0's chances when one player, 0 if `sign` is 1, moves from some anchors.

    `windows[rank of the mover's anchor, rank of the other's]` is `(low, high, zero)`: a lead from
    `low` to `high` has its chance at `values[zero + lead]`. Below it is 0, and above it is 1.
    """
    work, worth, options, ahead = scratch.work, scratch.worth, scratch.options, scratch.ahead
    n_uppers, side = len(graph.gain), every(float(sign))
    for group in range(len(groups)):
        lower, first, end = groups[group, 0], groups[group, 1], groups[group, 2]
        used, width = list_options(graph, scratch, lower, first)
        for upper in range(first, end):
            mine = rank[lower * n_uppers + upper]
            for other in range(windows.shape[1]):
                low, high = windows[mine, other, 0], windows[mine, other, 1]
                if low > high:
                    continue
                # The windows that each entry leads to, in terms of the lead before it.
                for slot in range(len(used)):
                    entry = used[slot]
                    target = graph.next_lower[lower, entry] * n_uppers
                    following = rank[target + graph.next_upper[upper, entry]]
                    gain = sign * graph.gain[upper, entry]
                    ahead[slot, 0] = next_windows[following, other, 0] - gain
                    ahead[slot, 1] = next_windows[following, other, 1] - gain
                    ahead[slot, 2] = next_windows[following, other, 2] + gain
                for lead in range(low, high + 1, LANES):
                    last = min(lead + LANES - 1, high)
                    for slot in range(len(used)):
                        bottom, top, zero = ahead[slot, 0], ahead[slot, 1], ahead[slot, 2]
                        if bottom <= lead and last <= top:
                            # Lanes past `last` read whatever follows, and are thrown away.
                            store(worth, slot * LANES, side * load(next_values, zero + lead))
                            continue
                        for lane in range(LANES):
                            chance = 0.0 if lead + lane < bottom else 1.0
                            if bottom <= lead + lane <= top:
                                chance = next_values[zero + lead + lane]
                            worth[slot * LANES + lane] = sign * chance
                    _solve_turn(work, worth, options, width)
                    for lane in range(last - lead + 1):
                        values[windows[mine, other, 2] + lead + lane] = abs(work[lane])
