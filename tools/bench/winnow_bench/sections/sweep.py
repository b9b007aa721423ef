"""The search for cliffs: shapes, types and data on which a peer is faster."""

from collections.abc import Sequence

from ..bench import Bench
from ..comparison import Comparison, mean_ratio
from ..entrants import PEERS, WINNOW
from ..report import Report, Section, microseconds, paragraphs, table, times
from ..runner import Budget
from .sweep_cases import ELEMENTS, SERIES, all_cases

BUDGET = Budget(rounds=3, turn_seconds=0.002)


def worst_table(worst: Sequence[Comparison]) -> str:
    def row(comparison: Comparison) -> list[str]:
        peer = comparison.fastest()
        assert peer
        result = comparison.results[peer]
        figures = (
            microseconds(comparison.own.seconds),
            microseconds(result.seconds),
            times(comparison.ratio),
        )
        return [comparison.case.name, *figures, f"{peer.name}: {result.spelling}"]

    return table(["Worst cases", ">Winnow", ">Peer", ">Ratio", "Fastest peer"], map(row, worst))


def overview_table(rated: Sequence[Comparison]) -> str:
    def row(op: str) -> list[str]:
        of_op = [c for c in rated if c.case.op == op]
        worst = [
            min(
                (c.ratio for c in of_op if c.ratio and c.case.name.startswith(f"{series}:")),
                default=None,
            )
            for series in SERIES
        ]
        losing = sum(bool(c.beaten_by) for c in of_op)
        return [op, str(len(of_op)), str(losing), times(mean_ratio(of_op)), *map(times, worst)]

    header = [
        "Operation",
        ">Cases",
        ">Under 1",
        ">Geometric mean",
        *(f">Worst by {name}" for name in SERIES),
    ]
    return table(header, map(row, sorted({c.case.op for c in rated})))


def run(bench: Bench) -> Report | None:
    comparisons = bench.compare_selected(all_cases(), [WINNOW, *PEERS], BUDGET)
    if not comparisons:
        return None
    rated = sorted((c for c in comparisons if c.ratio), key=lambda c: c.ratio or 0)
    losing = sum(bool(c.beaten_by) for c in rated)
    # The page shows every case that loses.
    shown = max(bench.options.worst, losing if bench.options.is_complete else 0)
    unrated = [[c.case.name, c.verdict] for c in comparisons if not c.ratio]
    return Report(
        paragraphs(
            overview_table(rated),
            worst_table(rated[:shown]),
            table(["Cases without a ratio", "Why"], unrated) if unrated else "",
        )
    )


SECTION = Section(
    "sweep",
    "The search for cliffs",
    f"Ratios on tensors of about {ELEMENTS:,} elements, or as many as the shape needs, with times "
    "in microseconds. Five series vary the axis length (2 to 10^6), the inner size (1 to 10^5), "
    "k (1 to n), the type (all 13) and the data (sorted either way, constant, 99% -inf, 10% "
    f"NaN). Each case gets only {BUDGET.rounds} turns of {BUDGET.turn_seconds * 1e3:g} ms, so "
    "these figures are rougher than those above. All inputs are dense.",
    run,
)
