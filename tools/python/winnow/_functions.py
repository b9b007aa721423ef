"""A function for each selection operator: a signature, and a call of its CachedOperator."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ._cache import CachedOperator, named
from ._parameters import integer, integers
from ._tensors import Array, TensorLike, from_numbers

IndexType: TypeAlias = Literal["int64", "int32", "uint16", "uint8", "float32"]
NanRule: TypeAlias = Literal["propagate", "ignore"]
TieRule: TypeAlias = Literal["first", "last"]


class Selection(NamedTuple):
    """The chosen elements, and their places along the axis."""

    values: Array
    indices: Array


_BOTH = Selection._fields
_SEARCH = ("axis", "keepdims", "tie", "nan", "index_type")
_argmax = CachedOperator("ArgMax", ("indices",), _SEARCH)
_argmin = CachedOperator("ArgMin", ("indices",), _SEARCH)
_max = CachedOperator("ArgMax", _BOTH, _SEARCH)
_min = CachedOperator("ArgMin", _BOTH, _SEARCH)
_topk = CachedOperator("TopK", _BOTH, ("axis", "largest", "sorted", "nan", "index_type"))
_mode = CachedOperator("Mode", _BOTH, ("axis", "keepdims", "index_type"))
_one_hot = CachedOperator("OneHot", ("y",), ("axis", "negative"))
_unravel_index = CachedOperator("UnravelIndex", ("coordinates",), ())


def argmax(
    x: TensorLike,
    axis: int = -1,
    *,
    keepdims: bool = False,
    tie: TieRule = "first",
    nan: NanRule = "propagate",
    index_type: IndexType = "int64",
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Array:
    """The index of the largest element along an axis."""
    return _argmax.run((x,), threads, memory_limit, axis, keepdims, tie, nan, index_type)[0]


def argmin(
    x: TensorLike,
    axis: int = -1,
    *,
    keepdims: bool = False,
    tie: TieRule = "first",
    nan: NanRule = "propagate",
    index_type: IndexType = "int64",
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Array:
    """The index of the smallest element along an axis."""
    return _argmin.run((x,), threads, memory_limit, axis, keepdims, tie, nan, index_type)[0]


def max(
    x: TensorLike,
    axis: int = -1,
    *,
    keepdims: bool = False,
    tie: TieRule = "first",
    nan: NanRule = "propagate",
    index_type: IndexType = "int64",
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Selection:
    """The largest element along an axis, and its index."""
    return named(
        Selection, _max.run((x,), threads, memory_limit, axis, keepdims, tie, nan, index_type)
    )


def min(
    x: TensorLike,
    axis: int = -1,
    *,
    keepdims: bool = False,
    tie: TieRule = "first",
    nan: NanRule = "propagate",
    index_type: IndexType = "int64",
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Selection:
    """The smallest element along an axis, and its index."""
    return named(
        Selection, _min.run((x,), threads, memory_limit, axis, keepdims, tie, nan, index_type)
    )


def topk(
    x: TensorLike,
    k: int,
    axis: int = -1,
    *,
    largest: bool = True,
    sorted: bool = True,
    nan: NanRule = "propagate",
    index_type: IndexType = "int64",
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Selection:
    """The k largest or smallest elements along an axis, and their indices."""
    inputs = (x, integer("k", k))
    return named(
        Selection, _topk.run(inputs, threads, memory_limit, axis, largest, sorted, nan, index_type)
    )


def mode(
    x: TensorLike,
    axis: int = -1,
    *,
    keepdims: bool = False,
    index_type: IndexType = "int64",
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Selection:
    """The smallest of the most frequent values along an axis, and its last index."""
    return named(Selection, _mode.run((x,), threads, memory_limit, axis, keepdims, index_type))


def one_hot(
    indices: TensorLike,
    depth: int,
    axis: int = -1,
    *,
    on: TensorLike | None = None,
    off: TensorLike | None = None,
    negative: Literal["wrap", "off"] = "wrap",
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Array:
    """For each index, a line of `depth` elements that is `on` there and `off` elsewhere.

    They default to 1 and 0, and the result has their type: that of a NumPy value among them, or
    else bool, int64 or float32 as the Python numbers need. With neither, it is float32.
    """
    levels = () if on is None and off is None else _one_hot_levels(on, off)
    inputs = (indices, integer("depth", depth), *levels)
    return _one_hot.run(inputs, threads, memory_limit, axis, negative)[0]


def _one_hot_levels(on: Any, off: Any) -> tuple[object, ...]:
    levels = (on, off)
    typed = [level.dtype for level in levels if isinstance(level, np.ndarray | np.generic)]
    kinds = {type(level) for level in levels}
    dtype = (
        typed[0] if typed else np.dtype("f4" if float in kinds else "i8" if int in kinds else "?")
    )
    return tuple(
        from_numbers(level, name, dtype) if type(level) in (bool, int, float) else level
        for name, level in zip(("on", "off"), levels, strict=True)
    )


def unravel_index(
    indices: TensorLike,
    dims: int | Sequence[int] | Array,
    *,
    threads: int | None = None,
    memory_limit: int | None = None,
) -> tuple[Array, ...]:
    """The coordinates of flat row-major indices into a shape: one array for each dimension."""
    (coordinates,) = _unravel_index.run((indices, integers("dims", dims)), threads, memory_limit)
    return tuple(coordinates[axis, ...] for axis in range(len(coordinates)))
