"""Python's threads, forks and exit."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import winnow

ROWS = np.random.default_rng(2).standard_normal((4, 200_000), np.float32)


def in_four_threads(work):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(work, range(4)))


def test_threads_share_the_functions():
    def work(row):
        return {winnow.argmax(ROWS[row]).item() for _ in range(200)}

    assert in_four_threads(work) == [{index} for index in ROWS.argmax(1).tolist()]


@pytest.mark.parametrize("shared", ["session", "step"])
def test_a_second_thread_gets_the_right_answer_or_an_error(shared):
    session = winnow.Session.for_op("ArgMax", outputs=["indices"])
    step = session.bind(ROWS)

    def attempt(row):
        if shared == "session":
            return session.run(ROWS[row:])[0].tolist() == expected[row:]
        step()
        return step.outputs[0].tolist() == expected

    def work(row):
        for _ in range(200):
            try:
                assert attempt(row)
            except winnow.Error as error:
                assert "already running" in str(error)

    expected = ROWS.argmax(1).tolist()
    in_four_threads(work)
    assert attempt(0)


@pytest.mark.parametrize(
    ("operator", "attributes", "x"),
    [("ArgMax", {}, ROWS), ("OneHot", {"depth": 1_000_000}, np.array(1))],
    ids=["large input", "large result"],
)
def test_a_long_run_lets_other_threads_go_on(operator, attributes, x):
    assert releases_the_gil(winnow.Session.for_op(operator, threads=1, **attributes).bind(x))


@pytest.mark.parametrize("stored", [100_000, 1], ids=["large constant", "large view"])
def test_a_graph_that_is_long_inside_lets_other_threads_go_on(write_graph, stored):
    table = {"name": "table", "dtype": "int64", "shape": [stored], "integers": [7] * stored}
    graph = {
        "inputs": [{"name": "x"}],
        "constants": [table],
        "ops": [
            {"op_type": "Add", "op": {}, "inputs": ["table", "x"], "outputs": ["sums"]},
            {
                "op_type": "Expand",
                "op": {"shape": [20, 100_000]},
                "inputs": ["sums"],
                "outputs": ["all"],
            },
            {"op_type": "ReduceSum", "op": {}, "inputs": ["all"], "outputs": ["y"]},
        ],
        "outputs": [{"name": "y"}],
    }
    step = winnow.Session.load(write_graph(graph), threads=1).bind(np.array(1))
    assert releases_the_gil(step)
    assert step.outputs[0].item() == 16_000_000


def releases_the_gil(step):
    """Another thread can find the step busy only while the step has released the GIL."""
    step()
    found_busy = threading.Event()
    deadline = time.monotonic() + 30

    def work(_):
        while not found_busy.is_set() and time.monotonic() < deadline:
            try:
                step()
            except winnow.Error:
                found_busy.set()

    in_four_threads(work)
    return found_busy.is_set()


BUSY_DAEMONS = """
    import os, threading, time
    import numpy as np
    import winnow

    x = np.arange(2_000_000, dtype=np.float32)
    session = winnow.Session.for_op("TopK", k=2, threads=2)
    session.run(x)
    winnow.topk(x, 2)

    def spin(argument):
        while True:
            winnow.topk(argument, 2)

    for argument in (x, x[:20_000], [1, 2, 3]):
        threading.Thread(target=spin, args=(argument,), daemon=True).start()
    time.sleep(0.05)
"""


def test_a_child_forked_amid_runs_goes_on(run_script):
    forks = """
    for _ in range(5):
        if (child := os.fork()) == 0:
            results = [session.run(x), winnow.topk(x, 2), winnow.topk(x, 3, threads=3)]
            os._exit(sum(indices[1] != x.size - 2 for _, indices in results))
        print(os.waitpid(child, 0)[1], end="")
    """
    assert run_script(BUSY_DAEMONS + forks) == "00000"


def test_the_interpreter_exits_cleanly_amid_runs(run_script):
    for _ in range(3):
        assert run_script(BUSY_DAEMONS + "    print('done')") == "done"
