"""Values and moves that are changed in a saved file load, and then fail `verify()`."""

import pytest
import sympy

from symgame import SymgameError, choose, game, load, save, solve
from symgame.checking.exact import check

p = sympy.Symbol("p")
a = sympy.Symbol("a", positive=True)
ROOT = sympy.sqrt(2)


@game
def pick(*, prizes):
    return prizes[choose(range(len(prizes)))]


SOLUTIONS = {
    "fractions": lambda: solve(pick(prizes=(2, 2, 1))),
    "formula": lambda: solve(pick(prizes=(2 * a, 2 * a, a))),
    "root": lambda: solve(pick(prizes=(ROOT, 1))),
    "pieces": lambda: solve(pick(prizes=(p**2, sympy.S.Half)), over=(p, 0, 1)),
}
SQUARE = '[1,1,[[["1",2]],[["1",0]]]]'  # p**2, from just above the break


@pytest.mark.parametrize(
    ("kind", "old", "new", "why"),
    [
        ("fractions", "[0,1],[0,1]]", "[0,1],[0,0,1]]", "lists a move twice"),
        ("fractions", "[0,1],[0,1]]", "[0,0,1],[0,1]]", "has other best moves"),
        ("formula", "[0,1],[0,1]]", "[0,1],[0,0,1]]", "lists a move twice"),
        ("formula", "[0,1],[0,1]]", "[0,1],[2]]", "is not played by a best move"),
        ("formula", "[0,1],[0,1]]", "[0],[0]]", "has other best moves"),
        ("formula", '"2",1]],[["1",0]]],[0,1],[0,1]', '"1",1]],[["1",0]]],[2],[2]', "is not worth"),
        ("formula", '"2",1]],[["1",0]]],[0,1]', '"3",1]],[["1",0]]],[0,1]', "is not worth"),
        ("root", '[[["1",1]],[["1",0]]],[0],[0]', '"1",[1],[1]', "is not worth"),
        # sqrt(2)**2 - 2 is a denominator of 0 in disguise.
        ("root", '[[["1",1]],[["1",0]]]]', '[[["1",1]],[["1",2],["-2",0]]]]', "divides by 0"),
        ("pieces", f",{SQUARE}", "", "is not worth"),
        ("pieces", SQUARE, SQUARE.replace('"1",2', '"1",3'), "is not worth"),
        ("pieces", '["-1","0","2"],1]', '["-2","0","3"],1]', "(is not worth|other best moves)"),
        ("pieces", ",[1,0,[0,1],[0,1]]", "", "has other best moves"),
        ("pieces", "[1,0,[0,1],[0,1]]", "[1,0,[0,1],[0,0,1]]", "lists a move twice"),
        ("pieces", "[1,1,[0],[0]]", "[1,1,[0],[1]]", "is not played by a best move"),
        ("pieces", "[1,1,[0],[0]]", "[1,1,[0],[]]", "is not played by a best move"),
        ("pieces", "[1,1,[0],[0]]", "[1,1,[],[]]", "has other best moves"),
        ("pieces", '2,0,[[0,0,"1/2"]]', "2,0,[[0,0,null]]", "a value that does not exist"),
    ],
)
def test_a_changed_claim_fails(tmp_path, kind, old, new, why):
    path = tmp_path / "solution.jsonl"
    save(SOLUTIONS[kind](), path)
    assert load(path).verify()
    text = path.read_text(encoding="utf-8")
    assert text.count(old) == 1
    path.write_text(text.replace(old, new), encoding="utf-8")
    changed = load(path)
    with pytest.raises(SymgameError, match=f"The proof fails: .*{why}"):
        changed.verify()


@pytest.mark.parametrize("field", ["best", "strategy"])
@pytest.mark.parametrize("moves", [[], [0, 0, 1], [0, 1, 3], [0, 1, -1], [-3], None])
def test_a_list_of_moves_that_is_no_set_of_best_moves_fails(field, moves):
    values = SOLUTIONS["fractions"]()._answers.main.certificate.exact
    *ends, start = values.claims()
    check(values.game, [*ends, start], dict)
    changed = start._replace(**{field: {} if moves is None else {0: moves}})
    with pytest.raises(SymgameError, match=r"The proof fails: .* move"):
        check(values.game, [*ends, changed], dict)
