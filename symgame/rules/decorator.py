"""`@game`: a call of the function gives a position instead of running it."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeAlias, overload

from symgame.errors import RulesError
from symgame.rules.frames import current
from symgame.rules.positions import OPEN, NoisyPosition, Position, Rule
from symgame.values.numbers import canonical, find_noise, read_number, show

Rules: TypeAlias = Callable[..., Position]


@overload
def game(function: Callable[..., Any], /, *, endless: object = 0) -> Rules: ...
@overload
def game(*, endless: object = 0) -> Callable[[Callable[..., Any]], Rules]: ...
def game(function: Callable[..., Any] | None = None, /, *, endless: object = 0) -> Any:
    """Turn a recursive function into the rules of a game.

    Ordinary parameters are the state, and keyword-only ones are settings, which calls inside
    the rules inherit. The function must be pure. It returns a number, or `a + b * position`.
    `endless` is what it returns when play never ends.

    >>> from symgame import die, roll, solve
    >>> @game
    ... def rolls_until(*, face=6):
    ...     return 1 if roll(die(6)) == face else 1 + rolls_until()
    >>> solve(rolls_until()).value
    6
    """
    if function is None:
        return functools.partial(game, endless=endless)
    rule, signature = _read_rule(function, endless)
    defaults = tuple(
        canonical(parameter.default)
        for parameter in signature.parameters.values()
        if parameter.name in rule.parameters and parameter.default is not parameter.empty
    )
    size = len(rule.parameters)
    required = size - len(defaults)

    @functools.wraps(function)
    def call(*state: Any, **named: Any) -> Position:
        if named or not required <= len(state) <= size:
            return _place(rule, *_bind(rule, defaults, state, named))
        return _place(rule, state + defaults[len(state) - required :], rule.all_open)

    rule.decorated = call
    call._rule = rule  # type: ignore[attr-defined]
    return call


def _read_rule(function: Callable[..., Any], endless: object) -> tuple[Rule, inspect.Signature]:
    if not callable(function):
        raise RulesError(
            f"@game takes a function, not {show(function)}.", "Write @game or @game(endless=x)."
        )
    name = getattr(function, "__name__", type(function).__name__)
    signature = inspect.signature(function)
    parameters, defaults = [], {}
    for parameter in signature.parameters.values():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise RulesError(
                f"{name} takes {parameter}, but every argument of a position needs a name.",
                "Name each parameter, or pass several values as one tuple.",
            )
        if parameter.kind is not parameter.KEYWORD_ONLY:
            parameters.append(parameter.name)
        elif parameter.default is parameter.empty:
            defaults[parameter.name] = OPEN
        else:
            defaults[parameter.name] = canonical(parameter.default)
    worth = read_number(endless, "For endless, a number")
    return Rule(name, function, tuple(parameters), defaults, worth), signature


def _bind(
    rule: Rule, defaults: tuple[Any, ...], given: tuple[Any, ...], named: dict[str, Any]
) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Sort a call's arguments into state and settings; `Signature.bind` is too slow for this."""
    size = len(rule.parameters)
    if len(given) > size:
        settings = f"; settings go by name: {', '.join(rule.defaults)}" if rule.defaults else ""
        raise TypeError(f"{rule.name}() takes {size} positional arguments{settings}")
    state = list(given)
    for place in range(len(given), size):
        name = rule.parameters[place]
        if name in named:
            state.append(named.pop(name))
        elif place >= size - len(defaults):
            state.append(defaults[place - size])
        else:
            raise TypeError(f"{rule.name}() is missing the argument {name!r}")
    chosen = rule.all_open
    if named:
        chosen = tuple([named.pop(name, OPEN) for name in rule.defaults])
    for name in named:
        problem = "two values for" if name in rule.parameters else "an unexpected argument"
        raise TypeError(f"{rule.name}() got {problem} {name!r}")
    return tuple(state), chosen


def _place(rule: Rule, state: tuple[Any, ...], settings: tuple[Any, ...]) -> Position:
    inherited = current.frame.settings
    if inherited is not None:
        settings = rule.fill(settings, inherited)
    elif settings is rule.all_open:
        for value in state:
            if type(value) is not int:
                break
        else:
            return Position(rule, state, settings)
    state = canonical(state)
    if settings is not rule.all_open:
        settings = canonical(settings)
    try:
        hash((state, settings))
    except TypeError:
        raise refuse_changeable(Position(rule, state, settings)) from None
    noisy = find_noise(state + settings) is not None
    return (NoisyPosition if noisy else Position)(rule, state, settings)


def refuse_changeable(position: Position) -> RulesError:
    """Return the error for a position that cannot be hashed."""
    return RulesError(
        f"{position} has an argument that can change.",
        "Use a tuple for a list, a frozenset for a set, and a tuple of pairs for a dict.",
    )
