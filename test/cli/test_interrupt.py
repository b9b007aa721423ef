"""Ctrl-C during a run."""

import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def start(winnow, write_graph):
    """Starts a command that would take many seconds."""
    np.save("row.npy", np.random.default_rng(1).standard_normal(1 << 18, np.float32))
    sorts = [
        {"op_type": "Sort", "op": {}, "inputs": [f"x{i}"], "outputs": ["", f"x{i + 1}"]}
        for i in range(4000)
    ]
    graph = {"inputs": [{"name": "x0"}], "ops": sorts, "outputs": [{"name": "x4000"}]}
    started = []

    def launch(command, *options, action=signal.SIG_DFL):
        arguments = [winnow.path, command, write_graph(graph), "row.npy", "--no-optimize", *options]
        # A child inherits an ignored signal, and gets the default action for any other.
        previous = signal.signal(signal.SIGINT, action)
        started.append(subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        signal.signal(signal.SIGINT, previous)
        time.sleep(0.4)
        return started[-1]

    yield launch
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.parametrize(
    "command", [["run", "-o", "out"], ["run", "-o", "out", "--threads", "1"], ["bench"]], ids=str
)
def test_ctrl_c_ends_the_program_by_its_signal(start, command):
    process = start(*command)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=5) == (b"", b"")
    assert process.returncode == -signal.SIGINT
    assert {path.name for path in Path().iterdir()} == {"graph.json", "row.npy"}


def test_a_background_job_ignores_ctrl_c(start):
    process = start("run", action=signal.SIG_IGN)
    process.send_signal(signal.SIGINT)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.3)
