"""Small games whose names and numbers are awkward to show."""

from fractions import Fraction

from sympy import Symbol, oo

from symgame import MAX, MIN, choose, flip, game

NAMES = ["<b>&", "$5 or $_", "=1+1"]
p = Symbol("p")


@game
def named(row=0, column=0):
    """Each name is the best move somewhere, and both players choose."""
    move = choose(NAMES, by=MIN if row else MAX)
    if move != NAMES[(row + column) % 3]:
        return 5 if row else -5
    return -3 if column else named(1, 0) if not row and flip() else named(row, 1)


@game
def offer():
    return p if choose(["gamble", "settle"]) == "gamble" else Fraction(1, 3)


@game
def waiting():
    """The flips until heads: 1/p."""
    return 1 if flip(p) else 1 + waiting()


@game
def prize(amount):
    return oo if amount == 3 else Fraction(1, amount)


@game
def climb(height=0):
    return climb(height + 1) if flip() else height
