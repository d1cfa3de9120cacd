"""Draw the manual's pictures: `python docs/pictures/draw.py [NAME]`.

`browse.png` is not among them: it is a screenshot of JupyterLab.
"""

import re
import sys
from pathlib import Path

from matplotlib import pyplot
from sympy import Symbol

from symgame import choose, diagram, dice, die, four21, game, plot, roll, solve, sweep
from symgame.games import coins, pig


def pig_boundary():
    best = solve(pig())
    figure, panels = pyplot.subplots(1, 3, figsize=(9, 3.3), sharey=True, layout="constrained")
    for ax, rival in zip(panels, (0, 30, 60), strict=True):
        card = best.card("pot", "me", where=lambda d, rival=rival: d.state.you == rival)
        plot(card, ax=ax, xlabel="your score", ylabel="", title=f"opponent on {rival}")
        ax.get_legend().set_visible(ax is panels[-1])
    panels[0].set_ylabel("points in the pot")
    panels[-1].get_legend().set(loc="upper right", bbox_to_anchor=(1, 1))
    return figure


def kinds_of_plot():
    p = Symbol("p")
    figure, panels = pyplot.subplots(2, 2, figsize=(10, 6.4), layout="constrained")
    (compared, swept), (carded, ranged) = panels
    plot({"2d6": dice(2).map(sum), "d12": die(12)}, ax=compared, title="distributions")
    plot(sweep(coins, {"goal": range(2, 9), "left": range(1, 6)}), ax=swept, title="a sweep")
    plot(solve(coins(6, goal=10)).card("points", "left"), ax=carded, title="a card")
    plot(solve(coins(6, goal=6, heads=p), over=(p, 0, 1)), ax=ranged, title="a range")
    return figure


def fate_tree():
    tiny = four21.Round("first", dice=2, faces=2, casts=2)
    return diagram(solve(tiny.fate_tree(four21.delta("21")))).figure


@game
def push(pot=0, *, limit=10):
    if pot > limit:
        return 0
    return pot if choose(["roll", "stop"]) == "stop" else push(pot + roll(die(6)))


def tutorial():
    figure, (payoffs, limits) = pyplot.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
    plot(solve(push()).distribution(), ax=payoffs, xlabel="payoff")
    plot(sweep(push, {"limit": range(6, 22)}), ax=limits)
    return figure


def basic_strategy():
    page, rules = (Path(__file__).parents[1] / "gallery.md").read_text(encoding="utf-8"), {}
    for block in re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        exec(block, rules)
    card = solve(rules["blackjack"](), exact=False).card(rules["total"], "up", single=True)
    title = f"It loses {card.loss:.3%} of a stake against counting every card"
    return plot(
        card, title=title, xlabel="dealer's upcard (11 is an ace)", ylabel="your total"
    ).figure


PICTURES = {
    "blackjack": basic_strategy,
    "pig": pig_boundary,
    "plots": kinds_of_plot,
    "diagram": fate_tree,
    "tutorial": tutorial,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or PICTURES:
        PICTURES[name]().savefig(Path(__file__).with_name(f"{name}.png"), dpi=140)
