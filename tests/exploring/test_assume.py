"""`assume`: every analysis sees the conditioned game, and `verify()` proves the conditioning."""

import pickle
from collections import ChainMap, defaultdict
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import Matrix, Rational, Symbol, cancel, eye, sqrt

import symgame
from symgame import (
    MIN,
    RulesError,
    Solution,
    SymbolicError,
    SymgameError,
    assume,
    chance,
    choose,
    die,
    evaluate,
    explore,
    flip,
    game,
    load,
    roll,
    save,
    simulate,
    solve,
    sweep,
    uniform,
    with_horizon,
    with_utility,
)
from symgame.display.diagram.select import select_nodes
from symgame.exploring import conditioning
from symgame.exploring.evidence import may_assume
from symgame.games import pig
from symgame.methods.total.answers import NodeAnswers
from symgame.methods.total.dispatch import solve_sparse

p = Symbol("p")


@game
def evens(*, faces=6):
    """Mossel's puzzle: given no odd roll, a six ends play with chance 2/3."""
    face = roll(die(faces))
    assume(face % 2 == 0)
    return 1 if face == faces else 1 + evens()


def insist(condition):
    symgame.assume(condition)


@game
def late(left=6, heads=0, *, bias=Fraction(1, 2), least=5):
    if left:
        return late(left - 1, heads + flip(bias))
    insist(heads >= least)
    return heads


def test_every_analysis_sees_the_conditioned_game():
    solution = solve(evens())
    assert solution.value == solution.visits()[evens()] == Rational(3, 2)
    assert solution[1 - evens(faces=4)] == 1 - Rational(4, 3)
    assert dict(solution.distribution(up_to=2).items()) == {1: Rational(2, 3), 2: Rational(2, 9)}
    assert solution.transitions()[1][0, 0] == Rational(1, 3)
    assert {row[3] for seed in range(20) for row in solution.play(seed).rows} == {2, 4, 6, None}
    for graph in explore(evens()), solution.graph:
        assert graph.edges[evens(faces=6), evens(faces=6), 2]["probability"] == Rational(1, 6)
        assert solve(graph).value == Rational(3, 2)
    assert sweep(evens, {"faces": [4, 6]})["value"] == (Rational(4, 3), Rational(3, 2))
    assert solve(with_utility(evens(), lambda n: n == 1, cap=2)).value == Rational(2, 3)
    assert pickle.loads(pickle.dumps(solution)).verify()
    assert solution.verify(sample=1)


rows = st.lists(st.tuples(st.integers(0, 6), st.integers(-2, 2)), min_size=1, max_size=3)


@given(st.lists(rows, min_size=5, max_size=5), st.booleans())
def test_random_chains_agree_with_a_ratio_of_two_linear_systems(table, exact):
    """5 ends play and 6 fails. Each step ends with chance 1/4, and discounts by 9/10."""

    @game
    def chain(n):
        assume(n != 6)
        if n == 5 or flip(1 / 4):
            return 1
        to, reward = roll(die(table[n]))
        return reward + 0.9 * chain(to)

    step, rewards = Matrix.zeros(7), Matrix.zeros(7)
    for n, row in enumerate(table):
        for to, reward in row:
            step[n, to] += Rational(3, 4 * len(row))
            rewards[n, to] += Rational(3 * reward, 4 * len(row))
    ending = Matrix([*[Rational(1, 4)] * 5, 1, 0])
    holds = (eye(7) - step).solve(ending)
    totals = (eye(7) - step * Rational(9, 10)).solve(ending + rewards * holds)
    solution = solve(chain(0), exact=exact)
    low, high = solution.bounds
    assert low <= totals[0] / holds[0] <= high
    for n in range(5):
        expected = totals[n] / holds[n]
        assert solution[chain(n)] == (expected if exact else pytest.approx(float(expected)))
    assert solution.verify()


def test_endless_play_does_not_fail():
    @game(endless=10)
    def fate(n=0):
        if n:
            return fate(n)
        face = roll(die(4))
        assume(face > 1)
        return fate(1) if face == 2 else 1

    solution = solve(fate())
    assert (solution.value, solution.verify()) == (4, True)
    assert solution.long_run()[fate(1)] == Rational(1, 3)


def test_a_horizon_conditions_on_the_steps_within_it():
    assert solve(with_horizon(evens(), 1)).value == 1
    assert solve(with_horizon(evens(), 2)).value == Rational(1 * 6 + 2 * 6, 6 + 6)
    assert solve(with_horizon(late(), 6)).value == solve(late()).value == Rational(36, 7)
    assert solve(with_horizon(late(), 5, payoff=9)).value == 9


def test_formulas():
    for bias in p, sqrt(2) / 2:
        solution = solve(late(2, bias=bias, least=1))
        assert cancel((solution.value - 2 / (2 - bias)).simplify()) == 0
        assert solution.verify()
    with pytest.raises(SymbolicError, match="over does not go with assume"):
        solve(late(bias=p), over=(p, 0, 1))
    assert solve(p * evens(), over=(p, 0, 1)).value.subs(p, 1) == Rational(3, 2)


def test_evidence_may_be_rarer_than_any_float():
    solution = solve(late(30, bias=Fraction(1, 10**20), least=30), exact=False)
    assert solution.value == pytest.approx(30)
    assert solution.verify()


@game
def gamble():
    move = choose(["safe", "bold", "doomed"])
    assume(move == "safe" or (move == "bold" and flip(1 / 3)))
    return 4 * (move == "bold")


@game
def duel(left=2):
    if not left:
        return 0
    move = choose([1, 2, 3])
    assume(roll(die(3)) <= move)
    return move - duel(left - 1)


def test_given_strategies_are_conditioned_too(tmp_path):
    solution = evaluate(gamble(), uniform)
    save(solution, tmp_path / "gamble")
    for each in solution, load(tmp_path / "gamble"):
        assert (each.value, each.moves(gamble())) == (1, {"safe": 0, "bold": 4})
        assert each.best(gamble()) == ("bold",)
        assert set(each.strategy(each.decisions()[0]).values()) == {Rational(1, 3)}
        assert len(each.table()) == 1
        assert each.verify()
    assert evaluate(gamble(), lambda _: "safe").moves(gamble()) == {"safe": 0, "bold": 4}
    seated = evaluate(duel(), uniform, lambda _: {1: 0.5, 2: 0.5})
    save(seated, tmp_path / "duel")
    assert seated.value == load(tmp_path / "duel").value == Rational(14, 6) - Rational(5, 3)


def test_a_sample_of_format_2_keeps_loading():
    loaded = load(Path(__file__).parents[1] / "formats" / "version_2" / "assume.symgame")
    assert (loaded.value, loaded.verify()) == (Rational(3, 2), True)
    assert loaded.graph.graph["start"].odds == {
        "six": Fraction(1, 6),
        "even": Fraction(1, 3),
        "odd": 0.5,
    }


def test_a_diagram_shows_evidence_that_lies_beyond_its_depth():
    for subject in late(), solve(late()):
        arrows = select_nodes(subject, None, 1).arrows
        assert [arrow.chance for arrow in arrows] == [Fraction(6, 7), Fraction(1, 7)]


@game
def unbounded(n=1):
    face = roll(die(6))
    assume(face % 2 == 0)
    return n if face == 6 else unbounded(n + 1)


def test_simulation_conditions_a_small_game_and_rejects_plays_of_a_large_one():
    assert list(simulate(late(40, least=40), plays=10, rng=0)) == [40]
    for start in evens(), unbounded():
        low, high = simulate(start, plays=2000, rng=0).interval(0.999)
        assert low < 1.5 < high < 1.7
    with pytest.raises(SymgameError, match="might still have failed"):
        simulate(unbounded(), plays=100, rng=0, max_steps=1)


@game
def summed(n=0):
    return summed(1) + summed(2) if n == 0 else evens()


@game
def asking(how):
    assume(how)
    return choose([1, 2], by=MIN)


BAD = {
    r"free choice(.|\n)*evaluate": lambda: solve(gamble()),
    "free choice, as at gamble": lambda: explore(gamble()),
    "cannot hold: from late": lambda: solve(late(least=7)),
    r"cannot hold: from late\(left=1": lambda: solve(late())[late(1, 0)],
    "cannot hold: from gamble": lambda: simulate(gamble(), lambda _: "doomed", plays=1),
    "assume cannot take rules that add": lambda: solve(summed()),
    "outside a game": lambda: assume(True),
    "true or false, not Dist": lambda: solve(asking(die(2))),
    "true or false, not <built": lambda: solve(asking(abs)),
}


@pytest.mark.parametrize("message", BAD)
def test_refusals(message):
    with pytest.raises(RulesError if "add" not in message else SymgameError, match=message):
        BAD[message]()


@pytest.mark.parametrize("judge", [solve, explore, lambda start: evaluate(start, uniform)])
def test_secrets_are_refused_even_if_the_assume_is_in_a_later_game(judge):
    @game
    def meet():
        return evens() if symgame.together([1, 2], [1, 2]) == (2, 2) else 0

    with pytest.raises(SymgameError, match=r"secrets does not go with assume(.|\n)*given"):
        judge(meet())


def test_verify_catches_a_wrong_chance_of_holding(monkeypatch):
    def inflated(*arguments):
        return [h if h in (0, 1) else h / 2 for h in holding(*arguments)]

    holding = conditioning._holding
    monkeypatch.setattr(conditioning, "_holding", inflated)
    with pytest.raises(SymgameError, match="another chance that no assume fails"):
        solve(evens()).verify()


def test_verify_catches_endless_play_counted_as_failing(monkeypatch):
    @game
    def stall(n=0):
        assume(n != 2)
        return stall(1) if n == 1 else stall(roll([1, 2])) if flip() else 1

    def least(prior, *arguments):
        holds = holding(prior, *arguments)
        holds[prior.index[prior.nodes[0][0], (1,)]] *= 0
        holds[1] *= 0
        holds[0] = holds[2] / 2
        return holds

    holding = conditioning._holding
    monkeypatch.setattr(conditioning, "_holding", least)
    solution = solve(stall())
    assert solution.value == 1  # and truly 2/3
    with pytest.raises(SymgameError, match=r"stall\(n=1\) has another chance"):
        solution.verify()


def test_verify_catches_chances_that_are_only_scaled():
    solved = solve(evens())._answers.main.game
    scaled = replace(solved.specs[0], chances=(Fraction(1, 3),) * 3)
    wrong = solve_sparse(replace(solved, specs=[scaled, solved.specs[1]]))
    assert Solution(NodeAnswers(wrong)).value == 3
    with pytest.raises(SymgameError, match="given that no assume fails"):
        Solution(NodeAnswers(wrong)).verify()


@chance
def bonus(step):
    return roll(die(3)) > 1 + step % 2


@game
def long_walk(step=0, total=0, *, steps, kind):
    """Large enough for every fast path, with the news only in its last steps."""
    if step == steps:
        assume(kind != "assume" or total % steps == 0 or total == 1)
        return total
    if step == steps - 1 and kind != "assume":
        return long_walk(steps, total + roll(bonus(step) if kind == "chance" else 3 @ die(2) - 1))
    return long_walk(step + 1, total + roll([0, 1]))


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("kind", ["assume", "chance", "copies"])
def test_a_large_game_with_late_news(kind, exact):
    extra = {"chance": Rational(1, 3), "copies": Rational(7, 2)}
    expected = Rational(240, 122) if kind == "assume" else Rational(119, 2) + extra[kind]
    solution = solve(long_walk(steps=120, kind=kind), exact=exact)
    assert solution.bounds[0] <= expected <= solution.bounds[1]
    assert solution.verify(sample=50)


def test_a_look_up_beside_a_large_float_solution_is_conditioned():
    @game
    def entry(n=0):
        if n < 0:
            assume((face := roll(die(3))) > 1)
            return entry(2999) + face
        return 7 if n == 3000 else entry(n + flip())

    solution = solve(entry(), exact=False)
    assert solution[entry(-1)] == pytest.approx(9.5)
    arrows = select_nodes(solution, entry(-1), 2).arrows
    assert [arrow.chance for arrow in arrows] == [Fraction(1, 2)] * 4


def _even(face):
    assume(face % 2 == 0)


@pytest.mark.parametrize(
    "helpers",
    [
        MappingProxyType({0: _even}),
        ChainMap({0: _even}),
        defaultdict(lambda: _even),
        np.array([_even]),
        [partial(_even)],
    ],
    ids=lambda helpers: type(helpers).__name__,
)
def test_an_assume_is_found_in_any_table_of_helpers(helpers):
    @game
    def rules():
        helpers[0](face := roll(die(6)))
        return face

    assert may_assume(rules()) and may_assume(symgame.with_horizon(rules(), 3))
    assert not may_assume(pig())
