"""Exact analysis of games of chance: rules in, proved fractions out."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from symgame.runtime.memory import making_lasting_objects as _making_lasting_objects

with _making_lasting_objects():
    from symgame import display  # noqa: F401 (it lets notebooks show results)
    from symgame.analysis.simulation import simulate
    from symgame.distributions.distribution import Distribution
    from symgame.errors import (
        EndlessPlayError,
        FormatError,
        RulesError,
        SeveralEquilibriaError,
        StrategyError,
        SymbolicError,
        SymgameError,
        TooLargeError,
    )
    from symgame.models.chance import chance
    from symgame.models.horizon import with_horizon
    from symgame.models.utility import with_utility
    from symgame.numbers.text import as_text
    from symgame.rules.asking import assume, choose, flip, reveal, roll, together
    from symgame.rules.decorator import game
    from symgame.rules.dice import (
        binomial,
        dice,
        die,
        draw,
        highest,
        lowest,
        pool,
        subsets,
        tally,
        weighted,
    )
    from symgame.rules.positions import Expression, Position
    from symgame.rules.specs import BOTH, MAX, MIN, NOBODY
    from symgame.rules.strategies import Decision, purify, uniform
    from symgame.rules.turns import next_player
    from symgame.solution import Solution
    from symgame.solving import equilibria, evaluate, mean_max, mean_mean, solve
    from symgame.sweeping import sweep
    from symgame.tables.table import Table

# What solving does not need is imported at its first use.
_LATE_PACKAGES = "formats", "textbook"
_LATE_NAMES = {
    "analysis.profiling": ["profile"],
    "conjectures.guessing": ["guess_formula"],
    "display.notebook.browsing": ["browse"],
    "display.plotting": ["diagram", "plot"],
    "exploring.game_graph": ["GameGraph", "explore", "force"],
    "exploring.pruning": ["prune"],
    "formats.saved.saving": ["load", "save"],
}
if TYPE_CHECKING:
    from symgame import formats, textbook
    from symgame.analysis.profiling import profile
    from symgame.conjectures.guessing import guess_formula
    from symgame.display.notebook.browsing import browse
    from symgame.display.plotting import diagram, plot
    from symgame.exploring.game_graph import GameGraph, explore, force
    from symgame.exploring.pruning import prune
    from symgame.formats.saved.saving import load, save
else:

    def __getattr__(name: str) -> object:
        if name in _LATE_PACKAGES:
            return _import_module(f"symgame.{name}")
        for module, names in _LATE_NAMES.items():
            if name in names:
                found = globals()[name] = getattr(_import_module(f"symgame.{module}"), name)
                return found
        raise AttributeError(f"module 'symgame' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = "0.2.0"

__all__ = [
    "BOTH",
    "MAX",
    "MIN",
    "NOBODY",
    "Decision",
    "Distribution",
    "EndlessPlayError",
    "Expression",
    "FormatError",
    "GameGraph",
    "Position",
    "RulesError",
    "SeveralEquilibriaError",
    "Solution",
    "StrategyError",
    "SymbolicError",
    "SymgameError",
    "Table",
    "TooLargeError",
    "as_text",
    "assume",
    "binomial",
    "browse",
    "chance",
    "choose",
    "diagram",
    "dice",
    "die",
    "draw",
    "equilibria",
    "evaluate",
    "explore",
    "flip",
    "force",
    "formats",
    "game",
    "guess_formula",
    "highest",
    "load",
    "lowest",
    "mean_max",
    "mean_mean",
    "next_player",
    "plot",
    "pool",
    "profile",
    "prune",
    "purify",
    "reveal",
    "roll",
    "save",
    "simulate",
    "solve",
    "subsets",
    "sweep",
    "tally",
    "textbook",
    "together",
    "uniform",
    "weighted",
    "with_horizon",
    "with_utility",
]
