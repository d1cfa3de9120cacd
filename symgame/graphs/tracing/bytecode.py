"""Telling from its bytecode that a function cannot see through a stand-in, or keep one.

Only listed instructions pass, so one that a later Python adds means replay, not a wrong answer.
Left out on purpose: `try` and `with`, imports, classes, patterns that test a type, and stores
to globals, attributes and outer variables.
"""

from __future__ import annotations

import dis
import re
from collections.abc import Mapping
from enum import Enum, EnumMeta
from types import CodeType, ModuleType
from typing import Any

from symgame.graphs.tracing.standins import Untraceable

_HARMLESS = re.compile(
    r"""
    NOP | RESUME | CACHE | EXTENDED_ARG | NOT_TAKEN | COPY | SWAP | PUSH_NULL | POP_(TOP|ITER)
    | LOAD_(CONST|SMALL_INT|GLOBAL|DEREF|CLOSURE|ATTR|METHOD|ASSERTION_ERROR|COMMON_CONSTANT)
    | (LOAD|STORE|DELETE)_FAST\w* | STORE_DEREF | MAKE_(CELL|FUNCTION) | COPY_FREE_VARS
    | SET_FUNCTION_ATTRIBUTE | UNARY_\w+ | TO_BOOL | (BINARY|COMPARE|CONTAINS)_OP
    | (BINARY|STORE|DELETE)_(SUBSCR|SLICE) | UNPACK_(SEQUENCE|EX)
    | BUILD_(TUPLE|LIST|SET|MAP|CONST_KEY_MAP|SLICE|STRING) | LIST_(APPEND|EXTEND|TO_TUPLE)
    | SET_(ADD|UPDATE) | MAP_ADD | DICT_(UPDATE|MERGE) | FORMAT_\w+ | CONVERT_VALUE
    | (POP_)?JUMP\w* | GET_ITER | FOR_ITER | END_FOR | YIELD_VALUE | RETURN_\w+
    | PRECALL | KW_NAMES | CALL(_KW|_FUNCTION_EX|_INTRINSIC_1)? | RAISE_VARARGS | RERAISE
    """,
    re.VERBOSE,
)
# Attributes that lead to an object's insides; a named tuple's methods only look private.
_INSIDES = re.compile(r"gi_|_(?!(replace|make|asdict|fields)$)")
_ATTRIBUTES = "LOAD_ATTR", "LOAD_METHOD"

Names = Mapping[str, Any]


def globals_read(code: CodeType, visible: Names, outer: Names) -> set[str]:
    """Return the global names that harmless code reads, and give up on any other code.

    `visible` holds the globals, and `outer` the variables that the function closes over.
    """
    free = set(code.co_freevars) - set(code.co_cellvars)
    outer = {name: value for name, value in outer.items() if name in free}
    scopes = {"LOAD_GLOBAL": visible, "LOAD_DEREF": outer}
    steps = list(dis.get_instructions(code))
    for place, step in enumerate(steps):
        if step.opname == "IS_OP":
            harmless = _is_singleton(steps, place, scopes)
        else:
            harmless = _is_harmless(step, code)
        if not harmless:
            raise Untraceable(f"{code.co_name} uses {step.opname} {step.argrepr}")
    names = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= globals_read(constant, visible, outer)
    return names


def _is_harmless(step: dis.Instruction, code: CodeType) -> bool:
    if step.opname in _ATTRIBUTES:
        return not _INSIDES.match(step.argval)
    if step.opname == "STORE_DEREF":
        return step.argval not in code.co_freevars
    return _HARMLESS.fullmatch(step.opname) is not None


def _is_singleton(steps: list[dis.Instruction], place: int, scopes: Mapping[str, Names]) -> bool:
    """Tell whether an `is` asks for something that traced code, too, holds as one object.

    Those are `None`, `True`, `False` and the members of enums: never an int or its stand-in.
    """
    first = max(i for i in range(place) if steps[i].opname not in _ATTRIBUTES)
    if any(step.is_jump_target for step in steps[first + 1 : place + 1]):
        return False
    root, *attributes = steps[first:place]
    if root.opname == "LOAD_COMMON_CONSTANT":  # the compiler's own test for any, all or tuple
        return not attributes and root.argrepr.startswith("<")
    if root.opname == "LOAD_CONST":
        return not attributes and type(root.argval) in (bool, type(None))
    value = scopes[root.opname].get(root.argval) if root.opname in scopes else None
    for step in attributes:
        if isinstance(value, EnumMeta):
            value = value.__members__.get(step.argval)
        else:
            value = vars(value).get(step.argval) if type(value) is ModuleType else None
    return isinstance(value, Enum)
