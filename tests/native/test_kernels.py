"""Every kernel leaves the same bits as machine code as it does in plain Python."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from symgame import EndlessPlayError, choose, dice, die, game, games, roll, solve, yahtzee
from symgame.algorithms import linear_float
from symgame.compiler import machine, templates
from symgame.compiler.vm import layout as L
from symgame.compiler.vm import templates as T
from symgame.compiler.vm.searches import serve
from symgame.exploring.compiled_graph import explore_compiled
from symgame.models.any_game import model_of
from symgame.native import jit
from symgame.runtime.options import Options

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:symgame.native")


def copied(argument):
    if isinstance(argument, jit.Pack):
        return copied(argument.arrays)
    if isinstance(argument, tuple):
        return getattr(argument, "_make", tuple)(map(copied, argument))
    return argument.copy() if isinstance(argument, np.ndarray) else argument


def bits(argument):
    if isinstance(argument, tuple):
        return [*map(bits, argument)]
    return argument.tobytes() if isinstance(argument, np.ndarray) else argument


@pytest.fixture
def compared(monkeypatch, tmp_path):
    """Run each kernel both ways. This is the set of those that have been compared."""
    names, bind = set(), jit.Runner.bind

    def both(_, kernel, *arguments):
        compiled = bind(jit.Runner(), kernel, *arguments)
        assert compiled.func is not kernel

        def run():
            twins = copied(arguments)
            expected = bind(jit.Runner(0), kernel, *twins)() or 0
            assert compiled() == expected and bits(copied(arguments)) == bits(twins)
            names.add(kernel.__name__)
            return expected

        return run

    monkeypatch.setattr(jit.Runner, "bind", both)
    monkeypatch.setenv("SYMGAME_TRACE", "0")  # or the search would expand each call twice
    monkeypatch.setenv("SYMGAME_CACHE", str(tmp_path))
    return names


@game
def dithering(n):
    if n == 0:
        return 1
    if choose(["wait", "go"]) == "wait":
        return dithering(3 - n) + dithering(0)
    return dithering(0)


def test_the_kernels_of_graphs(compared):
    assert solve(games.pig(goal=10)).value == Fraction(7776, 10961)
    with pytest.raises(EndlessPlayError):
        solve(dithering(1))
    solve(games.coins(5, goal=9)).rule_of_thumb(size=1)
    assert compared >= {
        *("find_components", "bound_components", "drop_forced_out"),
        *("spread_visits", "gather_losses"),
    }


@game
def walk(x, y):
    """One component, with too many feedback nodes for `bound_components`."""
    if x + y > 14:
        return x
    step = roll([-1, 1, 2])
    return walk(abs(x + step), y) if choose("xy") == "x" else walk(x, abs(y + step))


def test_the_kernels_of_many_feedback_nodes(compared, monkeypatch):
    monkeypatch.setattr(linear_float, "LOAD_FROM", 0)
    solve(walk(0, 0), exact=False).verify()
    assert compared >= {"sweep_values", "sweep_errors", "is_ill_conditioned", "_substitute"}


def test_the_kernel_of_tables(compared):
    value = solve(games.pig(goal=14), exact=False).value
    assert "run_search" in compared
    assert value == pytest.approx(float(solve(games.pig(goal=14)).value), rel=1e-12)


def test_the_kernels_of_yahtzee(compared):
    rules = yahtzee.Rules(boxes=["sixes"], threshold=18)
    table = yahtzee.solitaire(rules)
    assert float(yahtzee.exact_value(rules)) == pytest.approx(table.value())
    assert float(table.distribution().mean) == pytest.approx(table.value())
    assert 0 < yahtzee.chase(20, rules).value() < 1
    assert compared >= {"expected_points", "exact_points", "spread_scores", "race_turn"}


@game
def keeping(hand=(), owed=-7, word="ab"):
    """Arithmetic on negative numbers, and the containers that the machine handles itself."""
    if len(hand) >= 2:
        counts = Counter(hand)
        return max(counts.values()) + owed // 3 + owed % -4 + (owed >> 1) + word.count("a")
    cast = sorted(roll(dice(2, die(3))), reverse=True)
    kept = choose([cast[0], cast[-1] + 3])
    seen = {face: place for place, face in enumerate(cast)}
    return keeping((*hand, kept)[-2:], owed * -kept + seen.get(2, 5), word[1:] + word[0])


@game
def sorting(n=0, pair=(0, 1), long=2**40):
    """Comparisons, bits, changes in place, a long integer, and a return with no roll."""
    if n % 3 == 2:
        return sorting(n + 1, pair, long) if n < 9 else long % 7
    cards, seen, counts = [*pair, n, roll([0, 1, 2])], {n}, {n: 1, 0: 2}
    cards[n % 2] = (n & 1 | n << 1) ^ 1
    cards.remove(n)
    cards.append(sum(cards))
    seen.add(cards[0])
    seen.discard(1)
    counts[cards[1]] = sum(i * x * y for i, (x, y) in enumerate(zip(cards, pair, strict=False)))
    low = min(pair, (cards[-1] % 3, n % 2)) if counts != {0: 2, 1: n} else max([pair, pair[::-1]])
    more = len(seen) + sum(x * y for x, y in counts.items()) + (pair == low) + (n in cards)
    return sorting(n + 1, low, long + more % 2)


@game
def adding(a=5, b=5):
    """Sums in which a call comes twice."""
    return (adding(a - 1, b) + adding(b - 1, a)) / 2 if a > 0 < b else a


STARTS = [games.pig(goal=6), games.ur(pieces=1), keeping(), sorting(), adding()]


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("whole", [True, False], ids=["graph", "calls"])
def test_the_virtual_machine(start, whole, monkeypatch):
    monkeypatch.setattr(machine, "EXPAND_AFTER", 2)

    def memory_after(server):
        model = model_of(start)
        vm = machine.Machine(model, server)
        if whole:
            with Options(10_000).bar("exploring") as bar:
                assert len(explore_compiled(vm, 10_000, bar)) > 20
        else:
            vm.limit(10_000)
            for position in range(10):
                assert vm.run(position, L.RESUME_CALL) == L.DONE
        return [array.tobytes() for array in vm.memory.arrays.values()]

    assert memory_after(jit.Runner().c_function(serve)) == memory_after(serve)


@game
def battle(attackers, defenders):
    if not attackers or defenders <= 0:
        return attackers
    won = roll(die(min(attackers, 3))) > roll(die(2))
    return battle(attackers - (not won), defenders - won)


def test_the_templates_of_the_virtual_machine(monkeypatch):
    monkeypatch.setattr(templates, "_WIDE", 1)

    def memory_after(server):
        vm = machine.Machine(model_of(battle(5, 4)), server)
        vm.limit(10_000)
        recorder = templates.Templates(vm)
        for position in [*range(25)] * 2:
            status = vm.run(position, L.RESUME_CALL)
            vm.comparison.settle(vm)
            if status == L.WIDE:
                recorder.record(position)
        steps = [x for children in recorder._children.values() for x in children.items()]
        assert any(vm.memory.views[L.CODE][at + T.IS_TRIED] for x, at in steps if x[0] == L.RETURN)
        return [array.tobytes() for array in vm.memory.arrays.values()]

    assert memory_after(jit.Runner().c_function(serve)) == memory_after(serve)
