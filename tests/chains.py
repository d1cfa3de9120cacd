"""Small Markov chains, and their long run found by dense linear algebra alone."""

import random
from fractions import Fraction
from itertools import product

from flint import fmpq, fmpq_mat

from symgame import MAX, MIN, choose, flip, game, roll

END = "end"


@game
def weather(sky="sun", *, stay=Fraction(9, 10), clear=Fraction(1, 2)):
    return weather("sun" if flip(stay if sky == "sun" else clear) else "rain")


@game
def ruin(purse=1, *, goal=3, win=Fraction(1, 2)):
    if purse in (0, goal):
        return purse // goal
    return ruin(purse + 1 if flip(win) else purse - 1)


def random_process(seed, size=5, most_moves=3):
    """Return `{state: [[(chance, reward, next state or END), ...] for each move]}`, and an aim.

    Most moves lead no further back than they start, which makes many closed classes.
    """
    rng = random.Random(seed)
    count = rng.randint(1, size)

    def move(state):
        targets = [*range(state if rng.random() < 0.7 else 0, count)] * 4 + [END]
        weights = [rng.randint(1, 2) for _ in range(rng.choice([1, 1, 2, 3]))]
        rewards = [0, 0, 0, 1, -1, 2]
        return [
            (Fraction(w, sum(weights)), rng.choice(rewards), rng.choice(targets)) for w in weights
        ]

    moves = {s: [move(s) for _ in range(rng.randint(1, most_moves))] for s in range(count)}
    return moves, rng.choice([MAX, MIN])


def rules_of(process, aim):
    """Return a process as rules, in which a step passes one to four nodes."""

    @game
    def rules(state=0):
        moves = process[state]
        outcomes = moves[choose(range(len(moves)), by=aim)] if len(moves) > 1 else moves[0]
        index = roll({i: x[0] for i, x in enumerate(outcomes)}) if len(outcomes) > 1 else 0
        _, reward, to = outcomes[index]
        if reward == 2:
            reward = roll([1, 3])
        return reward if to == END else reward + rules(to)

    return rules


def pure_policies(process):
    return product(*(range(len(moves)) for moves in process.values()))


def limit_and_bias(process, policy):
    """Return a policy's limiting matrix (flat), gains and biases. The last state is the end."""
    size = len(process) + 1
    a, rewards = fmpq_mat(size, size), fmpq_mat(size, 1)
    for state, move in enumerate(policy):
        a[state, state] += 1
        for chance, reward, to in process[state][move]:
            a[state, size - 1 if to == END else to] -= fmpq(*chance.as_integer_ratio())
            rewards[state, 0] += fmpq(*chance.as_integer_ratio()) * reward
    # The least polynomial of A = I - P is x * q(x), and q(A) / q(0) projects onto its kernel.
    _, *q = a.minpoly().coeffs()
    limit = sum((a**power * (c / q[0]) for power, c in enumerate(q)), fmpq_mat(size, size))
    gains = limit * rewards
    biases = (a + limit).solve(rewards - gains)

    def listed(matrix):
        return [Fraction(str(x)) for x in matrix.entries()]

    return listed(limit), listed(gains), listed(biases)
