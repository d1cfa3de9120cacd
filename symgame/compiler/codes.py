"""Turning Python's values into the virtual machine's codes, and back.

Values share a code only if no rule could tell them apart, short of asking for their identity. So
types count, and order does too. A list, dict or set is a snapshot, and Python gets a new copy.

The order of a set depends on how it was made, which no code could tell. So a `set` has none, and
may be used only where that cannot be seen; and each `frozenset` object has a code of its own.
"""

from __future__ import annotations

import dataclasses
import enum
from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, reduce
from operator import and_
from typing import Any

import sympy

from symgame.compiler import returns
from symgame.compiler.source import Unsupported
from symgame.compiler.vetting import SCALARS, Vetting, is_generated
from symgame.compiler.vm import layout as L
from symgame.compiler.vm.memory import Memory
from symgame.distributions.distribution import Distribution
from symgame.numbers.floats import ExactFloat
from symgame.numbers.frozen import FrozenList
from symgame.numbers.lookalikes import typed
from symgame.numbers.reading import canonical
from symgame.rules.positions import Compound, Expression

_SMALL = L.LARGEST // 2
_MOST_BITS, _MOST_CHARACTERS, _MOST_ITEMS = 4096, 900, 2**21  # replay watches what may be swelling
_KEPT_TUPLES = 100_000
_BUILT_IN = {tuple: L.TUPLE, list: L.LIST, dict: L.DICT, Counter: L.COUNTER}
_USABLE = L.KNOWN | L.SETTLED | L.ORDERED
_CALL = L.FROZEN | L.KNOWN | L.ORDERED


@cache
def fields_of(kind: Any) -> tuple[str, ...] | None:
    """Return the fields of a class whose instances are no more than those, and equal by those."""
    if issubclass(kind, tuple):
        return getattr(kind, "_fields", None)
    owner: Any = next(base for base in kind.__mro__ if "__eq__" in vars(base))
    if not dataclasses.is_dataclass(owner) or issubclass(kind, enum.Enum) or not kind.__hash__:
        return None
    fields = dataclasses.fields(kind)
    is_plain = all(x.compare and x.hash is None for x in fields) and is_generated(owner.__eq__)
    is_frozen = vars(owner)["__dataclass_params__"].frozen and kind.__hash__ is not object.__hash__
    is_whole = fields == dataclasses.fields(owner)
    return tuple(x.name for x in fields) if is_plain and is_frozen and is_whole else None


class Codes:
    """The values that one machine has met."""

    def __init__(self, memory: Memory, vetting: Vetting) -> None:
        self._memory, self._vetting = memory, vetting
        self._objects: dict[int, Any] = {}  # of the codes that need no copy
        self._by_identity: dict[int, int] = {}
        self._tuples: dict[tuple[int, ...], int] = {}  # which saves asking the machine
        self._by_key: dict[Hashable, int] = {}
        self._equals: dict[Hashable, int] = {}  # the `SAME` of atoms and of frozen sets
        self._frozen_sets: dict[Hashable, int] = {}  # the first of those that are one argument
        self._kinds: dict[Hashable, int] = dict(_BUILT_IN.items())
        self._types: dict[int, type] = {kind: type_ for type_, kind in _BUILT_IN.items()}
        self._classes: dict[Hashable, int] = {None: 0}  # even, whereas a `SHAPE` is odd
        self._is_lenient = self._is_query = False
        self.frozen_sets = 0  # that have codes
        self.shared: dict[int, Any] = {}  # the containers that the rules hold as constants
        self.copied: list[int] = []  # the codes of the containers that `decode` has made
        for truth in (False, True):
            self._atom(truth, L.INHERITED | (L.TRUTHY if truth else L.FALSY), 2 * truth)
        self._atom(object(), 0)  # `UNBOUND`
        calls = [self._atom(returns.placeholder(n), _CALL) for n in range(L.MAX_CALLS)]
        memory.vm[L.FIRST_CALL] = calls[0]
        for code in calls:
            self._by_key[returns.key_of(self._objects[code], self.encode)] = code

    def word(self, code: int, index: int) -> int:
        """Return a word of a record."""
        return self._memory.views[L.HEAP][(code >> 1) + index]  # type: ignore[no-any-return]

    def flags(self, code: int) -> int:
        """Return the flags that containers inherit from a value."""
        return self.word(code, L.FLAGS) & L.INHERITED if code & 1 else L.INHERITED

    def has_classes(self, codes: Sequence[int]) -> bool:
        """Tell whether any of some values holds a named tuple or an enum: see `L.CLASSES`."""
        heap = self._memory.views[L.HEAP]
        for code in codes:  # noqa: SIM110 (`any` is slower)
            if code & 1 and heap[(code >> 1) + L.FLAGS] >= L.CLASSES:
                return True
        return False

    def kind(self, type_: type) -> int:
        """Return the kind of a built-in container or of a record."""
        if type_ not in self._kinds:
            self._vetting.admit(type_)
            form = L.TUPLE if issubclass(type_, tuple) else L.DATACLASS
            self._kinds[type_] = L.FORMS * len(self._kinds) + form
            self._types[self._kinds[type_]] = type_
        return self._kinds[type_]

    def _same(self, code: int) -> int:
        return self.word(code, L.SAME) if code & 1 else code

    def _keep(self, code: int, value: Any) -> int:
        if code not in self._objects:
            self._objects[code], self._by_identity[id(value)] = value, code
        return code

    def _atom(self, value: Any, flags: int, same: int | None = None) -> int:
        code = self._memory.ask(L.MAKE, L.ATOM, [2 * len(self._objects)])
        heap = self._memory.views[L.HEAP]
        heap[(code >> 1) + L.FLAGS] = flags + self._classes_of(value)
        heap[(code >> 1) + L.SAME] = code if same is None else same
        return self._keep(code, value)

    def _classes_of(self, value: Any) -> int:
        classes = getattr(typed((value,)), "classes", None)
        return L.CLASSES * self._classes.setdefault(classes, 2 * len(self._classes))

    def _make(self, kind: int, items: Sequence[int]) -> int:
        if len(items) > _MOST_ITEMS:
            raise Unsupported("makes a very long container")
        return self._memory.ask(L.MAKE, kind, items)

    def encode(self, value: Any) -> int:
        """Return a value's code."""
        type_ = type(value)
        if type_ is int and -_SMALL < value < _SMALL:
            return 2 * int(value)
        if code := self._by_identity.get(id(value)):
            return code
        if type_ is tuple:
            items = tuple(
                [2 * x if type(x) is int and 0 <= x < _SMALL else self.encode(x) for x in value]
            )
            if (code := self._tuples.get(items)) is None:
                if len(self._tuples) > _KEPT_TUPLES:
                    self._tuples.clear()
                code = self._tuples[items] = self._make(L.TUPLE, items)
            return code
        try:
            code = self._encode(value)
        except Unsupported:
            if not self._is_lenient:
                raise
            return self._atom(value, 0, self._equal(value))
        if self._vetting.is_watched(value):
            self.shared[code] = value
        return code

    def encode_any(self, value: Any, is_query: bool = False) -> int:
        """Return a code for any hashable value. It is not `KNOWN` if only replay can use it.

        For a query, that of an equal value will do.
        """
        self._is_lenient, self._is_query = True, is_query
        try:
            return self.encode(value)
        finally:
            self._is_lenient = self._is_query = False

    def _encode(self, value: Any) -> int:
        type_: Any = type(value)
        encode = self.encode
        if type_ is list:
            return self._make(L.LIST, [*map(encode, value)])
        if type_ is str:
            return self._keep(self._make(L.TEXT, [2 * ord(x) for x in value]), value)
        if type_ is dict or type_ is Counter:
            return self._make(self.kind(type_), [encode(x) for pair in value.items() for x in pair])
        if type_ is set:
            return self._make(L.SET, sorted(map(encode, value)))
        if type_ is frozenset:
            return self._encode_frozen_set(value)
        if (fields := fields_of(type_)) is not None:
            items = value if isinstance(value, tuple) else (getattr(value, x) for x in fields)
            return self._make(self.kind(type_), [*map(encode, items)])
        key = self._key(value)
        if key not in self._by_key:
            self._by_key[key] = self._new_atom(value)
        return self._by_key[key]

    def _key(self, value: Any) -> Any:
        type_: Any = type(value)
        if isinstance(value, Expression) and not self._is_lenient:
            return returns.key_of(value, self.encode)
        if isinstance(value, Distribution) and (value._pool or value._gaps):
            self._vetting.admit(value)  # it is more than its list, which may not even be made
            return None, id(value)
        if type_ is Distribution and value._complete is None:
            weights = value._weights
            return type_, value._total, *map(self.encode, (*weights, *weights.values()))
        if type_ is FrozenList:
            return type_, *map(self.encode, value)
        if isinstance(value, SCALARS) and not isinstance(value, enum.Enum):
            if isinstance(value, int | Fraction):
                is_long = max(abs(value.numerator), value.denominator).bit_length() > _MOST_BITS
                if not is_long and not hasattr(value, "__dict__"):
                    face = repr(value._face()) if type(value) is ExactFloat else None
                    return type_, value.numerator, value.denominator, face
            else:
                is_long = isinstance(value, str | bytes) and len(value) > _MOST_CHARACTERS
            if is_long or value != value:
                raise Unsupported("makes a very long value, or nan")
            self._vetting.admit(value)
            # Text tells 0.0 from -0.0, and range(0) from range(1, 1).
            text = sympy.srepr(value) if isinstance(value, sympy.Basic) else repr(value)
            return type_, value, text, *getattr(value, "__dict__", {}).items()
        is_constant = self._vetting.is_admitted(value) and not self._vetting.is_watched(value)
        if not (is_constant or value is None or isinstance(value, enum.Enum | type)):
            raise Unsupported(f"makes a {type_.__name__}, which cannot be kept in a table")
        if isinstance(value, tuple):
            raise Unsupported(f"uses {type_.__name__}, a kind of tuple")
        self._vetting.admit(value)
        return None, id(value)

    def _new_atom(self, value: Any) -> int:
        if isinstance(value, Expression):
            return self._atom(value, _CALL | L.COMPOUND * isinstance(value, Compound))
        flags, same = _USABLE, None
        with suppress(TypeError):  # some formulas have no truth, and some constants no hash
            flags |= 0 if isinstance(value, Distribution) else L.TRUTHY if value else L.FALSY
        with suppress(TypeError):
            same = self._equal(value)
            flags |= L.FROZEN
            if value is None or type(value) in (str, int):
                flags |= L.PLAIN
            if flags & L.PLAIN or type(value) is Fraction or isinstance(value, enum.Enum):
                flags |= L.COMPARABLE
            if (
                not isinstance(value, SCALARS)
                or isinstance(value, enum.Enum)
                or (type(value) in (str, int, Fraction) and canonical(value) is value)
            ):
                flags |= L.CANONICAL
        return self._atom(value, flags, same)

    def _equal(self, value: Any) -> int:
        """Return the `SAME` of an atom that is about to be made."""
        digest = hash(value)
        plain: Any = None
        with suppress(TypeError, ValueError, ArithmeticError):
            plain = tuple(value) if isinstance(value, tuple | FrozenList) else plain
            plain = frozenset(value) if isinstance(value, frozenset) else plain
            plain = str.__str__(value) if isinstance(value, str) else plain
            if plain is None and not isinstance(value, str | bytes):
                plain = int(value) if -_SMALL < int(value) < _SMALL else None
        if plain is not None and type(plain) is not type(value):  # noqa: SIM102
            if hash(plain) == digest and plain == value:
                return self._same(self.encode(plain))
        next_code = 2 * (self._memory.vm[L.HEAP + L.USED] + L.HEADER) + 1
        # Rules may not compare distributions, and `==` cannot tell that this is not them.
        is_listed = type(value) is Distribution and not (value._pool or value._gaps)
        key = frozenset(value._chances().items()) if is_listed else value
        # All the hands of one size and one set of cards hash alike, whatever the deck.
        pool = value._pool if type(value) is Distribution else None
        return self._equals.setdefault((key is value, pool and pool.proportions(), key), next_code)

    def _encode_frozen_set(self, value: frozenset[Any]) -> int:
        items = [*map(self.encode, value)]
        members = frozenset(map(self._same, items))
        classes = self._classes_of(value)
        if self._is_query and (members, classes) in self._frozen_sets:
            return self._frozen_sets[members, classes]
        self.frozen_sets += 1
        code = self._make(L.FORMS * self.frozen_sets + L.FROZEN_SET, items)
        heap, flags = self._memory.views[L.HEAP], reduce(and_, map(self.flags, items), L.INHERITED)
        others = self.word(code, L.FLAGS) % L.CLASSES & ~L.INHERITED
        heap[(code >> 1) + L.FLAGS] = classes + others + (flags & ~L.CANONICAL)
        self._frozen_sets.setdefault((members, classes), code)
        heap[(code >> 1) + L.SAME] = self._equals.setdefault(members, code)
        return self._keep(code, value)

    def decode(self, code: int) -> Any:
        """Return a value that has some code."""
        if not code & 1:
            return code >> 1
        if code in self._objects:
            return self._objects[code]
        heap, start = self._memory.views[L.HEAP], code >> 1
        kind, is_frozen = heap[start + L.KIND], heap[start + L.FLAGS] & L.FROZEN
        form = kind % L.FORMS
        if form == L.BOX:
            return heap[start] >> 1
        if form == L.ATOM:
            raise Unsupported("looks at an unknown in a container")
        if not is_frozen:
            self.copied.append(code)
        items = [*map(self.decode, heap[start : start + heap[start + L.LENGTH]])]
        if form == L.TEXT:
            return self._objects[self._keep(code, "".join(map(chr, items)))]
        if form == L.LIST or form == L.SET:
            return items if form == L.LIST else set(items)
        type_: Any = self._types[kind]
        if form == L.DICT:
            return type_(dict(zip(items[::2], items[1::2], strict=True)))
        if form == L.TUPLE:
            value = tuple.__new__(type_, items)
        else:
            value = object.__new__(type_)
            for name, item in zip(fields_of(type_) or (), items, strict=True):
                object.__setattr__(value, name, item)
        if is_frozen and len(self._objects) < 2**20:
            self._keep(code, value)
        return value
