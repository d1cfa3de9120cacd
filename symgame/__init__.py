"""Exact analysis of games of chance: rules in, proved fractions out."""

from symgame import formats, textbook
from symgame.analysis.profiling import profile
from symgame.analysis.simulation import simulate
from symgame.conjectures.guessing import guess_formula
from symgame.display.notebook.browsing import browse
from symgame.display.plotting import diagram, plot
from symgame.distributions.distribution import Distribution
from symgame.errors import (
    EndlessPlayError,
    FormatError,
    RulesError,
    StrategyError,
    SymbolicError,
    SymgameError,
    TooLargeError,
)
from symgame.exploring.game_graph import GameGraph, explore, force
from symgame.exploring.pruning import prune
from symgame.formats.saved.saving import load, save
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
