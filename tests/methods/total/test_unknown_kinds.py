"""A kind of node that nothing was written for is refused everywhere, and never misread."""

from dataclasses import replace
from fractions import Fraction

import pytest
from sympy import Symbol

import symgame
from symgame import SymgameError, choose, flip, formats, game, solve, textbook, uniform
from symgame.models.any_game import model_of
from symgame.models.model import LazyGame, Wrapper
from symgame.rules.specs import CHANCE, CHOICE

UNKNOWN = 7
P = Symbol("p")


@game
def climb(height=0, *, p=Fraction(1, 3)):
    if height == 2 or choose(["stop", "go"]) == "stop":
        return height
    return climb(height + 1) if flip(p) else climb(0)


@game
def bet():
    return choose([1, 2]) if flip(P) else 0


class Planted(Wrapper):
    """Gives the unknown kind to the nodes of one kind, away from the start."""

    def __init__(self, inner, kind):
        super().__init__(inner)
        self.kind, self.planted = kind, {}

    def spec(self, node):
        spec = self.inner.spec(node)
        if spec.kind != self.kind or self.state(node).height != 1:
            return spec
        return self.planted.setdefault(spec, replace(spec, kind=UNKNOWN))

    def expand(self, node, spec, move_ids=None):
        return self.inner.expand(node, self.inner.spec(node), move_ids)


class Strange(LazyGame):
    def __init__(self, position, kind):
        self.position, self.kind = position, kind

    def _model(self, exact):
        return Planted(model_of(self.position, exact), self.kind)


def go(decision):
    return "go"


def expand_all(transformed):
    """Walk a transform's own model, so that no later step can refuse in its stead."""
    model = model_of(transformed)
    nodes = [model.start]
    for node in nodes:
        if (spec := model.spec(node)).labels:
            nodes += set(model.expand(node, spec)[1]).difference(nodes)


OF_A_GAME = {
    "solve": solve,
    "solve in floats": lambda g: solve(g, exact=False),
    "solve against": lambda g: solve(g, opponent=go),
    "evaluate": lambda g: symgame.evaluate(g, go),
    "mean_max": symgame.mean_max,
    "mean_mean": lambda g: symgame.mean_mean(g, go),
    "explore": symgame.explore,
    "simulate": lambda g: symgame.simulate(g, uniform, plays=200, rng=1),
    "force": lambda g: symgame.force(g, go),
    "prune": symgame.prune,
    "with_horizon": lambda g: expand_all(symgame.with_horizon(g, 3)),
    "with_utility": lambda g: expand_all(symgame.with_utility(g, abs)),
    "value_iteration": lambda g: list(textbook.value_iteration(g)),
    "policy_iteration": lambda g: list(textbook.policy_iteration(g)),
    "policy_evaluation": lambda g: list(textbook.policy_evaluation(g, go)),
    "diagram": symgame.diagram,
    "write_drn": lambda g: formats.write_drn(g, "game.drn"),
}
OF_A_SOLUTION = {
    "distribution": lambda s: s.distribution(),
    "steps": lambda s: s.distribution("steps", up_to=3),
    "visits": lambda s: s.visits(),
    "mistakes": lambda s: s.mistakes(go),
    "play": lambda s: s.play(rng=1),
    "decisions": lambda s: s.decisions(),
    "table": lambda s: s.table(),
    "card": lambda s: s.card("height"),
    "graph": lambda s: s.graph(),
    "verify": lambda s: s.verify(),
    "save": lambda s: symgame.save(s, "solution.json"),
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refused():
    return pytest.raises(SymgameError, match=f"cannot take a node of kind {UNKNOWN}")


@pytest.mark.parametrize("kind", [CHANCE, CHOICE])
@pytest.mark.parametrize("name", OF_A_GAME)
def test_whatever_takes_a_game_refuses(name, kind):
    with refused():
        OF_A_GAME[name](Strange(climb(), kind))


@pytest.mark.parametrize("options", [{}, {"over": (P, 0, 1)}])
def test_formulas_are_refused(options):
    with refused():
        solve(Strange(climb(p=P), CHOICE), **options)


def plant(solution):
    """Change a solved game's choices, as if a new solver had taken their kind."""
    sparse = solution._answers.graph()
    for spec in sparse.specs:
        if spec.kind == CHOICE:
            spec.kind = UNKNOWN
    vars(sparse).pop("kind", None)
    return solution


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("name", OF_A_SOLUTION)
def test_whatever_reads_a_solution_refuses(name, exact):
    solution = plant(solve(climb(), exact=exact))
    with refused():
        OF_A_SOLUTION[name](solution)


@pytest.mark.parametrize("options", [{}, {"over": (P, 0, 1)}])
def test_the_checkers_of_formulas_refuse(options):
    solution = plant(solve(bet(), **options))
    with refused():
        solution.verify()
