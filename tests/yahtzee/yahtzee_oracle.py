"""Yahtzee by plain memoised recursion, with scoring of its own, to check the fast code against."""

from collections import Counter
from functools import cache
from itertools import combinations, product

from symgame.yahtzee import Card

UPPER = ["ones", "twos", "threes", "fours", "fives", "sixes"]
THROWS = [
    Counter(tuple(sorted(throw)) for throw in product(range(1, 7), repeat=n)) for n in range(6)
]
KEEPS = {roll: {k for n in range(5) for k in combinations(roll, n)} for roll in THROWS[5]}
OUTCOMES = {
    keep: [
        (tuple(sorted(keep + throw)), ways / 6 ** (5 - len(keep)))
        for throw, ways in THROWS[5 - len(keep)].items()
    ]
    for n in range(5)
    for keep in THROWS[n]
}


@cache
def score(box, roll, yatzy, joker):
    text, counts = "".join(map(str, sorted(set(roll)))), Counter(roll)
    if box in UPPER:
        return sum(face for face in roll if face == UPPER.index(box) + 1)
    if box in ("three_kind", "four_kind"):
        (face, count), needed = counts.most_common(1)[0], 3 if box == "three_kind" else 4
        return (count >= needed) * (needed * face if yatzy else sum(roll))
    doubles = sorted(face for face in counts if counts[face] > 1)
    small = text == "12345" if yatzy else any(run in text for run in ("1234", "2345", "3456"))
    large = text == "23456" if yatzy else text in ("12345", "23456")
    house = sorted(counts.values()) == [2, 3]
    return {
        "one_pair": 2 * max(doubles, default=0),
        "two_pairs": 2 * sum(doubles) * (len(doubles) == 2),
        "full_house": (joker or house) * (sum(roll) if yatzy else 25),
        "small_straight": (joker or small) * (15 if yatzy else 30),
        "large_straight": (joker or large) * (20 if yatzy else 40),
        "yahtzee": 50 * (len(counts) == 1),
        "chance": sum(roll),
    }[box]


def state(card):
    return frozenset(card.open), card.upper, card.yahtzee_box, card.score


def writings(rules, card, roll):
    """Return {box: the next card}, where cards are the tuples of `state`."""
    boxes, upper, held, total = card
    own = UPPER[roll[0] - 1]
    further = len(set(roll)) == 1 and "yahtzee" in rules.boxes and "yahtzee" not in boxes
    legal = boxes
    if further and rules.joker == "forced":
        legal = boxes & {own} or boxes - set(UPPER) or boxes
    if further and rules.joker == "forced_after_50" and held == 50:
        legal = boxes & {own} or boxes
    joker = further and own not in boxes and rules.joker != "none"
    result = {}
    for box in legal:
        points = score(box, roll, rules.scoring == "yatzy", joker)
        subtotal = upper + points * (box in UPPER)
        bonuses = rules.bonus * (upper < rules.threshold <= subtotal)
        bonuses += rules.yahtzee_bonus * (further and held == 50)
        holds = points if box == "yahtzee" else held
        result[box] = (boxes - {box}, subtotal, holds, total + points + bonuses)
    return result


def turn(rules, card, worth):
    """Return the value of a turn, and `moves(roll, rerolls)`."""

    @cache
    def boxes(roll):
        return {box: worth(after) for box, after in writings(rules, card, roll).items()}

    @cache
    def keep(kept, rerolls):
        return sum(chance * best(roll, rerolls) for roll, chance in OUTCOMES[kept])

    def moves(roll, rerolls):
        return boxes(roll) | {kept: keep(kept, rerolls - 1) for kept in KEEPS[roll] if rerolls}

    @cache
    def best(roll, rerolls):
        return max(moves(roll, rerolls).values())

    return keep((), 2), moves


def solitaire(rules, utility=None):
    """Return the worth of a card: its expected final score, or the mean `utility` of that."""

    @cache
    def worth(card):
        boxes, upper, held, total = card
        if utility is None and total:
            return total + worth((boxes, upper, held, 0))
        if not boxes:
            return utility(total) if utility else 0
        return turn(rules, card, worth)[0]

    return worth


def duel(rules):
    """Return the chance of the player on turn, and that player's worth of each next card."""

    @cache
    def chance(card, other):
        if not card[0] and not other[0]:
            return (card[3] > other[3]) + (card[3] == other[3]) / 2
        if not card[0]:
            return 1 - chance(other, card)
        return turn(rules, card, against(other))[0]

    def against(other):
        return lambda card: 1 - chance(other, card)

    return chance, against


def random_card(rng, rules, boxes):
    """Return a card with so many open boxes, mostly with the bonus still in doubt."""
    open = rng.sample(rules.boxes, boxes)
    faces = [UPPER.index(box) + 1 for box in rules.boxes if box in UPPER and box not in open]
    subtotals = [sum(face * rng.randint(0, 5) for face in faces) for _ in range(40)]
    hope = sum(rng.randint(2, 4) * (UPPER.index(box) + 1) for box in open if box in UPPER)
    upper = min(subtotals, key=lambda total: abs(total + hope - rules.threshold))
    filled = "yahtzee" in rules.boxes and "yahtzee" not in open
    return Card(open, upper, rng.choice([0, 50, 50]) if filled else None, rng.randint(100, 110))


def random_roll(rng):
    alike = (rng.randint(1, 6),) * 5
    return alike if rng.random() < 0.4 else tuple(sorted(rng.randint(1, 6) for _ in range(5)))
