"""What `Solution.rule_of_thumb` returns: a small decision tree that is a strategy."""

from __future__ import annotations

import math
import re
import threading
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symgame.analysis.cards import Question, ask_about
from symgame.analysis.mistakes import decision_at, judged_player
from symgame.analysis.thumb.features import Feature, columns_of, named_features, read_features
from symgame.analysis.thumb.pricing import Pricer
from symgame.analysis.thumb.search import Action, Search
from symgame.analysis.thumb.trees import Split, Tree, passing
from symgame.analysis.thumb.writing import Condition, Writer, plain
from symgame.errors import EndlessPlayError, RulesError, SymbolicError, SymgameError
from symgame.methods.pickling import Picklable
from symgame.methods.result import Result
from symgame.models.purity import evenly_spaced
from symgame.numbers.counts import read_whole
from symgame.numbers.reading import is_infinite, show, to_sympy
from symgame.rules.specs import CHOICE, WITH_SUMS
from symgame.rules.strategies import Decision, Strategy
from symgame.runtime.memory import sparing_collector
from symgame.runtime.viewable import Viewable
from symgame.tables.table import Table

_AUDITS = 500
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
    result: Result, best: Callable[[], Strategy], features: Any, size: Any, where: Any, player: Any
) -> RuleOfThumb:
    """Return the best tree found. `best` gives the strategy that decides outside `where`."""
    size, wanted = read_whole(size, "size", 1), read_features(features)
    _check(result, where)
    game, player, writer = result.game, judged_player(result, player), Writer()
    pricer = Pricer(result, player)

    def answers(question: Question, role: str) -> list[Any]:
        try:
            pairs = zip(decisions, nodes, strict=True)
            return [ask_about(d, question, game.model.settings(game.nodes[n])) for d, n in pairs]
        except Exception as error:
            error.add_note(f"In {role}.")
            raise

    with sparing_collector():
        nodes = (pricer.nodes % len(game)).tolist()
        decisions = [decision_at(game, node, player) for node in nodes]
        # The rule may be asked to play for both, so its code must cope with all positions.
        is_other = (game.kind == CHOICE) & ~np.isin(np.arange(len(game), dtype=np.int64), nodes)
        others = [decision_at(game, node, 1 - player) for node in np.flatnonzero(is_other).tolist()]
        if where is not None:
            others = [d for d in others if _may_accept(where, d)]
            kept = np.flatnonzero(list(map(bool, answers(where, "where")))).tolist()
            nodes, decisions = [nodes[i] for i in kept], [decisions[i] for i in kept]
            pricer.decide(pricer.nodes[kept])
        if not decisions:
            raise RulesError(
                f"Player {player} has no decision{' that where accepts' * bool(where)}, "
                "so there is no rule to find.",
                "decisions() lists those of the game.",
            )
        named = wanted and {name: x for name, x in wanted.items() if isinstance(x, str)}
        accepts = where and writer.call(where, "where")
        read = list(named_features(named, decisions + others))
        read += [
            Feature(plain(name), writer.call(x, name), (), answers(x, f"the feature {name!r}"))
            for name, x in (wanted or {}).items()
            if callable(x)
        ]
        columns = [column for x in read for column in columns_of(x, len(nodes), writer)]
    search, losses = Search(pricer, columns), []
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
            return _leaf(search.actions[tree], search.offers_at(rows), known, writer)
        condition, yes = (
            columns[tree.test[0]].condition(tree.test[1]),
            passing(tree.test, columns, rows),
        )
        return _Branch(condition, written(tree.yes, rows[yes]), written(tree.no, rows[~yes]))

    known = list(dict.fromkeys(move for offer in search.offers for move in offer))
    moves, branches = search.moves(tree), written(tree, np.arange(len(nodes), dtype=np.int64))
    source = _source(branches, accepts, writer.names | ({"best": best()} if where else {}))
    for row in evenly_spaced(range(len(nodes)), _AUDITS):
        decision, settings = decisions[row], game.model.settings(game.nodes[nodes[row]])
        if ask_about(decision, source, settings) != decision.options[moves[row]]:
            raise RulesError(
                f"A feature or where gave two answers at {decision}.",
                "They must depend on the decision alone: no random numbers and no counters.",
            )
    value, top = pricer.value(moves), result.lookup(0)
    loss = value - top if player else top - value
    loss = (max(loss, 0.0) if losses[-1] else 0.0) if isinstance(loss, float) else to_sympy(loss)
    curve = Table(("size", "loss"), enumerate(losses, 1), labels="size")
    return RuleOfThumb(branches, source, value, loss, curve)


def _may_accept(where: Question, decision: Decision) -> bool:
    """Tell whether `where` accepts another player's decision, which it need not be written for."""
    try:
        return bool(where(decision))
    except Exception:
        return False


def _check(result: Result, where: object) -> None:
    result.game.require_kinds("rule_of_thumb", WITH_SUMS)
    if where is not None and not callable(where):
        raise RulesError(
            f"where must be a function of a decision, not {show(where)}.",
            "Write it as in where=lambda d: 'hold' in d.options.",
        )
    if result.arithmetic.name not in ("exact", "float"):
        raise SymbolicError(
            "rule_of_thumb cannot rank rules whose values are formulas.",
            "Put fractions in for the symbols, and solve without over.",
        )
    if is_infinite(result.value(0)):
        raise SymgameError(
            "The game's value is infinite, so rule_of_thumb has no loss to measure.",
            "Discount the rewards, or cut the game off with with_horizon.",
        )


def _leaf(
    action: Action, offers: list[tuple[Any, ...]], known: list[Any], writer: Writer
) -> Condition:
    action = action.named(offers)
    words, items = list(map(plain, action.moves)), [writer.move(x, known) for x in action.moves]
    if not words or not all(any(move in offer for move in action.moves) for offer in offers):
        words.append("the last option" if action.last else "the first option")
        items.append(f"decision.options[{action.last}]")
    return Condition(", or failing that ".join(words), f"wanted = [{', '.join(items)}]")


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
