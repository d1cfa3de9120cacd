"""Reasons, equations, mistakes and files of averages, against dense linear algebra."""

import random
from fractions import Fraction
from pathlib import Path

import pytest
from chains import END, limit_and_bias, pure_policies, random_process, rules_of
from random_games import EXAMPLES
from sympy import Rational, Symbol, cancel

from symgame import (
    MAX,
    FormatError,
    SymgameError,
    TooLargeError,
    choose,
    evaluate,
    flip,
    game,
    load,
    save,
    solve,
    uniform,
)

SAMPLE = Path(__file__).parents[2] / "formats" / "version_3" / "average.symgame"
seeds = pytest.mark.parametrize("seed", range(25 * EXAMPLES))


@game
def forest(age=0, *, fire=Fraction(1, 10)):
    if choose(["cut", "wait"]) == "cut":
        return age + forest(0)
    return 4 * (age == 2) + forest(0 if flip(fire) else min(age + 1, 2))


def brute_force(seed):
    """Return a process, its rules, every policy's gains and biases, and the best by state."""
    process, aim = random_process(seed)
    every = {policy: limit_and_bias(process, policy)[1:] for policy in pure_policies(process)}
    pick = max if aim == MAX else min
    best = {s: pick((gains[s], biases[s]) for gains, biases in every.values()) for s in process}
    return process, rules_of(process, aim), every, best | {END: (0, 0)}


@seeds
def test_reasons_add_up_to_each_moves_gain_and_bias(seed):
    process, rules, _, best = brute_force(seed)
    solution = solve(rules(), average=True)
    for state, moves in process.items():
        rows = solution.explain(rules(state)).rows
        for move, outcomes in enumerate(moves):
            own = [row for row in rows if row[0] in (move, None)]
            gain = sum(p * best[to][0] for p, _, to in outcomes)
            bias = sum(p * (reward + best[to][1]) for p, reward, to in outcomes)
            assert [sum(row[2] * row[k] for row in own) for k in (4, 5)] == [gain, bias]


@seeds
def test_the_true_biases_solve_the_equations(seed):
    _, rules, _, best = brute_force(seed)
    equations = solve(rules(), average=True).equations()
    biases = {x.lhs: Rational(best[position.state][1]) for position, x in equations.items()}
    for equation in equations.values():
        gain = dict.fromkeys(equation.rhs.free_symbols - set(biases), Rational(best[0][0]))
        assert equation.rhs.xreplace(biases | gain) == biases[equation.lhs]


@seeds
@pytest.mark.parametrize("exact", [True, False])
def test_the_costs_of_mistakes_add_up_to_the_gain_lost(seed, exact):
    _, rules, every, best = brute_force(seed)
    solution = solve(rules(), average=True, exact=exact)
    for policy in random.Random(seed).choices(list(every), k=4):
        found = solution.mistakes(lambda d, policy=policy: policy[d.state.state])
        lost = abs(best[0][0] - every[policy][0][0])
        assert sum(found["cost"]) == (lost if exact else pytest.approx(lost))
        assert all(loss > 0 for loss in found["loss"])
    lost = abs(solution.value - evaluate(rules(), uniform, average=True).value)
    assert float(sum(solution.mistakes(uniform)["cost"])) == pytest.approx(float(lost))


def test_a_mistake_that_play_leaves_behind_is_listed_at_no_cost():
    @game
    def job(is_new=True):
        return (choose([0, 5]) if is_new else 1) + job(False)

    (row,) = solve(job(), average=True).mistakes(lambda _: 0).rows
    assert row[1:] == (0, (5,), 5, 0, 0)


@seeds
def test_a_rule_has_the_gain_of_its_moves_and_one_leaf_is_the_best(seed):
    process, rules, every, best = brute_force(seed)
    solution = solve(rules(), average=True)
    if not solution.decisions():
        return
    rule = solution.rule_of_thumb(size=8)
    assert rule.value == evaluate(rules(), rule, average=True).value
    assert rule.loss == abs(best[0][0] - rule.value)
    assert solution.card("state", single=True).value == best[0][0]
    always = [tuple(k if k < len(x) else 0 for x in process.values()) for k in range(3)]
    least = min(abs(best[0][0] - every[policy][0][0]) for policy in always)
    assert rule.losses["loss"][0] <= least + 1e-12


def test_a_machine_is_replaced_at_the_best_age():
    @game
    def machine(wear=0):
        if wear == 12 or choose(["run", "replace"]) == "replace":
            return -20 + machine(0)
        return 10 - wear + machine(wear + flip())

    # Each degree of wear lasts two steps on average, and to replace takes one.
    gains = {k: Rational(2 * sum(range(10, 10 - k, -1)) - 20, 2 * k + 1) for k in range(13)}
    rule = solve(machine(), average=True).rule_of_thumb(["wear"], size=2)
    assert rule.value == max(gains.values()) and rule.loss == 0
    assert rule.losses["loss"][0] == pytest.approx(float(rule.value - gains[12]))


@seeds
def test_a_file_holds_the_gains_the_biases_and_the_play(seed, tmp_path):
    _, rules, _, best = brute_force(seed)
    solution = solve(rules(), average=True, exact=seed % 3 > 0)
    save(solution, tmp_path / "file")
    loaded = load(tmp_path / "file", game=rules())
    assert float(loaded.value) == float(best[0][0]) and loaded.verify()
    assert loaded.table().rows == solution.table().rows
    assert loaded.explain(rules())["bias"] == solution.explain(rules())["bias"]


def test_a_file_holds_a_formula_and_a_given_strategy(tmp_path):
    p = Symbol("p")
    save(evaluate(forest(fire=p), lambda _: "wait", average=True), tmp_path / "file")
    loaded = load(tmp_path / "file")
    assert cancel(loaded.value - 4 * (1 - p) ** 2) == 0 and loaded.verify()
    assert loaded.moves(forest(1))["cut"] == loaded.value


def test_the_sample_of_version_3():
    loaded = load(SAMPLE, game=forest())
    assert loaded.value == Rational(81, 25) and loaded.verify()
    assert repr(loaded).endswith("a step>") and loaded.best(forest(2)) == ("wait",)


@pytest.mark.parametrize(
    ("new", "error"),
    [('"3","-162/25"', "The proof fails"), ('"81/25"', "a gain, a bias"), ('"oo","0"', "finite")],
)
def test_a_changed_value_is_noticed(new, error, tmp_path):
    (tmp_path / "file").write_text(SAMPLE.read_text().replace('"81/25","-162/25"', new, 1))
    with pytest.raises(SymgameError, match=error):
        load(tmp_path / "file").verify()


def test_what_no_such_file_holds_is_refused(tmp_path):
    with pytest.raises(FormatError, match="average=True"):
        save(solve(forest(), average=True, exact=False), tmp_path / "file", table=True)
    with pytest.raises(TooLargeError, match="max_digits"):
        save(solve(forest(), average=True), tmp_path / "file", max_digits=20)
