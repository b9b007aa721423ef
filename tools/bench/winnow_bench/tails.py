"""The tails of tail_models.py as ONNX files, exported once and kept outside the checkout."""

import hashlib
import importlib.metadata
import multiprocessing
import pickle
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .cases import Array, cache_directory

DESCRIPTIONS = {
    "detector_nms": "8,400 anchors, 80 classes: threshold, NMS",
    "detector_topk": "the same without NMS: top 300, twice",
    "pose_heat_maps": "8 people, 17 maps of 64x48: peaks, refined",
    "ctc_greedy": "8 lines, 80 frames, 6,625 characters",
    "beam_step": "4 beams, 50,257 tokens",
    "expert_routing": "2,048 tokens, 2 of 64 experts, with capacity",
    "neighbour_vote": "32 queries, 10 of 50,000 neighbours",
}


@dataclass(frozen=True)
class Tail:
    model: Path
    inputs: list[Array]
    # The right ones.
    results: list[Array]
    # Empty if the inputs are x0, x1 and so on.
    input_names: tuple[str, ...] = ()
    # Results that are right too, if there are any.
    other_results: Sequence[Array] = ()


def same_results(
    found: Sequence[Array], expected: Sequence[Array], tolerance: float = 1e-6
) -> bool:
    """Integers are equal. Floats may differ as sums and exponentials do between libraries."""

    def same(a: Array, b: Array) -> bool:
        if (a.dtype, a.shape) != (b.dtype, b.shape):
            return False
        if a.dtype.kind != "f":
            return np.array_equal(a, b)
        return np.allclose(a, b, 1e-4, tolerance, equal_nan=True)

    return len(found) == len(expected) and all(map(same, found, expected))


def path_of(name: str) -> Path:
    source = Path(__file__).with_name("tail_models.py").read_bytes()
    key = hashlib.sha256(source + importlib.metadata.version("torch").encode()).hexdigest()[:12]
    return cache_directory() / "tails" / key / f"{name}.onnx"


def export_missing() -> None:
    from . import tail_models

    for name in DESCRIPTIONS:
        path = path_of(name)
        if not path.with_suffix(".pickle").exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_suffix(".unfinished")
            unfinished.write_bytes(pickle.dumps(tail_models.export(name, path)))
            unfinished.replace(path.with_suffix(".pickle"))


def load(name: str) -> Tail:
    arrays = path_of(name).with_suffix(".pickle")
    if not arrays.exists():
        # A process of its own takes PyTorch's threads with it when it ends.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(export_missing).result()
    return Tail(path_of(name), *pickle.loads(arrays.read_bytes()))
