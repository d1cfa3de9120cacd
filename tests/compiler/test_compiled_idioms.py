"""Everyday Python, and sums, `max` and `min` of calls: each compiles, and gives replay's graph."""

import pickle

import pytest
from both_explorers import assert_same_calls, defined, eagerly, is_compiled

import symgame
from symgame.games import pig

SOURCE = """
class Track:
    def __init__(self, size):
        self.size, self.jumps = size, {3: 5}

    def land(self, square):
        return min(self.size, self.jumps.get(square, square))

TRACK, best = Track(9), max

def advance(pieces, which):
    pieces[which] += roll(die(2))

def advanced(pieces):
    pieces = list(pieces)
    pieces[0] += 1
    return pieces

def undone(first, second):
    first.append(0)
    size = len(second)
    first.pop()
    return size

@chance
def higher(n):
    return max(roll(dice(2, n)))

@game
def walk(x=0, word="", *, end=12):
    if x >= end:
        return len(word)
    a = [x % 3, 1]
    BODY
    return walk(x + 1 + sum(a) % 3 + flip(), word[-2:])
"""

COMPILED = """
advance(a, choose([0, 1]))
a = advanced(a); a[1] = x
x += a.pop()
b = [1]; b.append(a.pop(0) * 2); a = b
for i, n in enumerate(a): a[i] = n + x
a = [sum(column) for column in zip(*[a, a[::-1], [1, x]])]
x = TRACK.land(x) if x < 9 else x
word = word[:1] + roll("ab") + word[1:]
a = [i for i, c in enumerate(word + "ab") if c == word[-1:]]
match a, x:;   case [0, n], _: x += n;   case _, 4 | 5: return 7
x += roll(higher(2 + x % 2))
assume(roll(die(3)) != x % 4)
return walk(x + 1) + walk(x + 2)
return (walk(min(end, x + 3)) + walk(min(end, x + 4))) / 2
return walk(x + 1) - walk(x + 1)
return walk(x + 1) + walk(x + 1, end=12)
return best(walk(x + 1), 1) if x > 5 else walk(x + roll(die(2)))
return max([walk(x + n) for n in range(1, x % 3)], default=walk(x + 3))
if flip(): return max(sum(walk(x + n + k) / 2 for k in (0, 1)) for n in (1, 2))
return max(x / 2, 1 - walk(x + 1), min(walk(x + 2), 3))
return x + min(walk(x + n) for n in range(1, 2 + x % 3))
w = walk(x + 1); u = [max(w, k) for k in range(x % 3)]; return roll(die(2)) + max(w, 2) / 2
w = walk(x + 1) if x > 9 else x; return sum(max(w, k) for k in (1, 2)) + min(walk(x + 2), flip())
""".strip().splitlines()

REPLAYED = """
b = a; b.append(x == 7)
b = a; advance(b, 0)
b = a; x += undone(a, b)
for n in a: a[-1] = n + 1
m = max(walk(x + 1), 1); return m + m / 2
""".strip().splitlines()


def walk_with(body):
    return defined(SOURCE.replace("BODY", body.replace("; ", "\n    ")), vars(symgame))["walk"]()


@pytest.mark.parametrize("body", COMPILED + REPLAYED)
def test_an_idiom_means_what_it_means_in_replay(body):
    assert is_compiled(walk_with(body)) == (body in COMPILED)
    assert_same_calls(walk_with(body))


@symgame.game
def win(me=0, you=0, pot=0):
    if me + pot >= 12:
        return 1
    go = (1 - win(you, me, 0) + sum(win(me, you, pot + k) for k in range(2, 7))) / 6
    return max(go, 1 - win(you, me + pot, 0)) if pot else go


def test_pig_as_equations_is_pig():
    assert is_compiled(win())
    plain = symgame.solve(pig(goal=12))
    with eagerly():
        best = symgame.solve(win())
    assert best.value == plain.value and best.verify()
    moves = pickle.loads(pickle.dumps(best)).moves(win(3, 4, 5))
    assert [*moves.values()] == [*plain.moves(pig(3, 4, 5)).values()]
