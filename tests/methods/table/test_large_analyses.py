"""A game that is too large to list answers as the exact solution of the same game does."""

import pickle
import random
from fractions import Fraction

import pytest
from by_positions import as_table
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from symgame import (
    MAX,
    MIN,
    FormatError,
    RulesError,
    StrategyError,
    TooLargeError,
    assume,
    choose,
    die,
    evaluate,
    flip,
    game,
    load,
    roll,
    save,
    solve,
    uniform,
    with_horizon,
    with_utility,
)
from symgame.exploring.calls import Call
from symgame.games import pig, solitaire_pig
from symgame.methods.table.backups import in_floats, in_fractions
from symgame.rules.positions import IDENTITY
from symgame.rules.specs import CHANCE, CHOICE, HIGH, LOW, NodeSpec
from symgame.runtime import options

PIG = pig(goal=6)


def hold_at_4(decision):
    return "hold" if decision.state.pot >= 4 else "roll"


def by_player(decision):
    return hold_at_4(decision) if decision.player else "roll"


def positions_of(solution):
    graph = solution._answers.graph()
    return max(40, sum(not graph.model.seen(node) for node in graph.nodes))  # or one call's nodes


def both(method, *arguments, **named):
    """Return the exact solution, and one in floats with room for its positions alone."""
    exact = method(*arguments, **named)
    if method is solve and not named and not hasattr(arguments[0], "inner"):
        large = as_table(arguments[0], positions_of(exact))
    else:
        large = method(*arguments, **named, exact=False, max_states=positions_of(exact))
    with pytest.raises(TooLargeError, match="too large to list"):
        large.graph  # noqa: B018
    return exact, large


def close(exact, found):
    """Tell whether nested results are the same, but for rounding."""
    if hasattr(exact, "rows"):
        return exact.columns == found.columns and close(exact.rows, found.rows)
    if hasattr(exact, "items"):
        return set(exact) == set(found) and all(close(x, found[key]) for key, x in exact.items())
    if isinstance(exact, tuple):
        return len(exact) == len(found) and all(map(close, exact, found))
    return found == approx(float(exact), abs=1e-11) if type(found) is float else exact == found


def by_decision(mistakes):
    return {row[0]: row[1:] for row in mistakes.rows}


@game
def duel(lives=3, purse=0):
    """Rolls and both players' choices within one call, paths that meet, rewards, and ends."""
    if not lives:
        return purse
    face = roll(die(4))
    if choose(["keep", "again"]) == "again":
        face = roll(die(3))
    if face % 2 and choose(["pay", "flip"], by=MIN) == "flip":
        return 3 if flip(Fraction(1, 7)) else -duel(lives - 1, purse)
    return face + duel(lives - (face > 1), min(purse + face % 2, 2)) * Fraction(face + 5, 9)


@game
def dawdle(left=13):
    roll(die(2))
    if choose(["wait", "go"]) == "wait":
        return dawdle(left)
    return dawdle(left - 1) if left else flip(Fraction(1, 3))


CASES = {
    "pig": lambda: both(solve, PIG),
    "an expression": lambda: both(solve, 1 - pig(goal=5)),
    "only MIN": lambda: both(solve, solitaire_pig(goal=8)),
    "stalling": lambda: both(solve, dawdle()),
    "opponent": lambda: both(solve, pig(goal=6), opponent=hold_at_4),
    "evaluate": lambda: both(evaluate, PIG, uniform),
    "by player": lambda: both(evaluate, PIG, by_player),
    "horizon": lambda: both(solve, with_horizon(duel(2), 3)),
    "utility": lambda: both(solve, with_utility(solitaire_pig(goal=8), lambda n: n < 3, MIN, 3)),
    "all at once": lambda: both(
        solve, with_utility(with_horizon(duel(2), 2), lambda x: x > 2), opponent=uniform
    ),
}


SLOW = dict.fromkeys(["an expression", "only MIN", "evaluate", "all at once"], pytest.mark.slow)


@pytest.fixture(scope="module", params=[pytest.param(x, marks=SLOW.get(x, ())) for x in CASES])
def pair(request):
    return CASES[request.param]()


def test_the_value_is_proved(pair):
    exact, large = pair
    assert large.bounds[0] <= exact.value <= large.bounds[1]
    assert large.verify(sample=100) if large._answers.table.stalling else large.verify()


def test_rows_are_those_of_the_graph(pair):
    exact, large = pair
    assert [(d, d.player) for d in large.decisions()] == [(d, d.player) for d in exact.decisions()]
    assert close(exact.values(), large.values()) and close(exact.table(), large.table())
    some = {decision.state for decision in exact.decisions()[::9]}.__contains__
    assert large.equations(some) == exact.equations(some) != {}


def test_play_comes_and_ends_as_often(pair):
    exact, large = pair
    assert close(exact.visits(), large.visits()) and close(exact.long_run(), large.long_run())
    for asked in {"up_to": 4}, {"of": "steps", "up_to": 5}, {"of": "end"}:
        truth, found = exact.distribution(**asked), large.distribution(**asked)
        assert close(truth, found) and close(truth.tail, found.tail)
        assert asked.get("of") == "end" or close(truth.variance, found.variance)
    assert large.play(rng=3).rows == exact.play(rng=3).rows


def test_a_copy_answers_too(pair):
    exact, copy = pair[0], pickle.loads(pickle.dumps(pair[1]))
    assert close(exact.values(), copy.values())
    assert sum(copy.visits().values()) == approx(float(sum(exact.visits().values())))


def first(decision):
    return decision.options[0]


def by_what_was_seen(decision):
    return decision.options[sum(x in (2, 3) for x in decision.seen) % 2]


@pytest.mark.parametrize("player", [None, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("strategy", [first, uniform, by_what_was_seen])
@pytest.mark.parametrize("start", [pig(goal=5), duel(2), solitaire_pig(goal=8), dawdle()], ids=str)
def test_mistakes_cost_the_same(start, strategy, player):
    exact, large = (by_decision(x.mistakes(strategy, player)) for x in both(solve, start))
    assert close(exact, large)


def test_mistakes_against_an_opponent_add_up_to_the_value_lost():
    _, large = CASES["opponent"]()
    lost = large.value - evaluate(pig(goal=6), uniform, hold_at_4).value
    assert lost > 0.01 and sum(large.mistakes(uniform)["cost"]) == approx(lost)


def test_where_picks_rows_of_a_game_that_is_solved_as_usual(tmp_path, monkeypatch):
    exact, large = solve(pig(goal=14)), solve(pig(goal=14), exact=False, max_states=2_100)
    save(large, tmp_path / "pig")
    monkeypatch.setattr(options, "MAX_STATES", 1)
    loaded = load(tmp_path / "pig", pig(goal=14), max_states=300)

    def is_level(position):
        return position.me == position.you == 4

    def is_ahead(decision):
        return decision.state.you == 0

    for found in large, loaded:
        assert close(exact.values(is_level), found.values(is_level))
        assert found.equations(is_level) == exact.equations(is_level)
        assert found.card("pot", "me", where=is_ahead) == exact.card("pot", "me", where=is_ahead)
    for too_many in loaded.values, lambda: loaded.table(lambda _: True):
        with pytest.raises(TooLargeError, match=r"more than 300 rows(.|\n)*where="):
            too_many()


def test_a_fair_walk_has_its_closed_forms():
    @game
    def walk(at):
        return at == 20 if at in (0, 20) else walk(at + roll([-1, 1]) * roll([-1, 1]))

    found = as_table(walk(5), max_states=21)
    assert found.visits()[walk(12)] == approx(2 * 5 * (20 - 12) / 20)  # Green's function
    assert found.distribution()[1] == approx(5 / 20)
    assert found.distribution("steps", up_to=3).mean == approx(5 * 15)
    positions, matrix = found.transitions()
    assert matrix[positions.index(walk(7)), positions.index(walk(8))] == 0.5


def test_a_wide_call_is_followed_by_its_nodes_and_not_its_paths():
    @game
    def tosses(left=3):
        if not left:
            return 0
        odd = roll(die(200)) % 2
        odd += roll(die(200)) % 2
        return odd + tosses(left - 1)

    assert as_table(tosses(), max_states=1_000).distribution()[3] == approx(20 / 64)


def test_a_move_that_the_strategy_never_makes_is_solved_when_asked_for():
    exact, large = both(evaluate, PIG, hold_at_4)
    assert close(exact.moves(pig(0, 0, 2)), large.moves(pig(0, 0, 2)))


@pytest.mark.parametrize("rng", [random, random.Random(1)], ids=["global", "own"])
def test_a_strategy_that_draws_is_refused(rng):
    def moody(decision):
        is_moody = (decision.state.me, decision.state.you, decision.state.pot) == (0, 0, 3)
        if is_moody:
            rng.random()  # the answers agree, so only the generator can tell
        return hold_at_4(decision)

    with pytest.raises(StrategyError, match="draws random numbers"):
        as_table(PIG, strategy=moody)
    with pytest.raises(StrategyError, match="draws random numbers"):
        as_table(PIG).mistakes(moody)
    with pytest.raises(StrategyError, match="draws random numbers"):
        solve(PIG).mistakes(moody)


@game
def wager(n=0):
    if n == 30:
        return 0
    if choose(["safe", "bet"]) == "safe":
        return 1 + wager(n + 1)
    roll(die(4))
    return choose([0, 3], by=MIN) + wager(n + 1)


@pytest.mark.parametrize("how", [{}, {"exact": False, "max_states": 60}], ids=["graph", "table"])
def test_an_opponent_that_has_changed_is_not_asked(how):
    paid, asked = 3, []
    best = solve(wager(), opponent=lambda decision: asked.append(decision) or paid, **how)
    assert best.moves(wager(4)) == approx({"safe": 76, "bet": 78})  # a log is no change
    paid = 0
    assert best.value == approx(90) and best[wager(5)] == approx(75)
    with pytest.raises(RulesError, match="not the one that was solved for"):
        best.moves(wager(5 if how else -2))
    paid = 3
    assert best.best(wager(5)) == ("bet",) and best[wager(-2)] == approx(96)


def test_a_utility_that_has_changed_is_not_asked():
    power = 1
    best = solve(with_utility(with_horizon(wager(), 2), lambda total: total**power))
    power = 2
    with pytest.raises(RulesError, match="not the one that was solved for"):
        best.moves(wager(), steps_left=2, total=100)


@game
def late(n=0, *, then):
    if n < 30:
        return late(n + 1) if flip() or choose(["stay", "go"]) == "go" else 0
    if then == "assume":
        assume(flip())
    return flip(seen_by=MAX) if then == "secret" else {"assume": 1}[then]


@pytest.mark.parametrize("then", ["assume", "secret"])
def test_what_a_table_cannot_hold_still_needs_the_graph(then):
    with pytest.raises(TooLargeError, match="more than 40 nodes"):
        evaluate(late(then=then), uniform, exact=False, max_states=40)


def test_a_fault_past_the_limit_on_nodes_is_named():
    with pytest.raises(KeyError, match=r"In late\(n=30"):
        evaluate(late(then="fault"), uniform, exact=False, max_states=40)
    with pytest.raises(TooLargeError, match="more than 10 positions"):
        evaluate(late(then="fault"), uniform, exact=False, max_states=10)


def test_a_played_table_is_not_saved_as_one_of_plain_rules(tmp_path):
    _, large = CASES["opponent"]()
    with pytest.raises(FormatError, match="no opponent"):
        save(large, tmp_path / "pig", table=True)
    with pytest.raises(TooLargeError, match="too large to list"):
        save(large, tmp_path / "pig")


def test_rules_that_have_changed_are_not_read():
    goal = 9

    @game
    def count(n=0):
        return n if n >= goal else count(n + roll(die(2)) if flip() else n)

    found = solve(count(), exact=False, max_states=11)
    goal = 8
    for call in found.values, found.visits, found.decisions:
        with pytest.raises(RulesError, match="not those that were solved"):
            call()


NEAR = st.builds(lambda a, b: a + b * 2.0**-50, st.sampled_from([0, 0.5, 1]), st.integers(-40, 40))


@given(st.lists(st.tuples(NEAR, st.sampled_from([1e-300, 1e-15])), min_size=4, max_size=4))
def test_floats_pick_the_moves_that_fractions_pick(rows):
    thirds = NodeSpec(CHANCE, (0, 1), (Fraction(1, 3), Fraction(2, 3)))
    high, low = (NodeSpec(CHOICE, (0, 1), owner=owner) for owner in (HIGH, LOW))
    affines = [[IDENTITY] * 2, [IDENTITY, (1, -1)], [(Fraction(1, 3), Fraction(1, 3)), IDENTITY]]
    call = Call([high, thirds, low], affines, [[~1, ~2], [0, 1], [2, 3]])
    assert in_floats(call, rows.__getitem__)[1] == in_fractions(call, rows.__getitem__)[1]
