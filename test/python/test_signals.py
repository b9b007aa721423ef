"""Ctrl-C and other signals during a run. Each test has an interpreter of its own."""

import textwrap

import pytest

# The view makes a run of a minute out of little memory, so only cancelling lets a test end in time.
PRELUDE = """
import os, signal, threading, time
import numpy as np
import winnow

row = np.random.default_rng(1).standard_normal(1 << 18, np.float32)
endless = np.broadcast_to(row, (1 << 21, row.size))

def send_soon():
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()

def is_interrupted(call, exception=KeyboardInterrupt):
    start = time.monotonic()
    send_soon()
    try:
        call()
    except exception:
        return time.monotonic() - start < 5

signal.signal(signal.SIGINT, signal.default_int_handler)
"""


@pytest.fixture
def check(run_script):
    return lambda code: run_script(PRELUDE + textwrap.dedent(code))


@pytest.mark.parametrize("threads", [1, 3])
def test_ctrl_c_cancels_and_the_session_runs_afterwards(check, threads):
    check(f"""
    assert is_interrupted(lambda: winnow.argmax(endless, threads={threads}))
    assert winnow.argmax(row, threads={threads}) == row.argmax()
    session = winnow.Session.for_op("ArgMax", threads={threads})
    step = session.bind(endless)
    for call in (lambda: session.run(endless), step, step):
        assert is_interrupted(call)
        assert session.run(row)[0] == row.argmax()
    """)


def test_a_handler_may_return_call_winnow_or_raise(check):
    check("""
    answers = []

    def handler(*_):
        answers.append(winnow.argmax(endless[:4]).tolist())
        if len(answers) == 3:
            raise TimeoutError
        send_soon()

    signal.signal(signal.SIGINT, handler)
    assert is_interrupted(lambda: winnow.argmax(endless), TimeoutError)
    assert answers == [[row.argmax()] * 4] * 3
    """)


def test_a_run_amid_signals_gives_its_answer(check):
    check("""
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    indices = winnow.argmax(endless[:10_000])
    signal.setitimer(signal.ITIMER_REAL, 0)
    assert (indices == row.argmax()).all()
    """)


def test_a_child_forked_by_another_thread_is_interrupted(check):
    check("""
    statuses = []

    def fork():
        if (child := os.fork()) == 0:
            signal.alarm(20)
            os._exit(0 if is_interrupted(lambda: winnow.argmax(endless)) else 1)
        statuses.append(os.waitpid(child, 0)[1])

    thread = threading.Thread(target=fork)
    thread.start()
    thread.join()
    assert statuses == [0]
    """)


def test_small_inputs_with_large_results_are_interrupted(check):
    check("""
    x = row[:16_000].reshape(1, 4000, 2, 2)
    assert winnow.resize_argmax(x, (2, 2), threads=1).shape == (1, 2, 2)
    assert is_interrupted(lambda: winnow.resize_argmax(x, (10_000, 10_000), threads=1))
    """)


def test_a_run_that_began_with_the_gil_gives_it_up(check, write_graph):
    """The signal comes from a Python thread, which needs the GIL to send it."""
    graph = {
        "inputs": [{"name": "x"}, {"name": "size"}],
        "ops": [
            {"op_type": "ResizeArgMax", "op": {}, "inputs": ["x", "size"], "outputs": ["best"]},
            {"op_type": "ReduceMax", "op": {}, "inputs": ["best"], "outputs": ["y"]},
        ],
        "outputs": [{"name": "y"}],
    }
    check(f"""
    session = winnow.Session.load({str(write_graph(graph))!r}, threads=1)
    for _ in range(20):
        session.run(row[:8].reshape(1, 2, 2, 2), [2, 2])
    x = row[:16_000].reshape(1, 4000, 2, 2)
    assert is_interrupted(lambda: session.run(x, [10_000, 10_000]))
    """)
