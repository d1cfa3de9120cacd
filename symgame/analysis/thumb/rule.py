"""What `Solution.rule_of_thumb` returns: a small decision tree that is a strategy."""

from __future__ import annotations

import math
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symgame.analysis.cards import Query
from symgame.analysis.mistakes import decision_at
from symgame.analysis.thumb.computed import ComputedMove, named_move, read_moves, top_ups
from symgame.analysis.thumb.decisions import OwnDecisions
from symgame.analysis.thumb.features import (
    Feature,
    FeatureColumn,
    columns_of,
    named_features,
    read_features,
)
from symgame.analysis.thumb.pricing import Pricer
from symgame.analysis.thumb.search import Action, TreeSearch
from symgame.analysis.thumb.trees import Split, Test, Tree, passing
from symgame.analysis.thumb.writing import FAILING_THAT, Condition, Writer, plain
from symgame.errors import EndlessPlayError
from symgame.methods.pickling import Picklable
from symgame.methods.result import Result
from symgame.numbers.counts import read_whole
from symgame.rules.specs import CHOICE
from symgame.rules.strategies import Decision, Strategy
from symgame.runtime.memory import sparing_collector
from symgame.runtime.viewable import Viewable
from symgame.tables.table import Table

_IMPORTS = {"Fraction": "fractions", "Real": "numbers"}


class _Branch(NamedTuple):
    condition: Condition
    yes: _Branch | Condition
    no: _Branch | Condition


class Source(str):
    """The text of a Python function. Calling it runs that text, with the names that it needs."""

    names: dict[str, Any]

    @cached_property
    def _function(self) -> Strategy:
        exec(compile(self, "<rule of thumb>", "exec"), scope := dict(self.names))
        return scope["rule_of_thumb"]  # type: ignore[no-any-return]

    def __call__(self, decision: Decision) -> Any:
        return self._function(decision)

    def __getstate__(self) -> dict[str, Any]:
        return {"names": self.names}


class RuleOfThumb(Picklable, Viewable):
    """A strategy with `size` leaves. It prints as if/else text, and plays by running `source`.

    `value` is what `evaluate` gives it against best play, and `loss` is how much worse that is for
    its player. `losses` has, in floats, the loss of the best rule found for each size.
    """

    def __init__(
        self, tree: _Branch | Condition, source: Source, value: Any, loss: Any, losses: Table
    ) -> None:
        self._tree, self.lock = tree, threading.RLock()
        self.source, self.value, self.loss, self.losses = source, value, loss, losses
        self._is_partial = "best" in source.names
        self.size = len(list(self._cases(tree)))

    def __call__(self, decision: Decision) -> Any:
        return self.source(decision)

    def __repr__(self) -> str:
        return "\n".join(_lines(self._tree, 0))

    def _cases(self, tree: _Branch | Condition, *passed: str) -> Iterator[tuple[str, str]]:
        """Yield conditions and moves, of which the first that fits is the one to follow."""
        if isinstance(tree, _Branch):
            yield from self._cases(tree.yes, *passed, tree.condition.text)
            yield from self._cases(tree.no, *passed)
        else:
            yield " and ".join(passed), tree.text


def _lines(tree: _Branch | Condition, form: int, indent: str = "") -> Iterator[str]:
    """Yield a tree as if/else: in words if `form` is 0, and as code if it is 1."""
    word = "if"
    while isinstance(tree, _Branch):
        yield f"{indent}{word} {tree.condition[form]}:"
        yield from _lines(tree.yes, form, indent + "    ")
        tree, word = tree.no, "elif"
    yield indent + tree[form] if word == "if" else f"{indent}else:\n{indent}    {tree[form]}"


def find_rule(
    result: Result,
    best: Callable[[], Strategy],
    features: Any,
    size: Any,
    where: Any,
    player: Any,
    own_moves: object,
) -> RuleOfThumb:
    """Return the best tree found. `best` gives the strategy that decides outside `where`."""
    size, wanted = read_whole(size, "size", 1), read_features(features)
    named_moves = read_moves(own_moves)
    own, writer = OwnDecisions(result, player, where, "rule_of_thumb"), Writer()
    game, pricer = result.game, own.pricer

    def answers(query: Query, role: str) -> list[Any]:
        try:
            return own.ask(query)
        except Exception as error:
            error.add_note(f"In {role}.")
            raise

    with sparing_collector():
        # The rule may be asked to play for both, so its code must cope with all positions.
        nodes = np.setdiff1d(np.flatnonzero(game.kind == CHOICE), pricer.nodes % len(game))
        others = [decision_at(game, node, 1 - own.player) for node in nodes.tolist()]
        if where is not None:
            others = [d for d in others if _may_accept(where, d)]
            own.keep(answers(where, "where"))
        if not (decisions := own.decisions):
            raise own.no_decision("rule")
        named = wanted and {name: x for name, x in wanted.items() if isinstance(x, str)}
        accepts = where and writer.call(where, "where")
        read = list(named_features(named, decisions + others))
        read += [
            Feature(plain(name), writer.call(x, name), (), answers(x, f"the feature {name!r}"))
            for name, x in (wanted or {}).items()
            if callable(x)
        ]
        columns = [column for x in read for column in columns_of(x, len(decisions), writer)]
        computed = [
            named_move(
                name,
                writer.call(x, re.sub(r"\W+", "_", name)),
                answers(x, f"the move {name!r}"),
                decisions,
            )
            for name, x in (named_moves or {}).items()
        ]
        if named_moves is None:
            computed += top_ups(pricer, named_features(None, decisions + others), writer)
    search, losses = TreeSearch(pricer, columns, computed), []
    with game.options.bar("growing a rule", size, "leaves") as bar:
        for tree in search.trees(size, len(read) == 1 or len(columns) == 1):
            losses.append(search.price(tree).loss)
            bar.advance()
    if search.price(tree).penalty == math.inf:
        raise EndlessPlayError(
            f"Every rule found with size={size} lets play go on for ever, at no clear worth.",
            "Allow more leaves or other features, or say what that is worth with endless=.",
        )

    def written(tree: Tree, rows: NDArray[Any]) -> _Branch | Condition:
        if not isinstance(tree, Split):
            return _leaf(search.actions[tree], pricer, rows, computed, writer)
        if isinstance(inner := tree.yes, Split) and _is_stricter(inner.test, tree.test, columns):
            # Two thresholds of one number read better in a row than one inside the other.
            return written(Split(inner.test, inner.yes, tree._replace(yes=inner.no)), rows)
        condition = columns[tree.test[0]].condition(tree.test[1])
        yes = passing(tree.test, columns, rows)
        return _Branch(condition, written(tree.yes, rows[yes]), written(tree.no, rows[~yes]))

    branches = written(tree, np.arange(len(decisions), dtype=np.int64))
    source = _source(branches, accepts, writer.names | ({"best": best()} if where else {}))
    value, loss = own.worth(source, search.moves(tree), search.price(tree), "A feature, a move")
    curve = Table(("size", "loss"), enumerate(losses, 1), labels="size")
    return RuleOfThumb(branches, source, value, loss, curve)


def _is_stricter(test: Test, other: Test, columns: Sequence[FeatureColumn]) -> bool:
    return test[0] == other[0] and columns[test[0]].is_ordered and test[1] > other[1]


def _may_accept(where: Query, decision: Decision) -> bool:
    """Tell whether `where` accepts another player's decision, which it need not be written for."""
    try:
        return bool(where(decision))
    except Exception:
        return False


def _leaf(
    action: Action,
    pricer: Pricer,
    rows: NDArray[Any],
    computed: Sequence[ComputedMove],
    writer: Writer,
) -> Condition:
    """Return an action, less whatever it never comes to at some rows."""
    tried = []
    if action.computed is not None:
        move = computed[action.computed]
        if (is_made := move.indices[rows] >= 0).any():
            tried, rows = [move.written], rows[~is_made]
    met = (pricer.offers[i] for i in np.unique(pricer.offer[rows]).tolist())
    if (offers := [offer for offer in met if len(offer) > 1]) or not tried:
        action, known = action.named(offers), dict.fromkeys(pricer.labels)
        tried += [Condition(plain(x), writer.move(x, known)) for x in action.moves]
        if not action.moves or not all(set(action.moves) & set(offer) for offer in offers):
            which = "last" if action.last else "first"
            tried.append(Condition(f"the {which} option", f"decision.options[{action.last}]"))
    words, items = zip(*tried, strict=True)
    return Condition(FAILING_THAT.join(words), f"wanted = [{', '.join(items)}]")


def _source(tree: _Branch | Condition, accepts: str | None, names: dict[str, Any]) -> Source:
    lines = ["def rule_of_thumb(decision):"]
    lines += [f"    if not {accepts}:", "        return best(decision)"] * bool(accepts)
    lines += _lines(tree, 1, "    ")
    lines += ["    wanted = [move for move in wanted if move in decision.options]"]
    text = "\n".join([*lines, "    return (wanted or decision.options)[0]\n"])
    used = set(re.findall(r"\w+", text))
    names = {name: thing for name, thing in names.items() if name in used}
    head = [f"    from {module} import {name}" for name, module in _IMPORTS.items() if name in used]
    head += [f"    # Needs the names: {', '.join(names)}."] * bool(names)
    source = Source(text.replace(lines[0], "\n".join([lines[0], *head]), 1))
    source.names = names
    return source
