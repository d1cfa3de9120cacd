"""The contracts on imports in setup.cfg hold, and every public name has an example."""

import inspect
from pathlib import Path

from importlinter.cli import lint_imports

import symgame


def test_imports_follow_the_layers():
    assert lint_imports(str(Path(__file__).parents[1] / "setup.cfg"), no_cache=True) == 0


def test_every_public_name_has_an_example():
    public = {name: getattr(symgame, name) for name in symgame.__all__}
    assert [
        name
        for name, x in public.items()
        if ">>>" not in (inspect.getdoc(x) or "") and not inspect.ismodule(x)
    ] == []
