"""Shapes for inspect, and subgraphs in JSON."""

import json
from pathlib import Path

import numpy as np
import pytest


def text_of(winnow, *arguments):
    return " ".join(winnow("inspect", *arguments).split())


@pytest.mark.parametrize("word", ["x=7x4", "7,4", "x=float32:[7, 4]"])
def test_inspect_takes_shapes(winnow, tail, word):
    text = text_of(winnow, "graph.json", word)
    assert "output best: float32 [7, 2] output at: int64 [2, 7, 2]" in text
    assert text.endswith("bytes between nodes")


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("y=1x4", "no input 'y'; inputs: x, count"),
        ("x=big", "a shape such as"),
        ("x=real:1x4", "'real' is not a type"),
        ("x=1x5", "'x'"),
        ("x=-1x4", "'x'"),
    ],
)
def test_inspect_refuses_a_bad_shape(winnow, tail, word, cause):
    assert cause in winnow.refuses("inspect", "graph.json", word)


def nested(depth):
    """Negates x if c, through that many Ifs."""
    graph = {"inputs": [{"name": "c"}, {"name": "x"}], "outputs": [{"name": "y"}]}
    if depth == 0:
        return graph | {"ops": [{"op_type": "Neg", "op": {}, "inputs": ["x"], "outputs": ["y"]}]}
    branches = {"then_branch": 0, "else_branch": 1}
    return graph | {
        "ops": [{"op_type": "If", "op": branches, "inputs": ["c", "c", "x"], "outputs": ["y"]}],
        "subgraphs": [nested(depth - 1), graph | {"outputs": [{"name": "x"}]}],
    }


@pytest.mark.parametrize("depth", [1, 8])
def test_subgraphs_pass_through_json(winnow, write_graph, depth):
    winnow("convert", write_graph(nested(depth)), "graph.wnn")
    winnow("convert", "graph.wnn", "again.json")
    assert json.loads(Path("again.json").read_text()) == nested(depth) | {"format_version": 2}
    np.save("x.npy", [3])
    for condition, expected in [(True, "[-3]"), (False, "[3]")]:
        np.save("c.npy", condition)
        assert expected in winnow("run", "again.json", "c.npy", "x.npy")


def test_inspect_shows_subgraphs(winnow, write_graph):
    text = text_of(winnow, write_graph(nested(2)))
    assert text.startswith("Format version 2")
    assert "Subgraph 0.0 inputs: c, x outputs: y Subgraph 0.0, nodes Neg x -> y" in text


def test_endless_nesting_is_refused(winnow):
    Path("deep.json").write_text('{"subgraphs": [' * 100_000)
    assert "depth" in winnow.refuses("inspect", "deep.json")
