"""Strongly connected components of random graphs, against networkx."""

import random

import networkx as nx
import pytest
from scipy.sparse import csr_matrix

from symgame.algorithms.scc import FEEDBACK, all_components, components_of
from symgame.native.jit import LOAD_FROM


def random_successors(size, seed):
    rng = random.Random(seed)
    return [rng.choices(range(size), k=rng.randint(0, 3)) for _ in range(size)]


@pytest.mark.parametrize("size", [*range(30), LOAD_FROM])
def test_components_come_before_all_that_they_lead_to(size):
    successors = random_successors(size, size)
    graph, found = nx.DiGraph(dict(enumerate(successors))), components_of(successors)
    assert sorted(map(sorted, found)) == sorted(
        map(sorted, nx.strongly_connected_components(graph))
    )
    rank = {node: i for i, members in enumerate(found) for node in members}
    assert all(rank[source] <= rank[target] for source, target in graph.edges)


@pytest.mark.parametrize("seed", range(20))
def test_every_cycle_passes_through_a_head(seed):
    graph = nx.DiGraph(dict(enumerate(random_successors(15, seed))))
    found = all_components(csr_matrix(nx.to_numpy_array(graph, range(15))))
    graph.remove_nodes_from(found.order[found.flags & FEEDBACK > 0].tolist())
    assert nx.is_directed_acyclic_graph(graph)
