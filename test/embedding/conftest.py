"""Fixtures that install the build which WINNOW_CLI is part of, and use it as hosts would."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from embedding_tools import CHECKOUT, EXAMPLES, HERE, SAMPLE, build_against, run


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: builds all of Winnow again")


@pytest.fixture(scope="session")
def build():
    if "WINNOW_CLI" not in os.environ:
        pytest.fail("set WINNOW_CLI to a built program, such as build/release/bin/winnow")
    return Path(os.environ["WINNOW_CLI"]).resolve().parents[1]


@pytest.fixture(scope="session")
def prefix(build, tmp_path_factory):
    """An installation that has been moved since."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", build, "--prefix", folder / "original")
    return (folder / "original").rename(folder / "moved")


@pytest.fixture(scope="session")
def library(prefix):
    (path,) = prefix.rglob("libwinnow.so.1")
    return path


@pytest.fixture(scope="session")
def hosts(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hosts")
    plugin = shutil.copy(EXAMPLES / "plugin/count_above.c", folder)
    return build_against(prefix, HERE / "hosts", folder, PLUGIN_SOURCE=plugin)


@pytest.fixture(scope="session")
def job(prefix, tmp_path_factory):
    """The folder that hosts/job.c reads: the demo's job, made large enough to be threaded."""
    folder = tmp_path_factory.mktemp("job")
    scores = np.tile(np.load(SAMPLE / "scores.npy"), (1, 4, 1))
    graph = json.loads((SAMPLE / "graph.json").read_text())
    graph["inputs"][0]["shape"] = scores.shape
    graph["constants"][0]["integers"] = scores.shape[1:]
    (folder / "graph.json").write_text(json.dumps(graph))
    run(prefix / "bin/winnow", "convert", "graph.json", "graph.wnn", cwd=folder)

    labels, strengths = scores.argmax(0), scores.max(0)
    places = np.indices(labels.shape).reshape(2, -1)
    answer = {
        "labels": labels,
        "strengths": strengths,
        "strongest": places[:, np.argsort(-strengths.ravel(), kind="stable")[:3]],
        "weakest": places[:, strengths.argmin()],
        "winner": np.bincount(labels.ravel()).argmax(),
        "masks": np.float32(np.arange(len(scores))[:, None, None] == labels),
    }
    np.save(folder / "scores.npy", scores)
    (folder / "scores.bin").write_bytes(scores.tobytes())
    outputs = [answer[output["name"]].tobytes() for output in graph["outputs"]]
    (folder / "answer.bin").write_bytes(b"".join(outputs))
    return folder


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository of the checkout as it stands, uncommitted changes included."""
    folder = tmp_path_factory.mktemp("repository") / "winnow"
    shutil.copytree(CHECKOUT, folder, ignore=shutil.ignore_patterns(".*", "build", "__pycache__"))
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=Snapshot")
    return folder
