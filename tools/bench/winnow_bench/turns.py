"""Times calls within this process, in turns, for the sections that need no workers."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence

Call = Callable[[], object]

TURN_SECONDS = 0.05


def turn(calls: Sequence[Call]) -> float:
    """The seconds of one call. The calls alternate, so that no branch predictor learns an input."""
    start, count = time.perf_counter(), 0
    while (seconds := time.perf_counter() - start) < TURN_SECONDS:
        for call in calls:
            call()
        count += len(calls)
    return seconds / count


def median_seconds(entrants: Mapping[str, Sequence[Call]], rounds: int) -> dict[str, float]:
    turns = [{name: turn(calls) for name, calls in entrants.items()} for _ in range(rounds)]
    return {name: statistics.median(times[name] for times in turns) for name in entrants}
