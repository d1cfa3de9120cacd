"""The proof of a value by best replies.

Whatever strategies x and y are, the best reply to x gives at most the game's value, and the best
reply to y at least. So if both lie within some bounds, the value does, and x and y secure them.

Against a fixed strategy, a player faces a one-player game on their own views. If play cannot come
back to a subgame, that is solved here by induction, in fractions. Otherwise it is an ordinary game
with cycles, whose solution the ordinary checker must prove.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import sympy

from symgame.checking.exact import fails, is_zero
from symgame.checking.secrets.histories import Last, SubgameTree, exactly
from symgame.models.model import Edges, Model, Node, Wrapper, changes_seats
from symgame.numbers.reading import Number, as_number, is_symbolic, show
from symgame.rules.specs import CHANCE, CHOICE, END, HIGH, LOW, MAX, MIN, NATURE, NodeSpec
from symgame.rules.strategies import Decision

# For MAX and for MIN at a root: the player whose strategy they follow, or `None` to reply best.
Roles: TypeAlias = tuple[int | None, int | None]
# A root, its roles, and within its subgame a view (a choice) or a last move (a roll).
Key: TypeAlias = tuple[Node, Roles, int | Last]
# Who picks, and each edge's chance, reward, factor and target.
Row: TypeAlias = tuple[int, list[tuple[Any, Any, Any, Key]]]
# Gives the chances of a decision's moves, by index.
Ask: TypeAlias = Callable[[Decision, Node], Mapping[int, Number]]
# Solves a model, has the solution proved, and returns what gives each node's bounds.
Prove: TypeAlias = Callable[[Model], Callable[[Node], tuple[Any, Any]]]


class RootClaim(NamedTuple):
    """With these roles, the root's value lies from `low` to `high`."""

    root: Node
    roles: Roles
    low: Any
    high: Any


class SubgameChecker:
    """`limit` is on the histories of one subgame."""

    def __init__(self, model: Model, ask: Ask, prove: Prove, limit: int) -> None:
        self._model, self._ask, self._prove, self._limit = model, ask, prove, limit
        self._trees: dict[Node, SubgameTree] = {}
        self._values: dict[Key, Any] = {}

    def check(self, claims: Sequence[RootClaim], advance: Callable[[], None]) -> None:
        """Prove some claims, or raise."""
        for claim in claims:
            if (value := self._induce((claim.root, claim.roles, None))) is None:
                return self._check_cycles(claims)
            if not _holds(claim, value, value):
                raise self._refusal(claim, value)
            advance()

    def _refusal(self, claim: RootClaim, value: Any) -> Exception:
        fault = "with the strategies" if None not in claim.roles else "by a best reply"
        found = f"{float(value):.12g}" if not is_symbolic(value) else show(value)
        return fails(self._model, claim.root, f"comes to {found} {fault}, and not to its value")

    def _check_cycles(self, claims: Sequence[RootClaim]) -> None:
        for exact in dict.fromkeys([self._model.exact, True]):  # floats may be too coarse to tell
            keys = [(claim.root, claim.roles, None) for claim in claims]
            bounds = self._prove(_ReplyGame(self._model, keys, self._rows, exact))
            pairs = zip(claims, map(bounds, keys), strict=True)
            wrong = next(((c, found[0]) for c, found in pairs if not _holds(c, *found)), None)
            if wrong is None:
                return
        assert wrong is not None
        raise self._refusal(*wrong)

    def _induce(self, start: Key) -> Any:
        """Return the value of a root, or `None` if a cycle is in the way."""
        values = self._values
        path: dict[Key, Any] = {} if start in values else {start: None}
        while path:
            key = next(reversed(path))
            if path[key] is None:
                rows = self._rows(*key[:2])
                exits = [e[3] for _, edges in rows.values() for e in edges if e[3][2] is None]
                path[key] = rows, iter(exits)
            rows, pending = path[key]
            for to in pending:
                if to in path:
                    return None
                if to not in values:
                    path[to] = None
                    break
            else:
                own = {} if rows else {key: exactly(self._model.spec(key[0]).payoff)}
                for step, (owner, edges) in rows.items():
                    worths = [
                        p * (a + b * (values if to[2] is None else own)[to])
                        for p, a, b, to in edges
                    ]
                    own[step] = {NATURE: sum, HIGH: max, LOW: min}[owner](worths)  # type: ignore[operator]
                values[key] = own[key]
                del path[key]
        return values[start]

    def _rows(self, root: Node, roles: Roles) -> dict[Key, Row]:
        """Return a subgame's one-player game, each row after those that it leads to."""
        if self._model.spec(root).kind == END:
            return {}
        tree = self._trees.get(root) or SubgameTree(self._model, root, self._limit)
        if tree.has_secrets:
            self._trees[root] = tree
        free = roles.index(None) if None in roles else None
        reach = self._reach(tree, root, roles)
        edges: dict[Last, list[tuple[Any, Any, Any, Key]]] = {None: []}
        for past, weight, to in tree.leaves:
            for player in (0, 1):
                if player != free:
                    weight = weight * reach[player].get(past.lasts[player], 0)
            if weight != 0:
                key = to, (roles[1], roles[0]) if changes_seats(past.factor) else roles, None
                last = None if free is None else past.lasts[free]
                edges.setdefault(last, []).append((weight, past.reward, past.factor, key))
        rows: dict[Key, Row] = {}

        def close(last: Last) -> Any:
            mass = sum(edge[0] for edge in edges[last])
            rows[root, roles, last] = NATURE, [(w / mass, *rest) for w, *rest in edges[last]]  # type: ignore[misc]
            return mass

        choices = {} if free is None else tree.choices[free]
        for view, (options, before) in reversed(choices.items()):
            if (view, 0) in edges:  # or else the fixed strategy keeps play away from it
                moves = [(view, i) for i in range(len(options))]
                (mass,) = set(map(close, moves))
                owner = LOW if free else HIGH
                rows[root, roles, view] = owner, [(1, 0, 1, (root, roles, m)) for m in moves]
                edges.setdefault(before, []).append((mass, 0, 1, (root, roles, view)))
        close(None)
        return rows

    def _reach(self, tree: SubgameTree, root: Node, roles: Roles) -> list[dict[Last, Any]]:
        """Return the chance that a fixed player makes all their moves up to each last one.

        If both are fixed, a strategy is asked only where the two together can lead play.
        """
        reach: list[dict[Last, Any]] = [{None: 1}, {None: 1}]
        state, asked = self._model.state(root), set()
        for player, view, other in tree.meetings:
            options, before = tree.choices[player][view]
            if (role := roles[player]) is None or before not in reach[player]:
                continue
            if view in asked or (None not in roles and other not in reach[1 - player]):
                continue
            decision = Decision(state, tree.seen[view], options, role, MIN if player else MAX)
            asked.add(view)
            for move_index, p in self._ask(decision, root).items():
                reach[player][view, move_index] = reach[player][before] * exactly(p)
        return reach


def _holds(claim: RootClaim, low: Any, high: Any) -> bool:
    if is_symbolic(low) or is_symbolic(claim.low):
        return is_zero(sympy.sympify(low) - claim.low)
    return bool(claim.low <= low and high <= claim.high)


class _ReplyGame(Wrapper[Any]):
    """The rows as a model. Its start, `None`, is a choice among the claims."""

    def __init__(
        self,
        inner: Model,
        claimed: Sequence[Key],
        rows: Callable[[Node, Roles], dict[Key, Row]],
        exact: bool,
    ) -> None:
        super().__init__(inner)
        self.exact, self._rows = exact, rows
        self.start = inner.start, None, None
        self._made: dict[Any, tuple[NodeSpec, Edges]] = {}
        self._add(self.start, (HIGH, [(1, 0, 1, key) for key in claimed]), 0)

    def unwrap(self, node: Key) -> Node:
        return node[0]

    def spec(self, node: Key) -> NodeSpec:
        if node not in self._made:
            own = self.inner.spec(node[0])
            self._made[node] = own, ([], [])
            for key, row in self._rows(*node[:2]).items():
                self._add(key, row, own.endless)
        return self._made[node][0]

    def _add(self, key: Any, row: Row, endless: Number) -> None:
        owner, edges = row
        chances = () if owner else tuple(as_number(edge[0]) for edge in edges)
        kind, labels = CHOICE if owner else CHANCE, tuple(range(len(edges)))
        affines = [(as_number(a), as_number(b)) for _, a, b, _ in edges]
        spec = NodeSpec(kind, labels, chances, endless=endless, owner=owner)
        self._made[key] = spec, (affines, [edge[3] for edge in edges])

    def expand(
        self, node: Key, spec: NodeSpec, move_ids: Sequence[int] | None = None
    ) -> Edges[Key]:
        affines, targets = self._made[node][1]
        indices = range(len(targets)) if move_ids is None else move_ids
        return [affines[i] for i in indices], [targets[i] for i in indices]

    def audit(self, node: Key, move_ids: Sequence[int]) -> None:
        """The rows were made from the rules just now."""
