"""On Windows, NumPy 1 makes integers of 32 bits unless it is told their type."""

import ast
from pathlib import Path

import symgame

ROOT = Path(symgame.__file__).parent
# For each function that infers a type from its arguments, the index of its `dtype`.
MAKERS = {"array": 1, "asarray": 1, "full": 2, "arange": 3, "cumsum": 2, "fromiter": 1}


def untyped(source):
    """Yield the lines where numpy is left to choose a type, or is given Python's `int`."""
    for call in ast.walk(ast.parse(source)):
        if not isinstance(call, ast.Call):
            continue
        name = ast.unparse(call.func)
        dtypes = [x.value for x in call.keywords if x.arg == "dtype"]
        index = MAKERS.get(name[3:]) if name.startswith("np.") else None
        given = [*dtypes, *call.args] if name.startswith("np.") or ".astype" in name else []
        if "int" in map(ast.unparse, given) or (index and not dtypes and len(call.args) <= index):
            yield call.lineno


def test_the_scan_finds_what_it_should():
    bad = "np.array(x)\nnp.zeros(3, int)\nx.astype(int)\nnp.arange(1, 3)\nnp.ones(3, dtype=int)\n"
    assert list(untyped(bad + "np.array(x, np.int64)\nnp.arange(3, dtype=t)")) == [1, 2, 3, 4, 5]


def test_arrays_are_given_their_types():
    paths = list(ROOT.rglob("*.py"))
    assert paths
    assert [f"{x}:{line}" for x in paths for line in untyped(x.read_text(encoding="utf-8"))] == []
