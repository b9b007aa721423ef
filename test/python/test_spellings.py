"""Arguments as NumPy users write them."""

import bisect

import ml_dtypes
import numpy as np
import pytest

import winnow


@pytest.mark.parametrize("spelling", ["int32", np.int32, np.dtype("int32")])
def test_a_type_names_itself(spelling):
    assert winnow.argmax([1, 3, 2], index_type=spelling).dtype == np.int32
    assert winnow.Session.for_op("Cast", to=spelling).run(np.ones(1))[0].dtype == np.int32


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: winnow.argmax([1], index_type=np.ndarray), "index_type"),
        (lambda: winnow.one_hot([1], 3, on=1e300), "float32 cannot hold"),
        (lambda: winnow.one_hot([1], 3, on=np.float16(1), off=1e9), "float16 cannot hold"),
        (lambda: winnow.argmax([2**63 + 1, 2**63 + 2, -1]), "64 bits"),
        (lambda: winnow.topk([1, 2, 3], 2.5), "not the real number 2.5"),
        (lambda: winnow.scatter_nd(np.int64([0]), [[0]], [2.0**63]), "int64 cannot hold"),
        (lambda: winnow.scatter_nd(np.uint64([0]), [[0]], [-1]), "uint64 cannot hold"),
        (lambda: winnow.scatter_nd(np.int8([0]), [[0]], [np.nan]), "int8 cannot hold"),
        (lambda: winnow.scatter_nd(np.float32([0]), [[0]], [1j]), "complex128"),
        (lambda: winnow.searchsorted(np.array(["a"]), 1), "no element type"),
        (lambda: winnow.ravel_index(([0, 1], [0]), (2, 2)), "'coordinates': .* one shape"),
        (lambda: winnow.ravel_index(([0, [1]], [0, 1]), (2, 2)), "'coordinates'"),
        (lambda: winnow.ravel_index([[0, 1], [0]], (2, 2)), "'coordinates'"),
        (lambda: winnow.ravel_index((), (2, 2)), "'coordinates'"),
    ],
)
def test_nothing_is_changed_silently(call, message):
    with pytest.raises(winnow.Error, match=message):
        call()


def test_python_numbers_take_the_arrays_type():
    table = np.float32([0, 0.5, 1])
    assert winnow.searchsorted(table, [0.25, 1]).tolist() == [1, 2]
    assert winnow.scatter_elements(table, [1], [7]).tolist() == [0, 7, 1]
    assert winnow.scatter_nd(np.int8([1, 2]), [[0]], [-3]).tolist() == [-3, 2]
    with pytest.raises(winnow.Error, match="int8 cannot hold"):
        winnow.searchsorted(np.int8([1, 2]), 1.5)


@pytest.mark.parametrize("right", [False, True])
@pytest.mark.parametrize("float_type", [np.float64, np.float32, np.float16, ml_dtypes.bfloat16])
def test_searchsorted_places_python_numbers_by_their_exact_values(float_type, right):
    reals = [
        0.7,
        0.9,
        0.5,
        1e-300,
        1e-7,
        1e300,
        np.inf,
        *np.random.default_rng(3).random(50).tolist(),
    ]
    integers = [0, 257, 2049, 2**24 + 1, 2**24 + 3]
    place = bisect.bisect_right if right else bisect.bisect_left
    for positive in (reals, integers, [2**53 + 1, 2**63 - 1], [0.7, 2**53 + 3]):
        numbers = [*positive, *(-number for number in positive)]
        with np.errstate(over="ignore"):
            table = np.sort(np.array(numbers).astype(float_type))
        expected = [place(table.astype(float).tolist(), number) for number in numbers]
        assert winnow.searchsorted(table, numbers, right=right).tolist() == expected
        assert [winnow.searchsorted(table, number, right=right) for number in numbers] == expected


def test_searchsorted_agrees_with_numpy_on_python_numbers():
    assert winnow.searchsorted(np.float32([0.7, 0.9]), [0.7, 0.9]).tolist() == [1, 2]
    assert winnow.searchsorted(np.float32([1, np.nan]), [np.nan, 1e300]).tolist() == [1, 1]
    assert winnow.searchsorted(np.float32([0.5, 1.5]), range(3)).tolist() == [0, 1, 2]


def test_a_float_among_large_integers_does_not_round_them():
    updates = [2**53 + 1, 2.0]
    assert winnow.scatter_elements(np.int64([0, 0]), [0, 1], updates).tolist() == updates


def test_attributes_in_a_mapping():
    values, _ = winnow.Session.for_op("TopK", {"k": 1}, largest=False).run(np.int8([4, 2]))
    assert values.tolist() == [2]
    with pytest.raises(winnow.Error, match="by keyword"):
        winnow.Session.for_op("TopK", 5)
