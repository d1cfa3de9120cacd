"""A solution never mixes two games, whatever holds the data that has changed."""

import io
import pickle
import sys
import types
from array import array
from collections import defaultdict
from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
from tqdm import tqdm

from symgame import (
    RulesError,
    chance,
    choose,
    die,
    evaluate,
    game,
    load,
    roll,
    save,
    simulate,
    solve,
)
from symgame.methods.recursion import evaluation
from symgame.rules import reach
from symgame.rules.snapshot import Snapshot


@game
def stakes(n):
    return choose([0, 1]) + stakes(n - 1) if n else 0


def frame():
    return pytest.importorskip("pandas").DataFrame({"move": [1] * 300, "gap": np.nan})


def graph():
    return nx.Graph([(n, "end", {"move": 1}) for n in range(300)])


# How to make a table, and the container and the key of its move for `n`.
TABLES = {
    "dict": (lambda: dict.fromkeys(range(300), 1), lambda table, n: (table, n)),
    "rows": (lambda: [[1] for _ in range(300)], lambda table, n: (table[n], 0)),
    "grown": (lambda: defaultdict(int, {2: 1, 3: 1, 200: 1}), lambda table, n: (table, n)),
    "array": (lambda: array("b", [1] * 300), lambda table, n: (table, n)),
    "numpy": (lambda: np.ones(200_000, np.int8), lambda table, n: (table, n)),
    "pandas": (frame, lambda table, n: (table.at, (n, "move"))),
    "networkx": (graph, lambda table, n: (table[n]["end"], "move")),
}


@pytest.mark.parametrize(("make", "place"), TABLES.values(), ids=TABLES)
def test_an_edit_of_a_strategys_table_is_noticed(make, place, monkeypatch):
    monkeypatch.setattr(reach, "_MOST_THINGS", 20)
    table = make()

    def strategy(decision):
        holder, key = place(table, decision.state.n)
        return holder[key]

    played = evaluate(stakes(3), strategy)
    assert played[stakes(4)] >= played.value >= 2
    holder, key = place(table, 200)
    holder[key] = 0
    with pytest.raises(RulesError, match="not the one that was solved for"):
        played[stakes(5)]
    holder[key] = 1
    assert played[stakes(5)] >= 2


def test_a_table_is_looked_over_once_for_a_look_up_that_asks_it_often():
    table = [1] * 100
    played = evaluate(stakes(1), lambda decision: table[decision.state.n])
    with patch.object(Snapshot, "has_changed", return_value=False) as look:
        assert played[stakes(99)] == 99
    assert look.call_count == 2  # for the rules, and for the strategy


LADDER = """
from symgame import game
PRIZE, PRIZES, MEMO = 1, [1], {{}}
def step(n):
    return {}
@game
def ladder(n):
    return step(n) + ladder(n - 1) if n else 0
"""


def ladder_of(step, monkeypatch):
    monkeypatch.setitem(sys.modules, "ladders", module := types.ModuleType("ladders"))
    exec(LADDER.format(step), vars(module))
    return module


@pytest.mark.parametrize("change", ["PRIZE = 10", "PRIZES[0] = 10", "def step(n): return 10"])
@pytest.mark.parametrize("when", ["before pickling", "in between", "after unpickling"])
def test_an_unpickled_solution_notices_a_change(change, when, monkeypatch):
    module = ladder_of("PRIZE * PRIZES[0]", monkeypatch)
    best = solve(module.ladder(2))
    exec(change * (when == "before pickling"), vars(module))
    pickled = pickle.dumps(best)
    exec(change * (when == "in between"), vars(module))
    copy = pickle.loads(pickled)
    exec(change * (when == "after unpickling"), vars(module))
    assert copy[module.ladder(1)] == 1
    with pytest.raises(RulesError, match="not those that were solved"):
        copy[module.ladder(3)]


def test_a_memo_is_no_change_to_an_unpickled_solution(monkeypatch):
    module = ladder_of("PRIZE * MEMO.setdefault(n, n)", monkeypatch)
    solve(module.ladder(2))
    pickled = pickle.dumps(solve(module.ladder(2)))  # which found the memo full
    module.MEMO.clear()
    one, other = pickle.loads(pickled), pickle.loads(pickled)
    assert (one[module.ladder(3)], other[module.ladder(4)], one[module.ladder(5)]) == (6, 10, 15)
    module.PRIZE = 2
    with pytest.raises(RulesError, match="not those that were solved"):
        one[module.ladder(6)]


def test_a_dict_in_another_order_is_no_change_to_an_unpickled_solution(monkeypatch):
    module = ladder_of("MEMO['a']", monkeypatch)
    module.MEMO = {"a": 1, "b": 2}
    pickled = pickle.dumps(solve(module.ladder(2)))
    module.MEMO = {"b": 2, "a": 1}
    assert pickle.loads(pickled)[module.ladder(3)] == 3
    module.MEMO = {"b": 1, "a": 2}
    with pytest.raises(RulesError, match="not those that were solved"):
        pickle.loads(pickled)[module.ladder(3)]


THROWN, MEMO = None, {}


def in_a_global():
    global THROWN
    THROWN = THROWN or roll(die(6))
    return max(THROWN, 0)


def in_a_dict():
    if not MEMO:
        MEMO["thrown"] = roll(die(6))
    return MEMO["thrown"]


@pytest.mark.parametrize("throw", [in_a_dict, in_a_global])
@pytest.mark.parametrize("depth", [0, 2, 40])
def test_a_memo_round_a_roll_is_refused_every_time(throw, depth):
    @game
    def wait(n):
        return wait(n - 1) if n else throw()

    start = wait(depth)
    for attempt in [
        lambda: solve(start),
        lambda: solve(start, exact=False),
        lambda: simulate(start, plays=5),
        chance(throw),
    ] * 2:
        with pytest.raises(RulesError, match="not pure"):
            attempt()


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiDiGraph])
def test_answers_may_be_noted_on_a_graph_that_the_rules_read(kind):
    board = nx.path_graph(4, kind)

    @game
    def walk(n):
        return board.nodes[n].get("prize", 1) + walk(max(board[n])) if n < 3 else 0

    @game
    def twice(n):
        return 2 * walk(n) if n >= 0 else twice(n + 1)

    best = solve(twice(0))
    nx.set_node_attributes(board, "red", "colour")
    assert best[twice(-1)] == 6
    board.nodes[1]["prize"] = 5
    with pytest.raises(RulesError, match="not those that were solved"):
        best[twice(-2)]
    del board.nodes[1]["prize"]
    board.add_edge(0, 2)
    with pytest.raises(RulesError, match="not those that were solved"):
        best[twice(-2)]


def test_answers_may_be_noted_in_a_new_column():
    table = frame().assign(name=["a", None] * 150)
    played = evaluate(stakes(1), lambda decision: table.move[decision.state.n])
    for n in range(4):
        table.loc[n, "value"] = float(played[stakes(n)])
    assert table.value.sum() == 6


def test_a_new_column_is_a_change_to_code_that_reads_whole_rows():
    table = pytest.importorskip("pandas").DataFrame({0: [2] * 9})
    played = evaluate(stakes(1), lambda decision: table.loc[decision.state.n].idxmax())
    assert played[stakes(2)] == 0
    table[1] = 3
    with pytest.raises(RulesError, match="not the one that was solved for"):
        played[stakes(3)]


def test_a_progress_bar_is_no_change():
    with tqdm(file=io.StringIO()) as bar:
        played = evaluate(stakes(1), lambda _: [bar.update(), 1][1])
    assert played[stakes(2)] == 2


def test_a_solved_choice_is_looked_up_without_a_look_over_the_data():
    best = solve(stakes(3))
    with patch.object(Snapshot, "has_changed", side_effect=AssertionError):
        assert best.best(stakes(2)) == (1,)


def test_a_loaded_table_notices_a_change(tmp_path):
    prizes = [1, 2]
    start = game(lambda: choose(prizes))()
    save(solve(start, exact=False), tmp_path / "file", table=True)
    loaded = load(tmp_path / "file", start)
    prizes.append(3)
    with pytest.raises(RulesError, match="not those that were solved"):
        loaded.moves(start)


def test_a_recursion_does_not_undo_what_others_write_meanwhile():
    study = {"bonus": 1}

    @game
    def deep(n):
        return study["bonus"] + (deep(n - 1) + deep(n - 1)) / 2 if n else 0

    values = evaluation._Evaluation.values

    def beside_another_thread(self):
        study["result"] = 7
        return values(self)

    with patch.object(evaluation._Evaluation, "values", beside_another_thread):
        assert solve(deep(400)).value == 400
    assert study == {"bonus": 1, "result": 7}
