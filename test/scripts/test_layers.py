"""The check of includes and folder sizes that `tools/dev lint` runs."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "tools/scripts/check_layers.py"
FOLDERS = (
    *("api", "runtime", "optimize", "graph", "ops", "base", "parallel", "adapters/onnx"),
    *("kernels/simd", "kernels/keys", "kernels/sort", "kernels/mode"),
)


@pytest.fixture
def source(tmp_path):
    root = tmp_path / "source"
    for folder in FOLDERS:
        (root / folder).mkdir(parents=True)
        (root / folder / "a.hpp").touch()
    families = ("simd", "keys simd", "sort keys mode", "mode keys")
    (root / "kernels/CMakeLists.txt").write_text(
        "".join(f"winnow_kernels({family})\n" for family in families)
    )
    return root


def complaints(source):
    result = subprocess.run(
        [sys.executable, SCRIPT, source], capture_output=True, text=True, check=False
    )
    assert result.returncode == (1 if result.stderr else 0)
    return result.stderr


@pytest.mark.parametrize(
    ("folder", "header", "complaint"),
    [
        ("runtime", '"optimize/a.hpp"', ""),
        ("optimize", '"graph/a.hpp"', ""),
        ("kernels/sort", '"kernels/simd/a.hpp"', ""),
        ("kernels/sort", "<hwy/highway.h>", ""),
        ("parallel", "<oneapi/tbb/task_arena.h>", ""),
        ("adapters/onnx", '"winnow/winnow.hpp"', ""),
        ("adapters/onnx", '"a.hpp"', ""),
        ("optimize", '"runtime/a.hpp"', "runtime/ is not below optimize/"),
        ("graph", "<optimize/a.hpp>", "optimize/ is not below graph/"),
        ("base", '"../api/a.hpp"', "api/ is not below base/"),
        ("kernels/keys", '"winnow_generated.h"', "core/ is not below kernels/"),
        ("api", '"adapters/onnx/a.hpp"', "adapters/ is not below api/"),
        ("kernels/keys", '"kernels/sort/a.hpp"', "doesn't let keys use sort"),
        ("kernels/sort", '"kernels/mode/a.hpp"', "doesn't let sort use mode"),
        ("ops", "<hwy/highway.h>", "only kernels/"),
        ("kernels/sort", "<tbb/parallel_for.h>", "only parallel/"),
        ("adapters/onnx", '"base/a.hpp"', "only the public headers"),
    ],
)
def test_include(source, folder, header, complaint):
    (source / folder / "b.cpp").write_text(f"// A file.\n#include {header}\n")
    message = complaints(source)
    if complaint:
        assert message.startswith(f"source/{folder}/b.cpp:2: ")
        assert complaint in message
    else:
        assert message == ""


@pytest.mark.parametrize(("folder", "complaint"), [("misc", "layer"), ("kernels/misc", "family")])
def test_unlisted_folder(source, folder, complaint):
    (source / folder).mkdir()
    (source / folder / "a.cpp").touch()
    assert f"in no {complaint}" in complaints(source)


def test_crowded_folder(source):
    for number in range(29):
        (source / f"ops/{number}.cpp").touch()
    assert complaints(source) == ""
    (source / "ops/last.cpp").touch()
    assert "source/ops: 31 files" in complaints(source)
