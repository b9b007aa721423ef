"""Finds what was built from tools/bench/native."""

import ctypes
import os
from functools import cache
from pathlib import Path

# How workers learn of the build directory.
BUILD_VARIABLE = "WINNOW_BENCH_BUILD"
LIBRARY = Path("lib/winnow_bench_native.so")
TINY_PROGRAM = Path("bin/winnow_bench_tiny")


@cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(Path(os.environ[BUILD_VARIABLE]) / LIBRARY))
    loaded.winnow_bench_floor.restype = ctypes.c_double
    loaded.winnow_bench_llama_chain.restype = ctypes.c_double
    loaded.winnow_bench_open.restype = ctypes.c_void_p
    loaded.winnow_bench_run.restype = ctypes.c_double
    loaded.winnow_bench_memory.restype = ctypes.c_uint64
    loaded.winnow_bench_version.restype = ctypes.c_char_p
    loaded.winnow_bench_vector_target.restype = ctypes.c_char_p
    return loaded
