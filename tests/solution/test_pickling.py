"""Solutions, strategies and results survive pickling and copying."""

import copy
import functools
import pickle
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction

import cloudpickle
import pytest
from sympy import Rational, sqrt, symbols

import symgame
from symgame import (
    MIN,
    FormatError,
    choose,
    dice,
    die,
    evaluate,
    explore,
    flip,
    four21,
    game,
    purify,
    roll,
    solve,
    uniform,
    with_horizon,
    with_utility,
    yahtzee,
)
from symgame.distributions.gaps import Gap
from symgame.games import coins, pig, solitaire_pig
from symgame.numbers.reading import to_sympy

p, q = symbols("p q")


def pickled(thing):
    return pickle.loads(pickle.dumps(thing))


def cloudpickled(thing):
    return pickle.loads(cloudpickle.dumps(thing))


every_way = pytest.mark.parametrize("through", [pickled, cloudpickled, copy.deepcopy])


def cautious(decision):
    return "hold" if decision.state.pot >= 3 else "roll"


@game
def offer(left=2):
    if not left:
        return p
    return Rational(1, 3) if choose(["settle", "wait"]) == "settle" else p * offer(left - 1) + p / 2


@game
def toss(left=2, *, prize=q):
    return (prize + toss(left - 1) if flip(p) else toss(left)) if left else 0


PIG, COINS = pig(goal=6), coins(3, goal=3)
SOLUTIONS = {
    "exact": (lambda: solve(PIG), pig(0, 0, 3)),
    "float": (lambda: solve(PIG, exact=False), pig(0, 0, 3)),
    "expression": (lambda: solve(1 - PIG), pig(0, 0, 3)),
    "one symbol": (lambda: evaluate(coins(3, goal=3, heads=p), uniform), coins(2, 1)),
    "two symbols": (lambda: solve(toss()), toss(3)),
    "irrational": (lambda: solve(toss(prize=sqrt(2))), toss(3)),
    "over": (lambda: solve(offer(), over=(p, 0, 1)), offer(3)),
    "evaluate": (lambda: evaluate(PIG, cautious), pig(1, 0, 2)),
    "opponent": (lambda: solve(PIG, opponent=lambda decision: "hold"), pig(1, 0, 2)),
    "solved opponent": (lambda: solve(PIG, opponent=solve(PIG).strategy), pig(0, 0, 2)),
    "horizon": (lambda: solve(with_horizon(PIG, 4)), pig(0, 0, 3)),
    "utility": (
        lambda: solve(with_utility(solitaire_pig(goal=6), lambda turns: turns <= 1, MIN, cap=2)),
        solitaire_pig(0, 2),
    ),
    "graph": (lambda: solve(explore(PIG)), pig(0, 0, 3)),
}


@every_way
@pytest.mark.parametrize("kind", SOLUTIONS)
def test_a_copy_of_a_solution_answers_as_the_original(kind, through):
    make, position = SOLUTIONS[kind]
    original = make()
    fresh = through(original)
    expected = original.value, original.bounds, original[position]
    assert original.verify() and len(original.graph)
    for solution in (fresh, through(original), through(through(fresh))):
        assert solution is not original and type(solution) is type(original)
        assert (solution.value, solution.bounds, solution[position]) == expected
        assert repr(solution.decisions()) == repr(original.decisions())
        assert solution.verify()


@every_way
@pytest.mark.parametrize("kind", ["exact", "float", "two symbols", "over", "opponent", "horizon"])
def test_a_loaded_solution_is_copied(kind, through, tmp_path):
    original = SOLUTIONS[kind][0]()
    symgame.save(original, tmp_path / "saved")
    solution = through(symgame.load(tmp_path / "saved"))
    position = {"two symbols": toss(1), "over": offer(1)}.get(kind, PIG)
    assert (solution.value, solution[position]) == (original.value, original[position])
    assert solution.verify()


class Weapon:
    pass


SWORD, PASS, SPARES = Weapon(), object(), [Weapon()]


@game
def arm(spare=False):
    move = choose([SWORD, PASS, *SPARES * spare])
    return roll(die(6 if move is SWORD else 4 if move is PASS else 2))


@every_way
def test_moves_that_compare_by_identity_stay_the_rules_own(through):
    assert through(solve(arm())).moves(arm()) == {SWORD: Rational(7, 2), PASS: Rational(5, 2)}


MARKS = (object(), object())


@game
def marked():
    return 1 if choose(MARKS) is MARKS[0] else 2


@pytest.mark.parametrize("start", [arm(spare=True), marked()], ids=["instance", "object"])
def test_such_a_move_with_no_name_is_refused(start):
    with pytest.raises(FormatError, match="compares by identity"):
        pickle.dumps(solve(start))


class HouseRules:
    def __init__(self, prize):
        self.prize = prize


@game
def paid(*, house):
    return house.prize * choose([1, 2])


def test_an_object_that_the_rules_only_get_as_a_setting_is_copied():
    assert pickled(solve(paid(house=HouseRules(3)))).table()["value"] == (6,)


def test_a_copy_of_a_compiled_game_finds_its_positions_without_solving():
    original = solve(pig(goal=16))
    solution = pickled(original)
    assert not isinstance(original._answers.graph().nodes, list)
    assert solution.moves(pig(7, 9, 3)) == original.moves(pig(7, 9, 3))
    assert not solution._answers.parts._others


@pytest.mark.slow
@pytest.mark.parametrize("exact", [True, False])
def test_a_compiled_game_that_ran_as_machine_code_is_copied(exact):
    original = solve(pig(goal=45), exact=exact)
    solution = pickled(original)
    assert solution.moves(pig(7, 9, 3)) == original.moves(pig(7, 9, 3))
    assert solution[pig(1, 1, 1)] == original[pig(1, 1, 1)]


@every_way
def test_a_copy_knows_the_callers_transformed_positions(through):
    start = with_utility(coins(2, goal=2), lambda total: 2 * total)
    assert through(solve(start)).visits()[start] == 1


@every_way
def test_strategies_play_the_original_rules(through):
    best = solve(pig(goal=10))
    best.distribution("steps", up_to=3)
    for strategy in (best.strategy, purify(best.strategy)):
        assert evaluate(pig(goal=10), through(strategy)).value == Rational(7776, 10961)
    assert evaluate(coins(2, goal=2), through(uniform)).value == Rational(13, 32)


@every_way
def test_regions_and_their_strategies_are_copied(through):
    regions = solve(offer(), over=(p, 0, 1)).regions
    assert len(regions) > 1 and not regions[0].high.is_Rational
    for region, twin in zip(regions, through(regions), strict=True):
        assert twin == region and twin.best(offer()) == region.best(offer())
        assert (evaluate(offer(), through(region.strategy)).value - region.value).expand() == 0


@every_way
def test_the_players_of_421_and_yahtzee_are_copied(through):
    size, goal = four21.Round(dice=1), four21.delta("6")
    tree = through(size.fate_tree(goal))
    assert evaluate(tree, through(size.ratchet("6"))).value == 1 - Rational(5, 6) ** 3
    assert evaluate(tree, through(solve(tree).strategy)).value == 1 - Rational(5, 6) ** 3
    played = through(evaluate(size.play(four21.POLICIES[0], goal)))
    assert played.value == 1 - Rational(5, 6) ** 3 and played.verify()
    card = yahtzee.Card(open=["chance"])
    ending = yahtzee.endgame(card, dice="12366", rerolls=1)
    assert evaluate(through(ending), through(solve(ending).strategy)).value == Rational(45, 2)


@pytest.mark.slow
@every_way
def test_yahtzee_tables_are_copied(through):
    card = yahtzee.Card(open=["yahtzee"], score=200)
    for player in (yahtzee.solitaire("plain"), yahtzee.chase(250, "plain", card)):
        assert through(player).moves(card, "12266", 2) == player.moves(card, "12266", 2)
    duel = yahtzee.duel(card, card, "plain")
    assert through(duel).value(card, card) == duel.value(card, card)


def local_rules():
    class Side(Enum):
        LOW, HIGH = 1, 2

    @dataclass(frozen=True)
    class Bet:
        side: Side
        left: int

    @functools.cache
    def prize(left):
        return 1 + prize(left - 1) if left else 0

    @game
    def bet(state):
        if not state.left:
            return 0
        side = choose(list(Side))
        won = prize(state.left) if (roll(die(6)) > 2) == (side is Side.HIGH) else 0
        return won + bet(Bet(side, state.left - 1))

    return bet(Bet(Side.LOW, 3)), bet(Bet(Side.HIGH, 2)), Side.HIGH


@every_way
@pytest.mark.parametrize("prepare", [lambda start: start, explore])
def test_a_copy_of_local_rules_knows_the_callers_positions(through, prepare):
    start, later, high = local_rules()
    solution = through(solve(prepare(start)))
    assert (solution.value, solution[later], solution.best(later)) == (4, 2, (high,))
    assert solution.decisions()[0].state == start
    assert evaluate(start, solution.strategy).value == 4 and solution.verify()


def test_a_copy_of_rules_keeps_the_values_that_it_was_sent_with():
    prize = 1

    @game
    def collect():
        return prize if flip() else start

    start = collect()  # the rules refer to one of their own positions
    first = cloudpickled(start)
    prize = 2
    assert (solve(first).value, solve(cloudpickled(start)).value) == (1, 2)


def test_a_copy_forgets_what_was_remembered_by_address():
    two = dice(2)
    assert two.map(sum)[7] == Rational(1, 6) and "_mapped" not in vars(pickled(two))
    original = solve(PIG)
    readers = (x._answers.graph().model.start[0].interner for x in (original, pickled(original)))
    assert [bool(reader._by_identity) for reader in readers] == [True, False]


@every_way
def test_results_are_copied(through):
    best = solve(COINS)
    results = [best.table(), best.card("points", "left"), best.mistakes(uniform), best.play(rng=1)]
    results += [best.distribution(), best.distribution("end"), best.visits(), best.decisions()]
    formula = evaluate(toss())
    results += [formula.distribution("steps", up_to=3), formula.visits(), formula.explain(toss())]
    results += [to_sympy(Fraction(10**5000 + 1, 3**9000)), to_sympy(10**5000)]
    for result in results:
        twin = through(result)
        assert twin == result and repr(twin) == repr(result)


def test_a_distribution_with_no_mean_is_pickled():
    def moments():
        raise symgame.EndlessPlayError("There is no mean.")

    gap = Gap(Fraction(1, 2), "", "", low=2)
    twin = pickled(symgame.Distribution._of([(1, Fraction(1, 2))], 1, [gap], moments))
    assert twin[1] == Rational(1, 2)
    with pytest.raises(symgame.EndlessPlayError, match="no mean"):
        _ = twin.mean


@every_way
@pytest.mark.parametrize(
    "fail",
    [
        lambda: evaluate(PIG, lambda decision: "cheat"),
        lambda: solve(PIG, exact=False)[q * pig()],
        lambda: die(6).table()["chance"],
    ],
)
def test_errors_keep_their_message(fail, through):
    with pytest.raises(symgame.SymgameError) as caught:
        fail()
    error, twin = caught.value, through(caught.value)
    assert (type(twin), str(twin), twin.args) == (type(error), str(error), error.args)
