"""Sending small games the way that large ones go."""

from symgame import MAX, MIN, Solution, choose, game, roll
from symgame.methods.answers import Question, Survey
from symgame.methods.table.answers import solve_table
from symgame.models.any_game import model_of
from symgame.runtime.options import Options


def as_table(start, max_states=None, strategy=None):
    """Return the depth-first solver's solution, however small or hard the game is."""
    question = Question(model_of(start, False), Options.read(max_states), strategy)
    return Solution(solve_table(question, Survey(is_too_large_to_list=True)))


def as_rules(graph):
    """Return rules that play a hand-built graph. Some plain edges stay within one call."""

    @game(endless=graph.nodes[0]["endless"])
    def at(node):
        while (data := graph.nodes[node])["kind"] != "end":
            edges = {key: (to, x) for to in graph[node] for key, x in graph[node][to].items()}
            if data["kind"] == "chance":
                key = roll({key: edge["probability"] for key, (_, edge) in edges.items()})
            else:
                key = choose(list(edges), by=MAX if data["kind"] == "max" else MIN)
            target, edge = edges[key]
            if (edge["reward"], edge["factor"]) != (0, 1) or str(target) <= str(node):
                return edge["reward"] + edge["factor"] * at(target)
            node = target
        return data["payoff"]

    return at
