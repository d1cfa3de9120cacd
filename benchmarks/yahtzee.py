"""Yahtzee's tables, advice, distribution, exact value and chase, in CPU seconds.

    python benchmarks/yahtzee.py [--quick]

Each figure comes from a new process, after `import symgame`, with caches in a temporary folder.
The comparison needs `pip install yatzy-solver`. `--quick` stops after the advice.
"""

import argparse
import os
import random
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path

from timing import peak_megabytes, report, timed

from symgame import yahtzee
from symgame.native import machine_code

PEER_NAMES = {"official": "american+forced-joker", "yatzy": "yatzy-scandinavian"}


def afresh(measure, *arguments):
    folder = os.environ["SYMGAME_BENCHMARK_CODE"]
    with ProcessPoolExecutor(1, get_context("spawn"), own_code_cache, [folder]) as pool:
        return pool.submit(measure, *arguments).result()


def own_code_cache(folder):
    machine_code._folders = lambda: [Path(folder)]


def table(rules):
    return timed(lambda: yahtzee.solitaire(rules).value())


def peers_table(rules):
    from yatzy_solver import Solver, Variant

    solver, seconds = timed(lambda: Solver.build(Variant(PEER_NAMES[rules])))
    return solver.state_value("upper 0 | filled -"), seconds


def advice():
    """Return the seconds for each decision of 50 seeded games, with two rerolls left."""
    best, rng, seconds = yahtzee.solitaire(), random.Random(0), []
    for _ in range(50):
        card = yahtzee.Card()
        for _ in best.rules.boxes:
            dice = rng.choices(range(1, 7), k=5)
            seconds.append(timed(lambda card=card, dice=dice: best.moves(card, dice, 2))[1])
            card = card.fill(next(iter(best.moves(card, dice, 0))), dice)
    return seconds


def distribution():
    return timed(yahtzee.solitaire("free_joker").distribution)


def fraction():
    return timed(yahtzee.exact_value)


def beating(rival):
    return *timed(lambda: yahtzee.chase(rival, "free_joker").value()), peak_megabytes()


def duel():
    card = yahtzee.Card("twos, fours, sixes, four_kind, large_straight, yahtzee", upper=27)
    return timed(lambda: yahtzee.duel(card, card).value())


def main(folder, quick):
    os.environ["SYMGAME_BENCHMARK_CODE"] = str(folder / "code")
    os.environ["SYMGAME_CACHE"] = str(folder / "first")
    report("the very first table, compiling included", afresh(table, "official")[1], "s", 20)
    os.environ["SYMGAME_CACHE"] = str(folder / "tables")
    for rules in PEER_NAMES:
        value, seconds = afresh(table, rules)
        report(f"a table, {rules}: {value:.10f}", seconds, "s")
        if find_spec("yatzy_solver"):
            value, peers = afresh(peers_table, rules)
            report(f"  yatzy-solver: {value:.10f}", peers, "s")
            report("  symgame's share of that time", seconds / peers, "", 0.25)
    report("opening a cached table", afresh(table, "official")[1], "s", 0.2)
    seconds = afresh(advice)
    report("advice, mean", 1000 * statistics.mean(seconds), "ms", 5)
    report("advice on the empty card, mean", 1000 * statistics.mean(seconds[::13]), "ms", 5)
    report("the first advice of a process", 1000 * seconds[0], "ms", 5)
    if quick:
        return
    scores, seconds = afresh(distribution)
    report(f"the distribution, compiling included: mean {scores.mean:.4f}", seconds, "s", 10)
    value, seconds = afresh(fraction)
    report(f"the exact fraction, compiling included: {float(value):.4f}", seconds, "s", 20)
    value, seconds, memory = afresh(beating, scores)
    report(f"beating the best player, compiling included: {value:.5f}", seconds, "s", 90)
    report("  peak memory", memory, "MB", 4000)
    value, seconds = afresh(duel)
    report(f"a duel with six open boxes each: {value:.5f}", seconds, "s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="only tables and advice")
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), parser.parse_args().quick)
