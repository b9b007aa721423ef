"""Runs the committed graph files."""

import json
import math
from pathlib import Path

import numpy as np
from interface import output_of

GRAPHS = Path(__file__).resolve().parent / "graphs"


def make_input(declared):
    """Numbers from -5 to 5 with many ties; one is a NaN if the name ends in "with_nan"."""
    places = np.arange(math.prod(declared["shape"]))
    values = (places**2 * 7 % 23 % 11 - 5).astype(declared["dtype"])
    if declared["name"].endswith("with_nan"):
        values[len(values) // 2] = np.nan
    return values.reshape(declared["shape"])


def answer_of(program, graph_file, source, folder):
    """One line for each output of `graph_file`, whose inputs the JSON `source` declares."""
    inputs = []
    for declared in json.loads(source.read_text())["inputs"]:
        inputs.append(folder / f"{declared['name']}.npy")
        np.save(inputs[-1], make_input(declared))
    results = folder / graph_file.stem
    output_of(program, "run", graph_file, *inputs, "-o", results)
    arrays = {path.stem: np.load(path) for path in sorted(results.iterdir())}
    return "".join(f"{name}: {x.dtype} {x.shape} {x.tolist()}\n" for name, x in arrays.items())
