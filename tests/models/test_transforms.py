"""`with_horizon` and `with_utility`: values, positions, look-ups and bad input."""

import math
import pickle
from fractions import Fraction
from functools import cache

import networkx as nx
import problems
import pytest
import sympy
from sympy import Rational

from symgame import (
    MIN,
    RulesError,
    StrategyError,
    TooLargeError,
    choose,
    dice,
    die,
    evaluate,
    explore,
    flip,
    force,
    game,
    prune,
    roll,
    simulate,
    solve,
    with_horizon,
    with_utility,
)
from symgame.games import coins, pig, solitaire_pig, timed_pig

HALF = Fraction(1, 2)


@game
def bets(left=3, *, sure=3):
    if not left:
        return 0
    return (sure if choose(["safe", "bold"]) == "safe" else roll(die(6))) + bets(left - 1)


@game
def streak(heads=0):
    return streak(heads + 1) if flip() else heads


def best_of_bets(u, left=3, total=0):
    if not left:
        return Fraction(u(total))
    bold = sum(best_of_bets(u, left - 1, total + face) for face in range(1, 7)) / 6
    return max(bold, best_of_bets(u, left - 1, total + 3))


def plain_pig(goal, limit, per_turn, out_of_time):
    """Pig with a limit on turns or on calls, as a memoised recursion."""

    @cache
    def win(left, me, you, pot):
        if me + pot >= goal and (left or not per_turn):
            return 1
        if not left:
            return out_of_time
        going = (win(left - (not per_turn), me, you, pot + face) for face in range(2, 7))
        rolling = Fraction(1 - win(left - 1, you, me, 0) + sum(going), 6)
        return max(rolling, 1 - win(left - 1, you, me + pot, 0)) if pot else rolling

    return win(limit, 0, 0, 0)


@pytest.mark.parametrize("limit", [0, 1, 2, 5])
def test_a_horizon_and_timed_pig_agree_with_a_plain_recursion(limit):
    assert solve(timed_pig(limit, goal=9)).value == plain_pig(9, limit, True, HALF)
    assert solve(with_horizon(pig(goal=9), limit, 0.5)).value == plain_pig(9, limit, False, HALF)
    assert solve(with_horizon(1 - pig(goal=9), limit)).value == 1 - plain_pig(9, limit, False, 0)


def test_frozen_lake_within_100_moves_has_its_published_value():
    value = solve(with_horizon(problems.frozen_lake(), 100)).value
    assert value.is_Rational and float(value) == pytest.approx(0.7441902878292673, abs=1e-15)


def test_a_horizon_cuts_off_an_infinite_game():
    cut = solve(with_horizon(streak(), 3, payoff=-1))
    assert cut.distribution() == {-1: HALF**3, 0: HALF, 1: HALF**2, 2: HALF**3}
    assert cut.distribution("steps") == {1: HALF, 2: HALF**2, 3: HALF**2}
    assert solve(with_horizon(with_horizon(streak(), 9, 5), 3, -1)).value == cut.value
    assert solve(with_horizon(with_horizon(streak(), 3, -1), 9, 5)).value == cut.value


def test_a_horizon_gives_a_chance_of_finishing_in_time():
    @game
    def arrives(square=0):
        landing = square + roll(die(6)) if square < 100 else None
        if landing is None:
            return 1
        return arrives(square if landing > 100 else problems.JUMPS.get(landing, landing))

    length = solve(problems.chutes_and_ladders()).distribution(up_to=10)
    assert solve(with_horizon(arrives(), 10)).value == length.at_most(10) > 0


@pytest.mark.parametrize("u", [lambda t: t >= 12, lambda t: -Fraction(1, t), lambda t: t * t])
def test_a_utility_agrees_with_a_plain_recursion(u):
    assert solve(with_utility(bets(), u)).value == best_of_bets(u)


def test_beating_a_rival_and_a_cap():
    rival = dice(3).map(sum)
    beating = solve(with_utility(bets(), lambda total: rival.at_most(total - 1)))
    assert beating.value == best_of_bets(lambda t: Fraction(str(rival.at_most(t - 1))))
    assert solve(with_utility(bets(), lambda t: t, cap=10)).value == best_of_bets(
        lambda t: min(t, 10)
    )
    losses = with_utility(-bets(), lambda t: -t, by=MIN, cap=-10)
    assert solve(losses).value == best_of_bets(lambda t: min(t, 10))


def test_a_float_utility_needs_floats():
    risk_averse = with_utility(bets(), math.log)
    assert solve(risk_averse, exact=False).value == pytest.approx(float(best_of_bets(math.log)))
    with pytest.raises(RulesError, match="exact=False"):
        solve(risk_averse)


def test_the_player_who_cuts_a_cost_can_have_the_utility():
    in_time = with_utility(solitaire_pig(goal=12), lambda turns: turns <= 2, by=MIN, cap=3)
    usual = solve(solitaire_pig(goal=12))
    assert evaluate(in_time, usual.strategy).value == usual.distribution(up_to=2).at_most(2)
    assert solve(in_time).value >= evaluate(in_time, usual.strategy).value
    with pytest.raises(RulesError, match="by=MIN"):
        solve(with_utility(solitaire_pig(goal=12), lambda turns: turns <= 2, cap=3))


def test_a_utility_follows_seat_changes():
    plain = solve(pig(goal=6))
    stakes = solve(with_utility(pig(goal=6), lambda won: 10 * won - 4))
    assert stakes.value == 10 * plain.value - 4
    assert stakes[1 - pig(2, 0)] == 10 * plain[1 - pig(2, 0)] - 4
    assert solve(with_utility(pig(goal=6), lambda won: 1 - won, by=MIN)).value == 1 - plain.value


def test_a_plain_strategy_plays_in_a_transformed_game():
    def timid(decision):
        return "hold"

    reply = solve(pig(goal=6), opponent=timid)
    assert evaluate(with_utility(pig(goal=6), lambda t: t), reply.strategy).value == reply.value
    swapped = with_utility(pig(goal=6), lambda t: 1 - t, by=MIN)
    assert evaluate(swapped, reply.strategy).value == 1 - reply.value
    plain, nested = solve(bets()), with_horizon(with_utility(bets(), lambda t: t), 3)
    assert evaluate(nested, plain.strategy).value == plain.value
    assert evaluate(nested, lambda d: plain.best(d.state, *d.seen)[0]).value == plain.value
    chase = solve(with_utility(bets(), lambda total: total >= 12))
    assert evaluate(nested, chase.strategy).distribution().at_least(12) == chase.value
    with pytest.raises(StrategyError, match="has no total"):
        evaluate(bets(), chase.strategy)
    with pytest.raises(RulesError, match="inner"):
        plain[nested]


def test_positions_keep_their_own_and_forward_the_rest():
    solution = solve(with_horizon(with_utility(bets(), lambda t: t >= 12), 5))
    state = solution.decisions()[1].state
    assert (state.steps_left, state.total, state.left, state.sure) == (4, 3, 2, 3)
    assert state.inner.inner == bets(2, sure=3)
    assert repr(state) == "with_horizon(with_utility(bets(left=2, sure=3), total=3), steps_left=4)"
    assert solve(state).value == solution[state] == best_of_bets(lambda t: t >= 12, 2, 3)
    assert solution.table().columns[:4] == ("left", "sure", "total", "steps_left")
    with pytest.raises(AttributeError):
        state.total = 4
    with pytest.raises(RulesError, match="inner"):
        solution.visits()[bets()]


def test_on_a_clash_the_original_is_under_inner():
    @game
    def count(total=10):
        return 0 if total == 12 else choose([1]) + count(total + 1)

    solution = solve(with_utility(count(), abs))
    state = solution.decisions()[1].state
    assert (state.total, state.inner.total) == (1, 11)
    assert solution.card("inner.total", show=lambda d: d.state.total).rows == ((10, 0), (11, 1))


def target(total):
    return total >= 12


@pytest.mark.parametrize(
    "through", [lambda g: g, explore, lambda g: pickle.loads(pickle.dumps(explore(g)))]
)
def test_look_ups_take_the_original_and_a_keyword(through):
    chase = solve(through(with_horizon(with_utility(bets(), target), 3)))
    assert chase.moves(bets(1), total=9, steps_left=1) == {"safe": 1, "bold": Rational(2, 3)}
    assert chase.best(bets(1), total=8, steps_left=1) == ("bold",)
    assert chase[bets()] == chase.value
    node = chase.graph.find(bets(1), "bold", total=8, steps_left=1)
    assert (chase.graph.nodes[node]["kind"], chase.graph.nodes[node]["state"].total) == (
        "chance",
        8,
    )
    with pytest.raises(RulesError, match="no keyword 'steps'"):
        chase.moves(bets(1), steps=1)


def test_a_look_up_that_play_never_reaches_is_solved():
    chase = solve(with_utility(bets(), target))
    assert chase.moves(bets(1), total=-100) == {"safe": 0, "bold": 0}


def test_transforms_keep_the_seats_of_a_forced_graph_apart():
    forced = force(pig(goal=4), opponent=lambda d: "hold")
    reply = solve(forced)
    assert evaluate(forced, reply.strategy).value == reply.value
    for wrapped in (with_utility(forced, lambda t: t), with_horizon(forced, 5, HALF)):
        solution = solve(wrapped)
        assert evaluate(wrapped, solution.strategy).value == solution.value
        assert solve(explore(wrapped)).value == solve(prune(wrapped)).value == solution.value
    assert list(solution.moves(1 - pig(0, 0, 2), steps_left=3)) == ["hold"]
    assert list(solution.moves(pig(0, 0, 2), steps_left=3)) == ["roll", "hold"]


def test_a_hand_built_graph_can_be_transformed():
    graph = nx.DiGraph(start="toss")
    graph.add_nodes_from([("toss", {"kind": "chance"}), ("out", {"kind": "end"})])
    graph.add_edge("toss", "toss", probability=HALF, reward=1)
    graph.add_edge("toss", "out", probability=HALF)
    game = with_utility(graph, lambda total: total >= 2, cap=2)
    solution = solve(game)
    assert solution.value == solution[game] == solution["toss"] == HALF**2
    assert solution.graph.nodes[solution.graph.find("toss", total=1)]["state"].inner == "toss"
    assert set(simulate(with_horizon(graph, 2), plays=100, rng=0)) == {0, 1, 2}


def test_endless_play_has_the_utility_of_what_it_collects():
    @game
    def idle():
        return idle()

    @game
    def prize():
        return roll([1, 4]) + idle()

    assert solve(with_utility(prize(), lambda total: Fraction(1, total))).value == Rational(5, 8)
    with pytest.raises(KeyError) as raised:
        solve(with_utility(prize(), {1: 1}.__getitem__))
    assert "total of 4" in "".join(raised.value.__notes__)


def test_a_utility_may_return_symbols():
    x = sympy.Symbol("x")
    made = evaluate(with_utility(problems.hold_at_20(18), lambda total: x**total)).value
    assert sympy.expand(6 * made) == 1 + sum(x**k for k in range(20, 25))


def test_a_cap_refuses_a_total_that_comes_back():
    with pytest.raises(RulesError, match="one sign"):
        solve(with_utility(problems.red_and_black(3, 3), lambda t: t >= 1, cap=1))
    with pytest.raises(RulesError, match="one sign"):
        solve(with_utility(problems.paid_rerolls(), lambda t: t >= 90, cap=-2))


def test_a_loop_with_no_cap_names_the_total():
    with pytest.raises(TooLargeError, match="total keeps growing"):
        solve(with_utility(solitaire_pig(goal=4), abs, by=MIN), max_states=2000)


@pytest.mark.parametrize(
    "make",
    [
        lambda: with_horizon(bets(), -1),
        lambda: with_horizon(bets(), 2.5),
        lambda: with_horizon(bets(), 2, payoff="draw"),
        lambda: with_horizon(bets, 2),
        lambda: with_utility(bets(), 12),
        lambda: with_utility(bets(), abs, by="me"),
        lambda: with_utility(bets(), abs, cap=0),
        lambda: solve(with_utility(bets(), lambda total: None)),
        lambda: 1 - with_horizon(bets(), 2),
        lambda: solve(with_horizon(bets(), 2)).moves(bets(), steps_left=0),
        lambda: solve(with_horizon(with_horizon(bets(), 2), 3)).moves(bets(), steps_left=1),
    ],
)
def test_bad_input_is_refused(make):
    with pytest.raises(RulesError):
        make()


def test_a_cap_keeps_a_discounted_loop_finite():
    @game
    def fading():
        return 1 + fading() / 2 if flip() else 0

    capped = solve(with_utility(fading(), lambda t: t, cap=Fraction(7, 4)), max_states=100)
    assert capped.value == Rational(1, 4) + Rational(3, 2) / 8 + Rational(7, 4) / 8


def test_an_unpickled_solution_is_looked_up_by_the_game_that_was_solved():
    start = with_utility(coins(2, goal=2), lambda total: -total * total)
    solution = solve(start)
    copy = pickle.loads(pickle.dumps(solution))
    assert copy.visits()[start] == 1
    assert str(copy.equations()[start]) == str(solution.equations()[start])
