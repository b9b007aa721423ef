"""Sample with penalties and a bitmask, and CtcBeamSearch, beside their peers."""

import ctypes
from ctypes import c_float, c_int32, c_size_t, c_uint32, c_void_p
from functools import partial
from typing import Any

import numpy as np

from ..bench import Bench
from ..cases import Array
from ..entrants import llama_peer, native
from ..entrants.spelling import MissingOperatorError
from ..own_process import in_own_process
from ..report import NOTHING, Report, Section, microseconds, paragraphs, table, times
from ..turns import Call, median_seconds

VOCABULARY, HISTORY, TOP_K = 128_256, 512, 40
PENALTIES = {"repetition_penalty": 1.1, "frequency_penalty": 0.1, "presence_penalty": 0.1}
FRAMES, CLASSES, WIDTH = 80, 6625, 10


def llama_chain(logits: Array, history: Array) -> list[Call]:
    """Empty if the library is not installed."""
    try:
        library = llama_peer.load_library()
    except MissingOperatorError:
        return []
    library.llama_sampler_init_penalties.restype = c_void_p
    chain = c_void_p(library.llama_sampler_chain_init(llama_peer.ChainOptions(no_perf=True)))
    for sampler in (
        library.llama_sampler_init_penalties(c_int32(HISTORY), *map(c_float, PENALTIES.values())),
        library.llama_sampler_init_top_k(c_int32(TOP_K)),
        library.llama_sampler_init_dist(c_uint32(1)),
    ):
        library.llama_sampler_chain_add(chain, c_void_p(sampler))
    for token in history.tolist():
        library.llama_sampler_accept(chain, c_int32(token))
    arguments = (
        library.llama_sampler_apply,
        chain,
        c_void_p(logits.ctypes.data),
        (llama_peer.Token * VOCABULARY)(),
        c_int32(VOCABULARY),
        c_size_t(1),
        ctypes.pointer(llama_peer.Candidates()),
    )
    return [partial(native.library().winnow_bench_llama_chain, *arguments)]


def sample_row(share: float, bench: Bench) -> list[str]:
    import winnow

    rng = np.random.default_rng(0)
    rows = [(3 * rng.normal(size=VOCABULARY)).astype(np.float32) for _ in range(4)]
    # As in text, a few tokens come again and again.
    history = rng.permutation(VOCABULARY).astype(np.int32)[rng.zipf(1.2, HISTORY) % VOCABULARY]
    allowed = np.packbits(rng.random(VOCABULARY) < share, bitorder="little").view(np.int32)
    settings: dict[str, Any] = {"top_k": TOP_K, "threads": 1, **PENALTIES}
    plain, edited = (winnow.Session.for_op("Sample", **settings) for _ in range(2))
    entrants: dict[str, list[Call]] = {
        "plain": [plain.bind(row, 0.5) for row in rows],
        "edited": [edited.bind(row, 0.5, history=history, allowed=allowed) for row in rows],
        "llama.cpp": [call for row in rows for call in llama_chain(row, history)],
    }
    seconds = median_seconds(
        {name: calls for name, calls in entrants.items() if calls}, bench.budget.rounds
    )
    own = seconds["edited"]
    peer = times(seconds["llama.cpp"] / own) if "llama.cpp" in seconds else NOTHING
    return [f"{share:.0%}", microseconds(own), times(own / seconds["plain"]), peer]


def flashlight(log_probabilities: Array) -> Call:
    from flashlight.lib.text import decoder

    options = decoder.LexiconFreeDecoderOptions(
        beam_size=WIDTH,
        beam_size_token=WIDTH,
        beam_threshold=25,
        lm_weight=0,
        sil_score=0,
        log_add=True,
        criterion_type=decoder.CriterionType.CTC,
    )
    search = decoder.LexiconFreeDecoder(options, decoder.ZeroLM(), 0, 0, [])
    return partial(search.decode, log_probabilities.ctypes.data, FRAMES, CLASSES)


def beam_row(lead: float, bench: Bench) -> list[str]:
    import winnow

    rng = np.random.default_rng(0)
    logits = rng.normal(size=(FRAMES, CLASSES)).astype(np.float32)
    logits[range(FRAMES), rng.integers(1, CLASSES, FRAMES) * (rng.random(FRAMES) < 0.4)] += lead
    logits -= np.log(np.exp(logits).sum(1, keepdims=True))
    session = winnow.Session.for_op("CtcBeamSearch", beam_width=WIDTH, threads=1)
    peer: Any = flashlight(logits)
    path = np.array(peer()[0].tokens)
    tokens, counts, _ = session.run(logits[None])
    if (
        path[1:][(path[1:] != path[:-1]) & (path[1:] != 0)].tolist()
        != tokens[0, 0, : counts[0, 0]].tolist()
    ):
        bench.failures.append(
            f"beam search with a lead of {lead}: the transcript is not flashlight's"
        )
    seconds = median_seconds(
        {"own": [session.bind(logits[None])], "peer": [peer]}, bench.budget.rounds
    )
    return [f"{lead}", microseconds(seconds["own"]), times(seconds["peer"] / seconds["own"])]


def run(bench: Bench) -> Report | None:
    samples = [
        sample_row(share, bench) for share in (0.99, 0.5, 0.01) if bench.options.selects("sample")
    ]
    beams = [beam_row(lead, bench) for lead in (15, 9) if bench.options.selects("beam")]
    figures = paragraphs(
        table(["Tokens allowed", ">µs", ">Over plain Sample", ">llama.cpp"], samples)
        if samples
        else "",
        table(["Best class's lead", ">µs", ">flashlight-text"], beams) if beams else "",
    )
    return Report(figures) if figures else None


SECTION = Section(
    "tokens",
    "Penalties and beam search",
    "Sample takes 128,256 synthetic logits with top_k 40, three penalties over 512 tokens, and a "
    "bitmask; plain Sample has neither. llama.cpp's chain has the penalties alone, and its time "
    "includes filling its candidate array. CtcBeamSearch has the width 10 on [80, 6625] "
    "log-probabilities, and flashlight-text looks at the best 10 classes of a frame. The peers' "
    "columns are their time over Winnow's, on one thread, called from Python.",
    in_own_process(run),
    "Wanted: at most 2 over plain Sample, 10 times llama.cpp, and 3 times flashlight-text.",
)
