"""Exploring a game in which strategies may be given."""

from __future__ import annotations

from symgame.exploring.explorer import explore_sparse
from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import Model
from symgame.models.played import Played, on_trial
from symgame.rules.refusals import refuse_secrets
from symgame.runtime.options import Options


def explore_played(model: Model, options: Options, task: str) -> SparseGame:
    """Explore a model, and tell the seats apart if its strategy turns out to."""
    if not isinstance(model, Played):
        return explore_sparse(model, options)
    if (game := on_trial(model, lambda played: explore_sparse(played, options))) is None:
        raise refuse_secrets(task)
    return game
