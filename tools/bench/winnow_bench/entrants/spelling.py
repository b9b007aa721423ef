"""One way of asking a library for an answer."""

import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ..cases import Array
from ..operations import Problem, is_right


class MissingOperatorError(Exception):
    """The library has no such operator, as opposed to having one that fails."""


@dataclass(frozen=True)
class Prepared:
    """A call for which all that can be done beforehand is done."""

    seconds_for: Callable[[int], float]
    # Whether the latest call did what it should.
    is_right: Callable[[], bool]
    scratch_bytes: Callable[[], int] | None = None


Spellings = Mapping[str, Callable[[], Prepared]]


def from_python(
    problem: Problem, call: Callable[[], object], read: Callable[[], Sequence[Array]]
) -> Prepared:
    """`call` is timed. `read` is not, and brings the results into the reference's form."""

    def seconds_for(calls: int) -> float:
        start = time.perf_counter()
        for _ in itertools.repeat(None, calls):
            call()
        return time.perf_counter() - start

    return Prepared(seconds_for, lambda: is_right(problem, read()))
