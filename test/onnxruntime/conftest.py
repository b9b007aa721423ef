"""The tests of the ONNX Runtime plugin. Without the plugin, each is skipped, or in CI fails."""

import sys
from pathlib import Path

import pytest

import winnow

sys.path.insert(0, str(Path(__file__).parents[2] / "tools" / "bench"))


@pytest.fixture(scope="session")
def plugin_path():
    try:
        return winnow.onnxruntime_plugin_path()
    except winnow.Error as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def plugin(plugin_path):
    import onnxruntime

    onnxruntime.register_execution_provider_library("Winnow", plugin_path)
