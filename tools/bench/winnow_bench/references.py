"""The right answers, in NumPy. Along an axis they keep that axis, and ties may fall any way."""

import numpy as np

from .cases import Array, Case


def comparable(x: Array) -> Array:
    """The same numbers, in a type that NumPy compares quickly and sorts with NaN last."""
    return x.astype(np.float32) if x.dtype.name in ("float16", "bfloat16") else x


def picked(case: Case, x: Array, indices: Array) -> list[Array]:
    return [np.take_along_axis(x, indices, case.axis), np.ascontiguousarray(indices)]


def argmax(case: Case, x: Array) -> list[Array]:
    return [comparable(x).argmax(case.axis, keepdims=True)]


def argmin(case: Case, x: Array) -> list[Array]:
    return [comparable(x).argmin(case.axis, keepdims=True)]


def maximum(case: Case, x: Array) -> list[Array]:
    return picked(case, x, argmax(case, x)[0])


def topk(case: Case, x: Array) -> list[Array]:
    k = case.integer("k")
    rows = np.moveaxis(comparable(x), case.axis, -1)
    best = np.argpartition(rows, -k)[..., -k:]
    order = np.argsort(np.take_along_axis(rows, best, -1))[..., ::-1]
    return picked(case, x, np.moveaxis(np.take_along_axis(best, order, -1), -1, case.axis))


def mode(case: Case, x: Array) -> list[Array]:
    rows = np.moveaxis(comparable(x), case.axis, -1)
    order = np.argsort(rows)
    ordered = np.take_along_axis(rows, order, -1)
    starts_run = np.ones(rows.shape, bool)
    starts_run[..., 1:] = (ordered[..., 1:] != ordered[..., :-1]) & ~np.isnan(ordered[..., :-1])
    places = np.arange(rows.shape[-1])
    run_lengths = places - np.maximum.accumulate(places * starts_run, -1)
    indices = np.take_along_axis(order, run_lengths.argmax(-1, keepdims=True), -1)
    return picked(case, x, np.moveaxis(indices, -1, case.axis))


def onehot(case: Case, x: Array) -> list[Array]:
    hot = comparable(x).astype(np.int64)[..., None] == np.arange(case.integer("depth"))
    return [np.moveaxis(hot, -1, case.axis).astype(np.float32, order="C")]


def unravel(case: Case, x: Array) -> list[Array]:
    return [np.array(np.unravel_index(x.astype(np.int64), case.dims), x.dtype)]


def sort(case: Case, x: Array) -> list[Array]:
    return picked(case, x, np.argsort(comparable(x), case.axis))


def median(case: Case, x: Array) -> list[Array]:
    lower_middle = (x.shape[case.axis] - 1) // 2
    return picked(case, x, np.argsort(comparable(x), case.axis).take([lower_middle], case.axis))


def nonzero(_: Case, x: Array) -> list[Array]:
    return [np.array(np.nonzero(x))]


def unique(_: Case, x: Array) -> list[Array]:
    return list(np.unique(x.ravel(), return_inverse=True, return_counts=True))


def suppress(boxes: Array, scores: Array, threshold: float) -> Array:
    """The indices of the boxes that greedy non-maximum suppression keeps, best first."""
    low, high = boxes[:, :2], boxes[:, 2:]
    areas = (high - low).prod(1)
    left = np.argsort(-scores)
    kept = []
    while left.size:
        best, left = left[0], left[1:]
        kept.append(best)
        sides = np.minimum(high[left], high[best]) - np.maximum(low[left], low[best])
        shared = sides.clip(0).prod(1)
        left = left[shared / (areas[left] + areas[best] - shared) <= threshold]
    return np.array(kept)


def as_selected_rows(kept: Array) -> Array:
    """Batch, class and box, for boxes of one image and one class."""
    return np.pad(kept[:, None], ((0, 0), (2, 0)))


def nms(case: Case, boxes: Array, scores: Array) -> list[Array]:
    return [as_selected_rows(suppress(boxes[0], scores[0, 0], case.real("iou")))]
