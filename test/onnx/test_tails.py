"""The benchmark's tails, exported from PyTorch, at their real sizes."""

import pytest
from models import run_onnxruntime
from winnow_bench import tails

import winnow


@pytest.mark.parametrize("name", tails.DESCRIPTIONS)
def test_tail_gives_onnx_runtimes_answers(name):
    tail = tails.load(name)
    inputs = {f"x{number}": x for number, x in enumerate(tail.inputs)}
    expected = list(run_onnxruntime(tail.model, inputs).values())
    assert all(y.size > 0 for y in expected)
    assert tails.same_results(expected, tail.results)
    for threads in (1, 2):
        session = winnow.Session.load(tail.model, threads=threads)
        assert tails.same_results(session.run(*tail.inputs), expected)
