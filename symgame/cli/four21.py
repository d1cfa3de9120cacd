"""`symgame 421`: the charts of Albarède's study, at any size."""

from __future__ import annotations

import argparse
import sys

from symgame import RulesError, Table
from symgame.cli.output import add_output_options, check_output_options, print_table, save_plot

_CHARTS = {
    "success": "the chance of reaching each goal",
    "failure": "the chance of each way to miss it",
    "policies": "the eight goal-driven policies, from random play (0) to best play (1)",
    "serendipity": "what each policy gains by counting its misses",
}
_ABOUT_POLICIES = ("policies", "serendipity")


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Add the command."""
    parser = commands.add_parser(
        "421",
        help="print a chart of the dice game 421",
        description="Print a chart of one round of 421:\n\n"
        + "\n".join(f"  {name:<13}{meaning}" for name, meaning in _CHARTS.items()),
        epilog="The policies chart is wide, so it shows decimals unless --numbers says otherwise.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("chart", type=str.lower, choices=_CHARTS, metavar="CHART")
    for name, default in (("dice", 3), ("faces", 6), ("casts", 3)):
        parser.add_argument(f"--{name}", default=default, metavar="N", help=f"(default: {default})")
    parser.add_argument("--player", help="first or next (default: both)")
    parser.add_argument(
        "--pruned",
        action="store_true",
        help="forbid policies the least useful early stops, as the paper does for three dice",
    )
    add_output_options(parser, numbers="both", plots=True)
    parser.set_defaults(run=run, numbers=None)


def run(options: argparse.Namespace) -> None:
    """Print the chart."""
    if options.numbers is None:
        options.numbers = "decimal" if options.chart == "policies" else "both"
    check_output_options(options)
    chart = _chart(options)
    print_table(chart, options)
    save_plot(chart, options)
    if options.chart in _ABOUT_POLICIES:
        tree = "pruned" if options.pruned else "unpruned (the paper's three dice need --pruned)"
        print(f"The fate tree is {tree}.", file=sys.stderr)
        print("The random_own tables are symgame's own, not the paper's.", file=sys.stderr)


def _chart(options: argparse.Namespace) -> Table:
    from symgame import four21

    size = options.dice, options.faces, options.casts
    if options.chart in _ABOUT_POLICIES:
        judged = four21.policy_chart if options.chart == "policies" else four21.serendipity_chart
        return judged(*size, player=options.player, pruned=options.pruned)
    if options.pruned:
        raise RulesError(
            f"The {options.chart} chart has no pruned form: pruning restricts only the policies.",
            "Leave out --pruned.",
        )
    chances = four21.success_chart if options.chart == "success" else four21.failure_chart
    return chances(*size, player=options.player)
