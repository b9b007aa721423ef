"""Exports the models that the cache lacks."""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import torch

from . import NAMES, TORCHVISION, path_of, torchvision_models, yolo_models


def export(name: str) -> None:
    """The model is moved into place last, so that its presence marks a finished export."""
    path = path_of(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    family = torchvision_models if name in TORCHVISION else yolo_models
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder, torch.no_grad():
        model, image = family.export(name, Path(folder))
        np.savez(path.with_suffix(".npz"), images=image.numpy())
        model.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev export-models")
    parser.add_argument("names", nargs="*", metavar="NAME")
    names = parser.parse_args().names or NAMES
    if unknown := [name for name in names if name not in NAMES]:
        parser.error(f"there is no model {unknown[0]!r}; there are {', '.join(NAMES)}")
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    for name in names:
        if not path_of(name).exists():
            export(name)
        print(path_of(name), flush=True)


if __name__ == "__main__":
    main()
