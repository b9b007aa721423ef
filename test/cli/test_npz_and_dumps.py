"""Inputs from .npz archives and from raw dumps."""

import io
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest

A = np.float32([[5, 7, 9], [1, 2, 3]])
B = np.float32([1, 2, 3])


@pytest.fixture
def graph(write_graph):
    def write(shape=(-1, 3), dtype="float32"):
        inputs = [{"name": "/head/a", "dtype": dtype, "shape": shape}, {"name": "b"}]
        ops = [{"op_type": "Sub", "op": {}, "inputs": ["/head/a", "b"], "outputs": ["y"]}]
        return write_graph({"inputs": inputs, "ops": ops, "outputs": [{"name": "y"}]})

    np.save("b.npy", B)
    return write


def result(winnow, *arguments):
    winnow("run", *arguments, "-o", "out")
    return np.load("out/y.npy").tolist()


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_arrays_go_by_name_and_others_are_not_read(winnow, graph, save):
    save("in.npz", b=B, note=np.array([{}]), **{"/head/a": np.asfortranarray(A)})
    assert result(winnow, graph(), "in.npz") == (A - B).tolist()
    np.save("twice.npy", 2 * B)
    assert result(winnow, graph(), "in.npz", "b=twice.npy") == (A - 2 * B).tolist()
    assert result(winnow, graph(), "/head/a=in.npz", "b=in.npz") == (A - B).tolist()


def test_unnamed_and_lone_arrays_go_by_position(winnow, graph):
    np.savez("both.npz", A, B)
    np.savez("lone.npz", anything=A)
    for files in (["both.npz"], ["lone.npz", "b.npy"], ["b.npy", "/head/a=lone.npz"]):
        assert result(winnow, graph(), *files) == (A - B).tolist()
    assert "[2, 2]" in winnow("op", "ArgMax", "lone.npz")


def test_wrong_names_are_listed(winnow, graph):
    np.savez("in.npz", p=A, q=B)
    assert "it holds [p, q]; inputs: /head/a, b" in winnow.refuses("run", graph(), "in.npz")
    assert "no array 'b'" in winnow.refuses("run", graph(), "b.npy", "b=in.npz")
    np.savez("in.npz", b=B, q=A)
    assert "its input '/head/a'" in winnow.refuses("run", graph(), "in.npz")


def test_unpacking_is_bounded(winnow):
    np.savez_compressed("in.npz", x=np.zeros(3 << 20, np.uint8))
    assert "--memory-limit" in winnow.refuses("op", "ArgMax", "in.npz", "--memory-limit", "1MiB")
    assert "indices" in winnow("op", "ArgMax", "in.npz", "--memory-limit", "4MiB")


def test_a_false_size_is_not_believed(winnow):
    array = io.BytesIO()
    np.save(array, np.zeros(1 << 20, np.uint8))
    with zipfile.ZipFile("in.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", array.getvalue())
    size, small = (struct.pack("<I", n) for n in (len(array.getvalue()), 200))
    Path("in.npz").write_bytes(Path("in.npz").read_bytes().replace(size, small))
    assert "array 'x': it is damaged" in winnow.refuses("op", "ArgMax", "in.npz")


def test_damaged_archives(winnow):
    np.savez("in.npz", x=A)
    whole = Path("in.npz").read_bytes()
    for content, cause in [
        (whole[:-30], "cut short"),
        (whole.replace(A.tobytes(), (A + 1).tobytes()), "CRC"),
        (b"", "it is empty"),
        (b"1,2,3", "not a .npz file"),
    ]:
        Path("in.npz").write_bytes(content)
        assert cause in winnow.refuses("op", "ArgMax", "in.npz")


@pytest.mark.parametrize("name", ["a.raw", "a.BIN", "a.dat"])
@pytest.mark.parametrize("shape", [(2, 3), (-1, 3), (2, -1)])
def test_a_dump_has_the_declared_shape(winnow, graph, name, shape):
    A.tofile(name)
    assert result(winnow, graph(shape), name, "b.npy") == (A - B).tolist()


def test_a_dump_may_be_empty_or_start_like_another_file(winnow, graph):
    np.save("zero.npy", np.uint8(0))
    for content in (b"", b"PK\x03\x04", b"\x1f\x8b\x00"):
        Path("a.raw").write_bytes(content)
        assert result(winnow, graph([-1], "uint8"), "a.raw", "zero.npy") == list(content)


def test_an_array_named_like_a_dump_is_still_an_array(winnow, graph):
    Path("a.bin").write_bytes(Path("b.npy").read_bytes())
    assert result(winnow, graph([-1]), "a.bin", "b.npy") == [0, 0, 0]


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ((3, 3), "takes 36 bytes, but the raw dump has 24"),
        ((-1, 4), "a multiple of 16 bytes"),
        ((-1, -1), "only one dynamic dimension"),
        (None, "declares the type and shape of input '/head/a'"),
    ],
)
def test_a_dump_that_does_not_fit(winnow, graph, shape, cause):
    A.tofile("a.raw")
    assert cause in winnow.refuses("run", graph(shape), "a.raw", "b.npy")
