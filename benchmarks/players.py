"""Games of several players, in floats: python benchmarks/players.py [NAME ...]"""

import sys

from timing import peak_megabytes, report, timed

from symgame import dice, die, game, games, next_player, roll, solve


@game(players=5)
def left_center_right(chips=(3, 3, 3, 3, 3)):
    """Each die may pass a chip to the next player, to the one before, or out of play."""
    if sum(map(bool, chips)) == 1:
        return [bool(own) for own in chips]
    faces = roll(dice(min(chips[0], 3)))
    left, centre, right = faces.count(1), faces.count(2), faces.count(3)
    mine = chips[0] - left - centre - right
    after = (chips[1] + left, *chips[2:-1], chips[-1] + right, mine)
    return next_player(left_center_right(after))


@game(players=5)
def die_by_die(chips=(3, 3, 3, 3, 3)):
    """The same game, with a node for each die."""
    if sum(map(bool, chips)) == 1:
        return [bool(own) for own in chips]
    held = list(chips)
    for _ in range(min(chips[0], 3)):
        face = roll(die(6))
        held[0] -= face <= 3
        held[1] += face == 1
        held[-1] += face == 3
    return next_player(die_by_die((*held[1:], held[0])))


CASES = {
    "pig": ("Pig for three, to 25", games.pig_for(3, goal=25), 30),
    "lcr": ("Left, Center, Right for five", left_center_right(), 10),
    "singly": ("The same, die by die", die_by_die(), 10),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        title, start, goal = CASES[name]
        solution, seconds = timed(lambda start=start: solve(start, exact=False, progress=False))
        report(title, seconds, "s", at_most=goal)
        print(solution)
    report("Peak memory", peak_megabytes(), "MB")
