"""ONNX's own conformance cases, from the installed package, for each operator that is claimed."""

import importlib

import numpy as np
import onnx
import pytest
from hosting import CLAIMED, IR_VERSION, assert_equal, load_in_winnow, newest_opset, run
from onnx.backend.test.case import node as node_cases

pytestmark = pytest.mark.usefixtures("plugin")


def load_cases():
    """Importing an operator's module makes its cases. The package's loader would import all."""
    for op in CLAIMED:
        importlib.import_module(f"{node_cases.__name__}.{op.lower()}")
    return [
        case
        for case in node_cases._NodeTestCases
        if all(node.op_type in CLAIMED for node in case.model.graph.node)
        and all(
            x.type.tensor_type.elem_type != onnx.TensorProto.STRING for x in case.model.graph.input
        )
    ]


CASES = sorted(load_cases(), key=lambda case: case.name)


def as_array(value):
    is_stored = isinstance(value, onnx.TensorProto)
    return onnx.numpy_helper.to_array(value) if is_stored else np.asarray(value)


def within_the_hosts_opsets(model):
    """An older host refuses a newer model whole, though the node may mean what it did."""
    (opset,) = model.opset_import
    opset.version = min(opset.version, newest_opset())
    model.ir_version = IR_VERSION
    try:
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except onnx.shape_inference.InferenceError as error:
        pytest.skip(f"the host's newest opset, {opset.version}, lacks this: {error}")
    return model


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case_passes(case):
    session = load_in_winnow(within_the_hosts_opsets(case.model))
    for inputs, outputs in case.data_sets:
        assert_equal(run(session, *map(as_array, inputs)), list(map(as_array, outputs)))


def test_every_operator_has_cases():
    assert {case.model.graph.node[0].op_type for case in CASES} == CLAIMED
    assert len(CASES) >= 80
