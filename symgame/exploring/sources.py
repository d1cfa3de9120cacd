"""Whether rules run compiled or by replay, for a whole graph or for one call at a time."""

from __future__ import annotations

import logging
import os
from contextlib import suppress

from symgame.compiler.comparing import Mismatch, distrusted
from symgame.compiler.machine import Machine
from symgame.compiler.returns import NeedsNumbers
from symgame.compiler.source import Unsupported, warn_if_bug
from symgame.compiler.vm.searches import serve
from symgame.errors import TooLargeError
from symgame.exploring.calls import CallSource
from symgame.exploring.compiled_calls import CompiledCalls
from symgame.exploring.compiled_graph import explore_compiled
from symgame.exploring.replayed_calls import ReplayedCalls
from symgame.exploring.sparse_game import SparseGame
from symgame.models.model import Model
from symgame.models.played import Played, Seated
from symgame.models.replay import RulesModel
from symgame.native.jit import Runner
from symgame.runtime.options import MAX_STATES
from symgame.runtime.progress import Progress

_log = logging.getLogger("symgame.compiling")


def is_switched_on() -> bool:
    """Tell whether `SYMGAME_TRACE` leaves compiling on."""
    return os.environ.get("SYMGAME_TRACE", "").strip().lower() not in ("0", "off", "no", "false")


def rules_to_compile(model: Model) -> RulesModel | None:
    """Return the plain rules that a model is or plays, unless only replay may run them."""
    if not is_switched_on():
        return None
    if type(model) is Played and not (
        model.is_seated and model.players
    ):  # the machine has two seats
        model = model.inner.inner if isinstance(model.inner, Seated) else model.inner
    return model if type(model) is RulesModel and model not in distrusted else None


def has_machine_code() -> bool:
    """Tell whether the virtual machine can run, after loading or building it."""
    return Runner().c_function(serve) is not None


def machine_for(rules: RulesModel, played: Played | None = None) -> Machine:
    """Return compiled rules, or raise `Unsupported`."""
    if (function := Runner().c_function(serve)) is None:
        raise Unsupported("cannot be compiled without machine code")
    return Machine(rules, function, played)


def compiled_game(model: Model, max_states: int, bar: Progress) -> SparseGame | None:
    """Return what `explore_compiled` does, or `None` if replay must do it."""
    if rules := rules_to_compile(model):
        played = model if isinstance(model, Played) else None
        try:
            with suppress(NeedsNumbers):
                return explore_compiled(machine_for(rules, played), max_states, bar)
            rules.has_inner_choices = True
            return explore_compiled(machine_for(rules, played), max_states, bar)
        except (TooLargeError, MemoryError):
            raise
        except Mismatch:  # which has been warned of
            pass
        except Exception as refusal:
            warn_if_bug(refusal)
            _log.debug("Replay does it all: %s", refusal)
    return None


def call_source(model: Model, max_nodes: int = MAX_STATES) -> CallSource:
    """Return the calls of some rules, compiled if they can be. One call may have `max_nodes`."""
    if (rules := rules_to_compile(model)) is model:
        try:
            return CompiledCalls(machine_for(rules), max_nodes)
        except Exception as refusal:
            warn_if_bug(refusal)
            _log.debug("Replay does it all: %s", refusal)
    return ReplayedCalls(model, max_nodes)
