"""A small tail of each kind that real models end in, on a busy frame and on an empty one."""

import numpy as np
import pytest
from models import assert_same, parse, random, run_onnxruntime, run_winnow, save

CONSTANTS = """<float zero = {0}, float half = {0.5}, float two = {2}, int64[1] few = {3},
    int64[4] size = {1, 4, 9, 11}, int64[4] small = {1, 4, 5, 7}, int64[3] rows = {1, -1, 4},
    int64[3] one_class = {1, 1, -1}, int64[2] matrix = {4, -1}, int64 none = {0},
    uint8 offset = {128}, float step = {0.0625}, float[1, 4, 1, 1] bins = {0, 1, 2, 3}>"""
SUPPRESS = """boxes = Reshape(x, rows) best = ReduceMax<axes=[1]>(x)
    scores = Reshape(best, one_class) kept = NonMaxSuppression(boxes, scores, few, half, zero)"""
# The opset, and nodes that make y of x, whose shape is [1, 4, 6, 6].
TAILS = {
    "distribution of distances": (17, "p = Softmax<axis=1>(x) y = Conv(p, bins)"),
    "anchors": (12, "s = Sigmoid(x) d = Mul(s, two) y = Pow(d, two)"),
    "letterbox": (11, "r = Reciprocal(step) s = Mul(x, r) y = Round(s)"),
    "quarter shift": (13, "t = Transpose<perm=[0, 1, 3, 2]>(x) d = Sub(x, t) y = Sign(d)"),
    "old detector": (10, f"{SUPPRESS} g = Gather<axis=1>(boxes, kept) y = Clip<min=0.0>(g)"),
    "peaks": (
        13,
        """m = MaxPool<kernel_shape=[3, 3], pads=[1, 1, 1, 1]>(x) e = Equal(m, x)
        k = Cast<to=1>(e) r = Relu(x) p = Mul(r, k) y = NonZero(p)""",
    ),
    "quantised": (
        13,
        "s = Sigmoid(x) q = QuantizeLinear(s, step, offset) y = DequantizeLinear(q, step, offset)",
    ),
    **{
        f"segments, {mode}": (
            13,
            f"""r = Resize<mode="linear", coordinate_transformation_mode="{mode}">(x, , , size)
            y = ArgMax<axis=1>(r)""",
        )
        for mode in ("half_pixel", "asymmetric", "align_corners")
    },
    "mask resized twice": (
        17,
        """r = Resize<mode="linear">(x, , , size) s = Resize<mode="linear">(r, , , small)
        y = Greater(s, zero)""",
    ),
    "prototypes": (
        17,
        f"""{SUPPRESS} at = Gather<axis=1>(kept, none) all = Gather(boxes, none) c = Gather(all, at)
        p = Reshape(x, matrix) m = MatMul(c, p) y = Sigmoid(m)""",
    ),
    "suppression unless there is no box": (
        17,
        f"""above = Greater(x, zero) at = NonZero(above) shape = Shape(at)
        count = ReduceProd<keepdims=0>(shape) is_empty = Equal(count, none)
        y = If(is_empty) <then_branch = a () => (int64[?, ?] p) {{ p = Transpose(at) }},
                          else_branch = b () => (int64[?, ?] kept) {{ {SUPPRESS} }}>""",
    ),
}


@pytest.mark.parametrize("name", TAILS)
def test_tail_agrees_with_onnx_runtime(name):
    opset, nodes = TAILS[name]
    path = save(parse(f"(float[1, 4, 6, 6] x) => (y) {CONSTANTS} {{ {nodes} }}", opset))
    for x in (random(1, 4, 6, 6), -np.abs(random(1, 4, 6, 6)) - 5):
        assert_same(run_winnow(path, {"x": x}), run_onnxruntime(path, {"x": x}))
