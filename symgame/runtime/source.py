"""Finding a function's syntax tree. It counts only if it compiles to the function's very code.

Default values, annotations and decorators are no part of that code, so they must be read from the
function, and never from its tree.
"""

from __future__ import annotations

import ast
import linecache
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType
from typing import TypeAlias

Definition: TypeAlias = ast.FunctionDef | ast.Lambda

_LAZY_ANNOTATIONS = 0x1000000  # the flag of `from __future__ import annotations`


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """Yield some code, and that of all the functions inside it."""
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from codes_in(inner)


def _texts(code: CodeType) -> Iterator[str]:
    """Yield the texts in which some code may have been written, the likeliest first."""
    filename = code.co_filename
    yield "".join(linecache.getlines(filename))
    linecache.checkcache(filename)  # the module may have been edited and reloaded
    yield "".join(linecache.getlines(filename))
    if filename == "<string>" and sys.argv[:1] == ["-c"] and "-c" in sys.orig_argv[:-1]:
        yield sys.orig_argv[sys.orig_argv.index("-c") + 1]
    # Python 3.13 and later keep here what is typed at the prompt, as `inspect` knows.
    if typed_in := getattr(linecache, "_getlines_from_code", None):
        yield "".join(typed_in(code))
    ipython = sys.modules.get("IPython")
    if filename.startswith("<") and (shell := ipython and ipython.get_ipython()):
        yield from map(shell.transform_cell, _magic_bodies(code.co_name))


def _magic_bodies(name: str) -> Iterator[str]:
    """Yield what follows `%%time` and its like in the cells that have some name, the last first.

    Such a magic keeps no source, but IPython keeps the cell, as a call of the magic on a string.
    """
    for entry in reversed([*linecache.cache.values()]):
        lines = entry[2] if len(entry) == 4 else []
        for line in lines:
            if line.startswith("get_ipython().run_cell_magic(") and name.strip("<>") in line:
                with suppress(SyntaxError):
                    match ast.parse(line).body:
                        case [ast.Expr(ast.Call(args=[_, _, ast.Constant(str(body))]))]:
                            yield body


@lru_cache(maxsize=16)
def _parse(text: str) -> ast.Module:
    return ast.parse(text)


def _first_line(node: ast.stmt | ast.Lambda) -> int:
    return min(x.lineno for x in (node, *getattr(node, "decorator_list", ())))


def find_definition(function: FunctionType) -> Definition | None:
    """Return the `def` or `lambda` of a function, or `None` if it has no source."""
    code = function.__code__
    linecache.lazycache(code.co_filename, function.__globals__)
    with warnings.catch_warnings(action="ignore"):
        for text in _texts(code):
            with suppress(SyntaxError, ValueError):
                if found := _find(code, _parse(text)):
                    return found
    return None


@lru_cache(maxsize=256)
def _find(code: CodeType, module: ast.Module) -> Definition | None:
    line = code.co_firstlineno
    around = [x for x in module.body if _first_line(x) <= line <= (x.end_lineno or 0)]
    found = [
        node
        for statement in around
        for node in ast.walk(statement)
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and (_first_line(node), getattr(node, "name", "<lambda>")) == (line, code.co_name)
    ]
    names = (x for each in codes_in(code) for x in (*each.co_names, *each.co_varnames))
    if len(found) != 1 or any("__" in x[1:].rstrip("_") for x in names):  # a mangled name
        return None
    # A notebook compiles each statement alone, and a module's imports bear on its bytecode.
    for body in (around, module.body):
        flags = code.co_flags & _LAZY_ANNOTATIONS
        made = compile(ast.Module(body, []), code.co_filename, "exec", flags, dont_inherit=True)
        if code in codes_in(made):
            return found[0]
    return None
