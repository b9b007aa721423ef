"""ONNX Runtime with Winnow's plugin, and otherwise set up as the peer is."""

import functools

import onnxruntime

import winnow

from ..operations import Problem
from . import onnxruntime_peer
from .spelling import MissingOperatorError, Prepared, Spellings, from_python

PROVIDER = "WinnowExecutionProvider"

version = onnxruntime_peer.version


@functools.cache
def devices() -> list[object]:
    try:
        onnxruntime.register_execution_provider_library("Winnow", winnow.onnxruntime_plugin_path())
    except winnow.Error as error:
        raise MissingOperatorError("this build has no plugin") from error
    return [device for device in onnxruntime.get_ep_devices() if device.ep_name == PROVIDER]


def spellings(problem: Problem, threads: int) -> Spellings:
    def prepare() -> Prepared:
        assert problem.model
        options = onnxruntime_peer.session_options(threads)
        options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
        options.add_provider_for_devices(devices(), {})
        session = onnxruntime.InferenceSession(problem.model, options, enable_fallback=0)
        if all(part.ep_name != PROVIDER for part in session.get_provider_graph_assignment_info()):
            raise RuntimeError("the plugin took no node")
        return from_python(problem, *onnxruntime_peer.bind(problem, session))

    return {"the model": prepare}
