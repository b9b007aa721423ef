"""Builder, inputs by name, and the forms of a graph that Session.load takes."""

import json
import os

import numpy as np
import pytest

import winnow
from winnow import Builder, Session


@pytest.fixture
def tail():
    builder = Builder()
    x = builder.input("/head/x", np.float32, ["batch", 4])
    k = builder.input("k", "int64", [], optional=True)
    builder.op("TopK", builder.op("Mul", x, 2.0), k, k=2, outputs=["best", "at"])
    builder.output("best")
    builder.output("at", "int64", [None, -1])
    return builder


def test_a_built_graph_runs(tail, scores):
    best, at = tail.session(threads=1).run(scores)
    assert (best.tolist(), at.tolist()) == ([[14, 4.5], [18, 6]], [[3, 1], [0, 2]])


def test_inputs_by_name(tail, scores, refused):
    session = tail.session(outputs=["at"])
    assert session.run(k=1, **{"/head/x": scores})[0].tolist() == [[3], [0]]
    step = session.bind(scores, k=1)
    step()
    assert step.outputs[0].tolist() == [[3], [0]]
    with refused("invalid_argument", "no input 'x'; inputs: '/head/x', 'k'"):
        session.run(x=scores)
    with refused("invalid_argument", "by position and by name"):
        session.run(scores, 1, k=1)
    with refused("invalid_argument", "/head/x"):
        session.run(k=1)


@pytest.mark.parametrize("name", ["tail.wnn", "tail.JSON"])
def test_a_saved_graph_loads_in_every_form(tail, scores, tmp_path, name):
    path = tmp_path / name
    tail.save(path)
    assert list(tmp_path.iterdir()) == [path]
    data = path.read_bytes()
    (tmp_path / "no extension").write_bytes(data)
    sources = [path, os.fsencode(path), tmp_path / "no extension"]
    for source in (*sources, data, bytearray(data), memoryview(data)):
        assert Session.load(source).run(scores)[1].tolist() == [[3, 1], [0, 2]]


def test_declarations_are_saved(tail, tmp_path):
    tail.save(tmp_path / "tail.json")
    x, k = json.loads((tmp_path / "tail.json").read_text())["inputs"]
    assert (x["dtype"], x["shape"], x["dimension_names"]) == ("float32", [-1, 4], ["batch", ""])
    assert (k["shape"], k["optional"]) == ([], True)


def test_bad_json_names_its_line(refused):
    with refused("invalid_graph", r"the bytes: line 2: inputs\[0\].shape"):
        Session.load(b'{"inputs":\n[{"name": "x", "shape": 3}]}')
    with refused("invalid_argument", r"missing\.wnn.*No such file"):
        Session.load(b"missing.wnn")


def test_subgraphs(tmp_path):
    def branch(operator):
        builder = Builder()
        builder.output(builder.op(operator, builder.input("x")))
        return builder

    builder = Builder()
    c, x = builder.input("c", "bool"), builder.input("x")
    builder.output(builder.op("If", c, x, then_branch=branch("Neg"), else_branch=branch("Abs")))
    builder.save(tmp_path / "if.json")
    session = Session.load(tmp_path / "if.json")
    assert [session.run(c, [-1, 2])[0].tolist() for c in (True, False)] == [[1, -2], [1, 2]]


def test_constants_are_copied_and_outputs_counted():
    builder = Builder()
    values = np.arange(8)
    parts = builder.op("Split", values[::-2], num_outputs=2, outputs=2)
    values[:] = 0
    for part in parts:
        builder.output(part)
    assert [y.tolist() for y in builder.session().run()] == [[7, 5], [3, 1]]


def test_a_plugins_operator(plugins):
    builder = Builder(plugins=plugins)
    builder.output(builder.op("Echo", builder.input("x"), scale=2))
    assert builder.session().run(0)[0].tolist()[1] == 2


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda b: b.op("Nope", "best"), "Nope"),
        (lambda b: b.op("Neg", "nowhere"), "nowhere"),
        (lambda b: b.op("Neg", ("best", "at")), "choose one of"),
        (lambda b: b.op("TopK", "best", kay=1), "kay"),
        (lambda b: b.input("k"), "'k'"),
        (lambda b: b.input("z", "real"), "not a type"),
        (lambda b: b.input("z", shape=[1.5]), "not an integer"),
        (lambda b: b.constant([[1], [2, 3]], "ragged"), "ragged"),
        (lambda b: b.save("tail.onnx"), "must end in .wnn or .json"),
        (lambda b: b.save("no such folder/tail.wnn"), "No such file"),
    ],
)
def test_a_mistake_leaves_the_graph_as_it_was(tail, mistake, cause):
    before = tail.to_bytes()
    with pytest.raises(winnow.Error, match=cause):
        mistake(tail)
    assert tail.to_bytes() == before


def test_resize_argmax_passes_asymmetric_on():
    x = np.float32([[[[1, 0]], [[0, 0.9]]]])
    assert winnow.resize_argmax(x, (1, 8)).ravel().tolist() == [0] * 4 + [1] * 4
    assert winnow.resize_argmax(x, (1, 8), asymmetric=True).ravel().tolist() == [0] * 3 + [1] * 5


@pytest.mark.parametrize("attributes", [{"num_outputs": 3}, {"split": [1, 2, 3]}])
def test_a_split_has_as_many_parts_as_its_attributes_say(attributes):
    builder = Builder()
    for part in builder.op("Split", builder.input("x"), **attributes):
        builder.output(part)
    parts = builder.session().run(np.arange(6))
    assert len(parts) == 3
    assert np.concatenate(parts).tolist() == list(range(6))
