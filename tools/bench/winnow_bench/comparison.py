"""One case's times, and what follows from them."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from .cases import Case
from .entrants import FLOOR, PEERS, RIVALS, WINNOW, WINNOW_FROM_C, Entrant
from .runner import Result

# A row this near to its floor has reached its target, whatever its ratio.
NEAR_FLOOR = 1.25


@dataclass(frozen=True)
class Comparison:
    case: Case
    # Winnow, however it is called, comes first.
    results: Mapping[Entrant, Result]

    def seconds(self, entrant: Entrant) -> float | None:
        return self.results[entrant].seconds if entrant in self.results else None

    @property
    def own(self) -> Result:
        return self.results.get(WINNOW_FROM_C) or self.results[WINNOW]

    @property
    def failure(self) -> str:
        """Why Winnow has no time, though it has the operator."""
        ours = (r for entrant, r in self.results.items() if entrant.name.startswith(WINNOW.name))
        return next((reason for result in ours for reason in result.failures.values()), "")

    def fastest(self, entrants: Iterable[Entrant] = PEERS) -> Entrant | None:
        times = {entrant: seconds for entrant in entrants if (seconds := self.seconds(entrant))}
        return min(times, key=times.__getitem__, default=None)

    def speedup_over(self, entrant: Entrant | None) -> float | None:
        theirs = self.seconds(entrant) if entrant else None
        return theirs / self.own.seconds if theirs and self.own.seconds else None

    @property
    def ratio(self) -> float | None:
        return self.speedup_over(self.fastest())

    @property
    def near_floor(self) -> bool:
        return (self.speedup_over(FLOOR) or 0) * NEAR_FLOOR >= 1

    def reaches_target(self, rivals: Sequence[Entrant] = PEERS) -> bool:
        ratio = self.speedup_over(self.fastest(rivals))
        if ratio is None or self.case.target is None:
            return False
        return ratio >= self.case.target or self.near_floor

    @property
    def beaten_by(self) -> list[Entrant]:
        return [other for other in RIVALS if (self.speedup_over(other) or 1) < 1]

    @property
    def untimed(self) -> str:
        """Why there is no time, if there is none."""
        if self.failure:
            return f"FAILED: {self.failure}"
        return f"skipped: {self.own.skipped}" if self.own.skipped else ""

    @property
    def verdict(self) -> str:
        if self.untimed or self.ratio is None:
            return self.untimed or "no peer's time"
        words = []
        if self.case.target is not None:
            on_target = self.ratio >= self.case.target
            words.append("reached" if on_target else "at the floor" if self.near_floor else "short")
        if self.beaten_by:
            words.append("loses to " + ", ".join(other.name for other in self.beaten_by))
        return "; ".join(words) or "fastest"


def mean_ratio(
    comparisons: Iterable[Comparison], rivals: Sequence[Entrant] = PEERS
) -> float | None:
    """Over the fastest of the rivals in each case."""
    ratios = [ratio for c in comparisons if (ratio := c.speedup_over(c.fastest(rivals)))]
    return statistics.geometric_mean(ratios) if ratios else None
