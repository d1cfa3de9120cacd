"""Recording what a wide call does, so that other positions need not run each of its edges.

The machine searches the call with an unknown in place of each integer argument. An unknown is an
atom that no instruction can compute with, so the machine stops wherever one matters. Python then
notes a step, and answers: with another unknown if the result is an integer, and else with the
result itself, under a guard. Memo tables make that once for each distinct operation. So the search
is valid for every position whose guards hold, as in a tracing compiler.
"""

from __future__ import annotations

from itertools import accumulate, chain
from typing import Any

from symgame.compiler.machine import Machine
from symgame.compiler.source import Unsupported
from symgame.compiler.vm import layout as L
from symgame.compiler.vm import templates as T

Step = tuple[int, ...]  # its words from `T.OPCODE` on

_INTEGER = L.INHERITED & ~L.COMPARABLE  # the flags that all integers have, bar one
_WIDE = 48  # edges of a call
_MOST_STEPS, _MOST_SIBLINGS = 900, 16  # `STACK` has room for a slot for each step and argument
# In edges of a plain search: the credit at the start, and what Python's work costs.
_CREDIT, _STOP_COST, _BODY_COST = 150_000, 300, 25_000


class Templates:
    """The templates of one machine. They are recorded only for as long as they pay."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._memory = machine, machine.memory
        self._children: dict[tuple[int, int], dict[Step, int]] = {}  # by the word that links them
        self._met: set[tuple[int, ...]] = set()
        self._count = 0  # of unknowns, each of which serves one recording
        self._unknowns: dict[int, tuple[int, int]] = {}  # the slot and the value of each
        self._steps: list[Step] = []
        self._memory.vm[L.CREDIT], self._memory.vm[L.WIDE_FROM] = _CREDIT, _WIDE

    def record(self, position: int) -> None:
        """Try to make a template of the call that has just been searched, and leave that as is."""
        memory, vm = self._memory, self._memory.vm
        phase, *row = memory.rows()[position].tolist()
        vm[L.CREDIT] -= _STOP_COST + 2 * vm[L.INDICES + L.USED]
        # Any other argument gets a guard, so it must be seen to recur.
        others = phase, *[x * (x & 1) for x in row]
        if any(others[1:]) and others not in self._met:
            return self._met.add(others)
        columns = [memory.used(name).copy() for name in L.COLUMNS]
        before = {
            word: vm[word] for word in (L.NODE_COUNT, L.EDGE_COUNT, L.SAMPLE_AT, L.IS_RECORDING)
        }
        vm[L.SAMPLE_AT], vm[L.IS_RECORDING] = L.LARGEST, 1
        try:
            self._search(position, row[: len(self._machine.phases[phase].rule.parameters)])
            self._add(phase, [*self._steps, self._body()])
        except Unsupported:
            pass
        finally:
            for word, value in before.items():
                vm[word] = value
        vm[L.CREDIT] -= _STOP_COST * len(self._steps)
        for name, column in zip(L.COLUMNS, columns, strict=True):
            memory.replace(name, column)

    def _search(self, position: int, arguments: list[int]) -> None:
        memory, vm, request = self._memory, self._memory.vm, L.RESUME_CALL
        self._unknowns, self._steps = {}, []
        memory.serve(memory.address, position)  # which stops before the first instruction
        for i, code in enumerate(arguments):
            self._steps.append((L.MOVE, 0, *((-1, code) if code & 1 else (i, 0)), 1, i, 0))
            if not code & 1:
                memory.views[L.REGISTERS][i] = self._unknown(i, code)
        while memory.serve(memory.address, request):
            if vm[L.STATUS] == L.NEEDS_ROOM:
                memory.make_room()
            elif vm[L.STATUS] in (L.MISSED, L.UNUSUAL) and len(self._steps) < _MOST_STEPS:
                self._answer(vm[L.PC], vm[L.STATUS] == L.MISSED)
            else:
                raise Unsupported("does something new")

    def _unknown(self, slot: int, value: int) -> int:
        self._count += 1
        code = self._memory.ask(L.MAKE, L.ATOM, [-2 * self._count])
        self._memory.views[L.HEAP][(code >> 1) + L.FLAGS] = _INTEGER
        self._unknowns[code] = slot, value
        return code

    def _answer(self, pc: int, is_missed: bool) -> None:
        """Note the step at which the machine has stopped, and let it go on."""
        machine, unknowns = self._machine, self._unknowns
        opcode, operands = self._memory.views[L.CODE][pc + L.OPCODE], machine.operands(pc)
        is_test = opcode in (L.JUMP_IF, L.JUMP_UNLESS)
        if unknowns.keys().isdisjoint(operands) or not (is_missed or is_test):
            raise Unsupported("looks at an unknown in a container")
        words = [w for x in operands for w in ((unknowns[x][0], 0) if x in unknowns else (-1, x))]
        values = [unknowns[x][1] if x in unknowns else x for x in operands]
        if is_test:
            flag, truth = (L.TRUTHY, L.TRUE) if values[0] else (L.FALSY, L.FALSE)
            self._memory.views[L.HEAP][(operands[0] >> 1) + L.FLAGS] |= flag
            return self._steps.append((L.JUMP_IF, 0, -1, truth, 1, *words))
        site, slot = machine.program.sites[pc], L.MAX_ARGUMENTS + len(self._steps)
        result = machine.evaluate(site, values)
        # The compiler's own tables give integers that the machine reads, such as a phase's.
        is_kept = not result & 1 and (site.is_expression or opcode not in (L.LOOKUP, L.LEN))
        self._steps.append(
            (opcode, pc, *((slot, 0) if is_kept else (-1, result)), len(values), *words)
        )
        self._memory.vm[L.ANSWER] = self._unknown(slot, result) if is_kept else result

    def _body(self) -> Step:
        """Return the call that has been searched, with equal calls and equal nodes made one."""
        used, codes = self._memory.used, self._machine.codes
        specs, starts, targets, affines = (used(name).tolist() for name in L.COLUMNS)
        found, calls, holes = used(L.CURRENT).tolist(), list[int](), list[int]()
        offsets: dict[Any, int] = {}  # in `calls`
        for at in sorted({x for x in targets if x >= 0}):
            call = tuple(
                found[at + L.CALL_PHASE : at + L.CALL_ARGUMENTS + found[at + L.CALL_COUNT]]
            )
            if call not in offsets:
                offsets[call] = len(calls)
                calls += 0, 0, *call[:2]
                for code in call[2:]:
                    if code in self._unknowns:
                        holes += len(calls), self._unknowns[code][0]
                    else:
                        codes.decode(code)  # which refuses a container that holds an unknown
                    calls.append(0 if code in self._unknowns else code)
                calls.append(0)
            offsets[at] = offsets[call]
        nodes: dict[tuple[int, Step, Step], int] = {}
        numbers: list[int] = []
        for spec, low, high in zip(specs, starts, starts[1:], strict=False):
            row = tuple([offsets[x] if x >= 0 else ~numbers[~x] for x in targets[low:high]])
            numbers.append(nodes.setdefault((spec, row, tuple(affines[low:high])), len(nodes)))
        specs, rows, maps = map(list, zip(*nodes, strict=True))
        ends = [*accumulate(map(len, rows))]
        sizes = len(specs), ends[-1], len(calls), len(holes) // 2
        return L.RETURN, 0, *sizes, *specs, *ends, *chain(*rows, *maps), *calls, *holes

    def _add(self, phase: int, steps: list[Step]) -> None:
        """Put a branch in a phase's tree."""
        memory, link = self._memory, (L.PHASES, L.PHASE_WORDS * phase + L.TEMPLATES)
        for step in steps:
            children = self._children.setdefault(link, {})
            if step not in children:
                if len(children) == _MOST_SIBLINGS:
                    return
                children[step] = memory.extend(L.CODE, [0, memory.views[link[0]][link[1]], *step])
                memory.views[link[0]][link[1]] = children[step]
                memory.vm[L.CREDIT] -= _BODY_COST * (step is steps[-1])
            link = L.CODE, children[step] + T.CHILD
