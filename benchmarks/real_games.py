"""The games of `large.py`."""

from dataclasses import dataclass, replace
from enum import Enum
from itertools import combinations

from symgame import MAX, MIN, choose, dice, die, draw, four21, game, games, roll


def royal_game(pieces):
    return games.ur(pieces=pieces)


def farkle(goal):
    return games.farkle(goal=goal)


def lead(pot):
    return four21.match(pot)


@dataclass(frozen=True)
class Creature:
    side: int
    health: int
    defence: int
    attack: int
    weapon: int  # six-sided dice
    strength: int


WARRIOR, THIEF = Creature(MAX, 12, 16, 5, 2, 3), Creature(MAX, 10, 14, 5, 2, 3)
ORC = Creature(MIN, 7, 15, 4, 1, 2)


@game
def fight(order=(WARRIOR, ORC, THIEF, ORC), turn=0):
    """The chance that two heroes beat two orcs. A 1 always misses, and a 20 doubles the dice."""
    standing = {creature.side for creature in order if creature.health}
    if len(standing) == 1:
        return MAX in standing
    attacker, turn = order[turn], (turn + 1) % len(order)
    if attacker.health:
        enemies = [i for i, x in enumerate(order) if x.health and x.side != attacker.side]
        place = choose(enemies, by=attacker.side)
        target, swing = order[place], roll(die(20))
        if swing == 20 or (swing > 1 and swing + attacker.attack >= target.defence):
            wound = attacker.strength + sum(roll(dice(attacker.weapon * (1 + swing // 20))))
            target = replace(target, health=max(target.health - wound, 0))
            order = (*order[:place], target, *order[place + 1 :])
    return fight(order, turn)


class Victim(Enum):
    EASY = "brain", "brain", "brain", "runner", "runner", "shot"
    FAIR = "brain", "brain", "runner", "runner", "shot", "shot"
    HARD = "brain", "runner", "runner", "shot", "shot", "shot"


@game
def zombie(cup=(6, 4, 3), runners=(), brains=0, shots=0):
    """The most brains on average in one turn of Zombie Dice, whose cup is not refilled."""
    if shots > 2:
        return 0
    needed = 3 - len(runners)
    if sum(cup) < needed or (brains and choose(["again", "enough"]) == "enough"):
        return brains
    drawn = roll(draw({kind.name: n for kind, n in zip(Victim, cup, strict=True)}, needed))
    cup = tuple(n - drawn.count(kind.name) for kind, n in zip(Victim, cup, strict=True))
    faces = [(name, roll(Victim[name].value)) for name in runners + drawn]
    shown = [face for _, face in faces]
    runners = tuple(sorted(name for name, face in faces if face == "runner"))
    return zombie(cup, runners, brains + shown.count("brain"), shots + shown.count("shot"))


@game
def resting(to_go, *, faces):
    """The fewest turns on average to finish three columns of a solitaire Can't Stop."""
    return 0 if to_go.count(0) >= 3 else 1 + climbing(to_go, frozenset())


@game
def climbing(to_go, markers, *, faces):
    if markers and choose(["on", "rest"], by=MIN) == "rest":
        return resting(tuple(dict(markers).get(i, left) for i, left in enumerate(to_go)))
    cast, ways = roll(dice(4, faces)), set()
    for a, b in combinations(cast, 2):
        placed = dict(markers)
        for column in (a + b - 2, sum(cast) - a - b - 2):
            left = placed.get(column, to_go[column])
            if left and (column in placed or len(placed) < 3):
                placed[column] = left - 1
        ways.add(frozenset(placed.items()))
    ways.discard(markers)
    return climbing(to_go, choose(sorted(ways, key=sorted), by=MIN)) if ways else resting(to_go)


def cant_stop(faces, shortest):
    columns = range(2 * faces - 1)
    return resting(tuple(shortest + min(i, columns[-1] - i) for i in columns), faces=faces)
