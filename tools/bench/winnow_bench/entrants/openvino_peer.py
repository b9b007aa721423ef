"""OpenVINO's CPU plugin, on a request whose tensors are filled beforehand."""

import sys
from functools import cache, partial
from pathlib import Path

# Importing OpenVINO sends a usage report, unless this package is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402

from ..operations import Problem  # noqa: E402
from .onnx_graphs import graph_spellings  # noqa: E402
from .spelling import Spellings, from_python  # noqa: E402
from .staging import Steps  # noqa: E402

core = cache(openvino.Core)


def load(problem: Problem, threads: int, model: bytes | Path) -> Steps:
    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_CPU_PINNING": False,
        # Otherwise it rounds to bfloat16 on CPUs that have it, and picks other elements.
        "EXECUTION_MODE_HINT": "ACCURACY",
    }
    graph = core().read_model(model)
    if any(x.partial_shape.is_dynamic for x in graph.inputs):
        graph.reshape({name: list(x.shape) for name, x in problem.named_inputs.items()})
    request = core().compile_model(graph, "CPU", settings).create_infer_request()
    for name, x in problem.named_inputs.items():
        request.get_tensor(name).data[...] = x
    names = [f"y{number}" for number in range(len(problem.expected))]
    outputs = request.model_outputs if problem.model else names
    # The base class's method skips the Python code that would look over the inputs each time.
    infer = super(openvino.InferRequest, request).infer
    return partial(infer, {}, True, False), lambda: [
        request.get_tensor(output).data for output in outputs
    ]


def version() -> str:
    return str(openvino.get_version()).split("-")[0]


def spellings(problem: Problem, threads: int) -> Spellings:
    if model := problem.model:
        return {"the model": lambda: from_python(problem, *load(problem, threads, model))}
    return graph_spellings(problem, partial(load, problem, threads))
