"""Measuring CPU time and peak memory, and reporting them against goals."""

import resource
import sys
import time
from collections.abc import Callable


def timed(work: Callable):
    """Return what `work` returns, and the CPU seconds that it took on all cores."""
    start = time.process_time()
    result = work()
    return result, time.process_time() - start


def peak_megabytes() -> float:
    """Return the most memory that this process has held."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def report(name: str, figure: float, unit: str, at_most=None, at_least=None) -> None:
    """Print one figure, and whether it meets its goal."""
    verdict = ""
    if at_most is not None:
        verdict = f"goal: at most {at_most:,g}, {'met' if figure <= at_most else 'MISSED'}"
    if at_least is not None:
        verdict = f"goal: at least {at_least:,g}, {'met' if figure >= at_least else 'MISSED'}"
    shown = f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
    print(f"{name:<58}{shown:>10} {unit:<8} {verdict}", flush=True)
