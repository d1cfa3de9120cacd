"""Seeded random games with cycles and stalling, against brute force; and planted faults."""

import random
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from random_games import EXAMPLES

from symgame import Decision, Solution, SymgameError, choose, game, games, next_player, roll, solve
from symgame.methods.players import equilibrium, search
from symgame.methods.players.answers import PlayerAnswers

PLAYERS = 3
CLOSE = 1e-9


class RandomGame:
    """A place is a chooser, or `None` for a roll, and edges. An edge is a payoff; or else a
    place, a discount and the steps of `next_player`. Brute force goes by places and seats."""

    def __init__(self, seed, turns):
        pick = random.Random(seed)
        size, top = pick.randint(2, 3 if turns else 6), pick.choice([1, 3, 20])

        def edge():
            if pick.random() < 0.35:
                return [pick.randint(-top // 2, top) for _ in range(PLAYERS)]
            discount = pick.choice([1, 1, 1, Fraction(1, 2)])
            return pick.randrange(size), discount, pick.randrange(PLAYERS) * turns

        choosers = [*range(PLAYERS), None]
        self.places = places = [
            (pick.choice(choosers), [edge() for _ in range(pick.choice([2, 2, 3]))])
            for _ in range(size)
        ]

        @game(players=PLAYERS)
        def rules(place=0):
            by, edges = places[place]
            edge = roll(range(len(edges))) if by is None else choose(range(len(edges)), by=by)
            if type(edges[edge]) is list:
                return edges[edge]
            to, discount, steps = edges[edge]
            return discount * next_player(rules(to), steps)

        self.rules, self.states = rules, [(0, 0)]
        for place, seat in self.states:
            after = {(x[0], (seat + x[2]) % PLAYERS) for x in places[place][1] if type(x) is tuple}
            self.states += sorted(after - set(self.states))
        self.choosers = {
            (place, seat): (places[place][0] + seat) % PLAYERS
            for place, seat in self.states
            if places[place][0] is not None
        }

    def moves(self, state):
        return range(len(self.places[state[0]][1]))

    def values(self, profile):
        """Add up 2**16 steps of play, by doubling."""
        count = len(self.states)
        steps, paid = np.zeros((count, count)), np.zeros((count, PLAYERS))
        for row, (place, seat) in enumerate(self.states):
            moves = profile.get((place, seat), self.moves((place, seat)))
            for edge in (self.places[place][1][move] for move in moves):
                if type(edge) is list:
                    paid[row] += np.roll(edge, seat) / len(moves)
                else:
                    column = self.states.index((edge[0], (seat + edge[2]) % PLAYERS))
                    steps[row, column] += edge[1] / len(moves)
        for _ in range(16):
            paid, steps = paid + steps @ paid, steps @ steps
        return paid

    def profiles(self, states):
        for moves in product(*map(self.moves, states)):
            yield {state: [move] for state, move in zip(states, moves, strict=True)}

    def is_equilibrium(self, profile):
        values = self.values(profile)
        return all(
            (self.values(profile | other)[:, player] <= values[:, player] + CLOSE).all()
            for player in range(PLAYERS)
            for other in self.profiles([x for x, by in self.choosers.items() if by == player])
        )

    def keeps_the_rule(self, profile, order):
        """Tell whether each move that the rule prefers would lose for its chooser."""
        values = self.values(profile)
        for state, by in self.choosers.items():
            row = self.states.index(state)
            for move in self.moves(state):
                is_preferred = order * move < order * profile[state][0]
                if (
                    is_preferred
                    and self.values(profile | {state: [move]})[row, by] > values[row, by] - CLOSE
                ):
                    return False
        return True

    def played(self, solution):
        return {
            state: list(
                solution.strategy(Decision(self.rules(state[0]), (), self.moves(state), by))
            )
            for state, by in self.choosers.items()
        }


@pytest.fixture(params=["best replies", "floats first"])
def route(request, monkeypatch):
    if request.param == "floats first":
        monkeypatch.setattr(search, "SMALL", 0)


@pytest.mark.parametrize("turns", [pytest.param(False, marks=pytest.mark.slow), True])
def test_what_is_returned_is_an_equilibrium(route, turns):
    missed, count = 0, 24 * EXAMPLES
    for seed in range(count):
        made, ties = RandomGame(seed, turns), ("first", "last", "split")[seed % 3]
        try:
            solution = solve(made.rules(), ties=ties, exact=seed % 2 == 0)
        except SymgameError as error:
            assert "gains by playing otherwise" in str(error)
            missed += any(map(made.is_equilibrium, made.profiles(list(made.choosers))))
            continue
        profile = made.played(solution)
        assert made.is_equilibrium(profile) and solution.verify(), seed
        for (place, seat), values in zip(made.states, made.values(profile), strict=True):
            found = solution[next_player(made.rules(place), seat)]
            assert tuple(map(float, found)) == pytest.approx(values, abs=CLOSE), seed
    assert missed <= count // 100


@pytest.mark.slow
@pytest.mark.parametrize(("ties", "order"), [("first", 1), ("last", -1)])
def test_the_rule_for_ties_is_kept_where_an_equilibrium_keeps_it(ties, order):
    missed, count = 0, 24 * EXAMPLES
    for seed in range(count):
        made = RandomGame(seed, turns=False)
        with suppress(SymgameError):
            if made.keeps_the_rule(made.played(solve(made.rules(), ties=ties)), order):
                continue
        profiles = made.profiles(list(made.choosers))
        missed += any(made.keeps_the_rule(x, order) and made.is_equilibrium(x) for x in profiles)
    assert missed <= count // 100


@pytest.mark.slow
def test_with_no_rule_a_value_is_that_of_every_rule():
    answered = 0
    for seed in range(24 * EXAMPLES):
        start = RandomGame(seed, turns=seed % 2).rules()
        try:
            value = solve(start).value
        except SymgameError as error:
            assert "indifferent" in str(error) or "gains by playing otherwise" in str(error)
            continue
        answered += 1
        assert {solve(start, ties=x).value for x in ("first", "last", "split")} == {value}, seed
    assert answered > 12 * EXAMPLES


def with_moves(solution, played):
    """Return a solution that values some other play rightly, and claims that it has no regret."""
    answers = solution._answers
    slack = None if answers.graph().model.exact else np.zeros((len(answers.graph()), PLAYERS))
    play = equilibrium.Equilibrium(answers.graph(), played, slack)
    play.regret = 0
    return Solution(PlayerAnswers(play, None, None))


@pytest.mark.parametrize("exact", [True, False])
def test_verify_refuses_every_profile_that_is_no_equilibrium(exact):
    verdicts = set()
    for seed in range(20 * EXAMPLES):
        made, pick = RandomGame(seed, turns=False), random.Random(seed)
        solution = solve(made.rules(), ties="first", exact=exact, tolerance=100)
        graph, profile = solution._answers.graph(), {}
        played = np.ones(len(graph.indices), bool)
        for state in made.choosers:
            edges = graph.edges(graph.index[graph.model.locate(made.rules(state[0]))[1]])
            profile[state] = [pick.choice(made.moves(state))]
            played[edges] = [move in profile[state] for move in made.moves(state)]
        verdicts.add(is_right := made.is_equilibrium(profile))
        if not is_right:
            with pytest.raises(SymgameError, match="The proof fails"):
                with_moves(solution, played).verify()
        elif exact:
            assert with_moves(solution, played).verify()
    assert verdicts == {True, False}


@pytest.mark.parametrize("exact", [True, False])
def test_verify_sees_a_gain_that_only_stalling_brings(exact):
    @game(players=PLAYERS)
    def wait(n=0):
        return wait(1 - n) if choose(["wait", "pay"], by=1) == "wait" else {1: -1}

    solution = solve(wait(), exact=exact)
    with pytest.raises(SymgameError, match="The proof fails"):
        with_moves(solution, np.array([False, True] * 2)).verify()


@pytest.mark.parametrize("fault", ["value", "share", "target", "payoff"])
def test_verify_sees_a_planted_fault(fault):
    solution = solve(games.truel())
    answers = solution._answers
    shares = answers.play.play.game
    if fault == "value":
        answers.value = answers.value[::-1]
    elif fault == "share":
        solution[games.truel((1, 0))]
        known = answers.play.play.certificate.exact.known
        known[known.index(Fraction(6, 7))] = known[1]
    elif fault == "target":
        shares.indices[-1] -= 1
    else:
        index = next(i for i, spec in enumerate(shares.specs) if spec.payoff == 1)
        shares.specs[index] = replace(shares.specs[index], payoff=2)
    with pytest.raises(SymgameError, match="The proof fails"):
        solution.verify()


@pytest.mark.slow
def test_opposite_aims_have_the_value_of_best_play():
    for seed in range(20 * EXAMPLES):
        pick = random.Random(seed)
        places = [
            (
                pick.choice([None, 0, 1]),
                [(pick.randint(-3, 3), pick.randrange(-2, 6), pick.randrange(2)) for _ in range(3)],
            )
            for _ in range(6)
        ]

        def step(place, choosers, places=places):
            by, edges = places[place]
            return edges[roll(range(3)) if by is None else choose(range(3), by=choosers[by])]

        @game
        def one(place=0):
            payoff, to, turns = step(place, ["max", "min"])
            return payoff if to < 0 else (-1) ** turns * one(to)

        @game(players=2)
        def two(place=0):
            payoff, to, turns = step(place, [0, 1])
            return (payoff, -payoff) if to < 0 else next_player(two(to), turns)

        value = solve(one()).value
        assert solve(two()).value == (value, -value), seed
