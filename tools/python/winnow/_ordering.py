"""The functions that sort, or that find places in a sorted order."""

from itertools import compress, product
from typing import Any

from ._cache import CachedOperator, named
from ._functions import IndexType, Selection
from ._parameters import flag, integer
from ._tensors import Array, TensorLike, typed_like

_BOTH = Selection._fields
_sort = CachedOperator("Sort", _BOTH, ("axis", "descending", "index_type"))
_kthvalue = CachedOperator("KthValue", _BOTH, ("axis", "keepdims", "index_type"))
_median = CachedOperator("Median", _BOTH, ("axis", "keepdims", "index_type"))
_searchsorted = CachedOperator("SearchSorted", ("indices",), ("right", "index_type"))


def sort(
    x: TensorLike,
    axis: int = -1,
    *,
    descending: bool = False,
    index_type: IndexType = "int64",
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Selection:
    """The elements along an axis in stable order, and where each came from."""
    return named(Selection, _sort.run((x,), threads, memory_limit, axis, descending, index_type))


def kthvalue(
    x: TensorLike,
    k: int,
    axis: int = -1,
    *,
    keepdims: bool = False,
    index_type: IndexType = "int64",
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Selection:
    """The k-th smallest element along an axis, counted from 1, and its index."""
    inputs = (x, integer("k", k))
    return named(
        Selection, _kthvalue.run(inputs, threads, memory_limit, axis, keepdims, index_type)
    )


def median(
    x: TensorLike,
    axis: int = -1,
    *,
    keepdims: bool = False,
    index_type: IndexType = "int64",
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Selection:
    """The lower middle element along an axis, or the first NaN, and its index."""
    return named(Selection, _median.run((x,), threads, memory_limit, axis, keepdims, index_type))


def searchsorted(
    sorted: TensorLike,
    x: TensorLike,
    *,
    right: bool = False,
    index_type: IndexType = "int64",
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Array:
    """Where each element of `x` would go in the last axis of `sorted`, which has its type.

    Python numbers are placed by their exact values, even if that type can't hold them.
    """
    # An element is below a number just if it is below the number rounded up, and likewise above.
    x = typed_like(x, "x", sorted, "down" if flag("right", right) else "up")
    return _searchsorted.run((sorted, x), threads, memory_limit, right, index_type)[0]


def _unique_outputs(*wanted: bool) -> tuple[str, ...]:
    return ("values", *compress(("indices", "inverse", "counts"), wanted))


# An output that is not asked for is not computed.
_unique: dict[tuple[tuple[bool, ...], tuple[str, ...]], CachedOperator] = {
    (wanted, settings): CachedOperator("Unique", _unique_outputs(*wanted), settings)
    for wanted in product((False, True), repeat=3)
    for settings in (("sorted",), ("sorted", "axis"))
}


def unique(
    x: TensorLike,
    axis: int | None = None,
    *,
    sorted: bool = True,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Any:
    """The distinct elements, or with `axis` the distinct slices.

    With any of the `return_` flags it gives a tuple: the values, then those asked for of their
    first indices, the flat inverse mapping and their counts.
    """
    wanted = (bool(return_index), bool(return_inverse), bool(return_counts))
    settings = {"sorted": sorted} if axis is None else {"sorted": sorted, "axis": axis}
    results = _unique[wanted, tuple(settings)].run((x,), threads, memory_limit, *settings.values())
    return tuple(results) if any(wanted) else results[0]
