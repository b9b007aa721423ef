"""The docs' plugin: in the installed command line, in graphs and from Python."""

import json

import numpy as np
import pytest
from embedding_tools import EXAMPLES, build_against, call, run

import winnow

SOURCE = (EXAMPLES / "plugin/count_above.c").read_text()
GRAPH = EXAMPLES / "plugin/graph.json"
X = np.random.default_rng(1).integers(0, 5, (300, 200)).astype(np.float32)


@pytest.fixture(scope="session")
def plugin(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    return build_against(prefix, EXAMPLES / "plugin", folder) / "libcount_above.so"


@pytest.fixture
def program(prefix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)
    return prefix / "bin/winnow"


@pytest.fixture
def compile_library(prefix, tmp_path):
    def compile_text(text):
        path = tmp_path / "variant.so"
        run("cc", "-xc", "-shared", "-fPIC", "-I", prefix / "include", "-", "-o", path, input=text)
        return path

    return compile_text


def test_links_nothing_of_winnow(plugin):
    assert "winnow" not in run("nm", "--dynamic", "--undefined-only", plugin)


def test_command_line(program, plugin):
    assert "What an element must exceed" in run(
        program, "ops", "example.CountAbove", "--plugin", plugin
    )
    run(program, "op", "example.CountAbove", "x.npy", "threshold=3", "--plugin", plugin, "-o", ".")
    assert np.array_equal(np.load("counts.npy"), (X > 3).sum(1))


def test_graph(program, plugin):
    expected = (X > 2).sum(1).argmax()
    run(program, "convert", GRAPH, "graph.wnn", "--plugin", plugin)
    run(program, "run", "graph.wnn", "x.npy", "--plugin", plugin, "-o", ".")
    assert np.load("fullest_row.npy") == expected
    assert winnow.Session.load("graph.wnn", plugins=[plugin]).run(X) == [expected]


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_python(plugin, threads):
    session = winnow.Session.for_op(
        "example.CountAbove", threshold=3, inclusive=True, plugins=[plugin], threads=threads
    )
    for x in (X, X.T, X[::-2, 1::3], X[:0], X[:, :0]):
        assert np.array_equal(session.run(x)[0], (x >= 3).sum(1))
    with pytest.raises(winnow.Error, match="x must have rank 2, not 1"):
        session.run(X[0])
    with pytest.raises(winnow.Error, match="float64"):
        session.run(np.float64(X))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("= WINNOW_API_VERSION", "= 999", "needs API version 999"),
        ("winnow_plugin_init", "start", "no entry point winnow_plugin_init"),
        ('"example.CountAbove"', '"ArgMax"', "ArgMax"),
    ],
)
def test_bad_plugin(program, compile_library, old, new, cause):
    path = compile_library(SOURCE.replace(old, new))
    result = call(program, "ops", "--plugin", path)
    assert result.returncode == 1
    assert cause in result.stderr
    assert str(path) in result.stderr
    with pytest.raises(winnow.Error, match=cause) as refusal:
        winnow.operators(plugins=[path])
    assert refusal.value.status == "plugin_error"


def test_two_plugins_with_one_name(plugin, compile_library):
    with pytest.raises(
        winnow.Error, match=r"example.CountAbove.*already|already.*example.CountAbove"
    ):
        winnow.operators(plugins=[plugin, compile_library(SOURCE)])


def test_a_graph_never_loads_a_library(program, compile_library, tmp_path):
    mark = '__attribute__((constructor)) static void mark(void) { fclose(fopen("loaded", "w")); }'
    path = compile_library(SOURCE + mark)
    for name in ("example.CountAbove", "libexample.CountAbove"):
        (tmp_path / f"{name}.so").symlink_to(path)
    graph = json.loads(GRAPH.read_text())
    for name in ("example.CountAbove", str(path), f"./{path.name}"):
        graph["ops"][0]["op"]["type"] = name
        (tmp_path / "graph.json").write_text(json.dumps(graph))
        result = call(program, "run", "graph.json", "x.npy")
        assert result.returncode == 1
        assert name in result.stderr
    assert not (tmp_path / "loaded").exists()
    run(program, "ops", "--plugin", path)
    assert (tmp_path / "loaded").exists()
