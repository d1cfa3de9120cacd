"""Who plays a round, with what, and how much work that makes."""

from __future__ import annotations

from dataclasses import dataclass

from symgame import TooLargeError
from symgame.four21.combinations import how_many
from symgame.four21.notation import read_player
from symgame.numbers.counts import read_whole
from symgame.numbers.reading import show

_MOST = {"dice": 100, "faces": 1_000, "casts": 10_000}
_MAX_EDGES = 3_000_000
_MAX_TERMS = 30_000_000


def read_count(value: object, name: str) -> int:
    """Return a number of dice, faces or casts."""
    count = read_whole(value, f"The number of {name}", 1)
    if count > _MOST[name]:
        raise TooLargeError(f"A round has at most {_MOST[name]:,} {name}, not {show(count)}.")
    return count


def check_work(work: int, limit: int, what: str, unit: str) -> None:
    """Refuse, before it starts, work that would not end in reasonable time or memory."""
    if work > limit:
        raise TooLargeError(
            f"{what} would take more than {limit:,} {unit}.", "Use fewer dice, faces or casts."
        )


@dataclass(frozen=True)
class Size:
    """The parameters of a round."""

    player: str = "first"
    dice: int = 3
    faces: int = 6
    casts: int = 3

    def __post_init__(self) -> None:
        object.__setattr__(self, "player", read_player(self.player))
        for name in _MOST:
            object.__setattr__(self, name, read_count(getattr(self, name), name))


def end_dates(size: Size) -> range:
    """Return the dates at which a round can end."""
    return range(1 if size.player == "first" else size.casts, size.casts + 1)


def _edges(size: Size) -> int:
    # A die is put aside already or cast; once cast, it is put aside or not.
    finals, casts, moves = (how_many(size.dice, roles * size.faces) for roles in (1, 2, 3))
    return finals if size.casts == 1 else 2 * casts + (size.casts - 2) * (casts + moves - finals)


def check_tree(size: Size) -> None:
    """Refuse a fate tree that is too large."""
    check_work(_edges(size), _MAX_EDGES, f"The fate tree of {size}", "edges")


def check_policies(size: Size) -> None:
    """Refuse a round in which weighing every goal at every node is too much."""
    check_tree(size)
    terms = []
    for held in range(size.dice):
        goals = how_many(size.dice - held, size.faces)
        terms.append(how_many(held, size.faces) * goals * (goals + size.casts))
    work = 0 if size.casts == 1 else terms[0] + (size.casts - 2) * sum(terms)
    check_work(work, _MAX_TERMS, f"Weighing the goals of {size}", "terms")
