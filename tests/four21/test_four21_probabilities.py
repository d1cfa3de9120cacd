"""Constant goals: the laws of their chances, and the ratchet."""

import math
from collections import Counter
from itertools import combinations_with_replacement, product

import pytest
from four21_oracle import casts_of, endings
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational

from symgame import four21, mean_max, mean_mean, purify
from symgame.four21 import Round, delta

PLAYERS = ("first", "next")
# The dice and faces at which the ratchet is optimal for up to three casts.
LAWFUL = [(1, 6), (2, 6), (3, 6), (1, 3), (2, 3), (2, 4)]
CASTS = (1, 2, 3)
lawful = pytest.mark.parametrize(("dice", "faces"), LAWFUL)


def finals(dice, faces):
    return list(combinations_with_replacement(range(1, faces + 1), dice))


def goals(dice, faces):
    return sorted({four21.representative(final) for final in finals(dice, faces)})


def p(player, faces, casts, goal, date, final):
    return Round(player, len(goal), faces, casts).probability(goal, date, final)


def success(player, faces, casts, goal):
    return sum(p(player, faces, casts, goal, date, goal) for date in range(1, casts + 1))


combinations = st.lists(st.integers(1, 6), max_size=5)


@given(combinations, combinations)
def test_the_operations_are_those_of_multisets(a, b):
    expected = [Counter(a) + Counter(b), Counter(a) - Counter(b), Counter(a) & Counter(b)]
    found = [operation(a, b) for operation in (four21.add, four21.subtract, four21.intersect)]
    assert found == [tuple(sorted(counts.elements())) for counts in expected]


@given(combinations, combinations, st.permutations(range(1, 7)))
def test_renaming_faces_keeps_the_representatives(a, b, names):
    new_a, new_b = ([names[face - 1] for face in faces] for faces in (a, b))
    assert four21.birepresentative(new_a, new_b) == four21.birepresentative(a, b)
    assert four21.representative(new_a) == four21.birepresentative(a, b)[0]


@pytest.mark.parametrize(("dice", "faces", "count"), [(2, 3, 8), (1, 6, 2), (2, 6, 9), (3, 6, 31)])
def test_the_number_of_birepresentatives(dice, faces, count):
    pairs = product(finals(dice, faces), repeat=2)
    assert len({four21.birepresentative(a, b) for a, b in pairs}) == count


@pytest.mark.parametrize("player", PLAYERS)
@pytest.mark.parametrize(
    "size", [(1, 6, 4), (2, 1, 3), (3, 2, 4), (3, 3, 3), (3, 4, 2), (4, 3, 4), (2, 5, 5)], ids=str
)
def test_laws_1_and_2_every_chance_is_that_of_a_recursion_without_renaming(player, size):
    dice, faces, casts = size
    r = Round(player, *size)
    for goal, date, final in product(finals(dice, faces), range(1, casts + 1), finals(dice, faces)):
        chance = r.probability(goal, date, final)
        assert chance == endings(player, faces, casts, goal)[date, final]
        if date < casts and (player == "next" or final != goal):
            assert chance == 0


def test_law_3_purifying_breaks_the_symmetry():
    r, misses = Round("next", casts=2), ("421", "431", "432")
    assert {r.probability("321", 2, miss) for miss in misses} == {Rational(331, 7776)}
    pure = purify(mean_max(r.fate_tree(delta("321"))).strategy)
    chances = [mean_mean(r.fate_tree(delta(miss)), pure).value for miss in misses]
    assert chances == [Rational(n, 7776) for n in (355, 319, 319)]


@lawful
@pytest.mark.slow
def test_law_4_chances_sum_to_one_and_success_is_the_mean_max_value(dice, faces):
    for player, casts, goal in product(PLAYERS, CASTS, goals(dice, faces)):
        r = Round(player, dice, faces, casts)
        ends = product(range(1, casts + 1), finals(dice, faces))
        assert sum(r.probability(goal, *end) for end in ends) == 1
        assert success(player, faces, casts, goal) == mean_max(r.fate_tree(delta(goal))).value


@lawful
def test_law_5_one_cast_falls_the_same_for_any_player_and_goal(dice, faces):
    for player, goal in product(PLAYERS, goals(dice, faces)):
        for final, chance in casts_of(dice, faces).items():
            assert p(player, faces, 1, goal, 1, final) == chance


@lawful
def test_laws_6_to_8_relate_the_successes_of_both_players(dice, faces):
    for j, goal in product(CASTS, goals(dice, faces)):
        first, second = (success(player, faces, j, goal) for player in PLAYERS)
        before = [success(player, faces, j - 1, goal) for player in PLAYERS]
        last = p("first", faces, j, goal, j, goal)
        assert last <= second <= min(first, Rational(1, faces))
        assert first >= before[0] and second >= before[1]
        assert {p("first", faces, k, goal, j, goal) for k in range(j, 4)} == {last}
        assert second == last + Rational(before[0], faces)


@lawful
def test_law_9_both_players_miss_by_two_dice_alike(dice, faces):
    for j, goal, final in product(CASTS, goals(dice, faces), finals(dice, faces)):
        if len(four21.subtract(goal, final)) >= 2:
            assert p("first", faces, j, goal, j, final) == p("next", faces, j, goal, j, final)


@pytest.mark.parametrize(("dice", "faces"), [*LAWFUL, (10, 6), (3, 100)])
@pytest.mark.parametrize("casts", [*CASTS, 7])
def test_law_10_the_dice_of_a_brelan_come_independently(dice, faces, casts):
    def within(t):
        return (1 - Rational(faces - 1, faces) ** t) ** dice

    goal = (faces,) * dice
    assert success("first", faces, casts, goal) == within(casts)
    lengths = {t: within(t) - within(t - 1) for t in range(1, casts)}
    lengths[casts] = 1 - within(casts - 1)
    assert Round("first", dice, faces, casts).cast_numbers(goal) == lengths
    assert Round("next", dice, faces, casts).cast_numbers(goal) == {casts: 1}


@lawful
def test_law_11_complete_failure_misses_with_every_die_of_every_cast(dice, faces):
    for player, j, goal in product(PLAYERS, CASTS, goals(dice, faces)):
        missing = (1 - Rational(len(set(goal)), faces)) ** (dice * (j - 1))
        for final, chance in casts_of(dice, faces).items():
            if not set(final) & set(goal):
                expected = chance if (player, dice) == ("next", 1) else chance * missing
                assert p(player, faces, j, goal, j, final) == expected


def test_many_casts_need_no_deep_recursion():
    chance = Round("first", 1, 6, 3000).probability("6", 2999, "6")
    assert chance == Rational(5, 6) ** 2998 / 6


@pytest.mark.parametrize("player", PLAYERS)
@pytest.mark.parametrize(
    ("goal", "faces"), [("11", 3), ("32", 3), ("555", 6), ("211", 6), ("421", 6)]
)
def test_at_the_papers_sizes_the_ratchet_ends_as_best_play_does(player, goal, faces):
    r = Round(player, len(goal), faces, 3)

    def code(date, final):  # the value then spells out every chance, each in digits of its own
        return math.factorial(60) ** (3 * finals(r.dice, faces).index(final) + date)

    played = mean_mean(r.fate_tree(code), r.ratchet(goal)).value
    assert played == r.goal_utility(code, goal, serendipity=True)


def test_the_dilemma_gives_back_each_distinct_face_alike():
    r = Round("next", casts=2)
    decisions = mean_max(r.fate_tree(delta("211"))).decisions()
    (dilemma,) = (d for d in decisions if d.seen == ((1, 1, 2),))
    assert r.ratchet("211")(dilemma) == {(1, 1): Rational(1, 2), (1, 2): Rational(1, 2)}
    assert mean_mean(r.fate_tree(delta("111")), r.ratchet("211")).value == Rational(437, 23328)


def ratchet_and_best(player, faces, casts):
    r = Round(player, 3, faces, casts)
    ratchet = mean_mean(r.fate_tree(delta("211")), r.ratchet("211")).value
    return ratchet, success(player, faces, casts, (1, 1, 2))


def test_the_ratchet_is_not_optimal_with_three_faces():
    assert ratchet_and_best("first", 3, 3) == (Rational(3431, 6561), Rational(3466, 6561))


@pytest.mark.parametrize(("player", "casts"), [("next", 5), ("first", 9)])
@pytest.mark.slow
def test_with_six_faces_the_ratchet_falls_behind_after_enough_casts(player, casts):
    ratchet, best = ratchet_and_best(player, 6, casts - 1)
    assert ratchet == best
    ratchet, best = ratchet_and_best(player, 6, casts)
    assert ratchet < best


def test_the_ratchet_plays_on_where_pruning_forbids_its_goal():
    # It may not stop on 1, so it ends there only with the last cast.
    r = Round("first", 1, 6, 2)
    tree = r.fate_tree(lambda date, final: -1 if final == (1,) else 0, pruned=True)
    assert mean_mean(tree, r.ratchet("1")).value == Rational(-1, 6)
