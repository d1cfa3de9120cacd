"""Best play over a range of one symbol."""

from dataclasses import replace
from fractions import Fraction

import pytest
import sympy
from biased_games import (
    assert_agrees_with_numbers,
    drawn_piglet,
    p,
    pick,
    plain_piglet,
    probes,
    region_at,
)
from problems import tennis_game, two_states
from sympy import FiniteSet, Interval, Rational, cancel, oo, sqrt

from symgame import (
    Decision,
    Solution,
    StrategyError,
    SymbolicError,
    SymgameError,
    choose,
    evaluate,
    explore,
    flip,
    game,
    solve,
    uniform,
    with_horizon,
)
from symgame.games import coins
from symgame.methods.ranges.algebraic import AlgebraicNumber
from symgame.methods.ranges.answers import RangeAnswers

HALF, THIRD = Rational(1, 2), Rational(1, 3)
UNIT = (p, 0, 1)


def outline(solution):
    return [(region.interval, region.value) for region in solution.regions]


def test_a_region_s_strategy_plays_a_transform_of_the_game():
    @game
    def bet(*, chance):
        return flip(chance) if choose(["toss", "take"]) == "toss" else THIRD

    low, high = solve(bet(chance=p), over=UNIT).regions
    cut_off = with_horizon(bet(chance=HALF), 1)
    assert [evaluate(cut_off, region.strategy).value for region in (low, high)] == [THIRD, HALF]


def test_two_states_break_at_ten_elevenths_and_are_infinite_at_one():
    best = solve(two_states(discount=p), over=UNIT)
    assert outline(best) == [
        (Interval(0, Rational(10, 11)), (11 * p - 10) / (p - 1)),
        (Interval.open(Rational(10, 11), 1), cancel((10 - 11 * p) / ((p - 2) * (p - 1)))),
        (FiniteSet(1), -oo),
    ]
    assert [region.best(two_states()) for region in best.regions[:2]] == [("cash",), ("stay",)]
    assert isinstance(best.value, sympy.Piecewise)
    assert best.value.subs(p, 2) is sympy.nan
    assert best.verify()
    assert_agrees_with_numbers(lambda x: two_states(discount=x), best)


@pytest.mark.slow
def test_biased_coins_match_numbers_beside_every_break():
    best = solve(coins(6, goal=9, heads=p), over=UNIT)
    assert len(best.regions) > 2
    assert_agrees_with_numbers(lambda x: coins(6, goal=9, heads=x), best, None, probes(best, 1))
    assert best.verify()


def test_piglet_matches_numbers_beside_every_break():
    best = solve(plain_piglet(p), over=(p, 0.01, 1))
    assert best.regions[0].high == 1 - sqrt(2) / 2
    assert_agrees_with_numbers(plain_piglet, best)
    assert best.verify()


def test_piglet_to_two_is_the_published_figure_at_a_fair_coin():
    best = solve(drawn_piglet(goal=2, heads=p), over=UNIT)
    assert best.value.subs(p, HALF) == Rational(4, 7)
    assert_agrees_with_numbers(lambda x: drawn_piglet(goal=2, heads=x), best)


@pytest.mark.slow
@pytest.mark.parametrize(
    "make", [lambda x: coins(7, goal=12, heads=x), lambda x: drawn_piglet(goal=4, heads=x)]
)
def test_larger_games_match_numbers_beside_every_break(make):
    best = solve(make(p), over=UNIT)
    assert_agrees_with_numbers(make, best)
    assert best.verify()


@pytest.mark.parametrize("digits", [13, 40])
def test_a_very_narrow_region_is_found(digits):
    half_width = sqrt(2) / 10**digits / 4
    bump = half_width**2 - (p - THIRD) ** 2
    best = solve(pick(prizes=(0, bump)), over=UNIT)
    narrow = best.regions[1]
    assert (narrow.low, narrow.high) == (THIRD - half_width, THIRD + half_width)
    assert [region.value for region in best.regions] == [0, sympy.expand(bump), 0]
    assert best.value.subs(p, THIRD) == half_width**2
    assert best.verify()


def test_breaks_that_floats_cannot_tell_apart_are_kept_in_order():
    cubic, gap = 2 * p**3 - 1, Rational(1, 10**30)
    best = solve(pick(prizes=(0, cubic, 2 * cubic - gap)), over=UNIT)
    assert [region.best(pick()) for region in best.regions] == [(0,), (1,), (2,)]
    assert sympy.minimal_polynomial(best.regions[0].high, p) == cubic
    assert best.verify()


def test_a_move_that_only_touches_the_best_starts_no_region():
    best = solve(pick(prizes=(0, -((2 * p**2 - 1) ** 2))), over=UNIT)
    assert outline(best) == [(Interval(0, 1), 0)]
    assert best.regions[0].best(pick()) == (0,)


@game
def wait_for(*, chance, cost=0):
    return 1 if flip(chance) else cost + wait_for()


def test_a_value_that_jumps_at_an_end_has_a_region_there():
    best = solve(wait_for(chance=p), over=UNIT)
    assert outline(best) == [(FiniteSet(0), 0), (Interval.Lopen(0, 1), 1)]
    best = solve(wait_for(chance=p, cost=1), over=UNIT)
    assert outline(best) == [(FiniteSet(0), oo), (Interval.Lopen(0, 1), 1 / p)]
    assert best.verify()


def test_a_value_may_jump_at_an_irrational_point_inside():
    best = solve(wait_for(chance=(2 * p**2 - 1) ** 2), over=UNIT)
    root = sqrt(2) / 2
    assert outline(best) == [
        (Interval.Ropen(0, root), 1),
        (FiniteSet(root), 0),
        (Interval.Lopen(root, 1), 1),
    ]
    assert best.value.subs(p, root) == 0
    assert best.verify()


def test_a_factor_of_zero_shuts_out_an_infinity():
    best = solve(3 + (2 * p - 1) * wait_for(chance=0, cost=1), over=UNIT)
    assert [region.value for region in best.regions] == [-oo, 3, oo]
    assert best.verify()


def test_unclear_play_is_no_error_where_it_cannot_be_reached():
    @game
    def seesaw():
        return 0 if flip(p) else 1 - seesaw()

    @game
    def start():
        return seesaw() if flip(p) else 0

    best = solve(start(), over=UNIT)
    assert outline(best) == [(Interval(0, 1), cancel(p * (1 - p) / (2 - p)))]
    assert best.verify()
    with pytest.raises(SymgameError, match="For p = 0"):
        best[seesaw()]


def test_assumptions_on_the_symbol_do_not_hide_an_end():
    small = sympy.Symbol("small", positive=True)
    value = solve(wait_for(chance=small), over=(small, 0, 1)).value
    assert [value.subs(small, x) for x in (0, HALF)] == [0, 1]


def test_a_symbol_named_x_is_not_the_variable_of_a_root():
    x = sympy.Symbol("x")
    value = solve(pick(prizes=(0, x**3 + x - 1)), over=(x, 0, 1)).value
    assert value.xreplace({x: sympy.S.One}) == 1


def test_ranges_may_be_negative_irrational_or_one_point():
    prizes = (p, -p, 1)
    assert [r.value for r in solve(pick(prizes=prizes), over=(p, -5, 5)).regions] == [-p, 1, p]
    wide = solve(pick(prizes=prizes), over=[p, -sqrt(2), Fraction(1, 2)])
    assert outline(wide) == [(Interval(-sqrt(2), -1), -p), (Interval.Lopen(-1, HALF), 1)]
    assert outline(solve(pick(prizes=prizes), over=(p, 2, 2))) == [(FiniteSet(2), 2)]


def test_games_with_no_choice_or_no_symbol_have_one_region():
    formula = solve(tennis_game(p=p)).value
    assert outline(solve(tennis_game(p=p), over=UNIT)) == [(Interval(0, 1), formula)]
    assert outline(solve(coins(1, goal=3), over=UNIT)) == [(Interval(0, 1), Rational(1, 8))]


def test_the_best_reply_to_an_opponent_over_a_range():
    def make(heads):
        return drawn_piglet(goal=3, heads=heads)

    def banker(decision):
        return "bank"

    best = solve(make(p), opponent=banker, over=UNIT)
    assert len(best.regions) > 1
    assert_agrees_with_numbers(make, best, banker, probes(best)[::3])
    assert best.verify()
    other_seat = solve(1 - make(THIRD), opponent=banker).value
    assert best[1 - drawn_piglet()].subs(p, THIRD) == other_seat


def test_look_ups_and_moves_are_piecewise_and_solve_on_demand():
    best = solve(coins(5, goal=7, heads=p), over=UNIT)
    for heads in Rational(1, 5), Rational(9, 10):
        numeric = solve(coins(5, goal=7, heads=heads))
        for position in coins(4, 2), coins(6, 1), 1 - coins(3, 3):
            assert best[position].subs(p, heads) == numeric[position]
            moves = {move: worth.subs(p, heads) for move, worth in best.moves(position).items()}
            assert moves == numeric.moves(position)
        assert best[p * coins(4)].subs(p, heads) == heads * numeric[coins(4)]
        assert set(region_at(best, heads).best(coins(5))) <= set(numeric.best(coins(5)))
    assert len(best.decisions()) == len(numeric.decisions())


def test_best_and_strategy_point_to_the_regions():
    best = solve(two_states(discount=p), over=UNIT)
    for ask in (lambda: best.best(two_states()), lambda: best.strategy, best.table, best.visits):
        with pytest.raises(SymbolicError, match="regions"):
            ask()


def test_a_change_of_move_off_the_path_starts_no_region():
    @game
    def start():
        return 5 if choose(["take", "go on"]) == "take" else pick(prizes=(p, 1 - p))

    (region,) = solve(start(), over=UNIT).regions
    with pytest.raises(SymbolicError, match="No one move is best"):
        region.best(pick(prizes=(p, 1 - p)))
    assert evaluate(start(), region.strategy).moves(start())["take"] == 5


@pytest.mark.slow
def test_a_strategy_attains_its_formula_in_the_symbolic_game_and_its_graph():
    start = coins(6, goal=9, heads=p)
    for region in solve(start, over=UNIT).regions:
        assert evaluate(start, region.strategy).value == region.value
    ranged = solve(explore(plain_piglet(p)), over=(p, 0.25, 0.3))
    assert_agrees_with_numbers(lambda x: explore(plain_piglet(x)), ranged)


def test_a_strategy_plays_rules_that_were_made_anew_around_a_number():
    def make(discount):
        @game
        def states(good=True):
            if not good:
                return discount * states(False) - 1
            if choose(["stay", "cash"]) == "cash":
                return 10 + discount * states(False)
            return 5 + discount * states(flip())

        return states()

    assert_agrees_with_numbers(make, solve(make(p), over=UNIT))


@pytest.mark.slow
def test_a_strategy_tells_apart_states_and_moves_that_hold_the_symbol():
    @game
    def offer(amount, *, x):
        return choose([amount, x**2, THIRD])

    @game
    def deal(*, x):
        return offer(x if flip() else 1 - x if flip() else HALF)

    best = solve(deal(x=p), over=UNIT)
    numbers = [Rational(k, 6) for k in range(7)]
    assert_agrees_with_numbers(lambda x: deal(x=x), best, numbers=numbers)


def test_a_strategy_says_so_if_a_number_leaves_a_position_ambiguous():
    def make(x):
        @game
        def bet(stake):
            return stake if choose(["stake", "x"]) == "stake" else 2 * x - stake

        @game
        def start():
            return bet(x + 1) if flip() else bet(x - 1)

        return start, bet

    start, bet = make(p)
    (region,) = solve(start(), over=(p, -2, 2)).regions
    with pytest.raises(StrategyError, match="as a setting"):
        region.strategy(Decision(bet(0), (), ["stake", "x"], 0))


def test_an_opponent_may_mix_with_the_symbol():
    def mixing(chance):
        return lambda decision: {"flip": chance, "bank": 1 - chance}

    start = drawn_piglet(goal=3, heads=HALF)
    value = solve(start, opponent=mixing(p), over=UNIT).value
    assert value.subs(p, HALF) == solve(start, opponent=uniform).value
    assert value.subs(p, 1) == solve(start, opponent=mixing(1)).value


def changed(start, change):
    """Return a solution in which the start's values and moves have been tampered with."""
    values = solve(start, over=UNIT)._answers.whole
    change(values.pieces.values[0], values.pieces.moves[0])
    return Solution(RangeAnswers(values.result(values.pieces)))


def test_verify_refuses_a_missed_region_a_moved_break_and_a_wrong_formula_or_move():
    def miss_region(*tracks):
        for track in tracks:
            del track.starts[1:], track.items[1:]

    def move_break(values, _):
        values.starts[1] = values.starts[1]._replace(point=AlgebraicNumber.at(THIRD))

    def spoil_formula(values, _):
        values.items[1] += 1

    def spoil_move(_, moves):
        moves.items[0] = moves.items[0]._replace(safe=(1,))

    start = pick(prizes=(0, Rational(1, 10**30) - (p - HALF) ** 2))
    assert changed(start, lambda *_: None).verify()
    for change in miss_region, move_break, spoil_formula, spoil_move:
        with pytest.raises(SymgameError, match="The proof fails"):
            changed(start, change).verify()


def test_verify_refuses_a_value_that_is_wrong_at_one_point():
    def drop_jump(values, _):
        del values.starts[1:], values.items[0]

    with pytest.raises(SymgameError, match="At p = 0"):
        changed(wait_for(chance=p), drop_jump).verify()


def test_verify_covers_the_regions():
    best = solve(two_states(discount=p), over=UNIT)
    best._answers.regions = (replace(best.regions[0], high=HALF), *best.regions[1:])
    with pytest.raises(SymgameError, match="regions"):
        best.verify()
