"""The models' tails, cut where `winnow convert --from auto` cuts them, as tail_files.py reads them.

The peers need a tail as ONNX, which `winnow convert` does not write, so its cut is repeated here.
"""

import hashlib
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..cases import Array, cache_directory
from ..tail_files import INPUT_PREFIX, BadTailError, open_session, with_inner_nodes
from . import inputs_of, path_of

PROGRAM = Path("bin/winnow")


def convert(build: Path, name: str, *arguments: str | Path) -> None:
    command = [build / PROGRAM, "convert", path_of(name), *arguments, "--from", "auto"]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode:
        raise BadTailError(f"winnow convert cannot cut {name}: {finished.stderr.strip()}")


def run_head(head: Path, images: Mapping[str, Array]) -> dict[str, Array]:
    session = open_session(head)
    results = session.run(None, {x.name: images[x.name] for x in session.get_inputs()})
    return dict(zip((y.name for y in session.get_outputs()), results, strict=True))


def extract(model: Any, inputs: Mapping[str, Array], outputs: Sequence[str]) -> Any:
    """onnx.utils.Extractor would need a declared type for each tensor at the cut."""
    from onnx import helper

    needed, nodes = set(outputs), []
    for node in reversed(model.graph.node):
        if any(y in needed and y not in inputs for y in node.output):
            nodes.append(node)
            needed |= {x for inner in with_inner_nodes([node]) for x in inner.input if x}
    graph = helper.make_graph(
        nodes[::-1],
        "tail",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in inputs.items()
        ],
        [y for y in model.graph.output if y.name in outputs],
        [constant for constant in model.graph.initializer if constant.name in needed],
    )
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)


def cached_path(name: str, inputs: Sequence[str], outputs: Sequence[str]) -> Path:
    """A new export, another cut or a change to this file each give another path."""
    causes = path_of(name).stat().st_mtime_ns, inputs, outputs, Path(__file__).read_bytes()
    key = hashlib.sha256(repr(causes).encode()).hexdigest()[:12]
    return cache_directory() / "exports" / key / f"{name}.onnx"


def tail_of(name: str, build: Path) -> Path:
    """The tail is moved into place last, so that its presence marks finished files."""
    import onnx

    import winnow

    with tempfile.TemporaryDirectory(prefix="winnow-bench-") as folder:
        tail, head = Path(folder, "tail.wnn"), Path(folder, "head.onnx")
        convert(build, name, tail)
        session = winnow.Session.load(tail, threads=1, optimize=False)
        path = cached_path(name, session.input_names, session.output_names)
        if path.exists():
            return path
        convert(build, name, tail, "--head", head)
        images = inputs_of(name)
        known = images | run_head(head, images)
    inputs = {x: known[x] for x in session.input_names}
    path.parent.mkdir(parents=True, exist_ok=True)
    arrays: dict[str, Any] = {INPUT_PREFIX + x: array for x, array in inputs.items()}
    np.savez(path.with_suffix(".npz"), **arrays)
    model = extract(onnx.load(path_of(name)), inputs, session.output_names)
    unfinished = path.with_suffix(".unfinished")
    unfinished.write_bytes(model.SerializeToString())
    return unfinished.replace(path)
