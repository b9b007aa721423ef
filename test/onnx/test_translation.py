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
    *((7, f"y = Clip{bounds}(x)") for bounds in ("", "<min=0.0>", "<min=-0.5, max=0.25>")),
    (10, "f = Floor(x) t = Cast<to=10>(f) u = Clip<max=0.5>(t) y = Cast<to=1>(u)"),
    (7, "y = Pad<pads=[0, 1, 0, 0, 0, 2], value=1.5>(x)"),
    (10, 'y = Pad<pads=[0, 1, 0, 0, 0, 2], mode="reflect">(x)'),
    (7, "y = Upsample<scales=[1.0, 2.0, 3.0]>(x)"),
    (9, 's = Constant<value=float[3] {1, 2, 1.5}>() y = Upsample<mode="linear">(x, s)'),
    (10, "s = Constant<value=float[3] {1, 1.7, 0.8}>() y = Resize(x, s)"),
    (10, 's = Constant<value=float[3] {1, 1.7, 0.8}>() y = Resize<mode="linear">(x, s)'),
    (
        11,
        "e = Constant<value=float[0] {}>() s = Constant<value=int64[3] {2, 5, 3}>() "
        "y = Resize(x, e, e, s)",
    ),
    *((7, f"t = Relu(x) y = LpNormalization<axis=0, p={p}>(t)") for p in (1, 2)),
    (7, "t = Flatten(x) c = ReduceMax(t) y = Gemm<transB=1, alpha=0.5, beta=2.0>(t, t, c)"),
    (13, "t = Flatten(x) y = Gemm<transA=1>(t, t)"),
]


@pytest.mark.parametrize(("opset", "nodes"), FORMS)
def test_form_agrees_with_onnx_runtime(opset, nodes):
    path = save(parse(f"(float[batch, 3, 4] x) => (y) {{ {nodes} }}", opset))
    inputs = {"x": random(2, 3, 4)}
    assert_same(run_winnow(path, inputs), run_onnxruntime(path, inputs))


@pytest.mark.parametrize("bias", ["", ", b"])
@pytest.mark.parametrize("spatial", [(5,), (4, 5), (2, 4, 5)])
def test_a_pointwise_convolution(spatial, bias):
    model = parse(f"(float[{'?, ' * len(spatial)}?, ?] x) => (y) {{ y = Conv(x, w{bias}) }}")
    for name, array in {"w": random(6, 3, *[1] * len(spatial)), "b": random(6)}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    inputs = {"x": random(2, 3, *spatial)}
    assert_same(run_winnow(save(model), inputs), run_onnxruntime(save(model), inputs))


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


@pytest.mark.parametrize("bounds", ["", ", one", ", , one"])
@pytest.mark.parametrize("dtype", [np.dtype(ml_dtypes.bfloat16), *map(np.dtype, "dfe")], ids=str)
def test_clip_without_a_bound_stops_at_the_finite_limit(dtype, bounds):
    to = onnx.helper.np_dtype_to_tensor_dtype(dtype)
    nodes = f"t = Cast<to={to}>(x) u = Neg(t) one = Cast<to={to}>(c) y = Clip(u{bounds})"
    path = save(parse(f"(float[4] x) => (y) <float c = {{1}}> {{ {nodes} }}"))
    y = run_winnow(path, {"x": np.float32([np.inf, -np.inf, -1, np.nan])})["y"]
    limit = float(ml_dtypes.finfo(dtype).max)
    low, high = {"": (-limit, limit), ", one": (1, limit), ", , one": (-limit, 1)}[bounds]
    assert y.dtype == dtype
    np.testing.assert_array_equal(y.astype(float), [low, high, 1, np.nan])


@pytest.mark.parametrize("keepdims", [0, 1])
@pytest.mark.parametrize("op", ["ArgMax", "ArgMin"])
@pytest.mark.parametrize(
    ("shape", "axis"), [((0, 0), 0), ((0, 0), -1), ((0, 3), 1), ((2, 0, 0), 1), ((2, 3), 1)]
)
def test_a_search_in_an_empty_batch(op, keepdims, shape, axis):
    x = random(*shape)
    search = f"{op}<axis={axis}, keepdims={keepdims}>"
    lines = x if x.size else np.zeros_like(x, shape=np.where(np.eye(x.ndim)[axis], 1, shape))
    expected = getattr(np, op.lower())(lines, axis, keepdims=bool(keepdims))
    for dims in (", ".join(map(str, shape)), ", ".join("?" * x.ndim)):
        graph = f"(float[{dims}] x) => (y, z) {{ y = {search}(x) t = Identity(x) z = {search}(t) }}"
        assert_same(run_winnow(save(parse(graph)), {"x": x}), {"y": expected, "z": expected})


def test_a_search_whose_shape_depends_on_the_data():
    nodes = "r = Compress<axis=0>(x, a) t = Compress<axis=1>(r, b) y = ArgMax<axis=1>(t)"
    graph = f"(float[2, 2] x, bool[2] a, bool[2] b) => (y) {{ {nodes} }}"
    session = winnow.Session.load(save(parse(graph)))
    x, both, none = np.float32([[1, 2], [4, 3]]), np.ones(2, bool), np.zeros(2, bool)
    assert session.run(x, none, none)[0].shape == (0, 1)
    assert session.run(x, both, both)[0].tolist() == [[1], [0]]
    with pytest.raises(winnow.Error, match=r"ArgMax.*axis 1 of the shape \[2, 0\] is empty"):
        session.run(x, both, none)


@pytest.mark.parametrize(
    ("opset", "reduction"),
    [
        (13, "v = ReduceMax<axes=[1]>(x)"),
        (18, "v = ReduceMax(x, stored)"),
        (18, "a = Constant<value_ints=[1]>() v = ReduceMax(x, a)"),
        (18, "a = Constant<value=int64[1] {1}>() v = ReduceMax(x, a)"),
    ],
)
def test_a_search_of_a_dynamic_shape_merges_with_its_reduction(program, opset, reduction):
    nodes = f"{reduction} y = ArgMax<axis=1>(x)"
    path = save(parse(f"(float[n, m] x) => (v, y) <int64[1] stored = {{1}}> {{ {nodes} }}", opset))
    x = random(2, 3)
    assert_same(run_winnow(path, {"x": x}), run_onnxruntime(path, {"x": x}))
    assert run_winnow(path, {"x": random(0, 0)})["v"].shape == (0, 1)
    np.save("x.npy", x)
    steps = program("bench", path, "x.npy", "--runs", "1")
    assert "ArgMax" in steps
    assert "ReduceMax" not in steps
