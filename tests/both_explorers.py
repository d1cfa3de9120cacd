"""Exploring a game with compiled rules and by replay, and comparing all that comes out."""

import itertools
import linecache
import os
import warnings
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from symgame import TooLargeError
from symgame.compiler import comparing, machine
from symgame.compiler.nodes import Nodes
from symgame.exploring import explorer, sources
from symgame.exploring.calls import NODES, POSITIONS
from symgame.exploring.replayed_calls import ReplayedCalls
from symgame.models.any_game import model_of
from symgame.models.played import Played, no_strategy
from symgame.runtime.options import Options

_CELLS = itertools.count()


def defined(source, names):
    """Run some source as a notebook runs a cell, and return its names."""
    filename, names = f"<cell {next(_CELLS)}>", {**names, "__name__": "__main__"}
    linecache.cache[filename] = len(source), None, source.splitlines(True), filename
    exec(compile(source, filename, "exec"), names)
    return names


def switched(setting):
    assert sources.has_machine_code()
    return patch.dict(os.environ, SYMGAME_TRACE=setting)


@contextmanager
def eagerly(fills=machine.EXPAND_AFTER):
    """Compile even tiny games, and let no check hide a fault. Yield the list of refusals."""
    refusals = []
    with ExitStack() as stack:
        stack.enter_context(switched("1"))
        stack.enter_context(patch.multiple(explorer, _WARM_UP=1, _NARROW_WARM_UP=1))
        stack.enter_context(patch.object(explorer._Explorer, "_is_start_of", lambda *_: True))
        stack.enter_context(patch.object(comparing, "_agreements", lambda *_: ()))
        stack.enter_context(patch.object(sources._log, "debug", lambda _, x: refusals.append(x)))
        stack.enter_context(patch.object(machine, "EXPAND_AFTER", fills))
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("error", "symgame's compiler has a bug")
        yield refusals


def outcome(game, max_states=100_000, without_choices=False):
    """Return whether a game was compiled to the end, and its nodes and edges or else its error."""
    model = model_of(game)
    if without_choices:
        model = Played.of(model, no_strategy, None)
    try:
        sparse = explorer.explore_sparse(model, Options(max_states))
    except Exception as error:
        return False, (type(error), str(error), getattr(error, "__notes__", None))
    nodes = list(sparse.nodes)
    for number in range(0, len(nodes), len(nodes) // 200 + 1):
        assert sparse.nodes[number] == nodes[number] and sparse.index[nodes[number]] == number
    specs, affines = [*map(repr, sparse.specs)], [*map(repr, sparse.affines)]
    return type((sparse.evidence.prior if sparse.evidence else sparse).nodes) is Nodes, (
        # As text, since 1 and True must not pass for each other.
        [repr((node[0].rule.name, node[0].values, *node[1:3], *node[4:])) for node in nodes],
        specs,
        affines,
        [x.tolist() for x in (sparse.spec, sparse.indptr, sparse.indices, sparse.affine)],
    )


def is_compiled(game, eager=True, **options):
    """Check that both explorers give the same, and tell whether compiled rules went all the way.

    If `eager`, that is done twice: with memo tables, and with code in their place at once.
    """
    with switched("0"):
        compiled, expected = outcome(game, **options)
    assert not compiled
    for manner in (eagerly(0), eagerly()) if eager else (switched("1"),):
        with manner:
            compiled, found = outcome(game, **options)
        assert found == expected
    return compiled


def calls_of(source, most):
    """Return a source's first calls, each as a tree with no node shared, and then any error."""
    found = []
    for position in range(most):
        if position == source.buffer.counts[POSITIONS]:
            break
        try:
            source.expand(position)
        except Exception as error:
            return [*found, type(error), str(error)]
        call, trees = source.buffer, []
        for node in range(call.counts[NODES]):
            edges = range(call.indptr[node], call.indptr[node + 1])
            targets = [trees[~x] if x < 0 else x for x in call.indices[edges].tolist()]
            affines = [source.affines[x] for x in call.affine[edges]]
            trees.append(str(hash(repr((source.specs[call.spec[node]], targets, affines)))))
        found.append((repr(source.node(position)[1]), trees[-1]))
    return found


def assert_same_calls(game, fills=0, most=300, max_nodes=20_000):
    expected = calls_of(ReplayedCalls(model_of(game, exact=False), max_nodes), most)
    with eagerly(fills):
        found = calls_of(sources.call_source(model_of(game, exact=False), max_nodes), most)
    if TooLargeError in expected:  # compiled calls share nodes, and so may get further
        found, expected = found[: len(expected) - 2], expected[:-2]
    assert found == expected
