"""Games with secrets or simultaneous moves, and their known values."""

from fractions import Fraction

from symgame import MAX, MIN, NOBODY, choose, dice, flip, game, reveal, roll, together

BEATS = {"rock": "scissors", "paper": "rock", "scissors": "paper"}
LEDUC = "-1454920850547486749701863871533/16995463438839962469905132501930"


def sign(x):
    return (x > 0) - (x < 0)


@game
def no_rock():
    a, b = together(list(BEATS), ["paper", "scissors"])
    return (BEATS[a] == b) - (BEATS[b] == a)


@game
def odd_or_even():
    total = sum(together([1, 2], [1, 2]))
    return total if total % 2 else -total


@game
def blotto(mine=4, yours=3):
    a, b = together(range(mine + 1), range(yours + 1))
    posts = (a, b), (mine - a, yours - b)
    return sum(sign(x - y) * (1 + min(x, y)) for x, y in posts)


@game
def inspection(days, left):
    if left >= days:
        return 0
    if not left:
        return 1
    acts, inspects = together([True, False], [True, False])
    if acts:
        return -1 if inspects else 1
    return inspection(days - 1, left - inspects)


@game
def oshi_zumo(mine, yours, place=0):
    if abs(place) > 2 or not (mine or yours):
        return sign(place)
    a, b = together(range(min(mine, 1), mine + 1), range(min(yours, 1), yours + 1))
    return oshi_zumo(mine - a, yours - b, place + sign(a - b))


@game
def dice_match(mine=2, yours=2, *, faces=2):
    """The chance that the opener wins a match of liar's dice."""
    if not mine or not yours:
        return int(mine > 0)
    hands = roll(dice(mine, faces), seen_by=MAX), roll(dice(yours, faces), seen_by=MIN)
    bids = [(n, face) for n in range(1, mine + yours + 1) for face in range(1, faces + 1)]
    bid, turn = choose(bids), MIN
    while (move := choose([b for b in bids if b > bid] + ["liar"], by=turn)) != "liar":
        bid, turn = move, MAX if turn is MIN else MIN
    reveal(hands)
    is_true = sum(face in (bid[1], faces) for face in hands[0] + hands[1]) >= bid[0]
    if is_true == (turn is MAX):
        return dice_match(mine - 1, yours)
    return 1 - dice_match(yours - 1, mine)


def without(*cards):
    return [rank for rank in range(1, 14) for _ in range(4 - cards.count(rank))]


@game
def le_her():
    mine = roll(without(), seen_by=MAX)
    yours = roll(without(mine), seen_by=MIN)
    if choose(["keep", "swap"]) == "swap" and reveal(yours != 13):
        mine, yours = reveal((yours, mine))
    if choose(["keep", "draw"], by=MIN) == "draw":
        top = roll(without(mine, yours), seen_by=MIN)
        yours = yours if top == 13 else top
    return mine > yours


@game
def monty_hall(hostile):
    doors = [1, 2, 3]
    car = choose(doors, by=MIN, secret=True) if hostile else roll(doors, seen_by=NOBODY)
    pick = choose(doors)
    goats = [door for door in doors if door not in (car, pick)]
    opened = choose(goats, by=MIN) if hostile else roll(goats)
    return choose([door for door in doors if door != opened]) == car


@game
def tiger(steps=3):
    return behind(roll(["left", "right"], seen_by=NOBODY), steps) if steps else 0


@game
def behind(door, steps):
    if not steps:
        return 0
    move = choose(["listen", "left", "right"])
    if move != "listen":
        return (-100 if move == door else 10) + tiger(steps - 1)
    roll({door: Fraction(17, 20), "right" if door == "left" else "left": Fraction(3, 20)})
    return -1 + behind(door, steps - 1)


@game
def root():
    a, b = together([1, 2], [1, 2])
    if a != b:
        return 0
    return 1 if a == 1 or flip() else root()


@game
def snowball():
    pair = together(["hide", "run"], ["wait", "throw"])
    return snowball() if pair == ("hide", "wait") else pair != ("run", "throw")


@game
def big_match(*, discount=Fraction(9, 10)):
    a, b = together([0, 1], [0, 1])
    return (a == b) + discount * (for_ever(a == b) if a else big_match())


@game
def for_ever(pay, *, discount=Fraction(9, 10)):
    return pay + discount * for_ever(pay)
