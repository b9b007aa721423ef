"""Fixtures for the package's tests. Graph files are made by the program named by WINNOW_CLI."""

import contextlib
import json
import os
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import winnow

ROOT = Path(__file__).parents[2]
TYPES = [np.dtype(ml_dtypes.bfloat16), *map(np.dtype, "dfebhilBHIL?")]


@pytest.fixture(params=TYPES, ids=str)
def dtype(request):
    return request.param


@pytest.fixture
def scores():
    return np.array([[0.5, 2.25, -1, 7], [9, 0.25, 3, 3]], np.float32)


@pytest.fixture
def flatten():
    """A session that gives back the elements of its input, in row-major order."""
    return winnow.Session.for_op("Reshape", shape=[-1])


@pytest.fixture
def refused():
    @contextlib.contextmanager
    def expect(status, pattern):
        with pytest.raises(winnow.Error, match=pattern) as caught:
            yield
        assert caught.value.status == status

    return expect


@pytest.fixture(scope="session")
def plugins(tmp_path_factory):
    """The paths of the libraries that add Echo and Positives."""
    folder = tmp_path_factory.mktemp("plugins")
    compiler = [*shlex.split(os.environ.get("CC", "cc")), "-shared", "-fPIC", f"-I{ROOT}/include"]
    sources = [ROOT / "test/cli/echo_plugin.c", ROOT / "test/python/positives_plugin.c"]
    libraries = [folder / f"{source.stem}.so" for source in sources]
    for source, library in zip(sources, libraries, strict=True):
        subprocess.run([*compiler, source, "-o", library], check=True)
    return libraries


@pytest.fixture
def write_graph(tmp_path):
    if "WINNOW_CLI" not in os.environ:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("WINNOW_CLI does not name the program that makes graph files")

    def write(graph):
        source, converted = tmp_path / "graph.json", tmp_path / "my gräph.wnn"
        source.write_text(json.dumps(graph))
        subprocess.run([os.environ["WINNOW_CLI"], "convert", source, converted], check=True)
        return converted

    return write


@pytest.fixture
def graph_file(write_graph):
    """TopK, then UnravelIndex on its indices."""
    graph = {
        "inputs": [
            {"name": "x", "dtype": "float32", "shape": [-1, 4]},
            {"name": "count", "dtype": "int32", "optional": True},
        ],
        "ops": [
            {"op_type": "TopK", "op": {"k": 2}, "inputs": ["x", "count"], "outputs": ["best", "i"]},
            {"op_type": "UnravelIndex", "op": {"dims": [2, 2]}, "inputs": ["i"], "outputs": ["at"]},
        ],
        "outputs": [{"name": "best"}, {"name": "at"}],
    }
    return write_graph(graph)


@pytest.fixture
def run_script():
    """Runs code in an interpreter of its own, which must exit cleanly, and gives its output."""

    def run(code):
        command = [sys.executable, "-W", "ignore", "-c", textwrap.dedent(code)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.strip()

    return run
