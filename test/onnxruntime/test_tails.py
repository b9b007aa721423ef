"""A model's whole tail as one compiled node."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from hosting import PROVIDER, assert_equal, load, parse, run, taken
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

pytestmark = pytest.mark.usefixtures("plugin")

DETECTOR = """(float[1,N,4] raw, float[1,2,N] logits) => (float[M,4] found, int64[M,3] kept)
    <float two = {2}, int64[1] most = {5}, float[1] iou = {0.5}, float[1] least = {0.5},
     int64 zero = {0}, int64 last = {2}> {
    boxes = Mul(raw, two)
    scores = Relu(logits)
    kept = NonMaxSuppression(boxes, scores, most, iou, least)
    places = Gather<axis = 1>(kept, last)
    frame = Gather(boxes, zero)
    found = Gather(frame, places)
}"""


def random(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def groups(session):
    """The types in each node that Winnow runs, sorted."""
    parts = session.get_provider_graph_assignment_info()
    return sorted(
        sorted(node.op_type for node in part.get_nodes())
        for part in parts
        if part.ep_name == PROVIDER
    )


def with_weights(model, **shapes):
    for name, shape in shapes.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(random(*shape), name))
    return model


def check(model, expected_groups, *inputs):
    session = load(model)
    assert groups(session) == expected_groups
    assert_equal(run(session, *inputs), run(load(model, plugin=False), *inputs))


def test_a_whole_tail_is_one_node_for_any_shape_and_for_empty_frames():
    model = parse(DETECTOR)
    session, host = load(model, only_winnow=True), load(model, plugin=False)
    assert groups(session) == [sorted(node.op_type for node in model.graph.node)]
    # There are more shapes than a session specialises for.
    for count in (50, 1, 0, 700, 9, 33, 2000, 50):
        boxes, logits = random(1, count, 4), random(1, 2, count, seed=1)
        assert_equal(run(session, boxes, logits), run(host, boxes, logits))
        assert [y.shape for y in run(session, boxes, logits - 99)] == [(0, 4), (0, 3)]


def test_concurrent_runs_and_errors():
    session, host = load(parse(DETECTOR), threads=2), load(parse(DETECTOR), plugin=False)

    def work(seed):
        inputs = random(1, 300 + seed, 4, seed=seed), random(1, 2, 300 + seed)
        expected = run(host, *inputs)
        for _ in range(20):
            assert_equal(run(session, *inputs), expected)
            with pytest.raises(InvalidArgument, match="NonMaxSuppression"):
                session.run(None, {"raw": inputs[0], "logits": random(1, 2, 3)})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


@pytest.mark.parametrize(
    "layer",
    [
        "c = Conv(x, filters) a = Relu(c)",
        "c = Conv(x, filters) a = Sigmoid(c)",
        "c = Conv(x, filters) s = Add(c, x) a = Relu(s)",
        "f = Flatten<axis = 3>(x) p = MatMul(f, weights) s = Add(p, bias) a = Relu(s)",
        "f = Flatten<axis = 3>(x) p = Gemm(f, weights, bias) a = Tanh(p)",
    ],
)
def test_the_hosts_fusions_are_left_to_it(layer):
    model = parse(f"(float[1,4,8,8] x) => (y) {{ {layer} n = Neg(a) y = ArgMax<axis = 1>(n) }}")
    with_weights(model, filters=(4, 4, 1, 1), weights=(8, 8), bias=(8,))
    check(model, [["ArgMax", "Neg"]], random(1, 4, 8, 8))


def test_a_quantised_layer_keeps_its_quantisers():
    model = parse("""(uint8[1,4,8,8] x) => (y) <float scale = {0.125}, uint8 zero = {128}> {
        real = DequantizeLinear(x, scale, zero)
        filters = DequantizeLinear(integers, scale, zero)
        c = Conv(real, filters)
        q = QuantizeLinear(c, scale, zero)
        scores = DequantizeLinear(q, scale, zero)
        y = ArgMax<axis = 1>(scores)
    }""")
    integers = np.uint8(128 + 5 * random(4, 4, 1, 1))
    model.graph.initializer.append(onnx.numpy_helper.from_array(integers, "integers"))
    check(model, [["ArgMax", "DequantizeLinear"]], np.uint8(128 + 9 * random(1, 4, 8, 8)))


@pytest.mark.parametrize("outputs", ["a, b, c, n", "n, c, b, a", "c, a", "b"])
def test_inputs_and_outputs_go_by_name(outputs):
    model = parse(f"""(float[9] z, float[9] x) => ({outputs}) <int64[1] k = {{3}}> {{
        n = Sub(x, z)
        a, b = TopK(n, k)
        c = Neg(a)
    }}""")
    session, inputs = load(model), (random(9), random(9, seed=1))
    assert any({"Sub", "TopK"} <= set(group) for group in groups(session)) == ("c" in outputs)
    assert_equal(run(session, *inputs), run(load(model, plugin=False), *inputs))


def test_an_output_that_nothing_reads_is_dropped():
    model = parse("(float[9] x) => (b) <int64[1] k = {3}> { n = Neg(x) a, b = TopK(n, k) }")
    check(model, [["Neg", "TopK"]], random(9))


def test_selections_before_the_tail_are_single_nodes():
    model = parse("""(float[8,8] x) => (y) {
        h = Hardmax(x) p = MatMul(h, weights) n = Neg(p) y = ArgMin(n)
    }""")
    check(with_weights(model, weights=(8, 8)), [["ArgMin", "Neg"], ["Hardmax"]], random(8, 8))


def test_a_tail_that_selects_nothing_stays_with_the_host():
    check(parse("(float[9] x) => (y) { n = Neg(x) y = Exp(n) }"), [], random(9))


def test_a_last_node_that_winnow_lacks_leaves_single_nodes():
    model = parse("(float[3,3] x) => (y) { n = Neg(x) h = Hardmax(n) y = Det(h) }")
    check(model, [["Hardmax"]], random(3, 3))


@pytest.mark.parametrize(
    "node", ["Shrink(x)", "ReduceLogSum<keepdims = 1>(x)", 'Resize<mode = "linear">(x, , scales)']
)
def test_what_only_the_host_does_on_integers_stays_with_it(node):
    model = parse(f"""(int32[2,2] x) => (y) <float[2] scales = {{2, 2}}> {{
        a = {node} n = Neg(a) y = ArgMax(n)
    }}""")
    check(model, [["ArgMax", "Neg"]], np.int32([[1, 2], [3, 4]]))


def test_a_wrong_declaration_does_no_harm():
    model = parse("""(float[N,8] x) => (y) <float[1,8] p> {
        p = MatMul(x, weights) n = Neg(p) y = ArgMax<axis = 1>(n)
    }""")
    check(with_weights(model, weights=(8, 8)), [["ArgMax", "Neg"]], random(3, 8))


def test_an_initialiser_can_still_be_replaced():
    model = parse("""(float[3] x, float[3] shift) => (y) <float[3] shift = {9, 0, 0}> {
        s = Add(x, shift) y = ArgMax(s)
    }""")
    session, x = load(model), np.float32([0, 1, 0])
    assert groups(session) == [["Add", "ArgMax"]]
    assert session.run(None, {"x": x})[0] == 0
    assert session.run(None, {"x": x, "shift": np.float32([0, 0, 9])})[0] == 2


@pytest.mark.parametrize("searched", ["n", "other"])
def test_branches(searched):
    model = parse(f"""(bool greatest, float[N] x, float[N] other) => (int64[1] y)
        <float two = {{2}}> {{
        n = Neg(x)
        y = If(greatest) <
            then_branch = a () => (int64[1] best) {{m = Mul(n, two) best = ArgMax(m)}},
            else_branch = b () => (int64[1] best) {{best = ArgMin({searched})}}>
    }}""")
    session, host = load(model), load(model, plugin=False)
    assert (["If", "Neg"] in groups(session)) == (searched == "n")
    for greatest in (True, False):
        inputs = np.array(greatest), random(9), random(9, seed=1)
        assert_equal(run(session, *inputs), run(host, *inputs))


def test_a_loop():
    model = parse("""(float[N] x, int64 count) => (float[N] last, int64[M,1] places) {
        n = Neg(x)
        last, places = Loop(count, , n) <body = body (int64 i, bool go, float[N] v)
            => (bool on, float[N] next, int64[1] place) {
            on = Identity(go) next = Mul(v, n) place = ArgMax(next)
        }>
    }""")
    check(model, [["ArgMax"], ["Loop", "Neg"]], random(9), np.int64(3))


def test_the_option_keeps_to_single_nodes():
    model = parse(DETECTOR)
    assert taken(load(model, provider_options={"claim": "nodes"})) == ["NonMaxSuppression"]
    assert len(taken(load(model, provider_options={"claim": "tail"}))) == len(model.graph.node)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"claim": "node"}, "'tail' or 'nodes', not 'node'"),
        ({"clam": "nodes"}, "no option 'clam'; it has 'claim' and 'threads'"),
    ],
)
def test_a_misspelt_option_is_refused(options, message):
    with pytest.raises(Exception, match=message):
        load(parse(DETECTOR), provider_options=options)
