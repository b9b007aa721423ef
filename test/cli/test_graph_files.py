"""JSON and .wnn graphs, and conversion between them."""

import json
import re
import shlex
import struct
from pathlib import Path

import numpy as np
import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"


def read_strict_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"), parse_constant=pytest.fail)


@pytest.fixture
def round_trip(winnow, write_graph):
    """A graph after JSON -> .wnn -> JSON, having checked that a further turn changes no byte."""

    def convert(graph):
        winnow("convert", write_graph(graph), "first.wnn")
        winnow("convert", "first.wnn", "again.json")
        winnow("convert", "again.json", "second.wnn")
        assert Path("first.wnn").read_bytes() == Path("second.wnn").read_bytes()
        return read_strict_json("again.json")

    return convert


def test_conversion_keeps_the_graph_and_its_answer(winnow, tail, round_trip):
    assert round_trip(tail) == tail
    assert Path("first.wnn").read_bytes()[4:8] == b"WNNW"
    assert winnow("run", "first.wnn", "scores.npy") == winnow("run", "graph.json", "scores.npy")


def test_conversion_keeps_every_bit_of_a_number(tail, round_trip):
    noise = np.frombuffer(np.random.default_rng(4).bytes(4000))
    reals = [1e-44, 5e-324, 1.7976931348623157e308, -0.0, 0.1, 1e22, "inf", "-inf", "nan"]
    reals += noise[np.isfinite(noise)].tolist()
    tail["constants"] += [
        {"name": "reals", "dtype": "float64", "shape": [len(reals)], "reals": reals},
        {"name": "ends", "dtype": "int64", "shape": [2], "integers": [-(2**63), 2**63 - 1]},
        {"name": "bytes", "dtype": "uint8", "shape": [256], "data": list(range(256))},
    ]
    assert json.dumps(round_trip(tail)) == json.dumps(tail)


def test_conversion_tells_empty_and_zero_from_absent(tail, round_trip):
    tail["inputs"][1] = {"name": "count", "dtype": "int64", "shape": [], "optional": True}
    tail["ops"][0]["op"] = {"k": 0, "axis": 0, "largest": False}
    tail["ops"].append(
        {"op_type": "Reshape", "op": {"shape": []}, "inputs": ["x"], "outputs": ["y"]}
    )
    tail["ops"].append(
        {"op_type": "TopK", "op": {}, "inputs": ["x", "count"], "outputs": ["", "z"]}
    )
    assert round_trip(tail) == tail


def test_conversion_keeps_names(tail, round_trip):
    tail["ops"][0]["name"] = 'é 猫 🙂 "quoted" back\\slash // /* \t'
    assert round_trip(tail) == tail


SPELLINGS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "comments": lambda text: "// é\n" + text.replace('"ops"', '/* a\nb */ "ops"') + " // end",
    "trailing commas": lambda text: re.sub(r"(\n *[\]}])", r",\1", text),
    "bare keys": lambda text: re.sub(r'"(\w+)":', r"\1:", text),
    "sorted keys": lambda text: json.dumps(json.loads(text), sort_keys=True),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_json_as_people_save_it(winnow, tail, spelling):
    Path("other.json").write_bytes(SPELLINGS[spelling](Path("graph.json").read_text()).encode())
    assert winnow("run", "other.json", "scores.npy") == winnow("run", "graph.json", "scores.npy")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_encodings(winnow, tail, encoding):
    Path("wide.json").write_bytes(Path("graph.json").read_text().encode(encoding))
    assert "UTF-16" in winnow.refuses("inspect", "wide.json")


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b'{\n"inputs": [', "line 2: "),
        (b'{\n\n"input": []}', "line 3: unknown field: input"),
        (b'{"inputs": [{\r\n  "shape": [2.0]\r\n}]}', '(in: "shape": [2.0])'),
        (b'{"ops": [{"op_type": "Topk", "op": {}}]}', "Topk"),
        (b'{"ops": [{"op_type": "TopK", "op": {"kk": 1}}]}', "kk"),
        (b'{"inputs": [{"name": "caf\xe9"}]}', "UTF-8"),
        (b'{"format_version": 1000}', "1000"),
        (b'{"outputs": [{"name": "ghost"}]}', "ghost"),
        (b"{} {}", "line 1: "),
        (b"{}\0{", "null bytes"),
        (b'include "graph.json";', "line 1: "),
        (b"\x10\0\0\0WNNW" + b"\xff" * 40, "bad.json: "),
    ],
)
def test_bad_graph_names_its_cause(winnow, contents, cause):
    Path("bad.json").write_bytes(contents)
    for command in (["inspect"], ["run"], ["bench"], ["convert", "out.wnn"]):
        message = winnow.refuses(command[0], "bad.json", *command[1:])
        assert "bad.json" in message
        assert cause in message
    assert not Path("out.wnn").exists()


DYNAMIC = "; write -1 for a dynamic dimension"
MISFITS = [
    ("[-1, 4]", '["batch", 4]', f'inputs[0].shape[0] takes a 64-bit integer, not "batch"{DYNAMIC}'),
    ("[-1, 4]", '[1, "?"]', f'inputs[0].shape[1] takes a 64-bit integer, not "?"{DYNAMIC}'),
    ("[-1, 4]", "[null, 4]", f"not null{DYNAMIC}"),
    ("[-1, 4]", "[None, 4]", f"not None{DYNAMIC}"),
    ("[-1, 4]", "(1, 4)", "inputs[0].shape takes a list in [ ], not a tuple"),
    ("[-1, 4]", "[1 4]", "expecting: ,"),
    ('"k": 2', '"k": 2.0', "ops[0].op.k takes a 64-bit integer, not 2.0; write it without a point"),
    ('"k": 2', '"k": [2]', "ops[0].op.k takes a 64-bit integer, not a list"),
    ('"k": 2', '"k": true', "ops[0].op.k takes a 64-bit integer, not true"),
    ('"k": 2', f'"k": {2**63}', f"ops[0].op.k takes a 64-bit integer, not {2**63}"),
    ('"k": 2', '"largest": True', "ops[0].op.largest takes true or false, not True"),
    ('"k": 2', '"kk": 2', "unknown field: kk; TopK has k, axis, "),
    ('"ignore"', '"skip"', 'ops[0].op.nan takes one of propagate, ignore, not "skip"'),
    ('"float32"', '"float"', "inputs[0].dtype takes one of any, float64, float32, "),
    ('"pick"', "3", "ops[0].name takes a string in quotes, not 3"),
    ('"TopK"', '"Topk"', "ops[0].op_type takes an operator that 'winnow ops' lists, not \"Topk\""),
    ('"integers": [2, 2]', '"data": [256]', "data[0] takes an integer from 0 to 255, not 256"),
    ('"integers": [2, 2]', '"reals": [1, "x"]', 'constants[0].reals[1] takes a number, not "x"'),
    ('{"name": "at"}', '"at"', 'outputs[1] takes an object in { }, not "at"'),
    ('"op_type": "UnravelIndex", ', "", "ops[1].op needs op_type before it, or right after it"),
]


@pytest.mark.parametrize(("right", "wrong", "cause"), MISFITS)
def test_a_value_that_does_not_fit_is_named(winnow, tail, right, wrong, cause):
    Path("bad.json").write_text(json.dumps(tail).replace(right, wrong))
    assert cause in winnow.refuses("inspect", "bad.json")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_misfit_is_found_on_its_line_in_any_spelling(winnow, tail, write_graph, spelling):
    tail["ops"][0]["name"] = 'a "{" // ['
    tail["ops"][1]["op"] = {"dims": [2, "?", 2]}
    text = SPELLINGS[spelling](Path(write_graph(tail)).read_text())
    Path("bad.json").write_bytes(text.encode())
    line = 1 + text[: text.index("?")].count("\n")
    assert f"line {line}: ops[1].op.dims[1] takes" in winnow.refuses("inspect", "bad.json")


def test_json_that_is_cut_short_is_not_blamed_on_a_field(winnow, tail):
    text = json.dumps(tail)
    for length in range(1, len(text), 3):
        Path("bad.json").write_text(text[:length])
        assert not re.search("takes|needs|unknown field", winnow.refuses("inspect", "bad.json"))


def test_wrong_kinds_of_file(winnow, tail):
    winnow("convert", "graph.json", "graph.wnn")
    assert "it is a .npy array" in winnow.refuses("run", "scores.npy", "graph.wnn")
    assert "it is a Winnow graph" in winnow.refuses("run", "graph.wnn", "graph.wnn")
    assert "directory" in winnow.refuses("inspect", ".")
    assert ".wnn or .json" in winnow.refuses("convert", "graph.wnn", "graph.txt")


def test_size_limits(winnow):
    with Path("huge.wnn").open("wb") as file:
        file.truncate(2**30 + 1)
    assert "limit of 1024 MiB" in winnow.refuses("inspect", "huge.wnn")
    Path("huge.json").write_bytes(b"{}" + b" " * 2**26)
    assert "limit of 64 MiB" in winnow.refuses("inspect", "huge.json")


def test_damaged_wnn_is_refused_or_read(winnow, tail):
    winnow("convert", "graph.json", "graph.wnn")
    whole = Path("graph.wnn").read_bytes()
    Path("bad.wnn").write_bytes(whole[: len(whole) // 2])
    winnow.refuses("inspect", "bad.wnn")
    for place in range(0, len(whole), 4):
        Path("bad.wnn").write_bytes(whole[:place] + struct.pack("<i", 12) + whole[place + 4 :])
        for command in (["inspect", "bad.wnn"], ["convert", "bad.wnn", "out.json"]):
            result = winnow.call(*command)
            assert (result.returncode, result.stderr[:8]) in [(0, b""), (1, b"winnow: ")]


def test_the_documented_examples(winnow):
    np.save("scores.npy", np.array([[0.5, 2.25, -1], [9, 0.1, 3]], np.float32))
    pages = [(DOCS / name).read_text(encoding="utf-8") for name in ("graph-format.md", "cli.md")]
    Path("peaks.json").write_text(re.findall(r"```json\n(.*?)```", pages[0], re.DOTALL)[0])
    for page in pages:
        sessions = "".join(re.findall(r"```console\n(.*?)```", page, re.DOTALL))
        examples = re.findall(r"^\$ winnow (.*)\n((?:(?!\$).*\n)*)", sessions, re.MULTILINE)
        assert examples
        for command, output in examples:
            assert winnow(*shlex.split(command)) == output
