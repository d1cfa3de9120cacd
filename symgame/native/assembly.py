"""Writing one function in LLVM's assembly: its blocks, instructions and variables.

Every variable lives on the stack. LLVM's optimiser then moves it to registers.
"""

from __future__ import annotations

from itertools import count

from symgame.native.values import (
    POINTER,
    Scalar,
    Untranslatable,
    Value,
    mapped,
    scalars,
    type_of,
)


class Assembly:
    """The body of a function. What it needs at the top of the module goes to `declarations`."""

    def __init__(self, declarations: dict[str, None]) -> None:
        self.declarations = declarations
        self.is_reachable = True  # whether the block that is being written can ever run
        self._numbers = count()
        self._slots: list[str] = []
        self._lines: list[str] = []
        self._reached: set[str] = set()
        self._variables: dict[str, tuple[Value, list[Scalar]]] = {}

    def new_name(self) -> str:
        """Return a name for a register, a block or a temporary variable."""
        return f"%v{next(self._numbers)}"

    def do(self, instruction: str) -> None:
        """Add an instruction that has no result."""
        self._lines.append(instruction)

    def make(self, type: str, instruction: str) -> Scalar:
        """Add an instruction, and return its result."""
        result = Scalar(type, self.new_name())
        self.do(f"{result.name} = {instruction}")
        return result

    def intrinsic(self, type: str, name: str, *operands: Scalar) -> Scalar:
        """Call one of LLVM's own functions."""
        self.declarations[f"declare {type} @{name}({', '.join(x.type for x in operands)})"] = None
        call = f"call {type} @{name}({', '.join(map(str, operands))})"
        if type != "void":
            return self.make(type, call)
        self.do(call)
        return Scalar(type)

    def jump(self, block: str) -> None:
        """End a block with a jump."""
        self._end(f"br label {block}", block)

    def branch(self, bit: Scalar, yes: str, no: str) -> None:
        """End a block with a choice of two."""
        self._end(f"br {bit}, label {yes}, label {no}", yes, no)

    def _end(self, instruction: str, *targets: str) -> None:
        self.do(instruction)
        self._reached.update(targets if self.is_reachable else ())
        self.is_reachable = False  # LLVM starts a block of its own for any code that follows

    def begin(self, block: str) -> None:
        """Start a block, into which the one before it runs unless that has ended."""
        if not self._lines or not self._lines[-1].startswith("br "):
            self.jump(block)
        self.do(f"{block[1:]}:")
        self.is_reachable = block in self._reached

    def write(self, variable: str, value: Value) -> None:
        """Assign to a variable, whose first value fixes its type."""
        if variable not in self._variables:
            slots = [Scalar(POINTER, self.new_name()) for _ in scalars(value)]
            for slot, scalar in zip(slots, scalars(value), strict=True):
                self._slots.append(f"{slot.name} = alloca {scalar.type}")
            self._variables[variable] = type_of(value), slots
        type, slots = self._variables[variable]
        if type != type_of(value):
            raise Untranslatable("has values of two types in one place")
        for slot, scalar in zip(slots, scalars(value), strict=True):
            self.do(f"store {scalar}, {slot}")

    def read(self, variable: str) -> Value:
        """Return what a variable holds."""
        if variable not in self._variables:
            raise Untranslatable("reads a value before any line has given it")
        type, slots = self._variables[variable]
        slot = iter(slots)
        return mapped(type, lambda x: self.make(x.type, f"load {x.type}, {next(slot)}"))

    def text(self, heading: str) -> str:
        """Return the whole function."""
        return "\n".join([f"{heading} {{", *self._slots, *self._lines, "}"])
