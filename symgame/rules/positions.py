"""Positions, and the linear expressions of them that rules return."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any, NoReturn, TypeAlias

from symgame.errors import RulesError
from symgame.numbers.lookalikes import loosely, number_types, typed
from symgame.numbers.progressions import Progression
from symgame.numbers.reading import (
    Number,
    as_number,
    is_infinite,
    is_symbolic,
    show,
    whole,
)
from symgame.rules.payoffs import (
    is_per_player,
    read_amount,
    read_payoffs,
    turns_of,
)
from symgame.runtime.frames import current, refuse, users_frame

# The reward `a` and the factor `b` of `a + b * position`.
AffineMap: TypeAlias = tuple[Number, Number]
IDENTITY: AffineMap = (0, 1)

_new = object.__new__


class Open(Enum):
    """Marks a setting that a call leaves out."""

    OPEN = "open"


OPEN = Open.OPEN


class Rule:
    """What `@game` knows about one function.

    cloudpickle copies the rules of a notebook. The copy equals the original, so their positions
    are interchangeable, but it runs its own code, with the globals that it was sent with.
    """

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        parameters: tuple[str, ...],
        defaults: dict[str, Any],
        endless: Number,
        players: int | None = None,
    ) -> None:
        self.name = name
        self.function = function
        self.parameters = parameters
        self.defaults = defaults  # of every setting; OPEN where there is none
        self.all_open = (OPEN,) * len(defaults)
        self.endless = endless
        self.players = players
        # The name that the user's module holds, which is how pickle finds the rule.
        self.decorated: Any = None
        self._identity: bytes = uuid.uuid4().bytes

    @cached_property
    def function(self) -> Callable[..., Any]:
        """The undecorated function, which an unpickled rule finds once it is needed."""
        return self.decorated.__wrapped__  # type: ignore[no-any-return]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rule) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __reduce__(self) -> tuple[Any, ...]:
        state = dict(vars(self))
        if self.decorated is not None:
            state.pop("function", None)  # its name now belongs to `decorated`
        return _restore_rule, (state,)

    def fill(self, settings: tuple[Any, ...], inherited: Mapping[str, Any]) -> tuple[Any, ...]:
        """Return `settings` with the open ones inherited, or else at their defaults."""
        pairs = zip(self.defaults.items(), settings, strict=True)
        return typed(tuple(inherited.get(*pair) if x is OPEN else x for pair, x in pairs))

    def at_start(self, settings: tuple[Any, ...]) -> dict[str, Any]:
        """Return settings by name, filled as at the start of a game, which inherits nothing."""
        return dict(zip(self.defaults, self.fill(settings, {}), strict=True))


def _restore_rule(state: dict[str, Any]) -> Rule:
    """Return the rule of a function that came by name, or else make one for its copy."""
    rule: Rule | None = getattr(state["decorated"], "_rule", None)
    if rule is None:
        rule = _new(Rule)
        vars(rule).update(state)
    return rule


def _refuse(what: str, advice: str) -> Callable[..., NoReturn]:
    def method(self: object, *_: object) -> NoReturn:
        refuse(RulesError(f"{show(self)} has no value yet, so it cannot be {what}.", advice))

    return method


BY_ARITHMETIC = (
    "Say it with arithmetic and Python's own max and min: for a win or a loss, `not x` is 1 - x, "
    "`any` is max and `all` is min, as in max(1 - wins(n - k) for k in moves). To tell calls "
    "apart, choose or roll a name for each. A recursion that needs the values themselves is one "
    "for functools.cache."
)
AS_A_WHOLE = (
    "A call stands for one number, or with @game(players=n) for a whole tuple of them: add to "
    "that as in {0: 1} + f(...), and turn it with next_player(f(...))."
)
NEEDS_PLAYERS = (
    "For a payoff to each of n players, write @game(players=n). If these are outcomes, "
    "use roll to pick one."
)


class Expression:
    """A position, or a sum, `max` or `min` of some: what rules return when play goes on.

    >>> from symgame.games import pig
    >>> isinstance(1 - pig(), Expression)
    True
    """

    __slots__ = ()
    __iter__ = None  # or else `__getitem__` would make it look like a sequence
    __array_ufunc__ = None  # numpy scalars leave the arithmetic to us

    def _parts(self) -> tuple[AffineMap, Position]:
        raise NotImplementedError

    def _operands(self) -> Iterable[Any]:
        """Return what it is made of: a call's arguments, or else its terms or options."""
        return (self._parts()[1],)

    def _players(self) -> int | None:
        """Return the `players=` of its first call; compiled rules' calls have the frame's."""
        first: Any = self
        while not isinstance(first, Position):
            first = next(x for x in first._operands() if isinstance(x, Expression))
        return first._rule.players or current.get().players

    def _is_same(self, other: object) -> bool:
        """Tell whether another is written alike, and so is sure to have the same value."""
        return self is other

    def _digest(self) -> int:
        return id(self)

    def __eq__(self, other: object) -> bool:
        if self._is_same(other):
            return True
        if (frame := current.get()).interner is not None and users_frame():
            is_value = isinstance(other, Expression) or as_number(other) is not None
            # A dict compares two of its keys if their hashes happen to be equal.
            if is_value and not (self in frame.hashed and hash(self) == hash(other)):
                problem = (
                    f"{show(self)} has no value yet, so it cannot be tested with ==, != or in."
                )
                refuse(RulesError(problem, BY_ARITHMETIC))
        return NotImplemented

    def __hash__(self) -> int:
        if (frame := current.get()).interner is not None and (caller := users_frame()):
            frame.hashed[self] = caller.f_code, caller.f_lasti
        return self._digest()

    def _apply(self, reward: Number, factor: Number) -> Expression:
        (a, b), position = self._parts()
        a, b = _times(factor, a) + reward if a else reward, factor * b
        if type(a) is not int or type(b) is not int:
            a, b = read_amount(a), read_amount(b)
            b = 0 if is_infinite(a) else b  # no finite value can change it
        return position if a == 0 and b == 1 else Affine((a, b), position)

    def _operand(self, other: object, is_factor: bool = False) -> Number:
        if type(other) is int:
            return other
        if isinstance(other, Expression):
            raise RulesError(
                f"{show(self)} and {show(other)} cannot be multiplied or divided: "
                "calls may be added, and multiplied only by numbers.",
                "Keep the running product in the state, or let the second game begin where the "
                "first ends. For independent games, solve each and combine the values.",
            )
        if type(other) is Progression:  # only where play goes is being traced
            return other.as_weight() if is_factor else 0
        number = as_number(other)
        if number is None and not is_factor and is_per_player(other):
            if players := self._players():
                return read_payoffs(other, players)
            raise RulesError(f"{show(self)} cannot be combined with {show(other)}.", NEEDS_PLAYERS)
        if number is None or (is_factor and is_infinite(number)):
            raise RulesError(
                f"{show(self)} cannot be combined with {show(other)}.",
                "Use roll to pick one outcome of it."
                if isinstance(other, Mapping)
                else "A reward is a number, and a factor is a finite number.",
            )
        return number

    def __add__(self, other: object) -> Expression:
        if isinstance(other, Expression):
            return Linear(0, (1, self), (1, other))
        return self._apply(self._operand(other), 1)

    def __sub__(self, other: object) -> Expression:
        if isinstance(other, Expression):
            return Linear(0, (1, self), (-1, other))
        return self._apply(-1 * self._operand(other), 1)

    def __rsub__(self, other: object) -> Expression:
        return self._apply(self._operand(other), -1)

    def __mul__(self, other: object) -> Expression:
        return self._apply(0, self._operand(other, is_factor=True))

    def __truediv__(self, other: object) -> Expression:
        divisor = self._operand(other, is_factor=True)
        if isinstance(other, float) and abs(divisor) == 1:  # the factor may be just short of 1
            return self * (1 / other)
        return self._apply(0, whole(Fraction(1) / divisor))

    def __neg__(self) -> Expression:
        return self._apply(0, -1)

    def __pos__(self) -> Expression:
        return self

    __radd__ = __add__
    __rmul__ = __mul__
    __lt__ = __le__ = __gt__ = __ge__ = _refuse(
        "compared",
        "Return Python's own max or min of the calls themselves, with no key, from the rules or "
        "from a plain function that they call (not a method). Or let a player pick with choose.",
    )
    __bool__ = _refuse(
        "true or false", f"Branch on the result of roll, flip or choose. {BY_ARITHMETIC}"
    )
    __pow__ = __rpow__ = __rtruediv__ = __floordiv__ = __mod__ = __abs__ = __round__ = _refuse(
        "used in this way",
        "Rules return a number, a + b * position, or a sum, max or min of those.",
    )
    __rmod__ = __rfloordiv__ = __pow__
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = _refuse(
        "used with &, | or ^", BY_ARITHMETIC
    )
    __getitem__ = _refuse(
        "indexed",
        f"{AS_A_WHOLE} Read the best move from solution.best(...).",
    )


class Position(Expression):
    """A call of a `@game` function, not yet run: a game that starts there.

    >>> from symgame.games import pig
    >>> position = pig(3, 0, pot=4)
    >>> position, position.pot, position.goal
    (pig(me=3, you=0, pot=4), 4, 100)
    >>> 1 - position
    1 - pig(me=3, you=0, pot=4)
    """

    __slots__ = ("_rule", "_settings", "_state")

    def __init__(self, rule: Rule, state: tuple[Any, ...], settings: tuple[Any, ...]) -> None:
        self._rule = rule
        self._state = state
        self._settings = settings

    def _parts(self) -> tuple[AffineMap, Position]:
        return IDENTITY, self

    # `3 + f(...)` and `1 - f(...)` are on most paths of most games, so they take a shortcut.
    def __add__(self, other: object) -> Expression:
        if type(other) is not int:
            return super().__add__(other)
        if not other:
            return self
        made = _new(Affine)
        made._link, made._position = (other, 1), self
        return made

    def __rsub__(self, other: object) -> Expression:
        if type(other) is not int:
            return super().__rsub__(other)
        made = _new(Affine)
        made._link, made._position = (other, -1), self
        return made

    __radd__ = __add__

    def _arguments(self) -> dict[str, Any]:
        """Return the state, then the settings that are not open."""
        rule = self._rule
        pairs = zip((*rule.parameters, *rule.defaults), self._state + self._settings, strict=True)
        return {name: value for name, value in pairs if value is not OPEN}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in Position.__slots__:
            raise AttributeError(name)
        rule = self._rule
        if name in rule.parameters:
            return self._state[rule.parameters.index(name)]
        if name not in rule.defaults:
            raise AttributeError(f"{self} has no argument {name!r}", name=name, obj=self)
        value = self._arguments().get(name, rule.defaults[name])
        if value is OPEN:
            raise AttributeError(f"{self} leaves {name} open, and it has no default")
        return value

    def __dir__(self) -> list[str]:
        return [*self._rule.parameters, *self._rule.defaults]

    def _operands(self) -> Iterable[Any]:
        return (*self._state, *self._settings)

    def _is_same(self, other: object) -> bool:
        return (
            isinstance(other, Position)
            and (self._rule is other._rule or self._rule == other._rule)
            and self._state == other._state
            and self._settings == other._settings
            and (self is other or not _tells_types() or self._types() == other._types())
        )

    def _types(self) -> tuple[str, ...]:
        return tuple(map(number_types, self._operands()))

    def _digest(self) -> int:
        return hash((self._rule.name, self._state, self._settings))

    def _loosely(self) -> tuple[Any, ...]:
        arguments = typed((*self._state, *self._settings))
        return self._rule.name, loosely(arguments), getattr(arguments, "classes", None)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={show(value)}" for name, value in self._arguments().items())
        return f"{self._rule.name}({arguments})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._rule, self._state, self._settings)


def _tells_types() -> bool:
    """Tell whether rules are running to which `f(True)` and `f(1)` are two calls."""
    return (interner := current.get().interner) is not None and interner.tells_types


class FloatPosition(Position):
    """A position with an argument that was given as a float."""

    __slots__ = ()


class Affine(Expression):
    """`a + b * position`."""

    __slots__ = ("_link", "_position")

    def __init__(self, affine: AffineMap, position: Position) -> None:
        self._link = affine
        self._position = position

    def _parts(self) -> tuple[AffineMap, Position]:
        return self._link, self._position

    def _is_same(self, other: object) -> bool:
        return isinstance(other, Affine) and self._parts() == other._parts()

    def _digest(self) -> int:
        return hash(self._parts())

    def __repr__(self) -> str:
        return _linear_text(self._link[0], [(self._link[1], repr(self._position))])


class Compound(Expression):
    """An expression that is more than `a + b * position`. It is kept as it was written."""

    __slots__ = ()

    def _parts(self) -> tuple[AffineMap, Position]:
        return IDENTITY, Position(VALUE_OF, (self,), ())

    def _apply(self, reward: Number, factor: Number) -> Expression:
        return Linear(reward, (factor, self))

    def _text(self, depth: int) -> str:
        """Return the expression as text, in which what is nested past `depth` is left out."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._text(3)


# The rules of a game that starts at a compound expression. Their call is no step.
VALUE_OF = Rule("value_of", lambda expression: expression, ("expression",), {}, 0)
VALUE_OF._identity = b"value_of"


class Linear(Compound):
    """A constant plus one or two `(coefficient, expression)` terms."""

    __slots__ = ("_constant", "_terms")

    def __init__(self, constant: Number, *terms: tuple[Number, Expression]) -> None:
        self._constant, self._terms = constant, terms

    def _operands(self) -> Iterable[Any]:
        return (term for _, term in self._terms)

    def _is_same(self, other: object) -> bool:
        return self is other or (isinstance(other, Linear) and collect(self) == collect(other))

    def _digest(self) -> int:
        return hash(frozenset(collect(self)[1].items()))

    def _text(self, depth: int) -> str:
        constant, terms, _ = collect(self)
        shown = [
            (factor, x._text(depth) if isinstance(x, Compound) else repr(x))
            for x, factor in islice(terms.items(), 8)
        ]
        return _linear_text(constant, shown + [(1, "...")] * (len(terms) > 8))


def collect(expression: Expression) -> tuple[Number, dict[Expression, Number], bool]:
    """Multiply an expression out, as far as its calls, `max`es and `min`s.

    Return the constant, the coefficients that are not 0, and whether it adds several of those.
    A part that is used twice is read once: it passes on its coefficient after all its users have.
    """
    users: dict[int, int] = {}
    atoms: dict[Expression, Number] = {}  # filled from left to right, which orders the terms
    pending, count = [expression], 0
    while pending:
        part = pending.pop()
        users[id(part)] = users.get(id(part), 0) + 1
        if type(part) is not Linear:
            (_, factor), atom = (IDENTITY, part) if isinstance(part, Compound) else part._parts()
            atoms[atom], count = 0, count + (factor != 0)
        elif users[id(part)] == 1:
            pending += [term for factor, term in reversed(part._terms) if factor != 0]
        else:
            count += 1
    constant: Number = 0
    scales: dict[int, Number] = {id(expression): 1}
    pending = [expression]
    while pending:
        scale = scales[id(part := pending.pop())]
        if type(part) is not Linear:
            (reward, factor), atom = (
                (IDENTITY, part) if isinstance(part, Compound) else part._parts()
            )
            atoms[atom] = _add_product(atoms[atom], scale, factor)
        else:
            reward = part._constant
            for factor, term in part._terms:
                if factor != 0:
                    scales[id(term)] = _add_product(scales.get(id(term), 0), scale, factor)
                    users[id(term)] -= 1
                    if not users[id(term)]:
                        pending.append(term)
        if reward != 0:
            constant = _add_product(constant, scale, reward)
    return constant, {atom: x for atom, x in atoms.items() if x != 0}, count > 1


def _times(factor: Number, amount: Number) -> Number:
    """Multiply; sympy would leave `p * oo` as it is, not knowing that a chance is above 0."""
    if type(amount) is not int and is_infinite(amount) and is_symbolic(factor):
        return -amount if factor.could_extract_minus_sign() and factor.is_Mul else amount
    return factor * amount


def _add_product(total: Number, first: Number, second: Number) -> Number:
    product = first if second == 1 and type(second) is int else _times(first, second)
    total = total + product if total else product
    return total if type(total) is int else read_amount(total)


def _linear_text(constant: Number, terms: list[tuple[Number, str]]) -> str:
    text = show(constant) if constant != 0 or not terms else ""
    turned = (
        (scale, f"next_player({term}{f', {steps}' * (steps > 1)})" if steps else term)
        for factor, term in terms
        for scale, steps in turns_of(factor) or [(0, 0)]
    )
    for factor, term in turned:
        negative = show(factor).startswith("-") and " " not in show(factor)
        size = show(-factor if negative else factor)
        if size != "1":
            term = f"({size}) * {term}" if " " in size else f"{size} * {term}"
        sign = "-" if negative else "+"
        text = f"{text} {sign} {term}" if text else f"-{term}" if negative else term
    return text
