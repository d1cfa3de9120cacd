"""The numbers that plots draw, and whether their labels can be read."""

import io
import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from awkward_games import NAMES, named, offer, p, prize, waiting
from figure_checks import assert_legible, key, texts, ticks
from matplotlib import pyplot
from pytest import approx
from sympy import oo

from symgame import (
    Distribution,
    FormatError,
    SymbolicError,
    Table,
    binomial,
    choose,
    dice,
    die,
    flip,
    four21,
    game,
    plot,
    roll,
    solve,
    sweep,
    weighted,
)
from symgame.cli import main
from symgame.games import coins, pig, solitaire_pig

TWO_DICE = dice(2).map(sum)
WAYS = np.array([1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1])


def bars(container):
    return np.array([(bar.get_center()[0], bar.get_height()) for bar in container])


def test_bars_stand_at_their_outcomes():
    assert bars(plot(TWO_DICE).patches) == approx(np.c_[2:13, WAYS / 36])


@pytest.mark.parametrize(
    ("kind", "ways", "steps"),
    [(" At least", WAYS.cumsum()[::-1], "steps-pre"), ("at_most", WAYS.cumsum(), "steps-post")],
)
def test_running_totals_include_their_own_outcome(kind, ways, steps):
    (line,) = plot(TWO_DICE, kind=kind).lines
    assert line.get_xydata() == approx(np.c_[2:13, ways / 36])
    assert line.get_drawstyle() == steps


def test_compared_distributions_stand_side_by_side():
    ax = plot({"_d2": die(2), "d4": die(4)})
    assert key(ax) == ["_d2", "d4"]
    assert bars(ax.containers[0]) == approx(np.array([(0.8, 0.5), (1.8, 0.5)]))
    assert bars(ax.containers[1]) == approx(np.c_[1.2:5, [0.25] * 4])


def test_a_tail_counts_in_at_least_and_is_declared():
    turns = solve(solitaire_pig(goal=2)).distribution(up_to=2)
    ax = plot(turns, kind="at_least")
    assert ax.lines[0].get_ydata() == approx([1, 1 / 6])
    assert texts(ax) == ["Not drawn: the tail, of probability 1/36."]


def test_an_arrowhead_points_to_the_tail():
    for sign, end in (1, 1), (-1, 0):
        (arrow,) = plot(sign * die(6).explode(up_to=10)).collections
        assert arrow.get_offsets().tolist() == [[end, 0]]


def test_an_infinite_outcome_is_declared():
    ax = plot(Distribution({-1: 0.25, oo: 0.75}))
    assert bars(ax.patches) == approx(np.array([(-1, 0.25)]))
    assert texts(ax) == ["Not drawn: ∞, of probability 3/4."]


def test_many_outcomes_are_all_drawn_and_the_view_says_what_it_leaves_out():
    ax = plot(binomial(500))
    tops = np.array([top for _, top in ax.collections[0].get_segments()])
    assert (tops[:, 1].sum(), tops[:, 0] @ tops[:, 1]) == approx((1, 250))
    assert 190 < ax.get_xlim()[0] < 220 and "from 0 to 500" in " ".join(texts(ax)[0].split())


def test_a_second_plot_on_the_same_axes_takes_the_next_colour_and_joins_the_key():
    _, ax = pyplot.subplots()
    for faces in (4, 6):
        assert plot(die(faces), kind="at_most", ax=ax, label=f"d{faces}", lw=3) is ax
    assert key(ax) == ["d4", "d6"] and len({line.get_color() for line in ax.lines}) == 2
    assert ax.lines[1].get_linewidth() == 3 and len(pyplot.get_fignums()) == 1


def test_a_sweep_is_a_line_in_the_order_of_its_parameter():
    ax = plot(sweep(coins, {"left": [1], "goal": [3, 1, 2]}))
    assert ax.lines[0].get_xydata().tolist() == [[1, 1 / 2], [2, 1 / 4], [3, 1 / 8]]
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_title()) == ("goal", "value", "left = 1")


def test_two_parameters_are_a_heat_map_or_lines():
    table = sweep(coins, {"left": [1], "goal": [1, 2, 4], "heads": [0.5, 0.25]})
    powers = np.array([[0.25], [0.5]]) ** [1, 2, 4]
    ax = plot(table, kind="heatmap")
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("goal", "heads")
    assert (ticks(ax.xaxis), ticks(ax.yaxis)) == (["1", "2", "4"], ["0.25", "0.5"])
    assert ax.collections[0].get_array().tolist() == powers.tolist()
    assert texts(ax)[:2] == ["0.250", "0.063"]  # halves round away from zero, as in as_text
    turned = plot(table, x="heads", kind="heatmap")
    assert turned.collections[0].get_array().tolist() == powers.T.tolist()
    ax = plot(table)
    assert key(ax) == ["0.5", "0.25"] and ax.lines[1].get_ydata() == approx(powers[0])


def test_failed_and_infinite_points_are_gaps_that_are_declared():
    with pytest.warns(RuntimeWarning):
        ax = plot(sweep(prize, {"amount": range(5)}))
    assert ax.lines[0].get_ydata() == approx([np.nan, 1, 1 / 2, np.nan, 1 / 4], nan_ok=True)
    assert texts(ax) == ["Not drawn: amount = 0 (failed); amount = 3 (∞)."]


def test_a_card_writes_and_colours_each_cell():
    ax = plot(solve(coins(3, goal=3)).card("points", "left"))
    cells = {text.get_position(): text.get_text() for text in ax.texts}
    assert cells.pop((3, 0)) == "1 or 3" and set(cells.values()) == {"1"} and len(cells) == 8
    assert key(ax) == ["1", "1 or 3"] and (ax.get_xlabel(), ax.get_ylabel()) == ("left", "points")
    mesh, tie = ax.collections[0], ax.get_legend().legend_handles[1]
    assert mesh.to_rgba(mesh.get_array())[0, 2] == approx(tie.get_facecolor())


def test_long_labels_along_a_card_stay_inside_the_figure():
    @game
    def market():
        roll([("green apple", "blue cheese"), ("green apple", "chinese silk")])
        return choose(["buy", "leave"]) == "buy"

    ax = plot(solve(market()).card(lambda decision: decision.seen[0]))
    ax.figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert len(boxes) == 2 and all(box.x0 >= 0 and box.y0 >= 0 for box in boxes)


def test_a_card_of_values_marks_the_cells_that_disagree():
    best = solve(coins(2, goal=2))
    assert "varies" in texts(plot(best.card("points", lambda d: 0, show="value")))


def test_a_card_of_counts_with_no_columns_has_a_dot_for_each_best_move():
    card = solve(coins(3, goal=3)).card("left", where=lambda d: d.state.points == 0)
    assert plot(card).lines[0].get_xydata().tolist() == [[1, 1], [2, 1], [3, 1], [3, 3]]


@pytest.mark.parametrize(("count", "last"), [(12, "l"), (26, "7 others")])
def test_many_named_moves_get_a_key_and_no_colour_bar(count, last):
    @game
    def spell(at=0):
        letter = choose(list("abcdefghijklmnopqrstuvwxyz"))
        return 0 if ord(letter) != 97 + at else 1 if at == count - 1 else spell(at + 1)

    ax = plot(solve(spell()).card(lambda d: d.state.at // 6, lambda d: d.state.at % 6))
    assert ax.figure.axes == [ax] and key(ax)[0] == "a" and key(ax)[-1] == last
    assert len({patch.get_facecolor() for patch in ax.get_legend().get_patches()}) == len(key(ax))


def test_a_range_names_the_move_in_each_region():
    ax = plot(solve(offer(), over=(p, 0, 1)))
    places = {x.get_text(): x.get_position()[0] for x in ax.texts if x.get_gid() == "move"}
    assert places == approx({"settle": 1 / 6, "gamble": 2 / 3})


def test_a_range_follows_each_formula_and_marks_the_break():
    ax = plot(solve(offer(), over=(p, 0, 1)))
    (rule,) = (line for line in ax.lines if line.get_gid() == "break")
    xs, ys = np.concatenate([line.get_xydata() for line in ax.lines if line is not rule]).T
    assert ys == approx(np.maximum(xs, 1 / 3)) and (xs.min(), xs.max()) == (0, 1)
    assert rule.get_xdata()[0] == approx(1 / 3) and ticks(ax.child_axes[0].xaxis) == ["1/3"]


@pytest.mark.slow
def test_a_long_polynomial_is_not_drawn_as_rounding_noise():
    @game
    def tails(left=80):
        return 1 if not left else 0 if flip(p) else tails(left - 1)

    xs, ys = plot(solve(tails(), over=(p, 0, 1))).lines[0].get_data()
    assert ys == approx((1 - xs) ** 80, abs=1e-12)


def test_a_pole_is_declared_and_does_not_flatten_the_curve():
    ax = plot(solve(waiting(), over=(p, 0, 1)))
    xs, ys = ax.lines[1].get_data()
    assert ys[1:] == approx(1 / xs[1:]) and ax.get_ylim()[1] < 50 and "∞" in texts(ax)[0]


def test_a_jump_has_a_full_dot_at_the_value_taken():
    @game
    def patient():
        return 1 if flip(p) else patient()

    ax = plot(solve(patient(), over=(p, 0, 1)))
    dots = [line for line in ax.lines if line.get_marker() == "o"]
    full = {tuple(d.get_xydata()[0]): d.get_markerfacecolor() == d.get_color() for d in dots}
    assert full == {(0, 0): True, (0, 1): False}


def test_the_success_chart_of_one_die():
    ax = plot(four21.success_chart(dice=1, casts=2))
    widths = np.array([[bar.get_width() for bar in series] for series in ax.containers])
    assert 36 * widths == approx(np.array([[6, 5], [6, 11], [6, 6]]))
    assert ticks(ax.yaxis) == ["1, with 1 cast", "1, with 2 casts"]


def test_a_chart_is_still_drawn_as_one_when_pickled_or_sliced():
    chart = four21.success_chart(dice=1, casts=2)
    copy = pickle.loads(pickle.dumps(chart))
    assert copy == chart and ticks(plot(copy[1:]).yaxis) == ["1, with 2 casts"]


def test_the_failure_chart_of_one_die():
    ax = plot(four21.failure_chart(dice=1, casts=2, player="first"))
    assert 36 * ax.collections[0].get_array().data == approx(np.array([[6, 5]]))
    assert (ticks(ax.yaxis), ticks(ax.xaxis)) == (["1 → 2"], ["1 cast", "2 casts"])
    assert ticks(ax.child_axes[0].xaxis) == ["first player"]


def test_the_failure_chart_spreads_its_cells_over_the_colours():
    (mesh,) = plot(four21.failure_chart(player="first")).collections
    assert 0.3 < np.median(mesh.norm(mesh.get_array()).compressed()) < 0.8


def test_the_policy_chart_keeps_each_cell_in_its_place():
    utilities = {"flat": lambda date, dice: 1, "sum": lambda date, dice: sum(dice)}
    chart = four21.policy_chart(2, 3, player="first", utilities=utilities)
    ax = plot(chart)
    assert texts(ax)[:8] == ["undefined"] * 8 and ticks(ax.yaxis) == ["flat", "sum of faces"]
    assert ticks(ax.xaxis) == ["static 0", "dynamic 0", "static 1", "dynamic 1"] * 2
    assert ax.collections[0].get_array()[1].data == approx([float(x) for x in chart.rows[1][2:]])


def test_the_histogram_counts_each_gain_once_and_keeps_losses_apart():
    gains = [Fraction(-1, 1000), 0, 0, Fraction(3, 20), Fraction(3, 20), 1, "undefined"]
    rows = [(gain, "first", "u", 0, False, i == 4) for i, gain in enumerate(gains)]
    chart = Table(four21.serendipity_chart(1, 2, 2).columns, rows)
    ax = plot(chart)
    stacks = [
        (bar.get_x(), bar.get_y(), bar.get_height()) for bar in ax.patches if bar.get_height()
    ]
    expected = [(-0.05, 0, 1), (0, 0, 2), (0.15, 0, 1), (1, 0, 1), (0.15, 1, 1)]
    assert np.array(stacks) == approx(np.array(expected))
    assert texts(ax) == ["Not drawn: 1 undefined gain."]
    assert plot(chart, kind="gains").lines[1].get_xydata().tolist() == [[5, 0.15]]


AWKWARD = {
    "outcomes": lambda: plot(weighted(dict.fromkeys(NAMES, 1))),
    "labels": lambda: plot(dict.fromkeys(NAMES, TWO_DICE), title=NAMES[1]),
    "card": lambda: plot(solve(named()).card("row", "column")),
    "sweep": lambda: plot(sweep(lambda name: prize(len(name)), {"name": NAMES})),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_names_stay_text(name):
    figure, svg = AWKWARD[name]().figure, io.StringIO()
    with pyplot.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg")
    for text in ("&lt;b&gt;&amp;", "$5 or $_", "=1+1"):
        assert f">{text}</text>" in svg.getvalue()
    assert_legible(figure)


CROWDED = {
    "tuples": lambda: plot(dice(4)),
    "long names": lambda: plot(weighted({f"{'a long name ' * 5}{i}": 1 for i in range(7)})),
    "many series": lambda: plot({f"d{n}": die(n) for n in range(2, 22)}, kind="at_least"),
    "wide sweep": lambda: plot(sweep(coins, {"goal": range(1, 31), "left": range(1, 4)})),
    "breaks": lambda: plot(solve(coins(6, goal=10, heads=p), over=(p, 0, 1))),
    "pig": lambda: plot(solve(pig(goal=40), exact=False).card("pot", "me")),
    "success": lambda: plot(four21.success_chart(5, 6, 4)),
    "failure": lambda: plot(four21.failure_chart()),
    "large failure": lambda: plot(four21.failure_chart(5, 6, 3)),
    "policies": lambda: plot(four21.policy_chart()),
    "serendipity": lambda: plot(four21.serendipity_chart()),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CROWDED)
def test_no_label_overlaps_or_is_clipped(name):
    assert_legible(CROWDED[name]().figure)


@pytest.mark.parametrize(
    ("data", "options", "error", "advice"),
    [
        ("2d6", {}, FormatError, "a sweep, a strategy card"),
        ({}, {}, FormatError, "a sweep, a strategy card"),
        (pig(), {}, FormatError, "diagram draws a game"),
        (solve(pig(goal=2)), {}, FormatError, r"its distribution\(\) or its card"),
        (Table(["goal", "value"], []), {}, FormatError, "no rows(.|\n)*a sweep"),
        (solve(pig(goal=3)).table(), {}, FormatError, "a sweep"),
        (p**2, {}, SymbolicError, "over="),
        (solve(waiting()), {}, SymbolicError, "over="),
        (binomial(2, p), {}, SymbolicError, "over="),
        (Table(["goal", "value"], [(1, p)]), {}, SymbolicError, "over="),
        (Table(["goal", "value"], [(1, 10**400)]), {}, FormatError, "too large"),
        (TWO_DICE, {"kind": "pie"}, FormatError, "'exactly', 'at_least', 'at_most'"),
        (TWO_DICE, {"colour": "red"}, FormatError, "color, alpha"),
        (TWO_DICE, {"ax": [1]}, FormatError, "subplots"),
        (Table(["goal", "value"], [(1, 1)]), {"x": "pot"}, FormatError, "Use 'goal'"),
    ],
)
def test_what_cannot_be_plotted_is_told_what_would_work(data, options, error, advice):
    with pytest.raises(error, match=advice):
        plot(data, **options)
    assert not pyplot.get_fignums()


@pytest.mark.parametrize(
    ("command", "name", "mark"),
    [
        ("sweep pig goal=2..3", "goals.PNG", b"\x89PNG"),
        ("sweep coins left=1,2 goal=1,2", "my grid.svg", b"<?xml"),
        ("421 success --dice 1", "success.pdf", b"%PDF"),
    ],
)
@pytest.mark.slow
def test_a_command_prints_its_table_and_saves_its_figure(command, name, mark, tmp_path, capsys):
    assert main(command.split()) == 0
    table = capsys.readouterr().out
    assert main([*command.split(), "--plot", str(tmp_path / name)]) == 0
    assert capsys.readouterr().out == table
    assert [path.read_bytes()[: len(mark)] for path in tmp_path.iterdir()] == [mark]


@pytest.mark.parametrize(
    ("name", "told"),
    [("chart.docx", ".png, .svg, .pdf"), ("chart", ".png, .svg, .pdf"), ("no/a.png", "no folder")],
)
def test_a_bad_file_name_is_refused_before_the_work(name, told, tmp_path, capsys):
    assert main(["421", "policies", "--plot", str(tmp_path / name)]) == 1
    printed = capsys.readouterr()
    assert told in printed.err and not printed.out and not list(tmp_path.iterdir())


def test_a_figure_that_fails_leaves_the_old_file(tmp_path, capsys):
    old = tmp_path / "old.png"
    old.write_bytes(b"kept")
    assert main(["sweep", "coins", "left=1", "goal=1,2", "heads=p", "--plot", str(old)]) == 1
    assert "p**2" in capsys.readouterr().out and old.read_bytes() == b"kept"


@pytest.mark.slow
def test_views_do_not_load_matplotlib():
    code = "import sys, symgame; symgame.die(6)._repr_html_(); exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
