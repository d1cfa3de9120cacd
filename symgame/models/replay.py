"""Rules as a model: each edge is found by running the function again up to that point.

A position is the node `(phase, state)`. A later roll, choice or payoff of the same call is
`(phase, state, seen, spec)`. An inner part of a returned sum, `max` or `min` has its index as a
fifth item, and one more label in `seen`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any, TypeAlias

from symgame.errors import RulesError, SymbolicError, SymgameError, TooLargeError
from symgame.models.chance import forget_chances, recheck_chances
from symgame.models.model import Edges, Model, Unfolded, arguments_of, refuse_context, some_edges
from symgame.models.phases import Phase, Phases, RulesNode
from symgame.models.purity import (
    Guard,
    changed_rules,
    drawing,
    impure,
    is_pure,
    refuse_cached_helpers,
)
from symgame.models.routes import narrate
from symgame.models.written import Written
from symgame.numbers.counts import FOR_ANY_N
from symgame.numbers.lookalikes import compared_by_identity
from symgame.numbers.reading import (
    as_number,
    is_symbolic,
    show,
)
from symgame.rules.comparing import check_keys
from symgame.rules.identity import (
    refuse_identity_tests,
    tests_identity,
    watching_identity_tests,
)
from symgame.rules.offers import SpecInterner
from symgame.rules.payoffs import is_per_player
from symgame.rules.positions import (
    AS_A_WHOLE,
    IDENTITY,
    NEEDS_PLAYERS,
    VALUE_OF,
    Affine,
    AffineMap,
    Compound,
    Expression,
    Position,
    Rule,
)
from symgame.rules.specs import NodeSpec
from symgame.runtime.frames import Asked, Frame, current

MAX_ASKS = 1_000
_NOTHING_SEEN = ((),)
_KEPT_EXPRESSIONS = 50_000
_MOST_UNFOLDED = 2_000  # nodes at once, since rules that have changed may have endless calls
_COUNTING = r"(?=.*\b(Symbol|Add|Mul|Pow)\b).*(an integer|non-int|indices)|symbols to int"
_UNPACKS_A_CALL = re.compile(r"^'(\w*Position|Affine|Linear)' object is not iterable")
_DOING = {"chose": "choosing", "revealed": "revealing"}

# A node, the paths to run from its position, and the lists that get each path's last edge.
_Task: TypeAlias = tuple[RulesNode, Iterable[tuple[Any, ...]], list[AffineMap], list[RulesNode]]


def _misused_symbol(error: TypeError, state: Any) -> SymbolicError | None:
    """Return the error for rules that Python stopped from comparing or counting with a symbol."""
    text = str(error)
    symbols = {name: x for name, x in arguments_of(state).items() if is_symbolic(x)}
    if "truth value of Relational" in text:
        verb, text = "compare", text.partition(": ")[2]
        symbols = {name: x for name, x in symbols.items() if str(x) in re.findall(r"\w+", text)}
    elif re.search(_COUNTING, text) or (symbols and "Rational instances" in text):
        verb = "count with"
    else:
        return None
    culprits = "".join(f" The argument {name} is the symbol {x}." for name, x in symbols.items())
    return SymbolicError(
        f"The rules {verb} a symbol: {text}.{culprits}",
        "Symbols may stand in probabilities, payoffs, rewards and discounts; "
        f"give anything that the rules {verb} a number. {FOR_ANY_N}",
    )


class RulesModel(Model[RulesNode]):
    """The game that starts at a position, or at an expression of one."""

    def __init__(self, start: Expression, exact: bool) -> None:
        self.exact = exact
        self._guard = Guard(start, drawing)
        self._snapshot = self._guard.snapshot
        for function in self._snapshot.functions:
            refuse_identity_tests(function)
        self.tests_identity = any(tests_identity(x.__code__) for x in self._snapshot.functions)
        recheck_chances()
        self.players = start._players()
        affine, position = start._parts()
        self.phases = phases = Phases(position, exact, self.players, self._snapshot)
        # The edges of each part of a returned expression, by phase, state and what was seen.
        self._written: dict[tuple[Any, ...], list[Edges]] = {}
        self._first: dict[RulesNode, RulesNode] = {}
        self._uncached: set[tuple[int, int]] = set()
        self.start = phases.node(position, None)
        if isinstance(start, Affine):
            # The expression is a position of its own, whose rules just return it.
            expression = Affine(affine, self.state(self.start))
            opening = Rule("start", lambda expression: expression, ("expression",), {}, 0)
            self._opening = Phase(opening, (), phases.start_settings, phases.interner(0))
            self.start = (self._opening, (expression,))

    _opening: Phase | None = None
    has_inner_choices = False  # among the expressions that have been returned so far

    def spec(self, node: RulesNode) -> NodeSpec:
        if len(node) > 2:
            return node[3]  # type: ignore[no-any-return]
        target = self._replay(node, _NOTHING_SEEN)[1][0]
        # Rules that mark what they have visited answer alike on every run but the very first.
        if node is self.start and self._first.setdefault(node, target) != target:
            self.audit(node, ())
            raise impure(self, node)
        return target[3] if len(target) == 4 else node[0].interner.go_on  # type: ignore[no-any-return]

    def expand(
        self, node: RulesNode, spec: NodeSpec, move_ids: Sequence[int] | None = None
    ) -> Edges[RulesNode]:
        if spec.written:
            return self._operands(node, move_ids)
        labels = spec.labels
        paths = zip(labels if move_ids is None else map(labels.__getitem__, move_ids))
        if len(node) == 2:
            return self._replay(node, _NOTHING_SEEN if spec is node[0].interner.go_on else paths)
        seen = node[2]
        if len(seen) >= MAX_ASKS:
            raise TooLargeError(
                f"{self.state(node)} rolls and chooses more than {MAX_ASKS:,} times in one call.",
                "Write a loop such as `while flip():` as recursion, with a second @game function "
                "if need be. with_horizon then cuts off a game that has no end.",
            )
        return self._replay(node, map(seen.__add__, paths))

    def unfold(self, positions: Sequence[RulesNode]) -> Unfolded:
        """Run the rules once for each complete path, and not also up to each node on it."""
        found: Unfolded = {}
        tasks: list[_Task] = [(position, _NOTHING_SEEN, [], []) for position in positions]
        self._run(tasks, found)
        for position, _, affines, targets in tasks[: len(positions)]:
            if len(targets[0]) != 4:
                found[position] = position[0].interner.go_on, affines, targets
            elif not (spec := targets[0][3]).labels:
                found[position] = spec, (), ()
            elif position not in found:
                found[position] = spec, *self.expand(position, spec)
        return found

    def _replay(self, node: RulesNode, paths: Iterable[tuple[Any, ...]]) -> Edges[RulesNode]:
        """Run the node's position along each path, up to its next roll, choice or return."""
        task: _Task = node, paths, [], []
        self._run([task])
        return task[2:]

    def _run(self, tasks: list[_Task], found: Unfolded | None = None) -> None:
        """Do the tasks. With `found`, runs go on past new nodes, which get tasks for the rest."""
        if self._guard.is_sealed and any(x[0][0].rule in self._snapshot.rules for x in tasks):
            self._guard.unless_changed(changed_rules, self._run_rules, tasks, found)
        else:
            self._run_rules(tasks, found)

    def _run_rules(self, tasks: list[_Task], found: Unfolded | None) -> None:
        frame = Frame(None, None, self.players)
        phase: Any = None
        ahead: list[NodeSpec] | None = None
        path: tuple[Any, ...] = ()
        token = current.set(frame)
        try:
            for task in tasks:  # which may grow meanwhile
                node, paths, affines, targets = task
                if node[0] is not phase:
                    phase = node[0]
                    run, rule, hand_in = phase.run, phase.rule, phase.hand_in
                    frame.interner = phase.interner
                    all_open = None if self.phases.tells_types else rule.all_open
                if found is not None:
                    has_room = hand_in is None and len(found) < _MOST_UNFOLDED
                    frame.ahead = ahead = [] if has_room else None
                state = node[1]
                arguments = hand_in(state) if hand_in else state
                for path in paths:
                    frame.script = script = iter(hand_in(path) if hand_in else path)
                    frame.extremes = 0
                    try:
                        result = run(*arguments)
                    except Asked as stop:
                        result = None
                        refuse_cached_helpers(stop.__traceback__, self._uncached)
                    except Exception:
                        if frame.asked is None:
                            raise
                    finally:
                        if ahead:
                            for spec in ahead:
                                child = (phase, state, path, spec)
                                affines.append(IDENTITY)
                                targets.append(child)
                                node, affines, targets = child if path else node, [], []
                                found[node] = spec, affines, targets  # type: ignore[index]
                                onward = product(*zip(path), spec.labels)
                                path = next(onward)
                                tasks.append((node, onward, affines, targets))
                    if frame.refusal is not None:
                        raise frame.refusal
                    if frame.hashed:
                        check_keys(frame, result)
                    affine = IDENTITY
                    if frame.asked is not None:
                        target: RulesNode = (phase, state, path, frame.asked)
                        frame.asked = None
                    else:
                        for _ in script:
                            raise impure(self, node)
                        if type(result) is Affine and result._link[1] != 0:
                            affine, result = result._link, result._position
                            is_whole = type(affine[0]) is int and type(affine[1]) is int
                            if not is_whole or self.players:
                                affine = phase.interner.affine(affine)
                        if type(result) is Position and result._rule is rule:
                            open_ = result._settings is all_open
                            target = (
                                (phase, result._state) if open_ else self.phases.node(result, phase)
                            )
                        elif type(result) is int:
                            target = (phase, state, path, phase.interner.end(result))
                        elif isinstance(result, Position):
                            target = self.phases.node(result, phase)
                        elif isinstance(result, Compound):
                            affine, target = self._write((phase, state, path), result)
                        else:
                            target = (phase, state, path, self._end(result, node, path))
                    affines.append(affine)
                    targets.append(target)
                    if ahead:
                        ahead.clear()
                        node, _, affines, targets = task
        except Exception as error:
            current.set(Frame())
            self._blame(error, node, path)
            raise
        finally:
            current.reset(token)

    def _write(self, call: tuple[Any, ...], expression: Compound) -> tuple[AffineMap, RulesNode]:
        """Return the edge to the expression that a call returns, and keep its parts' edges."""
        phase, state, path = call
        written = Written(expression, phase.interner)
        self.has_inner_choices |= written.has_inner_choices
        affine = phase.interner.affine(written.affine)
        if isinstance(written.top, Position):
            return affine, self.phases.node(written.top, phase)
        first = written.parts[0]
        is_whole = not first.spec.inner
        nodes: list[RulesNode] = [
            (phase, state, (*path, written.label(index)), part.spec, index)
            for index, part in enumerate(written.parts)
        ]
        if len(self._written) >= _KEPT_EXPRESSIONS:
            self._written.clear()
        self._written[call] = [
            (
                affines,
                [nodes[to] if isinstance(to, int) else self.phases.node(to, phase) for to in out],
            )
            for _, affines, out in written.parts
        ]
        return affine, (*call, first.spec) if is_whole else nodes[0]

    def _operands(self, node: RulesNode, move_ids: Sequence[int] | None) -> Edges[RulesNode]:
        """Return the edges of a sum, a `max` or a `min`."""
        path, index = (node[2][:-1], node[4]) if len(node) == 5 else (self.seen(node), 0)
        call = node[0], node[1], path
        if call not in self._written:
            self._replay(node[:2], [path])
        if index >= len(self._written.get(call, ())):
            raise impure(self, node)
        return some_edges(self._written[call][index], move_ids)

    def seal(self) -> None:
        self._guard.seal()

    def put_back(self) -> None:
        if not self._guard.is_sealed:
            self._snapshot.put_back()
            self.forget()

    def forget(self) -> None:
        forget_chances()
        self._first.clear()
        self.phases.bind()
        self._written.clear()

    def _end(self, result: object, node: RulesNode, path: tuple[Any, ...]) -> NodeSpec:
        interner: SpecInterner = node[0].interner
        payoff = result._link[0] if type(result) is Affine else as_number(result)
        if payoff is not None:
            return interner.end(payoff)
        if self.players and is_per_player(result):
            return interner.end(result)
        advice = "Return a number, a + b * position, or a sum, max or min of those."
        if self.players:
            advice = f"Return {self.players} numbers, {{player: number}}, or a call of the rules."
        if result is None:
            advice = "Return a number or a position on every branch; a `return` may be missing."
        elif hasattr(result, "_rule"):
            advice = "Call the function, to give a position."
        elif is_per_player(result):
            advice = NEEDS_PLAYERS
        elif isinstance(result, Mapping):
            advice = "Use roll to pick one outcome of it."
        error = RulesError(
            f"{self.state(node)} returned {show(result)}{self._after(node, path)}.", advice
        )
        error.placed = True
        raise error

    def _after(self, node: RulesNode, path: tuple[Any, ...]) -> str:
        if not path:
            return ""
        spec = node[3] if len(node) > 2 else self.spec(node)
        verb, _, label = narrate(spec, path[-1]).partition(" ")
        return f" after {_DOING.get(verb, 'rolling')} {label or '()'}"

    def _blame(self, error: Exception, node: RulesNode, path: tuple[Any, ...]) -> None:
        if isinstance(error, SymgameError) and error.placed and not error.route:
            return
        place = f"In {self.state(node)}{self._after(node, path)}."
        if isinstance(error, TypeError) and (misuse := _misused_symbol(error, self.state(node))):
            misuse.place = place
            raise misuse.with_traceback(error.__traceback__) from None
        if isinstance(error, SymgameError) and not error.place and not error.route:
            error.place = place
        else:
            error.add_note(place)
            if isinstance(error, TypeError) and _UNPACKS_A_CALL.search(str(error)):
                error.add_note(AS_A_WHOLE)

    def audit(self, node: RulesNode, move_ids: Sequence[int]) -> None:
        if len(node) == 5:
            return  # it runs no code of its own

        def run() -> list[Any]:
            found = [*self._replay(node, [self.seen(node)])]
            # What the rules return is no node of its own, so edges are run too.
            return [*found, *self.expand(node, self.spec(node), move_ids)] if move_ids else found

        def keys() -> tuple[Any, ...]:
            targets = (to for part in run()[1::2] for to in part)
            return tuple(to[1] if len(to) == 2 else to[3].labels for to in targets)

        if self.tests_identity:
            with watching_identity_tests():
                run()
        if (len(node) == 2 or run()[1] == [node]) and is_pure(run):
            return
        if kind := compared_by_identity(keys(), keys()):
            raise RulesError(
                f"Instances of {kind.__name__} compare by identity, so no two are ever the same "
                "state, outcome or move.",
                f"Make {kind.__name__} a frozen dataclass: @dataclass(frozen=True).",
            )
        raise impure(self, node)

    def state(self, node: RulesNode) -> Any:
        phase = node[0]
        if phase is self._opening:
            return node[1][0]
        return Position(phase.rule, node[1], phase.values)

    def seen(self, node: RulesNode) -> tuple[Any, ...]:
        return node[2] if len(node) > 2 else ()

    def is_position(self, node: RulesNode) -> bool:
        return len(node) == 2 and node[0] is not self._opening and node[0].rule != VALUE_OF

    def position_of(self, node: RulesNode) -> RulesNode:
        return node[:2]

    def child(
        self, node: RulesNode, spec: NodeSpec, move_index: int, offers: NodeSpec
    ) -> RulesNode:
        return node[0], node[1], (*self.seen(node), spec.labels[move_index]), offers

    def settings(self, node: RulesNode) -> Mapping[str, Any]:
        return node[0].inherited  # type: ignore[no-any-return]

    def locate(
        self, game: Any, seen: Sequence[Any] = (), **context: Any
    ) -> tuple[AffineMap, RulesNode]:
        refuse_context(context)
        if not isinstance(game, Expression):
            raise RulesError(
                f"{show(game)} is not a position.",
                f"Look up a call of the rules, such as {self.state(self.start)}.",
            )
        affine, position = game._parts()
        node = self.phases.node(position, None)
        return self.phases.interner(0).affine(affine), self.follow(node, seen)
