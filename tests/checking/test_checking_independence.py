"""The checkers share no code with the solvers: not by import, through a third module or by name."""

import ast
import re
from pathlib import Path

import pytest

import symgame

ROOT = Path(symgame.__file__).parent
CHECKERS = sorted((ROOT / "checking").rglob("*.py"))
FORBIDDEN = {"methods", "algorithms", "native", "compiler"}


def imported_files(path):
    """Yield the package's files that a file imports, at any depth of its code."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            names = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        for package, *parts in (name.split(".") for name in names):
            if package == "symgame":
                stem = ROOT.joinpath(*parts)
                yield from filter(Path.exists, [stem.with_suffix(".py"), stem / "__init__.py"])


def parts_reached(path):
    """Return the parts of the package that a file imports, directly or through other files."""
    seen, pending = {path}, [path]
    while pending:
        new = set(imported_files(pending.pop())) - seen
        seen |= new
        pending += new
    return {file.relative_to(ROOT).parts[0] for file in seen}


@pytest.mark.parametrize("path", CHECKERS, ids=lambda path: path.name)
def test_no_chain_of_imports_leads_from_a_checker_to_a_solver(path):
    assert not parts_reached(path) & FORBIDDEN


@pytest.mark.parametrize("path", CHECKERS, ids=lambda path: path.name)
def test_no_checker_looks_a_module_up_by_name(path):
    lookups = r"importlib|__import__|sys\.modules|symgame\.(?:methods|algorithms)"
    assert re.findall(lookups, path.read_text(encoding="utf-8")) == []


def test_the_search_follows_imports_through_other_modules():
    assert "methods" in parts_reached(ROOT / "__init__.py")
