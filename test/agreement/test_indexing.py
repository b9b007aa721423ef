"""OneHot and UnravelIndex give PyTorch's and NumPy's answers."""

import math

import numpy as np
import pytest
import samples
import torch
from samples import assert_same

import winnow

SHAPES = [(1,), (67,), (5, 13), (2, 3, 4), (5003,)]


@pytest.mark.parametrize("dtype", [dtype for dtype in samples.TYPES if dtype.kind != "b"], ids=str)
@pytest.mark.parametrize("layout", samples.LAYOUTS)
def test_one_hot_of_each_index_type(dtype, layout):
    random = np.random.default_rng(4)
    for shape in SHAPES:
        for depth in (1, 3, 100):
            indices = samples.LAYOUTS[layout](random.integers(0, depth, shape).astype(dtype))
            tensor = samples.as_tensor(indices.astype(np.int64))
            expected = torch.nn.functional.one_hot(tensor, depth)
            assert_same(winnow.one_hot(indices, depth, on=1), expected)
            for axis in range(-indices.ndim - 1, indices.ndim + 1):
                assert_same(
                    winnow.one_hot(indices, depth, axis), expected.movedim(-1, axis).float()
                )


@pytest.mark.parametrize("dtype", samples.TYPES, ids=str)
def test_one_hot_into_each_type_wraps_as_numpy_indexes(dtype):
    indices = np.random.default_rng(5).integers(-9, 9, (6, 50))
    on, off = np.array([0, 3]).astype(dtype)
    expected = np.where(np.eye(9, dtype=bool)[indices], on, off)
    result = winnow.one_hot(indices, 9, on=on, off=off)
    assert (result.dtype, result.shape) == (dtype, expected.shape)
    assert result.tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtype", samples.INTEGER_TYPES, ids=str)
@pytest.mark.parametrize("layout", samples.LAYOUTS)
def test_unravel_index(dtype, layout):
    random = np.random.default_rng(6)
    for dims in [(7,), (1, 5, 1), (80, 64, 48), (3,) * 8, (65_537, 65_535), (2**31 + 1, 2**31 - 1)]:
        last = min(math.prod(dims) - 1, np.iinfo(dtype).max)
        for shape in SHAPES:
            flat = random.integers(0, last, shape, dtype, endpoint=True)
            flat.flat[0] = last
            indices = samples.LAYOUTS[layout](flat)
            result = np.stack(winnow.unravel_index(indices, dims))
            wide = indices.astype(np.int64)
            assert_same(result, np.stack(np.unravel_index(wide, dims)).astype(dtype), dims)
            expected = torch.stack(torch.unravel_index(samples.as_tensor(wide), dims))
            assert_same(result.astype(np.int64), expected, dims)
