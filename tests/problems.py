"""Well-known problems, written as a user would write them."""

from fractions import Fraction
from itertools import combinations

from symgame import MIN, choose, dice, die, flip, game, roll, weighted


@game
def red_and_black(red=26, black=26):
    if red + black == 0 or choose(["stop", "draw"]) == "stop":
        return 0
    if roll(weighted({"red": red, "black": black})) == "red":
        return 1 + red_and_black(red - 1, black)
    return red_and_black(red, black - 1) - 1


@game
def shut_the_box(tiles=frozenset(range(1, 10)), *, one_die=True):
    if not tiles:
        return 1
    count = choose([1, 2]) if one_die and max(tiles) < 7 else 2
    total = roll(dice(count).map(sum))
    fits = [c for n in (1, 2, 3, 4) for c in combinations(sorted(tiles), n) if sum(c) == total]
    return shut_the_box(tiles - set(choose(fits))) if fits else 0


@game
def paid_rerolls():
    face = roll(die(100))
    return face if choose(["take", "again"]) == "take" else paid_rerolls() - 1


@game
def toggle_cards(up, *, faces):
    """`up` has a bit for each card that lies face up."""
    if not up:
        return 0
    x, y = roll(dice(2, faces))
    return 1 + toggle_cards(up ^ 1 << (choose([x, y, x + y], by=MIN) - 1))


WAYS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


def walk(row, column, way, size=4):
    return min(max(row + way[0], 0), size - 1), min(max(column + way[1], 0), size - 1)


@game
def frozen_lake(row=0, column=0):
    if (row, column) == (3, 3):
        return 1
    if (row, column) in {(1, 1), (1, 3), (2, 3), (3, 0)}:
        return 0
    down, right = WAYS[choose(WAYS)]
    return frozen_lake(*walk(row, column, roll([(down, right), (right, down), (-right, -down)])))


JUMPS = {
    **{1: 38, 4: 14, 9: 31, 21: 42, 28: 84, 36: 44, 51: 67, 71: 91, 80: 100},
    **{16: 6, 47: 26, 49: 11, 56: 53, 62: 19, 64: 60, 87: 24, 93: 73, 95: 75, 98: 78},
}


@game
def chutes_and_ladders(square=0):
    if square == 100:
        return 0
    landing = square + roll(die(6))
    return 1 + chutes_and_ladders(square if landing > 100 else JUMPS.get(landing, landing))


@game
def penney(last="", *, mine="HHT", yours="TTT", heads=Fraction(1, 2)):
    if last in (mine, yours):
        return last == mine
    return penney((last + ("H" if flip(heads) else "T"))[-3:])


@game
def forest(age=0):
    if choose(["wait", "cut"]) == "cut":
        return age + 0.9 * forest(0)
    return (4 if age == 2 else 0) + 0.9 * forest(0 if flip(0.1) else min(age + 1, 2))


@game
def two_states(good=True, *, discount):
    if not good:
        return -1 + discount * two_states(False)
    if choose(["stay", "cash"]) == "cash":
        return 10 + discount * two_states(False)
    return 5 + discount * two_states(flip())


@game
def piglet(me=0, you=0, pot=0, *, goal=2, heads=Fraction(1, 2)):
    if me + pot >= goal:
        return 1
    if pot and choose(["flip", "bank"]) == "bank":
        return 1 - piglet(you, me + pot)
    return piglet(me, you, pot + 1) if flip(heads) else 1 - piglet(you, me)


@game
def tennis_game(won=0, lost=0, *, p):
    if max(won, lost) >= 4 and abs(won - lost) >= 2:
        return won > lost
    if won == lost == 4:
        return tennis_game(3, 3)
    return tennis_game(won + 1, lost) if flip(p) else tennis_game(won, lost + 1)


@game
def hold_at_20(pot=0):
    if pot >= 20:
        return pot
    face = roll(die(6))
    return 0 if face == 1 else hold_at_20(pot + face)


@game
def gambler(purse, *, goal=100):
    if purse in (0, goal):
        return purse == goal
    stake = choose(range(min(purse, goal - purse) + 1))
    return gambler(purse + stake if flip(0.4) else purse - stake)


@game
def two_ladders(rung=0, *, top=100, step=0):
    """With `step=0`, the chance of the left end; with `step=1`, the number of steps."""
    if abs(rung) == top:
        return 0 if step else rung < 0
    if rung == 0:
        return step + two_ladders(-1 if flip(0.7) else 1)
    return step + two_ladders(rung + (1 if rung > 0 else -1) if flip() else 0)


@game
def endless_grid(row=3, column=1):
    if (row, column) in {(0, 0), (3, 3)}:
        return 0
    return endless_grid(*walk(row, column, WAYS[choose(WAYS)])) - 1


@game
def small_pig(me=0, you=0, pot=0, *, goal):
    if me + pot >= goal:
        return 1
    if pot and choose(["roll", "hold"]) == "hold":
        return 1 - small_pig(you, me + pot)
    face = roll(die(3))
    return 1 - small_pig(you, me) if face == 1 else small_pig(me, you, pot + face)
