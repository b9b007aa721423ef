"""Sort, KthValue, Median, SearchSorted and Unique give PyTorch's and NumPy's answers."""

import numpy as np
import pytest
import samples
import torch
from samples import assert_same, assert_same_numbers, assert_values_are_the_indexed_elements

import winnow

# The types take turns at the layouts.
pytestmark = pytest.mark.parametrize(
    ("dtype", "layout"), list(zip(samples.TYPES, [*samples.LAYOUTS] * 3, strict=False)), ids=str
)


def test_sort(dtype, layout):
    for turn, (x, axis) in enumerate(samples.cases(dtype, layout)):
        descending = turn % 3 == 0
        found = winnow.sort(x, axis, descending=descending)
        assert_values_are_the_indexed_elements(x, axis, found)
        expected = torch.sort(samples.for_torch(x), dim=axis, descending=descending, stable=True)
        assert_same(found.indices, expected.indices, (x.shape, axis))


def test_kthvalue_and_median(dtype, layout):
    """PyTorch defines the values, but not which of equal elements is named."""
    for x, axis in samples.cases(dtype, layout):
        tensor, case, k = samples.for_torch(x), (x.shape, axis), x.shape[axis] * 2 // 3 + 1
        found = winnow.kthvalue(x, k, axis, keepdims=True)
        assert_same_numbers(found.values, torch.kthvalue(tensor, k, axis, True).values, case)
        order = np.argsort(samples.for_numpy(x), axis, kind="stable")
        assert_same(found.indices, order.take([k - 1], axis), case)
        found = winnow.median(x, axis, keepdims=True)
        assert_values_are_the_indexed_elements(x, axis, found)
        assert_same_numbers(found.values, torch.median(tensor, axis, True).values, case)


@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted(dtype, layout, side):
    """NumPy defines the place of NaN, and PyTorch the batches."""
    for x, _ in samples.cases(dtype, layout):
        table = winnow.sort(x.ravel()[::3]).values
        expected = np.searchsorted(samples.for_numpy(table), samples.for_numpy(x), side)
        assert_same(winnow.searchsorted(table, x, right=side == "right"), expected, x.shape)
    for x, _ in samples.cases(dtype, layout, [samples.spread, samples.extremes]):
        tables = winnow.sort(x[..., ::2]).values
        expected = torch.searchsorted(samples.for_torch(tables), samples.for_torch(x), side=side)
        assert_same(winnow.searchsorted(tables, x, right=side == "right"), expected, x.shape)


def check_unique(x, axis):
    flags = {"return_index": True, "return_inverse": True, "return_counts": True}
    values, *rest = winnow.unique(x, axis, **flags)
    expected_values, *expected_rest = np.unique(samples.for_numpy(x), axis=axis, **flags)
    assert_same(samples.for_numpy(values), expected_values, (x.shape, axis))
    for found, expected in zip(rest, expected_rest, strict=True):
        assert_same(found, expected.ravel(), (x.shape, axis))
    by_appearance = x.take(np.sort(rest[0]), axis)
    assert winnow.unique(x, axis, sorted=False).tobytes() == by_appearance.tobytes()


def test_unique_elements(dtype, layout):
    for x, _ in samples.cases(dtype, layout):
        check_unique(x, None)


def test_unique_slices(dtype, layout):
    """NumPy doesn't merge slices that hold NaN."""
    for x, axis in samples.cases(dtype, layout, [samples.ties, samples.extremes]):
        if x.size < 10_000:
            check_unique(x, axis)
