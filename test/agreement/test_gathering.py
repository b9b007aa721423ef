"""The gathers, the scatters and their kin give NumPy's and PyTorch's answers."""

import numpy as np
import onnx.parser
import onnxruntime
import pytest
import samples
import torch
from samples import assert_same

import winnow

each_type = pytest.mark.parametrize("dtype", samples.TYPES, ids=str)
each_layout = pytest.mark.parametrize("layout", samples.LAYOUTS)


def assert_same_bits(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes()


@each_type
@each_layout
def test_gathers_and_masks(dtype, layout):
    random = np.random.default_rng(7)
    for x, axis in samples.cases(dtype, layout, (samples.extremes,)):
        length = x.shape[axis]
        slices = random.integers(-length, length, (2, 3))
        assert_same_bits(winnow.gather(x, slices, axis), np.take(x, slices, axis))
        elements = random.integers(-length, length, x.shape)
        assert_same_bits(
            winnow.gather_elements(x, elements, axis), np.take_along_axis(x, elements, axis)
        )
        places = random.integers(0, x.shape[: axis % x.ndim + 1], (9, axis % x.ndim + 1))
        assert_same_bits(winnow.gather_nd(x, places), x[tuple(places.T)])
        for along, size in ((axis, length), (None, x.size)):
            condition = random.random(size) < 0.4
            assert_same_bits(winnow.compress(x, condition, along), np.compress(condition, x, along))
        plain = samples.for_numpy(x)
        assert_same(winnow.nonzero(x), np.nonzero(plain))
        ones = np.zeros(x.shape, dtype)
        np.put_along_axis(ones, plain.argmax(axis, keepdims=True), 1, axis)
        assert_same_bits(winnow.hardmax(x, axis), ones)


@each_type
@pytest.mark.parametrize(
    ("reduction", "function"),
    [("add", np.add), ("mul", np.multiply), ("max", np.maximum), ("min", np.minimum)],
)
def test_scatter_nd_reduces_as_numpy(dtype, reduction, function):
    random = np.random.default_rng(8)
    data = samples.spread(random, dtype, (11, 5, 19))
    places = random.integers(-5, 5, (60, 2))
    updates = samples.spread(random, dtype, (60, 19))
    expected = data.copy()
    function.at(expected, tuple(places.T), updates)
    assert_same_bits(winnow.scatter_nd(data, places, updates, reduction=reduction), expected)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_scatter_elements_as_pytorch(axis):
    torch.manual_seed(9)
    data, updates = torch.randint(-9, 9, (2, 6, 7, 8))
    distinct = torch.rand(data.shape).argsort(axis)
    result = winnow.scatter_elements(data, distinct, updates, axis)
    assert_same(result, data.scatter(axis, distinct, updates))
    repeated = torch.randint(6, (6, 7, 1)).expand(data.shape)
    for reduction, name in {"add": "sum", "mul": "prod", "max": "amax", "min": "amin"}.items():
        result = winnow.scatter_elements(data, repeated, updates, axis, reduction=reduction)
        assert_same(result, data.scatter_reduce(axis, repeated, updates, name))


@pytest.mark.parametrize("dtype", samples.INTEGER_TYPES, ids=str)
def test_ravel_index(dtype):
    dims = (100, 1, 77, 120)
    coordinates = np.random.default_rng(10).integers(0, dims, (3, 700, 4)).T.astype(dtype)
    flat = winnow.ravel_index(coordinates, dims)
    assert_same(flat, np.ravel_multi_index(tuple(coordinates.astype(np.int64)), dims))
    assert_same(winnow.ravel_index(winnow.unravel_index(flat, dims), dims), flat)


@pytest.mark.parametrize("centered", [False, True])
def test_nms_as_onnx_runtime(centered):
    model = onnx.parser.parse_model(f"""<ir_version: 8, opset_import: ["": 11]>
        nms (float[B, N, 4] boxes, float[B, C, N] scores) => (int64[K, 3] selected)
        <int64 most = {{40}}, float iou = {{0.3}}, float least = {{0.2}}> {{
            selected = NonMaxSuppression<center_point_box = {int(centered)}>(
                boxes, scores, most, iou, least)
        }}""")
    random = np.random.default_rng(11)
    boxes = random.uniform(1, 99, (2, 900, 4)).astype(np.float32)
    scores = random.random((2, 5, 900), np.float32)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    (expected,) = session.run(None, {"boxes": boxes, "scores": scores})
    settings = {"score_threshold": 0.2, "max_output": 40, "center_point_box": centered}
    assert_same(winnow.nms(boxes, scores, 0.3, **settings), expected)
