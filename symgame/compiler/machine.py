"""One game's virtual machine, and all that Python does for it.

An expression starts as a memo table, which Python fills by evaluating it. One that keeps missing is
compiled, and so is one that turns out to roll, choose or call the rules. If that code then meets
something that it cannot follow, the memo table comes back.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from time import perf_counter
from typing import Any, NoReturn

import numpy as np

from symgame.compiler import returns
from symgame.compiler.callbacks import PhaseRules
from symgame.compiler.codes import Codes
from symgame.compiler.comparing import Comparison
from symgame.compiler.expansions import expand
from symgame.compiler.program import Fragment, Program, Site
from symgame.compiler.returns import InnerPart, NeedsCode
from symgame.compiler.scopes import Constant, scope_around
from symgame.compiler.sets import SEES_ORDER
from symgame.compiler.source import Unsupported, definition_of, warn_if_bug
from symgame.compiler.statements import function_body
from symgame.compiler.vetting import Vetting
from symgame.compiler.vm import layout as L
from symgame.compiler.vm.memory import Memory
from symgame.errors import RulesError
from symgame.models.model import changes_seats
from symgame.models.phases import Phase, RulesNode
from symgame.models.played import Played
from symgame.models.replay import RulesModel
from symgame.numbers.lookalikes import typed
from symgame.rules.positions import IDENTITY, Affine, AffineMap
from symgame.rules.specs import NodeSpec
from symgame.runtime.frames import Asked, Frame, current
from symgame.runtime.options import EDGES_PER_STATE

EXPAND_AFTER = 48  # fills of one table
_FREE_FILLS = 30_000  # beyond which a fill for every other edge is slower than replay
_DEEPEST = 150  # expansions within expansions
_MOST_GAINED = 100  # items by which an argument may outgrow those of the start


class _NeedsParts(Unsupported):
    """Python cannot safely evaluate an expression whole."""


class _Trap:
    """Stands in for the current `Frame`, and notes any use of it.

    So Python's answer is dropped if it has rolled, or done what replay might refuse.
    """

    settings = takes_whole = None
    hashed = ()  # which dice look at
    was_touched = False

    def __init__(self, players: int | None) -> None:
        self.players = players

    def __getattr__(self, name: str) -> NoReturn:
        self.was_touched = True
        raise Asked


class Machine:
    """The compiled rules of a model, whose start is position 0.

    If they are `played`, the search of the whole game stops wherever a strategy chooses.
    """

    def __init__(
        self, model: RulesModel, serve: Callable[[int, int], int], played: Played | None = None
    ) -> None:
        self.model, self.played = model, played
        self.memory = Memory(serve)
        self.vetting = Vetting()
        self.codes = Codes(self.memory, self.vetting)
        self.program = Program(self.memory, self.codes)
        self.comparison = Comparison(self.memory)
        self.phases: list[Phase] = []
        self.specs: list[Any] = []  # each a `NodeSpec` or an `InnerPart`
        self.affines: list[AffineMap] = []
        self.settings: dict[tuple[Any, ...], int] = {}  # a number for each way to give them
        self.takes_sums = True
        # The register that counts each `max` and `min` of calls, once an inner one has been met.
        self.extremes = self.program.register() if model.has_inner_choices else None
        self.deadline = math.inf  # by `perf_counter`, at which a run pauses
        self.fills = 0
        self.needs_replay = False  # whether only replay should go on
        self._numbers: dict[Any, int] = {}  # in the three lists
        self.affine_number(IDENTITY)
        self._trap: Any = _Trap(model.players)
        phase, state = model.start
        stop = Fragment(self.program, PhaseRules(self, phase), None, ("", 0))
        stop.stop("has rules that cannot be compiled")
        self._nowhere = self.program.load(stop)  # where a phase starts until it is compiled
        if phase is model._opening:
            state = state[0]._parts()[1]._state
        sizes = (len(x) for x in state if isinstance(x, tuple | frozenset | str))
        self.memory.vm[L.MAX_LENGTH] = max(sizes, default=0) + _MOST_GAINED
        self.phase_number(phase, must_compile=True)
        self.number(model.start)

    def limit(self, max_nodes: int) -> None:
        """Set the nodes, and so the edges, past which a game or a call is `TOO_LARGE`."""
        vm = self.memory.vm
        vm[L.MAX_NODES] = min(max_nodes, 2**31)
        vm[L.MAX_EDGES] = EDGES_PER_STATE * vm[L.MAX_NODES]

    def _number(self, item: Any, listed: list[Any]) -> int:
        number = self._numbers.setdefault(item, len(listed))
        if number == len(listed):
            listed.append(item)
        return number

    def spec_number(self, offer: NodeSpec | InnerPart) -> int:
        """Return a spec's index in `specs`."""
        if offer not in self._numbers:
            spec, played = offer.spec if isinstance(offer, InnerPart) else offer, self.played
            seats = played.is_given(spec, 1) + 2 * played.is_given(spec, -1) if played else 0
            self.memory.extend(L.GIVEN_SEATS, [0 if spec.offered else seats])
        return self._number(offer, self.specs)

    def affine_number(self, affine: AffineMap) -> int:
        """Return an affine map's index in `affines`."""
        if affine not in self._numbers:
            is_seated = self.played is not None and self.played.is_seated
            self.memory.extend(L.TURNS, [is_seated and changes_seats(affine[1])])
        return self._number(affine, self.affines)

    def phase_number(self, phase: Phase, must_compile: bool = False) -> int:
        """Return a phase's index in `phases`, and compile it if it is new."""
        if phase in self._numbers:
            return self._numbers[phase]
        if len(phase.rule.parameters) > L.MAX_ARGUMENTS:
            raise Unsupported("has too many arguments")
        number = self._number(phase, self.phases)
        self.memory.widen(len(phase.rule.parameters))
        self.memory.extend(L.PHASES, [self._nowhere, self.spec_number(phase.interner.go_on), 0])
        code = Fragment(self.program, PhaseRules(self, phase), None, ("", 0))
        try:
            if phase is self.model._opening:
                self._compile_opening(code, must_compile)
            else:
                self._compile(phase, code)
            start = self.program.load(code)
        except Exception as error:
            warn_if_bug(error)
            refusal = error if isinstance(error, Unsupported) else Unsupported("cannot be compiled")
            if must_compile:
                raise refusal.at(code.where) from None
            code.steps, code.where = [], refusal.at(code.where).where
            code.stop(refusal.reason)
            start = self.program.load(code)
        self.memory.views[L.PHASES][L.PHASE_WORDS * number + L.START] = start
        return number

    def _compile(self, phase: Phase, code: Fragment) -> None:
        rule = phase.rule
        function: Any = rule.function
        try:
            self.vetting.admit((rule.decorated, *phase.values))
        except Exception:
            self.needs_replay = True  # replay of this phase might change what others have read
            raise
        definition = definition_of(function)
        if rule.decorated is None or hasattr(function, "__wrapped__"):
            raise Unsupported("has another decorator")
        code.where = function.__code__.co_filename, definition.lineno
        arguments: dict[str, Any] = {name: i for i, name in enumerate(rule.parameters)}
        for name, register in arguments.items():
            code.emit(L.CHECK, register, reason=f"gets a value of {name} that only replay can use")
        if self.extremes is not None:
            code.move(code.constant(0), self.extremes)
        arguments |= zip(rule.defaults, map(Constant, phase.values), strict=True)
        function_body(definition, scope_around(function, code), arguments, {}, is_helper=False)

    def _compile_opening(self, code: Fragment, must_compile: bool) -> None:
        """Compile the position that only returns the expression at which the game starts."""
        affine, position = self.model.start[1][0]._parts()
        phase, state = self.model.phases.node(position, self.model._opening)
        operands = [code.constant(2 * self.phase_number(phase, must_compile))]
        code.emit(L.CALL, *operands, *(code.constant(x) for x in state for _ in range(2)))
        result = code.rules.operand(Affine(affine, returns.placeholder(0)))
        code.emit(L.RETURN, code.constant(result))

    def number(self, node: RulesNode, request: int = L.NUMBER) -> int:
        """Return a position's number."""
        encode, is_query = self.codes.encode_any, request == L.FIND
        state = [
            2 * x if type(x) is int and 0 <= x < 2**30 else encode(x, is_query) for x in node[1]
        ]
        return self.memory.ask(request, 0, [self.phase_number(node[0]), len(state), *state])

    def find(self, node: RulesNode) -> int | None:
        """Return a position's number, if it has one."""
        found = self.number(node, L.FIND) if node[0] in self._numbers else L.NOTHING
        return None if found == L.NOTHING else found

    def node(self, position: int) -> RulesNode:
        """Return the model's node of a position."""
        rows, start = self.memory.views[L.ROWS], position * self.memory.vm[L.WIDTH]
        phase = self.phases[rows[start]]
        row = rows[start + 1 : start + 1 + len(phase.rule.parameters)].tolist()
        state = tuple([self.codes.decode(x) if x & 1 else x >> 1 for x in row])
        return phase, typed(state) if self.codes.has_classes(row) else state

    def nodes(self) -> list[RulesNode]:
        """Return the nodes of all the positions."""
        rows, phases = self.memory.rows(), self.phases
        distinct, inverse = np.unique(rows[:, 1:], return_inverse=True)
        values = np.fromiter(map(self.codes.decode, distinct.tolist()), object, len(distinct))
        states = values[inverse.reshape(len(rows), -1)].tolist()
        widths = [len(phase.rule.parameters) for phase in phases]
        pairs = zip(rows[:, 0].tolist(), states, strict=True)
        nodes = [(phases[n], tuple(state[: widths[n]])) for n, state in pairs]
        if self.codes.has_classes(distinct.tolist()):
            return [(phase, typed(state)) for phase, state in nodes]
        return nodes

    def run(self, request: int, resume: int, choose: Callable[[], None] | None = None) -> int:
        """Serve a request until it is `DONE`, `WIDE`, `PAUSED` or `TOO_LARGE`, or else refuse.

        `choose` answers `NEEDS_MOVES`.
        """
        memory, vm = self.memory, self.memory.vm
        serve, address = memory.serve, memory.address
        token = current.set(Frame())
        try:
            while serve(address, request):
                request, status = resume, vm[L.STATUS]
                if status == L.NEEDS_MOVES and choose:
                    choose()
                    continue
                if status != L.UNUSUAL and perf_counter() > self.deadline:
                    return L.PAUSED
                if status == L.NEEDS_ROOM:
                    memory.make_room()
                    continue
                if status == L.UNTRIED:
                    self.comparison.note(is_call=resume == L.RESUME_CALL)
                    continue
                if status != L.MISSED and status != L.UNUSUAL:
                    break
                site = self.program.sites.get(vm[L.PC]) or Site(("", 0), None)
                try:
                    if status == L.UNUSUAL:
                        raise Unsupported(site.reason)
                    self._fill(site)
                except Unsupported as refusal:
                    self._collapse(site, refusal.at(site.where))
                if self.fills > _FREE_FILLS + vm[L.EDGE_COUNT] // 2:
                    self.needs_replay = True
                    worst = max(self.program.sites.values(), key=lambda site: site.fills)
                    raise Unsupported("seldom gets the same values twice", worst.where)
        finally:
            current.reset(token)
        return vm[L.STATUS]  # type: ignore[no-any-return]

    def _collapse(self, site: Site, refusal: Unsupported) -> None:
        """Give a site's parent back to Python, and start the edge again."""
        parent = site.parent
        if parent is None or parent.has_effects or self.needs_replay:
            raise refusal
        self.program.patch(parent, L.LOOKUP)
        self.memory.vm[L.PC] = self.memory.vm[L.ANSWER] = L.NOTHING

    def _fill(self, site: Site) -> None:
        site.fills += 1
        self.fills += 1
        if site.fills > EXPAND_AFTER and site.source and self._expand(site):
            return
        operands = self.operands(site.pc)
        try:
            answer = self.evaluate(site, operands)
        except (NeedsCode, _NeedsParts) as need:
            for each in site.lineage():
                each.has_effects |= isinstance(need, NeedsCode)
            if not site.source or not self._expand(site):
                raise
            return
        if operands:
            self.memory.vm[L.ANSWER] = answer
        else:
            self.program.patch(site, L.MOVE, L.OPERANDS, self.program.holding(answer))

    def operands(self, pc: int) -> list[int]:
        """Return what an instruction's operands hold now."""
        words, registers = self.memory.views[L.CODE], self.memory.views[L.REGISTERS]
        first = pc + L.OPERANDS
        return [registers[x] for x in words[first : first + words[pc + L.COUNT]]]

    def evaluate(self, site: Site, operands: list[int]) -> int:
        """Have Python compute an answer, and check that it changed nothing by the way."""
        codes, trap, compute = self.codes, self._trap, site.compute
        flags = L.INHERITED
        for code in operands:
            flags &= codes.flags(code)
        if compute is None or not flags & L.KNOWN:
            raise Unsupported(site.reason)
        if not flags & L.SETTLED and not site.takes_calls:
            raise NeedsCode("does more with a position than return it")
        for each in site.lineage()[1:] if site.counts and not flags & L.SETTLED else ():
            each.has_effects = True
            self.program.patch(each, L.JUMP)
        may_change = site.may_change or self.vetting.helpers_may_change
        trap.was_touched, copied = False, codes.copied
        copied.clear()
        try:
            is_only_read = not (site.changes or site.is_expression)
            originals = codes.shared if is_only_read else {}  # a long table is slow to copy
            given = [originals[x] if x in originals else codes.decode(x) for x in operands]
            has_set, frozen_sets = not flags & L.ORDERED, codes.frozen_sets
            if has_set and not (site.takes_sets and site.takes_sets(*given)):
                raise _NeedsParts(SEES_ORDER)
            # Two equal containers might be one, and a change that is undone would then show.
            is_exposed = site.may_change or (may_change and site.calls_helpers)
            if is_exposed and len({*copied} - codes.shared.keys()) < len(copied):
                raise _NeedsParts("may change a container that has two names")
            # Arithmetic on calls runs none of the user's code, but does look at the frame.
            token = current.set(trap if flags & L.SETTLED else Frame(players=trap.players))
            try:
                result = compute(*given)
            finally:
                current.reset(token)
                if may_change and self.vetting.has_changed(is_urgent=site.fills < 4):
                    self.needs_replay = True
                    raise Unsupported("changes a global")
            if not trap.was_touched:
                for i in range(site.changes, len(given)) if copied and may_change else ():
                    if (
                        not codes.flags(operands[i]) & L.FROZEN
                        and codes.encode(given[i]) != operands[i]
                    ):
                        raise Unsupported("changes a container that may have another name")
                answer = codes.encode(result)
                if has_set and codes.frozen_sets > frozen_sets:
                    raise Unsupported(SEES_ORDER)  # which a new frozenset would keep
                return answer
        except Unsupported:
            raise
        except (Asked, Exception) as error:
            if isinstance(error, MemoryError):
                raise
            if not trap.was_touched:
                # Python's own `max` refuses calls, which code may then take.
                refusal = NeedsCode if isinstance(error, RulesError) else Unsupported
                raise refusal(f"raises {type(error).__name__}") from error
        raise NeedsCode("rolls or chooses in a way that cannot be followed")

    def _expand(self, site: Site) -> bool:
        """Try to put code in the place of a memo table."""
        (node, scope), lineage = site.source, site.lineage()  # type: ignore[misc]
        code = Fragment(self.program, scope.code.rules, site, site.where)
        if len(lineage) > _DEEPEST:
            return False
        site.source = None
        try:
            result = code.move(expand(node, scope.child(code)), site.result)
            code.emit(L.STORE, result)
            opcodes = {step.opcode for step in code.steps}
            if L.ASK in opcodes and not all(each.may_ask for each in lineage):
                return False
            start = self.program.load(code)
        except Exception as error:
            warn_if_bug(error)
            return False
        # A memo table is no faster than a few instructions, and cannot stand for an effect.
        is_short = opcodes.isdisjoint((L.STEP, L.SORT, L.BUILD, L.CONVERT)) and len(code.steps) < 12
        self.program.patch(site, L.JUMP if is_short else L.CACHE, L.TARGET, start)
        if site.has_effects or not opcodes.isdisjoint((L.ASK, L.CALL)):
            for each in lineage:
                each.has_effects = True
                self.program.patch(each, L.JUMP)
        return True
