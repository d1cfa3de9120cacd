"""Compiled rules against replay, on short random rules in which any construct may hold any other.

A number may roll, choose, assign with `:=` or change a list, wherever it stands. For a long
search, give this file a range of seeds:
`PYTHONPATH=tests python tests/compiler/test_compiled_mixtures.py 1000 5000`.
"""

import random
import re
import sys
import warnings

import pytest
from both_explorers import assert_same_calls, defined, is_compiled
from random_games import EXAMPLES

import symgame

PRELUDE = """
from collections import Counter
from itertools import chain, islice

COINS = {5, 10, 20, 50, 100}

def push(items, x):
    if len(items) < 7:  # or a generator could feed itself for ever
        items.append(x)
    return len(items)

def bump(items, x=1):
    if (size := len(items)) > 1:
        items[size - 1] += x
    push(items, roll([0, 1]) if x == 2 else x)

def move(source, target):
    if source:
        target.append(source.pop())
    return len(target)

def note(table, x):
    table[x] = table.get(x, 0) + 1
    return len(table)

def mark(members, x):
    members.add(8 * x)

def same(x):
    return x

def fresh(x):
    made = [x]
    made.append(1)
    return made

def guess(x):
    return x * choose([-1, 1])

def blur(x):
    return x + roll([0, 2])

def plus(x):
    return lambda y: x + y

def rolls(count):
    for _ in range(count):
        yield roll([0, 3])

def first(items, default=0):
    for x in items:
        return x
    return default

def digest(*things):
    return sum(i * c for i, c in enumerate(repr(things).encode()))
"""

# A capital letter stands for any of its forms: N a number, A one that is asked for, T a truth,
# F a function, I an iterable, L a list, G a list of lists, S a set, Z a frozenset and D a dict.
# The first two forms of each are the shortest.
FORMS = {
    "K": "0 ¦ 1 ¦ 2 ¦ 3",
    "A": "roll([0, 1]) ¦ choose([1, 2]) ¦ flip() ¦ choose([0, 3], by=MIN) ¦ blur(N) ¦ roll(S|{1})",
    "N": """K ¦ A ¦ A ¦ A ¦ (N + N) ¦ (N - N) ¦ (N % 3) ¦ (N if T else N) ¦ (N or N) ¦ (n := N)
        ¦ (m := A) ¦ len(L) ¦ sum(I) ¦ sum(I, N) ¦ sum(I, start=N) ¦ max(I, default=N)
        ¦ min(I, default=N) ¦ max(J, key=F) ¦ min(J, key=F) ¦ max(I, key=F, default=N)
        ¦ max(N, N, key=F) ¦ min(N, N) ¦ next((N + x for x in I if T), N) ¦ next(iter(I), N)
        ¦ first(I) ¦ first(default=N, items=I) ¦ push(xs, N) ¦ move(xs, ys) ¦ note(d, N)
        ¦ (xs.pop() if xs else N) ¦ D.get(N, N) ¦ len(S) ¦ len(Z) ¦ L.count(N) ¦ F(N) ¦ [N, N][T]
        ¦ Counter(I)[N] ¦ len(G[-1]) ¦ divmod(N, 2)[T] ¦ T""",
    "T": """(N < N) ¦ (N == K) ¦ flip() ¦ (N in I) ¦ (N < N <= N) ¦ (T and T) ¦ (T or T) ¦ (not L)
        ¦ any(T for x in I) ¦ all(I) ¦ (S <= S) ¦ (L == L) ¦ (Z == S) ¦ S.isdisjoint(I)""",
    "F": """abs ¦ guess ¦ guess ¦ blur ¦ same ¦ (lambda x: x % 2) ¦ (lambda x: x * N) ¦ plus(N)
        ¦ (lambda x: len(xs) - x) ¦ (guess if T else same)""",
    "J": """[N, N] ¦ (A for _ in range(2)) ¦ (x + N for x in (N, K)) ¦ rolls(2) ¦ map(F, [N, K])
        ¦ {N, 8, 16} ¦ {5, 10, 20, 50, 100} ¦ COINS ¦ (N, *I)""",
    "I": """L ¦ J ¦ L ¦ J ¦ S ¦ Z ¦ D ¦ range(N % 3) ¦ (x for x in I if T) ¦ map(F, I) ¦ D.values()
        ¦ filter(F, I) ¦ reversed(L) ¦ chain(I, I) ¦ (x * y for x, y in zip(I, I))
        ¦ (x - y for x, y in enumerate(I, N)) ¦ (x for x in I if x not in xs)
        ¦ (x - y for x, y in zip(I, I, strict=False)) ¦ (y for _, y in zip(L, L, strict=True))""",
    "L": """[K] ¦ [N, N] ¦ [] ¦ list(I) ¦ [*I, N] ¦ (L + L) ¦ L[N:] ¦ sorted(I) ¦ sorted(I, key=F)
        ¦ sorted(I, reverse=T) ¦ sorted(I, key=F, reverse=T) ¦ [N + x for x in I if T] ¦ same(L)
        ¦ fresh(N) ¦ (L or L) ¦ (L if T else L) ¦ G[0] ¦ G[-1] ¦ (ys := L) ¦ max(L, L) ¦ L.copy()
        ¦ [w + w for x in I if (w := N)] ¦ [(w := x + N) + w for x in I] ¦ {0: L}[0]""",
    "G": "[[K], [N]] ¦ [L, L] ¦ ([L] * 2) ¦ G[:] ¦ [list(row) for row in G] ¦ [[x] for x in J]",
    "S": """{N, 8} ¦ set() ¦ {16, 8, 0} ¦ set(I) ¦ {8 * x for x in I} ¦ (S | S) ¦ (S - {N})
        ¦ (S ^ set(I)) ¦ S.union(I) ¦ S.copy() ¦ same(S) ¦ (S & COINS)""",
    "Z": """frozenset([8 * N, 0]) ¦ frozenset() ¦ frozenset(I) ¦ (Z | {8 * N}) ¦ (Z - {N})
        ¦ (Z | S) ¦ (Z ^ {0, 8, 16}) ¦ (Z | Z)""",
    "D": "{N: N} ¦ {} ¦ {N: N, N: K} ¦ {x: N for x in I} ¦ dict(zip(I, I)) ¦ Counter(I) ¦ dict(D)",
}
VARIABLES = {"N": "a n m", "L": "xs ys", "G": "g", "S": "s", "Z": "z", "D": "d"}
STATEMENTS = """n = N ¦ n = N ¦ m += N ¦ n, m = N, N ¦ xs = L ¦ ys = L ¦ xs = ys = L ¦ g = G
    ¦ xs, ys = ys, xs ¦ n, *ys = N, *I ¦ s = S ¦ z = Z ¦ d = D ¦ xs.append(N) ¦ ys += [*I]
    ¦ xs.extend(islice(I, 4)) ¦ xs.extend(x for x in (N, N) if x not in xs) ¦ xs += S ¦ xs += L
    ¦ xs *= 2 ¦ ys[N % 1] = N ¦ ys[N % 1] += N ¦ xs.sort(key=F)
    ¦ push(xs, N) ¦ push(ys, N) ¦ bump(xs) ¦ bump(ys, N) ¦ m = n + push(xs, N) ¦ move(xs, ys)
    ¦ move(L, L) ¦ ys[N % 1] += push(xs, N) ¦ note(d, N) ¦ d[N] = N ¦ d.update(zip(I, I))
    ¦ mark(s, N) ¦ s.add(8 * N) ¦ s.discard(N) ¦ s |= S ¦ s.update(I) ¦ n = s.pop() if s else N
    ¦ g[0].append(N) ¦ g[-1] += L ¦ g.append(L) ¦ g[0] = L ¦ g *= 2; g[0].append(N) ¦ push(g[0], N)
    ¦ for row in g: row.append(N) ¦ n, m = J ¦ if T: return N ¦ assume(T or T)"""
BLOCKS = """if T: ¦ if (m := N) > 0: ¦ for n in I: ¦ for n in J: ¦ for m, n in enumerate(I):
    ¦ while (steps := steps + 1) < 3 and T: ¦ match L:"""
CASES = "case [n]: ¦ case [m, *ys] if T: ¦ case [_, n] | [n, _, _]: ¦ case xs if T:"
STARTS = """n, m, steps = a % 2, 1, 0
xs = [a]
ys = [2, 1]
g = [[0], [a]]
s = {8 * a, 0}
d = {a: 1}"""


def _listed(text):
    return [form.strip() for form in text.split("¦")]


def written(seed):
    """Return the source of some rules."""
    rng = random.Random(seed)

    def fill(text, depth):
        def part(match):
            kind = match[0]
            if kind in VARIABLES and rng.random() < (0.35 if depth > 0 else 0.8):
                return rng.choice(VARIABLES[kind].split())
            return fill(rng.choice(_listed(FORMS[kind])[: None if depth > 0 else 2]), depth - 1)

        return re.sub(r"\b[A-Z]\b", part, text)

    def block(count, indent):
        for _ in range(count):
            if len(indent) > 4 or rng.random() < 0.75:
                yield indent + fill(rng.choice(_listed(STATEMENTS)), rng.choice([1, 2, 2, 3]))
                continue
            yield indent + fill(head := rng.choice(_listed(BLOCKS)), rng.choice([1, 2]))
            if head.startswith("match"):
                yield f"{indent}    {fill(rng.choice(_listed(CASES)), 1)}"
            elif head.startswith("for"):
                yield f"{indent}    if (steps := steps + 1) > 3: break"
            yield from block(rng.randint(1, 2), indent + "    " * (1 + head.startswith("match")))

    lines = [
        "@game",
        "def play(a, z, turn):",
        *(f"    {line}" for line in STARTS.splitlines()),
        *block(rng.randint(1, 3), "    "),
        "    score = digest(n, m, xs, ys, g, d, sorted(s), sorted(z))",
        "    return score if turn else score + play(n % 2, z, 1)",
        "@game",
        "def start():",
        "    return play(roll([0, 1, 2]), frozenset([8, 0]), 0)",
    ]
    return "\n".join(lines) + "\n"


def check(seed):
    """Tell whether some rules were compiled to the end."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            start = defined(PRELUDE + written(seed), vars(symgame))["start"]()
        except SyntaxError:  # Python allows no := in what a comprehension loops over
            return False
        try:
            assert_same_calls(start, fills=48 * (seed % 2), most=8, max_nodes=300)
            return is_compiled(start, max_states=600)
        except Exception as error:
            error.add_note(f"Seed {seed}:\n{written(seed)}")
            raise


@pytest.mark.slow
def test_mixed_rules_explore_alike():
    assert sum(map(check, range(30))) >= 4


@pytest.mark.slow
def test_many_more_mixed_rules_explore_alike():
    assert sum(map(check, range(30, 30 + 50 * EXAMPLES))) >= 4


if __name__ == "__main__":
    print(sum(map(check, range(*map(int, sys.argv[1:])))), "were compiled to the end.")
