"""Random small games with secrets, and their values by brute force over the normal form.

A game is a table of trees, one for each position. The brute force reads that table, and knows
nothing of symgame, of subgames or of sequences.
"""

import random
from fractions import Fraction
from itertools import product

from symgame import BOTH, MAX, MIN, NOBODY, choose, game, reveal, roll, together

TINY = Fraction(1, 10**20)
LAYERS, WIDTH = 3, 2


def random_table(seed, near_ties=False):
    """Return `{(layer, number): tree}`. Calls go to the next layer, so positions merge."""
    rng = random.Random(seed)

    def amount():
        if near_ties:
            return rng.choice([0, 1, 1]) + rng.randint(-3, 3) * TINY
        return Fraction(rng.randint(-6, 6), rng.choice([1, 1, 2, 3]))

    def tree(layer, depth):
        if depth <= 0:
            if layer + 1 == LAYERS or rng.random() < 0.45:
                return "end", amount()
            factor = rng.choice([1, 1, -1, Fraction(1, 2), Fraction(-2, 3)])
            return "call", rng.choice([0, amount()]), factor, rng.randrange(WIDTH)
        kind = rng.choice(["roll", "roll", "choose", "choose", "choose", "together", "reveal"])
        count = {"together": 4, "reveal": 1}.get(kind, 2)
        children = [tree(layer, depth - rng.choice([1, 1, 2])) for _ in range(count)]
        audience, secret = rng.choice([MAX, MIN, BOTH, NOBODY]), rng.random() < 0.7
        detail = {
            "roll": (audience, Fraction(rng.randint(1, 4), 5)),
            "choose": (rng.choice([MAX, MIN]), secret),
            "together": (secret,),
            "reveal": (audience, rng.randrange(2)),
        }
        return kind, children, *detail[kind]

    keys = product(range(LAYERS), range(WIDTH))
    return {(layer, number): tree(layer, (3, 1, 1)[layer]) for layer, number in keys}


def player_of(aim, seat):
    return int((aim is MIN) == (seat > 0))


def rules_of(table, announced=True):
    """Return the game. Names tell events apart, so that no two views give equal decisions.

    If calls are `announced`, being told that a subgame begins gives a player nothing new.
    """

    def name(what, audience, seat):
        return f"{what} {audience if audience in (BOTH, NOBODY) else player_of(audience, seat)}"

    def moves(aim, seat):
        return [(player_of(aim, seat), i) for i in range(2)]

    @game
    def play(layer=0, number=0, seat=1):
        if announced:
            reveal(f"layer {layer}")
        node = table[layer, number]
        while True:
            match node:
                case "end", payoff:
                    return payoff
                case "call", reward, factor, to:
                    return reward + factor * play(layer + 1, to, seat if factor > 0 else -seat)
                case "roll", children, audience, p:
                    label = name("roll", audience, seat)
                    node = children[roll({(label, 0): p, (label, 1): 1 - p}, audience)[1]]
                case "choose", children, aim, secret:
                    node = children[choose(moves(aim, seat), aim, secret)[1]]
                case "together", children, secret:
                    a, b = together(moves(MAX, seat), moves(MIN, seat), secret)
                    node = children[2 * a[1] + b[1]]
                case "reveal", children, audience, value:
                    reveal((name("told", audience, seat), value), audience)
                    node = children[0]

    return play()


def leaves_of(table):
    """Yield each whole history: its chance times its payoff, and each player's moves by view."""

    def walk(node, layer, seat, views, made, chance, total, stake):
        def on(child, events, moves=(), p=1):
            seen = [view + ((event,) if event else ()) for view, event in zip(views, events)]  # noqa: B905
            now = [dict(own) for own in made]
            for player, move in moves:
                now[player][views[player]] = move
            return walk(child, layer, seat, seen, now, chance * p, total, stake)

        def told(audience, *event):
            if audience is BOTH:
                return [("open", *event)] * 2
            sees = [audience is not NOBODY and player_of(audience, seat) == p for p in (0, 1)]
            return [event if yes else None for yes in sees]

        match node:
            case "end", payoff:
                yield chance * (total + stake * payoff), made
            case "call", reward, factor, to:
                seen = [(*view, "call") for view in views]
                turned, total = seat if factor > 0 else -seat, total + stake * reward
                child = table[layer + 1, to]
                yield from walk(child, layer + 1, turned, seen, made, chance, total, stake * factor)
            case "roll", children, audience, p:
                for i in range(2):
                    yield from on(children[i], told(audience, "roll", i), (), (p, 1 - p)[i])
            case "choose", children, aim, secret:
                for i, player in product(range(2), [player_of(aim, seat)]):
                    events = told(aim if secret else BOTH, player, i)
                    yield from on(children[i], events, [(player, i)])
            case "together", children, secret:
                for a, b in product(range(2), repeat=2):
                    moves = sorted([(player_of(MAX, seat), a), (player_of(MIN, seat), b)])
                    events = moves if secret else [tuple(moves)] * 2
                    yield from on(children[2 * a + b], events, moves)
            case "reveal", children, audience, value:
                yield from on(children[0], told(audience, "told", value))

    return walk(table[0, 0], 0, 1, [(), ()], [{}, {}], 1, 0, 1)


def brute_force(table, most=6):
    """Return the value, or `None` if a player has more than so many information sets."""
    leaves = list(leaves_of(table))
    played = []  # for each player and pure strategy, the leaves that it allows
    for player in (0, 1):
        views = list(dict.fromkeys(view for _, made in leaves for view in made[player]))
        if len(views) > most:
            return None
        plans = [dict(zip(views, x, strict=True)) for x in product(range(2), repeat=len(views))]
        allowed = (
            frozenset(i for i, x in enumerate(leaves) if x[1][player].items() <= plan.items())
            for plan in plans
        )
        played.append(list(dict.fromkeys(allowed)))
    return matrix_value([[sum(leaves[i][0] for i in a & b) for b in played[1]] for a in played[0]])


def matrix_value(matrix):
    """The textbook simplex method, with Bland's rule."""
    shift, height, width = 1 - min(map(min, matrix)), len(matrix), len(matrix[0])
    rows = [
        [Fraction(x) for x in (*(a + shift for a in row), *(k == i for k in range(height)), 1)]
        for i, row in enumerate(matrix)
    ]
    rows.append([-1] * width + [0] * (height + 1))
    basis = list(range(width, width + height))
    while (j := next((j for j, c in enumerate(rows[-1][:-1]) if c < 0), None)) is not None:
        *_, i = min(
            (row[-1] / row[j], basis[i], i) for i, row in enumerate(rows[:-1]) if row[j] > 0
        )
        top = [a / rows[i][j] for a in rows[i]]
        rows = [[a - row[j] * b for a, b in zip(row, top, strict=True)] for row in rows]
        rows[i], basis[i] = top, j
    return 1 / rows[-1][-1] - shift
