"""Types, opsets, defaults and sizes that the conformance cases leave out."""

import numpy as np
import onnx
import pytest
from hosting import (
    CLAIMED,
    assert_equal,
    load,
    load_in_winnow,
    newest_opset,
    one_node,
    parse,
    run,
    run_in_winnow,
)

import winnow

pytestmark = pytest.mark.usefixtures("plugin")

TYPES = [
    *("double", "float", "float16", "bfloat16", "bool"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
]
BOXES = np.float32([[[0, 0, 2, 2], [0, 1, 2, 3], [5, 5, 6, 6], [0, 0, 2, 2.1]]])
SCORES = np.float32([[[0.9, 0.8, -0.5, 0.7]]])


def ints(*values):
    return np.array(values, np.int64)


def sample_of(op, x):
    """The inputs and the number of outputs of a node that works on x, of shape [3, 4]."""
    return {
        "TopK": ([x, ints(2)], 2),
        "Unique": ([x], 4),
        "OneHot": ([ints(1, 3, 0, 9), ints(4), x[0, :2]], 1),
        "Compress": ([x, np.array([True, False, True])], 1),
        "GatherElements": ([x, ints([2, 0, -1, 1])], 1),
        "GatherND": ([x, ints([2, 1], [0, -1])], 1),
        "ScatterElements": ([x, ints([2, 0, -1, 1]), x[2:]], 1),
        "ScatterND": ([x, ints([-3]), x[2:]], 1),
        "NonMaxSuppression": ([BOXES, SCORES, ints(3), np.float32([0.5])], 1),
    }.get(op, ([x], 1))


def matrix(dtype):
    return np.array([[0, 1, 1, 0], [1, 0, 7, 1], [3, 9, 0, 9]]).astype(dtype)


def types_of(op, opset):
    """Those that ONNX allows for the elements that the operator works on."""
    schema = onnx.defs.get_schema(op, opset)
    return [
        name for name in TYPES if f"tensor({name})" in schema.inputs[2 * (op == "OneHot")].types
    ]


@pytest.mark.parametrize("op", sorted(CLAIMED))
def test_every_type_gives_the_hosts_answer_for_floats(op):
    opset = newest_opset()
    for name in types_of(op, opset):
        dtype = onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.DataType.Value(name.upper()))
        inputs, count = sample_of(op, matrix(dtype))
        floats, _ = sample_of(op, matrix(dtype).astype(np.float32))
        expected = run(load(one_node(op, floats, count), plugin=False), *floats)
        expected = [y.astype(dtype) if y.dtype == np.float32 else y for y in expected]
        assert_equal(run_in_winnow(op, inputs, count, opset), expected)


@pytest.mark.parametrize("op", sorted(CLAIMED))
def test_every_opset_gives_the_hosts_answer(op):
    schemas = onnx.defs.get_all_schemas_with_history()
    # The host loads nothing older than opset 7.
    opsets = {max(s.since_version, 7) for s in schemas if (s.name, s.domain) == (op, "")}
    for opset in (opset for opset in opsets if opset <= newest_opset()):
        inputs, count = sample_of(op, matrix(np.float32))
        reference = run(load(one_node(op, inputs, count), plugin=False), *inputs)
        attributes = {"k": int(inputs.pop()[0])} if op == "TopK" and opset < 10 else {}
        assert_equal(run_in_winnow(op, inputs, count, opset, **attributes), reference)


@pytest.mark.parametrize(
    ("op", "inputs", "opset", "attributes"),
    [
        ("NonMaxSuppression", [BOXES, SCORES], 18, {}),
        ("NonMaxSuppression", [BOXES, SCORES, ints(9)], 18, {}),
        ("NonMaxSuppression", [BOXES, SCORES, ints(2**63 - 1), np.float32([1])], 18, {}),
        ("NonMaxSuppression", [BOXES, SCORES, ints(9), None, np.float32([0.8])], 18, {}),
        ("NonMaxSuppression", [BOXES, SCORES, None, np.float32([0.5])], 18, {}),
        ("Hardmax", [matrix(np.float32).reshape(3, 2, 2)], 11, {}),
        ("Hardmax", [matrix(np.float32).reshape(3, 2, 2)], 11, {"axis": 0}),
        ("Hardmax", [matrix(np.float32).reshape(3, 2, 2)], 13, {"axis": 1}),
        ("OneHot", [ints(-1, -4, -5, 4), np.float32([4.5]), np.float32([3, 7])], 11, {"axis": 0}),
        ("Compress", [matrix(np.float32), np.ones(2, bool)], 18, {"axis": 1}),
        ("Compress", [matrix(np.float32), np.arange(9) < 2], 18, {"axis": 1}),
        ("GatherElements", [matrix(np.float32), np.int32([[1, 0]])], 18, {"axis": 1}),
    ],
)
def test_defaults_and_edges_are_the_hosts(op, inputs, opset, attributes):
    model = one_node(op, inputs, 1, opset, **attributes)
    expected = run(load(model, plugin=False), *inputs)
    assert_equal(run(load_in_winnow(model), *inputs), expected)


@pytest.mark.parametrize("reduction", ["add", "mul", "max", "min"])
@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.uint8])
def test_scatters_reduce_as_the_host_does(reduction, dtype):
    x = matrix(dtype)
    for op, indices in (
        ("ScatterElements", ints(*[[1, 1, 0, 2]] * 2)),
        ("ScatterND", ints([1], [1])),
    ):
        inputs = [x, indices, x[1:]]
        model = one_node(op, inputs, reduction=reduction)
        assert_equal(run(load_in_winnow(model), *inputs), run(load(model, plugin=False), *inputs))


def test_int8_top_k():
    x = np.int8([[5, -128, 127, 5, 0]])
    found = run_in_winnow("TopK", [x, ints(3)], 2)
    assert_equal(found, [np.int8([[127, 5, 5]]), ints([2, 0, 3])])


def test_the_first_nan_wins():
    x = np.float32([1, np.nan, 9, np.nan])
    assert_equal(run_in_winnow("ArgMax", [x]), [ints(1)])
    assert_equal(run_in_winnow("TopK", [x, ints(3)], 2)[1:], [ints(1, 3, 2)])


def test_onnx_counts_where_the_host_departs_from_it():
    assert run_in_winnow("NonZero", [np.array(1, np.float32)])[0].shape == (0, 1)
    assert not run_in_winnow("OneHot", [ints(-1), ints(3), np.float32([0, 1])], opset=9)[0].any()


EMPTY = np.zeros((0, 5), np.float32)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "shapes"),
    [
        ("ArgMax", [EMPTY], {"axis": 1}, [(0, 1)]),
        ("ArgMin", [EMPTY], {"axis": 1, "keepdims": 0}, [(0,)]),
        ("TopK", [EMPTY, ints(2)], {}, [(0, 2), (0, 2)]),
        ("Hardmax", [EMPTY], {}, [(0, 5)]),
        ("NonZero", [EMPTY], {}, [(2, 0)]),
        ("Unique", [EMPTY], {}, [(0,)] * 4),
        ("OneHot", [ints(), ints(3), np.float32([0, 1])], {}, [(0, 3)]),
        ("NonMaxSuppression", [BOXES[:0], SCORES[:0], ints(5)], {}, [(0, 3)]),
        ("NonMaxSuppression", [BOXES[:, :0], SCORES[..., :0], ints(5)], {}, [(0, 3)]),
        ("Compress", [EMPTY, np.zeros(0, bool)], {"axis": 0}, [(0, 5)]),
        ("GatherElements", [EMPTY, np.zeros((0, 2), np.int64)], {"axis": 1}, [(0, 2)]),
        ("GatherND", [EMPTY, np.zeros((0, 1), np.int64)], {}, [(0, 5)]),
    ],
)
def test_empty_batch(op, inputs, attributes, shapes):
    assert [y.shape for y in run_in_winnow(op, inputs, len(shapes), **attributes)] == shapes


@pytest.mark.parametrize("op", ["ArgMax", "ArgMin"])
def test_an_empty_axis_in_an_empty_batch(op):
    (square,) = run_in_winnow(op, [np.zeros((0, 0), np.float32)], axis=-1, keepdims=0)
    (kept,) = run_in_winnow(op, [np.zeros((0, 5, 0), np.float32)])
    assert (square.shape, kept.shape) == ((0,), (1, 5, 0))


def test_outputs_left_out_keep_the_others_in_place():
    model = parse("(float[N] x) => (float[M] y, int64[M] counts) {y, a, b, counts = Unique(x)}")
    model.graph.node[0].output[1:3] = ["", ""]
    found = run(load_in_winnow(model), np.float32([3, 1, 3]))
    assert_equal(found, [np.float32([1, 3]), ints(1, 2)])


def test_one_tensor_as_two_inputs():
    model = parse("(int64[3] x) => (int64[3] y) {y = GatherElements(x, x)}")
    assert_equal(run(load_in_winnow(model), ints(1, 2, 0)), [ints(2, 0, 1)])


def test_shapes_and_k_may_change_between_runs():
    session = load_in_winnow(one_node("TopK", [EMPTY, ints(1)], 2))
    random = np.random.default_rng(0)
    for rows, length, k in [(1, 9, 9), (300, 40, 2), (0, 4, 1), (2, 5000, 70), (1, 9, 0)]:
        x = random.standard_normal((rows, length), np.float32)
        assert_equal(run(session, x, ints(k)), winnow.topk(x, k))
