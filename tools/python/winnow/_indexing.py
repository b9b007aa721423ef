"""Functions for the operators that find places, and move elements to or from them."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from ._cache import CachedOperator
from ._errors import Error
from ._functions import IndexType
from ._parameters import integer, integers, real
from ._tensors import Array, TensorLike, typed_like

Reduction: TypeAlias = Literal["none", "add", "mul", "max", "min", "mean"]

_nms = CachedOperator("NonMaxSuppression", ("selected",), ("center_point_box",))
_nonzero = CachedOperator("NonZero", ("coordinates",), ("index_type",))
_ravel_index = CachedOperator("RavelIndex", ("indices",), ())
_gather = CachedOperator("Gather", ("y",), ("axis",))
_gather_elements = CachedOperator("GatherElements", ("y",), ("axis",))
_gather_nd = CachedOperator("GatherND", ("y",), ("batch_dims",))
_scatter_elements = CachedOperator("ScatterElements", ("y",), ("axis", "reduction"))
_scatter_nd = CachedOperator("ScatterND", ("y",), ("reduction",))
_compress = CachedOperator("Compress", ("y",), ("axis",))
_hardmax = CachedOperator("Hardmax", ("y",), ("axis",))


def nms(
    boxes: TensorLike,
    scores: TensorLike,
    iou_threshold: float = 0.5,
    *,
    score_threshold: float | None = None,
    max_output: int | None = None,
    center_point_box: bool = False,
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Array:
    """The best boxes of each image and class that overlap no better one.

    Boxes are [images, n, 4] and scores [images, classes, n]. Each row of the result is an image, a
    class and a box.
    """
    inputs = (
        boxes,
        scores,
        None if max_output is None else integer("max_output", max_output),
        real("iou_threshold", iou_threshold),
        None if score_threshold is None else real("score_threshold", score_threshold),
    )
    return _nms.run(inputs, threads, memory_limit, center_point_box)[0]


def nonzero(
    x: TensorLike,
    *,
    index_type: IndexType = "int64",
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Array:
    """The coordinates of the elements that are not zero, as [rank, count]."""
    return _nonzero.run((x,), threads, memory_limit, index_type)[0]


def ravel_index(
    coordinates: TensorLike | tuple[Array, ...],
    dims: int | Sequence[int] | Array,
    *,
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Array:
    """The flat row-major indices of coordinates, which have one array for each dimension."""
    planes = _stack(coordinates) if isinstance(coordinates, tuple) else coordinates
    return _ravel_index.run((planes, integers("dims", dims)), threads, memory_limit)[0]


def _stack(coordinates: tuple[Any, ...]) -> Array:
    try:
        return np.stack(coordinates)
    except (TypeError, ValueError, RuntimeError) as error:
        reason = f"expected one array for each dimension, all of one shape: {error}"
        raise Error("invalid_argument", f"'coordinates': {reason}") from error


def gather(
    data: TensorLike,
    indices: TensorLike,
    axis: int = 0,
    *,
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Array:
    """The slices at the indices along an axis, like numpy.take."""
    return _gather.run((data, indices), threads, memory_limit, axis)[0]


def gather_elements(
    data: TensorLike,
    indices: TensorLike,
    axis: int = 0,
    *,
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Array:
    """One element along an axis for each index, like torch.gather."""
    return _gather_elements.run((data, indices), threads, memory_limit, axis)[0]


def gather_nd(
    data: TensorLike,
    indices: TensorLike,
    *,
    batch_dims: int = 0,
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Array:
    """The slices at the coordinates that the last axis of `indices` lists."""
    return _gather_nd.run((data, indices), threads, memory_limit, batch_dims)[0]


def scatter_elements(
    data: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    axis: int = 0,
    *,
    reduction: Reduction = "none",
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Array:
    """A copy of `data` with one element along an axis updated for each index."""
    updates = typed_like(updates, "updates", data)
    return _scatter_elements.run((data, indices, updates), threads, memory_limit, axis, reduction)[
        0
    ]


def scatter_nd(
    data: TensorLike,
    indices: TensorLike,
    updates: TensorLike,
    *,
    reduction: Reduction = "none",
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Array:
    """A copy of `data` with the slices at the given coordinates updated."""
    updates = typed_like(updates, "updates", data)
    return _scatter_nd.run((data, indices, updates), threads, memory_limit, reduction)[0]


def compress(
    x: TensorLike,
    condition: TensorLike,
    axis: int | None = None,
    *,
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Array:
    """The slices along an axis, or the elements of the flattened input, where `condition` holds."""
    return _compress.run((x, condition), threads, memory_limit, axis)[0]


def hardmax(
    x: TensorLike, axis: int = -1, *, threads: int | None = None, memory_limit: int | None = None
) -> Array:
    """1 at the first largest element along an axis, and 0 elsewhere."""
    return _hardmax.run((x,), threads, memory_limit, axis)[0]
