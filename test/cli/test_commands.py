"""The command line, and op, run, bench, inspect and ops."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

COMMANDS = ["op", "run", "bench", "convert", "inspect", "ops"]


def headings(text):
    return re.findall(r"^(.+): \w+ \[", text, re.MULTILINE)


def squeezed(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_version_and_help(winnow):
    assert re.fullmatch(r"winnow \d+\.\d+\.\d+\n", winnow("--version"))
    for command in COMMANDS:
        assert f"\n  {command} " in winnow("--help")
        assert f"winnow {command} [OPTIONS]" in winnow(command, "--help")


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["frobnicate"],
        ["op"],
        ["op", "TopK", "--x\x1b[2J"],
        ["op", "TopK", "-o"],
        ["op", "TopK", "-o", ""],
        ["op", "TopK", "--threads", "-1"],
        ["op", "TopK", "--threads", "many"],
        *(
            ["op", "TopK", "--memory-limit", size]
            for size in ("", "-1", "GiB", "1.5GiB", "3 apples", "99EiB", str(2**64))
        ),
        ["run"],
        ["convert", "graph.json"],
        ["convert", "a.wnn", "b.wnn", "c.wnn"],
        ["bench", "a.wnn", "--runs", "0"],
    ],
)
def test_command_line_that_does_not_parse(winnow, arguments):
    assert "--help" in winnow.refuses(*arguments, code=2)


def test_op_prints(winnow, scores):
    assert winnow("op", "TopK", "scores.npy", "k=2") == (
        "values: float32 [2, 2]\n[[   7, 2.25],\n [   9,    3]]\n\n"
        "indices: int64 [2, 2]\n[[3, 1],\n [0, 2]]\n"
    )


@pytest.mark.parametrize("threads", ["0", "1", "3"])
def test_op_writes_what_numpy_computes(winnow, threads):
    x = np.random.default_rng(3).normal(size=(500, 300)).astype(np.float32)
    np.save("x.npy", x)
    settings = ["k=+5", "axis=-2", "largest=false", "index_type=int32"]
    winnow("op", "TopK", "--threads", threads, "x.npy", *settings, "-o", "a/b")
    assert np.load("a/b/indices.npy").dtype == np.int32
    assert np.array_equal(np.load("a/b/indices.npy"), np.argsort(x, 0, kind="stable")[:5])
    assert np.array_equal(np.load("a/b/values.npy"), np.sort(x, 0)[:5])


@pytest.mark.parametrize("dims", ["2,3", "[2,3]", "2x3", "(2, 3)", "[ 2, 3, ]"])
def test_list_spellings(winnow, dims):
    np.save("flat.npy", np.array([5, 1]))
    winnow("op", "UnravelIndex", f"dims={dims}", "flat.npy", "-o", ".")
    assert np.load("coordinates.npy").tolist() == [[1, 0], [2, 1]]


def test_a_number_is_an_input(winnow, tail):
    np.save("x.npy", np.int8([-5, 0, 9]))
    assert winnow("op", "Clip", "x.npy", "min=-1", "max=3.0") == "y: int8 [3]\n[-1,  0,  3]\n"
    assert winnow("op", "OneHot", "indices=1", "depth=2", "on=2", "off=0.5").startswith(
        "y: float32 [2]\n[0.5,   2]"
    )
    assert "tokens: int64 []\n0" in winnow("op", "Sample", "logits=1", "uniform=0")
    assert "best: float32 [2, 1]" in winnow("run", "graph.json", "scores.npy", "count=1")
    for number in ("128", "0.5", "nan"):
        assert f"cannot hold {number}" in winnow.refuses("op", "Clip", "x.npy", f"min={number}")


def test_optional_inputs(winnow):
    for name, value in {"labels": [1, 0], "depth": 3, "on": 7, "off": -1}.items():
        np.save(name, np.array(value))
    for arguments in (
        ["labels.npy", "depth.npy", "on.npy", "off.npy"],
        ["off=off.npy", "labels.npy", "depth=3", "on=on.npy"],
        ["depth=depth.npy", "indices=labels.npy", "on.npy", "off.npy", "depth=9"],
    ):
        assert winnow("op", "OneHot", *arguments).endswith("[[-1,  7, -1],\n [ 7, -1, -1]]\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("Topk scores.npy", "Topk"),
        ("TopK k=1", "needs a .npy file for its input 'x'"),
        ("TopK scores.npy", "TopK: "),
        ("TopK scores.npy k=7", "k = 7"),
        ("TopK scores.npy k=1 axis=2", "axis"),
        ("TopK scores.npy k=1 axes=1", "attributes: k, axis,"),
        ("TopK scores.npy k=1.5", "attribute k: '1.5' is not an integer"),
        ("TopK scores.npy k=", "attribute k: '' is not an integer"),
        ("TopK scores.npy k=99999999999999999999", "does not fit"),
        ("TopK scores.npy k=1 k=2", "attribute k is given twice"),
        ("TopK scores.npy k=1 sorted=maybe", "'maybe' is not true or false"),
        ("TopK scores.npy k=1 nan=skip", "ignore"),
        ("TopK scores.npy k=1 --outputs value", "value"),
        ("ArgMax x=scores.npy x=scores.npy", "input 'x' is given twice"),
        ("ArgMax scores.npy scores.npy", "no input left for 'scores.npy'"),
        ("Reshape scores.npy shape=2,,4", "attribute shape: '' is not an integer"),
        ("Reshape scores.npy shape=[2,4", "'[2' is not an integer"),
        ("OneHot scores.npy depth=2 on=one", "input 'on' takes a .npy file"),
    ],
)
def test_bad_op_writes_nothing(winnow, scores, arguments, cause):
    assert cause in winnow.refuses("op", *arguments.split(), "-o", "out")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("path", "argument"),
    [
        ("my café.npy", "my café.npy"),
        ("lr=0.1.npy", "lr=0.1.npy"),
        ("lr=0.1/a=b.npy", "x=lr=0.1/a=b.npy"),
        ("k=5.npy", "./k=5.npy"),
        ("-a.npy", "./-a.npy"),
        ("a,b [1].npy", "a,b [1].npy"),
    ],
)
def test_awkward_paths(winnow, scores, path, argument):
    Path(path).parent.mkdir(exist_ok=True)
    shutil.copy("scores.npy", path)
    winnow("op", "TopK", argument, "k=1", "-o", "résumé = 1")
    assert np.load("résumé = 1/values.npy").tolist() == [[7], [9]]


def test_run_binds_by_position_and_name(winnow, tail):
    winnow("run", "graph.json", "scores.npy", "-o", ".")
    assert np.load("best.npy").tolist() == [[7, 2.25], [9, 3]]
    assert np.array_equal(np.load("at.npy"), np.unravel_index([[3, 1], [0, 2]], (2, 2)))
    np.save("one.npy", np.array(1))
    winnow("run", "graph.json", "count=one.npy", "scores.npy", "-o", ".")
    assert np.load("best.npy").tolist() == [[7], [9]]


def test_run_refuses_wrong_inputs(winnow, tail, scores):
    assert "input 'x'" in winnow.refuses("run", "graph.json")
    assert "inputs: x, count" in winnow.refuses("run", "graph.json", "y=scores.npy")
    np.save("wide.npy", scores.astype(np.float64))
    assert "float64" in winnow.refuses("run", "graph.json", "wide.npy")


def test_choosing_outputs(winnow, tail, write_graph):
    run = ["run", "graph.json"]
    assert headings(winnow(*run, "scores.npy")) == ["best", "at"]
    assert headings(winnow(*run, "--outputs", "at,best", "scores.npy")) == ["at", "best"]
    assert headings(winnow(*run, "--outputs", "at", "--outputs=best", "scores.npy")) == [
        "at",
        "best",
    ]
    assert headings(winnow("op", "ArgMax", "scores.npy", "--outputs", "values")) == ["values"]
    tail["ops"][1]["outputs"] = ["row,column"]
    tail["outputs"][1]["name"] = "row,column"
    write_graph(tail)
    assert headings(winnow(*run, "scores.npy", "--outputs", "row,column")) == ["row,column"]


def test_bench(winnow, tail):
    lines = squeezed(winnow("bench", "graph.json", "scores.npy", "--runs", "7", "--threads", "1"))
    assert re.fullmatch(r"[\d.]+ [\d.]+% TopK best, places pick", lines[1])
    assert re.match(r"[\d.]+ [\d.]+% UnravelIndex at", lines[2])
    assert re.fullmatch(r"[\d.]+ whole run", lines[3])
    assert {"runs: 7", "threads: 1"} <= set(lines)
    assert "Unravel" not in winnow("bench", "graph.json", "scores.npy", "--outputs", "best")
    assert "input 'x'" in winnow.refuses("bench", "graph.json")


def test_an_output_named_twice_is_written_once(winnow, scores):
    winnow("op", "ArgMax", "scores.npy", "--outputs", "indices,indices", "-o", "out")
    assert [path.name for path in Path("out").iterdir()] == ["indices.npy"]


def test_inspect(winnow, tail):
    assert [line for line in squeezed(winnow("inspect", "graph.json")) if line] == [
        "Format version 1",
        "Inputs",
        "x float32 [batch, 4]",
        "count int64, any shape optional",
        "Constants",
        "grid int64 [2] = [2, 2]",
        "Nodes",
        'pick TopK x, count -> best, places k=2 nan="ignore"',
        "UnravelIndex places, grid -> at",
        "Outputs",
        "best any type, any shape",
        "at any type, any shape",
        "Plan",
        "nodes: 2 run, 0 folded, 0 unused or merged",
        "planned memory: depends on the inputs",
    ]


def test_inspect_shows_the_rewritten_graph(winnow, write_graph):
    def op(kind, inputs, outputs):
        return {"op_type": kind, "op": {}, "inputs": inputs, "outputs": outputs}

    graph = {
        "inputs": [{"name": "x", "dtype": "float32", "shape": [-1, 4, 5]}],
        "ops": [
            op("Mode", ["x"], ["unused"]),
            op("Shape", ["x"], ["shape"]),
            op("Reshape", ["x", "shape"], ["same"]),
            op("ArgMax", ["same"], ["at"]),
            op("Mode", ["at"], ["vote"]),
        ],
        "outputs": [{"name": "vote"}],
    }
    text = winnow("inspect", write_graph(graph))
    assert "Shape" not in text
    assert "nodes: 3 run, 1 folded, 1 unused or merged" in squeezed(text)
    assert "planned memory: 56 bytes between nodes, if each dynamic dimension is 1" in squeezed(
        text
    )


def test_inspect_decodes_and_shortens_constants(winnow, tail, write_graph):
    data = list(np.arange(100, dtype="<f2").tobytes())
    tail["constants"].append({"name": "ramp", "dtype": "float16", "shape": [100], "data": data})
    lines = squeezed(winnow("inspect", write_graph(tail)))
    assert "ramp float16 [100] = [0, 1, 2, 3, 4, 5, 6, 7, ...]" in lines


def test_ops_describes_each_operator(winnow):
    names = [line.split()[0] for line in winnow("ops").splitlines()]
    assert {"ArgMax", "ArgMin", "Mode", "OneHot", "TopK", "UnravelIndex"} <= set(names)
    for name in names:
        assert re.match(rf"{name}: \S.*\n\n.*Outputs\n", winnow("ops", name), re.DOTALL)
    assert "Nope" in winnow.refuses("ops", "Nope")


def test_ops_shows_choices_and_defaults(winnow):
    lines = squeezed(winnow("ops", "TopK"))
    assert lines[2:4] == ["Inputs", "x any type"]
    assert lines[4].startswith("k optional")
    assert {
        "values",
        "indices",
        "k integer (no default)",
        "axis integer (default -1)",
        "largest true|false (default true)",
        "nan propagate|ignore (default propagate)",
    } <= set(lines)


@pytest.mark.parametrize(
    ("size", "count"),
    [
        ("100", 100),
        ("2kB", 2000),
        ("2KiB", 2048),
        ("3 mib", 3 << 20),
        ("5GiB", 5 << 30),
        ("0", 4 << 30),
    ],
)
def test_the_memory_limit_takes_units(winnow, scores, size, count):
    message = winnow.refuses("op", "OneHot", "scores.npy", f"depth={2**40}", "--memory-limit", size)
    assert f"memory limit of {count} bytes" in message
    assert "--memory-limit" in message


def test_each_command_with_a_session_takes_a_memory_limit(winnow, scores, write_graph):
    graph = write_graph(
        {
            "inputs": [{"name": "x", "dtype": "float32", "shape": [2, 4]}],
            "ops": [
                {
                    "op_type": "Expand",
                    "op": {"shape": [99, 2, 4]},
                    "inputs": ["x"],
                    "outputs": ["y"],
                }
            ],
            "outputs": [{"name": "y"}],
        }
    )
    for command in (["run", graph, "scores.npy"], ["bench", graph, "scores.npy", "--runs", "1"]):
        assert "--memory-limit" in winnow.refuses(*command, "--memory-limit", "1kB")
        winnow(*command, "--memory-limit", "1MB")
    assert "--memory-limit" in winnow("inspect", graph, "--memory-limit", "1kB")
    assert "--memory-limit" not in winnow("inspect", graph, "--memory-limit", "1MB")
