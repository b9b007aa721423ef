"""ONNX Runtime before and after loading Winnow's plugin."""

import statistics
from collections.abc import Sequence
from dataclasses import replace

from .. import full_model
from ..bench import Bench
from ..cases import Case
from ..comparison import Comparison
from ..entrants import ONNX_RUNTIME, ONNX_RUNTIME_TWO_THREADS, PLUGIN, PLUGIN_TWO_THREADS, Entrant
from ..report import Report, Section, microseconds, paragraphs, table, times
from .model_tails import CASES

WANTED_MEAN = 1.5
Pair = tuple[Entrant, Entrant]
PAIRS = ((ONNX_RUNTIME, PLUGIN), (ONNX_RUNTIME_TWO_THREADS, PLUGIN_TWO_THREADS))
# If the first is missing, the others are not timed.
ENTRANTS = (PLUGIN, ONNX_RUNTIME, PLUGIN_TWO_THREADS, ONNX_RUNTIME_TWO_THREADS)
FULL_MODEL = Case("model", "f32", (), data=full_model.NAME, label=full_model.NAME)
# Long enough for it to take part in every round: its gain is small, and noise would hide it.
FULL_MODEL_TURN_SECONDS = 0.1


def gain(comparison: Comparison, pair: Pair) -> float | None:
    before, after = map(comparison.seconds, pair)
    return before / after if before and after else None


def row(comparison: Comparison) -> list[str]:
    cells = [comparison.case.name]
    for pair in PAIRS:
        cells += [microseconds(comparison.seconds(entrant)) for entrant in pair]
        cells.append(times(gain(comparison, pair)))
    return cells


def mean_gain(comparisons: Sequence[Comparison], pair: Pair) -> str:
    gains = [ratio for comparison in comparisons if (ratio := gain(comparison, pair))]
    return times(statistics.geometric_mean(gains) if gains else None)


def run(bench: Bench) -> Report | None:
    tails = bench.compare_selected(CASES, ENTRANTS)
    budget = replace(bench.budget, turn_seconds=FULL_MODEL_TURN_SECONDS)
    comparisons = tails + bench.compare_selected([FULL_MODEL], ENTRANTS, budget)
    if not comparisons:
        return None
    one, two = (mean_gain(tails, pair) for pair in PAIRS)
    untimed = [
        f"- {c.case.name}: {reason}"
        for c in comparisons
        if (reason := c.failure or c.results[PLUGIN].skipped)
    ]
    header = ["Model", ">1 thread", ">With Winnow", ">Gain", ">2 threads", ">With Winnow", ">Gain"]
    mean = f"Geometric mean of the tails' gains: **{one}** on one thread, **{two}** on two."
    return Report(paragraphs(table(header, map(row, comparisons)), mean, "\n".join(untimed)))


SECTION = Section(
    "plugin",
    "Inside ONNX Runtime",
    "Microseconds a run in ONNX Runtime, without and with [the plugin](onnxruntime.md), which "
    "takes the selection nodes alone. No tail should be slower, and the geometric mean should be "
    f"{WANTED_MEAN} or more. `{full_model.NAME}` is a full model: ResNet-18 on a photograph of "
    "512x512, with its top 5 and a label for each position. Its time is nearly all "
    "convolutions, so its gain is within the noise. On two threads, the host's pool spins "
    "only during a run, so that it takes no processor from the next entrant.",
    run,
)
