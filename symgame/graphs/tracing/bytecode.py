"""Telling from its bytecode that a function cannot see through a stand-in, or keep one.

Only listed instructions pass, so one that a later Python adds means replay, not a wrong answer.
Left out on purpose: `try` and `with`, imports, classes, patterns that test a type, and stores
to globals, attributes and outer variables.
"""

from __future__ import annotations

import dis
import re
from itertools import pairwise
from types import CodeType

from symgame.graphs.tracing.standins import Untraceable

_HARMLESS = re.compile(
    r"""
    NOP | RESUME | CACHE | EXTENDED_ARG | NOT_TAKEN | COPY | SWAP | PUSH_NULL | POP_(TOP|ITER)
    | LOAD_(CONST|SMALL_INT|GLOBAL|DEREF|CLOSURE|ATTR|METHOD|ASSERTION_ERROR|COMMON_CONSTANT)
    | (LOAD|STORE|DELETE)_FAST\w* | STORE_DEREF | MAKE_(CELL|FUNCTION) | COPY_FREE_VARS
    | SET_FUNCTION_ATTRIBUTE | UNARY_\w+ | TO_BOOL | (BINARY|COMPARE|CONTAINS|IS)_OP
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


def globals_read(code: CodeType) -> set[str]:
    """Return the global names that harmless code reads, and give up on any other code."""
    names = set()
    for before, step in pairwise([None, *dis.get_instructions(code)]):
        assert step is not None
        if not _is_harmless(step, before, code):
            raise Untraceable(f"{code.co_name} uses {step.opname} {step.argrepr}")
        if step.opname == "LOAD_GLOBAL":
            names.add(step.argval)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= globals_read(constant)
    return names


def _is_harmless(step: dis.Instruction, before: dis.Instruction | None, code: CodeType) -> bool:
    if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
        return not _INSIDES.match(step.argval)
    if step.opname == "STORE_DEREF":
        return step.argval not in code.co_freevars
    if step.opname == "IS_OP":
        # Neither an int nor its stand-in is None, True or False.
        if step.is_jump_target or before is None:
            return False
        if before.opname == "LOAD_COMMON_CONSTANT":  # the compiler's own test for any, all or tuple
            return before.argrepr.startswith("<")
        return before.opname == "LOAD_CONST" and type(before.argval) in (bool, type(None))
    return _HARMLESS.fullmatch(step.opname) is not None
