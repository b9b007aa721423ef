"""ONNX's own node cases, from the installed package, for every operator that Winnow has."""

import collections
import re
import warnings

import numpy as np
import onnx
import pytest
from models import save
from onnx import TensorProto
from onnx.backend.test.case.node import collect_testcases
from onnx.reference import ReferenceEvaluator

import winnow

NEWEST_OPSET = 29
FAMILY = {
    *("ArgMax", "ArgMin", "TopK", "OneHot", "NonZero", "Unique", "NonMaxSuppression", "Hardmax"),
    *(
        "Gather",
        "GatherElements",
        "GatherND",
        "Scatter",
        "ScatterElements",
        "ScatterND",
        "Compress",
    ),
}
TYPE_RULES = {
    "strings": "STRING",
    "floats of 8 bits or fewer": r"FLOAT[468]E.*",
    "integers of 4 bits or fewer": r"U?INT[24]",
}


def load_cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return collect_testcases(None)


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


def form_left_out(node):
    given = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
    if node.op_type == "Resize" and (given.get("mode") == b"cubic" or given.get("antialias")):
        return "cubic and antialiased resizes"
    if node.op_type == "MaxPool" and len(given["kernel_shape"]) != 2:
        return "pools that are not 2-D"
    if node.op_type == "Conv" and set(given.get("kernel_shape", [])) != {1}:
        return "convolutions that are not 1 x 1"
    return None


def exclusion(model):
    graph = model.graph
    values = [*graph.input, *graph.output]
    if not all(value.type.HasField("tensor_type") for value in values):
        return "sequences and optionals"
    types = [value.type.tensor_type.elem_type for value in values]
    types += [a.i for node in graph.node for a in node.attribute if a.name == "to"]
    for rule, pattern in TYPE_RULES.items():
        if any(re.fullmatch(pattern, TensorProto.DataType.Name(number)) for number in types):
            return rule
    opset = next(entry.version for entry in model.opset_import if entry.domain == "")
    if opset > NEWEST_OPSET:
        return "opsets outside the range"
    return next(filter(None, map(form_left_out, nodes_of(graph))), None)


def kind_of(model):
    if len(model.graph.node) > 1:
        return "other operators, expanded into ours"
    return "family" if model.graph.node[0].op_type in FAMILY else "glue"


def as_array(value):
    return (
        onnx.numpy_helper.to_array(value) if isinstance(value, TensorProto) else np.asarray(value)
    )


ALL_CASES = load_cases()
OPERATORS = {*winnow.operators(), "Scatter", "Upsample", "Conv", "Gemm", "LpNormalization"}
CASES = [
    case
    for case in ALL_CASES
    if all(node.op_type in OPERATORS and node.domain == "" for node in nodes_of(case.model.graph))
]
# These spell LogSoftmax as Log(ReduceSum(Exp)), and then expect digits that the sum rounds away.
UNREACHABLE = [case for case in CASES if re.search("small_log_probability.*_expanded", case.name)]
CASES = [case for case in CASES if not any(case is other for other in UNREACHABLE)]
INCLUDED = [case for case in CASES if not exclusion(case.model)]
EXCLUDED = [case for case in CASES if exclusion(case.model)]


@pytest.mark.parametrize("case", INCLUDED, ids=lambda case: case.name)
def test_case_passes(case):
    session = winnow.Session.load(save(case.model))
    for inputs, outputs in case.data_sets:
        results = session.run(*map(as_array, inputs))
        for found, expected in zip(results, map(as_array, outputs), strict=True):
            assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
            if found.dtype.kind in "iub":
                np.testing.assert_array_equal(found, expected)
            else:
                # ONNX's own runner allows bfloat16 two units in the last place.
                tolerance = 2**-6 if found.dtype.name == "bfloat16" else case.rtol
                # An expansion rounds after each node, unlike the operator that made its answer.
                if found.dtype == np.float16 and len(case.model.graph.node) > 1:
                    tolerance = max(tolerance, 2**-9)
                np.testing.assert_allclose(
                    found.astype(float), expected.astype(float), tolerance, case.atol
                )


def test_each_case_left_out_is_refused(record_property):
    for case in EXCLUDED:
        with pytest.raises(winnow.Error, match="not supported") as caught:
            winnow.Session.load(save(case.model))
        assert caught.value.status == "unsupported", case.name
    for rule, count in collections.Counter(exclusion(case.model) for case in EXCLUDED).items():
        record_property(f"Cases left out, {rule}", count)


def test_unreachable_cases_get_the_answer_of_onnxs_own_evaluator(record_property):
    for case in UNREACHABLE:
        (x,), (expected,) = case.data_sets[0]
        (reference,) = ReferenceEvaluator(case.model).run(None, {"x": x})
        assert not np.allclose(reference, expected, case.rtol, case.atol), case.name
        (found,) = winnow.Session.load(save(case.model)).run(x)
        np.testing.assert_allclose(found, reference, case.rtol, case.atol, strict=True)
    record_property("Cases left out, expansions that ONNX's own evaluator fails", len(UNREACHABLE))


def test_no_operator_is_missing(record_property):
    counts = collections.Counter(kind_of(case.model) for case in INCLUDED)
    for kind, count in counts.items():
        record_property(f"Cases of onnx {onnx.__version__} run, {kind}", count)
    assert FAMILY <= OPERATORS
    assert counts["family"] >= 81
    assert counts["glue"] >= 320
