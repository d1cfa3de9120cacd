"""How much memory is left, so that a large game is refused before the system ends the process."""

from __future__ import annotations

import gc
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import psutil

from symgame.errors import TooLargeError

T = TypeVar("T")

RESERVE = 200_000_000  # bytes that are left for whatever comes between two checks

_OWN_CGROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For each version of cgroups: its folder, and its names for the limit, the use and the file cache.
_VERSIONS = {
    "": ("", "memory.max", "memory.current", "inactive_file"),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def used() -> int:
    """Return the bytes that this process holds now; 0 if that is unknown."""
    with suppress(OSError, psutil.Error):
        return int(psutil.Process().memory_info().rss)
    return 0


def _allowances() -> Iterator[int]:
    with suppress(OSError):
        yield psutil.virtual_memory().available
    if hasattr(psutil, "RLIMIT_AS"):  # macOS and Windows have no `ulimit -v` that binds
        with suppress(OSError, psutil.Error):
            process = psutil.Process()
            if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
                yield limit - process.memory_info().vms
    with suppress(OSError):  # psutil sees the machine's memory, and not a container's
        for line in os.fsdecode(_OWN_CGROUPS.read_bytes()).splitlines():
            _, controller, group = line.split(":", 2)
            if controller in _VERSIONS:
                yield from _cgroup_allowances(Path(group.lstrip("/")), *_VERSIONS[controller])


def _field(path: Path, name: str) -> int:
    found = re.search(rf"^{name} (\d+)", path.read_text("ascii"), re.MULTILINE)
    return int(found[1]) if found else 0


def _cgroup_allowances(group: Path, root: str, limit: str, use: str, cache: str) -> Iterator[int]:
    for folder in (_CGROUPS / root / name for name in (group, *group.parents)):
        with suppress(OSError, ValueError):  # a group with no limit says "max"
            most, taken = (int((folder / name).read_bytes()) for name in (limit, use))
            if most < 2**60:
                yield most - taken + _field(folder / "memory.stat", cache)


def available() -> int:
    """Return the bytes left under the limits of the machine, the container and the process."""
    return min(_allowances(), default=sys.maxsize)


def require(size: int, so_far: str) -> None:
    """Refuse to go on unless `size` more bytes can be had."""
    if available() < size + RESERVE:
        raise out_of_memory(so_far)


def out_of_memory(so_far: str) -> TooLargeError:
    """Return the error for a game that does not fit, having got `so_far`."""
    return TooLargeError(
        f"The game outgrows the memory that is free, after {so_far} and {used() / 1e9:.1f} GB.",
        "If it has no end, bound its state. Otherwise keep less in the state, or use exact=False, "
        "which keeps no edges. profile(game) shows what is large.",
    )


@contextmanager
def sparing_collector() -> Iterator[None]:
    """Stop the garbage collector from scanning millions of live tuples again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def making_lasting_objects() -> Iterator[None]:
    """Spare the collector what imports make, which it would scan in each generation to no end."""
    with sparing_collector():
        yield
        if not gc.get_freeze_count():  # or a freeze of the program's own would be undone
            gc.freeze()
            gc.unfreeze()  # into the oldest generation


def with_stack_room(function: Callable[..., T], *arguments: object) -> T:
    """Call a function from a huge frame, for which Python maps a block with as much to spare.

    Its usual blocks hold few frames, and a recursion pays two system calls at each crossing.
    """
    return function(*arguments)


with_stack_room.__code__ = with_stack_room.__code__.replace(co_stacksize=2**16)
