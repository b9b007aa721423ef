"""Which single nodes Winnow takes, and that the host does with the rest what it did before."""

import collections
import importlib.util

import numpy as np
import onnx
import pytest
from hosting import CLAIMED, assert_equal, load, one_node, parse, run, taken
from winnow_bench import tails

pytestmark = pytest.mark.usefixtures("plugin")

SINGLE_NODES = {"claim": "nodes"}


def random(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def optimised_nodes(model, plugin, folder):
    load(model, plugin, provider_options=SINGLE_NODES, saved=folder / "optimised.onnx")
    return collections.Counter(n.op_type for n in onnx.load(folder / "optimised.onnx").graph.node)


def test_the_hosts_fusions_stay(tmp_path):
    model = parse("""(float[1,3,8,8] x) => (int64[1,1] y) {
        features = Conv(x, filters)
        active = Relu(features)
        flat = Flatten(active)
        product = MatMul(flat, weights)
        sums = Add(product, bias)
        logits = Relu(sums)
        y = ArgMax<axis = 1>(logits)
    }""")
    for name, shape in {"filters": (4, 3, 3, 3), "weights": (144, 10), "bias": (10,)}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(random(*shape), name))
    nodes = optimised_nodes(model, True, tmp_path)
    assert nodes == optimised_nodes(model, False, tmp_path)
    assert not {"Relu", "Add"} & set(nodes)
    session, x = load(model), random(1, 3, 8, 8)
    assert taken(session) == ["ArgMax"]
    assert_equal(run(session, x), run(load(model, plugin=False), x))


@pytest.mark.parametrize("opset", [13, 21])
@pytest.mark.parametrize(
    ("node", "indices"),
    [
        ("places = ArgMax(real)", ""),
        ("places = ArgMin(real)", ""),
        ("y, places = TopK(real, indices)", "int64[1] indices = {2}"),
        ("y = GatherElements(real, indices)", "int64[1,2] indices = {1, 0}"),
        ("y = GatherND(real, indices)", "int64[1,2] indices = {1, 0}"),
        ("y = Compress(real, indices)", "bool[2] indices = {1, 0}"),
        ("y = ScatterElements(real, indices, real)", f"int64[4,8] indices = {{{'0,' * 31} 0}}"),
        ("y = ScatterND(real, indices, real)", "int64[4,1] indices = {3, 2, 1, 0}"),
        ("y = Hardmax(real)", ""),
    ],
)
def test_the_host_still_selects_on_quantised_integers(node, indices, opset, tmp_path):
    has_values = node.startswith("y")
    model = parse(
        f"""(uint8[4,8] x) => ({"q" if has_values else "places"})
        <float scale = {{0.5}}, uint8 zero = {{3}} {indices and ", " + indices}> {{
            real = DequantizeLinear(x, scale, zero)
            {node}
            {"q = QuantizeLinear(y, scale, zero)" if has_values else ""}
        }}""",
        opset,
    )
    assert optimised_nodes(model, True, tmp_path) == optimised_nodes(model, False, tmp_path)


@pytest.mark.parametrize(
    ("data", "count", "expected"),
    [(64, 8, ["ScatterElements"]), (64, 7, []), ("N", 8, []), (64, "N", [])],
)
def test_scatters_of_few_updates_stay_with_the_host(data, count, expected):
    inputs = f"float[{data}] x, int64[{count}] places, float[{count}] updates"
    model = parse(f"({inputs}) => (float[{data}] y) {{y = ScatterElements(x, places, updates)}}")
    assert taken(load(model)) == expected


def test_gathers_still_fuse_into_a_split(tmp_path):
    model = parse("""(float[2,8] x) => (float[8] y) <int64 first = {0}, int64 second = {1}> {
        a = Gather(x, first)
        b = Gather(x, second)
        y = Mul(a, b)
    }""")
    assert "Split" in optimised_nodes(model, True, tmp_path)


def test_strings_stay_with_the_host():
    x = np.array(["b", "a", "b"], object)
    session = load(one_node("Unique", [x]))
    assert taken(session) == []
    assert session.run(None, {"x0": x})[0].tolist() == ["a", "b"]


@pytest.mark.parametrize(("rank", "expected"), [(8, ["ArgMax"]), (9, [])])
def test_high_ranks_stay_with_the_host(rank, expected):
    x = random(*[2] * rank)
    session = load(one_node("ArgMax", [x]))
    assert taken(session) == expected
    assert_equal(run(session, x), [x.argmax(0, keepdims=True)])


def test_nodes_in_branches_are_taken():
    session = load(
        parse("""(bool greatest, float[N] x) => (int64[1] y) {
        y = If(greatest) <
            then_branch = a () => (int64[1] best) {best = ArgMax(x)},
            else_branch = b () => (int64[1] best) {best = ArgMin(x)}>
    }""")
    )
    # The host's own kernels would pass over a NaN.
    x = np.float32([1, 9, np.nan, 0])
    for greatest in (True, False):
        assert run(session, np.array(greatest), x[[0, 1, 3]])[0] == (1 if greatest else 2)
        assert run(session, np.array(greatest), x)[0] == 2
    assert taken(session) == ["ArgMax", "ArgMin"]


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="exporting a tail needs PyTorch")
@pytest.mark.parametrize("name", tails.DESCRIPTIONS)
def test_tail_gives_the_same_bits(name, tmp_path):
    tail = tails.load(name)
    model = onnx.load(tail.model)
    assert optimised_nodes(model, True, tmp_path) == optimised_nodes(model, False, tmp_path)
    for threads in (1, 2):
        session = load(model, threads=threads, provider_options=SINGLE_NODES)
        assert taken(session) == sorted(n.op_type for n in model.graph.node if n.op_type in CLAIMED)
        expected = run(load(model, plugin=False, threads=threads), *tail.inputs)
        assert_equal(run(session, *tail.inputs), expected)
