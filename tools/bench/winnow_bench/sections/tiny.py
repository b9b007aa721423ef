"""The cost of a call, as native/tiny.cpp measures it."""

import subprocess

from .. import vectors
from ..bench import Bench
from ..entrants.native import TINY_PROGRAM
from ..own_process import in_own_process
from ..report import Report, Section, table

LOOP_FACTOR = 2
ALLOWANCE_NANOSECONDS = 100


def row(line: str) -> list[str]:
    title, call_seconds, loop_seconds, allocations = line.split("\t")
    call, loop = float(call_seconds) * 1e9, float(loop_seconds) * 1e9
    limit = LOOP_FACTOR * loop + ALLOWANCE_NANOSECONDS
    verdict = "allocates" if int(allocations) else "reached" if call <= limit else "short"
    return [title, f"{call:.0f}", f"{loop:.0f}", f"{limit:.0f}", allocations, verdict]


def run(bench: Bench) -> Report | None:
    if not bench.options.selects("tiny"):
        return None
    command = [str(bench.options.build / TINY_PROGRAM)]
    if vectors.is_held_to_avx2():
        command.append("--avx2")
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode:
        reason = finished.stderr.strip() or f"exit code {finished.returncode}"
        bench.failures.append(f"tiny: {reason}")
        return Report(f"FAILED: {reason}")
    header = ["Call", ">Winnow", ">Bare loop", ">Limit", ">Allocations", "Verdict"]
    rows = list(map(row, finished.stdout.splitlines()))
    return Report(table(header, rows), published=table(header[:3], (cells[:3] for cells in rows)))


SECTION = Section(
    "tiny",
    "The cost of a call",
    "Nanoseconds for a warm `winnow_session_run` from C, beside a loop that checks nothing and "
    "knows no NaN.",
    in_own_process(run),
    f"The limit is {LOOP_FACTOR} times the loop plus {ALLOWANCE_NANOSECONDS} ns, "
    "with no allocation.",
)
