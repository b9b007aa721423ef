"""--no-optimize and convert --optimize."""

import json
from pathlib import Path

import pytest


def op(kind, inputs, outputs):
    return {"op_type": kind, "op": {}, "inputs": inputs, "outputs": outputs}


@pytest.fixture
def wasteful(scores, write_graph):
    """A graph with a repeated node, one of constants alone, and one that nothing needs."""
    graph = {
        "inputs": [{"name": "x", "dtype": "float32", "shape": [-1, 4]}],
        "constants": [{"name": "one", "dtype": "int64", "integers": [1]}],
        "ops": [
            op("Mode", ["x"], ["unused"]),
            op("Neg", ["one"], ["offset"]),
            op("ArgMax", ["x"], ["first"]),
            op("ArgMax", ["x"], ["second"]),
            op("Add", ["first", "second"], ["twice"]),
            op("Add", ["twice", "offset"], ["y"]),
        ],
        "outputs": [{"name": "y"}],
    }
    return write_graph(graph)


def test_no_optimize_keeps_the_nodes_and_the_answer(winnow, wasteful):
    answer = winnow("run", wasteful, "scores.npy")
    assert winnow("run", wasteful, "scores.npy", "--no-optimize") == answer
    assert "5 run, 0 folded" in winnow("inspect", wasteful, "--no-optimize")
    for command in (["inspect", wasteful], ["bench", wasteful, "scores.npy", "--runs", "1"]):
        assert winnow(*command).count("ArgMax") == 1
        assert winnow(*command, "--no-optimize").count("ArgMax") == 2


@pytest.mark.parametrize("source", ["in.json", "in.wnn"])
@pytest.mark.parametrize("destination", ["out.json", "out.wnn"])
def test_convert_writes_the_rewritten_graph(winnow, wasteful, source, destination):
    winnow("convert", wasteful, source)
    winnow("convert", source, destination, "--optimize")
    winnow("convert", destination, "seen.json")
    kinds = [node["op_type"] for node in json.loads(Path("seen.json").read_text())["ops"]]
    assert (kinds.count("ArgMax"), kinds.count("Mode")) == (1, 0)
    answer = winnow("run", wasteful, "scores.npy")
    assert winnow("run", destination, "scores.npy", "--no-optimize") == answer
