"""Fixtures that run the program named by WINNOW_CLI, in a folder of each test's own."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


class Program:
    def __init__(self, path):
        self.path = path

    def call(self, *arguments, **options):
        options.setdefault("stdout", subprocess.PIPE)
        return subprocess.run(
            [self.path, *arguments], stderr=subprocess.PIPE, timeout=120, check=False, **options
        )

    def __call__(self, *arguments, **options):
        """The output of a command that must succeed."""
        result = self.call(*arguments, **options)
        assert (result.returncode, result.stderr) == (0, b"")
        return result.stdout.decode()

    def refuses(self, *arguments, code=1, **options):
        """The one-line message of a command that must fail."""
        result = self.call(*arguments, **options)
        message = result.stderr.decode()
        assert result.returncode == code, message
        assert not result.stdout
        assert message.startswith("winnow: ")
        assert message.endswith("\n")
        assert message[:-1].isprintable()
        return message


@pytest.fixture(scope="session")
def program():
    if "WINNOW_CLI" not in os.environ:
        pytest.fail("set WINNOW_CLI to the program to test, such as build/release/bin/winnow")
    return Program(Path(os.environ["WINNOW_CLI"]).resolve())


@pytest.fixture
def winnow(program, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return program


@pytest.fixture
def scores(winnow):
    """An array, saved as scores.npy."""
    array = np.array([[0.5, 2.25, -1, 7], [9, 0.1, 3, 3]], np.float32)
    np.save("scores.npy", array)
    return array


@pytest.fixture
def write_graph(winnow):
    def write(graph, path="graph.json"):
        Path(path).write_text(json.dumps(graph, indent=1, ensure_ascii=False), encoding="utf-8")
        return path

    return write


@pytest.fixture
def tail(scores, write_graph):
    """A graph of two nodes that takes scores.npy, saved as graph.json."""
    graph = {
        "inputs": [
            {"name": "x", "dtype": "float32", "shape": [-1, 4], "dimension_names": ["batch", ""]},
            {"name": "count", "dtype": "int64", "optional": True},
        ],
        "constants": [{"name": "grid", "dtype": "int64", "shape": [2], "integers": [2, 2]}],
        "ops": [
            {
                "name": "pick",
                "op_type": "TopK",
                "op": {"k": 2, "nan": "ignore"},
                "inputs": ["x", "count"],
                "outputs": ["best", "places"],
            },
            {"op_type": "UnravelIndex", "op": {}, "inputs": ["places", "grid"], "outputs": ["at"]},
        ],
        "outputs": [{"name": "best"}, {"name": "at"}],
    }
    write_graph(graph)
    return graph


@pytest.fixture
def through(winnow):
    """Passes a .npy file through the program unchanged, and gives what NumPy reads back."""

    def copy(path, shape):
        winnow("op", "Reshape", path, f"shape={list(shape)}", "allowzero=true", "-o", "copy")
        (written,) = Path("copy").iterdir()
        return np.load(written)

    return copy
