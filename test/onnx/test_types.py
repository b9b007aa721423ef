"""Cutting a model that does not declare the types of its tensors."""

import numpy as np
import onnx
import pytest
from models import assert_same, parse, run_onnxruntime, run_winnow, save
from onnx import helper
from test_conformance import ALL_CASES, NEWEST_OPSET, as_array

import winnow

AUTO = ("convert", "model.onnx", "tail.wnn", "--from", "auto", "--head", "head.onnx")
X = {"x": np.float32([[-1, 2, 0.5]])}
SUPPORTED = {*map(np.dtype, "dfebhilBHIL?"), helper.tensor_dtype_to_np_dtype(16)}
# These have an output that comes out of a container, or whose exact type is not inferred.
LEFT_OPEN = {
    *("Attention", "BatchNormalization", "DequantizePacked", "Dropout", "ImageDecoder"),
    *("LayerNormalization", "LinearAttention", "OptionalGetElement", "Pack", "Unpack"),
}


def tail_inputs():
    return winnow.Session.load("tail.wnn").input_names


@pytest.mark.parametrize(
    "nodes",
    [
        "z = Cast<to=17>(zero) q = QuantizeLinear(x, one, z) f = DequantizeLinear(q, one)",
        "q = QuantizeLinear<output_dtype=17>(x, one) f = DequantizeLinear(q, one)",
        "q = QuantizeLinear<output_dtype=22>(x, one) f = DequantizeLinear(q, one)",
        "q = QuantizeLinear<output_dtype=17>(x, one) t = Identity(q) f = Cast<to=1>(t)",
        "s = Cast<to=8>(x) t = Transpose<perm=[0, 1]>(s) u = Identity(t) f = Cast<to=1>(u)",
        'w = Constant<value_string="a">() s = CastLike(x, w) f = Cast<to=1>(s)',
        "s = SequenceConstruct(x) t = Identity(s) f = ConcatFromSequence<axis=0>(t)",
        """s = Cast<to=8>(x) c = Cast<to=9>(one)
           t = If(c) <then_branch = a () => (string[1, 3] p) { p = Identity(s) },
                      else_branch = b () => (string[1, 3] q) { q = Identity(s) }>
           f = Cast<to=1>(t)""",
    ],
)
def test_a_type_that_winnow_lacks_stays_in_the_head(program, nodes):
    constants = "<float zero = {0}, float one = {1}, int64[1] k = {1}>"
    save(parse(f"(float[1, 3] x) => (y, at) {constants} {{ {nodes} y, at = TopK(f, k) }}", 21))
    program(*AUTO)
    assert tail_inputs() == ("f",)
    found = run_winnow("tail.wnn", run_onnxruntime("head.onnx", X))
    assert_same(found, {"y": np.float32([[2]]), "at": np.int64([[1]])})


def test_a_named_cut_at_such_a_type_is_refused(program):
    nodes = "q = QuantizeLinear<output_dtype=17>(x, x) y = DequantizeLinear(q, x)"
    save(parse(f"(float x) => (y) {{ {nodes} }}", 21))
    assert "no type float8e4m3fn" in program.refuses(*AUTO[:4], "q")


@pytest.mark.parametrize(
    ("output", "nodes", "cut"),
    [
        ("y", "t = Dropout(x) q = QuantizeLinear(t, s) y = DequantizeLinear(q, s)", "q"),
        ("y", "t = my.Op(x) u = Flatten(t) y = ArgMax(u)", "t"),
        ("float[2] y", "t = my.Op(x) y = Transpose(t)", "t"),
        ("y", "t = my.Op(x) y = Concat<axis=0>(t, x)", "t"),
        ("y", "t = my.Op(x) u = Cast<to=1>(t) y = Neg(u)", "u"),
        ("y", "t = my.Op(x) u = DequantizeLinear(t, x) y = Neg(u)", "u"),
        ("y", "t = my.Op(x) u = Clip(t) y = Neg(u)", "u"),
        ("y", "t = my.Op(x) y = Clip(t, x)", "t"),
    ],
)
def test_auto_cuts_only_at_a_type_that_is_sure(program, output, nodes, cut):
    save(parse(f"(float[2] x) => ({output}) <float s = {{1}}> {{ {nodes} }}"))
    program(*AUTO)
    assert tail_inputs()[0] == cut


def test_a_type_in_doubt_is_named_and_can_be_cut_by_name(program):
    save(parse("(float[2] x) => (y) { t = my.Op(x) y = NonZero(t) }"))
    assert "NonZero (an input's type is not known; declare it" in program.refuses(*AUTO)
    program(*AUTO[:4], "t")
    assert run_winnow("tail.wnn", {"t": np.int8([0, 3])})["y"].tolist() == [[1]]


def test_inferred_types_are_those_of_onnxs_cases(program):
    """One model holds each case's node. A Clip's bounds fit only if the type was inferred right."""
    model = parse("() => (y) { y = Identity(y) }", NEWEST_OPSET)
    graph = model.graph
    graph.ClearField("node")
    graph.ClearField("output")
    supported = {}
    for case in ALL_CASES:
        source = case.model.graph
        if len(source.node) > 1 or source.node[0].domain:
            continue
        if case.model.opset_import[0].version > NEWEST_OPSET:
            continue
        prefix = case.name + "/"
        part = onnx.compose.add_prefix_graph(source, prefix)
        graph.input.extend(part.input)
        graph.node.extend(part.node)
        for value, expected in zip(part.output, case.data_sets[0][1], strict=True):
            name = value.name
            is_tensor = value.type.HasField("tensor_type")
            if is_tensor and as_array(expected).dtype in SUPPORTED:
                supported[name] = np.zeros(1, as_array(expected).dtype)
            # Tile stays in the head with this attribute, and passes the type on.
            graph.node.append(helper.make_node("Tile", [name], [name + "/cut"], stay=1))
            probe = "Clip" if name in supported else "Identity"
            graph.node.append(helper.make_node(probe, [name + "/cut"], [name + "/probe"]))
            graph.output.add(name=name + "/probe")
    save(model)
    program(*AUTO)
    taken = {name.removesuffix("/cut") for name in tail_inputs()}
    assert taken <= supported.keys()
    makers = {name: node.op_type for node in graph.node for name in node.output}
    assert {makers[name] for name in supported.keys() - taken} <= LEFT_OPEN
    found = run_winnow("tail.wnn", {name + "/cut": supported[name] for name in taken})
    assert_same(found, {name + "/probe": supported[name] for name in taken})


@pytest.mark.parametrize("unused", ["string[2]", "seq(float[2])", "float[1,1,1,1,1,1,1,1,1]"])
def test_an_unused_input_that_winnow_cannot_take_is_dropped(program, unused):
    path = save(parse(f"({unused} a, float[1, 3] x, int32 b) => (y) {{ y = Neg(x) }}"))
    program(*AUTO[:5])
    for graph in (path, "tail.wnn"):
        assert winnow.Session.load(graph).input_names == ("x", "b")
        assert_same(run_winnow(graph, X | {"b": np.int32(0)}), {"y": -X["x"]})
