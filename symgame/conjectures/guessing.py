"""Solving for n = 1, 2, ... until a relation fits, and trying that further off."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter

from symgame.conjectures.forms import A, closed_forms, recurrence_of
from symgame.conjectures.relations import FURTHER, Fitter, N, Relation, value_at
from symgame.errors import RulesError, SymbolicError, SymgameError, TooLargeError
from symgame.models.model import LazyGame
from symgame.numbers.counts import read_whole
from symgame.numbers.fields import to_fmpq
from symgame.numbers.floats import FLOATS
from symgame.numbers.reading import as_number, is_infinite, is_symbolic, show, to_sympy
from symgame.rules.positions import Expression
from symgame.runtime.late import is_graph
from symgame.runtime.memory import sparing_collector
from symgame.runtime.progress import Progress
from symgame.runtime.tracebacks import short_traceback
from symgame.solution import Solution
from symgame.solving import solve
from symgame.tables import latex

_CHEAP = 30_000  # work for one larger n: the nodes that take about a second
_LEAST_WORK, _OVERHEAD = 6, 3_000  # below which time says nothing, of a number and of a game
_REPEATING = 24  # terms to fit if few values recur, since a short run of those is no surprise
_SHOWN = 8


class _HarmonicPrinter(LatexPrinter):  # type: ignore[misc]
    def _print_harmonic(self, number: sympy.harmonic, exp: str | None = None) -> str:
        n, *power = map(self._print, number.args)
        text = f"H_{{{n}}}" + "".join(f"^{{({x})}}" for x in power)
        return text if exp is None else f"{{{text}}}^{{{exp}}}"


@dataclass(frozen=True, repr=False)
class Conjecture:
    """A formula that fits every value that was tried from `valid_from` on. It is not proved.

    `expression` is a closed form in the symbol `n`, and `recurrence` an equation in `a(n)`;
    one of them may be `None`. `confirmed` lists each n at which it was checked.
    """

    expression: sympy.Expr | None
    recurrence: sympy.Eq | None
    valid_from: int
    confirmed: tuple[int, ...]
    _first: tuple[sympy.Rational, ...] = field(default=())  # which start the recurrence
    n = N

    def __call__(self, n: int) -> sympy.Rational:
        """Return the value that the conjecture gives for some n."""
        n = read_whole(n, "n", self.valid_from, error=SymbolicError)
        if self.expression is not None:
            value = value_at(self.expression, n)
        else:
            assert self.recurrence is not None
            last, lags = list(self._first), range(len(self._first), 0, -1)
            weights = [self.recurrence.rhs.diff(A(N - lag)) for lag in lags]
            for k in range(self.valid_from + len(last), n + 1):
                terms = zip(weights, last, strict=True)
                last = [*last[1:], sum(weight.xreplace({N: k}) * x for weight, x in terms)]
            value = last[min(n - self.valid_from, len(last) - 1)]
        if value is None:
            raise SymbolicError(f"The conjecture has no value at n = {n}.")
        return to_sympy(value)

    guess = __call__

    def _equations(self) -> list[sympy.Eq]:
        if self.expression is not None:
            return [sympy.Eq(A(N), self.expression)]
        starts = (sympy.Eq(A(k), x) for k, x in enumerate(self._first, self.valid_from))
        return [self.recurrence, *starts]

    def _evidence(self) -> str:
        runs = groupby(enumerate(self.confirmed), lambda pair: pair[1] - pair[0])
        spans = ([n for _, n in run] for _, run in runs)
        checked = ", ".join(f"{x[0]} to {x[-1]}" if x[1:] else f"{x[0]}" for x in spans)
        return f"Not proved; checked for n = {checked}."

    def __repr__(self) -> str:
        equations = ", ".join(f"{x.lhs} = {x.rhs}" for x in self._equations())
        return f"Conjecture, from n = {self.valid_from}: {equations}\n{self._evidence()}"

    def _repr_latex_(self) -> str:
        lines = [
            latex.text_in_math(f"Conjecture, from n = {self.valid_from}:"),
            r"\displaystyle " + r",\quad ".join(map(_HarmonicPrinter().doprint, self._equations())),
            latex.text_in_math(self._evidence()),
        ]
        return r"$\begin{array}{l} " + r" \\[6pt] ".join(lines) + r" \end{array}$"


class _Values:
    """The exact values of `make`, and the work that each took.

    That is the size of its game, so every run tries the same n. CPU time counts only if it shows
    far more work, or where `make` is slow to find a number by itself.
    """

    def __init__(self, make: Callable[[int], Any]) -> None:
        self._make = make
        self.known: dict[int, Any] = {}
        self.work: dict[int, float] = {}

    def find(self, n: int) -> None:
        """Add the value for some n, or raise an error that names it."""
        if n in self.known:
            return
        cpu, wall = time.process_time(), time.perf_counter()
        try:
            with sparing_collector():  # whose pauses would count as the cost of this n
                made = self._make(n)
                if isinstance(made, Expression | LazyGame) or is_graph(made):
                    made = solve(made, progress=False)
        except SymgameError as error:
            error.problem = f"guess_formula failed at n = {n}: {error.problem}"
            raise
        except Exception as error:
            raise RulesError(
                f"guess_formula failed at n = {n}: {type(error).__name__}: {error}",
                "The function must give a game or an exact number for each n from start on.",
            ) from error
        seconds = time.process_time() - cpu or time.perf_counter() - wall  # the first may be coarse
        timed, counted = seconds * _CHEAP, _LEAST_WORK
        self.known[n] = value = _exact(made.value if isinstance(made, Solution) else made, n)
        if isinstance(made, Solution):
            counted += made._answers.size()[0] * (1 + value.height_bits() // 2_000)
            timed *= timed > _OVERHEAD + 20 * counted
        self.work[n] = max(counted, timed)

    def is_cheap(self, n: int) -> bool:
        """Tell whether a score of terms like this one would be quick."""
        return self.work[n] < _CHEAP / 20

    def find_while_cheap(self, span: range) -> None:
        """Add the next values, as far as they are cheap and `make` has them."""
        with suppress(SymgameError):
            for n in takewhile(lambda n: self.is_cheap(n - 1), span):
                self.find(n)

    def find_further(self, near: int, last: int, most: int) -> int:
        """Add a value beyond `last`, up to `most`, going by how the cost grew since `near`."""
        before, now = self.work[near], self.work[last]
        # Overheads hide some of the growth, and it may be exponential.
        rate = max(2 * math.log(now / before) / (last - near), 1e-3)
        n = min(most, last + max(1, int(math.log(_CHEAP / now) / rate)))
        while n > last + 1 and n not in self.known:
            with suppress(SymgameError):  # it may be too large, or past the end of a table
                self.find(n)
                break
            n = (n + last + 1) // 2
        self.find(n)
        return n


def _exact(value: Any, n: int) -> Any:
    if isinstance(value, (*FLOATS, sympy.Float)):
        raise RulesError(
            f"guess_formula needs exact values, and got the float {value} at n = {n}.",
            "Return the game itself, or compute with fractions.Fraction.",
        )
    if isinstance(value, tuple):
        raise RulesError(
            f"guess_formula needs one number, and got {show(value)} at n = {n}.",
            "With players=, pick one player's, as in lambda n: solve(rules(n)).value[0].",
        )
    number = as_number(value)
    if number is None or is_symbolic(number) or is_infinite(number):
        raise (RulesError if number is None else SymbolicError)(
            f"guess_formula needs a game or a fraction, and got {show(value)} at n = {n}.",
            "Put numbers in for symbols, take the mean of a distribution, or pass a later start.",
        )
    return to_fmpq(number)


@short_traceback
def guess_formula(make: Callable[[int], Any], start: int = 1, terms: int = 40) -> Conjecture:
    """Return a conjecture for the value of `make(n)`, which is a game or an exact number.

    It takes n = `start`, `start + 1`, ... until a formula fits six values more than it needs, and
    two for larger n. If none does within so many `terms`, it raises `SymbolicError`.

    >>> guess = guess_formula(lambda n: sum(k**2 for k in range(n + 1)))
    >>> guess.expression, guess(100)
    (n*(n + 1)*(2*n + 1)/6, 338350)
    """
    if not callable(make):
        raise RulesError(
            f"guess_formula takes a function of n, not {show(make)}.",
            "Write it as in guess_formula(lambda n: coupons(0, kinds=n)).",
        )
    start, terms = read_whole(start, "start"), read_whole(terms, "terms", FURTHER + 1)
    values, why = _Values(make), "More terms may find a longer one."
    fitter, span = Fitter(values.known), range(start, start)
    with Progress("guessing", terms, "terms", True) as bar:
        for n in range(start, start + terms):
            try:
                values.find(n)
            except TooLargeError as error:
                if len(span) <= FURTHER:
                    raise
                why = error.problem
                break
            span, is_last = range(start, n + 1), n == start + terms - 1
            bar.advance()
            if len(span) > 20 and len(span) % 4 and not is_last and values.work[n] < _CHEAP / 100:
                continue  # a look costs more than a term
            for skipped in sorted({0, 2, len(span) // 2}):  # the first terms may be exceptions
                relation = fitter.fit(span[skipped:])
                if relation and (found := _confirm(relation, values, span, is_last)):
                    return found
    shown = ", ".join(show(to_sympy(values.known[n]), 40) for n in span[:_SHOWN])
    raise SymbolicError(
        f"No formula fits the values for n = {start} to {span[-1]}, which begin {shown}.",
        f"There may be none. {why} sweep gives a table of values.",
    )


def _confirm(relation: Relation, values: _Values, span: range, is_last: bool) -> Conjecture | None:
    """Return the conjecture of a relation that holds for enough of the terms, and further off."""
    known, order, last = values.known, relation.order, span[-1]
    wrong = (n for n in span[order:][::-1] if relation.next_term(known, n) != known[n])
    first = next(wrong, span[order] - 1) + 1 - order
    terms = {n: known[n] for n in range(first, last + 1)}
    if len(terms) < order + relation.unknowns + FURTHER:
        return None
    if 2 * len(set(terms.values())) <= len(terms) < _REPEATING:
        if not is_last and values.is_cheap(last):
            return None
        values.find_while_cheap(range(last + 1, first + _REPEATING))

    def holds_further() -> bool:
        further = [n for n in known if n > last]
        found = relation.extended(terms, max(further, default=last)) if order else {}
        predict = found.get if order else lambda n: relation.next_term({}, n)
        return all(predict(n) == known[n] for n in further)

    near, far = last - 2, last
    for times in 2, 3:
        if not holds_further():
            return None
        near, far = far, values.find_further(near, far, times * far)
    if not holds_further():
        return None
    confirmed = sorted(n for n in known if n >= first)
    forms = closed_forms(relation, terms)
    expression = next(
        (x for x in forms if all(value_at(x, n) == known[n] for n in confirmed)), None
    )
    if expression is None and not order:
        return None
    # Once it is simplified, a closed form may hold from further back.
    while not order and first - 1 in known and value_at(expression, first - 1) == known[first - 1]:
        confirmed.insert(0, first := first - 1)
    recurrence = recurrence_of(relation) if order else None
    starts = tuple(to_sympy(known[first + k]) for k in range(order))
    return Conjecture(expression, recurrence, first, tuple(confirmed), starts)
