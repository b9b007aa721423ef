"""The output of real models, computed once and kept outside the checkout."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from .cases import Array, cache_directory


class UnavailableError(Exception):
    """The model could not be fetched or run."""


def run_language_model() -> dict[str, Array]:
    """distilgpt2 reads 128 tokens of the licence."""
    import transformers

    name = "distilbert/distilgpt2"
    licence = (Path(__file__).parents[3] / "LICENSE").read_text(encoding="utf-8")
    text = " ".join(licence.split()[:200])
    tokens = transformers.AutoTokenizer.from_pretrained(name)(text, return_tensors="pt").input_ids
    model = transformers.AutoModelForCausalLM.from_pretrained(name).eval()
    logits = model(tokens[:, :128]).logits[0].detach().numpy()
    return {"logits": logits, "last_logits": logits[-1]}


def run_image_model() -> dict[str, Array]:
    """ResNet-18's classifier at each position of a photograph, at seven exposures."""
    import skimage.data
    import timm
    import torch

    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval().requires_grad_(False)
    photograph = torch.from_numpy(skimage.data.astronaut()).permute(2, 0, 1)[None] / 255
    photograph = torch.nn.functional.interpolate(photograph, size=1024, mode="bilinear")
    mean, deviation = (
        torch.tensor(model.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std")
    )
    maps = []
    for exposure in (1.0, 0.4, 0.6, 0.8, 1.2, 1.4, 1.6):
        features = model.forward_features(((photograph * exposure).clamp(0, 1) - mean) / deviation)
        maps.append(model.fc(features[0].movedim(0, -1)).movedim(-1, 0).numpy())
    return {"class_maps": maps[0], "label_maps": np.stack(maps).argmax(1)}


MODELS: dict[str, Callable[[], dict[str, Array]]] = {
    "logits": run_language_model,
    "last_logits": run_language_model,
    "class_maps": run_image_model,
    "label_maps": run_image_model,
}


def path_of(name: str) -> Path:
    return cache_directory() / "recordings" / f"{name}.npy"


def record(name: str) -> None:
    # A process of its own takes PyTorch's threads with it when it ends.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            arrays = pool.submit(MODELS[name]).result()
        except Exception as error:
            raise UnavailableError(f"the model did not run: {error}") from error
    path_of(name).parent.mkdir(parents=True, exist_ok=True)
    for key, array in arrays.items():
        unfinished = path_of(f"{key}.unfinished")
        np.save(unfinished, array)
        unfinished.replace(path_of(key))


def load(name: str) -> Array:
    if not path_of(name).exists():
        record(name)
    array: Array = np.load(path_of(name))
    return array
