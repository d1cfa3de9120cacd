"""`average=True`: the best reward per step, and all that a solution then offers or refuses."""

import math
import pickle
from fractions import Fraction

import cloudpickle
import networkx as nx
import pytest
from chains import limit_and_bias, pure_policies, random_process, rules_of, weather
from random_games import EXAMPLES
from sympy import Rational, Symbol, cancel, oo

from symgame import (
    MAX,
    MIN,
    RulesError,
    SymbolicError,
    SymgameError,
    choose,
    diagram,
    evaluate,
    flip,
    game,
    purify,
    roll,
    solve,
    sweep,
    uniform,
    with_horizon,
)
from symgame.cli import main
from symgame.games import pig
from symgame.methods.average import multichain

p = Symbol("p")


@game
def forest(age=0, *, fire=Fraction(1, 10), oldest=2):
    if choose(["cut", "wait"]) == "cut":
        return age + forest(0)
    return 4 * (age == oldest) + forest(0 if flip(fire) else min(age + 1, oldest))


@game
def job(pay):
    return pay + job(pay)


@game
def career():
    offer = choose(["bonus", "plain", "gamble", "retire"])
    if offer == "gamble":
        return 100 + job(roll([0, 3]))
    return 1000 if offer == "retire" else (offer == "bonus") + job(2)


@game
def haggle():
    return choose([1, 2]) * choose([3, 5], by=MIN) + haggle()


@pytest.mark.parametrize("seed", range(60 * EXAMPLES))
def test_gains_and_biases_are_the_best_of_all_pure_strategies(seed, monkeypatch):
    monkeypatch.setattr(multichain, "_GUESS_FROM", 0 if seed % 4 == 0 else 100)
    process, aim = random_process(seed)
    rules, pick = rules_of(process, aim), max if aim == MAX else min
    every = {policy: limit_and_bias(process, policy)[1:] for policy in pure_policies(process)}
    best = [pick((gains[s], biases[s]) for gains, biases in every.values()) for s in process]
    solution = solve(rules(), average=True)
    assert solution.verify()
    assert [solution[rules(s)] for s in process] == [gain for gain, _ in best]
    assert evaluate(rules(), purify(solution.strategy), average=True).value == best[0][0]
    played = [[0] for _ in process]
    for s in (s for s in process if len(process[s]) > 1):
        worths = [
            tuple(
                sum(q * (k * a + (0 if to == "end" else best[to][k])) for q, a, to in move)
                for k in (0, 1)
            )
            for move in process[s]
        ]
        assert solution.moves(rules(s)) == {move: gain for move, (gain, _) in enumerate(worths)}
        assert solution.best(rules(s)) == tuple(
            m for m, x in enumerate(worths) if x == pick(worths)
        )
        played[s] = solution.strategy(solve(rules(s), average=True).decisions()[0])
    for policy, (gains, biases) in every.items():
        if all(move in played[s] for s, move in enumerate(policy)):
            assert list(zip(gains, biases, strict=True))[:-1] == best


def test_the_gain_depends_on_the_class_entered_and_bias_breaks_ties():
    best = solve(career(), average=True)
    assert best.moves(career()) == {"bonus": 2, "plain": 2, "gamble": Rational(3, 2), "retire": 0}
    assert best.best(career()) == ("bonus",) and best.table()["margin"] == (0,)
    assert (best[job(7)], best[50 + job(3)], best[1 - job(3)]) == (7, 3, -3)
    assert best.values()["value"] == (2, 0, 2, 3)
    assert evaluate(career(), lambda _: "retire", average=True).best(career()) == ("bonus",)


@pytest.mark.parametrize(
    ("prize", "moves", "played"), [(5, ("wait", "take"), "take"), (-5, ("wait",), "wait")]
)
def test_the_strategy_does_not_put_off_a_prize(prize, moves, played):
    for options in (["wait", "take"], ["take", "wait"]):

        @game
        def dither(*, options=tuple(options)):
            return dither() if choose(options) == "wait" else prize

        best = solve(dither(), average=True)
        assert best.value == 0 and set(best.best(dither())) == set(moves)
        assert best.strategy(best.decisions()[0]) == {played: 1}


def test_a_long_forest_has_its_closed_form():
    fire = Fraction(1, 1000)
    best = solve(forest(fire=fire, oldest=200), average=True)
    assert best.value == 4 * (1 - fire) ** 200 and best.verify()


def test_a_strategy_has_a_formula():
    waiting = evaluate(forest(fire=p), lambda _: "wait", average=True)
    assert cancel(waiting.value - 4 * (1 - p) ** 2) == 0 and waiting.verify()


def test_floats_are_the_gains_rounded():
    best = solve(forest(fire=1 / math.pi), average=True, exact=False)
    low, high = best.bounds
    assert low < 4 * (1 - Fraction(1 / math.pi)) ** 2 < high < low + 1e-14
    assert best.verify() and best.best(forest(2)) == ("wait",) and type(best[forest(9)]) is float
    assert evaluate(career(), uniform, average=True, exact=False).best(career()) == ("bonus",)


def test_an_opponent_leaves_one_chooser():
    best = solve(haggle(), opponent=uniform, average=True)
    assert best.value == 8 and best.best(haggle(), 2) == (3,) and best.verify()


def test_a_strategy_may_ask_who_plays_only_at_a_later_look_up():
    def play(decision):
        return "cut" if decision.state.age > 5 and decision.player == 0 else "wait"

    assert evaluate(forest(), play, average=True)[forest(9)] == Rational(81, 25)


def test_the_other_analyses_follow_the_strategy():
    best = solve(forest(), average=True)
    assert best.long_run()[forest(2)] * 4 == best.value == Rational(81, 25)
    assert best.visits()[forest(1)] == oo and best.distribution("end").tail == 1
    assert best.card("age")["best"] == (("wait",),) * 3
    assert "cut" not in best.play(rng=1, max_steps=20)["outcome"]
    assert solve(best.graph, average=True).value == best.value
    assert repr(best).endswith("81/25 a step>") and "per step" in best._repr_html_()
    assert sweep(forest, {"fire": [0, 0.5]}, average=True)["value"] == (4, 1)
    assert solve(with_horizon(forest(), 3), average=True).value == 0
    copy = pickle.loads(cloudpickle.dumps(best))
    assert copy.value == best.value and copy.verify()


def test_a_diagram_says_that_values_are_per_step():
    from matplotlib import pyplot

    ax = diagram(solve(forest(), average=True))
    texts = [text.get_text() for text in ax.texts]
    pyplot.close(ax.figure)
    assert "81/25" in texts and any("per step" in text for text in texts)


def test_the_command(tmp_path, capsys):
    path = tmp_path / "rules.py"
    path.write_text("from symgame import *\n@game\ndef f():\n    return roll(die(6)) + f()\n")
    assert main(["solve", f"{path}:f", "--average"]) == 0
    assert capsys.readouterr().out == "7/2\n"
    assert main(["solve", f"{path}:f", "--average", "--save", str(tmp_path / "out")]) == 0
    assert main(["verify", str(tmp_path / "out")]) == 0
    assert capsys.readouterr().out.endswith("\n7/2\n")


@game
def discounted():
    return 1 + 0.9 * discounted()


@game
def jackpot():
    return oo if flip() else jackpot()


def timeless():
    graph = nx.DiGraph([(0, 1), (1, 1)], start=0)
    nx.set_node_attributes(graph, "max", "kind")
    graph.nodes[1]["seen"] = (1,)
    return graph


@pytest.mark.parametrize(
    ("start", "options", "error", "words"),
    [
        (haggle(), {}, SymgameError, "one player with free choices.*opponent="),
        (discounted(), {}, SymgameError, "by 9/10.*Take the discount out"),
        (pig(goal=3), {}, SymgameError, "by -1.*changes seats"),
        (jackpot(), {}, SymgameError, "infinite payoff"),
        (timeless(), {}, RulesError, "without beginning a step"),
        (forest(fire=p), {}, SymbolicError, "cannot choose moves.*evaluate"),
        (
            forest(fire=p),
            {"over": (p, 0, 1)},
            SymbolicError,
            "over cannot take .* average",
        ),
        (weather(stay=p), {"exact": False}, SymbolicError, "exact=False"),
    ],
)
def test_a_game_with_no_such_average_is_refused(start, options, error, words):
    with pytest.raises(error, match=f"(?s){words}"):
        solve(start, average=True, **options)


def test_the_distribution_of_an_endless_total_is_refused():
    with pytest.raises(SymgameError, match="average=True"):
        solve(forest(), average=True).distribution()
