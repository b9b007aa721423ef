"""Tails in files: NAME.onnx, with its inputs by name in NAME.npz. ONNX Runtime gives the answer."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .cases import Array
from .tails import Tail, same_results

INPUT_PREFIX = "in_"
THRESHOLDS = {"Greater", "GreaterOrEqual", "Less", "LessOrEqual"}
SELECTIONS = {"TopK", "ArgMax", "ArgMin", "NonZero", "Compress", "NonMaxSuppression"} | THRESHOLDS
# Coordinates are differences of numbers up to 640, where a float's step is 6e-5.
ABSOLUTE_TOLERANCE = 1e-3
# In a map of labels, rounding decides the few pixels where two classes nearly tie.
INTEGERS_PER_NEAR_TIE = 50_000
FATAL_MESSAGES_ONLY = 4


class BadTailError(Exception):
    """A folder or a file cannot be timed. The message names it, and says why."""


def quoted(text: str | Path) -> str:
    return repr(str(text))


def find(folder: Path) -> list[Path]:
    """Hidden files, such as those that macOS leaves beside copies, are passed over."""
    layout = "each tail is NAME.onnx, with its inputs in NAME.npz"
    try:
        models = sorted(p for p in folder.iterdir() if p.suffix == ".onnx" and p.name[0] != ".")
    except OSError as error:
        raise BadTailError(f"cannot list the folder {quoted(folder)}: {error.strerror}") from error
    if not models:
        raise BadTailError(f"{quoted(folder)} holds no .onnx file; {layout}")
    for model in models:
        if not model.with_suffix(".npz").exists():
            raise BadTailError(f"{quoted(model.with_suffix('.npz'))} is missing; {layout}")
    return models


def read_inputs(path: Path, names: Sequence[str]) -> dict[str, Array]:
    """Other arrays in the file are ignored."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            keys = {name: name if name in archive else INPUT_PREFIX + name for name in names}
            if missing := [name for name, key in keys.items() if key not in archive]:
                raise BadTailError(
                    f"{quoted(path)} has no array for the input {missing[0]!r}, with or without "
                    f"the prefix {INPUT_PREFIX}; it holds {archive.files}"
                )
            return {name: np.asarray(archive[key], order="C") for name, key in keys.items()}
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise BadTailError(
            f"cannot read {quoted(path)}: {error}; save arrays of numbers with numpy.savez"
        ) from error


def open_session(model: Path, optimize: bool = True) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = FATAL_MESSAGES_ONLY
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def load(model: Path) -> Tail:
    arrays = model.with_suffix(".npz")
    # ONNX Runtime's exceptions have no base class of their own.
    try:
        session = open_session(model)
    except Exception as error:
        raise BadTailError(f"ONNX Runtime cannot load {quoted(model)}: {str(error)!r}") from error
    inputs = read_inputs(arrays, [x.name for x in session.get_inputs()])
    try:
        results = session.run(None, inputs)
        # Its fused operators on quantised data round otherwise than the nodes that they replace.
        as_written = open_session(model, optimize=False).run(None, inputs)
    except Exception as error:
        raise BadTailError(
            f"ONNX Runtime cannot run {quoted(model)} on {quoted(arrays)}: {str(error)!r}"
        ) from error
    if not all(isinstance(y, np.ndarray) and y.dtype != object for y in results):
        raise BadTailError(f"{quoted(model)} has an output that is not a tensor of numbers")
    return Tail(model, list(inputs.values()), results, tuple(inputs), as_written)


def with_inner_nodes(nodes: Sequence[Any]) -> Iterator[Any]:
    for node in nodes:
        yield node
        for attribute in node.attribute:
            yield from with_inner_nodes(attribute.g.node)


def selects(model: Path) -> bool:
    """A tail that does not select only decodes."""
    import onnx

    graph = onnx.load(model, load_external_data=False).graph
    return any(node.op_type in SELECTIONS for node in with_inner_nodes(graph.node))


def scored_rows(boxes: Array) -> Array:
    """The padding has a score of 0, and scores near 1 are ordered by their rounding."""
    rows: Array = boxes[boxes[..., 4] > 0]
    return rows[np.argsort(rows[:, 0])]


def is_close(found: Array, expected: Array) -> bool:
    if found.dtype.kind in "iu" and (found.dtype, found.shape) == (expected.dtype, expected.shape):
        return bool(np.count_nonzero(found != expected) <= found.size // INTEGERS_PER_NEAR_TIE)
    return same_results([found], [expected], ABSOLUTE_TOLERANCE)


def is_right(found: Sequence[Array], expected: Sequence[Array], is_padded: bool) -> bool:
    if is_padded and [y.shape for y in found] == [y.shape for y in expected]:
        found, expected = list(map(scored_rows, found)), list(map(scored_rows, expected))
    return len(found) == len(expected) and all(map(is_close, found, expected))
