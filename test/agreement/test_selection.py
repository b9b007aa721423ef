"""ArgMax, ArgMin, TopK and Mode give PyTorch's and NumPy's answers wherever those are defined."""

import numpy as np
import pytest
import samples
import torch
from samples import assert_same, assert_same_numbers, assert_values_are_the_indexed_elements

import winnow

pytestmark = [
    pytest.mark.parametrize("dtype", samples.TYPES, ids=str),
    pytest.mark.parametrize("layout", samples.LAYOUTS),
]


@pytest.mark.parametrize("name", ["max", "min"])
def test_extremes(dtype, layout, name):
    find_both, find_index = getattr(winnow, name), getattr(winnow, f"arg{name}")
    numpy_index = getattr(np, f"arg{name}")
    for x, axis in samples.cases(dtype, layout):
        case = (x.shape, axis)
        found = find_both(x, axis, keepdims=True)
        assert_values_are_the_indexed_elements(x, axis, found)
        expected = getattr(torch, name)(samples.for_torch(x), axis, keepdim=True)
        assert_same(found.indices, expected.indices, case)
        assert_same(find_index(x, axis), numpy_index(samples.for_numpy(x), axis), case)


@pytest.mark.parametrize("name", ["argmax", "argmin"])
def test_the_last_of_equals_is_the_first_in_reverse(dtype, layout, name):
    for x, axis in samples.cases(dtype, layout, [samples.ties, samples.extremes]):
        expected = x.shape[axis] - 1 - getattr(np, name)(np.flip(samples.for_numpy(x), axis), axis)
        assert_same(getattr(winnow, name)(x, axis, tie="last"), expected, (x.shape, axis))


@pytest.mark.parametrize("name", ["argmax", "argmin"])
def test_ignoring_nan(dtype, layout, name):
    for x, axis in samples.cases(dtype, layout, [samples.with_nans]):
        lines = np.moveaxis(samples.for_numpy(x), axis, -1)
        defined = ~np.isnan(lines).all(-1)
        expected = getattr(np, f"nan{name}")(lines[defined], -1)
        assert_same(getattr(winnow, name)(x, axis, nan="ignore")[defined], expected, x.shape)


@pytest.mark.parametrize("largest", [True, False])
def test_topk(dtype, layout, largest):
    """torch.topk defines the values, and the stable sort the indices."""
    for x, axis in samples.cases(dtype, layout):
        tensor, length = samples.for_torch(x), x.shape[axis]
        order = torch.sort(tensor, dim=axis, descending=largest, stable=True).indices
        for k in {0, 1, min(5, length), length // 3, length}:
            case = (x.shape, axis, k)
            found = winnow.topk(x, k, axis, largest=largest)
            assert_values_are_the_indexed_elements(x, axis, found)
            assert_same(found.indices, order.narrow(axis, 0, k), case)
        k = min(7, length)
        expected = torch.topk(tensor, k, axis, largest).values
        assert_same_numbers(winnow.topk(x, k, axis, largest=largest).values, expected, case)
        unsorted = winnow.topk(x, k, axis, largest=largest, sorted=False).indices
        assert_same(np.sort(unsorted, axis), np.sort(order.narrow(axis, 0, k).numpy(), axis), case)


def test_mode(dtype, layout):
    """torch.mode defines the value where there is no NaN, but not which occurrence is named."""
    for x, axis in samples.cases(dtype, layout, [samples.spread, samples.ties, samples.extremes]):
        case = (x.shape, axis)
        found = winnow.mode(x, axis, keepdims=True)
        assert_values_are_the_indexed_elements(x, axis, found)
        expected = torch.mode(samples.for_torch(x), axis, keepdim=True).values
        assert_same_numbers(found.values, expected, case)
        from_the_end = np.flip(x == found.values, axis).argmax(axis, keepdims=True)
        assert_same(found.indices, x.shape[axis] - 1 - from_the_end, case)
