"""The library as a file, and the manual's programs, each in a process of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import onnx
import onnxruntime
import pytest
from hosting import parse

HERE = Path(__file__).parent
MANUAL = (HERE.parents[1] / "docs/onnxruntime.md").read_text(encoding="utf-8")
RELOADING = """
import numpy as np, onnxruntime, winnow
from hosting import load_in_winnow, one_node, run
x = np.arange(400_000, dtype=np.float32)
for _ in range(4):
    onnxruntime.register_execution_provider_library("any name", winnow.onnxruntime_plugin_path())
    assert run(load_in_winnow(one_node("ArgMax", [x]), threads=2), x)[0] == x.size - 1
    onnxruntime.unregister_execution_provider_library("any name")
    assert not any("Winnow" in device.ep_name for device in onnxruntime.get_ep_devices())
"""


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def block_of(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


@pytest.fixture
def folder(tmp_path):
    model = parse("(float[N] x) => (int64[1] y) {y = ArgMax(x)}")
    onnx.save(model, tmp_path / "model.onnx")
    return tmp_path


def test_it_exports_two_functions_and_needs_no_host(plugin_path):
    symbols = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", plugin_path)
    assert symbols.split() == ["CreateEpFactories", "ReleaseEpFactory"]
    assert "libonnx" not in output_of("ldd", plugin_path)


def test_it_can_be_unloaded_and_loaded_again(plugin_path):
    output_of(sys.executable, "-c", RELOADING, cwd=HERE)


def test_the_manuals_python(plugin_path, folder):
    program = block_of("python") + "print(session.get_providers()[0])"
    assert output_of(sys.executable, "-c", program, cwd=folder) == "WinnowExecutionProvider\n"


def test_the_manuals_c(plugin_path, folder):
    headers = Path(os.environ.get("WINNOW_ONNXRUNTIME_HEADERS", ""))
    if not (headers / "onnxruntime_c_api.h").exists():
        pytest.skip("set WINNOW_ONNXRUNTIME_HEADERS to the folder of ONNX Runtime's headers")
    (library,) = Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so.*")
    (folder / "libonnxruntime.so.1").symlink_to(library)
    (folder / "use_winnow.c").write_text(block_of("c"))
    flags = ["-Wall", "-Werror", "-isystem", headers, "-I", folder, f"-Wl,-rpath,{folder}"]
    output_of("cc", HERE / "host.c", library, *flags, "-o", folder / "host")
    assert output_of(folder / "host", plugin_path, cwd=folder) == "2\n"
