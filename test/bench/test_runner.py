import contextlib
import os
import platform
import re
from pathlib import Path

import pytest
from winnow_bench import history, vectors
from winnow_bench.bench import Bench, Options
from winnow_bench.cases import Case, load_rows
from winnow_bench.entrants import (
    FLOOR,
    FLOOR_TWO_THREADS,
    HAND_WRITTEN,
    PEERS,
    WINNOW,
    WINNOW_FROM_C,
    Entrant,
    native,
)
from winnow_bench.operations import make_problem
from winnow_bench.own_process import in_own_process
from winnow_bench.report import Report
from winnow_bench.runner import Budget, Result, Runner
from winnow_bench.sections import tiny
from winnow_bench.vectors import Vectors

UNRULY = Entrant("Unruly", "unruly_peer")
NUMPY = PEERS[0]
BUDGET = Budget(rounds=2, turn_seconds=0.001)
SMALL = Case("argmax", "f32", (3, 50), {"axis": -1})


@pytest.fixture
def runner():
    with contextlib.closing(Runner()) as runner:
        yield runner


@pytest.fixture
def build(monkeypatch):
    if "WINNOW_CLI" not in os.environ:
        pytest.skip("WINNOW_CLI names no build; run tools/dev test")
    directory = Path(os.environ["WINNOW_CLI"]).parents[1]
    monkeypatch.setenv(native.BUILD_VARIABLE, str(directory))
    return directory


def test_the_fastest_right_spelling_survives_the_others(runner):
    runner.worker(UNRULY).patience_seconds = 2
    results = runner.measure(make_problem(SMALL), [UNRULY, NUMPY], BUDGET)
    assert results[UNRULY].spelling == "fast"
    assert results[UNRULY].failures == {
        "wrong": "wrong answer",
        "raises": "ZeroDivisionError: division by zero",
        "crashes": "crashed with exit code 7",
        "hangs": "hung for 2 s",
    }
    assert results[UNRULY].seconds and results[NUMPY].seconds


def test_a_peer_that_is_not_installed_does_not_end_the_run(runner):
    absent = Entrant("Absent", "no_such_module")
    results = runner.measure(make_problem(SMALL), [NUMPY, absent], BUDGET)
    assert "no_such_module" in results[absent].failures["start"]
    assert results[absent].seconds is None and results[NUMPY].seconds


def test_a_missing_operator_skips_the_row(runner):
    case = Case("argmax", "f32", (3, 50), {"axis": -1}, label="missing")
    results = runner.measure(make_problem(case), [UNRULY, NUMPY], BUDGET)
    assert results == {UNRULY: Result(skipped="no such operator")}


@pytest.mark.parametrize("size", [1, 63, 1000, 70_001])
def test_every_floor_reads_and_writes_every_byte(runner, build, size):
    problem = make_problem(Case("unravel", "u8", (size,), {"dims": (5, 5, 10)}, "ints:250"))
    for result in runner.measure(problem, [FLOOR, FLOOR_TWO_THREADS], BUDGET).values():
        assert result.seconds and not result.failures


def test_each_core_operation_runs_from_python_and_from_c(runner, build):
    for row in {row.op: row for row in load_rows("core")}.values():
        shape = tuple(min(dimension, 120) for dimension in row.shape)
        problem = make_problem(Case(row.op, row.dtype, shape, row.parameters, row.data))
        for result in runner.measure(problem, [WINNOW, WINNOW_FROM_C, NUMPY], BUDGET).values():
            assert result.seconds and not result.failures, row.name


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs a CPU with x86 intrinsics")
def test_every_row_has_hand_written_loops_and_all_are_right(runner, build):
    for row in load_rows("core") + load_rows("family"):
        result = runner.measure(make_problem(row), [HAND_WRITTEN], BUDGET)[HAND_WRITTEN]
        assert result.seconds and not result.failures, row.name
    other_shape = Case("argmax", "f32", (3, 50), {"axis": -1}, label="argmax_logits")
    assert runner.measure(make_problem(other_shape), [HAND_WRITTEN], BUDGET) == {
        HAND_WRITTEN: Result()
    }


def test_a_worker_is_held_to_avx2_and_no_other_is(runner, build):
    if Vectors.AVX2 not in vectors.of_this_machine():
        pytest.skip("needs a CPU with AVX-512")
    with contextlib.closing(Runner(vectors=Vectors.AVX2)) as held:
        assert held.measure(make_problem(SMALL), [WINNOW], BUDGET)[WINNOW].seconds
        assert "(AVX2)" in held.version(WINNOW_FROM_C)
    assert "(AVX3" in runner.version(WINNOW_FROM_C)


def report_the_target(bench):
    import winnow

    bench.failures.append("a wrong answer")
    return Report(winnow.vector_target())


def test_a_section_without_workers_is_held_to_avx2_too(runner, build):
    if Vectors.AVX2 not in vectors.of_this_machine():
        pytest.skip("needs a CPU with AVX-512")
    run = in_own_process(report_the_target)
    with contextlib.closing(Runner(vectors=Vectors.AVX2)) as held:
        assert run(Bench(Options(build), held)).figures == "AVX2"
        report = run(Bench(Options(build), runner, held))
    assert report.figures == report.published == "### AVX2\n\nAVX2\n\n### Best\n\nAVX3"


def test_a_section_without_workers_keeps_its_failures(runner, build):
    bench = Bench(Options(build), runner)
    assert "#" not in in_own_process(report_the_target)(bench).figures
    assert bench.failures == ["a wrong answer, at the machine's best"]


def test_tiny_calls_match_their_loops_and_allocate_nothing(runner, build):
    bench = Bench(Options(build), runner)
    figures = tiny.run(bench).figures
    assert not bench.failures
    assert [line.split("|")[5].strip() for line in figures.splitlines()[2:]] == ["0"] * 6


def test_tuning_takes_the_peers_from_history_and_leaves_it_alone(
    runner, build, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    earlier = Result(123.0, "argmax")
    history.remember(SMALL, {NUMPY: earlier})
    bench = Bench(Options(build, winnow_only=True), runner)
    assert bench.compare(SMALL, [WINNOW, NUMPY], BUDGET).results[NUMPY] == earlier
    assert NUMPY not in runner.workers
    assert history.recall(SMALL) == {"NumPy": earlier}


@pytest.mark.parametrize(
    "option", [{"winnow_only": True}, {"quick": True}, {"rows": re.compile("")}]
)
def test_no_tuning_run_may_write_the_page(option):
    assert Options(Path()).is_complete
    assert not Options(Path(), **option).is_complete
