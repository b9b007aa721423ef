"""Sessions of one operator, of a graph, and of a plugin's operator."""

import contextlib
import gc
import sys
import tracemalloc

import numpy as np
import pytest

import winnow
from winnow import Session


def test_run_gives_a_list_of_new_arrays(scores):
    session = Session.for_op("TopK", k=1)
    first = session.run(scores)
    second = session.run(-scores)
    assert type(first) is list
    assert [array.tolist() for array in first] == [[[7], [9]], [[3], [0]]]
    for array in first + second:
        assert array.flags.owndata and array.flags.writeable and array.flags.c_contiguous


def test_a_result_that_could_be_a_view_is_new_too(flatten, scores):
    assert not np.shares_memory(flatten.run(scores)[0], scores)


def test_outputs_are_chosen_and_ordered(scores):
    session = Session.for_op("TopK", k=1, outputs=["indices", "values"])
    assert (session.input_names, session.output_names) == (("x", "k"), ("indices", "values"))
    assert [array.dtype.name for array in session.run(scores)] == ["int64", "float32"]
    assert len(Session.for_op("TopK", k=1, outputs=["values"]).run(scores)) == 1


def test_none_skips_an_input():
    session = Session.for_op("OneHot", depth=2)
    assert session.run(1, None, 7, 3)[0].tolist() == [3, 7]
    assert session.run(1, 3)[0].tolist() == [0, 1, 0]


@pytest.mark.parametrize("k", [2, np.uint8(2), np.array(2)])
def test_numpy_values_serve_as_attributes(scores, k):
    session = Session.for_op("TopK", k=k, largest=np.False_, nan=np.str_("ignore"))
    assert session.run(scores)[0].tolist() == [[-1, 0.5], [0.25, 3]]


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"kk": 1}, "the attributes are: k, axis"),
        ({"k": "five"}, "k takes an integer"),
        ({"k": 2**63}, "k is outside"),
        ({"k": {}}, "attribute k takes"),
        ({"k": [[1]]}, "attribute k takes"),
        ({"nan": "skip"}, "propagate, ignore"),
        ({"nan": "ignore\0"}, "null bytes"),
        ({"nan": "\udc80"}, "not one of"),
        ({"outputs": ["best"]}, "best"),
        ({"outputs": "values"}, "not a list"),
        ({"outputs": []}, "empty"),
        ({"threads": -1}, "threads is outside"),
        ({"threads": 1.5}, "not an integer"),
        ({"memory_limit": -1}, "memory_limit is outside"),
        ({"plugins": "one.so"}, "not a list"),
        ({"plugins": [3]}, "not a path"),
    ],
)
def test_bad_settings(refused, keywords, cause):
    with refused("invalid_argument", cause):
        Session.for_op("TopK", **keywords)


def test_an_unknown_operator(refused):
    with refused("unsupported", "Conv"):
        Session.for_op("Conv")


def test_a_session_runs_again_after_a_failure(scores, refused):
    session = Session.for_op("TopK", k=1)
    with refused("invalid_argument", "TopK: k = 7 exceeds the 4 elements of axis 1"):
        session.run(scores, 7)
    with refused("invalid_argument", "3 inputs"):
        session.run(scores, 1, 1)
    assert session.run(scores)[1].tolist() == [[3], [0]]


def test_the_memory_limit_covers_results(refused):
    session = Session.for_op("OneHot", memory_limit=4000)
    assert session.run(0, 1000)[0].nbytes == 4000
    with refused("limit_exceeded", "4004 bytes exceed .* 4000"):
        session.run(0, 1001)
    with refused("limit_exceeded", str(4 << 30)):
        winnow.one_hot(0, 2**40)


def test_a_result_that_no_machine_can_hold(refused):
    with refused("out_of_memory", "memory"):
        Session.for_op("OneHot", memory_limit=2**62).run(0, 2**58)


def test_runs_leak_nothing(scores):
    def churn():
        for _ in range(300):
            session = Session.for_op("TopK", k=2)
            session.run(scores, [1])
            step = session.bind(scores, [1])
            step()
            assert len(step.outputs) == 2
            with contextlib.suppress(winnow.Error):
                session.run(scores, 9)
        gc.collect()  # Also empties CPython's lists of free objects.

    tracemalloc.start()
    churn()
    references, memory = sys.getrefcount(scores), tracemalloc.get_traced_memory()[0]
    churn()
    growth = tracemalloc.get_traced_memory()[0] - memory
    tracemalloc.stop()
    assert sys.getrefcount(scores) == references
    assert growth < 300 * 16


def test_a_graph(graph_file, scores):
    session = Session.load(graph_file, threads=2)
    assert (session.input_names, session.output_names) == (("x", "count"), ("best", "at"))
    best, at = session.run(scores)
    assert best.tolist() == [[7, 2.25], [9, 3]]
    assert at.tolist() == [[[1, 0], [0, 1]], [[1, 1], [0, 0]]]
    (only,) = Session.load(str(graph_file), outputs=["at"]).run(scores)
    assert only.tolist() == at.tolist()


def test_python_numbers_take_the_declared_type_and_arrays_do_not(graph_file, refused):
    session = Session.load(graph_file)
    assert session.run([[1, 2.5, 0, 0]], 1)[0].tolist() == [[2.5]]
    for count in (1.5, 2**32 + 1):
        with refused("invalid_argument", "'count': int32 cannot hold"):
            session.run([[1, 2, 3, 4]], count)
    with refused("invalid_argument", "float64"):
        session.run(np.zeros((1, 4)))


def test_files_that_hold_no_graph(graph_file, tmp_path, refused):
    whole = graph_file.read_bytes()
    for content in (b"", whole[: len(whole) // 2], b"some text, long enough for a header"):
        graph_file.write_bytes(content)
        with refused("invalid_graph", "."):
            Session.load(graph_file)
    with graph_file.open("wb") as file:
        file.truncate(2**30 + 1)
    with refused("limit_exceeded", "1 GiB"):
        Session.load(graph_file)
    with refused("invalid_argument", r"missing\.wnn.*No such file"):
        Session.load(tmp_path / "missing.wnn")


@pytest.mark.parametrize(
    "contents",
    [b"\0WNNW" * 9999, bytearray(9999), b"{}" * 9999, "{}" * 9999],
    ids=["binary", "bytearray", "bytes", "text"],
)
def test_bad_contents_are_not_quoted_whole(contents):
    with pytest.raises(
        winnow.Error, match=r"cannot load the bytes|is not a path; give JSON"
    ) as caught:
        Session.load(contents)
    assert len(str(caught.value)) < 200


def test_every_kind_of_attribute_reaches_a_plugin(plugins):
    def echo(**attributes):
        return Session.for_op("Echo", plugins=plugins, **attributes).run(0)[0].tolist()

    table = np.array([8, 9], np.float32)[::-1]
    assert echo() == [1, 0.25, -1, -1, -1, -1]
    assert echo(scale=2, flag=True, label="né", weights=(1, 2.5), table=table) == [
        1,
        2,
        1,
        3,
        2.5,
        9,
    ]
    assert echo(scale=np.float32(0.5), weights=np.arange(4)) == [1, 0.5, -1, -1, 3, -1]


def test_a_plugin_belongs_to_its_session(plugins, refused, monkeypatch):
    monkeypatch.chdir(plugins[0].parent)
    assert Session.for_op("Echo", plugins=[plugins[0].name]).output_names == ("echo",)
    with refused("unsupported", "Echo"):
        Session.for_op("Echo")
    with refused("plugin_error", r"missing\.so"):
        Session.for_op("Echo", plugins=["missing.so"])


def test_a_graph_runs_as_written_without_the_optimizer(graph_file, scores, refused):
    results = winnow.Session.load(graph_file, optimize=False).run(scores)
    expected = winnow.Session.load(graph_file).run(scores)
    assert [x.tobytes() for x in results] == [x.tobytes() for x in expected]
    with refused("invalid_argument", "optimize = 'no' is not True or False"):
        winnow.Session.load(graph_file, optimize="no")
