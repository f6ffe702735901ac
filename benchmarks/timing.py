"""Compare two calls within one run, and print the results as a Markdown table."""

import time
import tracemalloc
from collections.abc import Callable, Iterable
from math import inf
from timeit import Timer
from typing import NamedTuple, TypeAlias

Call: TypeAlias = Callable[[], object]

BATCH_SECONDS = 0.05
# BLAS threads spin for a while after a call, and would slow whoever comes next.
SETTLE_SECONDS = 0.15


class Row(NamedTuple):
    name: str
    ours: str
    peer: str
    result: str
    target: str
    met: bool | None  # None if there is no target


def best_times(*calls: Call, rounds: int = 5) -> list[float]:
    """Each call's least time by the clock. They take turns, so that noise hits all alike."""
    timers = [Timer(call, timer=time.perf_counter) for call in calls]
    for call in calls:
        call()  # pays for imports and caches
    repeats = [1 + int(BATCH_SECONDS / max(timer.timeit(1), 1e-6)) for timer in timers]
    times = [list(map(_one_turn, timers, repeats)) for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def _one_turn(timer: Timer, repeats: int) -> float:
    time.sleep(SETTLE_SECONDS)
    return timer.timeit(repeats) / repeats


def ratio_row(name: str, ours: float, peer: float, at_most: float) -> Row:
    """Two times in seconds, against a limit on ours / peer."""
    ratio = ours / peer
    our_ms, peer_ms = (f"{seconds * 1000:,.3f} ms" for seconds in (ours, peer))
    target, met = ("none", None) if at_most == inf else (f"<= {at_most:g}x", ratio <= at_most)
    return Row(name, our_ms, peer_ms, f"{ratio:.3g}x", target, met)


def compare(name: str, ours: Call, peer: Call, at_most: float, rounds: int = 5) -> Row:
    """Our time as a multiple of the peer's. Fifty times faster is `at_most=1 / 50`."""
    our_time, peer_time = best_times(ours, peer, rounds=rounds)
    return ratio_row(name, our_time, peer_time, at_most)


def peak_memory(name: str, call: Call, at_most_mb: float) -> Row:
    """The most memory that Python and NumPy hold during the call, beyond its input."""
    call()
    tracemalloc.start()
    call()
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return Row(
        name, "", "", f"{megabytes:.0f} MB", f"<= {at_most_mb:g} MB", megabytes <= at_most_mb
    )


def report(rows: Iterable[Row]) -> int:
    """Print each row as it comes. Returns an exit status: 1 if any target is missed."""
    print("| case | coursekit | peer | result | target | met |\n|---|--:|--:|--:|--:|---|")
    missed = False
    for *cells, met in rows:
        verdict = "n/a" if met is None else "yes" if met else "**no**"
        print("|", " | ".join(map(str, [*cells, verdict])), "|", flush=True)
        missed |= met is not None and not met
    return int(missed)
