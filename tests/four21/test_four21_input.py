"""Input as people write it, and the errors for what cannot be meant."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from symgame import RulesError, StrategyError, TooLargeError, four21, games, mean_mean
from symgame.four21 import GoalDriven, Round, delta, transfer

R = Round()
POLICY = GoalDriven(True, 1, True)
TOKENS = transfer()


@pytest.mark.parametrize(
    "spelling",
    [
        "124",
        "421",
        "4 2 1",
        " 4, 2,1\n",
        "4-2-1",
        "(4, 2, 1)",
        421,
        (4, 2, 1),
        [2, 4, 1],
        ["4", "2", "1"],
        np.array([4, 2, 1]),
        (4.0, sympy.Integer(2), Fraction(1)),
    ],
    ids=repr,
)
def test_every_spelling_is_one_combination(spelling):
    assert four21.combination(spelling) == (1, 2, 4)
    assert R.probability(spelling, 1, spelling) == sympy.Rational(1, 36)
    assert (TOKENS(1, spelling), delta(spelling)(1, "421")) == (10, 1)


@given(st.lists(st.integers(1, 30), max_size=4))
def test_a_written_combination_reads_back(faces):
    assert four21.combination(four21.written(faces)) == tuple(sorted(faces))


def test_faces_from_ten_up():
    assert Round(dice=1, faces=12).position(3, "10").kept == (10,)
    assert Round(dice=1, faces=12).probability("12", 1, 12) == sympy.Rational(1, 12)
    assert Round(dice=2, faces=12).probability("12", 1, "2 1") == sympy.Rational(1, 72)
    assert Round(dice=2, faces=12).probability("12 12", 1, (12, 12)) == sympy.Rational(1, 144)


def test_words_for_players_and_policies():
    assert Round(" First ") == Round("p1") == R != Round("P2") == Round("next")
    assert GoalDriven("no", 1, "Static") == GoalDriven(False, 1, False)
    assert GoalDriven(np.True_, 0, "dynamic") == GoalDriven(1, 0, True)


def test_a_goal_given_twice_pays_once():
    assert delta("421", "124")(1, "421") == 1


def test_a_float_utility_is_read_as_its_decimal():
    tenths = R.judge(POLICY, lambda date, final: int(TOKENS(date, final)) * 0.1)
    assert tenths == R.judge(POLICY, TOKENS) / 10


REFUSED = {
    "The goal '721' has the face 7, but faces go from 1 to 6": lambda: R.ratchet("721"),
    "final combination '420' has the face 0": lambda: R.probability("421", 1, "420"),
    "has the face -4, but faces start at 1": lambda: four21.representative("-4 2 1"),
    "The goal '42' has 2 dice, but needs 3": lambda: R.probability("42", 1, "421"),
    "goal '4211' has 4 dice": lambda: R.goal_utility(TOKENS, "4211", True),
    "goal '' has 0 dice": lambda: R.cast_numbers(""),
    "remaining goal '421' has 3 dice, but needs 2": lambda: R.goal_utility(
        TOKENS, "421", True, date=1, kept="4"
    ),
    "'4x1' is no face": lambda: four21.combination("4x1"),
    "2.5 is no face": lambda: four21.combination((4, 2.5)),
    "True is no face": lambda: four21.combination([True]),
    "None is not a combination": lambda: four21.birepresentative("421", None),
    "{4: 2} is not a combination": lambda: four21.combination({4: 2}),
    "may be one die or several": lambda: Round(faces=12).position(1, "12"),
    "number of casts must be a whole number from 1 up, not 0": lambda: Round(casts=0),
    "number of dice must be": lambda: Round(dice=2.5),
    "number of faces must be": lambda: transfer(3, None),
    "'last' is not a player": lambda: Round("last"),
    "3 is not a player": lambda: Round(3, 6, 3),
    "date must be a whole number from 1 to 3, not 4": lambda: R.probability("421", 4, "421"),
    "give the date too": lambda: R.goal_utility(TOKENS, "21", True, kept="4"),
    "After the last cast every die is kept": lambda: R.position(3, "4"),
    "It has only 3 dice": lambda: R.position(1, "4211"),
    "A next player cannot keep every die": lambda: Round("next").position(1, "421"),
    "horizon must be a whole number from 0 to 1": lambda: GoalDriven(True, 2, True),
    "dynamism must be False or True": lambda: GoalDriven(True, 1, "lazy"),
    "pruned must be False or True": lambda: R.fate_tree(TOKENS, "maybe"),
    "is not a goal-driven policy": lambda: R.judge(TOKENS, POLICY),
    "'transfer' is not a utility": lambda: R.fate_tree("transfer"),
    "returned None for 111 at date 1": lambda: R.judge(POLICY, lambda date, final: None),
    "delta('721') does not fit": lambda: R.fate_tree(delta("721")),
    "delta('21') does not fit": lambda: R.judge(POLICY, delta("21")),
    "transfer(dice=3, faces=8) does not fit": lambda: R.is_fuzzy(transfer(3, 8)),
    "casts=2, seed=1) does not fit": lambda: R.play(POLICY, four21.random_utility(3, 6, 2, 1)),
    "delta needs goals": delta,
    "differ in length": lambda: delta("421", "21"),
    "pays oo for 111": lambda: R.judge(POLICY, lambda date, final: math.inf),
    "exact, finite numbers": lambda: R.judge(POLICY, lambda date, final: math.log(sum(final))),
    "both worth 5": lambda: R.policy_utility(POLICY, lambda date, final: 5),
    "is 0/0": lambda: Round(casts=1).policy_utility(POLICY, TOKENS),
    "maps names to utilities": lambda: four21.policy_chart(utilities=[TOKENS]),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_input_is_refused_with_its_cause(message):
    with pytest.raises(RulesError) as refusal:
        REFUSED[message]()
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    "ask",
    [
        lambda: Round(dice=10**9),
        lambda: Round(dice=20).fate_tree(delta([1] * 20)),
        lambda: Round(faces=40).judge(POLICY, delta("421")),
        lambda: Round(casts=5000).cast_numbers("421"),
        lambda: Round(dice=30, faces=30).probability(range(1, 31), 1, [1] * 30),
        lambda: Round(dice=9, faces=100).goal_utility(delta([1] * 9), [1] * 9, True),
        lambda: four21.success_chart(dice=100, faces=100),
        lambda: four21.probability_table(casts=5000),
    ],
)
def test_too_much_work_is_refused_before_it_starts(ask):
    with pytest.raises(TooLargeError):
        ask()


def test_an_exception_in_a_utility_passes_through_with_the_ending():
    with pytest.raises(ZeroDivisionError) as failure:
        R.fate_tree(lambda date, final: Fraction(1, date - 2))
    assert "111 at date 2" in failure.value.__notes__[0]


@pytest.mark.parametrize("game", [Round(dice=2).fate_tree(delta("21")), games.pig(goal=5)])
def test_the_ratchet_refuses_another_game(game):
    with pytest.raises(StrategyError, match="The ratchet for 421 cannot play"):
        mean_mean(game, R.ratchet("421"))
