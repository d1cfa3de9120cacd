"""Write `combinations.md` from the table in `methods/plan.py`: `python docs/combinations.py`."""

import textwrap
from pathlib import Path

from symgame.methods.plan import columns

PAGE = Path(__file__).with_suffix(".md")

# Each row's text, by the name under which a column refuses it.
ROWS = {
    "verify": "`verify`",
    "exact": "`exact=False`",
    "symbols": "symbols, under `evaluate`",
    "over": "`over=` for a chance",
    "opponent": "`opponent=`",
    "evaluate": "`evaluate`",
    "sweep": "`sweep`",
    "simulate": "`simulate`",
    "with_horizon": "`with_horizon`",
    "with_utility": "`with_utility`",
    "explore": "`explore`",
    "force": "`force`",
    "prune": "`prune`",
    "moves": "`moves`, `best`, `mix`",
    "table": "`table`, `decisions`, `card`",
    "values": "`values`",
    "explain": "`explain`",
    "equations": "`equations`",
    "distribution of the payoff": "`distribution` of the payoff",
    "visits": "`visits`",
    "play": "`play`",
    "transitions": "`transitions`, `long_run`",
    "mistakes": "`mistakes`",
    "rule_of_thumb": "`rule_of_thumb`, single cards",
    "differences": "`differences`",
    "browse": "`browse`",
    "diagram": "`diagram`",
    "save": "`save`, `load`",
    "pickle": "`pickle`",
    "write_drn": "`write_drn`",
    "textbook": "`textbook` methods",
}
# Where a heading is not its column's name.
HEADINGS = {"assume": "`assume`", "table": "large", "bounded": "`within`"}
# In the order of the columns; any other comes last.
PAGES = {
    "sums": "recursions.md",
    "assume": "dice.md#evidence",
    "average": "long-run.md#the-best-reward-per-step",
    "secrets": "secrets.md",
    "table": "large-games.md",
    "bounded": "unbounded.md",
    "players": "players.md",
    "players with secrets": "equilibria.md",
    "equilibria": "equilibria.md",
}
COLUMNS = sorted(columns(), key=lambda x: [*PAGES, x.name].index(x.name))
# The calls that take no keyword of `solve`, for the columns that a keyword picks.
NOT_ASKED = {
    "average": {"simulate", "with_horizon", "with_utility", "prune", "write_drn", "textbook"},
    "bounded": {"explore", "force", "prune", "write_drn", "textbook"},
}

TEXT = """\
# What works with what

Every call below works on an ordinary game. On a special kind, a **no** is a `SymgameError` that
gives the reason and a way round it; it is never a number that means something else. **n/a** marks a
call that takes no such keyword. A test tries each cell.

{kinds}

{everywhere}

{table}

{reasons}

Sums go with none of `assume`, average and secrets. Secrets go with neither `assume` nor average.
`within` goes with none of `assume`, average, secrets and `players=`.

<!-- combinations.py writes this page. -->
"""


def cells():
    """Return each column's `Refusal`, "yes" or "n/a", by call."""
    return {
        call: {
            x.name: "n/a" if call in NOT_ASKED.get(x.name, ()) else x.refuses.get(call, "yes")
            for x in COLUMNS
        }
        for call in ROWS
    }


def page():
    """Return the text of the page."""
    headings = [HEADINGS.get(column.name, column.name) for column in COLUMNS]
    kinds = [
        f"- **{heading}**: " + (f"[{x.title}]({PAGES[x.name]})." if x.name in PAGES else x.title)
        for heading, x in zip(headings, COLUMNS, strict=True)
    ]
    table, everywhere, reasons = [["Call", *headings], ["---"] * (1 + len(headings))], [], {}

    def shown(cell):
        if isinstance(cell, str):
            return cell
        return f"no ({reasons.setdefault(cell.reason, len(reasons) + 1)})"

    for call, row in cells().items():
        if set(row.values()) == {"yes"}:
            everywhere.append(ROWS[call])
        else:
            table.append([ROWS[call], *map(shown, row.values())])
    return TEXT.format(
        kinds="\n".join(kinds),
        everywhere=textwrap.fill(f"These work on every kind: {', '.join(everywhere)}.", 100),
        table="\n".join(f"| {' | '.join(row)} |" for row in table),
        reasons="\n".join(f"{n}. {x[0].upper()}{x[1:]}." for x, n in reasons.items()),
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
