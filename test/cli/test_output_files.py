"""Output is whole or absent, and names stay text."""

import os
import resource
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest

TOP = ["op", "TopK", "x.npy", "k=1000", "-o"]


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def limit_files_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.fixture
def row(winnow):
    """TOP makes about 1 KB of values from it, and then 8 KB of indices."""
    np.save("x.npy", np.zeros(1000, np.int8))


@pytest.fixture
def graph_with_outputs(scores, write_graph):
    """Output number i has 8 elements and rank i % 8 + 1."""

    def write(names):
        ops = [
            {
                "name": name,
                "op_type": "Reshape",
                "op": {"shape": [1] * (i % 8) + [8]},
                "inputs": ["x"],
                "outputs": [name],
            }
            for i, name in enumerate(names)
        ]
        outputs = [{"name": name} for name in names]
        return write_graph({"inputs": [{"name": "x"}], "ops": ops, "outputs": outputs})

    return write


@pytest.mark.parametrize("folder", ["old", "new/deeper"])
def test_no_room_for_the_second_file_changes_nothing(winnow, row, folder):
    Path("old").mkdir()
    Path("old/values.npy").write_text("precious")
    before = snapshot()
    message = winnow.refuses(*TOP, folder, preexec_fn=limit_files_to(4096))
    assert f"cannot write '{folder}/indices.npy'" in message
    assert snapshot() == before


def test_no_room_to_convert_in_place(winnow, tail):
    before = snapshot()
    winnow.refuses("convert", "graph.json", "graph.json", preexec_fn=limit_files_to(100))
    assert snapshot() == before


@pytest.mark.parametrize("had_values", [False, True])
def test_a_failed_rename_undoes_the_earlier_ones(winnow, row, had_values):
    Path("out/indices.npy").mkdir(parents=True)
    if had_values:
        Path("out/values.npy").write_text("precious")
    before = snapshot()
    assert "'out/indices.npy': Is a directory" in winnow.refuses(*TOP, "out")
    assert snapshot() == before


def test_folder_is_a_file(winnow, row):
    assert "Not a directory" in winnow.refuses(*TOP, "x.npy")


def test_replacing_keeps_permissions_and_follows_no_link(winnow, row):
    Path("out").mkdir()
    Path("out/values.npy").touch(0o600)
    Path("outside").write_text("precious")
    Path("out/indices.npy").symlink_to("../outside")
    winnow(*TOP, "out/")
    assert sorted(path.name for path in Path("out").iterdir()) == ["indices.npy", "values.npy"]
    assert np.load("out/indices.npy").tolist() == list(range(1000))
    assert Path("out/values.npy").stat().st_mode & 0o777 == 0o600
    assert Path("outside").read_text() == "precious"


def test_names_stay_in_the_folder_and_apart(winnow, graph_with_outputs):
    short = ["../up", str(Path.cwd() / "root"), "..", "a/b", "a%2Fb", "a_b", "-rf", "é 猫", "~9"]
    names = [*short, "n" * 300 + "1", "n" * 300 + "2", "猫" * 100]
    graph = graph_with_outputs(names)
    before = set(snapshot())
    lines = winnow("run", graph, "scores.npy", "-o", "out").splitlines()
    paths = [Path(line.split(" -> ")[1]) for line in lines]
    assert set(snapshot()) - before == {Path("out"), *paths}
    assert [np.load(path).ndim for path in paths] == [i % 8 + 1 for i in range(len(names))]
    assert [unquote(path.stem) for path in paths[: len(short)]] == short
    assert all(path.parent == Path("out") and path.name[0] not in ".-" for path in paths)


def test_names_put_no_control_codes_on_the_terminal(winnow, graph_with_outputs):
    graph = graph_with_outputs(["a\x1b[2J\nb\x07\x7f\x9b\u202e"])
    for command in (
        ["inspect", graph],
        ["run", graph, "scores.npy"],
        ["run", graph, "scores.npy", "-o", "out\x1b"],
        ["bench", graph, "scores.npy", "--runs", "1"],
    ):
        text = winnow(*command)
        assert r"a\x1b[2J\x0ab\x07\x7f\xc2\x9b\xe2\x80\xae" in text
        assert text.replace("\n", "").isprintable()
    assert next(Path("out\x1b").iterdir()).name.isprintable()
    assert r"'\x1b\xff.npy'" in winnow.refuses("run", graph, b"\x1b\xff.npy")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["ops"], ["--version"], ["op", "ArgMax", "scores.npy"]])
def test_full_standard_output(winnow, scores, arguments):
    with Path("/dev/full").open("wb") as full:
        assert "standard output: No space left" in winnow.refuses(*arguments, stdout=full)


def test_closed_pipe(winnow):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        assert "standard output" in winnow.refuses("ops", stdout=pipe)
