"""Register code: writing it, finding which registers are live, and loading it.

A program grows while it runs. A fragment that takes the place of a memo table is appended, and
jumps back. No register is used for two things, so no fragment disturbs another.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from symgame.compiler.codes import Codes
from symgame.compiler.source import Line, Unsupported
from symgame.compiler.vm import layout as L
from symgame.compiler.vm.memory import Memory

if TYPE_CHECKING:
    from symgame.compiler.callbacks import PhaseRules
    from symgame.compiler.scopes import Scope

_MOST_WORDS = 2_000_000
_ENDS = L.JUMP, L.RETURN, L.STOP
_NO_RESULT = *_ENDS, L.JUMP_IF, L.JUMP_UNLESS, L.CHECK, L.GUARD, L.PUSH, L.STORE
_LABEL = -1


@dataclass(eq=False)
class Site:
    """An instruction, as Python sees it when the machine stops there."""

    where: Line
    parent: Site | None  # the memo table in whose place it stands
    compute: Callable[..., Any] | None = None  # fills its own memo table
    reason: str = "does something that only replay can follow"
    takes_calls: bool = False  # whether operands may hold placeholders
    counts: bool = False  # whether it counts a `max` or `min` of calls, which is an effect
    # Tells whether `compute` cannot see the order of any set among these operands.
    takes_sets: Callable[..., bool] | None = None
    changes: bool = False  # whether `compute` is meant to change its first operand
    may_change: bool = False  # whether it might change anything else
    is_expression: bool = False  # whether `compute` is the rules' own code, and no operator
    calls_helpers: bool = False  # whether that code names any function of the user's
    may_ask: bool = True  # whether a roll inside it would come at the right moment
    has_effects: bool = False  # whether it has been seen to roll, choose or call the rules
    source: tuple[ast.expr, Scope] | None = None  # with its scope, until it is compiled
    fills: int = 0
    pc: int = 0
    result: int = 0
    live: int = 0  # the registers that are read after it, as bits

    def lineage(self) -> list[Site]:
        """Return this site and all that it stands in, from the inside out."""
        return [self, *(self.parent.lineage() if self.parent else ())]


@dataclass(eq=False)
class Instruction:
    """An instruction that is being written, or a label."""

    opcode: int = _LABEL
    operands: Sequence[int] = ()
    result: int | None = None
    target: Instruction | None = None
    site: Site | None = None
    live: int = 0  # before it
    pc: int = -1


class Program:
    """All the code and registers of one machine."""

    def __init__(self, memory: Memory, codes: Codes) -> None:
        self.memory, self.codes = memory, codes
        self.sites: dict[int, Site] = {}
        self._constants: dict[int, int] = {}
        self._constant_bits = 0
        memory.extend(L.REGISTERS, [0] * L.MAX_ARGUMENTS)
        self._spare = self.register()

    def register(self) -> int:
        """Return a new register."""
        return self.memory.extend(L.REGISTERS, [0])

    def holding(self, code: int) -> int:
        """Return a register that always holds some code."""
        if code not in self._constants:
            self._constants[code] = self.memory.extend(L.REGISTERS, [code])
            self._constant_bits |= 1 << self._constants[code]
        return self._constants[code]

    def peek(self, register: int) -> int:
        """Return what a register holds now."""
        return self.memory.views[L.REGISTERS][register]  # type: ignore[no-any-return]

    def patch(self, site: Site, opcode: int, word: int = L.OPCODE, value: int = 0) -> None:
        """Change an instruction's opcode, and perhaps one more of its words."""
        code = self.memory.views[L.CODE]
        code[site.pc + word] = value
        code[site.pc + L.OPCODE] = opcode

    def load(self, fragment: Fragment) -> int:
        """Append a fragment, and return its address. It ends where its parent does."""
        parent, end = fragment.parent, Instruction()
        if parent is not None:
            end.live = parent.live | 1 << parent.result
            end.pc = self.memory.views[L.CODE][parent.pc + L.NEXT]
        steps = [*fragment.steps, end]
        after = self._find_live(steps)
        _coalesce(steps, after)
        following = dict(pairwise(steps))
        pc, kept = self.memory.vm[L.CODE + L.USED], []
        for step in fragment.steps:
            is_idle = (
                step.opcode in (L.MOVE, L.DISOWN) and not after[step] >> (step.result or 0) & 1
            )
            is_forward = step.opcode == L.JUMP and steps.index(step.target) > steps.index(step)  # type: ignore[arg-type]
            if step.opcode == _LABEL or is_idle or is_forward:
                continue
            if step.opcode == L.ASK:
                live = after[step] & ~(1 << (step.result or 0))
                step.operands = [
                    *step.operands,
                    *(r for r in range(live.bit_length()) if live >> r & 1),
                ]
            kept.append(step)
            step.pc, pc = pc, pc + L.OPERANDS + max(3, len(step.operands))
        if pc > _MOST_WORDS:
            raise Unsupported("is too long to compile")

        def address(step: Instruction) -> int:
            while step.pc < 0 and step is not end:
                step = step.target if step.opcode == L.JUMP and step.target else following[step]
            return step.pc

        words: list[int] = []
        for step in kept:
            result = self._spare if step.result is None else step.result
            if step.opcode == L.RETURN:  # a sum's edges each start here again, as a roll's do
                result, following[step] = step.operands[0], step
            target = address(step.target) if step.target else parent.pc if parent else 0
            words += step.opcode, result, address(following[step]), target
            words += [0] * (L.COUNT - L.HITS)  # which the machine fills in as it runs
            words += [len(step.operands)]
            words += *step.operands, *[0] * (3 - len(step.operands))
            if site := step.site:
                site.pc, site.result, site.live = step.pc, result, after[step]
                self.sites[step.pc] = site
        self.memory.extend(L.CODE, words)
        return address(steps[0])

    def _find_live(self, steps: list[Instruction]) -> dict[Instruction, int]:
        """Return the registers that are live after each step: the usual backward analysis."""
        after: dict[Instruction, int] = {}
        has_grown = True
        while has_grown:
            has_grown = False
            for step, following in zip(steps[-2::-1], steps[::-1], strict=False):
                live = 0 if step.opcode in _ENDS else following.live
                live = after[step] = live | (step.target.live if step.target else 0)
                written = 0 if step.result is None else 1 << step.result
                if live & written or step.opcode not in (L.MOVE, L.DISOWN):
                    live &= ~written
                    for register in step.operands:
                        live |= 1 << register & ~self._constant_bits
                has_grown |= live != step.live
                step.live = live
        return after


def _coalesce(steps: list[Instruction], after: dict[Instruction, int]) -> None:
    """Write each result that is only copied straight to the copy, whose `MOVE` becomes a label."""
    for step, copy in pairwise(steps):
        if copy.opcode != L.MOVE or step.result is None or copy.operands[0] != step.result:
            continue
        # A `STEP` may write nothing, and `STORE` reads a memo table's operands after the result.
        is_safe = step.opcode not in (_LABEL, L.STEP) and copy.result not in step.operands
        if is_safe and after[copy] >> (copy.result or 0) & 1 and not after[copy] >> step.result & 1:
            step.result, after[step], copy.opcode = copy.result, after[copy], _LABEL


@dataclass(eq=False)
class Fragment:
    """Some code that is being written for a phase: all of it, or what stands in for a `parent`."""

    program: Program
    rules: PhaseRules
    parent: Site | None
    where: Line
    steps: list[Instruction] = field(default_factory=list)

    def constant(self, value: Any) -> int:
        """Return a register that always holds a value."""
        return self.program.holding(self.program.codes.encode(value))

    def emit(
        self, opcode: int, *operands: int, target: Instruction | None = None, **site: Any
    ) -> int:
        """Add an instruction, and return the new register of its result."""
        result = None if opcode in _NO_RESULT else self.program.register()
        made = Site(self.where, self.parent, **site)
        self.steps.append(Instruction(opcode, operands, result, target, made))
        return result or 0

    def apply(self, opcode: int, compute: Callable[..., Any], *operands: int, **site: Any) -> int:
        """Add an operation, with the Python function that it must agree with."""
        return self.emit(opcode, *operands, compute=compute, **site)

    def move(self, source: int, result: int | None = None) -> int:
        """Copy a register, by default to a new one."""
        result = self.program.register() if result is None else result
        self.steps.append(Instruction(L.MOVE, [source], result))
        return result

    def place(self, label: Instruction) -> Instruction:
        """Put a label here."""
        self.steps.append(label)
        return label

    def jump(self, label: Instruction) -> None:
        """Go on at a label."""
        self.steps.append(Instruction(L.JUMP, target=label))

    @contextmanager
    def without_asks(self, is_needed: bool = True) -> Iterator[None]:
        """Forbid rolls and choices in code that does not run just when Python would run it."""
        count = len(self.steps)
        yield
        for step in self.steps[count:] if is_needed else ():
            if step.opcode == L.ASK:
                raise Unsupported("rolls or chooses in an order that cannot be followed")
            if step.site:
                step.site.may_ask = False

    def require_same(self, first: int, second: int, reason: str) -> None:
        """Leave play to replay unless two registers hold the same."""
        fits = Instruction()
        self.emit(L.JUMP_IF, self.emit(L.IS, first, second), target=fits)
        self.stop(reason)
        self.place(fits)

    def stop(self, reason: str) -> None:
        """Leave to replay whatever gets here."""
        self.emit(L.STOP, reason=reason)
