"""A source's specs and affine maps as arrays of floats, which grow as it meets more of them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from symgame.errors import SymbolicError
from symgame.exploring.calls import CallSource, fits_a_call, grown
from symgame.methods.table import layout
from symgame.methods.table.layout import Numbers
from symgame.methods.table.sweeps import LARGEST
from symgame.numbers.reading import Number, is_infinite, is_symbolic, show, to_float
from symgame.rules.positions import AffineMap
from symgame.rules.specs import END, NodeSpec

_TYPES = np.int8, np.int32, np.int64, np.float64, np.float64, np.float64, np.uint8


class FloatNumbers:
    """Keeps `arrays` up to date with a source."""

    def __init__(self, source: CallSource) -> None:
        self._source = source
        self.arrays = Numbers(*(np.zeros(256, kind) for kind in _TYPES))
        self._specs = self._affines = self._chances = 0
        self._endless: set[Number] = set()

    def update(self) -> bool:
        """Read what is new in the source, and tell whether it fits. `arrays` may be replaced."""
        specs, affines, worths = self._source.specs, self._source.affines, len(self._endless)
        while self._specs < len(specs):
            if not fits_a_call(specs[self._specs]):
                return False
            self._add_spec(self._specs, specs[self._specs])
            self._specs += 1
        if len(self._endless) > worths < 2:
            self._affines = 0  # their traits depend on it
        while self._affines < len(affines):
            self._add_affine(self._affines, affines[self._affines])
            self._affines += 1
        return True

    def _put(self, name: str, start: int, items: list[Any]) -> None:
        array, stop = getattr(self.arrays, name), start + len(items)
        if stop > len(array):
            array = grown(array, 2 * stop, start)
            self.arrays = self.arrays._replace(**{name: array})
        array[start:stop] = items

    def _add_spec(self, index: int, spec: NodeSpec) -> None:
        floats = [_float(x) for x in ((spec.payoff,) if spec.kind == END else spec.chances)]
        self._put("owner", index, [layout.ENDS if spec.kind == END else spec.owner])
        self._put("width", index, [len(spec.labels)])
        self._put("offset", index, [self._chances])
        self._put("chance", self._chances, floats)
        self._chances += len(floats)
        if spec.endless not in self._endless:
            _float(spec.endless)
            self._endless.add(spec.endless)

    def _add_affine(self, index: int, affine: AffineMap) -> None:
        reward, factor = affine
        self._put("reward", index, [_float(reward)])
        self._put("factor", index, [_float(factor)])
        endless = next(iter(self._endless), 0)
        if abs(factor) != 1:
            traits = layout.SHRINKS if -1 <= factor <= 1 else layout.GROWS
        elif len(self._endless) > 1 or is_infinite(endless):
            traits = layout.UNCLEAR
        else:
            net = reward + factor * endless - endless
            traits = (net > 0) * layout.GAINS | (net < 0) * layout.LOSES
        self._put("traits", index, [traits | (factor < 0) * layout.TURNS])


def _float(number: Number) -> float:
    """Return a float that is good to a relative `ULP`, or else `nan`, which proves nothing."""
    if is_infinite(number):
        return float(number)
    if is_symbolic(number):
        raise SymbolicError(
            f"{show(number)} is not a rational number, so exact=False cannot use it.",
            "Leave exact=False out to get a formula, or put a fraction in its place.",
        )
    near = to_float(number)
    return near if 1 / LARGEST < abs(near) < LARGEST or number == 0 else math.nan
