"""What names mean at some point of the rules, and having Python evaluate an expression there."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, TypeAlias, cast

from symgame.compiler.program import Fragment, Instruction
from symgame.compiler.sets import SEES_ORDER
from symgame.compiler.source import Unsupported, definition_of
from symgame.compiler.vetting import cells_of, is_helper, is_library, may_change
from symgame.compiler.vm import layout as L
from symgame.runtime.source import Definition, codes_in

MISSING: Any = object()
_BUILT_IN_METHODS = {name for kind in (list, dict, set, str) for name in vars(kind)}
COMPREHENSIONS = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp


class Constant(NamedTuple):
    """A name whose value is known when compiling."""

    value: Any


class Closure(NamedTuple):
    """A name for a function that the rules define inside a call."""

    definition: Definition
    scope: Scope


Meaning: TypeAlias = int | Constant | Closure  # of a name; a number is a register
# For each variable that changes in place, the register that says whether it alone holds its object,
# and how many levels of that must be its own.
Owners: TypeAlias = dict[str, tuple[int, int]]


@dataclass(eq=False)
class Scope:
    """The variables of one run of a function, or of a comprehension in it."""

    code: Fragment
    function: FunctionType  # whose globals these are
    names: dict[str, Meaning]
    bound: set[str] = field(default_factory=set)  # the variables that surely have a value
    callers: tuple[Definition, ...] = ()
    has_walrus: bool = False
    owners: Owners = field(default_factory=dict)
    loop: tuple[Instruction, Instruction] | None = None  # where to continue and where to break
    exit: tuple[Instruction, int] | None = None  # of a helper: where it returns, and with what

    def child(self, code: Fragment | None = None) -> Scope:
        """Return a copy that can get names of its own."""
        return replace(self, code=code or self.code, names={**self.names}, bound={*self.bound})

    def name(self, meaning: Meaning) -> ast.Name:
        """Return a new name, which no source could spell."""
        name = f".{len(self.names)}"
        self.names[name] = meaning
        self.bound.add(name)
        return ast.Name(name, ast.Load())

    def static(self, node: ast.expr) -> Any:
        """Return the value of an expression that needs no computing, or else `MISSING`."""
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in self.names:
                meaning = self.names[name]
                return meaning.value if isinstance(meaning, Constant) else MISSING
            case ast.Name(name):
                built_in = cast(Any, self.function).__builtins__.get(name, MISSING)
                return self.function.__globals__.get(name, built_in)
            case ast.Attribute(owner, name) if isinstance(self.static(owner), ModuleType | type):
                return getattr(self.static(owner), name, MISSING)
        return MISSING

    def closure(self, node: ast.expr) -> Closure | None:
        """Return the local function that an expression is."""
        if isinstance(node, ast.Lambda):
            return Closure(node, self.child())
        meaning = self.names.get(node.id) if isinstance(node, ast.Name) else None
        return meaning if isinstance(meaning, Closure) else None

    def _may_be_helper(self, node: ast.AST) -> bool:
        match node:
            case ast.Call(ast.Attribute(_, name)) if name in _BUILT_IN_METHODS:
                return False
            case ast.Call(function):
                return not is_library(self.static(function))
            case ast.Name():
                known = self.static(node)
                return bool(self.closure(node)) or (callable(known) and not is_library(known))
        return False

    def memoised(self, node: ast.expr, **site: Any) -> int:
        """Emit a memo table that Python fills, and return the register of its answer."""
        compute, operands, changes = evaluator(node, self)
        source = node, self.child()
        calls = any(map(self._may_be_helper, ast.walk(node)))
        return self.code.apply(
            L.LOOKUP,
            compute,
            *operands,
            source=source,
            may_change=changes,
            is_expression=True,
            calls_helpers=calls,
            **site,
        )


def helper_of(node: ast.expr, scope: Scope) -> tuple[Definition, Scope]:
    """Return the user's plain function that an expression names, and the scope around it."""
    function = scope.static(node)
    if not is_helper(function):
        raise Unsupported("calls what is no plain function")
    return definition_of(function), scope_around(function, scope.code)


def scope_around(function: FunctionType, code: Fragment) -> Scope:
    """Return the scope in which a function was defined."""
    return Scope(code, function, {name: Constant(x) for name, x in cells_of(function).items()})


def defaults_of(function: FunctionType) -> dict[str, Meaning]:
    """Return the meanings of the parameters that a call may leave out."""
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    known = dict(zip(names[::-1], (function.__defaults__ or ())[::-1], strict=False))
    return {name: Constant(x) for name, x in (known | (function.__kwdefaults__ or {})).items()}


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Yield all that is inside a node, short of the insides of other scopes."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, (ast.FunctionDef, ast.Lambda, *COMPREHENSIONS)):
            yield from own_nodes(child)


def mentioned(node: ast.AST) -> set[str]:
    """Return all the names in a node."""
    return {x.id for x in ast.walk(node) if isinstance(x, ast.Name)}


def evaluator(node: ast.expr | Definition, scope: Scope) -> tuple[Any, list[int], bool]:
    """Return a Python function that evaluates a node, its operands, and `may_change` of it."""
    if any(isinstance(x, ast.NamedExpr) and x.target.id in scope.names for x in ast.walk(node)):
        raise Unsupported("assigns with := inside a call or a comprehension")
    candidates = sorted(mentioned(node) & scope.names.keys() - {getattr(node, "name", "")})
    code = _compile(node, candidates, scope)
    operands: list[int] = []
    getters: list[Callable[[tuple[Any, ...]], Any]] = []
    changes = may_change(code)
    for name in code.co_freevars:
        meaning, first = scope.names[name], len(operands)
        if isinstance(meaning, Constant):
            getters.append(lambda _, value=meaning.value: value)  # type: ignore[misc]
        elif isinstance(meaning, Closure):
            make, more, also_changes = evaluator(*meaning)
            operands += more
            changes |= also_changes
            part = slice(first, len(operands))
            getters.append(lambda given, f=make, part=part: f(*given[part]))  # type: ignore[misc]
        else:
            operands.append(meaning)
            getters.append(lambda given, i=first: given[i])  # type: ignore[misc]
    code_to_run = _with_own_sets(_compile(node, code.co_freevars, scope, True), scope.function)
    run = FunctionType(code_to_run, scope.function.__globals__)
    if all(type(scope.names[name]) is int for name in code.co_freevars):
        return run, operands, changes
    return lambda *given: run(*[get(given) for get in getters]), operands, changes


def _with_own_sets(code: CodeType, function: FunctionType) -> CodeType:
    """Give code the very constants that a function has for its `{1, 2, 3}`, and so their order."""

    def own(constant: Any) -> Any:
        if type(constant) is not frozenset:
            return _with_own_sets(constant, function) if type(constant) is CodeType else constant
        sets = (x for y in codes_in(function.__code__) for x in y.co_consts if type(x) is frozenset)
        found = {id(x): x for x in sets if {*map(repr, x)} == {*map(repr, constant)}}
        if len(found) != 1:
            raise Unsupported(SEES_ORDER)
        return found.popitem()[1]

    return code.replace(co_consts=tuple(map(own, code.co_consts)))


def _compile(node: Any, names: Any, scope: Scope, as_arguments: bool = False) -> CodeType:
    """Return the code of a function that returns a node's value, given some names.

    These are its arguments, or else its free variables, which shows those that it really reads.
    """
    body: list[ast.stmt] = [ast.Return(node)]
    if isinstance(node, ast.FunctionDef):
        node = copy.copy(node)
        node.args, node.returns = copy.deepcopy(node.args), None
        for argument in ast.walk(node.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        body = [node, ast.Return(ast.Name(node.name, ast.Load()))]
    filename, line = scope.code.where
    inner, outer = ast.parse("def inner(): pass\ndef outer(): pass").body
    vars(inner).update(name=".inner", body=body)
    vars(outer).update(name=".outer", body=body if as_arguments else [inner])
    vars(outer).update(lineno=line, end_lineno=line)
    vars(outer)["args"].args = [ast.arg(name) for name in names]
    code = compile(ast.fix_missing_locations(ast.Module([outer], [])), filename, "exec", 0, True)
    for _ in range(2 - as_arguments):
        code = next(x for x in code.co_consts if isinstance(x, CodeType))
    return code
