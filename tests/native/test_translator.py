"""Translated code computes what Python does, and all other syntax is refused."""

import itertools
import linecache
import math
import random
from collections import namedtuple

import numpy as np
import pytest

from symgame.native import jit, lanes, machine_code
from symgame.native.translator import translate
from symgame.native.values import Untranslatable

Pair = namedtuple("Pair", "left right")
TABLE = np.array([[1, 2, 3], [250, 5, 6]], np.uint8)
_FILES = itertools.count()


@pytest.fixture(autouse=True)
def no_cache(monkeypatch):
    monkeypatch.setattr(machine_code, "_folders", list)
    monkeypatch.setattr(jit, "_failures", {})


def kernel_of(source):
    filename, names = f"<kernel {next(_FILES)}>", {"math": math, "TABLE": TABLE, "lanes": lanes}
    linecache.cache[filename] = len(source), None, source.splitlines(True), filename
    exec(compile(source, filename, "exec"), names)
    return names["kernel"]


def assert_same(expressions, numbers, dtype):
    """Compare some expressions of `a` and `b` for all pairs of some numbers."""
    kernel = kernel_of(
        "def kernel(pairs, out):\n for i in range(len(pairs)):\n  a, b = pairs[i, 0], pairs[i, 1]\n"
        + "".join(f"  out[i, {j}] = {text}\n" for j, text in enumerate(expressions))
    )
    pairs = np.array([*itertools.product(numbers, repeat=2)], dtype)
    plain, compiled = np.zeros((2, len(pairs), len(expressions)), dtype)
    jit.Runner(0).run(kernel, pairs, plain)
    jit.Runner().run(kernel, pairs, compiled)
    assert not jit._failures
    for text, expected, found in zip(expressions, plain.T, compiled.T, strict=True):
        assert [*map(repr, found)] == [*map(repr, expected)], text


def test_integers_divide_and_shift_as_in_python():
    expressions = [f"a {op} {by}" for op in ("//", "%") for by in (1, 8, -8, 7, -1, "(b or 3)")]
    expressions += ["a >> abs(b)", "a % 9 << b % 50", "0 << abs(b)", "int(a % 99 / -4)", "~a", "-a"]
    assert_same(expressions, [0, 1, -1, 7, -7, 8, -9, 64, 70, 2**62, -(2**62) - 1], np.int64)


def test_floats_compare_as_in_python_even_if_they_are_nan():
    expressions = [f"a {op} b" for op in ("<", "<=", ">", ">=", "==", "!=", "+", "-", "*", "and")]
    expressions += ["max(a, b)", "min(a, b, 1.0)", "not a", "-a", "a / (b or 2.0)", "a < 1 < b"]
    expressions += ["math.sqrt(abs(a))", "a * b + 0.1", "a if b else -0.0"]
    assert_same(expressions, [0.0, -0.0, 0.1, -2.5, 1e308, math.inf, math.nan], np.float64)


def random_expression(rng, depth):
    if depth == 0:
        return rng.choice(["a", "b", "a", "b", "3", "-2", "0", "True"])
    forms = [f"{{}} {op} {{}}" for op in ["+", "-", "*", "&", "|", "^", "<", "==", "and", "or"]]
    forms += ["{} // ({} or 5)", "{} % ({} or -5)", "{} >> {} % 4", "{} if {} else {}", "not {}"]
    forms += ["{} <= {} != {}", "max({}, {})", "min({}, {}, {})", "abs({})", "({}, {})[-1]"]
    forms += ["{} if not ({} or {} and {} < 0) else 1"]
    parts = (random_expression(rng, rng.randrange(depth)) for _ in range(4))
    return f"({rng.choice(forms).format(*parts)})"


def test_random_expressions():
    rng = random.Random(0)
    assert_same([random_expression(rng, 4) for _ in range(100)], [-9, -1, 0, 1, 2, 12], np.int64)


def test_indices_slices_loops_and_calls():
    kernel = kernel_of("""
def split(row, at):
    return row[:at], row[at:]

def total(row):
    found = 0
    for item in row:
        if item == 4:
            continue
        found = 3 * found + item
    return found

def kernel(pair, out):
    row, flags = pair.left, pair[1]
    n = 0
    for i in range(7, -8, -1):
        head, tail = split(row, i)
        out[n] = total(head) - total(tail) + 1000 * len(row[i:-1]) + row[i % 10 - 5]
        i = out[n + 1] = TABLE[-(i & 1), -3] + flags[-1] + TABLE.shape[1]
        n += 2
    span = range(2, 9, 3)
    while True:
        for i in span:
            row[-1] -= i
        flags[0] = span.stop
        if row[4] < -30:
            break
    return n + i
""")

    def results(runner):
        row, flags = np.array([1, -2, 4, 8, 16], np.int16), np.array([False, True], bool)
        out = np.zeros(30, np.int32)
        return runner.run(kernel, Pair(row, flags), out), bytes(row), bytes(flags), out.tolist()

    assert results(jit.Runner()) == results(jit.Runner(0)) and not jit._failures


REFUSED = {
    "return [n][0]": "unknown expression",
    "return sum(i for i in range(n))": "unknown expression",
    "return (m := n) + m": "unknown expression",
    "return max(n, 1, key=abs)": "unknown expression",
    "return len('text')": "unknown expression",
    "return n is None": "unknown expression",
    "return n in (1, 2)": "comparison In",
    "return n**2": "operator Pow",
    "return int(0.5 // n)": "operator FloorDiv",
    "return n + 2**63": "more than 64 bits",
    "return round(n)": "no kernel",
    "return max(n)": "unknown form",
    "return n.real": "unknown attribute",
    "return kernel(n, row)": "recursive",
    "return 0.5": "type i64",
    "return (n, n)[n]": "constant index",
    "return row[0, 0]": "one index for each axis",
    "return row[0.0]": "type i64",
    "return len(row[::2])": "unknown expression",
    "return row or n": "type i64",
    "return missing": "before any line",
    "return max(n, 0.5) > 1": "type i64",
    "n = 0.5": "two types",
    "if n: return 1": "two types",
    "_ = n; return _": "unknown expression",
    "a, *b = n, n": "assigns to",
    "a, b = row": "needs 2 values",
    "row[0] = 0.5": "type i64",
    "row[:1] = row[1:]": "unknown expression",
    "x = lanes.every(1.0); x += x": "in place",
    "for i in range(0, 9, n): pass": "no constant",
    "for i in row: pass\n else: pass": "unknown statement",
    "while n: pass\n else: pass": "unknown statement",
    "return 0\n raise ValueError": "unknown statement",
    "global TABLE": "unknown statement",
}


@pytest.mark.parametrize("body", REFUSED)
def test_other_syntax_is_refused(body):
    kernel = kernel_of(f"def kernel(n, row):\n {body}\n")
    with pytest.raises(Untranslatable, match=REFUSED[body]):
        translate(kernel, jit._flatten((1, np.zeros(2, np.int64)))[0], "entry")


def test_a_refused_kernel_runs_as_plain_python_and_its_line_is_named():
    kernel = kernel_of("def kernel(n):\n if n:\n  return n**2\n return 0\n")
    with pytest.warns(RuntimeWarning, match="line 3 of kernel has the operator Pow"):
        assert jit.Runner().run(kernel, 7) == 49


def test_a_source_that_was_edited_since_its_import_is_not_translated():
    kernel = kernel_of("def kernel(n):\n return n + 1\n")
    linecache.cache[kernel.__code__.co_filename][2][1] = " return n + 2\n"
    with pytest.warns(RuntimeWarning, match="cannot be read"):
        assert jit.Runner().run(kernel, 1) == 2
