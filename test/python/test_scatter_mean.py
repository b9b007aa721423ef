"""The scatters' mean, against exact arithmetic."""

import numpy as np
import pytest

import winnow


def test_mean_of_each_element_and_its_updates(dtype):
    if dtype.kind == "b":
        with pytest.raises(winnow.Error, match="does not take bool"):
            winnow.scatter_elements(np.ones(1, dtype), [0], np.ones(1, dtype), reduction="mean")
        return
    random = np.random.default_rng(0)
    is_integer = dtype.kind in "iu"
    ends = (np.iinfo(dtype).min, np.iinfo(dtype).max) if is_integer else (-64, 64)
    values = random.integers(*ends, (3, 50), dtype if is_integer else int, True).astype(dtype)
    data, updates = values[:, :20], values[:, :19:-1]
    indices = random.integers(-20, 20, updates.shape)
    expected = data.copy()
    for row, column in np.ndindex(data.shape):
        group = [int(x) for x in (data[row, column], *updates[row, indices[row] % 20 == column])]
        expected[row, column] = sum(group) // len(group) if is_integer else sum(group) / len(group)
    found = winnow.scatter_elements(data, indices, updates, axis=1, reduction="mean")
    assert found.tobytes() == expected.tobytes()
    found = winnow.scatter_nd(data[0], indices[0, :, None], updates[0], reduction="mean")
    assert found.tobytes() == expected[0].tobytes()


def test_mean_of_special_values_and_a_bad_index():
    data = np.array([[1e308, np.inf, np.inf, 1]])
    updates = np.array([[1e308, -np.inf, 1, np.nan]])
    found = winnow.scatter_nd(data, np.array([[0]]), updates, reduction="mean")
    np.testing.assert_array_equal(found, [[1e308, np.nan, np.inf, np.nan]])
    with pytest.raises(winnow.Error, match="indices"):
        winnow.scatter_nd(data, np.array([[1]]), updates, reduction="mean")
