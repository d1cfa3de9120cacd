"""Compiling expressions. Operators become instructions, and all else starts as a memo table."""

from __future__ import annotations

import ast
import copy
import inspect
import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from types import FunctionType
from typing import Any

from symgame.compiler import sets
from symgame.compiler.ownership import disown, held
from symgame.compiler.program import Instruction
from symgame.compiler.scopes import MISSING, Constant, Meaning, Scope, mentioned, own_nodes
from symgame.compiler.source import Unsupported
from symgame.compiler.vetting import rule_of
from symgame.compiler.vm import layout as L
from symgame.rules.asking import assume, choose, flip, roll
from symgame.rules.extremes import STAND_INS, Extreme
from symgame.rules.turns import next_player
from symgame.runtime.frames import Frame, current

# Each operator's instruction, and the name of its function in `operator`.
BINARY: dict[type, tuple[int, str]] = {
    ast.Add: (L.ADD, "add"),
    ast.Sub: (L.SUBTRACT, "sub"),
    ast.Mult: (L.MULTIPLY, "mul"),
    ast.Div: (L.LOOKUP, "truediv"),
    ast.FloorDiv: (L.DIVIDE, "floordiv"),
    ast.Mod: (L.MODULO, "mod"),
    ast.Pow: (L.LOOKUP, "pow"),
    ast.MatMult: (L.LOOKUP, "matmul"),
    ast.BitAnd: (L.AND, "and"),
    ast.BitOr: (L.OR, "or"),
    ast.BitXor: (L.XOR, "xor"),
    ast.LShift: (L.SHIFT_LEFT, "lshift"),
    ast.RShift: (L.SHIFT_RIGHT, "rshift"),
}
LINEAR = ast.Add, ast.Sub, ast.Mult, ast.Div  # which may be applied to calls of the rules
_COMPARISONS: dict[type, tuple[int, Any]] = {
    ast.Lt: (L.LESS, operator.lt),
    ast.LtE: (L.AT_MOST, operator.le),
    ast.Gt: (L.MORE, operator.gt),
    ast.GtE: (L.AT_LEAST, operator.ge),
    ast.Eq: (L.EQUAL, operator.eq),
    ast.NotEq: (L.UNEQUAL, operator.ne),
}
_UNARY: dict[type, tuple[int, Any]] = {
    ast.Not: (L.NOT, operator.not_),
    ast.USub: (L.NEGATE, operator.neg),
    ast.UAdd: (L.LOOKUP, operator.pos),
    ast.Invert: (L.LOOKUP, operator.invert),
}
# The instructions for built-in functions of so many arguments.
_DIRECT = {(len, 1): L.LEN, (abs, 1): L.ABS, (max, 2): L.MAX_OF_TWO, (min, 2): L.MIN_OF_TWO}
_MOST_ITEMS = 2**20
_FAR = 2**60
_VIEWS: tuple[type, ...] = type({}.keys()), type({}.values()), type({}.items())


def listed(iterable: Any) -> list[Any]:
    """Return the items that a loop would get, were it to take them all."""
    if type(iterable) is list:
        return iterable
    items, then = [], []
    for item in itertools.islice(iterable, _MOST_ITEMS + 1):
        items.append(item)
        then.append(item if type(item) is int or _is_hashable(item) else copy.deepcopy(item))
    if len(items) > _MOST_ITEMS or items != then:
        raise Unsupported("loops over items that are endless, or that change")
    return items


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def drained(iterator: Any) -> list[Any]:
    """Do as `listed` does, for a function that takes all of an iterator at once."""
    if not isinstance(iterator, (Iterator, *_VIEWS)):
        raise Unsupported("has a method that is named like a dict's")
    return listed(iterator)


def is_lazy(node: ast.expr, scope: Scope) -> bool:
    """Tell whether an expression gives an iterator or a view, which no memo table can keep."""
    if not isinstance(node, ast.Call):
        return isinstance(node, ast.GeneratorExp)
    callee = scope.static(node.func)
    if closure := scope.closure(node.func):
        return is_generator(closure.definition)
    if callee is MISSING:
        return getattr(node.func, "attr", "") in ("keys", "values", "items", "elements")
    is_iterator = isinstance(callee, type) and issubclass(callee, Iterator)
    return is_iterator or inspect.isgeneratorfunction(callee)


def is_generator(definition: ast.AST) -> bool:
    """Tell whether a function yields."""
    return any(isinstance(x, ast.Yield | ast.YieldFrom) for x in own_nodes(definition))


def through(function: Callable[..., Any], node: ast.expr, scope: Scope) -> int:
    """Compile `function(node)` as a memo table."""
    return scope.memoised(ast.Call(scope.name(Constant(function)), [node], []))


def iterable(node: ast.expr, scope: Scope) -> int:
    """Compile the argument of a function that takes all its items at once."""
    return through(drained, node, scope) if is_lazy(node, scope) else value(node, scope)


def sequence(node: ast.expr, scope: Scope) -> int:
    """Compile what a loop runs over, as a record of its items."""
    if isinstance(node, ast.Call | ast.GeneratorExp):
        return through(listed, node, scope)
    return scope.code.move(scope.code.apply(L.ITEMS, listed, value(node, scope)))


def value(node: ast.expr, scope: Scope) -> int:
    """Compile an expression, and return the register of its value."""
    code = scope.code
    code.where = code.where[0], getattr(node, "lineno", code.where[1])
    if (known := scope.static(node)) is not MISSING:
        return code.constant(known)
    match node:
        case ast.Name(name):
            meaning = scope.names.get(name)
            if not isinstance(meaning, int):
                raise Unsupported(f"uses {name} in a way that cannot be followed")
            if name not in scope.bound:
                code.emit(L.CHECK, meaning, reason=f"reads {name} before it is set")
            return code.move(meaning) if scope.has_walrus else meaning
        case ast.NamedExpr(ast.Name(name), inner) if type(scope.names.get(name)) is int:
            result = value(inner, scope)
            disown(held(inner, scope), result, scope)
            disown({name}, None, scope)
            code.move(result, scope.names[name])  # type: ignore[arg-type]
            return result
        case ast.NamedExpr():
            raise Unsupported("assigns with := inside a comprehension")
        case ast.BinOp(
            left, ast.BitOr() | ast.BitAnd() | ast.BitXor() | ast.Sub() as op, right
        ) if _makes_set(left, scope) or _makes_set(right, scope):
            # Python makes the set, so that a frozenset such as `hand | {card}` has its true order.
            whole = ast.BinOp(_set_operand(left, scope), op, _set_operand(right, scope))
            return scope.memoised(whole, takes_sets=sets.always)
        case ast.BinOp(left, op, right):
            opcode, name = BINARY[type(op)]
            operands = value(left, scope), value(right, scope)
            compute = getattr(operator, f"__{name}__")
            takes = {"takes_calls": isinstance(op, LINEAR), "takes_sets": sets.always}
            return code.apply(opcode, compute, *operands, **({} if type(op) is ast.Mod else takes))
        case ast.UnaryOp(op, inner):
            return code.apply(*_UNARY[type(op)], value(inner, scope), takes_calls=True)
        case ast.BoolOp(op, [*parts, last]):
            result, end = code.program.register(), Instruction()
            for part in parts:
                code.move(value(part, scope), result)
                code.emit(
                    L.JUMP_IF if isinstance(op, ast.Or) else L.JUMP_UNLESS, result, target=end
                )
            code.move(value(last, scope), result)
            code.place(end)
            return result
        case ast.IfExp(test, first, second):
            result, otherwise, end = code.program.register(), Instruction(), Instruction()
            branch(test, False, otherwise, scope)
            code.move(value(first, scope), result)
            code.jump(end)
            code.place(otherwise)
            code.move(value(second, scope), result)
            code.place(end)
            return result
        case ast.Compare():
            return _comparison(node, scope)
        case ast.Subscript(container, ast.Slice() as part):
            return _slice(value(container, scope), part, scope)
        case ast.Subscript(container, key):
            return item_of(value(container, scope), value(key, scope), scope)
        case ast.Tuple(items) | ast.List(items) if not any(type(x) is ast.Starred for x in items):
            is_tuple = isinstance(node, ast.Tuple)
            if all(isinstance(x, ast.Constant) for x in items):
                return code.constant((tuple if is_tuple else list)(map(scope.static, items)))
            return build(L.TUPLE if is_tuple else L.LIST, [value(x, scope) for x in items], scope)
        case ast.Attribute(owner, name) if not isinstance(owner, ast.Name):
            return scope.memoised(ast.Attribute(scope.name(value(owner, scope)), name, ast.Load()))
        case ast.Call(function, arguments, keywords) if is_spelt_out(node):
            callee = scope.static(function)
            if callee is roll or callee is flip or callee is choose:
                return _ask(callee, node, scope)
            if callee is next_player:
                return _next_player(node, scope)
            if callee is assume:
                return _assume(node, scope)
            if rule_of(callee):
                return _call_rules(callee, node, scope)
            is_simple = not keywords and not any(isinstance(x, ast.Call) for x in arguments)
            for (known, count), opcode in _DIRECT.items():
                if is_simple and callee is known and len(arguments) == count:
                    registers = [value(x, scope) for x in arguments]
                    if count == 1:
                        return code.apply(opcode, known, *registers)
                    return apply_extreme(opcode, extreme_of(function, scope), registers, scope)
    return scope.memoised(node)


def item_of(container: int, key: int, scope: Scope) -> int:
    """Compile `container[key]`."""
    return scope.code.apply(L.ITEM, operator.getitem, container, key, takes_sets=sets.always)


def _makes_set(node: ast.expr, scope: Scope) -> bool:
    match node:
        case ast.Set(items):
            return ast.Starred not in map(type, items)
        case ast.Call(function, [item], []):
            return scope.static(function) is set and type(item) is not ast.Starred
    return False


def _set_operand(node: ast.expr, scope: Scope) -> ast.expr:
    """Compile all of an operand but the making of its set, and return what is left."""
    match node if _makes_set(node, scope) else None:
        case ast.Set(items):
            return ast.Set([scope.name(value(x, scope)) if mentioned(x) else x for x in items])
        case ast.Call(function, [items]):
            return ast.Call(function, [scope.name(iterable(items, scope))], [])
    return scope.name(value(node, scope))


def extreme_of(function: ast.expr, scope: Scope) -> Any:
    """Return the `max` or `min` that replay would call."""
    built_in = scope.static(function)
    return STAND_INS[built_in.__name__] if isinstance(function, ast.Name) else built_in


def apply_extreme(
    opcode: int, pick: Callable[..., Any], operands: Sequence[int], scope: Scope, **site: Any
) -> int:
    """Compile a `max` or `min`. If the machine counts those of calls, each gets its number."""
    code, count = scope.code, scope.code.rules.machine.extremes
    if count is None:
        return code.apply(opcode, pick, *operands, takes_calls=True, **site)

    def numbered(*given: Any) -> Any:
        token = current.set(frame := Frame())
        frame.extremes = given[-1]
        try:
            return pick(*given[:-1])
        finally:
            current.reset(token)

    def after(result: Any, number: int) -> int:
        return number + (type(result) is Extreme and result._number == number)

    end = Instruction()
    result = code.apply(opcode, numbered, *operands, count, takes_calls=True, counts=True, **site)
    code.emit(L.JUMP_UNLESS, code.emit(L.IS_COMPOUND, result), target=end)
    code.move(code.apply(L.LOOKUP, after, result, count, takes_calls=True), count)
    code.place(end)
    return result


def build(kind: int, items: Sequence[int], scope: Scope) -> int:
    """Compile a tuple, a list or a record of some registers."""
    if len(items) > L.LONGEST:
        raise Unsupported("lists too many items")
    return scope.code.emit(L.BUILD, scope.code.constant(kind), *items)


def branch(test: ast.expr, when: bool, label: Instruction, scope: Scope) -> None:
    """Compile a jump that is taken when a test has some truth."""
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            branch(inner, not when, label, scope)
        case ast.BoolOp(op, [*parts, last]):
            decisive, end = isinstance(op, ast.Or), Instruction()
            for part in parts:
                branch(part, decisive, label if decisive == when else end, scope)
            branch(last, when, label, scope)
            scope.code.place(end)
        case _:
            scope.code.emit(L.JUMP_IF if when else L.JUMP_UNLESS, value(test, scope), target=label)


def _comparison(node: ast.Compare, scope: Scope) -> int:
    code, end = scope.code, Instruction()
    left, chained = value(node.left, scope), code.program.register()
    for count, (op, other) in enumerate(zip(node.ops, node.comparators, strict=True)):
        if count:
            code.emit(L.JUMP_UNLESS, chained, target=end)
        is_in = isinstance(op, ast.In | ast.NotIn)
        is_view = is_in and len(node.ops) == 1 and is_lazy(other, scope)
        with code.without_asks(is_view):  # `in` stops at the first item that it finds
            right = iterable(other, scope) if is_view else value(other, scope)
        if is_view and getattr(getattr(other, "func", None), "attr", "") in ("keys", "items"):
            code.apply(L.LOOKUP, hash, left)  # as the view would ask
        if is_in:
            result = code.apply(L.IN, operator.contains, right, left, takes_sets=sets.always)
        elif isinstance(op, ast.Is | ast.IsNot):  # vetting has seen that one is a singleton
            result = code.emit(L.IS, left, right)
        else:
            result = code.apply(*_COMPARISONS[type(op)], left, right, takes_sets=sets.always)
        if isinstance(op, ast.NotIn | ast.IsNot):
            result = code.emit(L.NOT, result)
        if len(node.ops) == 1:
            return result
        left = right
        code.move(result, chained)
    code.place(end)
    return chained


def _slice(container: int, part: ast.Slice, scope: Scope) -> int:
    code = scope.code
    if part.step is None:
        low = value(part.lower, scope) if part.lower else code.constant(0)
        high = value(part.upper, scope) if part.upper else code.constant(_FAR)
        return code.apply(
            L.SLICE, lambda x, i, j: x[i : None if j == _FAR else j], container, low, high
        )
    if not part.lower and not part.upper and ast.unparse(part.step) == "-1":
        return code.apply(L.REVERSE, lambda x: x[::-1], container)
    bounds = [value(x or ast.Constant(None), scope) for x in (part.lower, part.upper, part.step)]
    return code.apply(L.LOOKUP, lambda x, *given: x[slice(*given)], container, *bounds)


def is_spelt_out(call: ast.Call) -> bool:
    """Tell whether a call has no `*` or `**`."""
    return all(x.arg for x in call.keywords) and ast.Starred not in map(type, call.args)


def bind(
    call: ast.Call, positional: Sequence[str], keyword_only: Sequence[str] = ()
) -> dict[str, ast.expr]:
    """Return a call's arguments by name, in the order in which Python evaluates them."""
    given = dict(zip(positional, call.args, strict=False))
    given |= {str(keyword.arg): keyword.value for keyword in call.keywords}
    is_right = len(given) == len(call.args) + len(call.keywords) and is_spelt_out(call)
    if not is_right or not given.keys() <= {*positional, *keyword_only}:
        raise Unsupported("passes an argument that only replay knows")
    return given


def _ask(function: Any, call: ast.Call, scope: Scope) -> int:
    names = {"roll": ["outcomes"], "flip": ["p"], "choose": ["options", "by"]}[function.__name__]
    given = bind(call, names)
    operands = []
    for name, node in given.items():
        with scope.code.without_asks(is_lazy(node, scope) and len(given) > 1):  # `by` comes first
            operands.append((iterable if name in ("outcomes", "options") else value)(node, scope))
    offer = scope.code.rules.offering(function, list(given))
    # A set is offered in sorted order.
    offered = scope.code.apply(L.LOOKUP, offer, *operands, takes_sets=sets.always)
    return scope.code.emit(L.ASK, offered)


def _next_player(call: ast.Call, scope: Scope) -> int:
    given = {name: value(node, scope) for name, node in bind(call, ["call", "steps"]).items()}

    def turned(*arguments: Any) -> Any:
        return next_player(**dict(zip(given, arguments, strict=True)))

    return scope.code.apply(L.LOOKUP, turned, *given.values(), takes_calls=True)


def _assume(call: ast.Call, scope: Scope) -> int:
    code, given, end = scope.code, bind(call, ["condition"]), Instruction()
    operands = [value(node, scope) for node in given.values()]
    offer = code.apply(L.LOOKUP, code.rules.offering(assume, list(given)), *operands)
    code.emit(L.JUMP_UNLESS, offer, target=end)
    code.emit(L.ASK, offer)
    code.place(end)
    return code.constant(None)


def _call_rules(function: FunctionType, call: ast.Call, scope: Scope) -> int:
    code, rule = scope.code, vars(function)["_rule"]
    given = {x: value(y, scope) for x, y in bind(call, rule.parameters, rule.defaults).items()}
    defaults = dict(zip(rule.parameters[::-1], (function.__defaults__ or ())[::-1], strict=False))
    settings = [name for name in given if name in rule.defaults]
    operands: list[int] = []
    deciding = [given[x] for x in settings]  # what settles the callee's phase
    phases = code.rules.machine.model.phases
    for index, name in enumerate(rule.parameters):
        if name not in given and name not in defaults:
            raise Unsupported(f"leaves out the argument {name}")
        argument = given[name] if name in given else code.constant(defaults[name])
        operands += argument, code.apply(L.READ, code.rules.read_argument, argument)
        if phases.tells_types:
            types = partial(phases.other_types, rule, index)
            deciding.append(code.apply(L.LOOKUP, types, operands[-1]))
    callee = code.apply(L.LOOKUP, code.rules.callee(function, settings), *deciding)
    return code.emit(L.CALL, callee, *operands, reason="makes a position that is very large")


def meaning_of(node: ast.expr, scope: Scope) -> Meaning:
    """Compile an argument, unless a name can stand for it without a register."""
    if (known := scope.static(node)) is not MISSING:
        return Constant(known)
    return scope.closure(node) or value(node, scope)
