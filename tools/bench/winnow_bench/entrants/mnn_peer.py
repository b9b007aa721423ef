"""MNN's CPU backend, on a session whose tensors are filled beforehand.

MNN has no 64-bit integers. It is given 32-bit ones in their place, and returns such.
"""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

# The converter's own module: its wrapper in MNN.tools would also send a usage report.
import _tools as converter
import MNN
import numpy as np

from ..cases import Array
from ..operations import Problem
from .onnx_graphs import graph_spellings
from .spelling import Prepared, Spellings, from_python
from .staging import Steps

# A session would take float16 only as float32, and so be spared the conversion.
TYPES = ("f32", "i64", "i32", "i8", "u8", "bool")


def narrowed(x: Array) -> Array:
    return x.astype(np.int32) if x.dtype.name in ("int64", "bool") else x


def open_module(problem: Problem, threads: int, save: Callable[[Path], None]) -> Steps:
    """For what a session cannot do: int8 input, and shapes that depend on the data."""
    expressions = MNN.expr
    input_names = [f"x{number}" for number in range(len(problem.inputs))]
    output_names = [f"y{number}" for number in range(len(problem.expected))]
    manager = MNN.nn.create_runtime_manager(({"numThread": threads, "precision": "high"},))
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "model.mnn"
        save(path)
        module = MNN.nn.load_module_from_file(
            str(path), input_names, output_names, runtime_manager=manager
        )
    types = {"float32": expressions.float, "int32": expressions.int, "int8": expressions.int8}
    inputs = [
        expressions.const(x.tobytes(), x.shape, expressions.NCHW, types[x.dtype.name])
        for x in map(narrowed, problem.inputs)
    ]
    call = partial(module.forward, inputs)
    return call, lambda: [output.read().copy() for output in call()]


def open_session(problem: Problem, threads: int, save: Callable[[Path], None]) -> Steps:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "model.mnn"
        save(path)
        interpreter = MNN.Interpreter(str(path))
    session = interpreter.createSession({"numThread": threads, "precision": "high"})
    for number, x in enumerate(problem.inputs):
        tensor = interpreter.getSessionInput(session, f"x{number}")
        tensor.getNumpyData()[...] = narrowed(x)

    def read() -> list[Array]:
        return [
            interpreter.getSessionOutput(session, f"y{number}").getNumpyData().copy()
            for number in range(len(problem.expected))
        ]

    return partial(interpreter.runSession, session), read


def convert(model: bytes, path: Path) -> None:
    source = path.with_suffix(".onnx")
    source.write_bytes(model)
    converter.mnnconvert(["", "-f", "ONNX", "--modelFile", str(source), "--MNNModel", str(path)])


def unravel_index(problem: Problem, threads: int) -> Prepared:
    """MNN's own operator, which ONNX lacks."""

    def save(path: Path) -> None:
        expressions, dims = MNN.expr, list(problem.case.dims)
        expressions.lazy_eval(True)
        x = expressions.placeholder(list(problem.case.shape), expressions.NCHW, expressions.int)
        y = expressions.unravel_index(
            x, expressions.const(dims, [len(dims)], expressions.NCHW, expressions.int)
        )
        x.name, y.name = "x0", "y0"
        expressions.save([y], str(path))

    return from_python(problem, *open_session(problem, threads, save))


def version() -> str:
    return str(MNN.version())


def spellings(problem: Problem, threads: int) -> Spellings:
    if problem.case.dtype not in TYPES:
        return {}
    needs_module = problem.case.dtype == "i8" or problem.case.op in ("nonzero", "unique", "nms")
    load = open_module if needs_module else open_session
    found = dict(
        graph_spellings(problem, lambda model: load(problem, threads, partial(convert, model)))
    )
    if problem.case.op == "unravel":
        found["UnravelIndex"] = partial(unravel_index, problem, threads)
    return found
