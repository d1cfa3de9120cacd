"""Files of games with players=."""

from pathlib import Path

import pytest
from sympy import Rational as R
from sympy import Symbol

from symgame import (
    FormatError,
    SymgameError,
    choose,
    equilibria,
    evaluate,
    explore,
    flip,
    game,
    games,
    load,
    next_player,
    roll,
    save,
    solve,
    together,
    uniform,
    with_horizon,
)

SAMPLE = Path(__file__).parent / "version_3" / "players.symgame"


@game(players=2)
def chicken(*, patience=0.9):
    if choose(["yield", "wait"]) == "yield":
        return 1, 3
    return patience * next_player(chicken())


@game(players=3)
def relay(*, chance=0.5):
    if choose(["run", "rest"]) == "run" and flip(chance):
        return {0: 1}
    return {1: -R(1, 8)} + next_player(relay())


@pytest.mark.parametrize(
    "make",
    [
        lambda: (start := games.truel(), solve(start)),
        lambda: (start := relay(), solve(start, exact=False, tolerance=1e-6)),
        lambda: (start := {2: 1} + next_player(relay()), solve(start, ties="last")),
        lambda: (start := with_horizon(relay(), 2), solve(start)),
        lambda: (start := chicken(), solve(start)),
        lambda: (start := relay(), solve(start, opponent=lambda d: d.options[d.player - 1])),
        lambda: (start := relay(chance=Symbol("p")), evaluate(start, lambda _: "run")),
    ],
)
def test_a_loaded_solution_is_the_same(make, tmp_path):
    start, solution = make()
    save(solution, tmp_path / "file")
    loaded = load(tmp_path / "file", game=start)
    assert (loaded.value, repr(loaded)) == (solution.value, repr(solution)) and loaded.verify()
    for mine, theirs in zip(loaded.decisions(), solution.decisions(), strict=True):
        assert (mine, mine.player) == (theirs, theirs.player)
    assert loaded.values()["value"] == solution.values()["value"]


def test_the_sample_opens():
    loaded = load(SAMPLE, game=relay())
    assert loaded.value == (R(4, 7) - R(1, 56), R(2, 7) - R(1, 14), R(1, 7) - R(1, 28))
    assert loaded[next_player(loaded.decisions()[0].state)][1] == loaded.value[0]
    assert loaded.verify()
    for other in relay(chance=0.25), chicken(), games.pig():
        with pytest.raises(FormatError, match="another game"):
            load(SAMPLE, game=other)


def test_other_moves_or_another_value_are_found_out(tmp_path):
    path, text = tmp_path / "file", SAMPLE.read_text()
    path.write_text(text.replace('"31/56"', '"34/56"'))
    with pytest.raises(FormatError, match="moves are worth"):
        load(path)
    resting = text.replace('["play",0,0,[0]]', '["play",0,0,[1]]').splitlines()
    worth = '["worth","-oo","-oo","-oo"]'
    path.write_text("\n".join(worth if '"worth"' in line else line for line in resting))
    loaded = load(path)
    with pytest.raises(SymgameError, match="gain by playing otherwise"):
        loaded.verify()


@game(players=2)
def pennies(rounds=2):
    if not rounds:
        return 3, 1
    mine, yours = together("HT", "HT")
    won = (mine == yours) * (1 + (mine == "H"))
    return {0: won, 1: 2 - won} + next_player(pennies(rounds - 1)) / 2


@game(players=2)
def breakfast():
    """Cho and Kreps's beer and quiche."""
    is_strong = roll({True: 0.9, False: 0.1}, seen_by=0)
    likes = is_strong == (choose(["beer", "quiche"]) == "beer")
    duels = choose(["duel", "leave"], by=1, secret=True) == "duel"
    return likes + 2 * (not duels), int(duels != is_strong)


@pytest.mark.parametrize(
    "start, make",
    [
        (pennies(), solve),
        (next_player(pennies()), lambda start: solve(start, exact=False)),
        (pennies(), lambda start: solve(start, opponent=uniform)),
        (breakfast(), lambda start: evaluate(start, lambda d: d.options[d.player])),
        (breakfast(), lambda start: equilibria(start)[-1]),
        (games.coins(2, goal=2), lambda start: equilibria(start)[0]),
    ],
)
def test_secrets_and_equilibria_are_loaded_as_they_were(start, make, tmp_path):
    save(solution := make(start), tmp_path / "file")
    loaded = load(tmp_path / "file", game=start)
    assert loaded.value == solution.value and loaded.verify()
    assert loaded.table()["mix"] == solution.table()["mix"]


def test_the_samples_with_secrets_open(tmp_path):
    constant = load(SAMPLE.with_stem("constant_sum"), game=pennies())
    assert constant.value == (R(25, 12), R(23, 12)) and constant.verify()
    pooling = load(path := SAMPLE.with_stem("equilibrium"), game=breakfast())
    assert pooling.value == (R(21, 10), R(9, 10)) and pooling.verify()
    (tmp_path / "file").write_text(path.read_text().replace('"21/10"', '"22/10"'))
    with pytest.raises(FormatError, match="not that of its strategies"):
        load(tmp_path / "file")


def test_a_graph_is_saved_with_its_players(tmp_path):
    save(explore(relay()), tmp_path / "file")
    assert solve(load(tmp_path / "file")).value == solve(relay()).value
