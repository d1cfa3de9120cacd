"""Float value iteration with error bounds: the loops that visit every edge.

    value(node) = the mean, the highest or the lowest of reward + factor * value(target)
    error(node) = the same of |factor| * error(target), over the moves that may be best, + rounding

A sweep backs up a component's nodes in order, successors first. Its feedback nodes, through which
every cycle passes, hold assumed values, which Newton's method improves. These are kernels, so they
run as plain Python or as machine code: see `native/jit.py`.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from symgame.algorithms.scc import FEEDBACK
from symgame.rules.specs import NATURE

_FORCED_OUT = 8  # a flag beside those of `scc`

ULP = 2.0**-52
TINY = 1e-300  # covers underflow
LARGEST = 1e300
NOISE = 1e-14  # a relative change this small is rounding
MARGIN = 1 + 2.0**-20  # makes a bound strict
MAX_FEEDBACK_NODES = 32
WIDE = 1e-9  # a relative error that would soon add up to more than a float solution may have

# What came of bounding a component.
BOUNDED, FAILED, MANY_FEEDBACK_NODES, MAY_BE_REFUSED, ILL_CONDITIONED = range(5)
# Which cycles `needs_exact_rules` must look at first: none, those with a factor above 1, or also
# those in which play can go on for ever.
SCREEN_NONE, SCREEN_GROWTH, SCREEN_ENDLESS = range(3)


class Game(NamedTuple):
    """A sparse game in floats."""

    owner: Any
    indptr: Any
    indices: Any
    affine: Any
    offset: Any  # of each node: edge `e` has the chance `chance[offset[node] + e]`
    chance: Any
    reward: Any  # this and the next two are indexed by `affine[e]`
    factor: Any
    growth: Any  # the sign of |factor| - 1, decided exactly


class Parts(NamedTuple):
    """The components, as `scc.Components` has them; but `flags` and `rank` are by node."""

    order: Any
    starts: Any
    flags: Any
    rank: Any  # a node's index in `order`, or -1 for an end


class State(NamedTuple):
    """What is known of each node."""

    value: Any
    error: Any
    fresh: Any  # a feedback node's backed-up value, while `value` holds the assumed one
    needed: Any  # the same for its error
    pick: Any  # a choice's best edge
    widest: Any  # the live edge with the largest error
    live: Any  # by edge: 0 for a move that is proved worse than another


class Work(NamedTuple):
    """Room for Newton's method on one component."""

    feedback: Any  # its feedback nodes
    slot: Any  # by node: a feedback node's index in `feedback`
    slopes: Any  # how each other node's value moves with each feedback node's
    matrix: Any  # the same for the feedback nodes' own backed-up values
    step: Any
    reached: Any  # one entry: the component at which `bound_components` stopped


def sweep_values(game: Game, parts: Parts, state: State, begin: int, end: int) -> int:
    """Back up the values of `order[begin:end]`; return how many choices changed their pick.

    Feedback nodes keep their assumed `value`, and their result goes to `fresh`.
    """
    owner, indptr, indices, affine, offset, chance, reward, factor, _ = game
    order, flags = parts.order, parts.flags
    value, fresh, pick = state.value, state.fresh, state.pick
    changed = 0
    for i in range(begin, end):
        node = order[i]
        sign = owner[node]
        if sign == NATURE:
            total, shift = 0.0, offset[node]
            for e in range(indptr[node], indptr[node + 1]):
                total += chance[shift + e] * (
                    reward[affine[e]] + factor[affine[e]] * value[indices[e]]
                )
        else:
            total, best, held = -math.inf, pick[node], -math.inf
            for e in range(indptr[node], indptr[node + 1]):
                worth = sign * (reward[affine[e]] + factor[affine[e]] * value[indices[e]])
                if worth > total or worth != worth:
                    total, best = worth, e
                if e == pick[node]:
                    held = worth
            # Keeping the old pick in a tie avoids moves that only stall.
            if total - held > NOISE * abs(total):
                pick[node] = best
                changed += 1
            total *= sign
        if flags[node] & FEEDBACK:
            fresh[node] = total
        else:
            value[node] = total
    return changed


def sweep_errors(game: Game, parts: Parts, state: State, begin: int, end: int) -> int:
    """Bound the error of each value just swept, given the errors assumed for the feedback nodes.

    A move is left `live` unless it is provably worse than another. For a feedback node, `needed` is
    the error that would cover both its backed-up value and its distance from the assumed one.
    Rounding is counted some three times over, which leaves room for the checker's own.
    """
    owner, indptr, indices, affine, offset, chance, reward, factor, _ = game
    order, flags = parts.order, parts.flags
    value, error, fresh, needed, _, widest, live = state
    for i in range(begin, end):
        node = order[i]
        sign, low, high = owner[node], indptr[node], indptr[node + 1]
        bound = 0.0
        if sign == NATURE:
            size, shift = 0.0, offset[node]
            for e in range(low, high):
                scale = abs(factor[affine[e]])
                bound += chance[shift + e] * (scale * error[indices[e]])
                size += chance[shift + e] * (
                    abs(reward[affine[e]]) + scale * abs(value[indices[e]])
                )
            bound += (3 * (high - low) + 16) * ULP * (size + bound) + TINY
        else:
            top = fresh[node] if flags[node] & FEEDBACK else value[node]
            least = math.inf  # how far below `top` the highest lower bound of any move lies
            for last_pass in range(2):
                for e in range(low, high):
                    a, b, to = reward[affine[e]], factor[affine[e]], indices[e]
                    gap = sign * (top - (a + b * value[to]))
                    if gap >= least and not last_pass:
                        continue
                    own = abs(b) * error[to]
                    own += 16 * ULP * (abs(a) + abs(b * value[to]) + own) + TINY
                    if not last_pass:
                        least = min(least, own + gap)
                    elif gap < math.inf and gap <= (own + least) * (1 + 4 * ULP):
                        live[e] = 1
                        if own > bound:
                            bound, widest[node] = own, e
                    else:
                        live[e] = 0
        if flags[node] & FEEDBACK:
            needed[node] = (bound + abs(fresh[node] - value[node])) * (1 + 4 * ULP)
        else:
            error[node] = bound
    return 0


def needs_exact_rules(game: Game, parts: Parts, begin: int, end: int, unclear: bool) -> bool:
    """Tell whether a component might have to be refused, however well floats converge.

    That is so if a loop has a factor above 1, or if play can go on for ever and may be `unclear`.
    """
    owner, indptr, indices = game.owner, game.indptr, game.indices
    affine, growth = game.affine, game.growth
    order, _, flags, rank = parts
    for i in range(begin, end):
        for e in range(indptr[order[i]], indptr[order[i] + 1]):
            if growth[affine[e]] > 0 and rank[indices[e]] >= begin:
                return True
    left, before, forwards = end - begin if unclear else 0, -1, True
    while 0 < left != before:
        before = left
        for i in range(begin, end):
            node = order[i if forwards else begin + end - 1 - i]
            if not flags[node] & _FORCED_OUT:
                leaving = 0
                for e in range(indptr[node], indptr[node + 1]):
                    to = indices[e]
                    if rank[to] < begin or growth[affine[e]] < 0 or flags[to] & _FORCED_OUT:
                        leaving += 1
                if leaving >= (1 if owner[node] == NATURE else indptr[node + 1] - indptr[node]):
                    flags[node] |= _FORCED_OUT
                    left -= 1
        forwards = not forwards
    return left > 0


def newton_step(
    game: Game, parts: Parts, taken: Any, work: Work, begin: int, end: int, count: int, signed: bool
) -> None:
    """Solve for how far `count` feedback nodes must move to cancel the residuals in `step`.

    Choices follow the edges `taken`. If not `signed`, factors count by their size.
    """
    owner, indptr, indices, affine = game.owner, game.indptr, game.indices, game.affine
    offset, chance, factor = game.offset, game.chance, game.factor
    order, _, flags, rank = parts
    slot, slopes, matrix, step = work.slot, work.slopes, work.matrix, work.step
    for i in range(begin, end):
        node = order[i]
        is_feedback = flags[node] & FEEDBACK
        row = slot[node] * count if is_feedback else (i - begin) * count
        into = matrix if is_feedback else slopes
        for j in range(count):
            into[row + j] = 0.0
        rolls = owner[node] == NATURE
        for e in range(
            indptr[node] if rolls else taken[node], indptr[node + 1] if rolls else taken[node] + 1
        ):
            to = indices[e]
            if rank[to] >= begin:
                weight = factor[affine[e]] if signed else abs(factor[affine[e]])
                if rolls:
                    weight *= chance[offset[node] + e]
                if flags[to] & FEEDBACK:
                    into[row + slot[to]] += weight
                else:
                    source = (rank[to] - begin) * count
                    for j in range(count):
                        into[row + j] += weight * slopes[source + j]
    for i in range(count):
        # A policy that never ends has no solution; a huge step then changes the policy.
        leaving = max(1 - matrix[i * count + i], 1e-12)
        step[i] /= leaving
        for j in range(i + 1, count):
            matrix[i * count + j] /= leaving
        for row in range(i + 1, count):
            share = matrix[row * count + i]
            step[row] += share * step[i]
            for j in range(i + 1, count):
                matrix[row * count + j] += share * matrix[i * count + j]
    for i in range(count - 1, -1, -1):
        for j in range(i + 1, count):
            step[i] += matrix[i * count + j] * step[j]


def has_converged(residual: float, previous: float, size: float, changed: int) -> bool:
    """Tell whether Newton's method has got as near as floats allow."""
    stalled = changed == 0 and residual > previous / 2 and residual <= 1e-9 * size
    return residual <= NOISE * size or stalled


def bound_cycle(game: Game, parts: Parts, state: State, work: Work, begin: int, end: int) -> int:
    """Value a component through its feedback nodes, and prove the errors; say what came of it."""
    order, flags = parts.order, parts.flags
    value, error, fresh, needed, pick, widest, _ = state
    feedback, slot, slopes, step = work.feedback, work.slot, work.slopes, work.step
    count = 0
    for i in range(begin, end):
        if flags[order[i]] & FEEDBACK:
            if count == MAX_FEEDBACK_NODES:
                return MANY_FEEDBACK_NODES
            feedback[count], slot[order[i]] = order[i], count
            count += 1
    if count * (end - begin) > (len(slopes) if count <= 8 else 4_000):
        return MANY_FEEDBACK_NODES
    previous = math.inf
    for attempt in range(41):
        changed = sweep_values(game, parts, state, begin, end)
        residual = size = 0.0
        for j in range(count):
            step[j] = fresh[feedback[j]] - value[feedback[j]]
            residual += abs(step[j])
            size += abs(value[feedback[j]])
        if attempt == 40 or not residual < math.inf:
            return FAILED
        if has_converged(residual, previous, size, changed):
            break
        previous = residual
        newton_step(game, parts, pick, work, begin, end, count, True)
        for j in range(count):
            value[feedback[j]] += step[j]
    for _ in range(6):
        sweep_errors(game, parts, state, begin, end)
        proved = True
        for j in range(count):
            proved = proved and needed[feedback[j]] < error[feedback[j]]
            step[j] = needed[feedback[j]] * MARGIN - error[feedback[j]]
        if proved:
            return BOUNDED
        newton_step(game, parts, widest, work, begin, end, count, False)
        for j in range(count):
            error[feedback[j]] += step[j]
    return FAILED


def is_ill_conditioned(game: Game, parts: Parts, state: State, begin: int, end: int) -> int:
    """Tell whether a component's errors are wide, and mostly made by going round it."""
    indptr, indices = game.indptr, game.indices
    order, rank = parts.order, parts.rank
    value, error, live = state.value, state.error, state.live
    widest = size = inherited = 0.0
    for i in range(begin, end):
        node = order[i]
        size = max(size, abs(value[node]))
        if error[node] > WIDE * max(1.0, abs(value[node])):
            widest = max(widest, error[node])
    for i in range(begin, end if widest > 0 else begin):
        for e in range(indptr[order[i]], indptr[order[i] + 1]):
            if live[e] and rank[indices[e]] < begin:
                inherited = max(inherited, error[indices[e]])
    return 1 if widest > 2 * inherited + 1e4 * ULP * size else 0


def bound_components(
    game: Game,
    parts: Parts,
    state: State,
    work: Work,
    begin: int,
    end: int,
    screen: int,
    strict: int,
) -> int:
    """Value components from `begin` up to `end`, or up to one that is not simply `BOUNDED`.

    Return what came of the last. Only if `strict` does an ill-conditioned one count as such.
    """
    order, starts, flags, _ = parts
    for component in range(begin, end):
        work.reached[0] = component
        low, high = starts[component], starts[component + 1]
        is_cycle = flags[order[high - 1]] & FEEDBACK
        if is_cycle:
            if screen and needs_exact_rules(game, parts, low, high, screen == SCREEN_ENDLESS):
                return MAY_BE_REFUSED
            outcome = bound_cycle(game, parts, state, work, low, high)
            if outcome != BOUNDED:
                return outcome
        else:
            sweep_values(game, parts, state, low, high)
            sweep_errors(game, parts, state, low, high)
        for i in range(low, high):
            if not abs(state.value[order[i]]) + state.error[order[i]] < LARGEST:
                return FAILED
        if strict and is_cycle and is_ill_conditioned(game, parts, state, low, high):
            return ILL_CONDITIONED
    work.reached[0] = end
    return BOUNDED
