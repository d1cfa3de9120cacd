"""The analyses of a game with players=, against values found by hand."""

import io
import pickle
from fractions import Fraction

import pytest
from matplotlib import pyplot
from sympy import Rational as R
from sympy import Symbol

from symgame import (
    RulesError,
    SymgameError,
    TooLargeError,
    as_text,
    browse,
    choose,
    diagram,
    die,
    evaluate,
    explore,
    flip,
    force,
    formats,
    game,
    games,
    next_player,
    plot,
    prune,
    roll,
    simulate,
    solve,
    sweep,
    textbook,
    with_utility,
)
from symgame.cli import main

TRUEL = R(25, 63), R(8, 21), R(2, 9)
HALF = R(1, 2)
RACE = R(4, 7), R(2, 7), R(1, 7)


@game(players=3)
def race(*, chance=HALF):
    if choose(["try", "skip"]) == "try" and flip(chance):
        return 1, 0, 0
    return next_player(race())


def shoot_the_next(decision):
    return decision.options[0]


@pytest.fixture(scope="module")
def truel():
    return solve(games.truel())


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    pyplot.close("all")


def test_moves_are_numbered_as_at_the_expression():
    best = solve(race())
    assert best.moves(race()) == {"try": RACE, "skip": (R(1, 7), R(4, 7), R(2, 7))}
    assert best.moves(next_player(race()), player=1)["try"] == (R(1, 7), R(4, 7), R(2, 7))
    with pytest.raises(SymgameError, match="not player 2's"):
        best.moves(race(), player=2)
    assert best.values().rows == ((HALF, RACE),)
    assert best.table().rows == ((HALF, (), RACE, ("try",), R(3, 7), 0),)


def test_a_margin_and_a_card_are_the_choosers(truel):
    duel = truel.table(lambda decision: decision.state.living == (2, 0))
    assert (duel["by"], duel["margin"]) == ((2,), (R(1, 3),))
    card = truel.card("living", player=1)
    with pytest.raises(RulesError, match="where must be a function"):
        truel.card("living", player=1, where=3)
    assert {living[0] for living in card["living"]} == {1}
    assert dict(card.rows)[1, 2, 0] == (2,)


def test_an_explanation_adds_up():
    rows = solve(race()).explain(next_player(race())).rows
    assert [row[1:3] for row in rows if row[0] == "try"] == [(True, HALF), (False, HALF)]
    assert rows[0][3:] == ((0, 1, 0), (0, 1, 0))
    assert rows[1][3:] == (next_player(race(chance=HALF), 2), (R(2, 7), R(1, 7), R(4, 7)))

    @game(players=2)
    def mean(n=1):
        return {0: 1} + mean(0) / 2 + next_player(mean(0)) / 4 if n else (4, 8)

    rows = solve(mean()).explain(mean()).rows
    assert [sum(row[2] * row[4][k] for row in rows) for k in (0, 1)] == [5, 5]


@pytest.mark.parametrize("player", [0, 1, 2])
def test_mistakes_add_up_to_what_one_player_loses(truel, player):
    def deviating(decision):
        return (shoot_the_next if decision.player == player else truel.strategy)(decision)

    lost = TRUEL[player] - evaluate(games.truel(), deviating).value[player]
    found = truel.mistakes(shoot_the_next, player)
    assert sum(found["cost"]) == lost and (lost > 0) == (player != 1)
    assert {decision.player for decision in found["decision"]} <= {player}


def test_a_rule_of_thumb_and_a_single_card_have_one_players_value():
    best = solve(race())
    for player in range(3):
        rule, card = (
            best.rule_of_thumb(size=1, player=player),
            best.card("seen", single=True, player=player),
        )
        assert (rule.value, rule.loss, card.value) == (RACE[player], 0, RACE[player])
    assert evaluate(race(), rule).value == RACE


def test_distributions_are_of_tuples(truel):
    wins = {(1, 0, 0): TRUEL[0], (0, 1, 0): TRUEL[1], (0, 0, 1): TRUEL[2]}
    assert dict(truel.distribution()) == wins
    assert dict(truel.distribution(player=2)) == {0: R(7, 9), 1: R(2, 9)}
    best = solve(race())
    assert best.distribution("steps", up_to=2).mean == 2 == best.visits()[race()]
    assert best.transitions()[1][0, :].tolist() == [[HALF, HALF]]
    assert evaluate(race(), lambda _: "skip").distribution().tail == 1


@pytest.mark.parametrize("ending", [0, 1])
def test_a_loop_that_turns_the_table_pays_whoever_ends_it(ending):
    @game(players=3)
    def passing():
        return (1, 0, 0) if ending and flip() else next_player(passing())

    # Each is half as likely to end it as the one before.
    wins = {(1, 0, 0): R(4, 7), (0, 1, 0): R(2, 7), (0, 0, 1): R(1, 7)}
    totals = solve(passing()).distribution()
    assert (dict(totals), totals.tail) == ((wins, 0) if ending else ({}, 1))


def test_rewards_are_collected_by_seat():
    @game(players=2)
    def collect(left):
        if left == 0 or flip():
            return 0
        return {0: 1} + next_player(collect(left and left - 1))

    assert dict(solve(collect(2)).distribution()) == {
        (0, 0): HALF,
        (1, 0): HALF**2,
        (1, 1): HALF**2,
    }
    endless = solve(collect(None))
    with pytest.raises(TooLargeError, match=r"player=k"):
        endless.distribution()
    assert endless.distribution(player=1, up_to=1)[1] == R(3, 16)
    best = solve(collect(3))
    assert max(best.play(rng=seed)["total"] for seed in range(40)) == (
        (1, 0),
        (1, 1),
        (2, 1),
        (2, 1),
    )


def test_a_sample_has_an_interval_for_each_player():
    sample = simulate(race(), lambda _: "try", plays=2000, rng=1)
    assert set(sample) == {(1, 0, 0), (0, 1, 0), (0, 0, 1)} and sum(sample.mean) == 1
    for low, value, high in zip(
        *sample.interval(0.999)[:1], RACE, sample.interval(0.999)[1], strict=True
    ):
        assert low < value < high < low + 0.1


def test_a_play_names_the_players_as_at_the_start():
    play = solve(race()).play(rng=0)
    movers = [by for by in play["by"] if by.startswith("player")]
    assert movers == ["player 0", "player 1", "player 2"] and play["total"][-1] == (0, 0, 1)


def test_a_sweep_has_a_column_and_a_line_for_each_player():
    table = sweep(games.pig_for, {"players": [2, 3], "goal": [2]})
    assert table.columns == ("players", "goal", "player 0", "player 1", "player 2")
    assert table.rows == ((2, 2, R(6, 7), R(1, 7), None), (3, 2, R(36, 43), R(6, 43), R(1, 43)))
    lines = plot(sweep(race, {"chance": [Fraction(1, 2), 1]}, ties="first")).get_lines()
    assert [list(line.get_ydata()) for line in lines] == [[4 / 7, 1], [2 / 7, 0], [1 / 7, 0]]


def test_plots_diagrams_and_views(truel):
    assert [bar.get_height() for bar in plot(truel).patches] == list(map(float, TRUEL))
    best = solve(games.pig_for(3, goal=6))
    card = best.card("pot", show="value", where=lambda d: d.state.scores == (0, 0, 0))
    assert len(plot(card).get_lines()) == 3
    texts = {text.get_text() for text in diagram(solve(race())).texts}
    assert {"(4/7, 2/7, 1/7)", "by player 0", "[next(v)]"} <= texts
    assert "0.3968" in truel._repr_html_() and "other equilibria" in truel._repr_html_()
    assert "0.2222" in truel.moves(games.truel())._repr_html_()
    assert "0.2222" in truel.table().text(numbers="decimal")
    assert as_text(truel.value, "percent", 0) == "(40%, 38%, 22%)"
    assert browse(truel, player=2, rng=1).children


def test_graphs_and_pickles_are_the_same_game(truel):
    assert solve(explore(race())).value == solve(force(race(), lambda _: "try")).value == RACE
    copy = pickle.loads(pickle.dumps(truel))
    assert copy.value == TRUEL and copy[games.truel((0, 2))] == (R(1, 3), 0, R(2, 3))
    assert copy.verify()


def test_what_needs_one_payoff_is_refused_by_name(truel, tmp_path):
    for call in (
        lambda: solve(race(), average=True),
        lambda: solve(race(), over=(Symbol("p"), 0, 1)),
        lambda: solve(with_utility(race(), abs)),
        lambda: prune(race()),
        lambda: list(textbook.value_iteration(race())),
        lambda: formats.write_drn(race(), tmp_path / "race.drn"),
        truel.equations,
    ):
        with pytest.raises(SymgameError, match="players="):
            call()


def test_the_command(capsys, monkeypatch):
    main(["solve", "truel", "--format", "csv"])
    assert capsys.readouterr().out.split() == ["player,value", "0,25/63", "1,8/21", "2,2/9"]
    main(["sweep", "pig_for", "players=2..3", "goal=2", "--format", "csv", "--ties", "first"])
    assert capsys.readouterr().out.splitlines()[-1] == "3,2,36/43,6/43,1/43"
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\nwhy\npass\nquit\n"))
    main(["play", "truel", "--player", "1", "--seed", "1"])
    told = capsys.readouterr().out
    assert "Player 0 plays pass." in told and "You play pass, which costs 8/21" in told


def test_a_distribution_of_tuples_has_each_players_moments():
    @game(players=2)
    def split():
        share = roll(die(3))
        return share, 6 - 2 * share

    for totals in solve(split()).distribution(), solve(split(), exact=False).distribution():
        assert totals.mean == pytest.approx((2, 2))
        assert [*map(float, totals.variance)] == pytest.approx([2 / 3, 8 / 3])
    assert len(simulate(split(), plays=10, rng=1).std) == 2
