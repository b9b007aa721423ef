"""Each function passes on each of its arguments, and its cached sessions never go stale."""

import numpy as np
import pytest

import winnow

NAN = float("nan")


def lists(arrays):
    return [array.tolist() for array in arrays]


@pytest.mark.parametrize(
    ("find_index", "find_both", "sign"),
    [(winnow.argmax, winnow.max, 1), (winnow.argmin, winnow.min, -1)],
)
@pytest.mark.parametrize(
    ("keywords", "indices"),
    [
        ({}, [1, 0]),
        ({"axis": 0}, [1, 0, 1]),
        ({"keepdims": True}, [[1], [0]]),
        ({"tie": "last"}, [2, 0]),
        ({"nan": "ignore"}, [1, 2]),
        ({"index_type": "uint8", "threads": 2}, [1, 0]),
    ],
)
def test_extremes(find_index, find_both, sign, keywords, indices):
    x = sign * np.array([[1, 5, 5], [NAN, 2, 6]])
    found = find_both(x, **keywords)
    assert find_index(x, **keywords).tolist() == found.indices.tolist() == indices
    assert found.indices.dtype == keywords.get("index_type", "int64")
    axis = keywords.get("axis", 1)
    places = np.expand_dims(found.indices.ravel(), axis)
    np.testing.assert_array_equal(found.values.ravel(), np.take_along_axis(x, places, axis).ravel())


def test_topk(scores):
    assert lists(winnow.topk(scores, 2)) == [[[7, 2.25], [9, 3]], [[3, 1], [0, 2]]]
    assert winnow.topk(scores, 1, 0).indices.tolist() == [[1, 0, 1, 0]]
    assert winnow.topk(scores, 1, largest=False).values.tolist() == [[-1], [0.25]]
    assert set(winnow.topk(scores[0], 3, sorted=False).indices.tolist()) == {0, 1, 3}
    assert winnow.topk([1, NAN], 1).indices == 1
    assert winnow.topk([1, NAN], 1, nan="ignore").indices == 0
    assert winnow.topk(scores, 0, index_type="int32").indices.dtype == np.int32


def test_mode():
    votes = np.array([[2, 1, 2, 1], [2, 3, 3, 0]])
    assert lists(winnow.mode(votes)) == [[1, 3], [3, 2]]
    found = winnow.mode(votes, 0, keepdims=True, index_type="uint16")
    assert lists(found) == [[[2, 1, 2, 0]], [[1, 0, 0, 1]]]
    assert found.indices.dtype == np.uint16


def test_one_hot():
    assert winnow.one_hot([2, -3], 3).tolist() == [[0, 0, 1], [1, 0, 0]]
    assert winnow.one_hot([2, -3], 3, 0, negative="off").tolist() == [[0, 0], [0, 0], [1, 0]]


@pytest.mark.parametrize(
    ("levels", "line", "type_name"),
    [
        ({}, [0, 1], "float32"),
        ({"on": 2**60 + 1}, [0, 2**60 + 1], "int64"),
        ({"on": True}, [False, True], "bool"),
        ({"on": 1, "off": 0.25}, [0.25, 1], "float32"),
        ({"off": np.int8(-1)}, [-1, 1], "int8"),
        ({"on": np.array(0.1), "off": 0.3}, [0.3, 0.1], "float64"),
    ],
)
def test_one_hot_takes_its_type_from_on_and_off(levels, line, type_name):
    result = winnow.one_hot(1, 2, **levels)
    assert (result.tolist(), result.dtype.name) == (line, type_name)


def test_one_hot_refuses_a_level_that_its_type_cannot_hold(refused):
    with refused("invalid_argument", "'off': uint8 cannot hold -1"):
        winnow.one_hot(1, 2, on=np.uint8(1), off=-1)


@pytest.mark.parametrize("dims", [(2, 4), [2, 4], np.array([2, 4]), (np.int32(2), 4)])
def test_unravel_index_gives_a_tuple_to_index_with(scores, dims):
    assert scores[winnow.unravel_index([4, 3], dims)].tolist() == [9, 7]


def test_results_of_rank_0_are_arrays():
    for result in [winnow.argmax([1, 2]), *winnow.mode([1, 2]), *winnow.unravel_index(3, (2, 2))]:
        assert type(result) is np.ndarray
        assert result.shape == ()


def test_values_keep_their_type(dtype):
    x = np.array([0, 1, 1]).astype(dtype)
    for values, _ in [winnow.max(x), winnow.topk(x, 1), winnow.mode(x)]:
        assert values.dtype == dtype
        assert values.tobytes() == x[1:2].tobytes()


def test_an_earlier_call_does_not_change_what_is_refused(scores, refused):
    winnow.topk(scores, 2)
    with refused("invalid_argument", "k takes an integer"):
        winnow.topk(scores, 2.0)
    winnow.unravel_index(1, (2, 2))
    with refused("invalid_argument", "dims takes a list of integers"):
        winnow.unravel_index(1, (2.0, 2))


def test_an_argument_that_can_change_is_read_each_time(scores):
    class Counter:
        value = 0

        def __index__(self):
            return self.value

    k = Counter()
    for k.value in (1, 3):
        assert winnow.topk(scores, k).values.shape == (2, k.value)


def test_more_settings_than_the_cache_holds():
    x = np.arange(100)
    for blank in [*range(100), *range(100)]:
        tokens = winnow.ctc_greedy(np.eye(100)[None], blank=blank).tokens
        assert tokens[0, :99].tolist() == np.delete(x, blank).tolist()


def test_no_axis_is_refused_rather_than_taken_for_the_last(scores, refused):
    with refused("invalid_argument", "axis .* not None"):
        winnow.argmax(scores, None)


def test_the_documented_differences_from_pytorch():
    assert winnow.one_hot(-1, 3).tolist() == [0, 0, 1]
    np.testing.assert_array_equal(winnow.unique([NAN, 1, NAN]), [1, NAN])
    assert winnow.searchsorted(np.array([1, 2, NAN, NAN]), 1.5) == 1
    assert len(winnow.nms([[[0, 0, 10, 1], [0, 0, 4, 1]]], [[[0.9, 0.8]]], 0.4)) == 2
    head = np.float32([[[5, 2], [0.5, 0.5], [10, 4], [1, 1], [0.9, 0.8]]])
    assert winnow.detect(head, iou_threshold=0.4).counts == 2
