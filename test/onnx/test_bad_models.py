"""Models that are unsupported, damaged, or that point outside their folder."""

import contextlib
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from models import parse, run_winnow, save

import winnow

WEIGHTS = np.float32([1, 2, 3, 4])


def refusal(path, status="invalid_graph"):
    with pytest.raises(winnow.Error) as caught:
        winnow.Session.load(path)
    assert caught.value.status == status, caught.value
    return str(caught.value)


def test_one_message_counts_the_unsupported_nodes(program):
    chain = " ".join(f"[convolution{i}] t{i + 1} = Conv<group=2>(t{i}, t0)" for i in range(200))
    graph = f"""(float[1, 1, 1, 1] t0) => (a, b, c, d, e) {{ {chain}
        a = com.example.Neg(t200)
        [to_text] b = Cast<to=8>(t0)
        [odd] c = Neg<colour=1>(t0)
        [mirror] d = Pad<mode="mirror">(t0, t0)
        [fine] e = Abs(t0)
        [unused] f = Dropout(t0) }}"""
    path = save(parse(graph))
    for message in (refusal(path, "unsupported"), program.refuses("inspect", path)):
        assert "204 nodes are not supported" in message
        assert "'convolution2' and 197 more" in message
        assert len(message) < 1000
        for part in (
            "com.example.Neg",
            "makes 'a'",
            "type string): 'to_text'",
            "'colour'",
            "'mirror'",
        ):
            assert part in message
        assert "'fine'" not in message
        assert "'unused'" not in message


@pytest.mark.parametrize(
    ("opset", "graph", "reason"),
    [
        (5, "(float[2] x) => (y) { y = Clip(x) }", "opset 5 is outside 6 to"),
        (18, '(x, s) => (y) { y = Resize<mode="cubic">(x, , s) }', "cubic"),
        (18, "(x, s) => (y) { y = Resize<antialias=1>(x, , s) }", "antialias"),
        (18, "(x) => (y) { y = MaxPool<kernel_shape=[2]>(x) }", "two axes"),
        *(
            (18, f"(x, float[2, 2, 1, 1] w) => (y) {{ y = Conv<{form}>(x, w) }}", "1 x 1")
            for form in ("kernel_shape=[3, 3]", "strides=[2, 2]", "pads=[0, 0, 1, 0]", "group=2")
        ),
        (18, "(c) => (y) { y = If(c) }", "no then_branch"),
        (18, "(n) => (y) { y = Loop<body = b (i) => (i) {}>(n) }", "not the node's"),
        (1000, "(float[2] x) => (y) { y = Neg(x) }", "opset 1000 is outside"),
        (18, "(float[1,1,1,1,1,1,1,1,1] x) => (y) { y = Neg(x) }", "rank limit of 8"),
        (18, "(string[2] x) => (x) {}", "no type string"),
        (18, "(float[2] x) => (y) { y = ArgMax<axis=0.5>(x) }", "'axis' has the wrong type"),
        (18, "(float[2] x) => (y) { y = OneHot(x) }", "3 input"),
        (18, "(float[2] x) => (y) { y = Constant() }", "exactly one value"),
    ],
)
def test_unsupported(opset, graph, reason):
    assert reason in refusal(save(parse(graph, opset)), "unsupported")


@pytest.mark.parametrize(
    ("nodes", "reason"),
    [
        ("y = Neg(z)", "'z' is used but never defined"),
        ("z = Neg(x)", "'y' is used but never defined"),
        ("y = Neg(x) y = Abs(x)", "'y' is defined twice"),
        ("y = Add(x, z) z = Neg(y)", "cycle"),
    ],
)
def test_a_graph_that_contradicts_itself(nodes, reason):
    assert reason in refusal(save(parse(f"(float[2] x) => (y) {{ {nodes} }}")))


def test_names_stay_text(program):
    model = parse("(float[2] x) => (y) { y = Dropout(x) }")
    model.graph.node[0].name = "\x1b[2J\n"
    assert "\\x1b[2J" in refusal(save(model), "unsupported")
    assert "[2J" in program.refuses("run", "model.onnx")
    model.graph.node[0].name = "a\0b"
    assert "null byte" in refusal(save(model))


def holding(**fields):
    model = parse("() => (y) { y = Identity(w) }")
    model.graph.initializer.add(**{"name": "w", "data_type": 1, "dims": [4], **fields})
    return model


@pytest.mark.parametrize(
    ("fields", "status", "reason"),
    [
        ({"raw_data": b"12345"}, "invalid_graph", "5 bytes, but its shape needs 16"),
        ({"float_data": [1]}, "invalid_graph", "1 elements, but its shape needs 4"),
        ({"int64_data": [1, 2, 3, 4]}, "invalid_graph", "0 elements"),
        ({"dims": [-4]}, "invalid_graph", "negative dimension"),
        ({"dims": [2**40, 2**40]}, "invalid_graph", "overflows"),
        ({"dims": [2**40]}, "limit_exceeded", "1 GiB"),
        ({"data_type": 999}, "unsupported", "no type number 999"),
    ],
)
def test_a_bad_initialiser(fields, status, reason):
    assert reason in refusal(save(holding(**fields)), status)


def test_cut_and_altered_files_never_crash():
    graph = """(float[n, 4] x) => (y) <int64[1] k = {2}, float[2] v = {0, 1}> {
        s = Softmax<axis=1>(x) t, i = TopK(s, k) y = OneHot(i, k, v) }"""
    whole = parse(graph, 11).SerializeToString()
    path = Path("model.onnx")
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        assert ("cut short" if path.stat().st_size else "it is empty") in refusal(path)
    for place in range(len(whole)):
        for byte in (0, 0xFF, whole[place] ^ 1, whole[place] ^ 8):
            path.write_bytes(whole[:place] + bytes([byte]) + whole[place + 1 :])
            with contextlib.suppress(winnow.Error):
                winnow.Session.load(path)


def external(**place):
    """A model in inner/, with good data both beside it and outside its folder."""
    Path("inner/weights").mkdir(parents=True)
    for path in ("inner/weights/w.bin", "inner-secret.bin"):
        Path(path).write_bytes(b"head" + WEIGHTS.tobytes())
    os.symlink("weights/w.bin", "inner/near")
    os.symlink("../inner-secret.bin", "inner/far")
    os.symlink("..", "inner/up")
    os.mkfifo("inner/pipe")
    entries = [{"key": key, "value": str(value)} for key, value in {"offset": 4, **place}.items()]
    model = holding(data_location=onnx.TensorProto.EXTERNAL, external_data=entries)
    # The head reads the tensor too.
    model.graph.node.extend(parse("() => (z) { t = Dropout(w) z = Neg(t) }").graph.node)
    return model


@pytest.mark.parametrize(
    "place", [{"location": "weights/w.bin"}, {"location": "./near", "length": 16}]
)
def test_external_data_inside_the_folder(place):
    path = save(external(**place), "inner/model.onnx")
    np.testing.assert_array_equal(run_winnow(path, {})["y"], WEIGHTS)


@pytest.mark.parametrize(
    ("place", "reason"),
    [
        ({"location": "../inner-secret.bin"}, "outside the model's folder"),
        ({"location": "weights/../../inner-secret.bin"}, "outside the model's folder"),
        ({"location": "HERE/inner-secret.bin"}, "outside the model's folder"),
        ({"location": "far"}, "symbolic link"),
        ({"location": "up/inner-secret.bin"}, "symbolic link"),
        ({"location": "pipe"}, "not a regular file"),
        ({"location": "weights"}, "not a regular file"),
        ({"location": "missing"}, "No such file"),
        ({"location": "near\0"}, "no valid file name"),
        ({}, "no valid file name"),
        ({"location": "near", "offset": 5}, "past the end"),
        ({"location": "near", "offset": 2**64 - 1}, "past the end"),
        ({"location": "near", "length": 2**64 - 1}, "past the end"),
        ({"location": "near", "offset": -4}, "not a number of bytes"),
        ({"location": "near", "length": "16x"}, "not a number of bytes"),
    ],
)
def test_external_data_that_is_refused(program, place, reason):
    model = external(**{k: str(v).replace("HERE", os.getcwd()) for k, v in place.items()})
    assert reason in refusal(save(model, "inner/model.onnx"))
    model.graph.output[0].name = "z"
    path = save(model, "inner/model.onnx")
    assert reason in program.refuses(
        "convert", path, "out/t.wnn", "--from", "t", "--head", "out/h.onnx"
    )
    assert not Path("out").exists()


def link(path, target):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    os.symlink(os.path.relpath(target, Path(path).parent), path)
    return path


def cached_model(folder, data):
    """A model in a hub's cache, whose external data is a link to the new file `data`."""
    Path("hub/models--a/blobs").mkdir(parents=True, exist_ok=True)
    blob = save(external(location="w.data"), "hub/models--a/blobs/01")
    Path(data).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy("inner/weights/w.bin", data)
    link(f"hub/models--a/{folder}/w.data", data)
    return link(f"hub/models--a/{folder}/model.onnx", blob)


@pytest.mark.parametrize("folder", ["snapshots/1f", "snapshots/1f/onnx"])
@pytest.mark.parametrize("data", ["hub/models--a/blobs/02", "hub/blobs/ab/ab02"])
def test_a_model_in_a_hubs_cache(program, folder, data):
    path = cached_model(folder, data)
    np.testing.assert_array_equal(run_winnow(path, {})["y"], WEIGHTS)
    assert "[1, 2, 3, 4]" in program("run", path).replace(".0", "")


@pytest.mark.parametrize(
    ("folder", "data"),
    [
        ("snapshots/1f", "hub/token"),
        ("snapshots/1f", "hub/models--a/refs/main"),
        ("snapshots/1f", "hub/models--b/blobs/02"),
        ("snapshots/1f", "blobs/02"),
        ("other/1f", "hub/models--a/blobs/02"),
    ],
)
def test_a_link_out_of_a_hubs_cache(folder, data):
    assert "symbolic link" in refusal(cached_model(folder, data))


def test_blobs_that_are_a_link_to_elsewhere():
    Path("elsewhere").mkdir()
    link("hub/models--a/blobs", "elsewhere")
    assert "symbolic link" in refusal(cached_model("snapshots/1f", "hub/models--a/blobs/02"))


@pytest.mark.parametrize("holder", ["initialisers", "attributes"])
def test_external_data_that_is_used_over_and_over(program, holder):
    """It is refused before it is read: there is no such file."""
    model = parse("(float[N] x) => (float[N] y) {y = Max(x)}")
    for number in range(200):
        tensor = onnx.TensorProto(name=f"t{number}", data_type=1, dims=[2 << 20])
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="weights")
        model.graph.node[0].input.append(tensor.name)
        if holder == "initialisers":
            model.graph.initializer.append(tensor)
        else:
            model.graph.node.append(
                onnx.helper.make_node("Constant", [], [tensor.name], value=tensor)
            )
    assert "graph size limit of 1 GiB" in program.refuses("inspect", save(model))


def test_too_many_nodes(program):
    model = parse("(float[N] x) => (float[N] y) {y = Neg(x)}")
    model.graph.node.extend([model.graph.node[0]] * 99_999)
    assert "100000 nodes exceed the node limit" in program.refuses("inspect", save(model))


def test_external_data_of_the_wrong_length():
    path = save(external(location="near", length=8), "inner/model.onnx")
    assert "8 bytes, but its shape needs 16" in refusal(path)


def test_an_importer_that_does_not_load_is_an_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "winnow._onnx", None)
    assert "ONNX import does not load" in refusal(save(holding()), "unsupported")
