"""LiteRT before and after loading Winnow's delegate."""

import functools
import importlib.metadata
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from ..bench import Bench
from ..own_process import in_own_process
from ..report import Report, Section, microseconds, paragraphs, table, times
from ..turns import median_seconds

WANTED = 5
# The share of results that may differ, for ties in the host's rounding of a resize.
MOST_DIFFERENT = 0.05


def interpreter_for(content: bytes, arrays: Sequence[npt.NDArray[Any]], delegated: bool) -> Any:
    from ai_edge_litert import interpreter as litert

    import winnow

    delegates = [litert.load_delegate(winnow.litert_delegate_path())] if delegated else []
    interpreter = litert.Interpreter(
        model_content=content, experimental_delegates=delegates, num_threads=1
    )
    interpreter.allocate_tensors()
    for details, array in zip(interpreter.get_input_details(), arrays, strict=True):
        interpreter.set_tensor(details["index"], array)
    interpreter.invoke()
    return interpreter


def agree(host: Any, ours: Any) -> bool:
    indices = [details["index"] for details in host.get_output_details()]
    return all(np.mean(host.get_tensor(i) != ours.get_tensor(i)) <= MOST_DIFFERENT for i in indices)


def run(bench: Bench) -> Report | None:
    from .. import tflite_models  # Only this section needs LiteRT.

    rows = []
    for name, build in tflite_models.MODELS.items():
        if not bench.options.selects(name):
            continue
        host, ours = map(functools.partial(interpreter_for, *build()), (False, True))
        if not agree(host, ours):
            bench.failures.append(f"{name}: the delegate's answer is not LiteRT's")
            continue
        entrants = {"host": [host.invoke], "ours": [ours.invoke]}
        before, after = median_seconds(entrants, bench.budget.rounds).values()
        rows.append([name, microseconds(before), microseconds(after), times(before / after)])
    if not rows:
        return None
    host_name = f"The host is ai-edge-litert {importlib.metadata.version('ai-edge-litert')}."
    return Report(paragraphs(table(["Model", ">LiteRT", ">With Winnow", ">Gain"], rows), host_name))


SECTION = Section(
    "litert",
    "Inside LiteRT",
    "LiteRT with XNNPACK on one thread, without and with [the delegate](litert.md), in turns "
    "within one process. Times are the median microseconds of `invoke` from Python. Inputs and "
    "weights are random, and about 200 of PostProcess's scores are above 0.3.",
    in_own_process(run),
    f"Each row but the whole model should gain {WANTED} times or more.",
)
