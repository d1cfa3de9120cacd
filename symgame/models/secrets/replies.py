"""What one side faces once the other's strategy is fixed: a Markov decision process over its views.

Each information set is a choice. Each sequence is a roll of what the side meets next, an
information set or a leaf, in proportion to how likely chance and the other side make it.
No secret is left in it, so the ordinary solvers give the best reply, whatever the cycles.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from symgame.models.model import Edges, Node, Wrapper, changes_seats, some_edges
from symgame.models.secrets.subgames import ONE, Mix, Subgame, Subgames, refuse_symbols
from symgame.numbers.reading import Number, is_symbolic, show, whole
from symgame.rules.positions import IDENTITY
from symgame.rules.specs import CHANCE, CHOICE, END, HIGH, LOW, NodeSpec
from symgame.rules.strategies import Decision

# A root; the side that is free; and a sequence, or `~index` of an information set, or `None` at
# the end. The start, which has no side, is a choice among several roots.
Step: TypeAlias = tuple[Node, int | None, int | None]


class Replies(Wrapper[Step]):
    """`mix(subgame, side, index)` is the fixed strategy.

    `worth(root, free side)` gives the value of a root at which to stop, and else `None`.
    """

    def __init__(
        self,
        subgames: Subgames,
        starts: Sequence[tuple[Node, int]],
        mix: Callable[[Subgame, int, int], Mix | None],
        worth: Callable[[Node, int], Any] = lambda root, side: None,
    ) -> None:
        super().__init__(subgames.model)
        self._subgames, self._mix, self._worth = subgames, mix, worth
        self._rows: dict[Step, tuple[NodeSpec, Edges]] = {}
        self._specs: dict[Any, NodeSpec] = {}
        roots = [(root, side, 0) for root, side in starts]
        self.start: Step = roots[0] if len(roots) == 1 else (starts[0][0], None, None)
        if len(roots) > 1:
            choice = NodeSpec(CHOICE, tuple(range(len(roots))), owner=HIGH)
            self._rows[self.start] = choice, ([IDENTITY] * len(roots), roots)

    def unwrap(self, node: Step) -> Node:
        return node[0]

    def spec(self, node: Step) -> NodeSpec:
        if node not in self._rows:
            assert node[1] is not None
            self._build(node[0], node[1])
        return self._rows[node][0]

    def expand(
        self, node: Step, spec: NodeSpec, move_ids: Sequence[int] | None = None
    ) -> Edges[Step]:
        return some_edges(self._rows[node][1], move_ids)

    def decision(self, node: Step, spec: NodeSpec, player: int) -> Decision:
        root, side, number = node
        assert side is not None and number is not None
        view = self._subgames.subgame(root).sets[side][~number].view
        return self._subgames.decision(view, player)

    def audit(self, node: Step, move_ids: Sequence[int]) -> None:
        self.inner.audit(node[0], ())

    def _build(self, root: Node, side: int) -> None:
        own = self.inner.spec(root)
        if own.kind == END:
            self._rows[root, side, 0] = own, ([], [])
            return
        subgame, end = self._subgames.subgame(root), (root, side, None)
        self._rows[end] = self._spec(END), ([], [])
        plan = subgame.plan(1 - side, lambda index: self._mix(subgame, 1 - side, index))
        # For each sequence, the weight of each affine map and target; and its ends, merged.
        ways: list[dict[Any, Any]] = [{} for _ in range(subgame.sizes[side])]
        masses, totals = [0 * ONE] * len(ways), [0] * len(ways)
        for leaf in subgame.leaves:
            if (weight := plan[leaf[1 - side]] * leaf[2]) != 0:
                mine, (reward, factor, to) = leaf[side], leaf[3:]
                free = side ^ changes_seats(factor)
                worth = 0 if to is None else self._worth(to, free)
                if worth is None:
                    key = (reward, factor), (to, free, 0)
                    ways[mine][key] = ways[mine].get(key, 0) + weight
                else:
                    masses[mine] += weight
                    totals[mine] += weight * (reward + factor * worth)

        def roll(sequence: int) -> Any:
            out = ways[sequence]
            if masses[sequence]:
                out[(totals[sequence] / masses[sequence], 1), end] = masses[sequence]
            mass = sum(out.values())
            chances = tuple(as_plain(weight / mass) for weight in out.values())
            spec = self._spec(CHANCE, tuple(range(len(out))), chances, own.endless)
            affines = [(as_plain(a), as_plain(b)) for (a, b), _ in out]
            self._rows[root, side, sequence] = spec, (affines, [to for _, to in out])
            return mass

        for index, infoset in reversed(list(enumerate(subgame.sets[side]))):
            mass, *_ = map(roll, infoset.moves)  # each move has that of its information set
            if mass != 0:
                spec = self._spec(CHOICE, infoset.options, (), own.endless, LOW if side else HIGH)
                targets = [(root, side, sequence) for sequence in infoset.moves]
                self._rows[root, side, ~index] = spec, ([IDENTITY] * len(targets), targets)
                ways[infoset.parent][IDENTITY, (root, side, ~index)] = mass
        roll(0)

    def _spec(
        self, kind: int, labels: Any = (), chances: Any = (), endless: Number = 0, owner: int = 0
    ) -> NodeSpec:
        spec = NodeSpec(kind, labels, chances, endless=endless, owner=owner)
        return self._specs.setdefault((kind, labels, chances, endless, owner), spec)


def as_plain(number: Any) -> Number:
    """Return a gmpy2 fraction as models have their numbers."""
    if is_symbolic(number):
        raise refuse_symbols(f"{show(number)} is a formula")
    return whole(Fraction(int(number.numerator), int(number.denominator)))
