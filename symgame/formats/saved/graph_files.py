"""A networkx graph in a file: every node, edge and attribute, reachable or not."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import networkx as nx

from symgame.errors import FormatError, SymgameError
from symgame.exploring.game_graph import GameGraph
from symgame.formats.saved.codec import decode, decode_fields, encode, to_json
from symgame.formats.saved.envelope import RecordReader, framed, misplaced, pick, refuse_twins
from symgame.models.graph_model import GraphModel
from symgame.numbers.reading import as_number, show, to_sympy
from symgame.rules.specs import END

_NUMBERS = ("payoff", "endless", "probability", "reward", "factor")


def graph_lines(graph: nx.DiGraph) -> Iterator[str]:
    """Return the lines that save a graph."""
    model = GraphModel(graph, exact=False)
    for node in _reachable(model):
        try:
            model.spec(node)
        except SymgameError as error:
            error.place = f"At {show(node)}."
            raise
    return framed({"holds": "graph", "nodes": len(graph)}, _records(graph))


def _reachable(model: GraphModel) -> Iterator[Any]:
    """Yield each node that play can reach, before the model reads it."""
    found, order = {model.start}, [model.start]
    for node in order:
        if node in model.graph:
            yield node
            if (spec := model.spec(node)).kind != END:
                new = [to for to in dict.fromkeys(model.expand(node, spec)[1]) if to not in found]
                found.update(new)
                order += new


def _records(graph: nx.DiGraph) -> Iterator[Any]:
    numbers = {node: number for number, node in enumerate(graph)}
    keys: set[str] = set()
    shared: dict[str, int] = {}
    by_identity: dict[tuple[Any, ...], int] = {}
    more = {name: value for name, value in graph.graph.items() if name != "start"}
    yield ["graph", numbers[graph.graph["start"]], _attributes(more)]
    for node, out in graph.adjacency():
        edges = []
        for to, data in out.items():
            for key, attributes in data.items() if graph.is_multigraph() else [(to, data)]:
                # Most edges share a few number objects, which need not be written out again.
                same = (*attributes, *map(id, attributes.values()))
                if same not in by_identity:
                    fields = _attributes(attributes)
                    if (text := to_json(fields)) not in shared:
                        shared[text] = len(shared)
                        yield ["attributes", fields]
                    by_identity[same] = shared[text]
                edges.append([numbers[to], encode(key), by_identity[same]])
        if (text := to_json(name := encode(node))) in keys:
            raise refuse_twins(node)
        keys.add(text)
        yield ["node", name, _attributes(graph.nodes[node]), edges]


def _attributes(attributes: Mapping[Any, Any]) -> dict[str, Any]:
    fields = {}
    for name, value in attributes.items():
        if not isinstance(name, str):
            raise FormatError(f"An attribute's name must be text, not {show(name)}.")
        try:
            fields[name] = encode(
                str(value) if name == "seen_by" and isinstance(value, str) else value
            )
        except FormatError as error:
            error.place = f"In the attribute {name!r}."
            raise
    return fields


def read_graph(records: RecordReader) -> GameGraph:
    """Return the graph that a file holds."""
    graph, start, lines = GameGraph(), None, records.lines
    shared: list[dict[str, Any]] = []
    pending: dict[Any, tuple[int, list[Any]]] = {}
    for record in records.game():
        match record:
            case ["node", name, dict(fields), list(edges)] if len(graph) < records.nodes:
                if (node := decode(name)) is None or node in graph:
                    raise FormatError(f"The node {show(node)} comes twice, or has no name.")
                graph.add_nodes_from([(node, _read_attributes(fields))])
                pending[node] = lines.number, edges
            case ["attributes", dict(fields)]:
                shared.append(_read_attributes(fields))
            case ["graph", int(number), dict(fields)] if start is None:
                start = lines.number, number
                graph.graph.update(decode_fields(fields))
            case _:
                raise misplaced(record)
    records.require_nodes(len(graph))
    nodes = list(graph)
    lines.number, number = start or (1, -1)
    graph.graph["start"] = pick(nodes, number, "start node")
    for node, (lines.number, edges) in pending.items():
        for edge in edges:
            if type(edge) is not list or len(edge) != 3 or edge[1] is None:
                raise misplaced(edge)
            to, key = pick(nodes, edge[0], "node"), decode(edge[1])
            graph.add_edge(node, to, key)
            graph[node][to][key].update(pick(shared, edge[2], "attributes"))
    model = GraphModel(graph, exact=False)
    for node in _reachable(model):
        lines.number = pending[node][0]
        if type(graph.nodes[node].get("seen", ())) is not tuple:
            raise FormatError("What a node has seen must be a list.")
    for record in records.values():
        raise misplaced(record)
    nx.freeze(graph)
    return graph


def _read_attributes(fields: dict[str, Any]) -> dict[str, Any]:
    attributes = decode_fields(fields)
    for name in _NUMBERS:
        number = as_number(attributes.get(name))
        if number is not None and not isinstance(number, float):
            attributes[name] = to_sympy(number)
        elif type(each := attributes.get(name)) is tuple and None not in map(as_number, each):
            attributes[name] = tuple(to_sympy(as_number(x)) for x in each)
    return attributes
