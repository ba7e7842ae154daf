"""Timing that holds up on a busy machine: rivals take turns, and each keeps its median."""

import statistics
import time
from collections.abc import Callable, Mapping

Work = Callable[[], object]


def cpu_milliseconds(rivals: Mapping[str, Work], calls: int, turns: int = 15) -> dict[str, float]:
    """CPU time per call."""
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(turns + 1):
        for name, work in rivals.items():
            start = time.process_time()
            for _ in range(calls):
                work()
            times[name].append(1000 * (time.process_time() - start) / calls)
    return {name: statistics.median(own[1:]) for name, own in times.items()}
