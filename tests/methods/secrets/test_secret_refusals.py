"""Bad rules, look-ups that would leak, and features that do not go with secrets."""

import math

import pytest
import secret_games as known
from sympy import Rational, Symbol

from symgame import (
    BOTH,
    MAX,
    MIN,
    NOBODY,
    EndlessPlayError,
    RulesError,
    SymbolicError,
    SymgameError,
    TooLargeError,
    assume,
    chance,
    choose,
    evaluate,
    flip,
    force,
    formats,
    game,
    prune,
    purify,
    reveal,
    roll,
    simulate,
    solve,
    textbook,
    together,
    uniform,
    with_horizon,
    with_utility,
)
from symgame.games import goofspiel, kuhn_poker, liars_dice

P = Symbol("p")
each_route = pytest.mark.parametrize(
    "run",
    [
        solve,
        lambda rules: solve(rules, exact=False),
        lambda rules: solve(rules, opponent=uniform),
        lambda rules: evaluate(rules, uniform),
        lambda rules: simulate(rules, uniform, plays=200, rng=1),
    ],
    ids=["solve", "floats", "reply", "evaluate", "simulate"],
)


@each_route
def test_options_that_depend_on_a_secret_are_refused_with_both_histories(run):
    @game
    def peek():
        return choose(range(roll([2, 3], seen_by=MIN)))

    with pytest.raises(RulesError, match="options differ") as error:
        run(peek())
    assert "[0, 1] at peek() after 2" in str(error.value)
    assert "[0, 1, 2] at peek() after 3" in str(error.value)


@game
def patience(card=0):
    if not card:
        return patience(roll([1, 2], seen_by=MIN))
    return choose([1, 2, "wait"]) == card or (flip() and patience(card))


@each_route
def test_a_secret_cannot_be_carried_round_a_cycle(run):
    with pytest.raises(TooLargeError, match=r"(?s)round a cycle.*with_horizon.*reveal"):
        run(patience())


def test_a_horizon_ends_such_a_cycle():
    assert solve(with_horizon(patience(), 3)).value == Rational(3, 4)


@chance
def hidden_die():
    return roll([1, 2], seen_by=MAX)


def same_view_twice():
    if flip(seen_by=NOBODY):
        roll([1])
    else:
        choose([1], by=MIN)
    return choose([0, 1])


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (lambda: together([], [1]), "no options for MAX"),
        (lambda: together([1], ()), "no options for MIN"),
        (lambda: together([1], 3), "a list of options for MIN, not 3"),
        (lambda: together([1], [1], MAX), "secret is True or False"),
        (lambda: choose([1], secret="yes"), "secret is True or False"),
        (lambda: choose([1], by=BOTH), "by=MAX or by=MIN"),
        (lambda: roll([1], seen_by=0), "seen_by is MAX, MIN, BOTH or NOBODY, not 0"),
        (lambda: roll([1], seen_by=[MAX, MIN]), "seen_by is MAX"),
        (lambda: flip(seen_by=None), "seen_by is MAX"),
        (lambda: reveal(1, to=1), "to is MAX"),
        (lambda: reveal([1]), "Use a tuple"),
        (lambda: roll(hidden_die()), "@chance function"),
        (lambda: choose([x := flip(seen_by=NOBODY), not x]), "sort them"),
        (same_view_twice, "a strategy could not"),
    ],
)
def test_a_bad_question_is_a_rules_error(rules, message):
    with pytest.raises(RulesError, match=message):
        solve(game(rules)())


def test_a_tree_past_max_states_is_refused_before_it_is_built():
    @game
    def chat(coin=None, left=60):
        if coin is None:
            return chat(flip(seen_by=NOBODY))
        return chat(coin, left - 1) if left and choose("ab") else coin

    with pytest.raises(TooLargeError, match="2,000,000 histories"):
        solve(chat())
    with pytest.raises(TooLargeError, match="1,000 histories"):
        solve(liars_dice(4), max_states=1000)


@pytest.mark.parametrize(
    ("rules", "look_up", "message"),
    [
        (known.tiger(), lambda s: s[known.behind("left", 2)], "only with a secret in it"),
        (known.tiger(), lambda s: s.moves(known.behind("left", 2)), "only with a secret in it"),
        (kuhn_poker(), lambda s: s.mix(kuhn_poker(), 2, 3), "just what one player has seen"),
        (kuhn_poker(), lambda s: s.best(kuhn_poker(), 2, player=1), "not player 1's"),
        (kuhn_poker(), lambda s: s.mix(kuhn_poker(), 2, player=2), "player"),
        (kuhn_poker(), lambda s: s.payoffs(kuhn_poker(), 2), "needs a together"),
        (goofspiel(2), lambda s: s.mix(goofspiel(2), 1), "Pass player=0 or 1"),
        (goofspiel(2), lambda s: s.moves(goofspiel(2)), "Give the next outcome"),
    ],
)
def test_a_look_up_that_would_leak_or_is_ambiguous_is_refused(rules, look_up, message):
    with pytest.raises(RulesError, match=message):
        look_up(solve(rules))


def test_payoffs_is_refused_while_a_secret_is_pending():
    @game
    def blind():
        return flip(seen_by=NOBODY) * sum(together([1, 2], [1, 2]))

    with pytest.raises(RulesError, match="no secret pending"):
        solve(blind()).payoffs(blind())


UNSUPPORTED = {
    "values": lambda g: solve(g).values(),
    "transitions": lambda g: solve(g).transitions(),
    "long_run": lambda g: evaluate(g, uniform).long_run(),
    "equations": lambda g: solve(g).equations(),
    "rule_of_thumb": lambda g: solve(g).rule_of_thumb(),
    "average=True": lambda g: solve(g, average=True),
    "over": lambda g: solve(g, over=(P, 0, 1)),
    "with_utility": lambda g: solve(with_utility(g, abs)),
    "purify": lambda g: purify(solve(g).strategy),
    "prune": prune,
    "force": lambda g: force(g, uniform),
    "write_drn": lambda g: formats.write_drn(g, "never written.drn"),
    "A textbook method": lambda g: list(textbook.policy_evaluation(g, uniform)),
}


@pytest.mark.parametrize("rules", [kuhn_poker(), known.odd_or_even()], ids=str)
@pytest.mark.parametrize("name", UNSUPPORTED)
def test_what_would_mislead_is_refused_by_name(name, rules):
    with pytest.raises(SymgameError, match=f"^{name} cannot take .*secrets") as error:
        UNSUPPORTED[name](rules)
    assert error.value.advice


@pytest.mark.parametrize(
    ("after", "kind", "message"),
    [
        (lambda x: P * int(x), SymbolicError, "solved only in numbers"),
        (lambda x: math.inf if x else 0, SymgameError, "infinite payoff"),
        (lambda x: assume(x) or 1, SymgameError, "does not go with assume"),
        (lambda x: kuhn_poker(2) + kuhn_poker(3), SymgameError, "add several calls"),
        (lambda x: 1 + max(kuhn_poker(2), kuhn_poker(3)), SymgameError, "max or min"),
    ],
)
def test_rules_that_do_not_go_with_secrets_are_refused(after, kind, message):
    with pytest.raises(kind, match=message):
        solve(game(lambda: after(flip(seen_by=MIN)))())


def test_a_total_that_grows_for_ever_is_refused():
    @game
    def pennies():
        a, b = together([0, 1], [0, 1])
        return (a == b) + pennies()

    with pytest.raises(EndlessPlayError, match="Discount"):
        solve(pennies(), exact=False)


def test_a_large_solution_refuses_a_look_up_that_meets_a_secret():
    @game
    def walk(steps=0):
        return 1 if steps >= 2000 else walk(steps + roll([1, 2, 3]))

    with pytest.raises(SymgameError, match="Solve that position as a game of its own"):
        solve(walk(), exact=False).moves(kuhn_poker(), 2, 3)


def test_one_more_call_on_one_branch_does_not_give_a_secret_away():
    @game
    def guess(side):
        return choose(["left", "right"], by=MIN, secret=True) != side

    @game
    def wait(side):
        return guess(side)

    @game
    def hide(*, waits):
        side = choose(["left", "right"], secret=True)
        return wait(side) if side in waits else guess(side)

    assert solve(hide(waits=("left", "right"))).value == Rational(1, 2)
    with pytest.raises(RulesError, match="after fewer calls"):
        solve(hide(waits=("right",)))

    @game
    def hide_in_place():
        side = choose(["left", "right"], secret=True)
        return guess(side) if side == "left" else guess.__wrapped__(side)

    with pytest.raises(RulesError, match="after fewer calls"):
        solve(hide_in_place())
