"""How rules ask chance and the players."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, TypeVar

from symgame.distributions.distribution import Distribution
from symgame.errors import RulesError
from symgame.numbers.reading import show
from symgame.rules.comparing import release
from symgame.rules.offers import SpecInterner, listed
from symgame.rules.secrecy import (
    read_secret,
    revelation,
    roll_seen_by,
    secret_choice,
    simultaneous,
)
from symgame.rules.specs import BOTH, MAX, Aim, Audience, NodeSpec
from symgame.runtime.frames import Asked, Frame, current

T = TypeVar("T")
U = TypeVar("U")

_HALF = Fraction(1, 2)
_MOST_AHEAD = 32  # offers in one run: first outcomes alone may never end `while flip():`
_current_frame = current.get


def roll(outcomes: Iterable[T], seen_by: Audience | int = BOTH) -> T:
    """Return one outcome, picked by chance.

    `outcomes` maps each outcome to its probability, or lists equally likely outcomes.
    `seen_by` is `MAX`, `MIN`, `BOTH` or `NOBODY`; with `players=`, also a player's number.

    >>> from symgame import game, solve
    >>> @game
    ... def prize():
    ...     return roll({10: 0.25, 0: 0.75}) + roll([1, 1, 2])
    >>> solve(prize()).value
    23/6
    """
    frame = _current_frame()
    if frame.hashed or hasattr(outcomes, "__next__"):
        outcomes = _offered(frame, outcomes, "roll")
    for outcome in frame.script:
        return outcome  # type: ignore[no-any-return]
    if frame.takes_whole and seen_by is BOTH and frame.takes_whole(outcomes):
        return outcomes  # type: ignore[return-value]
    interner = _interner(frame, "roll")
    spec = interner.roll(outcomes)
    if seen_by is not BOTH:
        spec = roll_seen_by(interner, spec, seen_by)
    if _runs_on(frame, spec):
        return spec.labels[0]  # type: ignore[no-any-return]
    raise _stop(frame, spec)


def flip(p: Any = _HALF, seen_by: Audience | int = BOTH) -> bool:
    """Return `True` with probability `p`. `seen_by` is as in `roll`.

    >>> from symgame import game, solve
    >>> @game
    ... def two_heads():
    ...     return flip() and flip(1 / 3)
    >>> solve(two_heads()).value
    1/6
    """
    frame = _current_frame()
    for outcome in frame.script:
        return outcome  # type: ignore[no-any-return]
    interner = _interner(frame, "flip")
    spec = interner.flip(p)
    if seen_by is not BOTH:
        spec = roll_seen_by(interner, spec, seen_by)
    if _runs_on(frame, spec):
        return spec.labels[0]  # type: ignore[no-any-return]
    raise _stop(frame, spec)


def choose(options: Iterable[T], by: Aim | int = MAX, secret: bool = False) -> T:
    """Return one option, picked by a player who wants the returned value high (`MAX`) or low.

    With `players=`, `by` is a player's number, by default 0.
    If the move is `secret`, only the chooser sees it.

    >>> from symgame import MIN, game, solve
    >>> @game
    ... def split():
    ...     cut = choose(range(8))
    ...     return choose([cut, 7 - cut], by=MIN)
    >>> solve(split()).value
    3
    """
    frame = _current_frame()
    if frame.hashed or hasattr(options, "__next__"):
        options = _offered(frame, options, "choose")
    for move in frame.script:
        return move  # type: ignore[no-any-return]
    interner = _interner(frame, "choose")
    spec = interner.choose(options, by)
    if secret is not False and read_secret(secret):
        spec = secret_choice(interner, spec)
    if _runs_on(frame, spec):
        return spec.labels[0]  # type: ignore[no-any-return]
    raise _stop(frame, spec)


def together(
    options_of_max: Iterable[T], options_of_min: Iterable[U], secret: bool = False
) -> tuple[T, U]:
    """Return the moves of `MAX` and `MIN`, or of players 0 and 1, who choose at once.

    Both then see the pair. If it is `secret`, each sees only their own move.

    >>> from symgame import game, solve
    >>> @game
    ... def odd_or_even():
    ...     total = sum(together([1, 2], [1, 2]))
    ...     return total if total % 2 else -total
    >>> solve(odd_or_even()).value
    1/12
    """
    frame = _current_frame()
    options_of_max = _offered(frame, options_of_max, "together")
    options_of_min = _offered(frame, options_of_min, "together")
    for pair in frame.script:
        return pair  # type: ignore[no-any-return]
    interner = _interner(frame, "together")
    raise _stop(frame, simultaneous(interner, options_of_max, options_of_min, read_secret(secret)))


def reveal(value: T, to: Audience | int = BOTH) -> T:
    """Tell one player, or both, something that the rules have worked out; return it.

    >>> from symgame import NOBODY, game, solve
    >>> @game
    ... def guess():
    ...     face = roll(range(1, 7), seen_by=NOBODY)
    ...     reveal(face > 3)
    ...     return choose(range(1, 7)) == face
    >>> solve(guess()).value
    1/3
    """
    frame = _current_frame()
    for _ in frame.script:
        return value
    raise _stop(frame, revelation(_interner(frame, "reveal"), value, to))


def assume(condition: object) -> None:
    """Make every result conditional on this, and every other `assume`, never failing.

    In a `@chance` function it conditions only the distribution of that call.

    >>> from symgame import die, game, solve
    >>> @game
    ... def rolls_until_six():
    ...     face = roll(die(6))
    ...     assume(face % 2 == 0)
    ...     return 1 if face == 6 else 1 + rolls_until_six()
    >>> solve(rolls_until_six()).value
    3/2
    """
    frame = _current_frame()
    if frame.interner is None:
        raise RulesError(
            "assume was called outside a game.",
            "Call it in a @game or @chance function. A distribution has d.given(test).",
        )
    if type(condition) is not bool and (
        callable(condition) or isinstance(condition, Distribution | Iterator)
    ):
        raise RulesError(
            f"assume takes something true or false, not {show(condition)}.",
            "Test an outcome, as in assume(roll(die(6)) > 1); or several, with all(...).",
        )
    if not condition:
        raise _stop(frame, frame.interner.failed)


def _offered(frame: Frame, offer: Any, caller: str) -> Any:
    """Look at an offer on every replay: a generator may itself roll, and so must run first."""
    if hasattr(offer, "__next__"):
        offer = listed(offer, caller, "outcomes" if caller == "roll" else "options", "a list")
    if frame.hashed:
        release(frame, offer)
    return offer


def _interner(frame: Frame, caller: str) -> SpecInterner:
    if frame.interner is None:
        raise RulesError(
            f"{caller} was called outside a game.",
            "Call it in a @game function, and give a call of that to solve. "
            "A strategy mixes its moves by returning {move: probability}.",
        )
    return frame.interner  # type: ignore[no-any-return]


def _runs_on(frame: Frame, spec: NodeSpec) -> bool:
    """Note an offer, if the call is to run on past it."""
    ahead = frame.ahead
    if ahead is None or frame.asked is not None or len(ahead) >= _MOST_AHEAD:
        return False
    ahead.append(spec)
    return True


def _stop(frame: Frame, spec: NodeSpec) -> Asked:
    if frame.asked is None:  # a bare `except:` may have swallowed an earlier stop
        frame.asked = spec
    return Asked()
