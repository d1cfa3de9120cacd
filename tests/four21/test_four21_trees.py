"""Fate trees, under the engine's own tools."""

import pickle

import networkx as nx
import pytest
from four21_figures import SMALL, hurried
from four21_oracle import Oracle, mean
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, oo

from symgame import GameGraph, force, four21, mean_max, mean_mean, prune, purify, solve, uniform
from symgame.four21 import Round

rounds = st.builds(
    Round,
    st.sampled_from(["first", "next"]),
    st.integers(1, 3),
    st.integers(1, 3),
    st.integers(1, 4),
)


def random_for(r, seed):
    return four21.random_utility(r.dice, r.faces, r.casts, seed)


def moves(tree, position, cast):
    edges = tree.out_edges(tree.find(position, cast), keys=True, data="order")
    return [move for *_, move, _ in sorted(edges, key=lambda edge: edge[3])]


def test_choices_are_distinct_sub_multisets_by_size():
    choices = [(), (1,), (2,), (1, 1), (1, 2), (1, 1, 2)]
    for player, offered in ("first", choices), ("next", choices[:-1]):
        r = Round(player, 3, 2, 2)
        assert moves(r.fate_tree(hurried), r.position(), (1, 1, 2)) == offered


def test_a_fate_tree_is_a_frozen_dag_that_grows_linearly():
    trees = [Round("first", 2, 3, casts).fate_tree(hurried) for casts in (3, 4, 5, 40)]
    assert all(isinstance(tree, GameGraph) and nx.is_frozen(tree) for tree in trees)
    assert all(map(nx.is_directed_acyclic_graph, trees))
    for count in len, nx.number_of_edges:
        a, b, c, z = map(count, trees)
        assert (c - b, z - a) == (b - a, 37 * (b - a))


@settings(max_examples=15)
@given(rounds, st.integers(0, 99))
def test_mean_max_and_mean_mean_agree_with_each_other_and_a_plain_recursion(r, seed):
    utility = random_for(r, seed)
    tree, oracle = r.fate_tree(utility), Oracle(r.player, r.dice, r.faces, r.casts, utility)
    best = mean_max(tree)
    assert best.value == oracle.markov(max)
    assert mean_mean(tree, uniform).value == oracle.markov(mean)
    assert mean_mean(tree, best.strategy).value == best.value
    assert mean_mean(tree, purify(best.strategy)).value == best.value
    assert mean_max(prune(tree)).value == best.value


@settings(max_examples=15)
@given(rounds, st.integers(0, 99))
def test_no_strategy_beats_mean_max_and_forcing_one_gives_its_value(r, seed):
    tree = r.fate_tree(random_for(r, seed))
    other = purify(mean_max(r.fate_tree(random_for(r, seed + 1))).strategy)
    value = mean_mean(tree, other).value
    assert mean_max(force(tree, other)).value == value <= mean_max(tree).value


def test_the_papers_pruning_is_unsafe_if_the_date_matters():
    r = Round("first", *SMALL)
    assert mean_max(r.fate_tree(hurried)).value == -6
    assert mean_max(r.fate_tree(hurried, pruned=True)).value == Rational(-566, 81)
    assert mean_max(prune(r.fate_tree(hurried))).value == -6


@pytest.mark.parametrize("name", ["delta:21", "transfer", "max", "product"])
def test_the_papers_pruning_is_safe_if_it_does_not(name):
    r, utility = Round("first", *SMALL), four21.utilities(*SMALL)[name]
    whole, pruned = r.fate_tree(utility), r.fate_tree(utility, pruned=True)
    assert pruned.number_of_edges() < whole.number_of_edges()
    assert mean_max(pruned).value == mean_max(whole).value


def test_pruning_leaves_next_players_alone():
    r = Round("next", *SMALL)
    assert nx.utils.graphs_equal(r.fate_tree(hurried, pruned=True), r.fate_tree(hurried))


def test_one_tree_is_not_changed_by_making_another():
    r = Round("first", *SMALL)
    tree = r.fate_tree(hurried)
    r.fate_tree(four21.delta("21"))
    assert mean_max(tree).value == -6


def test_a_tree_takes_infinite_and_inexact_payoffs():
    r = Round("first", 1, 2, 2)
    assert solve(r.fate_tree(lambda date, final: -oo if date == 2 else final[0])).value == Rational(
        3, 2
    )
    tree = r.fate_tree(lambda date, final: (final[0] + 1) ** 0.5, pruned=True)
    assert solve(tree, exact=False).value == pytest.approx((3 * 3**0.5 + 2**0.5) / 4)


def test_rounds_policies_and_utilities_can_be_sent_to_workers():
    sent = (
        Round("next", *SMALL),
        four21.POLICIES,
        four21.utilities(*SMALL),
        Round().position(1, "2"),
    )
    assert pickle.loads(pickle.dumps(sent)) == sent
