"""Whether something that the rules reach could tell their private copy from replay."""

from __future__ import annotations

import ast
import dis
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from symgame.compiler.vetting import _Initialiser, is_library
from symgame.rules.snapshot import ITEM_STORES, MUTATORS
from symgame.runtime.source import codes_in, find_definition

# The stand-ins raise these only where the originals do.
_CAUGHT = {"IndexError", "KeyError", "StopIteration", "ValueError", "ZeroDivisionError"}


def _function(thing: Any) -> Any:
    return thing.function if type(thing) is _Initialiser else getattr(thing, "__wrapped__", thing)


def _codes(thing: Any) -> Iterator[CodeType]:
    """Return the code of a function of the user's, with all that is nested in it."""
    function = _function(thing)
    is_users = type(function) is FunctionType and not is_library(thing)
    return codes_in(function.__code__) if is_users else iter(())


def _has_step(thing: Any, name: str) -> bool:
    return any(dis.opmap[name] in code.co_code[::2] for code in _codes(thing))


def may_notice(thing: Any) -> bool:
    """Tell whether something looks into its operands, or catches what a stand-in may raise."""
    if any(thing is x for x in (type, hasattr, getattr)):
        return True
    if _has_step(thing, "PUSH_EXC_INFO"):
        definition = find_definition(_function(thing))
        if not definition or any(map(_catches_more, ast.walk(definition))):
            return True
    return any("__class__" in code.co_names for code in _codes(thing))


def _catches_more(node: ast.AST) -> bool:
    if isinstance(node, ast.ExceptHandler):
        kinds = node.type.elts if isinstance(node.type, ast.Tuple) else [node.type]
        return bool(node.name) or any(getattr(x, "id", "") not in _CAUGHT for x in kinds)
    return isinstance(node, ast.With) or bool(getattr(node, "finalbody", None))


def tests_classes(thing: Any) -> bool:
    """Tell whether something may test a class, as a `Worth` passes but a `Ratio` would not."""
    return thing is isinstance or thing is issubclass or _has_step(thing, "MATCH_CLASS")


def may_undo(thing: Any) -> bool:
    """Tell whether something could change a container, and change it back."""
    return any(
        not MUTATORS.isdisjoint(code.co_names)
        or any(
            x.opname in ITEM_STORES or x.argrepr in ("|=", "^=") for x in dis.get_instructions(code)
        )
        for code in _codes(thing)
    )
