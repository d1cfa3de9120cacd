"""The Bellman equation of each position, read off the graph that was solved.

    value(position) = the mean, the Max, the Min or the sum over its edges
                      of reward + factor * value(target)

A target in the same call is replaced by its own right side, so the only unknowns are positions.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any

import sympy

from symgame.analysis.cards import Sheet
from symgame.analysis.positions import ByPosition, sorted_states
from symgame.analysis.typesetting import filled, pieces
from symgame.errors import FormatError, TooLargeError
from symgame.exploring.sparse_game import SparseGame
from symgame.methods.average.multichain import GAIN
from symgame.methods.average.solver import AverageResult
from symgame.methods.total.answers import NodeAnswers
from symgame.models.model import Node, OtherSeat, layers
from symgame.models.transformed import Completer, with_plain
from symgame.numbers.reading import Number, show, to_sympy
from symgame.numbers.text import as_text
from symgame.rules.positions import Position
from symgame.rules.specs import CHOICE, END, HIGH
from symgame.tables import latex

MAX_EQUATIONS = 20_000
_SHOWN = 40
_INDENT = 30  # characters of a left side, at most, that count against the width of a line
_THIN = {"mul_symbol": r"\,"}  # or else a chance would touch the name that it multiplies
_LONGEST_DENOMINATOR = 10**12  # a longer one in a float game comes from a float


class Value(sympy.Symbol):  # type: ignore[misc]
    """The unknown value of a position. It equals no symbol of the user's, and typesets as text."""

    __slots__ = ()

    @classmethod
    def class_key(cls) -> tuple[int, int, str]:
        """Sort after every other factor, so that a chance is printed before the value."""
        return 9, 0, cls.__name__

    def sort_key(self, order: object = None) -> tuple[Any, ...]:
        """Sort by the numbers in a name, so that `f(9)` is printed before `f(10)`."""
        kind, _, *rest = super().sort_key(order)
        padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), self.name)
        return kind, (1, (padded + self.name,)), *rest

    def _latex(self, printer: object) -> str:
        return latex.text_in_math(self.name)


class Equations(ByPosition):
    """`{position: sympy.Eq}`, which prints one equation on each line."""

    def __missing__(self, position: Any) -> Any:
        if (found := self.get(position)) is None:
            raise KeyError(position)
        return found

    def text(self, format: str = "plain") -> str:
        """Return all the equations as "plain" text, or as "latex" that needs no package."""
        layout = str(format).strip().lower()
        if layout not in ("plain", "latex"):
            raise FormatError(f"Equations have no format {show(format)}.", "Use plain or latex.")
        if layout == "plain":
            return "\n".join(map(_plain, self.values()))
        # Each is a paragraph, so that a long one breaks across lines and the list across pages.
        return "\n".join(map(_paragraph, self.values()))

    def __repr__(self) -> str:
        return "\n".join([*map(_plain, islice(self.values(), _SHOWN)), *self._notes()])

    def _repr_latex_(self) -> str:
        rows = []
        for left, right in (x.args for x in islice(self.values(), _SHOWN)):
            parts = pieces(right, partial(latex.in_math, **_THIN))
            lines = filled(parts, min(len(left.name), _INDENT))
            body = r" \\[4pt] & & \displaystyle ".join(lines)
            rows.append(rf"{latex.in_math(left)} & = & \displaystyle {body}")
        rows += [f"& & {latex.text_in_math(note)}" for note in self._notes()]
        return r"$\begin{array}{rcl} " + r" \\[8pt] ".join(rows) + r" \end{array}$"

    def _latex(self, printer: object) -> str:
        return self._repr_latex_()[1:-1]

    def _notes(self) -> list[str]:
        if len(self) > _SHOWN:
            return [f"... and {len(self) - _SHOWN:,} more equations; text() gives them all"]
        return [] if self else ["No equations."]


def _plain(equation: sympy.Eq) -> str:
    return f"{equation.lhs} = {as_text(equation.rhs)}"


def _paragraph(equation: sympy.Eq) -> str:
    def spell(part: sympy.Expr) -> str:
        return latex.formula(part, **_THIN)[1:-1]

    right = r" \allowbreak ".join(piece.latex for piece in pieces(equation.rhs, spell))
    line = rf"\noindent$\displaystyle {spell(equation.lhs)} = {right}$"
    return rf"{{\raggedright\hangindent=2em{line}\par}}\smallskip"


def as_shown(number: Number, exact: bool) -> Any:
    """Return a number of the rules as a fraction, unless it is a float that only looks like one."""
    found = to_sympy(number)
    is_float = not exact and found.is_Rational and found.q > _LONGEST_DENOMINATOR
    return sympy.Float(float(found)) if is_float else found


class EquationWriter:
    """Writes a game's equations. A position keeps its symbol from one call to the next."""

    def __init__(self, answers: NodeAnswers) -> None:
        self._answers, self._model, self._start = answers, answers.main.game.model, answers.start
        # What the two seats' values add up to: 1 if the rules write `1 - f(...)`.
        self._whole = int((1, -1) in answers.affines())
        self._symbols: dict[Node, Value] = {}
        self._namesakes: dict[str, int] = {}

    def write(self, sheet: Sheet, where: Callable[[Any], Any] | None) -> Equations:
        """Return the equations of the positions that `where` accepts, in order."""
        by_state: dict[Any, list[tuple[Node, SparseGame, int]]] = {}
        accepted = {x: key for key, x in islice(sheet.accepted_positions(where), MAX_EQUATIONS + 1)}
        if len(accepted) > MAX_EQUATIONS:
            raise TooLargeError(
                f"That would be more than {MAX_EQUATIONS:,} equations.",
                "Pick some with where=, a function of a position; or solve a smaller game. "
                "explain(position) gives the terms for one position of any game.",
            )
        for game, index in self._answers.calls(accepted):
            node = game.nodes[index]
            by_state.setdefault(self._model.state(node), []).append((node, game, index))
        found = Equations(Completer(self._start, takes_expressions=True))
        for state in sorted_states(by_state):
            for node, game, index in sorted(
                by_state[state], key=lambda x: self._is_other_seat(x[0])
            ):
                key = self._key(node)
                # Several nodes of a graph that is built by hand may claim one state.
                found[self._model.name(node) if key in found else key] = self._equation(game, index)
        return found

    def _is_other_seat(self, node: Node) -> bool:
        return type(self._model.name(node)) is OtherSeat

    def _key(self, node: Node) -> Any:
        """Return the look-up whose value the node's symbol stands for."""
        state = self._model.state(node)
        if self._is_mirrored(node):
            return with_plain(state, self._whole - layers(state)[1])
        return self._model.name(node) if self._is_other_seat(node) else state

    def _is_mirrored(self, node: Node) -> bool:
        """Tell whether the node is looked up as `1 - position`, since seats play differently."""
        plain = layers(self._model.state(node))[1]
        return isinstance(plain, Position) and self._is_other_seat(node)

    def _mirror(self, node: Node, value: sympy.Expr) -> sympy.Expr:
        return self._whole - value if self._is_mirrored(node) else value

    def _symbol(self, node: Node) -> Value:
        if node not in self._symbols:
            name = self._unknown(_symbol_name(self._model.state(node), self._start))
            if self._is_other_seat(node):
                mirror = ("1 - " if self._whole else "-") * self._is_mirrored(node)
                name = f"[{mirror}{name}, other seat]"
            unique = name
            while unique in self._namesakes:
                self._namesakes[name] += 1
                unique = f"{name}#{self._namesakes[name]}"
            self._namesakes[unique] = 1
            self._symbols[node] = Value(unique)
        return self._symbols[node]

    def _unknown(self, position: str) -> str:
        return position

    def _moves(self, game: SparseGame, index: int) -> Sequence[int]:
        return range(len(game.edges(index)))

    def _equation(self, game: SparseGame, index: int) -> sympy.Eq:
        left = self._symbol(node := game.nodes[index])
        try:
            return sympy.Eq(left, self._mirror(node, self._right(game, index, {})), evaluate=False)
        except RecursionError:
            raise TooLargeError(
                f"The equation of {game.describe(index)} is nested too deeply to write.",
                "Split the call with a second @game function, or leave it out with where=.",
            ) from None

    def _right(self, game: SparseGame, index: int, written: dict[int, sympy.Expr]) -> sympy.Expr:
        exact, spec, terms = self._model.exact, game.spec_of(index), []
        if spec.kind == END:
            return as_shown(spec.payoff, exact)
        for move_index in self._moves(game, index):
            (reward, factor), to = game.step(index, move_index)
            if to not in written:
                if self._model.is_position(node := game.nodes[to]):
                    written[to] = self._mirror(node, self._symbol(node))
                else:
                    written[to] = self._right(game, to, written)
            terms.append(as_shown(reward, exact) + as_shown(factor, exact) * written[to])
        if spec.kind == CHOICE:
            return (sympy.Max if spec.owner == HIGH else sympy.Min)(*terms, evaluate=False)
        weighted = zip(spec.chances, terms, strict=True)
        return sympy.Add(*(as_shown(chance, exact) * term for chance, term in weighted))


class BiasWriter(EquationWriter):
    """With `average=True` the unknowns are biases, and each step is charged the gain.

    One gain for the whole game is an unknown too, which the equations fix. Otherwise each stands as
    its number, and moves that lose gain are left out (Puterman's modified optimality equations).
    """

    def __init__(self, answers: NodeAnswers, result: AverageResult) -> None:
        super().__init__(answers)
        self._result, self._gains = result, result.terms[GAIN]
        is_common = all(gain == self._gains[0] for gain in self._gains)
        self._gain = Value("gain") if is_common and END not in result.game.kind else None

    def _unknown(self, position: str) -> str:
        return f"bias({position})"

    def _moves(self, game: SparseGame, index: int) -> Sequence[int]:
        gains, moves = self._gains, super()._moves(game, index)
        if game.spec_of(index).kind != CHOICE:
            return moves
        return [move for move in moves if gains[game.step(index, move)[1]] == gains[index]]

    def _equation(self, game: SparseGame, index: int) -> sympy.Eq:
        left, right = super()._equation(game, index).args
        gain = self._result.lookup(index) if self._gain is None else self._gain
        return sympy.Eq(left, right - gain, evaluate=False)


def _symbol_name(state: Any, start: Any) -> str:
    """Return a position's arguments, and only those settings that differ from the start's."""
    transforms, plain = layers(state)
    kept = [
        f"{name}={show(x)}"
        for layer in transforms
        for name, x in layer._transform.arguments(layer._extra).items()
    ]
    if not isinstance(plain, Position):
        return f"v({', '.join([show(plain), *kept])})"
    first = layers(start)[1]
    first = first._parts()[1] if hasattr(first, "_parts") else plain
    usual = plain._rule.fill(plain._rule.all_open, first._rule.at_start(first._settings))
    settings = zip(plain._rule.defaults, plain._settings, usual, strict=True)
    changed = [f"{name}={show(x)}" for name, x, same in settings if x != same]
    return f"{plain._rule.name}({', '.join([*map(show, plain._state), *changed, *kept])})"
