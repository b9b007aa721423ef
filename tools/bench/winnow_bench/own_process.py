"""Gives a section that needs no workers a process for each instruction set.

The peers choose their vector code once, when they are imported, so one process can't time both
AVX2 and the machine's best.
"""

import contextlib
import multiprocessing
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from unittest import mock

from . import vectors
from .bench import Bench, Options
from .entrants import native
from .load import Watch
from .report import Report, paragraphs
from .runner import Runner
from .vectors import Vectors

Run = Callable[[Bench], Report | None]


def run_here(run: Run, options: Options, level: Vectors) -> tuple[Report | None, list[str]]:
    """Runs in the child process, and returns its failures too, which the parent can't see."""
    vectors.hold_this_worker()
    vectors.check_target(native.library().winnow_bench_vector_target().decode())
    with contextlib.closing(Runner(vectors=level)) as runner:
        bench = Bench(options, runner)
        return run(bench), bench.failures


def run_apart(run: Run, bench: Bench, level: Vectors) -> Report | None:
    watch = Watch.start()
    with (
        mock.patch.dict(os.environ, level.environment),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        report, failures = pool.submit(run_here, run, bench.options, level).result()
    if watch.saw_other_work():
        bench.disturbed.append(f"the run {level.phrase}")
    bench.failures += [f"{failure}, {level.phrase}" for failure in failures]
    return report


def under_headings(texts: Mapping[Vectors, str]) -> str:
    return paragraphs(*(f"### {level.value}\n\n{text}" for level, text in texts.items()))


def run_on_each_level(run: Run, bench: Bench) -> Report | None:
    levels = [runner.vectors for runner in (bench.avx2_runner, bench.runner) if runner]
    reports = {level: report for level in levels if (report := run_apart(run, bench, level))}
    if len(reports) < 2:
        return next(iter(reports.values()), None)
    return Report(
        under_headings({level: report.figures for level, report in reports.items()}),
        published=under_headings({v: r.published or r.figures for v, r in reports.items()}),
    )


def in_own_process(run: Run) -> Run:
    """`run`, once for each instruction set, with the reports joined under headings."""
    return partial(run_on_each_level, run)
