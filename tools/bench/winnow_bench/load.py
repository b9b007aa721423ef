"""Notices other programs' use of the processors, which spoils a measurement. Linux only."""

import multiprocessing
import os
import time
from dataclasses import dataclass
from pathlib import Path

# Of one processor. The kernel's accounts are too coarse to tell less.
TOLERATED_SHARE = 0.2
TOLERATED_TICKS = 4


def own_ticks() -> int:
    """Of this process and its workers, living or ended."""
    total = 0
    for process in (os.getpid(), *(child.pid for child in multiprocessing.active_children())):
        after_name = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
        total += sum(map(int, after_name[11:15]))
    return total


def foreign_ticks() -> int:
    try:
        user, nice, system, *rest = map(int, Path("/proc/stat").read_text().split()[1:9])
        stolen_by_the_hypervisor = rest[-1]
        return user + nice + system + stolen_by_the_hypervisor - own_ticks()
    except OSError:
        return 0


@dataclass(frozen=True)
class Watch:
    seconds: float
    ticks: int

    @classmethod
    def start(cls) -> "Watch":
        return cls(time.monotonic(), foreign_ticks())

    def saw_other_work(self) -> bool:
        elapsed_ticks = (time.monotonic() - self.seconds) * os.sysconf("SC_CLK_TCK")
        return foreign_ticks() - self.ticks > TOLERATED_TICKS + TOLERATED_SHARE * elapsed_ticks
