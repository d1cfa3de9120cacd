"""Goal utilities and the eight policies, at sizes and with utilities that the paper lacks."""

from itertools import product

import pytest
import sympy
from four21_figures import NORMAL, SMALL, fitted, hurried
from four21_oracle import Oracle, mean
from hypothesis import given, settings
from hypothesis import strategies as st

from symgame import SymbolicError, evaluate, explore, four21, mean_max, mean_mean, uniform
from symgame.four21 import POLICIES, GoalDriven, Round, symbolic_utility

PLAYERS = ("first", "next")


def check_every_policy(r, utility, pruned):
    oracle = Oracle(r.player, r.dice, r.faces, r.casts, utility, pruned)
    random, best = oracle.markov(mean), oracle.markov(max)
    values = {p: oracle.value(p.serendipity, p.horizon, p.dynamism) for p in POLICIES}
    for policy, value in values.items():
        assert r.judge(policy, utility, pruned) == value <= best
        assert evaluate(r.play(policy, utility, pruned)).value == value
        if best != random:
            assert r.policy_utility(policy, utility, pruned) == (value - random) / (best - random)
    top = max(values.values())
    assert r.best_policies(utility, pruned) == tuple(p for p in POLICIES if values[p] == top)
    pairs = zip(POLICIES[:4], POLICIES[4:], strict=True)
    assert r.is_fuzzy(utility, pruned) is all(values[a] < values[b] for a, b in pairs)


@settings(max_examples=20)
@given(
    st.sampled_from(PLAYERS),
    st.tuples(st.integers(1, 3), st.integers(1, 3), st.integers(1, 4)),
    st.integers(0, 999),
    st.sampled_from([2, 4, 101]),
    st.booleans(),
)
def test_judging_playing_and_plain_recursion_agree(player, size, seed, levels, pruned):
    table = four21.random_utility(*size, seed)

    def utility(date, final):  # few levels make many ties, and some are negative
        return int(101 * table(date, final)) % levels - 1

    check_every_policy(Round(player, *size), utility, pruned)


@pytest.mark.parametrize("player", PLAYERS)
@pytest.mark.parametrize("size", [(1, 6, 4), (4, 2, 4), (2, 4, 5)], ids=str)
@pytest.mark.slow
def test_they_agree_at_other_sizes(player, size):
    check_every_policy(Round(player, *size), hurried, pruned=False)
    check_every_policy(Round(player, *size), four21.transfer(*size[:2]), pruned=True)


@pytest.mark.slow
@pytest.mark.parametrize("player", PLAYERS)
@pytest.mark.parametrize("size", [NORMAL, (4, 4, 4)], ids=str)
@pytest.mark.parametrize("name", ["transfer", "max", "random_own:28"])
def test_they_agree_at_full_size(player, size, name):
    check_every_policy(Round(player, *size), four21.utilities(*size)[name], name != "max")


@pytest.mark.parametrize("player", PLAYERS)
def test_goal_utility_at_every_node_is_that_of_a_plain_recursion(player):
    r, oracle = Round(player, *SMALL), Oracle(player, *SMALL, fitted)
    nodes = [(0, ())] + [(t, kept) for t in (1, 2) for n in (0, 1) for kept in oracle.all_of(n)]
    for (date, kept), serendipity in product([*nodes, (3, (2, 3))], (False, True)):
        for goal in oracle.all_of(2 - len(kept)):
            worth = r.goal_utility(fitted, goal, serendipity, date=date, kept=kept)
            assert worth == oracle.goal_utility(date, kept, goal, serendipity)


@pytest.mark.parametrize("player", PLAYERS)
def test_without_dates_or_serendipity_a_goal_is_worth_its_chance_times_its_utility(player):
    r, tokens = Round(player), four21.transfer()
    for goal in "421", "611", "333":
        chance = sum(r.probability(goal, date, goal) for date in (1, 2, 3))
        assert r.goal_utility(tokens, goal, False) == chance * tokens(1, goal)


@given(st.sampled_from(PLAYERS), st.permutations([1, 2, 3]), st.sampled_from(POLICIES))
def test_renaming_the_faces_of_a_utility_changes_no_value(player, names, policy):
    def renamed(date, final):
        return fitted(date, tuple(sorted(names[face - 1] for face in final)))

    r = Round(player, *SMALL)
    assert r.judge(policy, renamed) == r.judge(policy, fitted)


def test_a_played_policy_has_no_choices_and_a_static_one_remembers_its_goal():
    r, tokens = Round(casts=4), four21.transfer()
    nodes = explore(r.play(GoalDriven(True, 0, False), tokens)).nodes(data=True)
    assert {node["kind"] for _, node in nodes} == {"chance", "end"}
    held = [node["state"] for _, node in nodes if node["state"].goal]
    assert {four21.add(state.kept, state.goal) for state in held} == {(1, 2, 4)}


def test_a_utility_that_changes_its_answers_is_judged_afresh():
    prize = {"for": (1, 1)}
    r, policy = Round("first", *SMALL), GoalDriven(False, 0, False)

    def utility(date, final):
        return final == prize["for"]

    assert r.judge(policy, utility) == r.judge(policy, four21.delta("11"))
    prize["for"] = (1, 2)
    assert r.judge(policy, utility) == r.judge(policy, four21.delta("21"))


def test_a_next_players_utility_is_asked_only_about_the_last_date():
    r = Round("next", *SMALL)
    check_every_policy(r, lambda date, final: {3: sum(final)}[date], pruned=True)
    assert r.goal_utility(lambda date, final: {3: 1}[date], "21", True) == 1


@pytest.mark.parametrize("player", PLAYERS)
@pytest.mark.parametrize(
    ("size", "goal"), [(SMALL, "21"), (SMALL, "33"), (NORMAL, "421"), ((3, 3, 4), "211")], ids=str
)
def test_mean_mean_of_a_constant_goal_is_its_goal_utility_as_an_identity(player, size, goal):
    r = Round(player, *size)
    strategy = mean_max(r.fate_tree(four21.delta(goal))).strategy
    form = mean_mean(r.fate_tree(symbolic_utility), strategy).value
    assert sympy.expand(form - r.goal_utility(symbolic_utility, goal, serendipity=True)) == 0
    chances = sympy.expand(form).as_coefficients_dict()
    assert sum(chances.values()) == 1
    for date in range(1, r.casts + 1):
        assert chances[symbolic_utility(date, goal)] == r.probability(goal, date, goal)


def test_a_position_by_itself_is_the_round_with_symbols_for_payoffs():
    r = Round("first", 1, 2, 2)
    u = {(date, face): symbolic_utility(date, [face]) for date in (1, 2) for face in (1, 2)}
    assert sympy.expand(mean_mean(r.position(), uniform).value) == sum(u.values()) / 4
    with pytest.raises(SymbolicError):
        mean_max(r.position())


@pytest.mark.parametrize("policy", POLICIES, ids=lambda policy: policy.name)
def test_symbols_are_refused_only_where_they_must_be_compared(policy):
    one_cast = Round("first", 1, 2, 1).judge(policy, symbolic_utility, pruned=True)
    assert one_cast == (symbolic_utility(1, "1") + symbolic_utility(1, "2")) / 2
    r = Round("first", *SMALL)
    with pytest.raises(SymbolicError, match="cannot be compared"):
        r.judge(policy, symbolic_utility)
    with pytest.raises(SymbolicError, match="cannot be compared"):
        evaluate(r.play(policy, symbolic_utility))
    with pytest.raises(SymbolicError, match="cannot be compared"):
        r.fate_tree(symbolic_utility, pruned=True)


@pytest.mark.parametrize("scale", [sympy.Symbol("stake", positive=True), sympy.sqrt(2)], ids=str)
def test_formulas_are_compared_where_their_signs_are_known(scale):
    r = Round("first", *SMALL)

    def scaled(date, final):
        return scale * sympy.Rational(fitted(date, final))

    for policy in POLICIES:
        assert r.judge(policy, scaled, True) == scale * r.judge(policy, fitted, True)
        assert r.policy_utility(policy, scaled) == r.policy_utility(policy, fitted)
    assert r.best_policies(scaled) == r.best_policies(fitted)


def test_irrational_utilities_are_told_apart_however_close_they_are():
    def utility(date, final):
        return sympy.sqrt(2) + sympy.Rational(fitted(date, final)) / 10**40

    r, policy = Round("first", *SMALL), GoalDriven(True, 1, True)
    assert r.judge(policy, utility) == sympy.sqrt(2) + r.judge(policy, fitted) / 10**40
