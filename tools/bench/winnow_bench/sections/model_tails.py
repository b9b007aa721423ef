"""Whole tails of models, beside ONNX Runtime."""

from ..bench import Bench
from ..cases import Case
from ..comparison import Comparison, mean_ratio
from ..entrants import ONNX_RUNTIME, WINNOW
from ..report import Report, Section, microseconds, paragraphs, table, times
from ..tails import DESCRIPTIONS

WANTED_MEAN = 2
CASES = [
    Case("tail", "f32", (), data=name, label=name, stands_for=description)
    for name, description in DESCRIPTIONS.items()
]


def row(comparison: Comparison) -> list[str]:
    case, ratio = comparison.case, comparison.ratio
    verdict = comparison.untimed if ratio is None else "faster" if ratio >= 1 else "slower"
    both = [microseconds(comparison.seconds(entrant)) for entrant in (WINNOW, ONNX_RUNTIME)]
    return [case.name, case.stands_for, *both, times(ratio), verdict]


def run(bench: Bench) -> Report | None:
    comparisons = bench.compare_selected(CASES, (WINNOW, ONNX_RUNTIME))
    if not comparisons:
        return None
    header = ["Tail", "Size", ">Winnow", ">ONNX Runtime", ">Ratio", "Verdict"]
    mean = f"Geometric mean of the ratios: **{times(mean_ratio(comparisons))}**."
    return Report(paragraphs(table(header, map(row, comparisons)), mean))


SECTION = Section(
    "tails",
    "Whole tails",
    "Microseconds a run of one ONNX file, on one thread. The tails are written in PyTorch "
    "(`tools/bench/winnow_bench/tail_models.py`) and exported, and their inputs are synthetic. "
    "ONNX Runtime has all its optimisations on. No tail should be slower, and the geometric mean "
    f"should be {WANTED_MEAN} or more.",
    run,
)
