"""Formulas in n, against the textbook's; and none where there is none."""

import itertools
import pickle
import random
from fractions import Fraction
from math import comb, factorial
from types import SimpleNamespace

import pytest
import sympy
from sympy import Rational, binomial, harmonic

from symgame import (
    RulesError,
    SymbolicError,
    choose,
    die,
    flip,
    game,
    guess_formula,
    roll,
    solve,
)
from symgame.conjectures import guessing

n, a = sympy.Symbol("n"), sympy.Function("a")


@game
def walk(purse, *, goal, p=Fraction(1, 2), step=0):
    if purse in (0, goal):
        return int(purse == goal and not step)
    return step + walk(purse + 1 if flip(p) else purse - 1)


@game
def coupons(have=0, *, kinds):
    return 0 if have == kinds else 1 + coupons(have + flip(Fraction(kinds - have, kinds)))


@game
def streak(run=0, *, goal):
    return 0 if run == goal else 1 + streak(run + 1 if flip() else 0)


@game
def boxes(left, right):
    if flip():
        left, right = right, left
    return right if left == 0 else boxes(left - 1, right)


@game
def passengers(free):
    """Somebody who has lost their seat picks one of so many."""
    seat = roll(die(free))
    return 1 if seat == 1 else 0 if seat == free else passengers(free - seat + 1)


@game
def secretary(seen=1, *, of):
    if seen > of:
        return 0
    if flip(Fraction(1, seen)) and choose(["hire", "pass"]) == "hire":
        return Fraction(seen, of)
    return secretary(seen + 1)


def longest_run(flips):
    def below(limit):  # the strings whose runs of heads are all shorter
        counts = [1]
        for _ in range(flips + 1):
            counts.append(sum(counts[-limit:]))
        return counts[-1]

    return sum(1 - Fraction(below(limit), 2**flips) for limit in range(1, flips + 1))


def birthday_wait(days):
    return sum(Fraction(factorial(k) * comb(days, k), days**k) for k in range(days + 1))


def agree(found, formula, points=(3, 31, 77)):
    return all(found.expression.subs(n, k).expand() == formula.subs(n, k) for k in points)


@pytest.mark.parametrize(
    ("make", "formula", "valid_from"),
    [
        (lambda k: walk(k, goal=2 * k, step=1), n**2, 1),
        (lambda k: walk(k, goal=2 * k, p=0.4), 1 / (1 + Rational(3, 2) ** n), 1),
        (lambda k: coupons(kinds=k), n * harmonic(n), 1),
        (lambda k: solve(streak(goal=k)), 2 ** (n + 1) - 2, 1),
        pytest.param(passengers, Rational(1, 2), 2, marks=pytest.mark.slow),
        pytest.param(
            lambda k: boxes(k, k),
            (2 * n + 1) * binomial(2 * n, n) / 4**n - 1,
            1,
            marks=pytest.mark.slow,
        ),
    ],
)
def test_the_puzzles_have_their_published_formulas(make, formula, valid_from):
    found = guess_formula(make)
    assert agree(found, formula) and found.valid_from == valid_from and found.n == n
    assert found.confirmed[0] == valid_from and found(200) == formula.subs(n, 200)


@pytest.mark.parametrize(
    "formula",
    [
        37 * n - 74 * n / (1 + Rational(19, 18) ** n),
        Rational(2, 3) + Rational(-1, 2) ** n / (n + 1),
        6 - sum(Rational(k, 6) ** n for k in range(1, 6)),
        sympy.fibonacci(n + 2) / 2**n,
        n * (1 - (1 - 1 / n) ** n),
        n**2 * harmonic(n, 2) - n * harmonic(n),
        4**n / binomial(2 * n, n) + n,
        1 / sympy.factorial(n),
        binomial(3 * n, n) / 8**n,
        sympy.floor(n / 2),
    ],
    ids=str,
)
@pytest.mark.slow
def test_each_kind_of_closed_form_is_found_from_its_values(formula):
    assert agree(guess_formula(lambda k: formula.subs(n, k)), formula)


def test_derangements_have_only_a_recurrence():
    found = guess_formula(lambda k: sympy.subfactorial(k) / sympy.factorial(k))
    assert found.expression is None
    assert found.recurrence == sympy.Eq(a(n), (n - 1) * a(n - 1) / n + a(n - 2) / n)
    found = pickle.loads(pickle.dumps(found))
    assert all(found(k) == sympy.subfactorial(k) / sympy.factorial(k) for k in (1, 2, 3, 90))


@pytest.mark.parametrize("make", [lambda k: secretary(of=k), longest_run, birthday_wait])
@pytest.mark.slow
def test_puzzles_with_no_formula_get_none(make):
    with pytest.raises(SymbolicError, match=r"n = 1 to 40, which begin (1|1/2|2), "):
        guess_formula(make)


def random_sequence(seed):
    rng, values = random.Random(seed), {}
    most = [1, 2, 9, 10**6][seed % 4]
    divisor = (lambda: rng.randint(1, most)) if seed % 8 > 3 else lambda: 1
    return lambda k: values.setdefault(k, Fraction(rng.randint(0, most), divisor()))


@pytest.mark.parametrize(
    "seeds", [range(4), pytest.param(range(4, 200), marks=pytest.mark.slow)], ids=["few", "rest"]
)
def test_random_sequences_get_no_formula(seeds):
    for seed in seeds:
        with pytest.raises(SymbolicError, match="No formula"):
            guess_formula(random_sequence(seed), terms=40 if seed < 4 else 24)


def test_a_lucky_run_of_bits_at_the_last_term_is_no_formula():
    with pytest.raises(SymbolicError, match="No formula"):
        guess_formula(lambda k: k % 4 // 2 if k not in (13, 14) else 2 - k % 4, terms=12)


def test_a_formula_that_fails_further_off_is_dropped():
    with pytest.raises(SymbolicError):
        guess_formula(lambda k: k * k if k < 15 else random.Random(k).randrange(10**6))


def test_a_game_is_checked_at_the_same_n_however_the_clock_runs(monkeypatch):
    found = set()
    for ticks in [0], [0.001, 0.02, 0.05]:
        clock = itertools.accumulate(itertools.cycle(ticks))
        monkeypatch.setattr(
            guessing, "time", SimpleNamespace(process_time=clock.__next__, perf_counter=float)
        )
        found.add(guess_formula(lambda k: coupons(kinds=k)).confirmed)
    assert len(found) == 1


def test_it_stops_at_six_further_terms_and_two_larger_ones():
    asked = []
    found = guess_formula(lambda k: asked.append(k) or 3 * k + 1, start=0)
    assert asked[:-2] == list(range(8)) and 7 < asked[-2] < asked[-1]
    assert found.confirmed == tuple(asked)


def test_a_table_of_values_is_not_read_past_its_end():
    squares = [k * k for k in range(19)]
    assert guess_formula(squares.__getitem__).expression == n**2


def test_a_value_for_each_player_is_refused_with_the_cure():
    with pytest.raises(RulesError, match=r"value\[0\]"):
        guess_formula(game(players=2)(lambda n: (n, 1)))


def test_it_is_labelled_as_a_conjecture():
    found = guess_formula(lambda k: k * harmonic(k))
    assert str(found).startswith("Conjecture, from n = 1: a(n) = n*harmonic(n)\nNot proved")
    assert "Conjecture" in found._repr_latex_() and "= n H_{n}" in found._repr_latex_()
    with pytest.raises(SymbolicError, match="from 1 up"):
        found(0)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda k: k / 2, RulesError, "the float 0.5 at n = 1"),
        (lambda k: solve(streak(goal=k), exact=False), RulesError, "the float 2.0 at n = 1"),
        (lambda k: Fraction(1, k - 5), RulesError, "at n = 5: ZeroDivisionError"),
        (lambda k: roll(die(k)), RulesError, "at n = 1"),
        (die, RulesError, "mean of a distribution"),
        (lambda k: walk(1, goal=2, p=sympy.Symbol("p")), SymbolicError, "got p at n = 1"),
        (lambda k: sympy.oo, SymbolicError, "got oo"),
        (streak(goal=3), RulesError, "a function of n"),
    ],
)
def test_bad_input_is_named(make, error, message):
    with pytest.raises(error, match=message):
        guess_formula(make)
