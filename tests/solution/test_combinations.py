"""The manual's table of what works with what is true: each cell is tried on a small game."""

import math
import pickle
import re
import runpy
import statistics
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise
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
    next_player,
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
from symgame.methods.plan import columns

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "combinations.py"))
HALF = Fraction(1, 2)
_NUMBER = r"\(?(\d[\d./]+)"  # as it is shown, or the first of several
p = Symbol("p")

# In each game the first choice is "go", which is the one best move. The values are found by hand.


@game
def sums(n=0, *, chance=HALF, bribe=0):  # v = 1/2 + v/4
    if n or choose(["go", "stop"]) == "stop":
        return n or bribe
    return chance * sums(1) + (1 - chance) * sums(0) / 2


@game
def evidence(n=0, *, chance=HALF, bribe=0):  # it ends on 1 twice as often as on 0
    if n:
        return 1
    choose(["go"])
    assume(roll(die(3)) > 1)
    return evidence(1) if flip(chance) else 0 if flip() else evidence(0)


@game
def endless(n=0, *, chance=HALF, bribe=0):  # half of the steps are at n = 1
    if choose(["go", "stop"]) == "stop":
        return bribe + endless(0)
    return n + endless(int(flip(chance)))


@game
def bluff(
    n=0, *, chance=HALF, bribe=0
):  # the losing card bluffs 1/3 of the time, and is called 2/3
    if n:
        return 1
    choose(["go"])
    card = 1 if flip(chance, seen_by=MAX) else -1
    if choose(["check", "bet"]) == "check":
        return card
    return bluff(1) if choose(["fold", "call"], by=MIN) == "fold" else 2 * card


@game
def climb(n=0, *, chance=HALF, bribe=0):  # the top is sure, and then a coin decides
    if n >= 1000:
        return flip(chance)
    if choose(["go", "stop"]) == "stop":
        return bribe
    return climb(n + roll([1, 2, 40, 41]))


@game(players=3)
def turns(n=0, *, chance=HALF, bribe=0):  # each has half the chance of the one before
    if n or choose(["go", "stop"]) == "stop":
        return {0: n or bribe}
    return turns(1) if flip(chance) else next_player(turns(0))


@game(players=2)
def raked(n=0, *, chance=HALF, bribe=0):  # the same bluff, where a check costs player 1 more
    if n:
        return 1, -1
    choose(["go"])
    card = 1 if flip(chance, seen_by=0) else -1
    if choose(["check", "bet"]) == "check":
        return card, -card - 1
    return raked(1) if choose(["fold", "call"], by=1) == "fold" else (2 * card, -2 * card)


@game(players=2)
def unraked(n=0, *, chance=HALF, bribe=0):  # and with a constant sum
    if n:
        return 1, 0
    choose(["go"])
    card = 1 if flip(chance, seen_by=0) else -1
    if choose(["check", "bet"]) == "check":
        return card, 1 - card
    return unraked(1) if choose(["fold", "call"], by=1) == "fold" else (2 * card, 1 - 2 * card)


@game
def streak(n=0, *, chance=HALF, bribe=0):  # it has no last position, and ends odd 1 time in 3
    if choose(["go", "stop"]) == "stop":
        return bribe
    return streak(n + 1) if flip(chance) else n % 2


class Kind(NamedTuple):
    """`value` is player 0's. `visits` are to n = 1, and `step` is the chance to go there next."""

    rules: Any
    options: dict
    value: Fraction
    visits: Any = None
    step: Any = None


KINDS = {
    "sums": Kind(sums, {}, Fraction(2, 3)),
    "assume": Kind(evidence, {}, Fraction(2, 3), Fraction(2, 3), Fraction(5, 9)),
    "average": Kind(endless, {"average": True}, HALF, math.inf, HALF),
    "secrets": Kind(bluff, {}, Fraction(1, 3), Fraction(2, 9)),
    "table": Kind(climb, {"exact": False, "max_states": 1100}, HALF, HALF / 2, HALF / 2),
    "players with secrets": Kind(unraked, {}, Fraction(1, 3), Fraction(2, 9)),
    "equilibria": Kind(raked, {}, Fraction(1, 3), Fraction(2, 9)),
    "bounded": Kind(streak, {"within": (0, 1)}, Fraction(1, 3)),
    "players": Kind(turns, {}, Fraction(4, 7), 1, HALF),
}


def own(value):
    """Return player 0's part of a value."""
    return value[0] if isinstance(value, tuple) else value


class Calls:
    """Each row of the table, as a method that returns the game's value by way of that call."""

    def __init__(self, kind, folder):
        self.kind, self.game, self.path = kind, kind.rules(), folder / "file"
        self.best = solution_of(kind.rules, **kind.options)
        self.limit = {name: n for name, n in kind.options.items() if name == "max_states"}

    def solve(self, start, **changes):
        return solve(start, **self.kind.options | changes).value

    def _value_if(self, found, expected):
        assert float(found) == pytest.approx(float(expected), abs=1e-8)
        return self.kind.value

    def _value_near(self, sample):
        error = statistics.stdev(sample) / math.sqrt(len(sample))
        assert abs(statistics.mean(sample) - self.kind.value) < 3 * error < self.kind.value / 2
        return self.kind.value

    def _value_shown(self, text):
        assert float(Fraction(text)) == pytest.approx(float(self.kind.value), abs=1e-4)
        return self.kind.value

    def verify(self):
        return self.best.verify() and self.best.value

    def exact(self):
        return self.solve(self.game, exact=False)

    def symbols(self):
        options = self.kind.options | {"exact": True}
        formula = evaluate(self.kind.rules(chance=p), by_hand, **options)
        return own(formula.value).subs(p, HALF)

    def over(self):
        start = self.kind.rules(chance=p)
        return self.solve(start, over=(p, 0, 1), exact=True).subs(p, HALF)

    def opponent(self):
        ties = {"ties": "first"} if self.kind.rules is raked else {}  # a mix leaves many
        return self.solve(self.game, opponent=self.best.strategy, **ties)

    def evaluate(self):
        return evaluate(self.game, self.best.strategy, **self.kind.options).value

    def sweep(self):
        return sweep(self.kind.rules, {"chance": [HALF]}, **self.kind.options).rows[0][1]

    def simulate(self):
        sample = simulate(self.game, self.best.strategy, plays=1000, rng=1)
        return self._value_near([float(own(x)) for x, q in sample.items() for _ in range(1000 * q)])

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
        if self.kind.rules is not streak:  # which has no end of them
            assert len(self.best.decisions()) == len(self.best.table().rows)
        assert self.best.card("n", where=is_first).rows[0] == (0, ("go",))
        return self.best.table(where=is_first)["value"][0]

    def values(self):
        return self.best.values(lambda position: position.n < 2)["value"][0]

    def explain(self):
        rows = self.best.explain(self.game).rows
        return sum(chance * own(value) for move, _, chance, _, value, *_ in rows if move == "go")

    def equations(self):
        equations = self.best.equations(lambda position: position.n < 42)
        if self.kind.options.get("average"):  # "go" is best, and has the longer formula
            plain = [x.replace(Max, lambda *x: max(x, key=count_ops)) for x in equations.values()]
            (found,) = sympy.solve(plain, dict=True)
            return next(value for unknown, value in found.items() if unknown.name == "gain")
        values = {equation.lhs: self.best[position] for position, equation in equations.items()}
        return equations[self.game].rhs.subs(values)

    def distribution(self):
        return sum(own(payoff) * chance for payoff, chance in self.best.distribution().items())

    def visits(self):
        return self._value_if(self.best.visits()[self.kind.rules(1)], self.kind.visits)

    def play(self):
        if self.kind.options.get("average"):  # the steps are independent
            totals = self.best.play(rng=1, max_steps=400)["total"][1:-1:2]
            return self._value_near([float(b - a) for a, b in pairwise(totals)])
        plays = (self.best.play(rng=seed) for seed in range(60 if self.limit else 1000))
        return self._value_near([float(own(play.rows[-1][-1])) for play in plays])

    def transitions(self):
        positions, matrix = self.best.transitions()
        beyond = sum(share for position, share in self.best.long_run().items() if position.n)
        assert beyond == pytest.approx(1 if self.kind.rules in (climb, turns) else self.kind.value)
        assert [position.n for position in positions[:2]] == [0, 1]
        return self._value_if(matrix[0, 1], self.kind.step)

    def mistakes(self):
        lost = sum(self.best.mistakes(timid)["cost"])
        return self._value_if(lost, 0 if self.kind.rules is evidence else self.kind.value)

    def rule_of_thumb(self):
        rule = self.best.rule_of_thumb(size=1)
        assert self.best.card("n", single=True).value == rule.value
        return rule.value

    def differences(self):
        bribed = solve(self.kind.rules(bribe=1), **self.kind.options)  # which always stops
        lost = sum(self.best.differences(bribed)["cost"])
        return self._value_if(lost, 0 if self.kind.rules is evidence else self.kind.value)

    def browse(self):
        shown = browse(self.best, player=0, rng=1)._repr_mimebundle_()["text/html"]
        text = " ".join(re.sub("<[^>]*>", "", shown.replace("</td>", " ")).split())
        return self._value_shown(re.search(f"go {_NUMBER}", text)[1])

    def diagram(self):
        ax = diagram(self.best, depth=1)
        pyplot.close(ax.figure)
        texts = [text.get_text() for text in ax.texts]
        assert any("go" in text for text in texts)
        return self._value_shown(next(filter(None, map(re.compile(_NUMBER).match, texts)))[1])

    def save(self):
        save(self.best, self.path)
        loaded = load(self.path, game=self.game)
        return loaded.verify() and loaded.value

    def pickle(self):
        return pickle.loads(pickle.dumps(self.best))[self.game]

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


def timid(decision):
    """Earn nothing in any game with a free choice."""
    return next((move for move in ("stop", "check") if move in decision.options), "go")


def test_the_page_is_current():
    assert SCRIPT["PAGE"].read_text(encoding="utf-8") == SCRIPT["page"](), "Run the script again."


def test_every_column_has_a_game_and_every_refusal_a_row():
    assert {column.name for column in columns()} == set(KINDS)
    refused = {call for column in columns() for call in column.refuses}
    assert refused - set(SCRIPT["ROWS"]) <= {
        "long_run",
        "average=True",
        "payoffs",
    }  # which share a place


CELLS = [
    pytest.param(call.split()[0], name, cell, id=f"{call}-{name}")
    for call, row in SCRIPT["cells"]().items()
    for name, cell in row.items()
    if cell != "n/a" and name in KINDS
]


@pytest.mark.parametrize(("call", "name", "cell"), CELLS)
def test_a_call_gives_the_value_or_the_reason_in_the_table(call, name, cell, tmp_path):
    kind = KINDS[name]
    attempt = getattr(Calls(kind, tmp_path), call)
    if cell == "yes":
        assert float(own(attempt())) == pytest.approx(kind.value, abs=1e-8)
    else:
        reason = re.escape(cell.reason.replace("`max_states`", "1,100"))
        with pytest.raises(SymgameError, match=f"(?i){reason}"):
            attempt()


NAMED = {"sums": "add several calls|sum of", "assume": "assume", "secrets": "secrets"}


@pytest.mark.parametrize(("first", "second"), list(combinations(NAMED, 2)))
def test_two_special_kinds_are_refused_together(first, second):
    @game
    def either():
        return KINDS[first if flip() else second].rules()

    for call in (solve, lambda start: evaluate(start, by_hand)):
        with pytest.raises(SymgameError, match=f"{NAMED[first]}|{NAMED[second]}"):
            call(either())


@pytest.mark.parametrize("kind", ["sums", "secrets"])
def test_average_rewards_are_refused(kind):
    with pytest.raises(SymgameError, match=NAMED[kind]):
        solve(KINDS[kind].rules(), average=True)
