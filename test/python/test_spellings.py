"""Arguments as NumPy users write them."""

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


def test_attributes_in_a_mapping():
    values, _ = winnow.Session.for_op("TopK", {"k": 1}, largest=False).run(np.int8([4, 2]))
    assert values.tolist() == [2]
    with pytest.raises(winnow.Error, match="by keyword"):
        winnow.Session.for_op("TopK", 5)
