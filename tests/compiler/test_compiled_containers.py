"""Compiled rules against replay, on random rules that alias, mutate, iterate and close over.

`PYTHONPATH=tests python tests/compiler/test_compiled_containers.py MINUTES` tries further seeds.
"""

import itertools
import random
import re
import sys
import time
import warnings

import pytest
from both_explorers import assert_same_calls, defined, is_compiled
from random_games import EXAMPLES

import symgame

PRELUDE = """
from collections import Counter, namedtuple
from dataclasses import dataclass, replace
from enum import Enum
from fractions import Fraction
from functools import cache
from itertools import accumulate, chain, groupby

Pair = namedtuple("Pair", "left right")
PRICES, JUMPS, TRAPS = [3, 1, 4], {1: 4, 2: 0}, {8, 0, 3}

class Suit(Enum):
    RED = 0
    BLUE = 1

@dataclass(frozen=True)
class Unit:
    hp: int
    suit: Suit = Suit.RED
    @property
    def alive(self):
        return self.hp > 0
    def hit(self, n=1):
        return replace(self, hp=self.hp - n)

def push(items, x):
    items.append(x)
    return len(items)

def shuffle(items, x):
    if push(items, x) > 2 and flip():
        items[0] += items.pop()
    return items if x == 3 else x

def spread(rows, items):
    rows[0].append(1)
    rows.append(items)

def either(items, x):
    out = [x]
    if x % 2:
        out = items
    return out

def same(items):
    return items

def grown(items, x):
    items = list(items)
    items.append(x)
    return items

def both(items):
    return [items, items]

def evens(items):
    for x in items:
        if x % 2 == 0:
            yield x

def reroll(x):
    return roll([0, 1]) if x % 2 else x

def depth(n):
    return 1 + depth(n // 2) if n > 0 else 0

@cache
def cached(n):
    return (n, n % 2)

@chance
def higher(n):
    return max(roll(die(2)), n % 3)

def digest(*things):
    return sum(i * c for i, c in enumerate(repr(things).encode()))
"""

# A capital letter stands for an expression of its kind. Lower-case names are variables.
VARIABLES = {"N": "a b n m", "L": "xs ys", "D": "d e", "S": "s u", "G": "g", "P": "t", "W": "z"}
KINDS = {
    "K": "0 | 1 | 2 | 3 | (-1)",
    "N": """K | K | (N + N) | (N - K) | (N * K) | (N % 3) | (N // 2) | len(L) | sum(L)
        | (N if T else N) | max(L, default=K) | min(N, N) | (L + [K])[0] | ([K] + L)[-1]
        | D.get(N, K) | len(S) | sum(S) | L.count(N) | Counter(L)[N] | sum(D.values())
        | next(iter(S), K) | next(iter(D), K) | (N + T) | next((x for x in L if x > N), K)
        | sum(x * i for i, x in enumerate(L)) | depth(N) | len(P)
        | max(L + [K], key=lambda x: (x % 2, -x)) | min([N, *P]) | Unit(N).hit().hp
        | Pair(N, N).right | Unit(hp=N).hit(n=N).alive | Pair(N, K)._replace(right=N)[1]
        | len(G[0]) | cached(N)[1] | (lambda x: x + N)(N) | sum(x * y for x, y in zip(L, P))
        | PRICES[N % 3] | Suit(N % 2).value | (N or N) | abs(N) | max(N, N, N)
        | Pair(*(P + (1, 2))[:2]).left | len(f"{L}") | T""",
    "T": """(N < N) | (N == K) | (N in L) | (N in D) | (N not in S) | (L == L) | (D == D)
        | (S == S) | (P < P) | (not L) | (T and T) | (T or T) | any(x > N for x in L) | all(L)
        | (K < N <= N) | (N in TRAPS) | (N in D.values()) | (S <= S) | (P == tuple(L))
        | (N in range(N))""",
    "L": """[] | [N] | [N, N] | list(P) | L[:] | L[1:] | L[::-1] | (L + L) | sorted(L) | list(L)
        | list(S) | [x + N for x in L] | [x for x in P if T] | same(L) | either(L, N)
        | grown(L, N) | list(D)
        | (L or L) | G[0] | (L if T else L) | list(evens(L)) | sorted(S, reverse=True) | [*L, N]
        | ([K] * 2) | G[-1] | sorted(L, key=lambda x: x % 2) | list(map(abs, L))
        | list(reversed(L)) | L.copy() | max(L, L) | [k + v for k, v in D.items()]
        | list(accumulate(L)) | [k for k, _ in groupby(L)] | (L, L)[T]
        | [x + y for x in L[:2] for y in P] | {0: L}[0] | Pair(L, N).left
        | [w for x in L if (w := x % 3)] | list(filter(None, L)) | list(chain(L, P))
        | (lambda: L)() | list(PRICES) | sum(G, [])""",
    "D": """{} | {N: N} | {N: N, K: K} | dict(D) | dict(enumerate(L)) | {x: N for x in L}
        | Counter(L) | {**D, N: K} | dict(zip(L, P)) | same(D) | D.copy() | dict.fromkeys(L, K)
        | dict(JUMPS)""",
    "S": """set() | {N} | {N, 8, N} | set(L) | {x * 8 for x in L} | S.union(S) | (S - S)
        | (S & S) | set(D) | same(S) | S.copy() | set(S) | (S ^ TRAPS)""",
    "G": """[L] | [L, L] | [[K], [N]] | ([L] * 2) | both(L) | [[x] for x in (N, N)] | list(G)
        | G[:] | [list(row) for row in G] | [row for row in G] | [row[:] for row in G]
        | G.copy() | (G + G)
        | [[*r] for r in zip([K, N], [N, *L], P + (1,))] | [[K], *map(list, zip(*G))]""",
    "P": """() | (N,) | (N, N) | tuple(L) | (P + P) | P[1:] | tuple(sorted(S))
        | tuple(x + 1 for x in P)""",
    "W": """'ab' | '' | (W + W) | W[1:] | W[:N] | ('x' + W)[N % 1] | str(N) | ''.join(list(W)[::-1])
        | W.upper() | max(W, W) | str([c for c in W if c == W]) | str(tuple(W) == (W,))""",
    "A": """roll([0, 1]) | flip() | choose([0, 2]) | choose([*L, 1][-2:], by=MIN) | reroll(N)
        | roll(higher(N)) | roll({N, 1}) | sum(roll([0, 1]) for _ in L[:2])
        | len([x for x in P[:2] if flip()]) | any(flip() for _ in range(2))
        | max([0, 1], key=reroll) | sum(map(reroll, L[:2]))""",
    "C": """walk(N % 5, N % 3, P[:1]) | walk((a + 1) % 5, b) | walk(b=N % 3, a=N % 5)
        | walk(1, top=3)""",
    "E": """C | C | C | N | (1 - C) | (N + C / 2) | (E + E) / 2 | max(E, E) | min(E, N, E)
        | (N - E) | sum(walk((a + x) % 5) for x in L) / 4
        | max([walk(x % 3) for x in L], default=K) | (K * E)
        | min(walk(x % 5, b) + x for x in (N, N)) | (E if T else E) | (0.25 * E + 0.5 * E)""",
}
STATEMENTS = """z = W | m += xs.pop() if xs else 0 | if ys: xs.append(ys.pop())
    | if xs: m = n + xs.pop() | if xs: n = len(xs + [xs.pop()]) | shuffle(xs, N) | spread(g, L)
    | if ys and T: m -= ys.pop(0) * 2 | n = len([shuffle(ys, N)]) | m = push(ys, len(ys)) + len(ys)
    | ys = grown(xs, N); ys[0] = N | m = len(str(shuffle(xs, N))) | spread(g, g[0]) | MATCH
    | for n, m in enumerate(xs): xs[n] += m + N | for n, m in enumerate(ys): ys[n - 1] = m + 1
    | for n, m in d.items(): d[n] = m + N | for n, m in enumerate(xs): n = -1; xs[n] = m + 1
    | n = N | m += N | n = A | m = N + A | n, m = m, N | xs = L | ys = L | ys = xs
    | xs = ys = L | xs, ys = ys, xs | xs, ys = L, L | d = D | e = d | s = S | u = s | g = G
    | t = P | xs = g[0] | xs.append(N) | ys.append(N) | xs.append(A) | xs += L | ys += P
    | xs.extend(L) | xs *= 2 | t += P | xs.sort() | ys.reverse() | xs.insert(K, N)
    | n = xs.pop() if xs else K | if xs: n = xs.pop() | if ys: ys[0] = N | if xs: xs[-1] += N
    | if n in xs: xs.remove(n) | if xs: del xs[0] | xs[:1] = L
    | if xs: xs[0], xs[-1] = xs[-1], xs[0] | n = push(xs, N) | push(L, N) | same(ys).append(N)
    | d[N] = N | e[K] = d.get(K, 0) + A | d.update(D) | m = d.pop(N, K) | d.setdefault(N, N)
    | e.clear() | s.add(N) | u.add(N * 8) | s.discard(N) | s -= S | u.update(L)
    | if s: n = s.pop() | n, *xs = [N, *L] | g[0].append(N) | g[-1] = L | g.append(xs)
    | g.append([N]) | g[0] += L | g += G | ys = g.pop(); g.append([]) | if g[0]: g[0][0] = N
    | for row in g: row.append(N) | for xs in g: pass | g.reverse() | g.extend(G)
    | it = iter(L); n = next(it, K); m = sum(it) | it = (x + n for x in L); n = N; m = sum(it)
    | it = map(abs, xs); xs.append(N); m = sum(it) | v = d.keys(); d[N] = K; m = len(v)
    | f = lambda: n + len(xs); n = N; m = f()
    | fs = [lambda: x for x in L]; m = sum(f() for f in fs) | add = xs.append; add(N)
    | m = near(N) | m = tally() | ys = (zs := L); zs.append(N) | if (n := N) > 1: m = n
    | if T: return E | if T and T and a == 4: return None | assume(T or T)
    | n = xs[N] if a == 4 and T else N | c = C; return max(c, E) - c / 2 | c = E; return c + c"""
BLOCKS = """if T: | if T: | if a == 4 and b == 2: | for n in L[:3]: | for m in range(N % 3):
    | for n in S: | for n in xs[:2] if len(xs) > 3 else xs: | for n, m in list(D.items()):
    | for m, n in enumerate(P): | for n in evens(ys[:3]): | for n in (x + m for x in P):"""
MATCH = """match L:
    case [n]: m = N
    case [0, *ys] if T: m = K
    case [_, m] | [m, _, _]: pass"""
_COPIES = {"L": "list", "D": "dict", "S": "set"}
_RARE = re.compile(r"\b(it|v|f|fs|add|zs|row|same|c)\b")


def _listed(text):
    return [part.strip() for part in re.split(r"\s\|\s", text)]


def written(seed):
    """Return the source of some rules."""
    rng = random.Random(seed)
    # Most rules keep to a few kinds of statement, or nearly all would be left to replay.
    statements = [x for x in _listed(STATEMENTS) if not _RARE.search(x) or rng.random() < 0.3]
    statements = rng.sample(statements, rng.choice([4, 10, 40]))
    names = {"N": "a b", "P": "t"}

    def fill(text, depth=2):
        def part(match):
            kind = match[0]
            if kind in names and (depth <= 0 or rng.random() < 0.5):
                return rng.choice(names[kind].split())
            choices = _listed(KINDS[kind])
            return fill(rng.choice(choices if depth > 0 else choices[:2]), depth - 1)

        return re.sub(r"\b[A-Z]\b", part, text)

    def block(count, indent):
        for _ in range(count):
            if len(indent) < 12 and rng.random() < 0.2:
                yield indent + fill(head := rng.choice(_listed(BLOCKS)))
                if head.startswith("for"):
                    yield f"{indent}    if {fill('T')} or len(xs) > 6: break"
                yield from block(rng.randint(1, 2), indent + "    ")
                if rng.random() < 0.3:
                    yield indent + "else:"
                    yield from block(1, indent + "    ")
            else:
                statement = fill(rng.choice(statements).replace("MATCH", MATCH))
                yield from (indent + line for line in statement.splitlines())

    lines = ["@game", "def walk(a=0, b=0, t=(), *, top=3):"]
    for kind, variables in VARIABLES.items():
        for name in variables.split():
            if name not in "abt":
                copy = "[[K], [N]]" if kind == "G" else f"{_COPIES.get(kind, '')}({kind})"
                lines.append(f"    {name} = {fill(copy if rng.random() < 0.9 else kind, 1)}")
                names[kind] = f"{names.get(kind, '')} {name}"
    body = list(block(rng.randint(1, 6), "    "))
    if "near(" in "".join(body):
        lines.append("    near = lambda x: abs(x - m) + len(ys)")
    if "tally(" in "".join(body):
        lines.append("    def tally(k=1): return k + sum(xs) + n")
    lines += [
        *body,
        "    m = digest(n, m, xs, ys, d, e, sorted(s), sorted(u), g, t, z)",
        "    if flip(): return m",
    ]
    lines.append(f"    return {fill('E', 3 if seed % 3 == 0 else 1)} if flip() else {fill('C')}")
    lines += ["@game", "def start():", "    return walk(roll(range(5)), roll(range(3)))"]
    return "\n".join(lines) + "\n"


def check(seeds):
    """Return how many of some rules were compiled to the end."""
    compiled = 0
    for seed in seeds:
        try:
            start = defined(PRELUDE + written(seed), vars(symgame))["start"]()
        except SyntaxError:  # Python allows no := in what a comprehension loops over
            continue
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                compiled += is_compiled(start, max_states=1_500)
                assert_same_calls(start, fills=seed % 4, most=30)
        except Exception as error:
            error.add_note(f"Seed {seed}:\n{written(seed)}")
            raise
    return compiled


def test_random_rules_explore_alike():
    assert check(range(10)) > 0


@pytest.mark.slow
def test_many_more_random_rules_explore_alike():
    assert check(range(10, 35 * EXAMPLES)) >= 3


if __name__ == "__main__":
    deadline, count = time.monotonic() + 60 * float(sys.argv[1]), 0
    for tried in itertools.count(1):
        count += check([100 + tried])
        if time.monotonic() > deadline:
            sys.exit(print(f"{tried} rules agree with replay; {count} were compiled to the end."))
