"""Small ONNX models from text, and both runtimes' answers for them."""

import numpy as np
import onnx
import onnx.parser
import onnxruntime

import winnow


def parse(graph, opset=18):
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> g {graph}')
    model.graph.name = "model"
    return model


def save(model, path="model.onnx"):
    """Writes the model as it is, without touching its external data."""
    with open(path, "wb") as file:
        file.write(model.SerializeToString())
    return path


def random(*shape):
    return np.random.default_rng(len(shape)).standard_normal(shape, np.float32)


def run_onnxruntime(path, tensors):
    """Takes what it needs of `tensors`, and gives its outputs by name."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    results = session.run(None, {x.name: tensors[x.name] for x in session.get_inputs()})
    return dict(zip((y.name for y in session.get_outputs()), results, strict=True))


def run_winnow(path, tensors):
    session = winnow.Session.load(path)
    results = session.run(*(tensors[name] for name in session.input_names))
    return dict(zip(session.output_names, results, strict=True))


def assert_same(found, expected):
    """`found` may have more tensors."""
    for name, array in expected.items():
        np.testing.assert_allclose(found[name], array, 1e-5, 1e-6, err_msg=name, strict=True)
