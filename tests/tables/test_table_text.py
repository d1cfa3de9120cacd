"""Tables as text: labels are not rounded, and every cell reads back as it was."""

import csv
import io
import math
import shutil
import subprocess
import sys
from fractions import Fraction

import pytest
import sympy
from sympy import Rational, oo, sqrt

from symgame import Distribution, Table, choose, die, flip, four21, game, roll, solve, sweep
from symgame.cli import main
from symgame.games import coins
from symgame.tables import latex

p = sympy.Symbol("p")


@game
def wager(stake=Fraction(3, 500), *, payout=Fraction(3, 2)):
    size = choose([stake, 2 * stake])
    return size * payout * roll([Fraction(1, 8)]) if flip() else 0


def read(table, *style):
    return list(csv.reader(io.StringIO(table.text("csv", *style), newline="")))[1:]


@pytest.mark.parametrize("style", ["decimal", "percent", "one_in", "both"])
def test_a_sweeps_parameters_are_not_rounded(style):
    table = sweep(wager, {"stake": [0.006, Fraction(1, 125)], "payout": [1.5]})
    assert [row[:2] for row in read(table, style, 1)] == [["0.006", "1.5"], ["0.008", "1.5"]]
    assert read(table[1:], style, 1)[0][:2] == ["0.008", "1.5"]


def test_values_are_rounded_beside_parameters_that_have_no_decimal():
    table = sweep(coins, {"left": 1, "goal": 1, "heads": [Fraction(1, 3), Fraction(1, 2)]})
    assert [row[2:] for row in read(table, "percent", 1)] == [["1/3", "33.3%"], ["1/2", "50.0%"]]


def test_arguments_outcomes_and_moves_are_not_rounded():
    best = solve(wager())
    assert read(best.table(), "percent", 1) == [["0.006", "1.5", "()", "0.1%", "3/250", "0.1%"]]
    assert read(best.card("stake", show="value"), "percent", 1) == [["0.006", "0.1%"]]
    assert read(best.play(rng=0), "percent", 1)[0][3] == "0.012"
    assert read(best.mistakes(lambda d: d.options[0]), "percent", 1)[0][1] == "0.006"
    assert read(Distribution({0.25: 1}).table(), "percent", 0) == [["0.25", "100%"]]


def test_a_notebook_shows_float_parameters_in_full():
    table = sweep(wager, {"stake": [1.0000001, 1.0000002]})
    assert "1.0000002" in table._repr_html_() and "1.0000001" in table._repr_latex_()


def test_the_commands_keep_parameters_and_bounds_true(capsys):
    style = "--format csv --numbers decimal --digits 1"
    assert main(f"sweep coins left=1 goal=1 heads=0.006,0.008 {style}".split()) == 0
    assert capsys.readouterr().out.split()[1:] == ["1,1,0.006,0.0", "1,1,0.008,0.0"]
    assert main(f"solve coins left=1 goal=1 heads=p --over p=0.006..0.008 {style}".split()) == 0
    assert capsys.readouterr().out.splitlines()[1] == "0.006 <= p <= 0.008,0.008,p"
    assert main(f"solve pig goal=10 --float {style}".split()) == 0  # it is 0.7094
    assert capsys.readouterr().out.split()[-1] == "0.7,0.7,0.8"


def test_a_slice_is_a_table_of_the_same_kind():
    table = die(6).table()
    assert table[:3] == Table(table.columns, table.rows[:3]) and len(table) == 6
    assert table[::-2]["outcome"] == (6, 4, 2) and len(table[9:]) == 0
    card = solve(coins(3, goal=3)).card("points", "left")
    assert (type(card[1:]), card[1:]._axes, card[1:][3]) == (type(card), card._axes, card[3][1:])


def test_floats_for_pandas_can_be_plotted():
    with pytest.warns(RuntimeWarning):
        table = sweep(coins, {"left": 1, "goal": 1, "heads": [Fraction(1, 4), 2]})
    frame = table.to_pandas(floats=True)
    assert [str(kind) for kind in frame.dtypes] == ["int64", "int64", "float64", "float64"]
    xs, ys = frame.plot(x="heads", y="value").lines[0].get_data()
    assert (list(xs), ys[0]) == ([0.25, 2], 0.25) and math.isnan(frame["value"][1])
    assert table.to_pandas()["value"][0] == Rational(1, 4)
    odd = Table("ab", [("x", p), ("y", sqrt(4 / Rational(9))), ("z", Fraction(10**400))])
    assert odd.to_pandas(floats=True).values.tolist() == [["x", p], ["y", 2 / 3], ["z", math.inf]]
    assert list(odd[:0].to_pandas(floats=True).columns) == ["a", "b"]


@pytest.mark.parametrize("layout", ["github", "pipe"])
@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("a\nb\r\nc\rd", "a<br>b<br>c<br>d"),
        ("_a_ __b__", r"\_a\_ \_\_b\_\_"),
        ("~~a~~", r"\~\~a\~\~"),
        ("&amp; &#65;", r"\&amp; \&#65;"),
        ("u_1_21 & co", "u_1_21 & co"),
    ],
)
def test_markdown_keeps_text_as_text(layout, text, escaped):
    header, _, row = Table([text], [[text]]).text(layout).split("\n")
    assert header.strip("| ") == row.strip("| ") == escaped


def test_csv_reads_back_whatever_a_cell_holds():
    cells = ["a\rb", "a\nb", "a\r\n", 'a"b', "a,b", " a "]
    assert read(Table(range(6), [cells])) == [cells]


def test_other_formats_keep_a_row_on_one_line():
    table = Table(["a", "b"], [["x\ny\tz", "<i>|"]])
    assert "x<br>y" in table.text("html") and "&lt;i&gt;" in table.text("html")
    assert [line.count("\t") for line in table.text("tsv").split("\n")] == [1, 1]
    assert table.text("orgtbl").split("\n")[2].count("|") == 3


AWKWARD = [
    *("[1]", "* star", "a|b", "a--b ''c'' !`", '"quoted"', r"\end{tabular} & % $ # _ { } ^ ~ <>"),
    *("two\n\n[lines]", "café Dvořák ąð", "A♠ ≈ ≤ \N{GREEK SMALL LETTER ALPHA} 中 🎲 \x07", None),
]
EVERY_SIGN = "".join(map(chr, [*range(0x20, 0x500), *range(0x2000, 0x2930)]))
FORMULAS = [
    *(p**2 / (1 - p), sqrt(2), -oo, Rational(-1, 3), -1e-20, math.inf, sympy.binomial(p, 2) ** 2),
    sympy.Piecewise((Rational(1, 3), (p >= 0) & (p <= Rational(1, 3))), (p, True)),
    *(sympy.CRootOf(p**5 + p - 1, 0), sympy.Max(p, 1 - p), abs(p), sympy.Function("f")(p)),
    four21.symbolic_utility(2, "421") + sympy.Symbol("50% & up_") ** 2,
]


def latex_tables():
    for layout in ("latex", "latex_longtable"):
        yield Table(["[text]"], [[text] for text in AWKWARD]).text(layout)
        yield from (Table(columns, []).text(layout) for columns in ("ab", ""))
    yield Table(["formula", p], [(x, x) for x in FORMULAS]).text("latex", "both")
    # Every alphabet and sign that pylatexenc has commands for, most of which need a package.
    yield from (
        Table(["all"], [[EVERY_SIGN[i : i + 900]]]).text("latex") for i in range(0, 3600, 900)
    )
    yield die(3).table().text("latex", "percent", 1)
    yield Table(["long"], [[Fraction(1, 7**6000)], [p + Rational(1, 7**6000)]]).text("latex")


def test_latex_typesets_the_constants_that_print_themselves():
    constants = [sympy.oo, -sympy.oo, sympy.pi, sympy.E, sympy.GoldenRatio, sympy.I]
    expected = [r"$\infty$", r"$-\infty$", r"$\pi$", "$e$", r"$\phi$", "$i$"]
    assert [*map(latex.formula, constants)] == expected


def test_latex_typesets_formulas_and_escapes_text():
    text = Table(["x"], [[p**2], [math.inf], [sqrt(2)], [Rational(-1, 2)], ["[a|b"]]).text(
        "latex", "both", 1
    )
    assert [line.strip(" \\") for line in text.split("\n")[4:-2]] == [
        "$p^{2}$",
        r"$\infty$",
        r"$\sqrt{2}$ \ensuremath{\approx} 1.4",
        r"$-$1/2 \ensuremath{\approx} $-$0.5",
        r"{}[a\ensuremath{|}b",
    ]
    assert r"\emph{a}" in Table(["x"], [[r"\emph{a}"]]).text("latex_raw")
    assert r"\midrule" in Table(["x"], []).text("latex_booktabs")


def test_latex_has_no_command_that_needs_a_package_and_keeps_each_character():
    assert latex.escape("ąЖ∴") == "{}[U+0105][U+0416][U+2234]"
    assert latex.escape('"|ř%') == r"\texttt{\char34}\ensuremath{|}\v{r}\%"
    assert latex.text_in_math("a≤b_$") == r"\text{a}{\leq}\text{b}{\_}\text{\$}"


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="needs pdflatex")
def test_pdflatex_compiles_every_table(tmp_path):
    start = r"\documentclass{article}\usepackage{longtable}\begin{document}"
    source = "\n\n".join([start, *latex_tables(), r"\end{document}"])
    (tmp_path / "tables.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "tables.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Missing character" not in (tmp_path / "tables.log").read_text(errors="replace")


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_commands_print_on_a_narrow_console(encoding, monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), encoding)
    monkeypatch.setattr(sys, "stdout", console)
    assert main(["421", "success", "--dice", "1"]) == 0
    assert main(["solve", "pig", "goal=2", "--numbers", "both", "--format", "fancy_grid"]) == 0
    printed = console.buffer.getvalue().decode(encoding)
    assert "1/6 ~ 0.1667" in printed and "| 6/7 ~ 0.8571 |" in printed


def test_results_print_in_ascii():
    table = Table(["long"], [[Fraction(1, 3) + Fraction(1, 7**90)]])
    assert str(table).split("\n")[-1].strip() == "~ 0.333333333333"


@pytest.mark.parametrize("layout", ["csv", "tsv"])
@pytest.mark.parametrize("text", ["=1+1", "+a", "-a", "@a", " \t=a", '"=1+1"'])
def test_a_spreadsheet_runs_no_label_or_heading(layout, text):
    written = Table([text, "n"], [[text, -1]]).text(layout)
    header, row = csv.reader(io.StringIO(written), delimiter="," if layout == "csv" else "\t")
    assert header[0][0] == row[0][0] == "'" and row[1].strip() == "-1"
