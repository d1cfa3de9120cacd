"""A compiled expression keeps its cache if that pays in the long run, and only then."""

import pytest
from both_explorers import eagerly, is_compiled

from symgame import game
from symgame.compiler.vm import layout as L
from symgame.exploring.compiled_graph import stretches
from symgame.exploring.sources import machine_for
from symgame.models.any_game import model_of


@game
def counting(step=0, *, period, last):
    if step == last:
        return 0
    phase = step % period
    return sum([phase % divisor for divisor in (2, 3)]) + counting(step + 1)


def outermost_cache(start):
    """Explore a game, and return the words of the instruction that caches its sum."""
    with eagerly():
        machine = machine_for(model_of(start))
        assert [*stretches(machine, 10**7, 10**7)] == [L.DONE]
    code = machine.memory.used(L.CODE)
    return code[min(pc for pc in machine.program.sites if code[pc] in (L.CACHE, L.BYPASS)) :]


def test_a_cache_that_is_slow_to_fill_is_tried_again():
    cache = outermost_cache(counting(period=5_000, last=400_000))
    assert cache[L.OPCODE] == L.CACHE and cache[L.HITS] > 100_000


def test_a_cache_that_never_hits_stays_small():
    cache = outermost_cache(counting(period=400_000, last=400_000))
    assert cache[L.OPCODE] == L.BYPASS and cache[L.MISSES] < 10_000


@pytest.mark.slow
def test_a_cache_that_comes_back_equals_replay():
    assert is_compiled(counting(period=5_000, last=280_000), eager=False, max_states=10**6)
