"""Results on the terminal."""

import re
from decimal import Decimal

import numpy as np
import pytest


@pytest.fixture
def show(winnow, write_graph):
    """The lines that each of some arrays prints as."""

    def lines(*arrays):
        names = [f"x{i}" for i in range(len(arrays))]
        ops = []
        for name, array in zip(names, arrays, strict=True):
            np.save(name, array)
            reshape = {"shape": array.shape, "allowzero": True}
            ops.append(
                {"op_type": "Reshape", "op": reshape, "inputs": [name], "outputs": ["=" + name]}
            )
        inputs = [{"name": name} for name in names]
        outputs = [{"name": "=" + name} for name in names]
        graph = write_graph({"inputs": inputs, "ops": ops, "outputs": outputs})
        text = winnow("run", graph, *(name + ".npy" for name in names))
        return "\n".join(line for line in text.splitlines() if not line.startswith("="))

    return lines


def words(text):
    return re.findall(r"[^\s,\[\]]+", text)


def test_layout(show):
    assert show(np.array(5)) == "5"
    assert show(np.zeros((2**40, 0))) == "[]"
    assert show(np.array([True, False])) == "[ true, false]"
    assert show(np.array([[1, -20], [300, 4]])) == "[[  1, -20],\n [300,   4]]"
    assert show(np.arange(4).reshape(2, 2, 1)) == "[[[0],\n  [1]],\n\n [[2],\n  [3]]]"


@pytest.mark.parametrize("code", ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])
def test_integer_extremes(show, code):
    extremes = [np.iinfo(code).min, np.iinfo(code).max]
    assert words(show(np.array(extremes, code))) == [str(number) for number in extremes]


@pytest.mark.parametrize("code", ["f2", "f4", "f8"])
def test_special_floats(show, code):
    array = np.array([0.1, -0.0, np.inf, -np.inf, np.nan, -np.nan], code)
    assert words(show(array)) == ["0.1", "-0", "inf", "-inf", "nan", "nan"]


def test_every_float16_has_numpys_shortest_digits(show):
    numbers = np.arange(0x7C00, dtype=np.uint16).view(np.float16)
    printed = words(show(*numbers.reshape(-1, 256)))
    assert np.array(printed, np.float64).astype(np.float16).tobytes() == numbers.tobytes()
    for word, number in zip(printed, numbers, strict=True):
        shortest = Decimal(np.format_float_scientific(number, unique=True))
        assert len(Decimal(word).normalize().as_tuple().digits) <= len(shortest.as_tuple().digits)


def test_every_bfloat16_reads_back(show):
    bits = np.arange(0x7F80, dtype=np.uint16)
    printed = np.array(words(show(*bits.view("V2").reshape(-1, 128))), np.float64)
    wide = printed.astype(np.float32).view(np.uint32)
    assert ((wide + 0x7FFF + (wide >> 16 & 1)) >> 16).tolist() == bits.tolist()
    assert printed[0x3DCD] == 0.1


@pytest.mark.parametrize("code", ["f4", "f8"])
def test_wide_floats_read_back(show, code):
    numbers = np.frombuffer(np.random.default_rng(2).bytes(1024), code)
    numbers = numbers[np.isfinite(numbers)]
    text = show(numbers)
    assert np.array(words(text), code).tobytes() == numbers.tobytes()
    assert max(map(len, text.splitlines())) <= 100


def test_long_results_are_cut_short(show):
    assert words(show(np.arange(1000))) == ["0", "1", "2", "...", "997", "998", "999"]
    rows = show(np.arange(10_000).reshape(100, 100)).splitlines()
    assert rows[3:5] == [" ...,", " [9700, 9701, 9702, ..., 9797, 9798, 9799],"]
    assert len(rows) == 7
    assert words(show(np.zeros((4,) * 8, np.int8))).count("0") == 256
