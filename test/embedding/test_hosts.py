"""Winnow inside other people's processes. Each program in hosts/ says what it checks."""

import os

import numpy as np
import pytest
from embedding_tools import run


@pytest.mark.parametrize(
    "host", ["dlpack", "forking", "hooks", "linked_plugin", "tbb_host", "tbb_lifetime"]
)
def test_host(hosts, job, host):
    run(hosts / host, cwd=job, timeout=300)


@pytest.mark.parametrize("threads", [0, 1, 3])
def test_a_run_finishes_on_the_threads_that_start(hosts, job, threads):
    output = run(hosts / "few_threads", threads, 1 << 30, cwd=job, timeout=60)
    assert output.split() == [str(1 + threads), "8"]


@pytest.mark.parametrize("kilobytes", range(0, 40_000, 1500))
def test_a_run_finishes_in_little_address_space(hosts, job, kilobytes):
    output = run(hosts / "few_threads", 100, kilobytes, cwd=job, timeout=60)
    assert output.split()[1] == "8"


@pytest.mark.parametrize(
    ("form", "threads", "rounds"), [("shared", 2, 1000), ("module", 2, 1000), ("module", 1, 300)]
)
def test_load_and_unload(hosts, library, job, form, threads, rounds):
    if threads > len(os.sched_getaffinity(0)):
        pytest.skip("needs two cores")
    linked = run("ldd", hosts / "reload")
    assert not any(name in linked for name in ("libwinnow", "libtbb", "libhwy", "libstdc++"))
    entry = {
        "shared": (library, "winnow_get_api"),
        "module": (hosts / "libmodule.so", "module_get_api"),
    }[form]
    output = run(hosts / "reload", *entry, threads, rounds, cwd=job, timeout=300)
    thread_counts, kilobytes = np.loadtxt(output.splitlines()).T
    assert len(kilobytes) == rounds
    # The system may count a thread for a moment after it has been joined.
    assert np.median(thread_counts) == threads
    # The heap takes some rounds to settle. Over 1,000, a leak of 150 bytes in each fails.
    assert kilobytes[-100:].min() - kilobytes[100:200].max() < 100


def test_static_library_keeps_its_flatbuffers_apart(library):
    symbols = run("nm", "--defined-only", "--extern-only", "-C", library.parent / "libwinnow.a")
    assert "winnow_flatbuffers::" in symbols
    assert " flatbuffers::" not in symbols
