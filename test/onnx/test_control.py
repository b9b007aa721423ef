"""If, Loop and local functions."""

import numpy as np
import onnx.parser
import pytest
from models import assert_same, parse, random, run_onnxruntime, run_winnow, save

import winnow

# Each makes y of x, whose shape is [n, 4].
SUBGRAPHS = {
    "branches that read different tensors": """
        t = Neg(x) size = Size(x) c = Greater(size, zero)
        y = If(c) <then_branch = a () => (float[?, ?] p) { p = ReduceMax(t, one) },
                   else_branch = b () => (float[?, ?] q) { q = Identity(x) }>""",
    "nested branches": """
        size = Size(x) c = Greater(size, zero)
        y = If(c) <then_branch = a () => (float[?, ?] p) {
                       t = Abs(x) d = Greater(size, four)
                       p = If(d) <then_branch = e () => (float[?, ?] r) { r = ReduceSum(t, one) },
                                  else_branch = f () => (float[?, ?] s) { s = Sub(t, x) }> },
                   else_branch = b () => (float[?, ?] q) { q = Neg(x) }>""",
    "a carried tensor that outgrows its declaration": """
        shape = Shape(x) n = Gather(shape, zero) start = Constant<value=float[0] {}>()
        y = Loop(n, yes, start) <body = b (int64 i, bool c, float[0] old)
                                   => (bool d, float[?] new) {
            row = Gather(x, i) new = Concat<axis=0>(old, row) d = Identity(c) }>""",
    "stacked rows": """
        shape = Shape(x) n = Gather(shape, zero)
        y = Loop(n, yes) <body = b (int64 i, bool c) => (bool d, float[4] row) {
            row = Gather(x, i) d = Identity(c) }>""",
    "a condition, and a number that is a list": """
        y = Loop(four, yes) <body = b (int64[1] i, bool c) => (bool d, int64[2] pair) {
            pair = Concat<axis=0>(i, one) e = Less(i, one) d = Squeeze(e) }>""",
}


@pytest.mark.parametrize("name", SUBGRAPHS)
def test_subgraphs_agree_with_onnx_runtime(name):
    constants = "<int64 zero = {0}, int64[1] one = {1}, int64 four = {4}, bool yes = {1}>"
    path = save(parse(f"(float[n, 4] x) => (y) {constants} {{ {SUBGRAPHS[name]} }}"))
    for rows in (3, 1, 0):
        inputs = {"x": random(rows, 4)}
        assert_same(run_winnow(path, inputs), run_onnxruntime(path, inputs))


def test_a_branch_may_give_an_outer_tensor_twice():
    graph = """(float[2] x, bool c) => (y, z) {
        y, z = If(c) <then_branch = a () => (x, x) {},
                      else_branch = b () => (q, x) { q = Neg(x) }> }"""
    x = random(2)
    for c, y in ((True, x), (False, -x)):
        assert_same(run_winnow(save(parse(graph)), {"x": x, "c": np.array(c)}), {"y": y, "z": x})


def test_what_stops_a_subgraph_is_named():
    def nested(depth, inner):
        if depth == 0:
            return f"y0 = {inner}(x)"
        return f"""y{depth} = If(c) <then_branch = a () => (y{depth - 1}) {{
            {nested(depth - 1, inner)} }}, else_branch = b () => (x) {{}}>"""

    def load(depth, inner):
        graph = f"(float x, bool c) => (y{depth}) {{ {nested(depth, inner)} }}"
        return winnow.Session.load(save(parse(graph)))

    assert load(8, "Neg").run(np.float32(2), np.array(True))[0] == -2
    with pytest.raises(winnow.Error, match="nest deeper than 8"):
        load(9, "Neg")
    with pytest.raises(winnow.Error, match="it holds Det: no such operator"):
        load(1, "Det")


def with_functions(nodes, *functions):
    opsets = 'opset_import: ["": 18, "my": 1]'
    text = f"<ir_version: 10, {opsets}> g (float[n, 4] x) => (y) {{ {nodes} }}"
    return onnx.parser.parse_model(
        text + "".join(f'<domain: "my", {opsets}> {function}' for function in functions)
    )


def test_functions_with_attributes_defaults_and_inputs_left_out():
    model = with_functions(
        "t = my.Outer<slope=0.5>(x) u = my.Leak(t) y = Add(t, u)",
        "Leak <by: float = 0.25> (x, top) => (y) { t = LeakyRelu<alpha: float = @by>(x) "
        "y = Clip(t, , top) }",
        """Outer <slope> (a) => (b) { t = Constant<value_float=0.1>() c = Cast<to=9>(t)
            b = If(c) <then_branch = p () => (float[?, 4] u) {
                           u = my.Leak<by: float = @slope>(a, t) },
                       else_branch = q () => (float[?, 4] v) { v = Neg(a) }> }""",
    )
    x = random(3, 4)
    t = np.minimum(np.where(x > 0, x, x / 2), 0.1)
    assert_same(run_winnow(save(model), {"x": x}), {"y": t + np.where(t > 0, t, t / 4)})


def test_overloads_are_told_apart():
    model = with_functions(
        "t = my.F(x) y = my.F(t)", "F (a) => (b) { b = Abs(a) }", "F (a) => (b) { b = Neg(a) }"
    )
    model.functions[1].overload = model.graph.node[1].overload = "second"
    assert_same(run_winnow(save(model), {"x": random(3, 4)}), {"y": -abs(random(3, 4))})


def test_functions_without_an_end_are_refused():
    with pytest.raises(winnow.Error, match="call themselves"):
        winnow.Session.load(save(with_functions("y = my.F(x)", "F (a) => (b) { b = my.F(a) }")))
    doubling = [f"F{i} (a) => (b) {{ t = my.F{i + 1}(a) b = my.F{i + 1}(t) }}" for i in range(40)]
    with pytest.raises(winnow.Error, match="once inlined, exceed the limit"):
        winnow.Session.load(save(with_functions("y = my.F0(x)", *doubling)))
