"""Timing, for `acanet bench` and the benchmarks."""

import statistics
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")

WARM_UP = 2


def median_ms(work: Callable[[T], object], items: Iterable[T]) -> float:
    """Of `work` on each item but the first few. Making an item is not timed."""
    durations_s = []
    for item in items:
        started_s = time.perf_counter()
        work(item)
        durations_s.append(time.perf_counter() - started_s)
    return 1000 * statistics.median(durations_s[WARM_UP:] or durations_s)
