"""Sessions of ONNX Runtime with and without the plugin, and who runs their nodes."""

import ctypes
import functools

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from onnx import helper

PROVIDER = "WinnowExecutionProvider"
CLAIMED = {
    *("ArgMax", "ArgMin", "TopK", "OneHot", "NonZero", "Unique", "NonMaxSuppression", "Hardmax"),
    *("Compress", "GatherElements", "GatherND", "ScatterElements", "ScatterND"),
}
IR_VERSION = 10
FATAL_MESSAGES_ONLY = 4


def parse(graph, opset=18):
    header = f'<ir_version: {IR_VERSION}, opset_import: ["": {opset}]>'
    return onnx.parser.parse_model(f"{header} model {graph}")


def one_node(op, inputs, output_count=1, opset=18, **attributes):
    """A model for inputs of these types and ranks; for a scatter, shapes. None leaves one out."""
    is_fixed = op.startswith("Scatter")
    names = ["" if x is None else f"x{number}" for number, x in enumerate(inputs)]
    outputs = [f"y{number}" for number in range(output_count)]
    declared = [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape if is_fixed else [None] * x.ndim
        )
        for name, x in zip(names, inputs, strict=True)
        if name
    ]
    graph = helper.make_graph(
        [helper.make_node(op, names, outputs, **attributes)],
        "model",
        declared,
        list(map(helper.make_empty_tensor_value_info, outputs)),
    )
    opsets = [helper.make_opsetid("", opset)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)


def load(model, plugin=True, threads=1, provider_options=None, only_winnow=False, saved=None):
    """The host neither retries a failure on its own provider nor, with `only_winnow`, uses that."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = FATAL_MESSAGES_ONLY
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    options.add_session_config_entry("session.disable_cpu_ep_fallback", str(int(only_winnow)))
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if saved:
        options.optimized_model_filepath = str(saved)
    if plugin:
        devices = [d for d in onnxruntime.get_ep_devices() if d.ep_name == PROVIDER]
        options.add_provider_for_devices(devices, provider_options or {})
    return onnxruntime.InferenceSession(
        model.SerializeToString() if isinstance(model, onnx.ModelProto) else model,
        options,
        None if plugin else ["CPUExecutionProvider"],
        enable_fallback=0,
    )


def taken(session):
    """The types of the nodes that Winnow runs, sorted."""
    parts = session.get_provider_graph_assignment_info()
    return sorted(
        node.op_type for part in parts if part.ep_name == PROVIDER for node in part.get_nodes()
    )


def load_in_winnow(model, **options):
    session = load(model, only_winnow=True, **options)
    assert taken(session) == sorted(node.op_type for node in model.graph.node)
    return session


def run(session, *inputs):
    """By way of the host's own values, since its `run` takes no bfloat16."""
    arrays = [np.asarray(x, order="C") for x in inputs if x is not None]
    values = {
        declared.name: onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(
            x, helper.np_dtype_to_tensor_dtype(x.dtype)
        )
        for declared, x in zip(session.get_inputs(), arrays, strict=True)
    }
    return [as_array(value) for value in session.run_with_ort_values(None, values)]


def as_array(value):
    dtype = helper.tensor_dtype_to_np_dtype(value.element_type())
    array = np.empty(value.shape(), dtype)
    if array.size:
        ctypes.memmove(array.ctypes.data, value.data_ptr(), array.nbytes)
    return array


def run_in_winnow(op, inputs, output_count=1, opset=18, **attributes):
    return run(load_in_winnow(one_node(op, inputs, output_count, opset, **attributes)), *inputs)


def assert_equal(found, expected):
    for a, b in zip(found, expected, strict=True):
        assert (a.dtype, a.shape) == (b.dtype, b.shape)
        assert a.tobytes() == b.tobytes(), f"{a} is not {b}"


@functools.cache
def newest_opset():
    """Of those that both the host and the onnx package know."""
    for opset in range(onnx.defs.onnx_opset_version(), 18, -1):
        try:
            load(one_node("NonZero", [np.zeros(1, np.float32)], opset=opset), plugin=False)
        except Exception as error:
            if "opset" not in str(error).lower():
                raise
        else:
            return opset
    return 18
