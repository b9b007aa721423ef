"""Where an ONNX node differs from Winnow's operator, and where opsets differ from each other."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from models import assert_same, parse, random, run_onnxruntime, run_winnow, save

import winnow

# The opset, and nodes that make y of x, whose shape is [2, 3, 4].
FORMS = [
    (11, "y = ArgMax(x)"),
    (12, "f = Floor(x) y = ArgMin<axis=2, keepdims=0, select_last_index=1>(f)"),
    *((11, f"y = {op}(x)") for op in ("Softmax", "LogSoftmax", "Hardmax")),
    *((12, f"y = Softmax<axis={axis}>(x)") for axis in (0, 2, -1, -2)),
    (13, "y = Softmax<axis=1>(x)"),
    (9, "v, y = TopK<k=2, axis=1>(x)"),
    (10, "k = Constant<value=int64[1] {3}>() y, i = TopK(x, k)"),
    (9, "y = Slice<starts=[1], ends=[1000], axes=[2]>(x)"),
    (11, "a, y = Split<axis=2, split=[1, 3]>(x)"),
    (11, "a, y = Split<axis=2>(x)"),
    (13, "s = Constant<value_ints=[1, 3]>() a, y = Split<axis=2>(x, s)"),
    (18, "a, y = Split<axis=1, num_outputs=2>(x)"),
    (11, "u = Unsqueeze<axes=[0, -1]>(x) y = Squeeze<axes=[0]>(u)"),
    (11, "u = Unsqueeze<axes=[0, -1]>(x) y = Squeeze(u)"),
    *((11, f"y = Reduce{op}<axes=[0, 2], keepdims=0>(x)") for op in ("Max", "Min", "Sum", "Mean")),
    (17, "y = ReduceMax(x)"),
    (18, "y = ReduceSum<noop_with_empty_axes=1>(x)"),
    (11, "top = Constant<value=float {0.5}>() y = Clip(x, , top)"),
    (13, "a = Constant<value_float=0.1>() b = Constant<value_floats=[2.5]>() y = Max(x, a, b)"),
    (13, "i = Constant<value_int=-1>() y = Gather<axis=1>(x, i)"),
    (10, "i = ArgMax<axis=1>(x) u = ReduceMin<axes=[1]>(x) y = Scatter<axis=1>(x, i, u)"),
]


@pytest.mark.parametrize(("opset", "nodes"), FORMS)
def test_form_agrees_with_onnx_runtime(opset, nodes):
    path = save(parse(f"(float[batch, 3, 4] x) => (y) {{ {nodes} }}", opset))
    inputs = {"x": random(2, 3, 4)}
    assert_same(run_winnow(path, inputs), run_onnxruntime(path, inputs))


def test_dynamic_dimensions_change_between_runs():
    session = winnow.Session.load(save(parse("(float[n, ?, 4] x) => (y) { y = Hardmax(x) }", 11)))
    for shape in [(2, 3, 4), (5, 1, 4), (0, 3, 4)]:
        x = random(*shape)
        np.testing.assert_array_equal(session.run(x)[0], x == x.max((1, 2), keepdims=True))
    with pytest.raises(winnow.Error, match="'x'"):
        session.run(random(2, 3, 5))


@pytest.mark.parametrize(("opset", "last"), [(9, [5, 5, 5]), (11, [5, 5, 7])])
def test_one_hot_takes_its_values_at_run_time_and_wraps_from_opset_11(opset, last):
    graph = (
        "(int64[2] i, int32[2] values) => (y) <int64 depth = {3}> { y = OneHot(i, depth, values) }"
    )
    (y,) = winnow.Session.load(save(parse(graph, opset))).run(np.array([0, -1]), np.int32([5, 7]))
    np.testing.assert_array_equal(y, np.int32([[7, 5, 5], last]), strict=True)


@pytest.mark.parametrize(
    ("more", "kept"), [("", []), (", many", [0, 2]), (", many, half", [0, 1, 2])]
)
def test_suppression_has_onnx_defaults(more, kept):
    graph = f"""(float[1, 3, 4] boxes, float[1, 1, 3] scores) => (y)
        <int64[1] many = {{9}}, float[1] half = {{0.5}}>
        {{ y = NonMaxSuppression(boxes, scores{more}) }}"""
    boxes = np.float32([[[0, 0, 2, 2], [1, 1, 3, 3], [5, 5, 6, 6]]])
    (y,) = winnow.Session.load(save(parse(graph))).run(boxes, np.float32([[[3, 2, -1]]]))
    assert y[:, 2].tolist() == kept


def test_added_tensors_avoid_the_models_names():
    model = parse("(float[2, 3, 4] x) => (y, z) { y = Softmax(x) z = Neg(x) }", 11)
    model.graph.node[1].output[0] = model.graph.output[1].name = "y/rows"
    inputs = {"x": random(2, 3, 4)}
    assert_same(run_winnow(save(model), inputs), run_onnxruntime(save(model), inputs))


def test_unsorted_nodes_and_initialisers_listed_as_inputs():
    graph = "(float[2] x, float c) => (y, x) <float c = {3}> { y = Neg(t) t = Add(x, c) }"
    session = winnow.Session.load(save(parse(graph)))
    assert session.input_names == ("x",)
    assert [y.tolist() for y in session.run(np.float32([1, 2]))] == [[-4, -5], [1, 2]]


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize(
    "dtype", [np.dtype(ml_dtypes.bfloat16), *map(np.dtype, "dfebhilBHIL?")], ids=str
)
def test_initialisers_of_every_type(dtype, raw):
    ends = [np.iinfo(dtype).min, np.iinfo(dtype).max] if dtype.kind in "iu" else [-1.5, np.inf]
    array = np.array([ends, [0, 1]], dtype)
    element_type = onnx.helper.np_dtype_to_tensor_dtype(dtype)
    values = array.tobytes() if raw else array.flatten()
    model = parse("() => (y) { y = Identity(c) }")
    model.graph.initializer.append(onnx.helper.make_tensor("c", element_type, (2, 2), values, raw))
    np.testing.assert_array_equal(run_winnow(save(model), {})["y"], array, strict=True)
