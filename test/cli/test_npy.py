"""Reading and writing .npy files, against NumPy itself."""

import gzip
import io
import pickle
from pathlib import Path

import numpy as np
import pytest

TYPES = ["f8", "f4", "f2", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"]


def saved(array, save=np.save):
    file = io.BytesIO()
    save(file, array)
    return file.getvalue()


def with_header(text, data=b""):
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode() + data


def with_shape(shape, data=b""):
    return with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}\n", data)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("code", TYPES)
def test_every_type_and_layout(through, code, byte_order, order):
    numbers = np.random.default_rng(1).integers(0, 2 if code == "b1" else 127, (2, 3, 4))
    np.save("x.npy", numbers.astype(byte_order + code, order=order))
    result = through("x.npy", numbers.shape)
    assert result.dtype == np.dtype(code)
    assert result.tolist() == numbers.tolist()


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_header_versions(through, scores, version):
    with Path("x.npy").open("wb") as file:
        np.lib.format.write_array(file, scores, version=version)
    assert through("x.npy", scores.shape).tolist() == scores.tolist()


@pytest.mark.parametrize("shape", [(), (1,), (0,), (3, 0), (0, 2**40), (1, 2, 1, 2, 1, 2, 1, 2)])
def test_writes_the_array_that_numpy_wrote(through, shape):
    array = np.full(shape, 1.5, np.float32)
    np.save("x.npy", array)
    result = through("x.npy", shape)
    assert (result.shape, result.tobytes()) == (shape, array.tobytes())
    (written,) = Path("copy").iterdir()
    assert (written.stat().st_size - array.nbytes) % 64 == 0


@pytest.mark.parametrize("descr", ["<V2", "|V2"])
def test_two_byte_void_is_bfloat16(winnow, descr):
    bits = (np.array([1, -2.5, 3, 0.5], np.float32).view(np.uint32) >> 16).astype("<u2")
    Path("x.npy").write_bytes(saved(bits).replace(b"<u2", descr.encode()))
    assert winnow("op", "TopK", "x.npy", "k=2").startswith("values: bfloat16 [2]\n[3, 1]\n")
    winnow("op", "TopK", "x.npy", "k=2", "-o", ".")
    values = np.load("values.npy")
    assert values.dtype == np.dtype("V2")
    assert values.view("<u2").tolist() == bits[[2, 0]].tolist()


def test_header_of_another_writer(through):
    header = '{"shape":(2L,1L),"fortran_order":False,"descr":"<i2"}'
    Path("x.npy").write_bytes(with_header(header, b"\x01\x00\x02\x01"))
    assert through("x.npy", (2, 1)).tolist() == [[1], [258]]


NAMES = [np.dtype(code).name for code in TYPES]


@pytest.mark.parametrize("descr", [*"?bBhHiIlLqQpPefd", "<f", ">f", "=d", "|B", "|?", ">h", *NAMES])
def test_a_type_by_its_letter_or_name(through, descr):
    header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': (3,)}}"
    Path("x.npy").write_bytes(with_header(header, np.array([1, 0, 7], descr).tobytes()))
    result, expected = through("x.npy", (3,)), np.load("x.npy")
    assert (result.dtype.name, result.tolist()) == (expected.dtype.name, expected.tolist())


def test_reads_a_pipe(winnow):
    data = saved(np.arange(100_000))
    assert winnow("op", "ArgMax", "/dev/stdin", input=data).startswith("indices: int64 []\n99999\n")


LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"
ONES = np.ones(3, np.float32)
BAD_FILES = {
    "is empty": b"",
    ".npz": saved(ONES, np.savez),
    "Python pickle": pickle.dumps(ONES),
    "gzip": gzip.compress(saved(ONES)),
    "Git LFS pointer": LFS_POINTER,
    "lacks the signature": b"1,2,3\n",
    "pickled Python objects": saved(np.array([{}, None])),
    "strings (dtype '<U3')": saved(np.array(["abc"])),
    "strings (dtype '|S3')": saved(np.array([b"abc"])),
    "structured": saved(np.zeros(2, [("a", "f4"), ("b", "i4")])),
    "complex": saved(ONES.astype(np.complex64)),
    "dates": saved(np.array(["2020-01-01"], "M8[D]")),
    "unsupported type (dtype '|V4')": saved(np.zeros(2, "V4")),
    "rank, 9, exceeds the limit of 8": saved(np.zeros((1,) * 9)),
    "needs 12 bytes of data, but it has 11": saved(ONES)[:-1],
    "bytes follow the array": saved(ONES) * 2,
    "version is 4.0": saved(ONES).replace(b"NUMPY\x01", b"NUMPY\x04"),
    "needs 4000000000000000 bytes": with_shape((10**15,)),
    "size of its shape overflows": with_shape((2**32, 2**32)),
    "shape overflows": with_shape((0, 2**62, 2**62)),
    "overflows 64 bits": with_shape((2**64,)),
    "negative dimension -1": with_shape((-1,)),
    "expected a dimension": with_shape("(x,)"),
    "expected descr, fortran_order and shape": with_header("{'descr': '<f4'}"),
    "expected a string": with_header("{'descr': '<f4"),
    "\\x1b[2J": with_header("{'descr': '\x1b[2J', 'fortran_order': False, 'shape': ()}"),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_file_names_its_cause(winnow, cause):
    Path("bad.npy").write_bytes(BAD_FILES[cause])
    message = winnow.refuses("op", "ArgMax", "bad.npy")
    assert "bad.npy" in message
    assert cause in message


@pytest.mark.parametrize("length", [6, 7, 8, 9, 10, 40, 127, 128])
def test_cut_file(winnow, length):
    Path("x.npy").write_bytes(saved(ONES)[:length])
    assert "cut short" in winnow.refuses("op", "ArgMax", "x.npy")


def test_missing_file_and_directory(winnow):
    assert "'x.npy': No such file" in winnow.refuses("op", "ArgMax", "x.npy")
    Path("x.npy").mkdir()
    assert "'x.npy': it is a directory" in winnow.refuses("op", "ArgMax", "x.npy")
