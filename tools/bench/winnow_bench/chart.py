"""The chart of the core rows' ratios."""

import io
from collections.abc import Sequence

import matplotlib
from matplotlib.figure import Figure

from .comparison import Comparison
from .entrants import ENGINES
from .report import times

BLUE, RED, INK = "#3b7dbf", "#c8453c", "#24292f"
# Text stays text, and the same figures give the same file.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "winnow", "font.size": 9}
TICKS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500)


def draw(comparisons: Sequence[Comparison]) -> Figure:
    """Bars start at 1, so a row that loses points to the left."""
    rated = [(c, c.ratio) for c in comparisons if c.ratio]
    figure = Figure(figsize=(8, 1.3 + 0.25 * len(rated)), layout="constrained")
    axes = figure.subplots()
    places = range(len(rated))
    ratios = [ratio for _, ratio in rated]
    colours = [BLUE if ratio >= 1 else RED for ratio in ratios]
    axes.barh(places, [ratio - 1 for ratio in ratios], 0.7, left=1, color=colours)
    # Stands in the legend for the bars, whatever the first one's colour.
    axes.plot([], [], "s", color=BLUE, label="over the fastest of NumPy, PyTorch and ONNX Runtime")
    dots = {p: r for p, (c, _) in enumerate(rated) if (r := c.speedup_over(c.fastest(ENGINES)))}
    axes.plot(
        list(dots.values()),
        list(dots),
        "o",
        color=INK,
        markerfacecolor="white",
        markersize=5,
        label="over the faster of MNN and OpenVINO",
    )
    # In a column of their own: beside a bar, a figure could be taken for a dot's.
    figures = axes.secondary_yaxis(0)
    figures.set_yticks(places, [f"{times(ratio)}x" for ratio in ratios], fontweight="bold")
    figures.tick_params(length=0)
    figures.spines[:].set_visible(False)
    shown = [1, *ratios, *dots.values()]
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick:g}x" for tick in TICKS])
    axes.minorticks_off()
    axes.set_xlim(min(shown) / 1.15, max(shown) * 1.15)
    axes.set_yticks(places, [c.case.name for c, _ in rated])
    axes.set_ylim(len(rated) - 0.4, -0.6)
    axes.axvline(1, color=INK, linewidth=0.8)
    axes.grid(axis="x", color="#e1e4e8")
    axes.set_axisbelow(True)
    axes.tick_params(length=0)
    axes.tick_params("y", pad=46)
    axes.spines[:].set_visible(False)
    axes.set_title("Winnow's speed-up, one thread each", loc="left", fontweight="bold")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def as_svg(comparisons: Sequence[Comparison]) -> str:
    text = io.StringIO()
    with matplotlib.rc_context(STYLE):
        draw(comparisons).savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return "".join(f"{line.rstrip()}\n" for line in text.getvalue().splitlines())
