"""The demo's graph, run from its JSON form, against NumPy."""

from pathlib import Path

import numpy as np

SAMPLE = Path(__file__).resolve().parents[2] / "tools" / "demo" / "samples" / "photograph"


def test_photograph_graph_gives_numpys_answers(winnow):
    scores = np.load(SAMPLE / "scores.npy")
    labels, strengths = scores.argmax(axis=0), scores.max(axis=0)
    strongest = np.argsort(-strengths, axis=None, kind="stable")[:3]
    expected = {
        "labels": labels,
        "strengths": strengths,
        "strongest": np.array(np.unravel_index(strongest, labels.shape)),
        "weakest": np.array(np.unravel_index(strengths.argmin(), labels.shape)),
        "winner": np.bincount(labels.ravel()).argmax(),
        "masks": np.float32(np.arange(len(scores))[:, None, None] == labels),
    }

    winnow("run", SAMPLE / "graph.json", SAMPLE / "scores.npy", "-o", "out")

    for name, array in expected.items():
        np.testing.assert_array_equal(np.load(f"out/{name}.npy"), array, name, strict=True)
