"""What a solution of a game with secrets tells, and what a strategy is told."""

import pickle
import subprocess
import sys

import pytest
import secret_games as known
from sympy import Rational

from symgame import (
    MAX,
    MIN,
    NOBODY,
    RulesError,
    choose,
    diagram,
    evaluate,
    explore,
    flip,
    game,
    plot,
    roll,
    simulate,
    solve,
    together,
    uniform,
)
from symgame.games import goofspiel, kuhn_poker, leduc_poker, liars_dice

THIRD = Rational(1, 3)


@pytest.fixture(scope="module")
def kuhn():
    return solve(kuhn_poker())


def test_the_second_player_has_kuhns_only_optimal_strategy(kuhn):
    calls = [kuhn.mix(kuhn_poker(), card, "bet", player=1)["call"] for card in (1, 2, 3)]
    bets = [kuhn.mix(kuhn_poker(), card, "check")["bet"] for card in (1, 2, 3)]
    assert (calls, bets) == ([0, THIRD, 1], [THIRD, 0, 1])


def test_a_player_is_counted_as_if_the_expression_were_the_start(kuhn):
    assert kuhn.mix(-kuhn_poker(), 2, "bet", player=0)["call"] == THIRD
    assert kuhn.moves(1 - kuhn_poker(), 3) == {"check": -THIRD / 2, "bet": -THIRD / 2}


def test_moves_are_valued_by_what_the_chooser_has_seen(kuhn):
    # With a 2, a bet wins 1 from a 1, which folds, and loses 2 to a 3.
    assert kuhn.moves(kuhn_poker(), 2) == {"check": -THIRD, "bet": Rational(-1, 2)}
    assert kuhn.best(kuhn_poker(), 2) == ("check",)
    assert kuhn.best(kuhn_poker(), 2, "check", "bet") == ("fold", "call")
    monty = known.monty_hall(hostile=False)
    assert solve(monty).moves(monty, 1, 3) == {1: THIRD, 2: 2 * THIRD}


def test_moves_against_a_given_opponent():
    reply = solve(kuhn_poker(), opponent=uniform)
    assert reply.moves(kuhn_poker(), 1) == {"check": -1, "bet": Rational(-1, 2)}
    assert reply.mix(kuhn_poker(), 1)["bet"] == 1


def test_a_sure_lie_is_called_however_play_got_there():
    best = solve(liars_dice(3))
    lies = [d for d in best.decisions() if (d.seen[0], d.seen[-1]) == (1, (2, 2))]  # two 2s
    assert len(lies) == 16 and all(best.strategy(d) == {"liar": 1} for d in lies)


def test_leduc_never_folds_a_pair_where_its_own_play_never_comes():
    best = solve(leduc_poker())
    decisions = {(d.player, d.seen): d for d in best.decisions()}

    def is_avoided(player, seen):
        earlier = ((decisions.get((player, seen[:i])), seen[i]) for i in range(len(seen)))
        return any(d is not None and move not in best.strategy(d) for d, move in earlier)

    pairs = [d for key, d in decisions.items() if key[1].count(key[1][0]) == 2 and is_avoided(*key)]
    assert len(pairs) > 10 and not any("fold" in best.strategy(d) for d in pairs)


def test_payoffs_lists_the_moves_of_max_in_its_first_column():
    table = solve(known.inspection(3, 1)).payoffs(known.inspection(3, 1))
    assert table.columns[1:] == (True, False)
    assert table.rows == ((True, -1, 1), (False, 1, THIRD))


def test_the_two_sides_of_a_together_are_different_decisions():
    first, second = solve(known.odd_or_even()).decisions()
    assert (first.by, second.by, first.player, second.player) == (MAX, MIN, 0, 1)
    assert first != second and (first.seen, first.options) == (second.seen, second.options)


@pytest.mark.parametrize("secret", [False, True])
def test_a_together_adds_the_pair_or_ones_own_move(secret):
    @game
    def twice():
        together("a", "b", secret)
        return sum(together([1], [2]))

    seen = {d.by: d.seen for d in solve(twice()).decisions() if d.seen}
    assert seen == ({MAX: ("a",), MIN: ("b",)} if secret else dict.fromkeys(seen, (("a", "b"),)))
    assert len(seen) == 2


def test_a_match_splits_into_rounds():
    best = solve(known.dice_match())
    states = {(d.state.mine, d.state.yours) for d in best.decisions()}
    assert states == {(2, 2), (1, 2), (1, 1)}  # the loser opens
    assert best[known.dice_match(1, 1)] == solve(known.dice_match(1, 1)).value


@game
def hide():
    return -seek(roll(["HIDDEN 1", "HIDDEN 2"], MAX), code=roll(["HIDDEN 3", "HIDDEN 4"], NOBODY))


@game
def seek(place, *, code=None):
    flip(seen_by=MAX)
    other = choose(["HIDDEN 5", "HIDDEN 6"], by=MIN, secret=True)
    mine, _ = together([1, 2], ["HIDDEN 7", "HIDDEN 8"], secret=True)
    return (place[-1] == str(choose([1, 2]))) + (other[-1] == str(mine + 4))


@pytest.mark.parametrize(
    "run",
    [
        lambda spy: evaluate(hide(), uniform, spy).verify(),
        lambda spy: solve(hide(), opponent=spy).table(),
        lambda spy: solve(hide(), opponent=spy, exact=False).verify(),
        lambda spy: simulate(hide(), uniform, spy, plays=100, rng=1),
        lambda spy: evaluate(hide(), uniform, spy).play(rng=1),
        lambda spy: solve(explore(hide()), opponent=spy),
    ],
)
def test_no_secret_reaches_a_strategy(run):
    told = []

    def spy(decision):
        told.append((decision.state, decision.seen, decision.options, decision.player, decision.by))
        return uniform(decision)

    run(spy)
    assert told and "HIDDEN" not in repr(told)
    assert {(state, player, by) for state, _, _, player, by in told} == {(hide(), 1, MIN)}


def test_rules_run_for_each_position_and_not_for_each_history():
    runs = []

    @game
    def chat(coin=None, left=11):
        runs.append(left)
        if coin is None:
            return chat(flip(seen_by=NOBODY))
        return chat(coin, left - 1) if left and choose("ab") else coin

    assert solve(chat()).value == Rational(1, 2) and len(runs) < 500  # of 4,096 histories


def test_a_play_shows_each_player_only_their_own_card(kuhn):
    play = kuhn.play(rng=1)
    mine, yours = play["outcome"][:2]
    assert play["player 0 sees"][:2] == (mine, None) and play["player 1 sees"][:2] == (None, yours)
    assert play["player 0 sees"][2:] == play["player 1 sees"][2:] == play["outcome"][2:]


def test_distributions_and_visits_are_those_of_the_mixed_strategies():
    fingers = solve(known.odd_or_even()).distribution()  # each shows one finger 7 times in 12
    assert [fingers[x] * 144 for x in (-2, 3, -4)] == [49, 70, 25]
    best = solve(known.inspection(3, 1))  # each acts on the first day with chance 1/4
    assert best.visits()[known.inspection(2, 1)] == Rational(9, 16)
    assert best.distribution("steps")[2] == Rational(9, 16)


def test_a_simulation_agrees_with_the_value(kuhn):
    sample = simulate(kuhn_poker(), uniform, kuhn.strategy, plays=5000, rng=1)
    exact = evaluate(kuhn_poker(), uniform, kuhn.strategy).value
    assert abs(sample.mean - exact) < 4 * sample.standard_error < 0.1


@pytest.mark.slow
def test_a_table_and_a_card_show_the_mix(kuhn):
    assert len(kuhn.table().rows) == len(kuhn.decisions()) == 12
    card = kuhn.card(lambda d: d.seen[0], lambda d: d.seen[1], where=lambda d: d.player == 1)
    assert str(card["bet"][1]) == "fold 2/3, call 1/3"
    assert "67% | 33%" in [text.get_text() for text in plot(card).texts]


@pytest.mark.slow
def test_graphs_and_diagrams_say_who_sees_what(kuhn):
    graph = explore(kuhn_poker())
    audiences = [graph.nodes[graph.find(kuhn_poker(), *seen)]["seen_by"] for seen in ((), (1,))]
    assert audiences == [MAX, MIN]
    for drawn in (kuhn_poker(), kuhn):
        assert "seen by MIN" in " ".join(text.get_text() for text in diagram(drawn).texts)


@game
def offer():
    return 5 if choose(["leave", "play"]) == "leave" else kuhn_poker()


def test_a_look_up_can_meet_a_secret_that_play_does_not():
    cautious = evaluate(offer(), lambda d: "leave" if "leave" in d.options else uniform(d))
    assert cautious.moves(offer()) == {"leave": 5, "play": Rational(1, 8)}
    assert cautious.moves(kuhn_poker(), 3, "bet") == {"fold": 1, "call": -2}
    with pytest.raises(RulesError, match="No player has a choice"):
        cautious.moves(kuhn_poker(), 2, 3)  # both cards
    settled = solve(known.inspection(2, 2))
    assert settled.mix(known.inspection(2, 1), player=1)[True] == THIRD
    assert settled.payoffs(known.inspection(2, 1)).rows == ((True, -1, 1), (False, 1, 0))


@pytest.mark.parametrize(
    "make",
    [
        lambda: solve(kuhn_poker()),
        lambda: solve(goofspiel(3), exact=False),
        lambda: solve(kuhn_poker(), opponent=uniform),
        lambda: evaluate(kuhn_poker(), uniform),
        lambda: solve(known.big_match()),
    ],
)
def test_a_solution_and_its_strategy_can_be_pickled(make):
    solution = make()
    copy, strategy = map(pickle.loads, map(pickle.dumps, (solution, solution.strategy)))
    assert copy.value == solution.value and copy.verify()
    assert all(strategy(d) == solution.strategy(d) for d in solution.decisions())


@pytest.mark.slow
def test_only_a_linear_programme_imports_its_library():
    program = """
import sys
from symgame import games, solve
for rules in games.pig(goal=5), games.goofspiel(3), games.kuhn_poker():
    solve(rules).verify()
    print(any(name in sys.modules for name in ("highspy", "scipy.optimize")))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == ["False", "False", "True"]
