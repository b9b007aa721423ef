"""The floor: the time to read a problem's inputs once and write its outputs once."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, c_int32, c_size_t, c_ubyte, c_void_p
from functools import partial

import numpy as np

from ..cases import Array
from ..operations import Problem
from .native import library
from .spelling import Prepared, Spellings

# These, and the structures, are as in floor.cpp.
STORES = ("vector stores", "memset", "streaming stores")
PIECE_BYTES = 1 << 14


class Bytes(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("size", c_size_t))


class Traffic(ctypes.Structure):
    _fields_ = (
        ("inputs", POINTER(Bytes)),
        ("input_count", c_size_t),
        ("outputs", POINTER(Bytes)),
        ("output_count", c_size_t),
        ("pieces", c_size_t),
        ("split", c_int32),
        ("stores", c_int32),
        ("fill", c_ubyte),
    )


def listed(arrays: Sequence[Array]) -> tuple["ctypes.Array[Bytes]", int]:
    return (Bytes * len(arrays))(*(Bytes(a.ctypes.data, a.nbytes) for a in arrays)), len(arrays)


def prepare(problem: Problem, threads: int, pieces: int, split: bool, stores: int) -> Prepared:
    outputs = problem.blank_outputs()
    # Some CPUs write lines of zeros faster, so an answer of mostly zeros gets a floor of zeros.
    fill = 0 if all(2 * np.count_nonzero(y) < y.size for y in problem.expected) else 0x5A
    traffic = Traffic(*listed(problem.inputs), *listed(outputs), pieces, split, stores, fill)
    parity = c_ubyte()

    def seconds_for(calls: int) -> float:
        arguments = ctypes.byref(traffic), c_size_t(threads), c_size_t(calls), ctypes.byref(parity)
        return float(library().winnow_bench_floor(*arguments))

    def moved_every_byte() -> bool:
        read = [np.bitwise_xor.reduce(x.ravel("K").view(np.uint8)) for x in problem.inputs]
        written = all((y.ravel().view(np.uint8) == fill).all() for y in outputs)
        return written and bool(parity.value == np.bitwise_xor.reduce(read))

    return Prepared(seconds_for, moved_every_byte)


def version() -> str:
    return ""


def spellings(problem: Problem, threads: int) -> Spellings:
    lesser_side = min(sum(a.nbytes for a in side) for side in (problem.inputs, problem.expected))
    pieces = max(1, lesser_side // PIECE_BYTES)
    patterns = {"straight": (1, False), "split": (1, True), "in turns": (pieces, False)}
    return {
        f"{pattern}, {name}": partial(prepare, problem, threads, *settings, stores)
        for pattern, settings in patterns.items()
        for stores, name in enumerate(STORES)
    }
