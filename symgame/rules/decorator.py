"""`@game`: a call of the function gives a position instead of running it."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, overload

from symgame.errors import RulesError, TooLargeError
from symgame.numbers.counts import read_whole
from symgame.numbers.frozen import freeze
from symgame.numbers.lookalikes import how_to_freeze, typed
from symgame.numbers.reading import canonical, find_floats, read_number, show
from symgame.rules.payoffs import MAX_PLAYERS, read_payoffs
from symgame.rules.positions import OPEN, FloatPosition, Position, Rule
from symgame.runtime import frames

Parameters = ParamSpec("Parameters")


@overload
def game(
    function: Callable[Parameters, object], /, *, endless: object = 0, players: int | None = None
) -> Callable[Parameters, Position]: ...
@overload
def game(
    *, endless: object = 0, players: int | None = None
) -> Callable[[Callable[Parameters, object]], Callable[Parameters, Position]]: ...
def game(
    function: Callable[..., Any] | None = None,
    /,
    *,
    endless: object = 0,
    players: int | None = None,
) -> Any:
    """Turn a recursive function into the rules of a game.

    Ordinary parameters are the state, and keyword-only ones are settings, which calls inside
    the rules inherit. The function must be pure. It returns a number, or `a + b * position`.
    `endless` is what it returns when play never ends. With `players`, each payoff and reward is a
    tuple with a number for each player, or `{player: number}`.

    >>> from symgame import die, roll, solve
    >>> @game
    ... def rolls_until(*, face=6):
    ...     return 1 if roll(die(6)) == face else 1 + rolls_until()
    >>> solve(rolls_until()).value
    6
    """
    if function is None:
        return functools.partial(game, endless=endless, players=players)
    if hasattr(function, "cache_info"):  # a `@cache` left in place would repeat the first roll
        function = function.__wrapped__  # type: ignore[attr-defined]
    rule, signature = _read_rule(function, endless, players)
    call = rule.decorated = functools.wraps(function)(_generate_call(rule, signature))
    call._rule = rule  # type: ignore[attr-defined]
    return call


def _read_rule(
    function: Callable[..., Any], endless: object, players: int | None
) -> tuple[Rule, inspect.Signature]:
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
            defaults[parameter.name] = freeze(parameter.default)
    if players is None:
        worth = read_number(endless, "For endless without players=, a number")
    else:
        players = read_whole(players, "players", 1, MAX_PLAYERS)
        worth = read_payoffs(endless, players)
    return Rule(name, function, tuple(parameters), defaults, worth, players), signature


# Rules call each other millions of times, and only Python itself binds arguments fast enough.
_CALL = """
def call({parameters}):
    if {shortcut}:
        __position = __new(__Position)
        __position._rule = __rule
        __position._state = ({state})
        __position._settings = __all_open
        return __position
    return __place(__rule, ({state}), __all_open if {all_open} else ({settings}))
"""


def _generate_call(rule: Rule, signature: inspect.Signature) -> Any:
    """Return a function with the parameters of the rules that makes their positions."""
    all_open = [f"{name} is __OPEN" for name in rule.defaults]
    shortcut = [f"__type({name}) is __int" for name in rule.parameters] + all_open
    if rule.defaults:
        shortcut.append("__frames.current.get().settings is None")
    source = _CALL.format(
        parameters=", ".join([*rule.parameters, *["*"] * bool(rule.defaults), *rule.defaults]),
        shortcut=" and ".join(shortcut) or True,
        state="".join(f"{name}, " for name in rule.parameters),
        all_open=" and ".join(all_open) or True,
        settings="".join(f"{name}, " for name in rule.defaults),
    )
    known = {"type": type, "int": int, "new": object.__new__, "Position": Position, "OPEN": OPEN}
    known |= {"frames": frames, "place": _place, "rule": rule, "all_open": rule.all_open}
    names: dict[str, Any] = {f"__{name}": value for name, value in known.items()}
    exec(source, names)  # the source holds nothing but the names of parameters
    given = (signature.parameters[name].default for name in rule.parameters)
    call = names.pop("call")
    call.__defaults__ = tuple(canonical(x) for x in given if x is not inspect.Parameter.empty)
    call.__kwdefaults__ = dict.fromkeys(rule.defaults, OPEN)
    return call


def _place(rule: Rule, state: tuple[Any, ...], settings: tuple[Any, ...]) -> Position:
    inherited = frames.current.get().settings
    if inherited is not None:
        settings = rule.fill(settings, inherited)
    try:
        if _is_plain(state) and (settings is rule.all_open or _is_plain(settings)):
            return Position(rule, state, settings)
        state = canonical(state)
    except RecursionError:
        raise TooLargeError(
            f"An argument of {rule.name} keeps growing: it is a tuple nested hundreds deep.",
            "Keep in the state only what the rest of the game depends on, or use with_horizon.",
        ) from None
    if settings is not rule.all_open:
        settings = freeze(tuple(settings))
    try:
        hash((state, settings))
    except TypeError:
        raise refuse_changeable(Position(rule, state, settings)) from None
    kind = Position if next(find_floats(state + settings), None) is None else FloatPosition
    return kind(rule, typed(state), settings if settings is rule.all_open else typed(settings))


_PLAIN = frozenset([int, str, bool, type(None), type(OPEN)])


def _is_plain(values: Iterable[Any]) -> bool:
    """Tell whether some values are hashable, and canonical as they are."""
    for value in values:
        kind = type(value)
        if kind not in _PLAIN:
            if kind is not tuple and kind is not frozenset:
                return False
            is_flat = len(value) > 16 and _PLAIN.issuperset(map(type, value))  # quicker, if long
            if not is_flat and not _is_plain(value):
                return False
    return True


def refuse_changeable(position: Position) -> RulesError:
    """Return the error for a position that cannot be hashed."""
    advice = how_to_freeze((*position._state, *position._settings))
    return RulesError(f"{position} has an argument that can change.", advice)
