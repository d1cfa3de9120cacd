"""Given strategies on compiled calls fill the arrays that replay fills."""

import itertools
import pickle
import random
import zlib
from fractions import Fraction

import pytest
from both_explorers import eagerly, switched

from symgame import (
    MIN,
    StrategyError,
    TooLargeError,
    choose,
    die,
    evaluate,
    flip,
    game,
    next_player,
    roll,
    solve,
)
from symgame.exploring.explorer import explore_sparse
from symgame.games import pig, ur
from symgame.models.any_game import model_of
from symgame.models.played import Played
from symgame.runtime.options import Options


@game
def duel(lives=3, purse=()):
    if not lives:
        return len(purse)
    if lives == 2 and not purse:
        return duel(1, (0,))
    face = roll(die(4))
    if choose(["keep", "again", "more"]) != "keep":
        face = roll(die(3))
    if face % 2 and choose(["pay", "flip"], by=MIN) == "flip":
        return 3 if flip(Fraction(1, 7)) else -duel(lives - 1, purse)
    return face + duel(lives - (face > 1), (*purse, face)[-2:]) * Fraction(face + 5, 9)


@game
def heirs(n=4):
    if n < 1:
        return 1
    if choose(["split", "wait"]) == "split":
        return heirs(n - 1) - 2 * heirs(n - roll(die(2)) - 1)
    return n - heirs(n - 1)


def scrambled(seed):
    """Return a strategy that depends on all that it is told, and sometimes mixes."""

    def strategy(decision):
        key = zlib.crc32(f"{seed} {decision} {decision.options}".encode())
        moves = {decision.options[x % len(decision.options)] for x in (key, key // 7 * (key % 2))}
        return dict.fromkeys(moves, Fraction(1, len(moves)))

    return strategy


def explored(start, *strategies, cut=False):
    model = Played.of(model_of(start), *strategies, cut)
    graph = explore_sparse(model, Options())
    nodes = list(graph.nodes)
    for number in range(0, len(nodes), len(nodes) // 50 + 1):
        assert graph.nodes[number] == nodes[number] and graph.index[nodes[number]] == number
    arrays = [x.tolist() for x in (graph.spec, graph.indptr, graph.indices, graph.affine)]
    names = [repr(model.name(node)) for node in nodes]
    return type(graph.nodes) is not list, (names, repr(graph.specs), graph.affines, arrays)


@pytest.mark.parametrize("seed", [0, 2, *(pytest.param(x, marks=pytest.mark.slow) for x in (1, 3))])
@pytest.mark.parametrize(
    "start", [duel(), heirs(), 1 - pig(goal=7), ur((11,), (12,), pieces=1)], ids=str
)
def test_any_strategies_give_the_same_graph(start, seed):
    are_given, cut = (seed != 1, seed != 0), seed == 3
    strategies = [scrambled(seed + i) if x else None for i, x in enumerate(are_given)]
    with switched("0"):
        _, expected = explored(start, *strategies, cut=cut)
    with eagerly():
        is_compiled, found = explored(start, *strategies, cut=cut)
    assert is_compiled and [i for i, part in enumerate(found) if part != expected[i]] == []


def test_one_strategy_for_several_players_gives_the_same_graph():
    @game(players=3)
    def race(scores=(0, 0, 0)):
        if max(scores) >= 3:
            return tuple(int(score >= 3) for score in scores)
        gain = 1 if choose(["walk", "run"]) == "walk" else 2 * flip()
        return next_player(race((*scores[1:], scores[0] + gain)))

    with switched("0"):
        _, expected = explored(race(), scrambled(1), None)
    with eagerly():
        assert explored(race(), scrambled(1), None) == (True, expected)


def test_a_position_is_spelt_as_play_spells_it():
    @game
    def spelt(n=0, x=0):
        if n < 9:
            return spelt(n + 1, choose([("flag", True), ("count", 1)])[1])
        return len(str(x))

    with eagerly():
        assert evaluate(spelt(), lambda decision: decision.options[1]).value == len("1")


def hold_at_4(decision):
    return "hold" if decision.state.pot >= 4 else "roll"


def test_what_play_does_not_reach_is_still_solved_and_sent():
    with switched("0"):
        expected = solve(pig(goal=8), opponent=hold_at_4)
    with eagerly():
        found = solve(pig(goal=8), opponent=hold_at_4)
    for copy in found, pickle.loads(pickle.dumps(found)):
        assert copy.verify() and copy.decisions() == expected.decisions()
        for position in pig(0, 2), 1 - pig(2, 0, 3), 1 - pig(0, 0, 6):
            assert copy[position] == expected[position]


def test_a_strategy_that_asks_who_plays_late_gets_its_seat():
    def shy(decision):
        return "hold" if decision.state.you > 3 and decision.player else hold_at_4(decision)

    with switched("0"):
        expected = evaluate(pig(goal=8), shy, shy).value
    with eagerly():
        assert (
            evaluate(pig(goal=8), shy).value == expected != evaluate(pig(goal=8), hold_at_4).value
        )


@game
def cliff(n=0, *, wide=False):
    if n == 30:
        return 1
    if choose(["step", "jump"]) == "jump":
        return sum(roll(die(9)) for _ in range(9)) if wide else {}[n]
    return cliff(n + 1) if flip() else 0


@pytest.mark.parametrize("wide", [False, True])
def test_a_move_that_is_never_made_is_no_fault(wide):
    with eagerly():
        found = evaluate(cliff(wide=wide), lambda _: "step", max_states=100)
    assert found.value == Fraction(1, 2**30)


def test_faults_of_a_strategy_are_those_of_replay():
    count = itertools.count()
    strategies = {
        "draws random numbers": lambda d: random.choice(d.options) if d.state.you else "hold",
        "answers differently": lambda d: d.options[next(count) % 2] if d.state.you else "hold",
        r"not a legal move(.|\n)*Reached by": lambda d: "fold" if d.state.you else "hold",
    }
    for fault, strategy in strategies.items():
        with eagerly(), pytest.raises(StrategyError, match=fault):
            evaluate(pig(goal=12), strategy)


def test_the_limit_holds():
    with eagerly(), pytest.raises(TooLargeError, match="more than 200 nodes"):
        solve(pig(goal=12), opponent=hold_at_4, max_states=200)
