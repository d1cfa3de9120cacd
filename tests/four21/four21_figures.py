"""The paper's figures, and the objects that their rows name."""

import csv
from fractions import Fraction
from functools import cache
from pathlib import Path

from symgame import four21

DATA = Path(__file__).parents[2] / "data" / "421"
SMALL, NORMAL = (2, 3, 3), (3, 6, 3)


def read(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def figures(name):
    return read(DATA / "published" / f"{name}.csv")


FITTED = {
    (int(row["date"]), four21.combination(row["final"])): Fraction(row["value"])
    for row in figures("fitted_utility")
}


def fitted(date, combination):
    return FITTED[date, combination]


def hurried(date, combination):
    return sum(combination) - 10 * date


def round_of(row):
    dice = row.get("dice") or len(row["goal"])
    return four21.Round(row["player"], int(dice), int(row["faces"]), int(row["casts"]))


@cache
def _named(*size):
    return {**four21.utilities(*size), "fitted_280865": fitted, "sum_minus_10_per_cast": hurried}


def utility_of(row):
    return _named(row["dice"], row["faces"], row["casts"])[row["utility"]]


def policy_of(row, **changes):
    traits = {name: row.get(name) for name in ("serendipity", "horizon", "dynamism")}
    return four21.GoalDriven(**{**traits, **changes})


def is_pruned(row):
    return row["pruned"] == "True"
