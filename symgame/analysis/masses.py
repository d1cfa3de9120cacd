"""Adding up shares of probability. A long fraction is reduced once, and not after every share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import gmpy2

_LONG = 400  # bits of a denominator, from which reducing costs more than putting it off


def is_long(mass: Any) -> bool:
    """Tell whether a mass is a fraction whose shares are better added by `sum_of_shares`."""
    return type(mass) is gmpy2.mpq and mass.denominator.bit_length() > _LONG


def sum_of_shares(start: Any, shares: Iterable[tuple[Any, Any]]) -> Any:
    """Return `start` plus the sum of `chance * mass`."""
    top, bottom = start.numerator, start.denominator
    for chance, mass in shares:
        more, own = chance.numerator * mass.numerator, chance.denominator * mass.denominator
        if own != bottom:
            shared = gmpy2.gcd(own, bottom)  # quick, as the two differ only in small factors
            up = own // shared
            top, more, bottom = top * up, more * (bottom // shared), bottom * up
        top += more
    return gmpy2.mpq(top, bottom)
