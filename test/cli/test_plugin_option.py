"""--plugin, with an operator that the program has never heard of."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).resolve().parent
PLUGIN = ["--plugin", "echo.so"]


@pytest.fixture(scope="session")
def built_plugin(tmp_path_factory):
    compiler = shlex.split(os.environ.get("CC", "cc"))
    if not shutil.which(compiler[0]):
        pytest.skip("needs a C compiler")
    library = tmp_path_factory.mktemp("plugin") / "echo.so"
    flags = ["-std=c99", "-shared", "-fPIC", "-I", HERE.parents[1] / "include"]
    subprocess.run([*compiler, *flags, HERE / "echo_plugin.c", "-o", library], check=True)
    return library


@pytest.fixture(autouse=True)
def plugin(built_plugin, scores):
    shutil.copy(built_plugin, "echo.so")


def test_ops(winnow):
    assert "Echo" not in winnow("ops")
    assert "Lists its arguments." in winnow("ops", *PLUGIN)
    text = " ".join(winnow("ops", *PLUGIN, "Echo").split())
    assert "parts repeatable any type" in text
    assert "scale number (default 0.25)" in text


def test_op_takes_every_kind_of_attribute(winnow):
    settings = ["scale=1e-44", "flag=True", "label=a=b", "weights=1.5,-inf", "table=scores.npy"]
    winnow("op", "Echo", *PLUGIN, *["scores.npy"] * 3, *settings, "-o", ".")
    assert np.load("echo.npy").tolist() == [3, 1e-44, 1, 3, -np.inf, 0.5]
    assert "'1,5' is not a number" in winnow.refuses("op", "Echo", *PLUGIN, "scale=1,5")


def test_custom_node(winnow, write_graph):
    attributes = [
        {"name": "scale", "real": 1e-44},
        {"name": "flag", "boolean": False},
        {"name": "label", "text": ""},
        {"name": "table", "tensor": {"dtype": "float32", "reals": [2.5]}},
    ]
    custom = {"type": "Echo", "attributes": attributes}
    graph = {
        "inputs": [{"name": "x"}],
        "ops": [{"op_type": "Custom", "op": custom, "inputs": ["x", "x"], "outputs": ["y"]}],
        "outputs": [{"name": "y"}],
    }
    winnow("convert", write_graph(graph), "graph.wnn", *PLUGIN)
    winnow("convert", "graph.wnn", "again.json", *PLUGIN)
    assert json.loads(Path("again.json").read_text()) == graph
    node = 'Echo  x, x -> y  scale=1e-44 flag=false label="" table=(float32 [] = [2.5])'
    assert node in winnow("inspect", "graph.wnn", *PLUGIN)
    assert "Echo" in winnow.refuses("run", "graph.wnn", "scores.npy")
    winnow("run", "graph.wnn", *PLUGIN, "scores.npy", "-o", ".")
    assert np.load("y.npy").tolist() == [2, 1e-44, 0, 0, -1, 2.5]


def test_each_plugin_is_loaded(winnow):
    assert "missing.so" in winnow.refuses("ops", *PLUGIN, "--plugin", "missing.so")
    assert "Echo" in winnow.refuses("ops", *PLUGIN, *PLUGIN)
