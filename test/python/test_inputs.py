"""What counts as an input, and how it is read."""

import tracemalloc

import numpy as np
import pytest

import winnow

VIEWS = {
    "dense": lambda x: x,
    "transposed": lambda x: x.T,
    "stepped": lambda x: x[:, 1::2, ::3],
    "reversed": lambda x: x[::-1, :, ::-1],
    "broadcast": lambda x: np.broadcast_to(x[:, :1], x.shape),
    "rank 0": lambda x: x[1, 2, 3, ...],
    "scalar": lambda x: x[1, 2, 3],
    "empty": lambda x: x[:, :0],
}


@pytest.fixture
def block(dtype):
    return np.random.default_rng(1).integers(0, 5, (3, 4, 5)).astype(dtype)


def unaligned_copy(x):
    copy = np.empty(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    copy[...] = x
    return copy


def packed_field_copy(x):
    field = np.zeros(x.shape, [("value", x.dtype), ("padding", "u1")])["value"]
    field[...] = x
    return field


@pytest.mark.parametrize("view", VIEWS)
def test_any_strides_of_a_read_only_array(flatten, block, view):
    block.flags.writeable = False
    x = VIEWS[view](block)
    (result,) = flatten.run(x)
    assert (result.dtype, result.tobytes()) == (x.dtype, x.tobytes())


@pytest.mark.parametrize("copy", [unaligned_copy, packed_field_copy])
def test_unaligned_elements(flatten, block, copy):
    assert flatten.run(copy(block))[0].tobytes() == block.tobytes()


def test_the_other_byte_order(flatten, block):
    swapped = np.frombuffer(block.byteswap().tobytes(), block.dtype.newbyteorder())
    (result,) = flatten.run(swapped)
    assert (result.dtype, result.tobytes()) == (block.dtype, block.tobytes())


def test_a_strided_input_is_not_copied():
    x = np.zeros((2000, 1000), np.float32)[::-2].T
    tracemalloc.start()
    winnow.argmax(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10


def test_a_subclass(flatten, scores, tmp_path):
    np.save(tmp_path / "scores.npy", scores)
    (result,) = flatten.run(np.load(tmp_path / "scores.npy", mmap_mode="r"))
    assert type(result) is np.ndarray
    assert result.tobytes() == scores.tobytes()


def test_an_object_that_converts_to_an_array(flatten, scores):
    class Table:
        mask = "as on a data frame"

        def __array__(self, dtype=None, copy=None):
            return scores

    assert flatten.run(Table())[0].tobytes() == scores.tobytes()


@pytest.mark.parametrize("numbers", [3, 0.1, True, [1, 2], (0.5, 1), [[1], [2]], range(3), 2**63])
def test_python_numbers_are_read_as_numpy_reads_them(flatten, numbers):
    (result,) = flatten.run(numbers)
    assert result.dtype == np.asarray(numbers).dtype
    assert result.tolist() == np.ravel(numbers).tolist()


@pytest.mark.parametrize("type_name", ["complex64", "longdouble", "U2", "O", "M8[s]", "V2", "V0"])
def test_other_element_types_are_refused(flatten, refused, type_name):
    with refused("unsupported", "no element type"):
        flatten.run(np.zeros(2, type_name))


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("12", "not str"),
        ({1: 2}, "not dict"),
        ([[1], [2, 3]], "inhomogeneous"),
        ([1, None], "expected numbers"),
        (2**64, "64 bits"),
        (np.ma.array([1, 2], mask=[0, 1]), "mask"),
        (None, "missing"),
    ],
)
def test_what_is_no_tensor_is_refused(refused, value, cause):
    with refused("invalid_argument", f"'x': .*{cause}"):
        winnow.argmax(value)


def test_the_rank_limit(flatten, refused):
    assert flatten.run(np.ones((1,) * 8))[0].tolist() == [1]
    with refused("limit_exceeded", "rank 9"):
        flatten.run(np.ones((1,) * 9))
