"""The programs of `everyday.py`, written as people write them."""

from fractions import Fraction
from math import comb, inf

from symgame import chance, choose, dice, die, flip, game, roll, weighted


def recursions(memo):
    """Return calls of recursions that are the same under `@game` and under `@cache`."""

    @memo
    def deck(good, bad):
        """Turn cards for 1 or -1 each, and stop when you like."""
        if not good or not bad:
            return Fraction(good)
        turned = good * (deck(good - 1, bad) + 1) + bad * (deck(good, bad - 1) - 1)
        return max(turned / (good + bad), 0)

    @memo
    def bandit(pulls, a=1, b=1, c=1, d=1):
        """Two arms with beta priors."""
        if pulls == 0:
            return Fraction(0)
        p, q, n = Fraction(a, a + b), Fraction(c, c + d), pulls - 1
        return max(
            p * (1 + bandit(n, a + 1, b, c, d)) + (1 - p) * bandit(n, a, b + 1, c, d),
            q * (1 + bandit(n, a, b, c + 1, d)) + (1 - q) * bandit(n, a, b, c, d + 1),
        )

    @memo
    def polya(white, black, draws):
        """The chance that white ends ahead in Pólya's urn."""
        if draws == 0:
            return Fraction(white > black)
        p = Fraction(white, white + black)
        return p * polya(white + 1, black, draws - 1) + (1 - p) * polya(white, black + 1, draws - 1)

    @memo
    def guesses(suits):
        """Right guesses at the suit of each card, drawn without replacement."""
        left = sum(suits)
        if left == 0:
            return Fraction(0)
        total = Fraction(max(suits), left)
        for i, count in enumerate(suits):
            if count:
                total += Fraction(count, left) * guesses((*suits[:i], count - 1, *suits[i + 1 :]))
        return total

    @memo
    def packs(missing, size):
        """Stickers still missing after `size` more packs of five, from an album of 100."""
        if size == 0:
            return Fraction(missing)
        return sum(
            Fraction(comb(missing, new) * comb(100 - missing, 5 - new), comb(100, 5))
            * packs(missing - new, size - 1)
            for new in range(min(5, missing) + 1)
        )

    @memo
    def walk(steps, at):
        """Constant chances, and the fewest operations that a recursion can have."""
        if steps == 0:
            return Fraction(abs(at))
        return (walk(steps - 1, at - 1) + 2 * walk(steps - 1, at + 1)) / 3

    @memo
    def stock(weeks, held):
        """The least cost of ordering against a demand of 0 to 3."""
        if held > 30:
            return inf
        if weeks == 0:
            return Fraction(0)
        return min(
            5 * (order > 0)
            + sum(
                held
                + 9 * max(sold - held - order, 0)
                + stock(weeks - 1, max(held + order - sold, 0))
                for sold in range(4)
            )
            / 4
            for order in range(0, 12, 2)
        )

    return {
        "deck": lambda: deck(200, 200),
        "bandit": lambda: bandit(25),
        "polya": lambda: polya(2, 1, 280),
        "guesses": lambda: guesses((11, 11, 11, 11)),
        "packs": lambda: packs(100, 120),
        "walk": lambda: walk(350, 0),
        "stock": lambda: stock(120, 0),
    }


@game
def rolled_deck(good, bad):
    if not good or not bad:
        return good
    if choose(["turn", "stop"]) == "stop":
        return 0
    if roll(weighted({"good": good, "bad": bad})) == "good":
        return rolled_deck(good - 1, bad) + 1
    return rolled_deck(good, bad - 1) - 1


@game
def rolled_polya(white, black, draws):
    if draws == 0:
        return white > black
    is_white = flip(Fraction(white, white + black))
    return rolled_polya(white + is_white, black + 1 - is_white, draws - 1)


ROLLED = {"deck": lambda: rolled_deck(200, 200), "polya": lambda: rolled_polya(2, 1, 280)}


@chance
def wound():
    """Hit on 3 or more, twice on a 6; each hit then wounds one time in three."""
    face = roll(die(6))
    return sum(roll(die(3)) == 3 for _ in range((face >= 3) + (face == 6)))


@chance
def losses(wounds, taken=0, fallen=0):
    if not wounds:
        return fallen
    taken += roll(die(3))
    return roll(
        losses(wounds - 1, taken, fallen) if taken < 3 else losses(wounds - 1, 0, fallen + 1)
    )


@chance
def volley(shots):
    """Soldiers of three health who fall to so many shots."""
    return roll(losses(roll(shots @ wound())))


def count(cards):
    total = sum(cards)
    return total + 10 if total < 12 and 1 in cards else total


def with_card(cards, others):
    seen = cards + others
    shoe = {rank: 4 + 12 * (rank == 10) - seen.count(rank) for rank in range(1, 11)}
    return tuple(sorted((*cards, roll(weighted(shoe)))))


@chance
def house(cards, others):
    """The dealer's count: 0 if bust, and 22 for a natural."""
    if (total := count(cards)) < 17:
        return roll(house(with_card(cards, others), others))
    return 22 if total == 21 and len(cards) == 2 else total * (total <= 21)


def showdown(cards, shown):
    if count(cards) > 21:
        return -1
    mine, theirs = count(cards), roll(house((shown,), cards))
    if mine == 21 and len(cards) == 2:
        return 1.5 * (theirs != 22)
    return (mine > theirs) - (theirs > mine)


@game
def blackjack(shown, cards=()):
    """One deck, with doubling and no splitting."""
    if count(cards) > 21:
        return -1
    move = "hit" if len(cards) < 2 else choose(["hit", "stand", "double"][: 2 + (len(cards) == 2)])
    if move == "stand":
        return showdown(cards, shown)
    cards = with_card(cards, (shown,))
    return 2 * showdown(cards, shown) if move == "double" else blackjack(shown, cards)


@game
def risk(attackers, defenders):
    """The chance that an attack in Risk succeeds, with each side's dice rolled together."""
    if not attackers or not defenders:
        return attackers > 0
    attack = sorted(roll(dice(min(attackers, 3))), reverse=True)
    defence = sorted(roll(dice(min(defenders, 2))), reverse=True)
    for high, other in zip(attack, defence, strict=False):
        if high > other:
            defenders -= 1
        else:
            attackers -= 1
    return risk(attackers, defenders)


@game
def risk_by_die(attackers, defenders):
    """The same, with one roll for each die."""
    if not attackers or not defenders:
        return attackers > 0
    attack = sorted((roll(die(6)) for _ in range(min(attackers, 3))), reverse=True)
    defence = sorted((roll(die(6)) for _ in range(min(defenders, 2))), reverse=True)
    won = sum(high > other for high, other in zip(attack, defence, strict=False))
    return risk_by_die(attackers - min(len(attack), len(defence)) + won, defenders - won)
