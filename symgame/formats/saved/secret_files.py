"""The solution of a game with secrets in a file: its game, and a mix for each decision.

Best play also has two bounds for each root. Given play has only its value and the answers of its
strategies; what follows from those is worked out again on loading. With `players=`, the values are
those of the `opposed` game, whose nodes have the same numbers. One of `equilibria` has its payoffs.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product
from typing import Any

from symgame.errors import FormatError, StrategyError, SymbolicError, TooLargeError
from symgame.exploring.constant_sums import constant_sums
from symgame.exploring.explorer import explore_sparse
from symgame.exploring.sparse_game import SparseGame
from symgame.exploring.stored import Stored
from symgame.formats.saved.codec import decode, decode_rational, encode, encode_number
from symgame.formats.saved.envelope import RecordReader, misplaced, pick
from symgame.formats.saved.game_reader import SavedModel
from symgame.formats.saved.game_writer import GameWriter
from symgame.methods.answers import FREE, Question
from symgame.methods.nash.extreme import ExtremeAnswers, normal_form_of
from symgame.methods.nash.scored import ScoredAnswers, given_play
from symgame.methods.secrets.answers import SecretAnswers
from symgame.methods.secrets.equilibrium import EquilibriumAnswers
from symgame.methods.secrets.given import GivenAnswers
from symgame.methods.secrets.induction import SubgameEquilibrium
from symgame.methods.secrets.lookups import Finder, InformationSet
from symgame.models.model import Model, Node
from symgame.models.secrets.scores import opposed
from symgame.models.secrets.subgames import Mix, Subgames
from symgame.numbers.reading import as_number, is_infinite, is_symbolic, show, to_mpq, to_sympy
from symgame.rules.specs import BOTH, MIN
from symgame.rules.strategies import Decision
from symgame.runtime.options import Options


def secret_lines(answers: SecretAnswers | ScoredAnswers, max_digits: float) -> Iterator[str]:
    """Yield the lines that save a solution."""
    writer, length = GameWriter(answers.graph()), 0
    if isinstance(answers, ScoredAnswers):
        if answers.strategies == FREE:
            answers = answers.parts[0]
        else:
            answers = GivenAnswers(opposed(answers.model), (answers.answer,) * 2, answers.options)
    if isinstance(answers, EquilibriumAnswers):
        follows, records = [], _best_play(answers)
    else:
        assert isinstance(answers, GivenAnswers)
        follows = [player for player in (0, 1) if answers.strategies[player] is not None]
        records = _given_play(answers, answers.graph(), follows)
    for line in writer.lines("secrets", records, follows=follows):
        if line.startswith(('["root"', '["mix"')) and (length := length + len(line)) > max_digits:
            raise TooLargeError(
                f"The solution's fractions take more than {max_digits:,} characters.",
                "Solve with exact=False, or pass a larger max_digits.",
            )
        yield line


def _mix_record(node: int, choice: InformationSet, player: int | None, mix: Mix) -> list[Any]:
    if any(map(is_symbolic, mix)):
        raise SymbolicError(
            "save cannot take a game with secrets whose strategies have symbols in them.",
            "Put numbers in for the symbols, or pickle the solution.",
        )
    view = [encode(choice.seen), encode(choice.options)]
    return ["mix", node, choice.side, player, *view, list(map(encode_number, mix))]


def _best_play(answers: EquilibriumAnswers) -> Iterator[Any]:
    found = answers.parts[0]
    for node in found.successors:
        yield ["root", node, *dict.fromkeys(map(encode_number, found.bounds(node)))]
        for choice in answers.finder.choices(found.game.nodes[node]):
            if mix := found.mixes(node)[choice.side][choice.number]:
                yield _mix_record(node, choice, None, mix)


def _given_play(answers: GivenAnswers, game: SparseGame, follows: list[int]) -> Iterator[Any]:
    roots = SubgameEquilibrium(game, answers.subgames).successors
    yield ["root", 0, *dict.fromkeys(encode_number(to_mpq(_exact(x))) for x in answers.bounds())]
    for node, player in product(roots, follows):
        for choice in answers.finder.choices(game.nodes[node]):
            mix = None
            with suppress(Exception):  # a strategy need not work where it is never asked
                mix = answers.mix_at(choice, 1 if choice.side == player else -1)
            if mix:
                yield _mix_record(node, choice, player, mix)


def _exact(number: Any) -> Any:
    return number if isinstance(number, float) else as_number(number)


def read_secrets(records: RecordReader, options: Options) -> SecretAnswers | ScoredAnswers:
    """Return the solution that a file holds."""
    model = SavedModel(records)
    if model.players is None:
        return _read_play(records, model, model.keys, options)
    part = _read_play(records, opposed(model), [(key, False) for key in model.keys], options)
    question = Question(model, options, *part.strategies)
    if part.strategies != FREE:
        return given_play(question)
    sums = constant_sums(explore_sparse(model, options)) if model.players == 2 else None
    if sums is None and model.players != 1:
        raise FormatError("The file has best play of a game whose payoffs have no constant sum.")
    return ScoredAnswers(question, [part], sums)


def _read_play(
    records: RecordReader, model: Model, keys: list[Node], options: Options
) -> SecretAnswers:
    if (follows := records.header.get("follows")) not in ([], [1], [0, 1]):
        raise FormatError("The header does not say who follows a given strategy.")
    bounds, mixes = _read_mixes(records.values(), keys)
    game = explore_sparse(model, options)
    found = SubgameEquilibrium(game, Subgames(Stored(game), options))
    if not follows:
        return EquilibriumAnswers(_fill(found, bounds, mixes))
    by_state = {(model.state(key[0]), *key[1:]): mix for key, mix in mixes.items()}

    def strategy(decision: Decision) -> dict[Any, Any]:
        state = model.state(model.locate(decision.state)[1])
        view = model.read_seen(decision.seen), model.read_seen(decision.options)
        mix = by_state.get((state, int(decision.by is MIN), decision.player, *view))
        if mix is None:
            raise StrategyError(f"The file does not say what is played at {decision}.")
        return {move: to_sympy(p) for move, p in zip(decision.options, mix, strict=True) if p}

    answers = GivenAnswers(model, (strategy if 0 in follows else None, strategy), options)
    low, high = bounds.get(model.start, (1, 0))
    if (
        not low <= high
        or to_mpq(_exact(answers.bounds()[1])) < low
        or high < to_mpq(_exact(answers.bounds()[0]))
    ):
        raise FormatError("The file's value is not that of its strategies.")
    return answers


def _read_mixes(records: Iterable[Any], keys: list[Node]) -> tuple[dict[Any, Any], ...]:
    """Return the bounds by root, and the mixes by root, side, player, `seen` and options."""
    bounds: dict[Any, Any] = {}
    mixes: dict[Any, Any] = {}
    for record in records:
        match record:
            case ["root", node, *ends] if 1 <= len(ends) <= 2:
                table, key = bounds, pick(keys, node, "node")
                entry = [decode_rational(ends[0]), decode_rational(ends[-1])]
            case ["mix", node, 0 | 1 as side, None | 0 | 1 as player, [*seen], [*moves], [*mix]]:
                root = pick(keys, node, "node")
                table, key = mixes, (root, side, player, decode(seen), decode(moves))
                entry = list(map(decode_rational, mix))
                if len(mix) != len(moves) or sum(entry) != 1 or min(entry) < 0:
                    raise FormatError("A mix has a chance for each move, and they sum to 1.")
            case _:
                raise misplaced(record)
        if table.setdefault(key, entry) is not entry:
            raise FormatError("The file has given this already.")
    return bounds, mixes


def _fill(
    found: SubgameEquilibrium, bounds: dict[Any, Any], mixes: dict[Any, Any]
) -> SubgameEquilibrium:
    game = found.game
    finder = Finder(found.subgames, ())
    for node in found.successors:
        root = game.nodes[node]
        if root not in bounds or any(map(is_infinite, bounds[root])):
            raise FormatError(f"The file gives no value for {game.describe(node)}.")
        if game.model.exact and bounds[root][0] != bounds[root][1]:
            raise FormatError(f"The file gives two exact values for {game.describe(node)}.")
        found.low[node], found.high[node] = bounds[root]
        own = found.found[node] = list[Mix | None](), list[Mix | None]()
        played = {(0, 0), (1, 0)}  # each side's sequences that its own play comes to
        for choice in sorted(finder.choices(root), key=lambda choice: choice.number):
            side, parent, first = choice.side, 0, 1
            if game.spec_of(node).seen_by is not BOTH:
                parent, first = found.subgames.subgame(root).sets[side][choice.number][2:]
            own[side].append(mix := mixes.get((root, side, None, choice.seen, choice.options)))
            if (side, parent) in played:
                if mix is None:
                    raise FormatError(f"The file lacks a mix that follows {game.describe(node)}.")
                played.update((side, first + i) for i, chance in enumerate(mix) if chance)
    return found


def equilibrium_lines(answers: ExtremeAnswers) -> Iterator[str]:
    """Return the lines that save one of `equilibria`."""
    game, records = GameWriter(answers.game), [["worth", *map(encode_number, answers.paid)]]
    for choice, x in answers.choices():
        mix = [encode_number(answers.mix(choice).get(move, 0)) for move in x.options]
        records.append(["mix", 0, x.player, None, encode(x.seen), encode(x.options), mix])
    return game.lines("equilibrium", records)


def read_equilibrium(records: RecordReader, options: Options) -> ExtremeAnswers:
    """Return the solution that a file holds."""
    model = SavedModel(records)
    match next(lines := iter(records.values()), ["end"]):
        case ["worth", first, second]:
            worth = [decode_rational(first), decode_rational(second)]
        case record:
            raise misplaced(record)
    mixes, form = _read_mixes(lines, model.keys)[1], normal_form_of(model, options, "load")
    profile: list[dict[Any, Any]] = []
    for player, strategies in enumerate(form.strategies):
        chances: list[Any] = [1]  # by sequence, of its last move
        for own in form.sets[player]:
            seen = form.offers[own.view].seen
            if (key := (model.start, player, None, seen, own.options)) not in mixes:
                raise FormatError(f"The file lacks player {player}'s mix with seen={show(seen)}.")
            chances += mixes[key]
        mixed = {pure: math.prod(chances[move] for move in pure) for pure in strategies}
        profile.append({pure: chance for pure, chance in mixed.items() if chance})
    answers = ExtremeAnswers(model, options, form, profile, worth)
    if answers.earned() != worth:
        raise FormatError("The file's value is not that of its strategies.")
    return answers
