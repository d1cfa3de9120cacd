"""Reading, converting and printing numbers, and the keys that hold them."""

from symgame.numbers.format_specs import extend_sympy

extend_sympy()
