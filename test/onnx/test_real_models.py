"""The models of `tools/dev export-models`, cut by --from auto. `tools/dev test-models` runs it."""

import numpy as np
import onnx
import pytest
from models import run_onnxruntime, run_winnow
from winnow_bench import real_models

LAYERS = {"Conv", "ConvTranspose", "Gemm", "MatMul", "BatchNormalization", "RoiAlign"}
SELECTIONS = {"TopK", "ArgMax", "NonZero", "NonMaxSuppression", "If", "Loop"}


def reads(node):
    """Its inputs, and what its subgraphs read."""
    inner = (x for a in node.attribute for child in a.g.node for x in reads(child))
    return {*node.input, *inner}


def after_the_last_layers(graph):
    """The nodes that feed no layer. Those that select a second stage's proposals do feed one."""
    needed, after = set(), []
    for node in reversed(graph.node):
        if node.op_type in LAYERS or needed.intersection(node.output):
            needed |= reads(node) - {""}
        else:
            after.append(node)
    return after


def is_decoding(node):
    return node.op_type in SELECTIONS | {"Softmax", "Exp", "Resize"}


def scored_rows(boxes):
    """This model pads with boxes of score 0, and scores near 1 are ordered by their rounding."""
    rows = boxes[boxes[..., 4] > 0]
    return rows[np.argsort(rows[:, 0])]


@pytest.mark.parametrize("name", real_models.NAMES)
def test_head_and_tail_make_the_model(program, name):
    model, inputs = real_models.path_of(name), real_models.inputs_of(name)
    program("convert", model, "tail.wnn", "--from", "auto", "--head", "head.onnx")
    head = onnx.load("head.onnx")
    onnx.checker.check_model(head)
    assert [node.name for node in head.graph.node if "/dfl/" in node.name] == []
    assert [node.name for node in after_the_last_layers(head.graph) if is_decoding(node)] == []

    middle = run_onnxruntime("head.onnx", inputs)
    found = middle | run_winnow("tail.wnn", inputs | middle)
    for output, expected in run_onnxruntime(model, inputs).items():
        assert np.count_nonzero(expected) > 0, output
        if name == "yolo11n-obb":
            found[output], expected = scored_rows(found[output]), scored_rows(expected)
        # Coordinates are differences of numbers up to 640, where a float's step is 6e-5.
        np.testing.assert_allclose(found[output], expected, 1e-4, 1e-3, err_msg=output, strict=True)
