"""A `match` statement as a chain of `if`s."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from symgame.compiler.expressions import value
from symgame.compiler.ownership import disown, held
from symgame.compiler.scopes import Constant, Scope, evaluator
from symgame.compiler.source import Unsupported


def as_ifs(subject: ast.expr, cases: Sequence[ast.match_case], scope: Scope) -> list[ast.stmt]:
    """Compile the subject of a `match`, and return statements that do as its cases do."""
    register = scope.code.move(value(subject, scope))
    disown(held(subject, scope), register, scope)
    name = scope.name(register)
    rest: list[ast.stmt] = []
    for case in reversed(cases):
        tests = [_test(case.pattern, name, scope), case.guard or ast.Constant(True)]
        rest = [ast.If(ast.BoolOp(ast.And(), tests), case.body, rest)]
    return rest


def _binding(name: str, source: ast.expr) -> ast.expr:
    """Return a test that binds a name, and holds."""
    return ast.Compare(ast.NamedExpr(ast.Name(name, ast.Store()), source), [ast.Is()], [source])


def _test(pattern: ast.pattern, subject: ast.Name, scope: Scope) -> ast.expr:
    match pattern:
        case ast.MatchValue(wanted):
            return ast.Compare(subject, [ast.Eq()], [wanted])
        case ast.MatchSingleton(singleton):
            return ast.Compare(subject, [ast.Is()], [ast.Constant(singleton)])
        case ast.MatchOr(patterns):
            return ast.BoolOp(ast.Or(), [_test(x, subject, scope) for x in patterns])
        case ast.MatchAs(None, capture):
            return _binding(capture, subject) if capture else ast.Constant(True)
    # Python matches a structure, and gives what it has captured.
    named = (getattr(x, "name", None) or getattr(x, "rest", None) for x in ast.walk(pattern))
    captures = sorted({*filter(None, named)})
    source = f"def _(subject):\n match subject:\n  case {ast.unparse(pattern)}:\n"
    definition = ast.parse(f"{source}   return True, {', '.join(captures)}").body[0]
    make, operands, _ = evaluator(definition, scope)  # type: ignore[arg-type]
    if operands or "subject" in ast.unparse(pattern):
        raise Unsupported("has a variable in a pattern")
    found = scope.name(scope.code.move(scope.code.constant(0)))
    call = ast.Call(scope.name(Constant(make())), [subject], [])
    items = (ast.Subscript(found, ast.Constant(i + 1), ast.Load()) for i in range(len(captures)))
    matched = ast.NamedExpr(ast.Name(found.id, ast.Store()), call)
    return ast.BoolOp(ast.And(), [matched, *map(_binding, captures, items)])
