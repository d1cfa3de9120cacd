"""A loaded solution or graph answers as the one that was saved."""

import enum
import math
import pickle
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import networkx as nx
import problems
import pytest
from random_games import random_game
from sympy import Rational, oo

from symgame import (
    MAX,
    MIN,
    FormatError,
    GameGraph,
    RulesError,
    Solution,
    TooLargeError,
    choose,
    evaluate,
    explore,
    flip,
    force,
    game,
    load,
    purify,
    save,
    solve,
    uniform,
    with_horizon,
    with_utility,
)
from symgame.games import coins, pig, solitaire_pig


@pytest.fixture
def reload(tmp_path):
    def through_a_file(thing):
        save(thing, tmp_path / "first")
        loaded = load(tmp_path / "first")
        save(loaded, tmp_path / "second")
        first, second = ((tmp_path / x).read_text().splitlines() for x in ("first", "second"))
        assert isinstance(thing, nx.Graph) or first == second
        return loaded

    return through_a_file


def hold_at_3(decision):
    return "hold" if decision.state.pot >= 3 else "roll"


def by_seat(decision):
    return "hold" if decision.player else uniform(decision)


SOLUTIONS = {
    "best play": lambda: solve(pig(goal=6)),
    "second player": lambda: solve(1 - pig(goal=5)),
    "floats": lambda: solve(pig(goal=6), exact=False),
    "best reply": lambda: solve(pig(goal=6), opponent=hold_at_3),
    "float reply": lambda: solve(pig(goal=6), opponent=uniform, exact=False),
    "given play": lambda: evaluate(pig(goal=7), hold_at_3),
    "two strategies": lambda: evaluate(pig(goal=6), uniform, hold_at_3),
    "a strategy that asks who plays": lambda: evaluate(pig(goal=6), by_seat),
    "choice after a roll": lambda: solve(problems.toggle_cards(15, faces=2)),
    "ties that stall": lambda: solve(problems.gambler(5, goal=12)),
    "discount": lambda: solve(problems.forest()),
    "minus infinity": lambda: evaluate(problems.endless_grid(), lambda decision: "up"),
    "frozensets": lambda: solve(problems.shut_the_box(frozenset({1, 2, 3, 4}))),
    "a horizon": lambda: solve(with_horizon(1 - pig(goal=4), 4, Fraction(1, 2))),
    "a utility": lambda: solve(with_utility(with_horizon(problems.forest(), 3), abs, cap=2)),
    "a hand-built horizon": lambda: solve(with_horizon(random_game(3, "seats"), 3)),
    "a graph": lambda: solve(explore(coins(3, goal=3))),
    "a graph with seats": lambda: solve(force(pig(goal=5), opponent=hold_at_3)),
}


@pytest.mark.parametrize("name", SOLUTIONS)
def test_a_loaded_solution_answers_as_the_original(reload, name):
    solution = SOLUTIONS[name]()
    loaded = reload(solution)
    assert isinstance(loaded, Solution) and loaded.verify()
    assert (loaded.value, loaded.bounds) == (solution.value, solution.bounds)
    assert repr(loaded) == repr(solution)
    assert loaded.decisions() == solution.decisions()
    assert loaded.table() == solution.table()
    assert nx.utils.graphs_equal(loaded.graph, solution.graph)
    for decision in solution.decisions():
        where = (decision.state, *decision.seen)
        assert loaded[decision.state] == solution[decision.state]
        assert loaded.moves(*where) == solution.moves(*where)
        assert loaded.best(*where) == solution.best(*where)
        assert purify(loaded.strategy)(decision) == purify(solution.strategy)(decision)


def test_known_values_come_back(reload):
    best = reload(solve(pig(goal=10)))
    assert (best.value, best[1 - pig()]) == (Rational(7776, 10961), Rational(3185, 10961))
    assert evaluate(pig(goal=10), best.strategy).value == Rational(7776, 10961)
    assert reload(solve(problems.gambler(51))).best(problems.gambler(51)) == (0, 1, 49)


def test_a_float_with_no_exact_reading_comes_back_inside_a_position(reload):
    scaled = math.pi * pig(goal=2)
    assert reload(solve(scaled, exact=False))[scaled] == pytest.approx(math.pi * 6 / 7)

    @game
    def tosses():
        return math.e + tosses() if flip() else 0

    capped = with_utility(tosses(), lambda total: total, cap=math.pi)
    loaded = reload(solve(capped, exact=False))
    assert loaded.value == pytest.approx((math.e + math.pi) / 4)
    assert loaded[tosses()] == loaded.value


def test_a_state_that_can_change_is_refused(tmp_path):
    @dataclass
    class Purse:
        coins: int

    graph = nx.DiGraph(start=0)
    graph.add_node(0, kind="end", state=Purse(1))
    with pytest.raises(FormatError, match="frozen=True"):
        save(solve(graph), tmp_path / "file")


def test_transformed_positions_are_looked_up_by_keyword(reload):
    quick = with_utility(solitaire_pig(goal=6), lambda turns: turns <= 2, MIN, cap=3)
    for start, position, keywords in [
        (quick, solitaire_pig(0, 3), [{"total": 1}, {"total": 7}, {}]),
        (with_horizon(pig(goal=6), 5), pig(0, 0, 2), [{"steps_left": 4}, {"steps_left": 1}]),
    ]:
        solution = solve(start)
        loaded, graph = reload(solution), reload(solution.graph)
        assert loaded[start] == evaluate(start, loaded.strategy).value == solution.value
        for keyword in keywords:
            assert loaded.moves(position, **keyword) == solution.moves(position, **keyword)
            assert graph.find(position, **keyword) == solution.graph.find(position, **keyword)
        with pytest.raises(RulesError, match="loaded from a file"):
            solve(loaded.decisions()[0].state)


@pytest.mark.parametrize("name", ["best play", "floats", "best reply", "given play", "a horizon"])
def test_a_loaded_solution_is_analysed_as_the_original(reload, name):
    solution = SOLUTIONS[name]()
    loaded = reload(solution)
    assert loaded.distribution() == solution.distribution()
    assert loaded.distribution("steps", up_to=5) == solution.distribution("steps", up_to=5)
    assert loaded.visits() == solution.visits()
    assert loaded.card("me", "you") == solution.card("me", "you")
    assert loaded.play(rng=1) == solution.play(rng=1)
    if name != "given play":
        assert loaded.mistakes(uniform) == solution.mistakes(uniform)


def test_a_loaded_reply_is_played_in_the_live_game(reload):
    reply = reload(solve(pig(goal=6), opponent=hold_at_3))
    assert evaluate(pig(goal=6), reply.strategy, hold_at_3).value == reply.value
    assert evaluate(pig(goal=6), reply.strategy).value == reply.value


@pytest.mark.parametrize(
    "position", [pig(1, 0), pig(goal=7), coins(1, goal=1), "pig", [1]], ids=str
)
def test_a_loaded_solution_never_solves_on_demand(reload, position):
    with pytest.raises(RulesError, match="only what its file holds"):
        reload(solve(pig(goal=6)))[position]


def test_a_loaded_position_has_no_rules(reload):
    position = reload(solve(pig(goal=4))).decisions()[0].state
    assert (position.pot, position.goal) == (2, 4)
    assert pickle.loads(pickle.dumps(position)) == position == pig(0, 0, 2, goal=4)
    with pytest.raises(RulesError, match="does not hold the rules of pig"):
        solve(position)


def test_positions_match_by_name_whatever_the_function_is_now(reload):
    best = reload(solve(pig(goal=6)))

    def rewritten(pot=0, me=0, you=0, *, goal=50):
        raise AssertionError("a loaded solution runs no rules")

    rewritten.__name__ = "pig"
    assert best[game(rewritten)(3, you=2)] == solve(pig(0, 2, 3, goal=6)).value


def test_given_play_of_an_infinite_game_is_saved_without_the_moves_not_made(reload):
    @game
    def climb(height=0):
        return height if choose(["stop", "go"]) == "stop" else climb(height + 1)

    def stop_only_at_2(decision):
        return "stop" if decision.state.height == 2 else "go"

    loaded = reload(evaluate(climb(), stop_only_at_2, max_states=500))
    assert loaded.value == loaded[climb(1)] == 2
    assert loaded.verify()
    with pytest.raises(RulesError, match="does not say what follows 'go'"):
        loaded.moves(climb(2))


def test_a_strategy_need_not_answer_where_it_is_not_played(tmp_path):
    plan = {(2, 0): 2, (1, 0): 1, (1, 1): 1}  # one coin first would lead to (2, 1)
    played = evaluate(coins(2, goal=2), lambda d: plan[d.state.left, d.state.points])
    save(played, tmp_path / "file")
    loaded = load(tmp_path / "file")
    assert loaded.value == Rational(1, 4) + Rational(1, 2) * Rational(1, 2) ** 2
    assert loaded.verify()


class Colour(enum.Enum):
    RED = object()
    BLUE = "b"


class Level(enum.IntEnum):
    LOW = 1


class Mode(enum.Flag):
    A = 1
    B = 2


class Spot(NamedTuple):
    count: int
    colour: Colour


@dataclass(frozen=True)
class Hand:
    cards: tuple
    share: float = 0.1
    note: object = field(default=print, compare=False)


@dataclass(frozen=True)
class Odd:
    size: int

    def __hash__(self):
        return 7


@game
def pick(thing):
    return choose([("keep", thing), "drop"]) != "drop"


THINGS = [
    *(0, -3, True, 10**5000, Fraction(-1, 3), 0.25, oo, None, (), ((1,), "a")),
    *("", "1/2", "0.5", 'é\n"\\\U0001f3b2\ud800\ufffd', frozenset({1, "a", (2,), frozenset()})),
    *(Colour.RED, Colour.BLUE, Level.LOW, Mode.A | Mode.B, Mode(0), MIN),
    *(Spot(2, Colour.RED), Hand((Spot(1, Colour.BLUE),)), Odd(3), pig(1, 2), 1 - pig(goal=3)),
]


@pytest.mark.parametrize("thing", THINGS, ids=range(len(THINGS)))
def test_each_kind_of_state_and_move_comes_back(reload, thing):
    best = reload(solve(pick(thing)))
    assert best.best(pick(thing)) == (("keep", thing),)
    assert best.decisions()[0].state == pick(thing)
    assert evaluate(pick(thing), best.strategy).value == 1
    assert pickle.loads(pickle.dumps(best.decisions()[0].state)) == pick(thing)
    if type(thing) is not Odd:
        assert nx.utils.graphs_equal(reload(explore(pick(thing))), explore(pick(thing)))


def test_records_and_enums_keep_their_names_and_fields(reload):
    thing = Hand((Spot(2, Colour.BLUE),))
    hand = reload(solve(pick(thing))).decisions()[0].state.thing
    assert (hand.share, hand.cards[0].count, hand.cards[0].colour.value) == (0.1, 2, "b")
    assert repr(hand) == "Hand(cards=(Spot(count=2, colour=<Colour.BLUE: 'b'>),), share=0.1)"
    assert hand != Hand((Spot(2, Colour.RED),))


@pytest.mark.parametrize("thing", [print, b"bytes", range(3), 1j, object(), Hand, Hand((print,))])
def test_anything_else_is_refused_and_no_file_appears(tmp_path, thing):
    for made in (solve, explore):
        with pytest.raises(FormatError, match="cannot be saved"):
            save(made(pick(thing)), tmp_path / "file")
    assert not list(tmp_path.iterdir())


def test_two_functions_of_one_name_are_refused(tmp_path):
    def paying(amount):
        @game
        def prize():
            return amount

        return prize

    small, large = paying(1), paying(2)

    @game
    def lottery():
        return small() if flip() else large()

    for made in (solve, explore):
        with pytest.raises(FormatError, match=r"both be saved as prize\(\)"):
            save(made(lottery()), tmp_path / "file")


def test_a_game_must_be_solved_or_explored_first(tmp_path):
    with pytest.raises(FormatError, match="neither a solution nor a graph"):
        save(pig(), tmp_path / "file")


@game
def long_shot(left):
    return 1 if not left else long_shot(left - 1) if flip(Fraction(1, 10**100)) else 0


def test_huge_fractions(reload, tmp_path):
    loaded = reload(solve(long_shot(60)))
    assert loaded.value == Fraction(1, 10**6000) and loaded.verify()
    assert "6,001 digits" in str(loaded.value)
    for limit in (1_000, 150_000):
        with pytest.raises(TooLargeError, match="exact=False"):
            save(solve(long_shot(60)), tmp_path / "file", max_digits=limit)


def test_an_explored_graph_comes_back_frozen(reload):
    graph = explore(pig(goal=6))
    loaded = reload(graph)
    assert isinstance(loaded, GameGraph) and nx.is_frozen(loaded)
    assert nx.utils.graphs_equal(loaded, graph) and list(loaded) == list(graph)
    assert loaded.find(pig(0, 0, 2), "roll") == graph.find(pig(0, 0, 2), "roll")
    assert solve(loaded).moves(pig(0, 0, 2)) == solve(graph).moves(pig(0, 0, 2))


def test_a_hand_built_graph_keeps_all_that_it_had(reload):
    graph = nx.DiGraph(start="toss", title="A bet")
    graph.add_node("toss", kind="chance", colour="red")
    graph.add_node("won", kind="end", payoff=10)
    graph.add_node("again", kind=MAX)
    graph.add_node("spare")
    graph.add_edge("toss", "won", probability=1 / 3, note="kept")
    graph.add_edge("toss", "again", probability=Fraction(2, 3))
    graph.add_edge("again", "toss", reward=-1)
    loaded = reload(graph)
    assert loaded.graph == graph.graph and list(loaded) == list(graph)
    assert loaded.nodes["toss"]["colour"] == "red"
    assert loaded["toss"]["won"]["won"] == {"probability": Rational(1, 3), "note": "kept"}
    assert solve(loaded).value == 8
    assert reload(solve(graph)).moves("again") == {"toss": 7}


def test_a_graph_that_is_no_game_is_not_saved(tmp_path):
    graph = explore(coins(1, goal=1)).copy()
    graph.remove_node(list(graph)[-1])
    with pytest.raises(RulesError, match="sum to 1/2"):
        save(graph, tmp_path / "file")
