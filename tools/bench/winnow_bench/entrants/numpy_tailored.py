"""Algorithms written on top of NumPy, each for a kind of shape or data.

They are what someone who tunes one call might reach, and are often several times faster than the
library's own functions. Most know no NaN.
"""

import math
from functools import partial

import numpy as np

from ..cases import Array, Case
from ..operations import Problem
from .numpy_peer import allocating, mode_by_counting
from .spelling import Prepared, Spellings, from_python
from .staging import Recipe

# A position along the axis must fit a byte.
MOST_PLANES = 255


def planes_of(case: Case, x: Array) -> Array:
    """A matrix with a column for each line."""
    return np.ascontiguousarray(np.moveaxis(x, case.axis, 0)).reshape(x.shape[case.axis], -1)


def from_planes(case: Case, planes: Array) -> Array:
    others = case.shape[: case.axis] + case.shape[case.axis + 1 :]
    return np.moveaxis(planes.reshape(-1, *others), 0, case.axis)


def first_equal(planes: Array, wanted: Array) -> Array:
    weights = np.arange(len(planes), 0, -1, dtype=np.uint8)[:, None]
    hits = np.equal(planes, wanted).view(np.uint8)
    return np.asarray(len(planes) - np.multiply(hits, weights, out=hits).max(0), np.int64)


def best_by_equality(case: Case, x: Array) -> list[Array]:
    planes = planes_of(case, x)
    best = planes.min(0) if case.op == "argmin" else planes.max(0)
    indices = from_planes(case, first_equal(planes, best))
    return [from_planes(case, best), indices] if case.op == "max" else [indices]


def topk_by_equality(case: Case, x: Array) -> list[Array]:
    planes = planes_of(case, x).copy()
    lines = np.arange(planes.shape[1])
    values, indices = [], []
    for _ in range(case.integer("k")):
        values.append(planes.max(0))
        indices.append(first_equal(planes, values[-1]))
        planes[indices[-1], lines] = -np.inf
    return [from_planes(case, np.array(values)), from_planes(case, np.array(indices))]


def topk_by_group_maxima(case: Case, x: Array) -> list[Array]:
    """The k best lie in the k groups that have the largest maxima, or in no group."""
    k, length = case.integer("k"), x.shape[-1]
    size = math.isqrt(length // k)
    groups = length // size
    members, ungrouped = groups * np.arange(size)[:, None], np.arange(groups * size, length)
    indices = np.empty((len(x), k), np.int64)
    for number, given in enumerate(x):
        row = given.astype(np.float32) if given.dtype == np.float16 else given
        maxima = row[: groups * size].reshape(size, groups).max(0)
        places = np.append(members + maxima.argpartition(-k)[-k:], ungrouped)
        best = places[row[places].argpartition(-k)[-k:]]
        indices[number] = best[row[best].argsort()[::-1]]
    return [np.take_along_axis(x, indices, 1), indices]


def mode_by_pairs(case: Case, x: Array) -> list[Array]:
    planes = planes_of(case, x)
    counts = np.zeros(planes.shape, np.uint8)
    for number in range(len(planes) - 1):
        counts[number] += (
            np.equal(planes[number + 1 :], planes[number]).view(np.uint8).sum(0, np.uint8)
        )
    losers = np.not_equal(counts, counts.max(0)).astype(x.dtype)
    values = np.maximum(planes, losers * planes.max()).min(0)
    return [from_planes(case, values), from_planes(case, first_equal(planes, values))]


def mode_by_counting_rows(_: Case, x: Array) -> list[Array]:
    values = np.array([np.bincount(row.astype(np.intp)).argmax() for row in x], x.dtype)
    return [values, (x == values[:, None]).argmax(1)]


def median_by_value(case: Case, x: Array) -> list[Array]:
    middle = (x.shape[case.axis] - 1) // 2
    values = np.partition(x, middle, case.axis).take([middle], case.axis)
    return [values, (x == values).argmax(case.axis)]


def unique_by_counting(_: Case, x: Array) -> list[Array]:
    counts = np.bincount(x)
    values = np.flatnonzero(counts)
    return [values, (np.cumsum(counts != 0) - 1).take(x), counts[values]]


def along_axis_recipes(case: Case) -> dict[str, Recipe]:
    length = case.shape[case.axis]
    has_planes = length <= MOST_PLANES
    has_long_rows = len(case.shape) == 2 and case.axis == 1 and not has_planes
    # These count, which takes small whole numbers that are not negative.
    is_mode_of_labels = case.op == "mode" and ("ints" in case.data or "label" in case.data)
    is_topk = case.op == "topk"
    suited = {
        "max, equal": (best_by_equality, case.op in ("argmax", "argmin", "max") and has_planes),
        "max, equal, k times": (topk_by_equality, is_topk and has_planes),
        "group maxima": (topk_by_group_maxima, is_topk and has_long_rows),
        "equal pairs": (mode_by_pairs, is_mode_of_labels and length <= 32),
        "bincount": (mode_by_counting, is_mode_of_labels),
        "bincount by rows": (mode_by_counting_rows, is_mode_of_labels and has_long_rows),
        "partition, equal": (median_by_value, case.op == "median"),
    }
    return {name: allocating(function) for name, (function, suits) in suited.items() if suits}


def recipes(case: Case) -> dict[str, Recipe]:
    if case.op == "unique" and "ints" in case.data:
        return {"bincount": allocating(unique_by_counting)}
    return along_axis_recipes(case) if "axis" in case.parameters and case.op != "onehot" else {}


def version() -> str:
    return np.__version__


def spellings(problem: Problem, _threads: int) -> Spellings:
    def prepare(recipe: Recipe) -> Prepared:
        return from_python(problem, *recipe(problem))

    return {name: partial(prepare, recipe) for name, recipe in recipes(problem.case).items()}
