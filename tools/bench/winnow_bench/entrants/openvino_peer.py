"""OpenVINO's CPU plugin, on a request whose tensors are filled beforehand."""

import sys
from functools import cache, partial

# Importing OpenVINO sends a usage report, unless this package is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402

from ..operations import Problem  # noqa: E402
from .onnx_graphs import graph_spellings  # noqa: E402
from .spelling import Spellings  # noqa: E402
from .staging import Steps  # noqa: E402

core = cache(openvino.Core)


def load(problem: Problem, threads: int, model: bytes) -> Steps:
    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_CPU_PINNING": False,
        # Otherwise it rounds to bfloat16 on CPUs that have it, and picks other elements.
        "EXECUTION_MODE_HINT": "ACCURACY",
    }
    request = core().compile_model(core().read_model(model), "CPU", settings).create_infer_request()
    for number, x in enumerate(problem.inputs):
        request.get_tensor(f"x{number}").data[...] = x
    names = [f"y{number}" for number in range(len(problem.expected))]
    # The base class's method skips the Python code that would look over the inputs each time.
    infer = super(openvino.InferRequest, request).infer
    return partial(infer, {}, True, False), lambda: [
        request.get_tensor(name).data for name in names
    ]


def version() -> str:
    return str(openvino.get_version()).split("-")[0]


def spellings(problem: Problem, threads: int) -> Spellings:
    return graph_spellings(problem, partial(load, problem, threads))
