"""A cycle of subgames: one of Shapley's stochastic games, or of Everett's recursive games.

    v = (1 - d) * F(v) + d * endless,  where F(v) is each subgame's value with v at its exits

Newton's method (Pollatschek and Avi-Itzhak) solves this for ever smaller d, and for d = 0 where it
can. That only suggests strategies. The bounds are the best replies to them, which hold whatever the
cycle. A fraction is returned only if the replies to some rounded strategies meet.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import gmpy2
import numpy as np

from symgame.algorithms.linear_float import solve_columns
from symgame.algorithms.seats import reachable
from symgame.errors import EndlessPlayError, SymgameError
from symgame.exploring.explorer import explore_sparse
from symgame.methods.result import Result
from symgame.methods.secrets.sequence_form import Mixes, leaf_payoffs, solve_subgame
from symgame.methods.total.dispatch import solve_sparse
from symgame.models.model import Model, Node, sign_of
from symgame.models.secrets.replies import Replies, as_plain
from symgame.models.secrets.subgames import ONE, Mix, Subgames, refuse_infinite
from symgame.models.truncated import Truncated
from symgame.numbers.reading import is_infinite, show, to_mpq
from symgame.rules.specs import END, HIGH, LOW, TURN_BASED, NodeSpec
from symgame.runtime.options import Options

# Each d as a power of 1/2, or `None` for 0; and how many bits of the weights to trust after it.
_STAGES = ((4, ()), (12, ()), (None, (80,)), (24, ()), (40, (28, 12)), (None, (80,)))
_FULL_STEPS, _STEPS = 8, 60  # of Newton's method, without a line search and in all
_BITS = 128  # of the values between steps
_CLOSE = ONE / 10**10  # bounds that need no more work, relative to max(1, |value|)


class _Guess(NamedTuple):
    values: list[Any]
    residuals: list[Any]
    mixes: list[Mixes]


class Cycle:
    """`outside` gives the bounds at the roots beyond the cycle."""

    def __init__(
        self, subgames: Subgames, roots: list[Node], outside: Callable[[Node], tuple[Any, Any]]
    ) -> None:
        self._subgames, self._roots, self._outside = subgames, roots, outside
        self._model, self._numbers = subgames.model, {root: i for i, root in enumerate(roots)}
        self._specs = [self._model.spec(root) for root in roots]
        self.is_rough = False

    def solve(self) -> list[tuple[Any, Any, Mixes]]:
        """Return the bounds and the mixes at each root."""
        if all(spec.kind in TURN_BASED for spec in self._specs):
            values, mixes = self._solve_turns()
            if self._model.exact:
                return list(zip(values, values, mixes, strict=True))
            candidates: Iterator[list[Mixes]] = iter([mixes])
        else:
            candidates = self._candidates()
        self._parts = [self._subgames.subgame(root) for root in self._roots]
        size, unclear = len(self._roots), None
        # Both are by the side that replies: to MIN's mixes for the upper bounds, then to MAX's.
        bounds: list[list[Any]] = [[math.inf] * size, [-math.inf] * size]
        kept: list[list[Any]] = [[None] * size, [None] * size]
        for mixes in candidates:
            for starts in self._players():
                try:
                    replies = self._replies(mixes, starts)
                except EndlessPlayError as error:
                    unclear = error
                    continue
                if _looseness(starts, replies) < _looseness(
                    starts, [bounds[s][i] for i, s in starts]
                ):
                    for (i, side), bound in zip(starts, replies, strict=True):
                        bounds[side][i], kept[side][i] = bound, mixes[i][1 - side]
            if all(map(self._is_close, *bounds)):
                break
        else:
            self._give_up(bounds, unclear)
        return [(bounds[1][i], bounds[0][i], (kept[1][i], kept[0][i])) for i in range(size)]

    def _is_close(self, high: Any, low: Any) -> bool:
        if is_infinite(high) or is_infinite(low):
            return False
        return bool(high - low <= (0 if self._model.exact else _CLOSE * max(1, abs(low))))

    def _give_up(self, bounds: list[list[Any]], unclear: EndlessPlayError | None) -> None:
        where = show(self._model.state(self._roots[-1]))
        if self._model.exact and unclear is None:
            raise SymgameError(
                f"Play can come back to {where} through a simultaneous move or a secret, and no "
                "exact solution was found: its value may be irrational, or no strategy optimal.",
                "Pass exact=False for proved bounds.",
            )
        if any(map(is_infinite, bounds[0] + bounds[1])):
            raise EndlessPlayError(
                f"Play can come back to {where} for ever through a simultaneous move or a secret, "
                f"and its total {'need not settle' if unclear else 'has no bound that holds'}.",
                "Discount it, or cut it off with with_horizon.",
            )
        self.is_rough = True

    def _players(self) -> list[list[tuple[int, int]]]:
        """Return the roots and free sides of each player, or all together if seats can mix."""

        def edges_at(i: int, _: int) -> Iterator[tuple[int, int]]:
            inside = (leaf[4:] for leaf in self._parts[i].leaves if leaf[5] in self._numbers)
            return ((self._numbers[to], sign_of(factor)) for factor, to in inside)

        last = len(self._roots) - 1
        found = [(i, int(seat < 0)) for i, seat in reachable([(last, 1)], edges_at)]
        return [found] if (last, 1) in found else [found, [(i, 1 - side) for i, side in found]]

    def _solved(self, model: Model, root: Node = None) -> Result:
        options = Options(self._subgames.options.max_states, progress=False)
        return solve_sparse(explore_sparse(model, options, root))

    def _solve_turns(self) -> tuple[list[Any], list[Mixes]]:
        """With no secret and no simultaneous move inside, it is an ordinary game."""

        def end_at(to: Node) -> NodeSpec | None:
            return None if to in self._numbers else NodeSpec(END, payoff=as_plain(self._middle(to)))

        result = self._solved(Truncated(self._model, end_at, were_audited=True), self._roots[-1])
        values, mixes = [], []
        for root, spec in zip(self._roots, self._specs, strict=True):
            node = result.game.index[root]
            if is_infinite(result.value(node)):
                raise refuse_infinite()
            policy = result.policy(node) if spec.owner else {}
            mix: list[Mix | None] = [[to_mpq(policy.get(i, 0)) for i in range(len(spec.labels))]]
            values.append(result.value(node))
            mixes.append((mix * (spec.owner == HIGH), mix * (spec.owner == LOW)))
        return values, mixes

    def _middle(self, root: Node) -> Any:
        return sum(self._outside(root)) / 2

    def _replies(self, mixes: list[Mixes], starts: list[tuple[int, int]]) -> list[Any]:
        """Return a bound on each best reply: from above for MAX, and from below for MIN."""
        model = Replies(
            self._subgames,
            [(self._roots[i], side) for i, side in starts],
            lambda subgame, side, index: mixes[self._numbers[subgame.root]][side][index],
            lambda root, side: None if root in self._numbers else self._outside(root)[1 - side],
        )
        result, found = self._solved(model), []
        for i, side in starts:
            node = result.game.index[self._roots[i], side, 0]
            value, error = result.value(node), result.error(node)
            if not model.exact and not is_infinite(value):
                # The margin lets a checker's own floats confirm the bound.
                error = 2 * error + 1e-13 * max(1, abs(value))
                value = to_mpq(value) + to_mpq(-error if side else error)
            found.append(value)
        return found

    def _candidates(self) -> Iterator[list[Mixes]]:
        """Yield strategies to try, the simplest first."""
        self._endless = [
            to_mpq(math.copysign(2**20, x) if is_infinite(x := spec.endless) else x)
            for spec in self._specs
        ]
        values, has_strayed = self._endless, False
        for power, precisions in _STAGES:
            guess, converged = self._newton(values, 0 if power is None else ONE / 2**power)
            if power is not None:
                values, has_strayed = guess.values, has_strayed or not converged
            elif not converged:
                continue
            # Rounding also clears tiny weights, which a patient opponent could wait for.
            if self._model.exact:
                for bits in precisions:
                    with suppress(_NotSimple):
                        yield _each(guess.mixes, partial(_simplify, bits))
                    with suppress(_NotSimple):
                        yield self._evaluate([_simplest(bits, v) for v in guess.values], 0).mixes
            elif precisions:
                yield from (_each(guess.mixes, partial(_shorten, x)) for x in (*precisions, 1000))
        if has_strayed and not self._model.exact:
            values = self._endless
            for power in range(2, 42, 2):  # in shorter strides, for as long as the method follows
                guess, converged = self._newton(values, ONE / 2**power)
                if not converged:
                    break
                values = guess.values
                yield _each(guess.mixes, partial(_shorten, 1000))

    def _evaluate(self, values: list[Any], d: Any) -> _Guess:
        def worth(root: Node, _: Any) -> Any:
            return values[self._numbers[root]] if root in self._numbers else self._middle(root)

        solved = [solve_subgame(part, leaf_payoffs(part, worth)) for part in self._parts]
        triples = zip(solved, self._endless, values, strict=True)
        residuals = [(1 - d) * value + d * endless - old for (value, _), endless, old in triples]
        return _Guess(values, residuals, [mixes for _, mixes in solved])

    def _newton(self, values: list[Any], d: Any) -> tuple[_Guess, bool]:
        """Return the last guess, and whether it has converged."""
        guess = self._evaluate(values, d)
        for count in range(_STEPS if d else _FULL_STEPS):
            if (step := self._step(guess, d)) is None:
                break
            if max(map(abs, step)) <= max(map(abs, guess.values)) * (d / 2**20 or ONE / 2**100):
                return guess, True
            # Full steps can go in circles. Then shorter ones are tried, and last a plain iteration.
            for direction in (*([x / 4**k for x in step] for k in range(4)), guess.residuals):
                moved = [v + x for v, x in zip(guess.values, direction, strict=True)]
                trial = self._evaluate([gmpy2.mpq(gmpy2.mpfr(v, _BITS)) for v in moved], d)
                if count < _FULL_STEPS or _norm(trial.residuals) < _norm(guess.residuals):
                    break
            guess = trial
        return guess, False

    def _step(self, guess: _Guess, d: Any) -> list[Any] | None:
        """Solve step = residuals + (1 - d) * J * step, where J is where the mixes lead."""
        if not (unit := max(map(abs, guess.residuals))):
            return guess.residuals
        rows, columns, weights = [], [], []
        for i, (part, mixes) in enumerate(zip(self._parts, guess.mixes, strict=True)):
            x, y = (part.plan(side, mixes[side].__getitem__) for side in (0, 1))
            for first, second, chance, _, factor, to in part.leaves:
                if x[first] and y[second] and to in self._numbers:
                    rows.append(i)
                    columns.append(self._numbers[to])
                    weights.append(float((1 - d) * x[first] * y[second] * chance * factor))
        right = np.array([[float(r / unit)] for r in guess.residuals], float)
        cells = np.array(rows, np.int64), np.array(columns, np.int64), np.array(weights, float)
        step = solve_columns(*cells, right)[:, 0]
        return [unit * gmpy2.mpq(x) for x in step.tolist()] if np.isfinite(step).all() else None


class _NotSimple(Exception):
    """No fraction near a number is so short that it is likely to be the true one."""


def _simplest(bits: int, number: Any) -> Any:
    near = to_mpq(Fraction(as_plain(number)).limit_denominator(2 ** (bits // 2 - 1)))
    if abs(near - number) * 2**bits > max(1, abs(number)):
        raise _NotSimple
    return near


def _simplify(bits: int, mix: Mix) -> Mix:
    return _sum_to_one([_simplest(bits, weight) for weight in mix])


def _shorten(bits: int, mix: Mix) -> Mix:
    """Round weights to doubles, and those below 2**-bits to 0."""
    return _sum_to_one([gmpy2.mpq(float(weight)) * (weight * 2**bits > 1) for weight in mix])


def _sum_to_one(weights: list[Any]) -> Mix:
    weights[weights.index(max(weights))] += 1 - sum(weights)
    return weights


def _each(found: list[Mixes], change: Callable[[Mix], Mix]) -> list[Mixes]:
    return [([x and change(x) for x in a], [y and change(y) for y in b]) for a, b in found]


def _norm(residuals: list[Any]) -> Any:
    return sum(gmpy2.mpfr(r) ** 2 for r in residuals)


def _looseness(starts: list[tuple[int, int]], bounds: list[Any]) -> Any:
    if any(map(is_infinite, bounds)):
        return math.inf
    return sum(-x if side else x for (_, side), x in zip(starts, bounds, strict=True))
