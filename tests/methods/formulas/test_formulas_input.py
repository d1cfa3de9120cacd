"""What is refused, in the library and on the command line, and how it is explained."""

import pytest
import sympy
from biased_games import p, pick, plain_piglet, q
from problems import tennis_game, two_states
from sympy import oo, pi, sqrt

from symgame import (
    EndlessPlayError,
    RulesError,
    SymbolicError,
    evaluate,
    flip,
    game,
    roll,
    solve,
    uniform,
)
from symgame.cli import main
from symgame.games import coins


def message(kind, start, **options):
    with pytest.raises(kind) as caught:
        solve(start, **options)
    return str(caught.value)


@pytest.mark.parametrize("start", [coins(4, goal=7, heads=p), two_states(discount=p)])
def test_symbolic_moves_without_over(start):
    text = message(SymbolicError, start)
    assert f"{start._rule.name}(" in text
    assert "Reached" in text
    assert "over=(p, low, high)" in text


def test_a_second_symbol_with_over():
    text = message(SymbolicError, pick(prizes=(p, q)), over=(p, 0, 1))
    assert "payoff q at pick(prizes=(p, q)) after 1" in text
    assert "Put a number in for q" in text


def test_a_namesake_of_the_symbol():
    other = sympy.Symbol("p", positive=True)
    assert "other assumptions" in message(SymbolicError, tennis_game(p=other), over=(p, 0, 1))


@pytest.mark.parametrize("prize", [sqrt(2), pi * p, sqrt(p), sympy.Max(p, 0.5)])
def test_over_takes_only_rational_functions(prize):
    assert "polynomials in p" in message(SymbolicError, pick(prizes=(p, prize)), over=(p, 0, 1))


@pytest.mark.parametrize(
    ("chance", "high", "where"),
    [
        (p, 2, "1 < p <= 2"),
        (2 * p, 1, "1/2 < p <= 1"),
        ((2 * p - 1) ** 2 - sympy.Rational(1, 10**26), 1, "9999999999999/20000000000000 < p"),
    ],
)
def test_a_probability_that_leaves_the_unit_range(chance, high, where):
    text = message(RulesError, tennis_game(p=chance), over=(p, 0, high))
    assert "at tennis_game(won=0, lost=0" in text
    assert where in text
    assert "Narrow the range" in text


def test_a_number_that_divides_by_zero_in_the_range():
    text = message(RulesError, pick(prizes=(1, 1 / (2 * p - 1))), over=(p, 0, 1))
    assert "divides by 0 for p = 1/2" in text


def test_a_discount_that_passes_one_in_the_range():
    text = message(RulesError, two_states(discount=p), over=(p, 0, 2))
    assert "For 1 < p <= 2: two_states(" in text


def test_unclear_endless_play_at_an_end_names_the_point_and_both_fixes():
    text = message(EndlessPlayError, plain_piglet(p), over=(p, 0, 1))
    assert all(words in text for words in ("For p = 0", "piglet(", "endless=1/2", "narrow"))


def test_a_factor_may_not_swap_the_players_along_the_range():
    start = (2 * p - 1) * plain_piglet(0.5)
    assert "who the opponent is" in message(SymbolicError, start, opponent=uniform, over=(p, 0, 1))


@pytest.mark.parametrize("options", [{}, {"over": (p, 0, 1)}])
def test_symbolic_chances_that_do_not_sum_to_one(options):
    @game
    def toss():
        return roll({0: p, 1: 1 - p**2})

    text = message(RulesError, toss(), **options)
    assert all(words in text for words in ("sum to -p**2 + p + 1", "toss()", "weighted"))


@pytest.mark.parametrize("options", [{}, {"over": (p, 0, 1)}])
def test_a_comparison_of_a_symbol_in_the_rules(options):
    @game
    def toss():
        return flip() and p > 0.5 and 2

    text = message(SymbolicError, toss(), **options)
    assert all(words in text for words in ("compare a symbol", "toss() after rolling True"))


@pytest.mark.parametrize("chance", [p, sqrt(2) / 2])
def test_floats_are_not_made_of_symbols_or_irrational_constants(chance):
    assert "exact=False" in message(SymbolicError, tennis_game(p=chance), exact=False)
    with pytest.raises(SymbolicError, match="tennis_game"):
        evaluate(tennis_game(p=chance), exact=False)


@pytest.mark.parametrize(
    "over",
    [p, (p, 0), "p01", ("p", 0, 1), (1 - p, 0, 1), (p, 1, 0), (p, 0, oo), (p, 0, q), (p, 0, pi)],
)
def test_a_bad_range(over):
    assert "\n" in message(SymbolicError, tennis_game(p=p), over=over)


def test_over_does_not_go_with_floats():
    assert "exact=False" in message(SymbolicError, tennis_game(p=p), over=(p, 0, 1), exact=False)


def test_a_plain_solution_has_no_regions():
    with pytest.raises(SymbolicError, match="over="):
        _ = solve(tennis_game(p=p)).regions


@pytest.fixture
def command(capsys, tmp_path):
    rules = tmp_path / "bets.py"
    rules.write_text(
        "from symgame import flip, game\n"
        "@game\n"
        "def bet(colour, chance, side='h'):\n"
        "    return flip(chance) * (2 if colour == 'red' else 1) + 10 * (side == 't')\n"
    )

    def run(*words):
        status = main(["solve", *(word.replace("BET", f"{rules}:bet") for word in words)])
        captured = capsys.readouterr()
        return status, (captured.err if status else captured.out).strip()

    return run


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        (["coins", "left=1", "goal=2", "heads=p"], "p**2"),
        (["coins", "left=1", "goal=1", "heads=1-p"], "1 - p"),
        (["coins", "left=1", "goal=1", "heads=p-q"], "p - q"),
        (["coins", "left=1", "goal=1", "heads=luck^2"], "luck**2"),
        (["coins", "left=1", "goal=1", "heads=E"], "E"),
        (["coins", "left=1", "goal=2", "heads=sqrt(2)/2"], "1/2"),
        (["BET", "colour=red", "chance=p"], "2*p"),
        (["BET", "colour=dark-red", "chance=0.5*p", "side=t"], "p/2 + 10"),
    ],
)
def test_the_command_reads_symbols_and_keeps_words(command, words, printed):
    assert command(*words) == (0, printed)


@pytest.mark.parametrize("over", ["p=0..1", " p = 0.0 .. 100% ", "p=0..2/2"])
def test_the_command_prints_regions(command, over):
    words = "coins", "left=4", "goal=7", "heads=p", "--format", "csv"
    status, text = command(*words, "--over", over)
    span, end, formula = text.splitlines()[1].split(",")
    assert (status, span, end) == (0, "0 <= p <= 1", "1")
    fair = sympy.sympify(formula.lstrip("'")).subs(p, sympy.S.Half)
    assert fair == solve(coins(4, goal=7)).value


def test_the_name_after_over_is_a_symbol_whatever_it_looks_like(command):
    assert "2*luck" in command("BET", "colour=red", "chance=luck", "--over", "luck=0..1")[1]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["heads=p"], "--over p=0..1"),
        (["heads=p", "--over", "p"], "not a range"),
        (["heads=p", "--over", "p=0...1"], "not a range"),
        (["heads=p", "--over", "p=1..0"], "is empty"),
        (["heads=p", "--over", "p=0..oo"], "finite"),
        (["heads=p", "--over", "p=0..one"], "cannot end"),
        (["heads=p", "--over", "q=0..1"], "only to q"),
        (["heads=p", "--over", "p=0..1", "--float"], "exact=False"),
        (["heads=2p"], "cannot be read"),
        (["heads=p/0"], "cannot be read"),
        (["heads=p**p"], "cannot be read"),
        (["heads=p.real"], "cannot be read"),
        (["heads=print(1)"], "cannot be read"),
        (["heads=(p**900)**900"], "too long"),
    ],
)
def test_the_command_explains_bad_input(command, words, complaint):
    status, text = command("coins", "left=4", "goal=7", *words)
    assert status == 1
    assert complaint in text
