"""The words of rules with players=."""

from fractions import Fraction

import numpy as np
import pytest

from symgame import MIN, RulesError, choose, die, explore, flip, game, next_player


def returning(make, players=3, **more):
    @game(players=players, **more)
    def rules(first=True):
        return make(rules(False)) if first else (1, 2, 3)[:players]

    return rules()


def edges(make):
    graph = explore(returning(make))
    data = [edge for _, _, edge in graph.out_edges(graph.graph["start"], data=True)]
    return [(edge["reward"], edge["factor"], edge["steps"]) for edge in data]


@pytest.mark.parametrize("payoff", [(0, 2, 0), [0, 2.0, False], {1: 2}, np.array([0, 2, 0])])
def test_a_payoff_or_a_reward_has_several_spellings(payoff):
    graph = explore(returning(lambda _: payoff))
    assert graph.nodes[graph.graph["start"]]["payoff"] == (0, 2, 0)
    assert edges(lambda call: payoff + call) == [((0, 2, 0), 1, 0)]


def test_next_player_renumbers_only_what_is_inside_it():
    def make(call):
        return {0: 5} + next_player({0: 1} + 0.5 * next_player(call), 4)

    assert edges(make) == [((5, 1, 0), Fraction(1, 2), 2)]


def test_a_sum_keeps_the_seatings_of_one_call_apart():
    def make(call):
        half = (call + call) / 4
        return half + next_player(half, -1)

    assert edges(make) == [((0, 0, 0), Fraction(1, 2), 0), ((0, 0, 0), Fraction(1, 2), 2)]


def test_a_choice_has_its_chooser():
    graph = explore(returning(lambda call: call if choose([True, False], by=2) else 0))
    assert graph.nodes[graph.graph["start"]]["player"] == 2


@game
def plain():
    return 1


@pytest.mark.parametrize(
    ("make", "cure"),
    [
        (lambda _: (1, 0), "one number for each player"),
        (lambda call: np.ones(4) + call, "one number for each player"),
        (lambda _: {3: 1}, "numbered from 0 to 2"),
        (lambda _: {-1: 1}, "numbered from 0 to 2"),
        (lambda _: choose([0], by=3), "numbered from 0 to 2"),
        (lambda _: choose([0], by=MIN), "by=1"),
        (lambda _: choose("roll", "hold"), "one list|list"),
        (lambda _: 1, r"Write \{0: 1\}"),
        (lambda _: 0.5, r"Write \{0: 1/2\}"),
        (lambda call: 1 + call, r"Write \{0: 1\}"),
        (lambda call: 1 + ({0: 1} + call), r"Write \{0: 1\}"),
        (lambda call: 1 + call / 2 + call / 2, r"Write \{0: 1\}"),
        (lambda call: 1 - call, "next_player"),
        (lambda call: next_player(2 + call), r"Write \{0: 2\}"),
        (lambda call: -call, "next_player"),
        (lambda call: call - next_player(call), "next_player"),
        (lambda call: max(call, call), "choose"),
        (lambda call: (call, 0, 0), "add to it"),
        (lambda _: die(2), "roll"),
        (lambda _: plain(), "same players="),
        (lambda call: next_player(call, 0.5), "whole number"),
    ],
)
def test_bad_rules_get_their_cure(make, cure):
    with pytest.raises(RulesError, match=cure):
        explore(returning(make))


def test_endless_is_equal_for_all_where_players_change_seats():
    explore(returning(lambda call: call, endless={0: 1}))
    with pytest.raises(RulesError, match="equal for all"):
        explore(returning(next_player, endless={0: 1}))
    with pytest.raises(RulesError, match="bare number"):
        returning(next_player, endless=1)


@pytest.mark.parametrize("make", [lambda _: (1, 0), lambda c: {0: 1} + c, next_player])
def test_rules_without_players_are_told_to_say_so(make):
    @game
    def rules():
        return make(rules()) if flip() else 0

    with pytest.raises(RulesError, match=r"@game\(players=n\)"):
        explore(rules())


def test_unpacking_a_call_gets_its_cure():
    with pytest.raises(TypeError) as refusal:
        explore(returning(lambda call: (*call,)))
    assert "next_player" in refusal.value.__notes__[1]
