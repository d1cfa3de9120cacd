"""The questions that a rule may ask of a decision.

A feature is cut into columns of plain values: itself, and the items, fields and members of a
tuple, a dataclass or a set, and the counts and the sum of a hand.
Each column has the Python expression that reads it.
"""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from itertools import islice
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symgame.analysis.positions import named_arguments
from symgame.analysis.thumb.writing import Condition, Writer, plain
from symgame.distributions.outcomes import in_order
from symgame.errors import RulesError
from symgame.models.model import arguments_of, layers
from symgame.numbers.reading import show
from symgame.rules.strategies import Decision

_DEPTH, _PARTS = 3, 24  # how far a feature is taken apart
_GROUPED = 7  # the most categories of which any set may be asked for
ABSENT = object()


class Feature(NamedTuple):
    """A value at each decision, which `code` reads wherever the `guards` hold."""

    name: str
    code: str
    guards: tuple[str, ...]
    values: Sequence[Any]

    def part(self, form: str, read: Callable[[Any], Any], guard: str = "") -> Feature:
        """Return a part, such as `{}[0]`. Where `read` finds none, the `guard` must fail."""
        values = [x if x is ABSENT else read(x) for x in self.values]
        is_partial = any(
            x is not y for x, y in zip(values, self.values, strict=True) if x is ABSENT
        )
        guards = (*self.guards, guard.format(self.code)) if is_partial else self.guards
        return Feature(form.format(self.name), form.format(self.code), guards, values)

    def field(self, name: str) -> Feature:
        """Return an attribute."""
        guard = f"hasattr({{}}, {name!r})"
        return self.part(f"{{}}.{name}", lambda x: getattr(x, name, ABSENT), guard)


class FeatureColumn(NamedTuple):
    """Test `t` asks for a `codes` of at least `t` if `is_ordered`, and else for one in `sets[t]`.

    Code 0 stands for every other value, and passes no test.
    """

    codes: NDArray[Any]
    count: int  # type: ignore[assignment]
    condition: Callable[[int], Condition]
    is_ordered: bool = False
    sets: NDArray[Any] | None = None  # by default, each code alone

    @property
    def tests(self) -> range:
        """The numbers of the tests."""
        return range(1, self.count if self.sets is None else len(self.sets))

    def passes(self, test: int, codes: NDArray[Any]) -> NDArray[Any]:
        """Tell which codes pass a test."""
        if self.sets is not None:
            return self.sets[test][codes]  # type: ignore[no-any-return]
        return codes >= test if self.is_ordered else codes == test


def read_features(features: Any) -> dict[str, Any] | None:
    """Return `{name: argument name or function}`, or `None` for the default."""
    if features is None:
        return None
    if isinstance(features, str) or not isinstance(features, Iterable):
        features = [features]
    if not isinstance(features, Mapping):
        listed = sorted(features, key=str) if isinstance(features, set | frozenset) else features
        features = {}
        for index, each in enumerate(listed, 1):
            name = each if isinstance(each, str) else getattr(each, "__name__", "<")
            features[f"feature_{index}" if "<" in name or name in features else name] = each
    for name, each in features.items():
        if not isinstance(name, str) or not (isinstance(each, str) or callable(each)):
            raise RulesError(
                f"{show(each if isinstance(name, str) else name)} cannot be a feature or its name.",
                "List names of arguments, or map names to functions of a decision, as in "
                "features={'lead': lambda d: d.state.me - d.state.you}.",
            )
    return dict(features)


def named_features(
    wanted: Mapping[str, str] | None, decisions: Sequence[Decision]
) -> Iterator[Feature]:
    """Yield arguments by their names, which may be dotted; by default all, and what was seen."""
    states = Feature("state", "decision.state", (), [d.state for d in decisions])
    seen = Feature("seen", "decision.seen", (), [d.seen for d in decisions])
    samples = {getattr(layers(x)[1], "_rule", None): x for x in states.values}.values()
    known = dict.fromkeys(name for state in samples for name in named_arguments(state))
    if wanted is None:
        yield seen
    for name, dotted in (wanted or {x: x for x in known if wanted is None}).items():
        found, path = states, dotted.strip().split(".")
        is_known = all(map(str.isidentifier, path))
        if path[0] == "seen" and "seen" not in known:
            found, path = seen, path[1:]
        elif path[0] == "state" and not arguments_of(layers(decisions[0].state)[1]):
            path[:1] = ["inner"] * len(layers(decisions[0].state)[0])  # a hand-built graph's node
        elif path[0] not in known and ".".join(path[:2]) not in known:
            is_known = False
        for attribute in path if is_known else ():
            found = found.field(attribute)
        if not is_known or (wanted and all(x is ABSENT for x in found.values)):
            raise RulesError(
                f"There is no feature {show(dotted)}: no decision has that argument.",
                f"Use {', '.join([*known, 'seen'])}, or map a name to a function of a decision.",
            )
        yield found._replace(name=plain(name))


def columns_of(
    feature: Feature, rows: int, writer: Writer, depth: int = 0
) -> Iterator[FeatureColumn]:
    """Yield the columns that vary. Values past `rows` show only what the code must cope with."""
    try:
        distinct = dict.fromkeys(feature.values)
    except TypeError as error:
        raise RulesError(
            f"The feature {feature.name} has a value that can change: {error}.",
            "Use a tuple for a list, and a frozenset for a set.",
        ) from None
    if len(distinct) < 2:
        return
    present = [x for x in distinct if x is not ABSENT]
    if any(x != x for x in present):
        raise RulesError(f"The feature {feature.name} is nan at some decision.")
    numbers = [x for x in present if isinstance(x, Real)]
    if all(isinstance(x, bool | Enum) for x in numbers):
        numbers = []
    others = [x for x in present if not (numbers and isinstance(x, Real))]
    if depth < _DEPTH and others:
        for part in _parts(feature, others, writer):
            yield from columns_of(part, rows, writer, depth + 1)

    def codes(values: list[Any]) -> tuple[NDArray[Any], int]:
        code = dict.fromkeys(distinct, 0) | {x: i for i, x in enumerate(values, 1)}
        return np.fromiter(map(code.get, islice(feature.values, rows)), np.int32), len(values) + 1

    name, code, guards, _ = feature
    if numbers:
        numbers.sort()
        guarded = (*guards, f"isinstance({code}, Real)") if others else guards
        yield FeatureColumn(
            *codes(numbers), lambda t: writer.at_least(name, code, guarded, numbers[t - 1]), True
        )
    if others:
        others = (
            [True] if len(others) == len(distinct) == 2 and True in others else in_order(others)
        )
        sets = None
        if 2 < len(others) <= _GROUPED and not isinstance(others[0], tuple | frozenset):
            masks = sorted(range(0, 2 << len(others), 2), key=int.bit_count)
            sets = np.array(
                [[mask >> i & 1 for i in range(len(others) + 1)] for mask in masks], bool
            )

        def condition(test: int) -> Condition:
            chosen = [test] if sets is None else np.flatnonzero(sets[test]).tolist()
            return writer.one_of(name, code, guards, [others[i - 1] for i in chosen], present)

        yield FeatureColumn(*codes(others), condition, False, sets)


def _parts(whole: Feature, values: list[Any], writer: Writer) -> Iterator[Feature]:
    """Yield the fields, or else the items, the length and the members, of some values."""
    records = {type(x): x for x in values}.values()
    fields = [f.name for x in records if dataclasses.is_dataclass(x) for f in dataclasses.fields(x)]
    fields += [name for x in records for name in getattr(x, "_fields", ())]
    yield from map(whole.field, dict.fromkeys(fields))
    for kind in () if fields else (tuple, frozenset):
        if not (found := [x for x in values if isinstance(x, kind)]):
            continue
        guard = f"isinstance({{}}, {kind.__name__})"
        some = whole.part("{}", lambda x, k=kind: x if isinstance(x, k) else ABSENT, guard)  # type: ignore[misc]
        members = in_order(dict.fromkeys(item for x in found for item in x))
        is_seen, longest = whole.code == "decision.seen", max(map(len, found))
        is_hand = kind is tuple and longest > 1 and _are_alike(members)
        if is_hand:
            yield from _summaries(some, found, members, writer)
        has_places = kind is tuple and (is_seen or not is_hand or _order_matters(found, members))
        for i in range(min(longest, _PARTS) if has_places else 0):
            item = lambda x, i=i: x[i] if len(x) > i else ABSENT  # noqa: E731
            yield some.part(f"{{}}[{i}]", item, f"len({{}}) > {i}")
        yield some.part("len({})", len)
        for member in members if len(members) <= _PARTS and not is_seen else ():
            name, code = writer.member(member, whole.name, whole.code, members)
            has = [x if x is ABSENT else member in x for x in some.values]
            yield Feature(name, code, some.guards, has)
        for end in (max, min) if is_hand and all(map(_is_number, members)) else ():
            extreme = lambda x, end=end: end(x) if x else ABSENT  # noqa: E731
            yield some.part(f"{end.__name__}({{}})", extreme, "len({}) > 0")


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool | Enum)


def _are_alike(items: list[Any]) -> bool:
    return all(map(_is_number, items)) or len(set(map(type, items))) == 1


def _order_matters(tuples: list[Any], members: list[Any]) -> bool:
    """Tell whether an item's place may say something. In a sorted hand it does not."""
    if len({pair for x in tuples for pair in enumerate(x)}) == len(members):
        return True  # each place has items of its own
    if all(map(_is_number, members)):
        return not any(all(list(x) == sorted(x)[::way] for x in tuples) for way in (1, -1))
    if len(members) > _PARTS or not isinstance(members[0], str | bool | Enum):
        return True  # counts would not say all that there is to say
    return len({frozenset(Counter(x).items()) for x in tuples}) < len(tuples)


def _summaries(
    hand: Feature, tuples: list[Any], members: list[Any], writer: Writer
) -> Iterator[Feature]:
    """Yield the count of each face that can repeat, and the sum of numbers."""
    faces = members if len(members) <= _PARTS else []
    if len(faces) == 2 and len(set(map(len, tuples))) == 1:  # one count tells the other
        faces = [next(filter(None, faces), faces[0])]
    for face in faces:
        if any(x.count(face) > 1 for x in tuples):
            name, code = writer.count(face, hand.name, hand.code, members)
            counts = [x if x is ABSENT else x.count(face) for x in hand.values]
            yield Feature(name, code, hand.guards, counts)
    if all(map(_is_number, members)):
        yield hand.part("sum({})", sum)
