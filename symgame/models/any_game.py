"""The model of anything that counts as a game."""

from __future__ import annotations

from symgame.errors import RulesError
from symgame.models.graph_model import GraphModel
from symgame.models.model import Game, LazyGame, Model
from symgame.models.replay import RulesModel
from symgame.numbers.reading import show
from symgame.rules.positions import Expression
from symgame.runtime.late import is_graph
from symgame.runtime.memory import sparing_collector


def model_of(game: Game, exact: bool = True) -> Model:
    """Return the model of anything that counts as a game."""
    if isinstance(game, LazyGame):
        return game._model(exact)
    if isinstance(game, Expression):
        return RulesModel(game, exact)
    if is_graph(game):
        # A solution answers look-ups later, by when the graph may have been edited.
        with sparing_collector():
            return GraphModel(game.copy(), exact)
    advice = "A game is a call of a @game function, or a networkx graph."
    if hasattr(game, "_rule"):
        name = game._rule.name
        raise RulesError(f"{name} is the rules, not a position.", f"Call it, as in {name}(...).")
    raise RulesError(f"{show(game)} is not a game.", advice)
