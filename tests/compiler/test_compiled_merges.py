"""Paths of a call go on as one only if the rules cannot tell them apart."""

import pytest
from both_explorers import assert_same_calls, defined, is_compiled

import symgame

SOURCE = """
def pick(x):
    size = x % 3
    return choose([1, 2]) + size

@game
def walk(x=0, *, steps=(1, 2)):
    if x >= 25:
        return 0
    {body}
    return 1 + walk(x + 1 + k)
"""


def walk_with(body):
    return defined(SOURCE.format(body=body.replace("; ", "\n    ")), vars(symgame))["walk"]()


MINDFUL = """
size = x % 3; k = choose([1, 2]); k += size
size = x % 3; k = choose([1, 2]); k += choose([0, 1]); k += size
size = x % 3; k = choose([1, 2]); k += (lambda: size)()
size = x % 3; later = lambda: size; k = choose([1, 2]); k += later()
size = x % 3; k = choose([1, 2]); k += sum(size for _ in range(2))
sizes = [x % 3]; k = choose([1, 2]); k += sizes[0]
sizes = (1, (x % 3,)); k = choose([1, 2]); k += sizes[1][0]
sizes = (n for n in [x % 3]); k = choose([1, 2]); k += next(sizes)
size = [1, True, 1.0][x % 3]; k = choose([1, 2]); k += len(str(size))
size = [0.0, -0.0][x % 2]; k = choose([1, 2]); k += len(str(size))
sizes = die(1 + x % 3); k = choose([1, 2]); k += len(sizes)
aim = [min, max][x % 2]; k = choose([1, 2]); k = aim(k, 0)
size = x + x % 3; k = choose([1, 2]); k += size - x
k = x % 3 + choose([1, 2])
k = max(x % 3, choose([1, 2]))
k = x % 3; k += choose([1, 2])
k = pick(x)
ks = list(map(choose, [[1, 2], [x % 3]])); k = sum(ks)
k = (choose, sum)[1](map(choose, [[1, 2], [x % 3]]))
k = (choose and sum)(map(choose, [[1, 2], [x % 3]]))
k = (sum if x >= 0 else choose)(map(choose, [[1, 2], [x % 3]]))
ks = max([[1, 2], [x % 3]], key=choose); k = ks[0]
k = 0; for size in range(x % 3): j = choose([0, 1]); k += 1
k, size = 0, x % 3; while (k := k + 1) <= size: choose([0, 1])
if x % 3: k = choose([1, 2]); else: k = choose([1, 2]); k += 1
k = choose([n for n in range(x + 1)]); k += x % 3
k = choose([n for n in range(x + 1)]); k += x % 3 if k % 2 else x > 10
k = choose([n for n in range(x + 1)]); k += x % 3 if x > 10 else x > 5
k = choose([n for n in range(x + 1)]); k += x % 3 if x < 10 else x > 15
k = choose([n for n in range(x + 1)]); k += choose([0, 1]); k += x > 10
k = choose([n for n in range(x + 1)]); k += roll(die(1 + x % 2))
""".strip().splitlines()


@pytest.mark.parametrize("body", MINDFUL)
def test_what_outlives_a_choice_keeps_paths_apart(body):
    is_compiled(walk_with(body))
    assert_same_calls(walk_with(body))
