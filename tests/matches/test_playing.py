"""`browse` and `symgame play`, driven as a person would drive them."""

import html
import io
import re
import sys
from fractions import Fraction
from pathlib import Path

import ipywidgets
import pytest
import sympy

from symgame import (
    MAX,
    MIN,
    NOBODY,
    RulesError,
    SymbolicError,
    SymgameError,
    assume,
    browse,
    choose,
    die,
    evaluate,
    explore,
    flip,
    game,
    games,
    load,
    roll,
    save,
    solve,
    together,
    with_horizon,
    with_utility,
)
from symgame.cli import main
from symgame.matches.match import Match

NASTY = "<img src=x onerror=alert(1)> $x$ \x1b[2J"


def parts(widget, kind):
    own = [widget] * isinstance(widget, kind)
    return own + [x for child in getattr(widget, "children", ()) for x in parts(child, kind)]


def markup(widget):
    return "".join(part.value for part in parts(widget, ipywidgets.HTML))


def shown(widget):
    text = re.sub("<[^>]*>", "", re.sub("</(div|td|th|summary)>", " ", markup(widget)))
    return " ".join(html.unescape(text).split())


def offered(widget):
    return [x.description for x in parts(widget, ipywidgets.Button) if x.button_style]


def click(widget, *names):
    for name in names:
        (button,) = (x for x in parts(widget, ipywidgets.Button) if x.description == name)
        button.click()
    return shown(widget)


def finish(widget):
    while offered(widget):
        click(widget, "As the strategy does")
    return shown(widget)


@game
def bet():
    if choose(["gamble", "settle"]) == "settle":
        return 2
    return roll(die(6))


def test_values_reasons_and_costs_are_those_worked_out_by_hand():
    widget = browse(solve(bet()))
    first = shown(widget)
    assert "gamble 7/2 ≈ 3.5000 0 best settle 2 3/2 ≈ 1.5000" in first
    assert "Why gamble? outcome chance leads_to value 1 1/6 ≈ 0.1667 1 1" in first
    assert "settle, which costs 3/2 ≈ 1.5000. Best was gamble." in click(widget, "settle")
    assert click(widget, "Back") == first
    assert "The payoff is 5." in click(widget, "gamble", "5")
    assert click(widget, "New game") == first


def test_values_can_be_hidden_and_the_role_changed():
    widget = browse(solve(bet()))
    parts(widget, ipywidgets.Checkbox)[0].value = False
    assert "7/2" not in shown(widget)
    parts(widget, ipywidgets.Dropdown)[0].value = "Play as player 0"
    assert "You made no mistake." in click(widget, "gamble")


def test_pig_is_won_by_whoever_reaches_the_goal():
    widget = browse(solve(games.pig(goal=6)))
    assert "Player 0 wins." in click(widget, "6")
    assert "Player 1 moves: high" in click(widget, "Back", "1", "2")
    assert "Player 1 wins. The payoff is 0." in click(widget, "roll", "4")


def test_a_click_on_a_button_that_has_gone_does_nothing():
    widget = browse(solve(bet()))
    stale = parts(widget, ipywidgets.Button)[2]
    before = click(widget, stale.description)
    stale.click()
    assert shown(widget) == before


def test_many_options_go_in_a_menu():
    widget = browse(solve(game(lambda: choose(range(100)))()))
    parts(widget, ipywidgets.Dropdown)[1].value = "90"
    assert "costs 9. Best was 99." in click(widget, "Pick")


def test_a_stored_notebook_keeps_a_still_picture():
    bundle = browse(solve(bet()))._repr_mimebundle_()
    assert "gamble" in bundle["text/html"]
    assert "application/vnd.jupyter.widget-view+json" in bundle


def test_names_stay_text():
    @game
    def odd(name):
        return roll({NASTY: 0.5, "b": 0.5}) == choose([NASTY, "b", 1, "1"])

    widget = browse(solve(odd(NASTY)))
    for _ in range(2):
        assert len(set(offered(widget))) == len(offered(widget))
        click(widget, offered(widget)[0])
        assert "&lt;img" in markup(widget)
        assert "<img" not in markup(widget)


@pytest.mark.parametrize("player", [0, 1])
@pytest.mark.parametrize("start", [games.pig(goal=5), games.kuhn_poker()], ids=str)
def test_mean_payoff_is_the_value_less_the_mean_cost(start, player):
    solution, plays, total = solve(start), 400, 0
    match = Match(solution, "test", 1)
    for _ in range(plays):
        match.start(player)
        while match.turn.options:
            match.play(len(match.turn.options) - 1)
        total += match.score() + (-1) ** player * match.turn.lost
    assert abs(total / plays - solution.value) < (0.06 if "pig" in str(start) else 0.2)


@game
def hidden(rounds, secret=None):
    if not rounds:
        return 0
    if secret is None:
        return hidden(rounds, roll([70, 90], seen_by=NOBODY))
    choose(["feint", "lunge"], by=MIN, secret=True)
    return secret * (choose(["stay", "go"]) == "go") + hidden(rounds - 1)


def test_nothing_shown_depends_on_a_secret():
    solution, views, ends = solve(hidden(2)), set(), set()
    for seed in range(12):
        widget = browse(solution, rng=seed)
        views.add((shown(widget), click(widget, "go")))
        ends.add(click(widget, "go"))
    ((first, second),) = views
    assert len(ends) == 3
    assert "stay 80 80" in first
    assert "go 80 0" in second
    assert not re.search("70|90|feint|lunge", first + second)


def test_in_kuhn_poker_a_player_sees_one_card_and_the_published_values():
    solution = solve(games.kuhn_poker())
    views = {shown(browse(solution, player=1, rng=seed)) for seed in range(20)}
    assert all(view.count("Rolled, for your eyes only") == 1 for view in views)
    assert len(views) <= 6  # three cards, after a check or a bet
    # With the middle card, calling a bet one time in three is as good as folding.
    (view,) = (view for view in views if "after 2, bet" in view)
    assert "fold 1 0 2/3 ≈ 0.6667 best call 1 0 1/3" in view


@pytest.mark.parametrize("secret", [False, True])
@pytest.mark.parametrize("player", [0, 1])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_simultaneous_move_is_told_only_afterwards_and_only_if_open(secret, player, sign):
    @game
    def duel():
        high, low = together(["a1", "a2"], ["b1", "b2"], secret=secret)
        return high[1] == low[1]

    widget = browse(solve(sign * duel()), player=player, rng=0)
    mine, theirs = "ab" if (player == 0) == (sign > 0) else "ba"
    assert f"{theirs}1" not in shown(widget) and f"{theirs}2" not in shown(widget)
    after = click(widget, f"{mine}2")
    assert after.count("You play") == 1
    assert (f"Your opponent plays {theirs}" in after) != secret


def test_a_large_solution_is_played_without_its_graph():
    solution = solve(games.pig(goal=16), exact=False)
    assert solution._answers.method == "table"
    value = solution.moves(games.pig(0, 0, 6))["hold"]
    assert f"hold {value:#.6g}" in click(browse(solution), "6")
    for seed in range(4):
        assert re.search("You (win|lose)", finish(browse(solution, player=0, rng=seed)))
    assert "_game" not in vars(solution)


def by_seat(decision):
    return "hold" if decision.player or decision.state.pot > 2 else "roll"


SOLUTIONS = {
    "graph": lambda: solve(explore(games.pig(goal=5))),
    "opponent": lambda: solve(games.pig(goal=5), opponent=by_seat),
    "given": lambda: evaluate(games.pig(goal=5), by_seat),
    "seats off the path": lambda: evaluate(
        games.pig(goal=8), lambda d: by_seat(d) if d.state.pot > 6 else "hold"
    ),
    "horizon": lambda: solve(with_horizon(games.pig(goal=5), 6)),
    "utility": lambda: solve(with_utility(games.coins(2, goal=3), lambda total: total**2)),
    "reply": lambda: solve(games.kuhn_poker(), opponent=lambda d: d.options[0]),
    "given with secrets": lambda: evaluate(games.kuhn_poker(), lambda d: d.options[0]),
    "floats with secrets": lambda: solve(games.goofspiel(3), exact=False),
}


@pytest.mark.parametrize("kind", SOLUTIONS)
@pytest.mark.parametrize("player", [0, 1])
def test_other_solutions_are_played_to_the_end(kind, player):
    solution = SOLUTIONS[kind]()
    for seed in range(3):
        widget = browse(solution, player=player, rng=seed)
        while offered(widget):
            assert "Error" not in click(widget, offered(widget)[0])
        assert "The payoff is" in shown(widget)


@pytest.mark.parametrize("start", [games.pig(goal=4), games.kuhn_poker()], ids=str)
def test_a_loaded_solution_shows_the_same_values(start, tmp_path):
    save(solve(start), tmp_path / "game")
    old, new = (browse(x, player=0, rng=5) for x in (solve(start), load(tmp_path / "game")))
    assert shown(old) == shown(new)
    assert finish(old) == finish(new)


def test_rolls_are_conditioned_by_assume():
    @game
    def even():
        face = roll(die(6))
        assume(face % 2 == 0)
        return face

    widget = browse(solve(even()))
    assert offered(widget) == ["2", "4", "6"]
    assert "The payoff is 6." in click(widget, "6")


def test_assume_with_given_moves_is_refused():
    @game
    def lucky():
        assume(flip(0.5 if choose(["a", "b"]) == "a" else 0.25))
        return 1

    with pytest.raises(SymgameError, match="assume cannot be played against given"):
        browse(evaluate(lucky(), lambda decision: "a"))


def test_a_secret_that_given_play_never_meets_is_refused():
    @game
    def door():
        return choose(["stay", "go"]) == "stay" or roll([1, 2], seen_by=MIN)

    with pytest.raises(SymgameError, match="browse cannot take secrets that the given"):
        browse(evaluate(door(), lambda decision: "stay"))


def test_a_sample_play_with_secrets_says_who_won():
    solution = solve(games.liars_dice(faces=2))
    for seed in range(4):
        play = solution.play(rng=seed)
        assert f"Player {0 if play.rows[-1][-1] > 0 else 1} wins" in play._repr_html_()


def test_a_max_within_an_expression_is_played_best():
    @game
    def pick(n):
        return n if n else 1 + max(pick(3), pick(5))

    assert "The payoff is 6," in finish(browse(solve(pick(0)), player=0))


@pytest.mark.parametrize("over", [False, True])
def test_formulas_can_be_browsed_but_not_played(over):
    p = sympy.Symbol("p")
    start = games.coins(1, goal=1, heads=p)
    solution = solve(start, over=(p, 0, 1)) if over else evaluate(start, lambda d: d.options[0])
    widget = browse(solution)
    assert " p " in shown(widget)
    while offered(widget):
        assert "Error" not in click(widget, offered(widget)[0])
    with pytest.raises(SymbolicError, match="symbols"):
        browse(solution, player=0)


@game
def forever():
    return 1 + Fraction(1, 2) * forever()


@game
def tree(n):
    return tree(n - 1) + tree(n - 2) if n > 1 else 1


@game
def career(pay=None):
    if pay is not None:
        return pay + career(pay)
    offer = choose(["bonus", "plain", "poor"])
    return 100 + career(1) if offer == "poor" else 5 * (offer == "bonus") + career(2)


def test_an_average_is_browsed_by_gain_and_then_by_bias():
    widget = browse(solve(career(), average=True))
    assert "bonus 2 5 0 best plain 2 0 5 poor 1 100 ∞" in shown(widget)
    assert "plain, which costs 5. Best was bonus." in click(widget, "plain")
    assert "poor, which costs oo." in click(widget, "Back", "poor")


def test_endless_play_is_stopped():
    assert "Play was stopped." in shown(browse(solve(forever())))


def test_what_cannot_be_played_is_refused_by_name():
    with pytest.raises(SymgameError, match="browse cannot take rules that add several calls"):
        browse(solve(tree(4)))
    with pytest.raises(RulesError, match=r"Use solve\(game\)"):
        browse(bet())
    with pytest.raises(RulesError, match="player is 0 or 1"):
        browse(solve(bet()), player=2)


def test_browse_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    with pytest.raises(SymgameError, match=r"symgame\[notebooks\]"):
        browse(solve(bet()))


@game
def awkward():
    moves = ["quit", "Up", "UP", (1, 2), 7, NASTY]
    return moves.index(choose(moves, by=MAX))


@game
def discounted(left):
    return left and choose([0, 4]) + Fraction(1, 2) * discounted(left - 1)


@pytest.fixture
def play(monkeypatch, capsys):
    def run(name, typed, *words):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed), encoding="utf-8"))
        monkeypatch.setattr(sys, "path", list(sys.path))
        rules = f"{Path(__file__)}:{name}" if name in globals() else name
        assert main(["play", rules, *words]) == 0
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("typed", [b"settle", b" SeTTle ", b"2", b"#2", b"'settle'"])
def test_the_terminal_tells_what_a_move_cost(play, typed):
    out = play("bet", typed)
    assert "You play settle, which costs 3/2 ≈ 1.5000. Best was gamble." in out
    assert "The payoff is 2" in out


def test_a_mistyped_move_is_asked_for_again_until_input_ends(play):
    out = play("bet", b"setle\n\n9\n\xff\xfe\nback\nhint\nwhy\n")
    assert "'setle' is not a move here. Did you mean settle?" in out
    assert out.count("is not a move here") == 3
    assert re.search(r"gamble +7/2", out) and re.search(r"gamble +6 +1/6", out)
    assert "You play" not in out
    assert out.endswith("The game is left unfinished.\n")


@pytest.mark.parametrize(
    ("typed", "payoff"),
    [(b"quit", 0), (b"up\nUP", 2), (b"1,2", 3), (b"7", 4), (b"1\n#6", 5), (b"/quit", None)],
)
def test_awkward_moves_can_be_typed(play, typed, payoff):
    out = play("awkward", typed)
    assert ("unfinished" if payoff is None else f"The payoff is {payoff},") in out
    assert "\x1b" not in out


def test_costs_add_up_to_the_payoff_lost_and_a_move_can_be_taken_back(play):
    out = play("discounted", b"0\nback\n4\n0\n0\n", "left=3")
    assert "The payoff is 4, and you wanted it high. You made 2 mistakes in 3 moves: 3 lost" in out


def test_a_saved_solution_is_played_like_a_fresh_one(play, tmp_path):
    save(solve(games.pig(goal=6)), path := tmp_path / "pig.symgame")
    words = "pig", b"hold\n" * 20, "goal=6", "--seed", "1"
    assert play(*words, "--load", str(path)) == play(*words)
    assert main(["play", "pig", "goal=7", "--load", str(path)]) == 1


def test_the_terminal_plays_for_an_average(play):
    out = play("career", b"why\nplain\n", "--average")
    assert "worth 2 a step" in out and "plain, which costs 5." in out


def test_the_only_chooser_is_the_default_player(play):
    assert "You are player 1." in play("solitaire_pig", b"", "goal=4")


def test_ctrl_c_stops_the_game_quietly(monkeypatch, capsys):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("builtins.input", interrupt)
    assert main(["play", "coins", "left=2", "goal=2"]) == 130
    assert capsys.readouterr().err == "Stopped.\n"
