"""The manual's table of what works with what is true: each cell is tried on a small game."""

import pickle
import re
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pytest
import sympy
from matplotlib import pyplot
from sympy import Max, Symbol, count_ops

from symgame import (
    MAX,
    MIN,
    SymgameError,
    assume,
    browse,
    choose,
    diagram,
    die,
    evaluate,
    explore,
    flip,
    force,
    formats,
    game,
    load,
    prune,
    roll,
    save,
    simulate,
    solve,
    sweep,
    textbook,
    with_horizon,
    with_utility,
)

HALF = Fraction(1, 2)
p = Symbol("p")

# In each game the first choice is "go", which is the one best move. The values are found by hand.


@game
def sums(n=0, *, chance=HALF):  # v = 1/2 + v/4
    if n or choose(["go", "stop"]) == "stop":
        return n
    return chance * sums(1) + (1 - chance) * sums(0) / 2


@game
def evidence(n=0, *, chance=HALF):  # it ends on 1 twice as often as on 0
    if n:
        return 1
    choose(["go"])
    assume(roll(die(3)) > 1)
    return evidence(1) if flip(chance) else 0 if flip() else evidence(0)


@game
def endless(n=0, *, chance=HALF):  # half of the steps are at n = 1
    if choose(["go", "stop"]) == "stop":
        return endless(0)
    return n + endless(int(flip(chance)))


@game
def bluff(n=0, *, chance=HALF):  # the losing card bluffs 1/3 of the time, and is called 2/3
    choose(["go"])
    card = 1 if flip(chance, seen_by=MAX) else -1
    if choose(["check", "bet"]) == "check":
        return card
    return 1 if choose(["fold", "call"], by=MIN) == "fold" else 2 * card


@game
def climb(n=0, *, chance=HALF):  # the top is sure, and then a coin decides
    if n >= 1000:
        return flip(chance)
    if choose(["go", "stop"]) == "stop":
        return 0
    return climb(n + roll([1, 2, 40, 41]))


class Kind(NamedTuple):
    rules: Any
    options: dict
    value: Fraction
    refusal: str  # what a refusal must say


KINDS = {
    "sums": Kind(sums, {}, Fraction(2, 3), "add several calls|sum of"),
    "`assume`": Kind(evidence, {}, Fraction(2, 3), "assume"),
    "average": Kind(endless, {"average": True}, HALF, "average=True"),
    "secrets": Kind(bluff, {}, Fraction(1, 3), "secrets"),
    "large": Kind(climb, {"exact": False, "max_states": 1100}, HALF, "more than 1,100 nodes"),
}


class Calls:
    """Each row of the table, as a method that returns the game's value, or `True`."""

    def __init__(self, kind, folder):
        self.kind, self.game, self.path = kind, kind.rules(), folder / "file"
        self.best = solution_of(kind.rules, **kind.options)
        self.limit = {name: n for name, n in kind.options.items() if name == "max_states"}

    def solve(self, start, **changes):
        return solve(start, **self.kind.options | changes).value

    def verify(self):
        return self.best.verify()

    def exact(self):
        return self.solve(self.game, exact=False)

    def symbols(self):
        options = self.kind.options | {"exact": True}
        formula = evaluate(self.kind.rules(chance=p), by_hand, **options)
        return formula.value.subs(p, HALF)

    def over(self):
        start = self.kind.rules(chance=p)
        return self.solve(start, over=(p, 0, 1), exact=True).subs(p, HALF)

    def opponent(self):
        return self.solve(self.game, opponent=self.best.strategy)

    def evaluate(self):
        return evaluate(self.game, self.best.strategy, **self.kind.options).value

    def sweep(self):
        return sweep(self.kind.rules, {"chance": [HALF]}, **self.kind.options)["value"][0]

    def simulate(self):
        low, high = simulate(self.game, self.best.strategy, plays=300, rng=1).interval(0.999)
        return bool(low < self.kind.value < high)

    def with_horizon(self):
        return self.solve(with_horizon(climb(976) if self.limit else self.game, 40))

    def with_utility(self):
        return self.solve(with_utility(self.game, lambda total: total, cap=2))

    def explore(self):
        return self.solve(explore(self.game, **self.limit))

    def force(self):
        return self.solve(force(self.game, self.best.strategy, **self.limit))

    def prune(self):
        return self.solve(prune(self.game, **self.limit))

    def moves(self):
        assert self.best.best(self.game) == ("go",) and self.best.mix(self.game) == {"go": 1}
        return self.best.moves(self.game)["go"]

    def table(self):
        assert len(self.best.decisions()) == len(self.best.table().rows)
        assert self.best.card("n", where=is_first).rows[0] == (0, ("go",))
        return self.best.table(where=is_first)["value"][0]

    def values(self):
        return self.best.values()["value"][0]

    def explain(self):
        rows = self.best.explain(self.game).rows
        return sum(chance * value for move, _, chance, _, value, *_ in rows if move == "go")

    def equations(self):
        equations = self.best.equations()
        if self.kind.options.get("average"):  # "go" is best
            plain = [
                x.replace(Max, lambda *moves: max(moves, key=count_ops)) for x in equations.values()
            ]
            (found,) = sympy.solve(plain, dict=True)
            return next(value for unknown, value in found.items() if unknown.name == "gain")
        values = {equation.lhs: self.best[position] for position, equation in equations.items()}
        return equations[self.game].rhs.subs(values)

    def distribution(self):
        return sum(payoff * chance for payoff, chance in self.best.distribution().items())

    def visits(self):
        return bool(self.best.visits()[self.game] >= 1)

    def play(self):
        return self.best.play(rng=1, max_steps=5)["outcome"][0] == "go"

    def transitions(self):
        positions, matrix = self.best.transitions()
        assert {float(sum(row)) for row in matrix.tolist()} == {1}
        return set(self.best.long_run()) <= set(positions)

    def mistakes(self):
        return sum(self.best.mistakes(self.best.strategy)["cost"]) == 0

    def rule_of_thumb(self):
        return self.best.rule_of_thumb(size=1).value

    def browse(self):
        return bool(browse(self.best).children)

    def diagram(self):
        ax = diagram(self.best, depth=1)
        pyplot.close(ax.figure)
        return any("go" in text.get_text() for text in ax.texts)

    def save(self):
        save(self.best, self.path)
        loaded = load(self.path, game=self.game)
        return loaded.verify() and loaded.value

    def pickle(self):
        return pickle.loads(pickle.dumps(self.best)).value

    def write_drn(self):
        formats.write_drn(self.game, self.path, **self.limit)
        return solve(formats.read_drn(self.path, "win")).value

    def textbook(self):
        *_, last = textbook.value_iteration(self.game, exact=False, **self.limit)
        return last.values[self.game]


@cache
def solution_of(rules, **options):
    return solve(rules(), **options)


def is_first(decision):
    return decision.state.n == 0 and not decision.seen


def by_hand(decision):
    """Play best in any of the games, also where a symbol stands for the chance of 1/2."""
    if "call" in decision.options:
        return {"fold": Fraction(1, 3), "call": Fraction(2, 3)}
    if "bet" in decision.options:
        return "bet" if decision.seen[-1] else {"check": Fraction(2, 3), "bet": Fraction(1, 3)}
    return "go"


def cells():
    page = Path(__file__).parents[2] / "docs" / "combinations.md"
    rows = re.findall(r"^\| (.*) \|$", page.read_text(encoding="utf-8"), re.MULTILINE)
    header, *body = [row.split(" | ") for row in rows if row.count(" | ") == len(KINDS)]
    for calls, *answers in body:
        for kind, answer in zip(header[1:], answers, strict=True):
            yield re.search(r"\w+", calls)[0], kind, answer


def test_the_table_has_every_call_and_kind():
    calls = {name for name in vars(Calls) if not name.startswith("_")} - {"solve"}
    assert {cell[:2] for cell in cells()} == {(call, kind) for call in calls for kind in KINDS}


@pytest.mark.parametrize(("call", "kind", "answer"), [c for c in cells() if c[2] != "n/a"])
def test_a_call_works_or_is_refused_by_name(call, kind, answer, tmp_path):
    kind = KINDS[kind]
    attempt = getattr(Calls(kind, tmp_path), call)
    if answer == "no":
        with pytest.raises(SymgameError, match=kind.refusal):
            attempt()
    else:
        result = attempt()
        assert answer == "yes"
        assert result is True or float(result) == pytest.approx(kind.value, abs=1e-8)


@pytest.mark.parametrize(
    ("first", "second"), [("sums", "`assume`"), ("sums", "secrets"), ("secrets", "`assume`")]
)
def test_two_special_kinds_are_refused_together(first, second):
    @game
    def either():
        return KINDS[first if flip() else second].rules()

    for call in (solve, lambda start: evaluate(start, by_hand)):
        with pytest.raises(SymgameError) as refusal:
            call(either())
        assert re.search(f"{KINDS[first].refusal}|{KINDS[second].refusal}", str(refusal.value))


@pytest.mark.parametrize("kind", ["sums", "secrets"])
def test_average_rewards_are_refused(kind):
    with pytest.raises(SymgameError, match=KINDS[kind].refusal):
        solve(KINDS[kind].rules(), average=True)
