"""llama.cpp's sampler chain, from conda-forge's library, called in a C loop."""

import ctypes
import weakref
from ctypes import POINTER, c_bool, c_float, c_int32, c_int64, c_size_t, c_uint32, c_void_p

import numpy as np

from .. import fused
from ..cases import cache_directory
from ..operations import Problem
from . import native
from .spelling import MissingOperatorError, Prepared, Spellings

# Where `tools/dev bench` installs it.
PREFIX = cache_directory().with_name("llama.cpp")


class Token(ctypes.Structure):
    _fields_ = (("id", c_int32), ("logit", c_float), ("probability", c_float))


class Candidates(ctypes.Structure):
    _fields_ = (
        ("data", POINTER(Token)),
        ("size", c_size_t),
        ("selected", c_int64),
        ("sorted", c_bool),
    )


class ChainOptions(ctypes.Structure):
    _fields_ = (("no_perf", c_bool),)


def load_library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(PREFIX / "lib/libllama.so"))
    except OSError as error:
        raise MissingOperatorError("its library is not installed, or does not load") from error
    for name in ("chain_init", "init_top_k", "init_top_p", "init_dist"):
        getattr(library, f"llama_sampler_{name}").restype = c_void_p
    return library


class Chain:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.library = library = load_library()
        self.tokens = (Token * problem.inputs[0].size)()
        self.result = Candidates()
        self.handle = c_void_p(library.llama_sampler_chain_init(ChainOptions(no_perf=True)))
        weakref.finalize(self, library.llama_sampler_free, self.handle)
        for sampler in (
            library.llama_sampler_init_top_k(c_int32(problem.case.integer("top_k"))),
            library.llama_sampler_init_top_p(c_float(problem.case.real("top_p")), c_size_t(1)),
            library.llama_sampler_init_dist(c_uint32(1)),
        ):
            library.llama_sampler_chain_add(self.handle, c_void_p(sampler))

    def seconds_for(self, calls: int) -> float:
        seconds = native.library().winnow_bench_llama_chain(
            self.library.llama_sampler_apply,
            self.handle,
            c_void_p(self.problem.inputs[0].ctypes.data),
            self.tokens,
            c_int32(len(self.tokens)),
            c_size_t(calls),
            ctypes.byref(self.result),
        )
        return float(seconds)

    def is_right(self) -> bool:
        """It draws its own random number, so it is judged by the tokens that it drew from."""
        tokens, shares = fused.survivors(self.problem.case, self.problem.inputs[0])
        kept = [token.id for token in self.result.data[: self.result.size]]
        missing = shares[~np.isin(tokens, kept)].sum()
        surplus = max(0, len(kept) - len(tokens)) * shares[-1]
        return bool(missing + surplus <= fused.MASS_ROUNDING) and 0 <= self.result.selected < len(
            kept
        )


def version() -> str:
    records = PREFIX.glob("conda-meta/llama.cpp-*.json")
    return next((record.stem.removeprefix("llama.cpp-") for record in records), "not installed")


def spellings(problem: Problem, _threads: int) -> Spellings:
    def prepare() -> Prepared:
        chain = Chain(problem)
        return Prepared(chain.seconds_for, chain.is_right)

    return {"top_k, top_p, dist": prepare}
