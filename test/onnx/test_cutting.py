"""winnow convert --from and --head, and the other commands on an ONNX file."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from models import assert_same, parse, random, run_onnxruntime, run_winnow, save

import winnow

INPUTS = {"x": random(5, 4), "scale": np.float32([2])}
CONVERT = ("convert", "model.onnx", "tail.wnn")


@pytest.fixture
def model():
    """Its constant `two` serves both parts, and its output `side` needs no tail."""
    model = parse("""(float[batch, 4] x, float[1] scale) => (float[batch, 2] y, int64[batch, 2] at,
                      float[batch, 4] side)
        <float[4, 3] w = {1.1, 2, 3, -4, 5, 6, 7, -8, 9, 1, 0, 2}, int64[1] k = {2},
         float[batch, 3] logits> {
            two = Constant<value_float=2.0>()
            doubled = Mul(x, two)
            side = Dropout(doubled)
            logits = MatMul(side, w)
            halved = Div(logits, two)
            best, at = TopK(halved, k)
            y = Mul(best, scale)
        }""")
    save(model)
    return model


def assert_parts_agree(inputs=INPUTS, head="head.onnx"):
    middle = run_onnxruntime(head, inputs)
    results = middle | run_winnow("tail.wnn", inputs | middle)
    assert_same(results, run_onnxruntime("model.onnx", inputs))


def test_auto_takes_the_longest_tail_and_says_where(program, model):
    text = " ".join(program(*CONVERT, "--from", "auto", "--head", "head.onnx").split())
    assert "4 in the head, 4 in the tail Cut at" in text
    assert "logits float32 [batch, 3]" in text
    assert text.endswith("side")
    assert winnow.Session.load("tail.wnn").input_names == ("logits", "scale")
    onnx.checker.check_model("head.onnx", full_check=True)
    head = onnx.load("head.onnx").graph
    assert [x.name for x in (*head.input, *head.initializer)] == ["x", "w"]
    assert_parts_agree()


@pytest.mark.parametrize(
    "tensors", ["logits", "halved", "best,at", "best", "scale,logits", "best,logits"]
)
def test_cut_at_named_tensors(program, model, tensors):
    program(*CONVERT, "--from", tensors, "--head", "parts/head.onnx")
    assert_parts_agree(head="parts/head.onnx")


def test_a_name_may_hold_a_comma(program, model):
    model.graph.node[3].output[0] = model.graph.node[4].input[0] = "a,b"
    program("convert", save(model), "tail.wnn", "--from", "a,b")
    assert winnow.Session.load("tail.wnn").input_names == ("a,b", "scale")


def test_an_input_is_not_handed_over_for_its_shape_alone(program):
    save(parse("(float[n, 4] x) => (y) { t = Dropout(x) size = Shape(x) y = Reshape(t, size) }"))
    program(*CONVERT, "--from", "auto", "--head", "head.onnx")
    assert winnow.Session.load("tail.wnn").input_names == ("t", "size")
    assert_parts_agree()


def test_what_a_subgraph_uses_stays_in_the_head(program):
    graph = """(float[n, 4] x) => (y) <bool c = {1}> {
        t = Neg(x)
        u = If(c) <then_branch = a () => (float[n, 4] p) { p = Abs(t) },
                   else_branch = b () => (float[n, 4] q) { q = Dropout(t) }>
        y = ArgMax(u) }"""
    program("convert", save(parse(graph)), "tail.wnn", "--from", "auto", "--head", "head.onnx")
    assert [node.op_type for node in onnx.load("head.onnx").graph.node] == ["Neg", "If"]
    assert_parts_agree()


def cut_with(program, graph, **arrays):
    """Cuts the graph, with `arrays` for its initialisers, and gives the report on one line."""
    model = parse(graph)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(a, n) for n, a in arrays.items())
    save(model)
    report = program(*CONVERT, "--from", "auto", "--head", "head.onnx")
    onnx.checker.check_model("head.onnx", full_check=True)
    return " ".join(report.split())


@pytest.mark.parametrize(
    ("weights", "cut"),
    [
        (np.arange(16)[:, None], "t"),
        (np.geomspace(0.1, 9, 16)[:, None], "t"),
        (np.eye(16) - np.eye(16, k=2) / 2, "t"),
        (random(16, 1), "p"),
        (np.sort(random(32)).reshape(16, 2), "p"),
        (np.ones((16, 100)), "p"),
    ],
)
@pytest.mark.parametrize(
    "product", ["p = MatMul(t, w)", "v = Transpose(w) p = Gemm<transB=1>(t, v)"]
)
def test_fixed_weights_go_into_the_tail_and_learned_ones_stay(program, weights, cut, product):
    graph = f"(float[n, 16] x) => (y) {{ t = Dropout(x) {product} y = Relu(p) }}"
    cut_with(program, graph, w=np.float32(weights))
    assert winnow.Session.load("tail.wnn").input_names == (cut,)
    assert_parts_agree({"x": random(3, 16) / 8})


def test_a_distribution_is_decoded_after_the_last_convolution(program):
    graph = """(float[1, 3, 4, 5] x) => (y) {
        raw = Conv(x, w) p = Softmax<axis=1>(raw) d = Conv(p, bins) y = Neg(d) }"""
    bins = np.arange(16, dtype=np.float32).reshape(1, 16, 1, 1)
    cut_with(program, graph, w=random(16, 3, 1, 1), bins=bins)
    assert winnow.Session.load("tail.wnn").input_names == ("raw",)
    assert_parts_agree({"x": random(1, 3, 4, 5)})


def test_learned_weights_in_a_subgraph_keep_it_in_the_head(program):
    graph = """(float[n, 4] x) => (y) {
        u = If(c) <then_branch = a () => (float[n, 4] p) { p = MatMul(x, w) },
                   else_branch = b () => (float[n, 4] q) { q = Neg(x) }>
        y = ArgMax(u) }"""
    cut_with(program, graph, w=random(4, 4), c=np.array(True))
    assert winnow.Session.load("tail.wnn").input_names == ("u",)


def test_a_quantised_model_is_cut_at_its_integers(program):
    """`first` is read by both parts, and `second` comes after an activation."""
    graph = """(float[n, 4] x) => (y) {
        w = DequantizeLinear(stored, s, z)
        a = MatMul(x, w) first = QuantizeLinear(a, s, z) b = DequantizeLinear(first, s, z)
        c = MatMul(b, w) r = Relu(c) second = QuantizeLinear(r, s, z)
        d = DequantizeLinear(second, s, z)
        e = Add(b, d) q = QuantizeLinear(e, s, z) y = DequantizeLinear(q, s, z) }"""
    stored = np.int8(random(4, 4) * 9)
    report = cut_with(program, graph, stored=stored, s=np.float32(0.125), z=np.int8(3))
    assert "Cut at first int8" in report
    assert winnow.Session.load("tail.wnn").input_names == ("first", "second")
    assert_parts_agree()


def test_selections_that_stay_in_the_head_are_named_with_the_reason(program):
    graph = """(float[n, 4] x) => (y) {
        [best] t, i = TopK(x, k) u = Neg(t) [layer] v = MatMul(u, w) y = ArgMax(v) }"""
    report = cut_with(program, graph, k=np.int64([2]), w=random(2, 3))
    assert "TopK, before MatMul 'layer' (it has learned weights): 'best'" in report
    assert "ArgMax" not in report
    assert "TopK (the cut comes after it): 'best'" in program(*CONVERT, "--from", "v")


@pytest.mark.parametrize(
    ("nodes", "rank"),
    [
        ("s = Shape(x) t = Concat<axis=0>(s, one) u = Reshape(x, t)", 3),
        ("t = Unsqueeze(x, one) u = Add(x, t)", 3),
        ("u = ReduceSum<keepdims=0>(x, one)", 1),
        ("i = ArgMax<axis=1>(x) u = Gather<axis=1>(x, i)", 3),
        ("t = Transpose(x) u = MatMul(x, t)", 2),
    ],
)
def test_the_head_declares_what_the_model_does_not(program, nodes, rank):
    graph = f"(float[n, 4] x) => (y) {{ {nodes} v = Dropout(u) y = Neg(v) }}"
    assert "onnx.checker" not in cut_with(program, graph, one=np.int64([1]))
    assert len(onnx.load("head.onnx").graph.output[0].type.tensor_type.shape.dim) == rank
    assert_parts_agree()


def test_a_rank_that_cannot_be_told_is_reported(program):
    save(parse("(float[n, 4] x) => (y) { t = Squeeze(x) u = Dropout(t) y = Neg(u) }"))
    assert "onnx.checker" in program(*CONVERT, "--from", "auto", "--head", "head.onnx")
    assert_parts_agree()


def test_auto_does_not_cut_at_a_type_that_winnow_lacks(program):
    save(parse("(float[n, 4] x) => (y) { s = Cast<to=8>(x) f = Cast<to=1>(s) y = Neg(f) }"))
    program(*CONVERT, "--from", "auto")
    assert winnow.Session.load("tail.wnn").input_names == ("f",)


def test_the_head_keeps_fields_newer_than_the_protobuf_classes(program, model):
    graph = model.graph
    for item in (graph, graph.node[3], graph.initializer[0], graph.input[0], graph.value_info[0]):
        item.metadata_props.add(key="origin", value="kept")
    model.configuration.add(name="devices", num_devices=2)
    program("convert", save(model), "tail.wnn", "--from", "auto", "--head", "head.onnx")
    head = onnx.load("head.onnx")
    assert head.configuration == model.configuration
    assert head.graph.metadata_props == graph.metadata_props
    assert head.graph.node[3] == graph.node[3]
    assert head.graph.initializer[0] == graph.initializer[0]
    assert head.graph.input[0] == graph.input[0]
    assert head.graph.output[0] == graph.value_info[0]


def test_a_head_in_another_folder_takes_its_external_data_along(program, model):
    weights = onnx.numpy_helper.to_array(model.graph.initializer[0])
    model.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(
        model, "model.onnx", save_as_external_data=True, location="old.onnx.data", size_threshold=0
    )
    program(*CONVERT, "--from", "auto", "--head", "parts/head.onnx")
    assert Path("parts/head.onnx.data").read_bytes() == weights.tobytes()
    assert_parts_agree(head="parts/head.onnx")
    assert "a part of the model" in program.refuses(
        *CONVERT, "--from", "auto", "--head", "old.onnx"
    )


def test_the_head_takes_the_external_data_of_a_functions_default(program):
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 18, "my": 1]>
        g (float[batch, 4] x) => (float[batch, 4] y) { t = my.Shift(x) y = Neg(t) }
        <domain: "my", opset_import: ["": 18]>
        Shift (a) => (b) { c = Constant<value: tensor = @by>() s = Add(a, c) b = Dropout(s) }""")
    shift = np.float32([1, 2, 3, 4])
    Path("old.onnx.data").write_bytes(b"skip" + shift.tobytes())
    tensor = onnx.TensorProto(data_type=1, dims=[4], data_location=onnx.TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="old.onnx.data")
    tensor.external_data.add(key="offset", value="4")
    model.functions[0].attribute_proto.append(onnx.helper.make_attribute("by", tensor))
    program("convert", save(model), "tail.wnn", "--from", "auto", "--head", "parts/head.onnx")
    (default,) = onnx.load("parts/head.onnx", load_external_data=False).functions[0].attribute_proto
    np.testing.assert_array_equal(onnx.numpy_helper.to_array(default.t, "parts"), shift)
    assert "a part of the model" in program.refuses(
        *CONVERT, "--from", "auto", "--head", "old.onnx"
    )


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--from missing", "no tensor of that name"),
        ("--from logits,", "no tensor of that name"),
        ("--from w", "it is an initialiser"),
        ("--from logits,logits", "named twice"),
        ("--from logits,halved", "no output of the tail needs it"),
        ("--from doubled", "1 node is not supported"),
        ("--from auto --head model.onnx", "a part of the model"),
        ("--from auto --head tail.wnn", "must end in .onnx"),
        ("--from auto --head model.onnx/head.onnx", "Not a directory"),
    ],
)
def test_a_bad_cut_writes_nothing(program, model, options, reason):
    assert reason in program.refuses(*CONVERT, *options.split())
    assert os.listdir() == ["model.onnx"]
    assert onnx.load("model.onnx") == model


def test_both_files_are_written_or_neither(program, model):
    Path("tail.wnn").write_text("earlier")
    Path("head.onnx").mkdir()
    for tail in ("tail.wnn", "new/folder/tail.wnn"):
        arguments = ("convert", "model.onnx", tail, "--from", "auto", "--head", "head.onnx")
        assert "Is a directory" in program.refuses(*arguments)
    assert Path("tail.wnn").read_text() == "earlier"
    assert sorted(os.listdir()) == ["head.onnx", "model.onnx", "tail.wnn"]


def test_cuts_that_have_no_head_or_no_tail(program):
    save(parse("(float[4] x) => (y) { y = Dropout(x) }"))
    assert "can run no tail" in program.refuses(*CONVERT, "--from", "auto")
    save(parse("(float[4] x) => (y) { y = Neg(x) }"))
    assert "leave out --from and --head" in program.refuses(
        *CONVERT, "--from", "auto", "--head", "head.onnx"
    )
    assert "--from" in program.refuses(*CONVERT, "--head", "head.onnx", code=2)
    assert "--from is not needed" in program(*CONVERT, "--from", "auto")
    assert "Winnow graph" in program.refuses("convert", "tail.wnn", "a.wnn", "--from", "auto")


def test_every_command_takes_an_onnx_file(program):
    save(parse("(float[batch, 4] x) => (y) { y = ArgMax<axis=1, keepdims=0>(x) }"))
    np.save("x.npy", INPUTS["x"])
    program("convert", "model.onnx", "graph.json")
    for graph in ("model.onnx", "graph.json"):
        program("run", graph, "x.npy", "-o", graph + ".out")
        np.testing.assert_array_equal(np.load(graph + ".out/y.npy"), INPUTS["x"].argmax(1))
    assert "[batch, 4]" in program("inspect", "model.onnx")
    assert "ArgMax" in program("bench", "model.onnx", "x.npy", "--runs", "2")
