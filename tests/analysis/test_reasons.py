"""`equations` and `explain`, against games worked by hand and against sympy's own solver."""

import pickle
import shutil
import subprocess
from collections import defaultdict
from fractions import Fraction

import networkx as nx
import pytest
import sympy
from by_positions import as_rules, as_table
from hypothesis import given, settings
from hypothesis import strategies as st
from random_games import FAMILIES, random_game
from sympy import Max, Min, Rational, Symbol, oo

from symgame import (
    MIN,
    Decision,
    EndlessPlayError,
    FormatError,
    RulesError,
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
from symgame.analysis import equations, explaining
from symgame.games import coins, pig, solitaire_pig

p = Symbol("p")
NAMES = ["<b>&", "$5 or $_", r"}\input{x}", "50% #1 ^~", "♠ é"]


@game
def ruin(capital=2, *, top=4):
    if capital in (0, top):
        return capital // top
    return ruin(capital + 1 if flip(p) else capital - 1)


@game
def win(me=0, you=0, pot=0):
    if me + pot >= 3:
        return 1
    go = (1 - win(you, me, 0) + sum(win(me, you, pot + k) for k in range(2, 7))) / 6
    return max(go, 1 - win(you, me + pot, 0)) if pot else go


@game
def nested(n=3):
    if n <= 0:
        return n
    return 1 + nested(n - 1) / 2 - 2 * min(nested(n - 2), 1) + max(nested(n - 1), 3 - nested(n - 2))


@game
def evens(throws=0):
    """The throws until a six, given that all are even."""
    face = roll(die(6))
    assume(face % 2 == 0)
    return 1 if face == 6 else 1 + evens()


@game
def haggle():
    if choose(["leave", "stay"]) == "leave":
        return 2
    first, second = flip(), roll([1, 2])
    if first:
        return 10 * second
    return second + choose([3, 5], by=MIN)


@game
def cliff(at=0):
    return (
        -oo
        if at == 2
        else 1
        if choose(["stop", "go"]) == "stop"
        else cliff(at + roll([1, 2, 2]) % (3 - at))
    )


@game
def named(name="start"):
    return len(name) * Symbol(name) if name != "start" else named(roll(NAMES))


def hold(decision):
    return "hold"


def reloaded(solution, path):
    save(solution, path / "saved")
    return load(path / "saved")


SOLUTIONS = {
    "exact": lambda _: solve(pig(goal=3)),
    "expression": lambda _: solve(3 - 2 * pig(goal=3)),
    "float": lambda _: solve(pig(goal=3), exact=False),
    "table": lambda _: as_table(pig(goal=3)),
    "formula": lambda _: solve(ruin()),
    "range": lambda _: solve(coins(2, goal=2, heads=p), over=(p, 0, 1)),
    "evaluated": lambda _: evaluate(pig(goal=3), uniform),
    "two strategies": lambda _: evaluate(pig(goal=3), uniform, hold),
    "opponent": lambda _: solve(pig(goal=3), opponent=hold),
    "horizon": lambda _: solve(with_horizon(pig(goal=3), 3), opponent=hold),
    "utility": lambda _: solve(with_utility(solitaire_pig(goal=3), lambda t: t <= 1, MIN, cap=2)),
    "loaded": lambda path: reloaded(solve(pig(goal=3)), path),
    "loaded opponent": lambda path: reloaded(solve(pig(goal=3), opponent=hold), path),
    "sums": lambda _: solve(win()),
    "inner choices": lambda _: solve(nested()),
    "assumed": lambda _: solve(evens()),
    "midway": lambda _: solve(haggle()),
    "infinite": lambda _: solve(cliff()),
}


def agree(first, second):
    first, second = (sympy.sympify(x).subs(p, Rational(2, 7)) for x in (first, second))
    has_float = first.has(sympy.Float) or second.has(sympy.Float)
    return first == second or (has_float and abs(first - second) < 1e-9)


def assert_equations_hold(solution):
    found = solution.equations()
    values = {x.lhs: sympy.sympify(solution[position]) for position, x in found.items()}
    values = {symbol: x.subs(p, Rational(2, 7)) for symbol, x in values.items()}
    assert len(values) == len(found) == len(found.text().splitlines())
    for equation in found.values():
        assert agree(values[equation.lhs], equation.rhs.xreplace(values).doit()), equation


def assert_reasons_add_up(solution, position, *seen):
    totals = defaultdict(int)
    for move, _, chance, _, value in solution.explain(position, *seen):
        totals[move] += chance * value
    wanted = {None: solution[position]} if None in totals else solution.moves(position, *seen)
    assert list(totals) == list(wanted) and all(agree(totals[x], wanted[x]) for x in wanted)


@pytest.mark.parametrize("kind", SOLUTIONS)
def test_every_kind_of_solution_satisfies_its_equations_and_its_reasons(kind, tmp_path):
    solution = SOLUTIONS[kind](tmp_path)
    assert_equations_hold(solution)
    for position in solution.equations():
        assert_reasons_add_up(solution, position)
        table = solution.explain(position)
        assert "leads_to" in table._repr_html_()
        for *_, after, value in table:
            if not isinstance(after, Decision):
                assert agree(after if isinstance(after, sympy.Expr) else solution[after], value)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from(sorted(FAMILIES)), st.booleans())
def test_random_games_satisfy_their_equations_and_their_reasons(seed, family, as_graph):
    graph = random_game(seed, family)
    try:
        solution = solve(graph if as_graph else as_rules(graph)(0))
    except EndlessPlayError:
        return
    assert_equations_hold(solution)
    for decision in solution.decisions():
        assert_reasons_add_up(solution, decision.state, *decision.seen)


def test_sympy_solves_the_gamblers_ruin_from_its_equations():
    found = solve(ruin()).equations()
    v = [found[ruin(n)].lhs for n in range(5)]
    assert found[ruin(2)].rhs == p * v[3] + (1 - p) * v[1]
    assert (
        sympy.cancel(sympy.solve(list(found.values()), v)[v[2]] - p**2 / (p**2 + (1 - p) ** 2)) == 0
    )


def test_the_equations_under_an_assumption_are_conditional():
    (equation,) = solve(evens()).equations().values()
    assert sympy.solve(equation) == [Rational(3, 2)]
    assert solve(evens()).explain(evens())["chance"] == (Rational(1, 6),) * 2 + (Rational(2, 3),)


def test_sums_and_inner_choices_come_back_as_written():
    found = solve(nested()).equations()
    one, two = found[nested(1)].lhs, found[nested(2)].lhs
    assert found[nested(3)].rhs.doit() == 1 + two / 2 - Min(2 * one, 2) + Max(two, 3 - one)
    written, rolled = solve(win()), solve(pig(goal=3))
    assert str(written.equations()).replace("win", "pig") == str(rolled.equations())
    for column in ("chance", "value"):
        assert written.explain(win(0, 0, 2))[column] == rolled.explain(pig(0, 0, 2))[column]


def test_reasons_go_through_rolls_and_stop_at_a_payoff_or_a_choice():
    best, quarter = solve(haggle()), Rational(1, 4)
    waiting = [Decision(haggle(), ("stay", False, n), (3, 5), 1) for n in (1, 2)]
    assert best.explain(haggle()).rows == (
        ("leave", None, 1, 2, 2),
        ("stay", (True, 1), quarter, 10, 10),
        ("stay", (True, 2), quarter, 20, 20),
        ("stay", (False, 1), quarter, waiting[0], 4),
        ("stay", (False, 2), quarter, waiting[1], 5),
    )
    assert best.explain(haggle())["leads_to"][-1].player == 1
    assert repr(best.explain(haggle())).endswith("leave: 2\nstay (best): 39/4")
    assert best.explain(1 - haggle(), "stay", True)["value"] == (-9, -19)
    assert best.explain(haggle(), "stay", False, 2)["move"] == (3, 5)


def test_a_table_of_positions_explains_without_listing_the_game():
    large = as_table(pig(goal=10))
    assert_reasons_add_up(large, pig(2, 3, 4))
    assert "_game" not in vars(large)


def test_a_position_keeps_its_symbol_and_shares_it_with_no_other():
    def make(worth):
        @game
        def same(n, *, scale=1):
            return worth * scale

        return same

    first, second = make(1), make(2)

    @game
    def either():
        calls = [first(1), second(1), first("1"), first(1, scale=Symbol("same(1)"))]
        return calls[roll(range(4))]

    best = solve(either())
    (part,) = best.equations(lambda position: position == second(1, scale=1)).values()
    found = best.equations()
    assert len({str(x.lhs) for x in found.values()}) == 5 and found[second(1)] == part
    assert Symbol("same(1)") not in {x.lhs for x in found.values()}
    assert pickle.loads(pickle.dumps(part)) == part
    with pytest.raises(KeyError):
        found[first(2)]


def test_a_float_with_no_short_fraction_stays_a_float():
    @game
    def biased():
        return flip(0.5**0.5)

    (equation,) = solve(biased(), exact=False).equations().values()
    assert equation.rhs == sympy.Float(0.5**0.5)


def test_names_stay_text():
    best = solve(named())
    assert all(f"named({name!r})" in best.equations().text() for name in NAMES)
    for latex in (best.equations()._repr_latex_(), best.explain(named())._repr_latex_()):
        assert r"\input" not in latex and latex.replace(r"\$", "").count("$") == 2
    assert "<b>" not in best.explain(named())._repr_html_()


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="needs pdflatex")
def test_pdflatex_compiles_equations_and_reasons(tmp_path):
    parts = [r"\documentclass{article}\usepackage{amsmath}\begin{document}"]
    for start in (named(), pig(goal=2), ruin(), nested(), cliff()):
        found, table = solve(start).equations(), solve(start).explain(start)
        parts += [found.text("latex"), found._repr_latex_(), table.text("latex")]
        parts += [table._repr_latex_(), f"${sympy.latex(found)}$"]
    (tmp_path / "why.tex").write_text("\n\n".join([*parts, r"\end{document}"]), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "why.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]


def test_too_much_to_list_is_told_how_to_narrow_it(monkeypatch):
    monkeypatch.setattr(equations, "MAX_EQUATIONS", 20)
    monkeypatch.setattr(explaining, "MAX_ROWS", 5)
    for best in (solve(pig(goal=4)), as_table(pig(goal=4))):
        with pytest.raises(TooLargeError, match="where="):
            best.equations()
        assert len(best.equations(lambda position: position.me + position.pot == 0)) == 3
        with pytest.raises(TooLargeError, match="first move or outcome"):
            best.explain(pig())


def test_bad_input():
    best = solve(pig(goal=3))
    with pytest.raises(RulesError, match="function of a position"):
        best.equations("pot == 0")
    with pytest.raises(AttributeError, match="no argument 'pto'"):
        best.equations(lambda position: position.pto)
    with pytest.raises(FormatError, match="plain or latex"):
        best.equations().text("csv")
    with pytest.raises(RulesError, match="not offered"):
        best.explain(pig(0, 0, 2), "fold")
    with pytest.raises(RulesError, match="not a position"):
        best.explain("start")
    assert repr(best.equations(lambda position: False)) == "No equations."


def test_a_graph_that_loops_within_one_call_is_refused():
    graph = nx.MultiDiGraph(start="in")
    graph.add_nodes_from([("in", {"kind": "max"}), ("out", {"kind": "end", "payoff": 1})])
    graph.add_node("on", kind="chance", state="in", seen=("go",))
    graph.add_edge("in", "on", "go")
    graph.add_edges_from([("on", to, to, {"probability": Fraction(1, 2)}) for to in ("on", "out")])
    with pytest.raises(TooLargeError, match="nested too deeply"):
        solve(graph).equations()
    with pytest.raises(TooLargeError, match="rolls"):
        solve(graph).explain("in")
