"""Hostile graphs and data, in a process with little memory and one second of processor time."""

import os
import resource

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(
    "WINNOW_INSTRUMENTED" in os.environ,
    reason="a sanitizer or an emulator needs more memory and time than the limits allow",
)
ADDRESS_SPACE = 400 << 20


def confined(seconds=1, address_space=ADDRESS_SPACE):
    """The system ends a program that goes past its time, which no other program's load changes."""

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (address_space, address_space))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    return {"preexec_fn": limit}


def node(op_type, inputs, output, **attributes):
    return {"op_type": op_type, "op": attributes, "inputs": inputs, "outputs": [output]}


def graph_of(*ops, constants=()):
    return {
        "inputs": [{"name": "t0"}],
        "constants": list(constants),
        "ops": list(ops),
        "outputs": [{"name": ops[-1]["outputs"][0]}],
    }


def chain(count, op_type="Neg", uses=1, **attributes):
    return [node(op_type, [f"t{i}"] * uses, f"t{i + 1}", **attributes) for i in range(count)]


def with_constant(shape):
    constant = {"name": "c", "dtype": "int32", "shape": shape, "data": [1, 2, 3, 4]}
    return graph_of(node("ArgMax", ["c"], "y"), constants=[constant])


def folded(*ops, shape):
    """`ops` start from a tensor that needs no input."""
    return {
        **graph_of(node("ConstantOfShape", [], "t0", shape=shape), *ops),
        "inputs": [{"name": "x"}],
    }


MEMORY_LIMIT = "memory limit of 4294967296"
HOSTILE_GRAPHS = {
    "a rank of 9": (graph_of(node("Reshape", ["t0"], "y", shape=[1] * 8 + [8])), "rank limit of 8"),
    "a rank that grows": (graph_of(*chain(9, "OneHot", depth=1)), "rank limit of 8"),
    "a vast result": (graph_of(node("OneHot", ["t0"], "y", depth=1 << 40)), MEMORY_LIMIT),
    "a vast view": (graph_of(node("Expand", ["t0"], "y", shape=[1 << 40, 1, 1])), MEMORY_LIMIT),
    "a size that overflows": (
        graph_of(node("Tile", ["t0"], "y", repeats=[1 << 40, 1 << 40])),
        "overflows 64 bits",
    ),
    "a cycle": (graph_of(node("Neg", ["b"], "a"), node("Neg", ["a"], "b")), "cycle"),
    "a dangling reference": (graph_of(node("Neg", ["nowhere"], "y")), "'nowhere' is not defined"),
    "a short constant": (with_constant([1 << 28]), "data has length 4"),
    "a constant whose size overflows": (with_constant([1 << 62, 4]), "overflows 64 bits"),
    "one vast fold": (folded(node("ArgMax", ["t0"], "y"), shape=[1 << 40]), MEMORY_LIMIT),
    "many large folds": (
        folded(*chain(20), node("Max", [f"t{i}" for i in range(20)], "y"), shape=[1 << 26]),
        MEMORY_LIMIT,
    ),
    "folds that double": (folded(*chain(40, "Concat", 2, axis=0), shape=[1]), MEMORY_LIMIT),
    "folds that double for ever": (
        folded(*chain(5000, "Concat", 2, axis=0), shape=[1]),
        "overflows 64 bits",
    ),
    "results that double": (graph_of(*chain(40, "Concat", 2, axis=0)), MEMORY_LIMIT),
}


@pytest.mark.parametrize("name", HOSTILE_GRAPHS)
def test_a_hostile_graph_is_refused_at_once(winnow, scores, write_graph, name):
    graph, cause = HOSTILE_GRAPHS[name]
    assert cause in winnow.refuses("run", write_graph(graph), "scores.npy", **confined())


def test_too_many_nodes(winnow, write_graph):
    path = write_graph({"ops": [{"op_type": "Neg", "op": {}}] * 65_537})
    assert "node limit of 65536" in winnow.refuses("inspect", path, **confined())


@pytest.mark.parametrize(
    ("name", "limit"),
    [("vast.wnn", "1024 MiB"), ("vast.onnx", "2047 MiB"), ("vast.json", "64 MiB")],
)
def test_a_vast_file_is_not_read(winnow, name, limit):
    with open(name, "wb") as file:
        file.truncate(3 << 30)
    assert f"limit of {limit}" in winnow.refuses("inspect", name, **confined())


def test_memory_that_the_system_refuses(winnow, scores):
    message = winnow.refuses("op", "OneHot", "scores.npy", f"depth={1 << 26}", **confined())
    assert "OneHot: out of memory" in message


def test_threads_that_the_system_refuses(winnow):
    """Just above what one thread needs, there is no room for another's stack."""
    np.save("x.npy", np.arange(500_000, dtype=np.int32))
    command = ("op", "ArgMax", "x.npy", "--outputs", "indices", "--threads")
    least = next(
        size
        for size in range(8 << 20, ADDRESS_SPACE, 1 << 20)
        if winnow.call(*command, "1", **confined(address_space=size)).returncode == 0
    )
    for size in range(least, least + (24 << 20), 1 << 20):
        assert winnow(*command, "2", **confined(address_space=size)).endswith("\n499999\n")


@pytest.mark.parametrize("shape", ["chain", "fan", "wide"])
def test_50000_nodes_load_and_run_in_linear_time(winnow, scores, write_graph, shape):
    """A step that is quadratic would take several times the limit."""
    count = 50_000
    graph = graph_of(*chain(count))
    if shape != "chain":
        graph["ops"] = [node("Neg", ["t0"], f"t{i + 1}") for i in range(count)]
        names = [f"t{i + 1}" for i in range(count)]
        graph["inputs"] += [{"name": f"x{i}", "optional": True} for i in range(count)]
        graph["outputs"] = [{"name": name} for name in names]
    if shape == "wide":
        graph = graph_of(*graph["ops"], node("Concat", names, "y", axis=0))
    winnow("convert", write_graph(graph), "large.wnn")
    assert "float32" in winnow("run", "large.wnn", "scores.npy", **confined(seconds=2))


def colliding_keys(kind, count):
    numbers = np.arange(count, dtype=np.uint64)
    if kind == "one slot of the hash table":
        # Mode's keys are the complements of int64 values, and its hash multiplies by this.
        return ~(numbers * np.uint64(pow(0x9E37_79B9_7F4A_7C15, -1, 1 << 64))).view(np.int64)
    keys = numbers[::-1].astype(np.int64) << (40 if kind == "equal low bits" else 0)
    keys[0] = -(1 << 63)
    return keys


@pytest.mark.parametrize(
    "kind", ["one slot of the hash table", "equal low bits", "equal high bits"]
)
@pytest.mark.parametrize("shape", [(1, 500_000), (16, 30_000)])
def test_keys_that_collide_do_not_make_counting_quadratic(winnow, kind, shape):
    keys = colliding_keys(kind, shape[1])
    keys[-1] = keys[777]
    np.save("keys.npy", np.broadcast_to(keys, shape))
    winnow("op", "Mode", "keys.npy", "-o", "mode", **confined())
    assert np.load("mode/values.npy").tolist() == [keys[777]] * shape[0]
    winnow("op", "Unique", "keys.npy", "-o", "unique", **confined())
    assert np.array_equal(np.load("unique/values.npy"), np.unique(keys))
