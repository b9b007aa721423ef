"""One whole model as an ONNX file, exported once and kept outside the checkout."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from .cases import cache_directory
from .recordings import UnavailableError
from .tails import Tail

NAME = "resnet18"


def export(path: Path) -> None:
    """ResNet-18 names a photograph, and labels each position of it as in the demo."""
    import skimage.data
    import timm
    import torch

    module: Any = torch.nn.Module()
    module.network = network = timm.create_model("resnet18.a1_in1k", pretrained=True)
    mean, deviation = (
        torch.tensor(network.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std")
    )

    def label(pixels: Any) -> tuple[Any, Any]:
        features = network.forward_features((pixels - mean) / deviation)
        scores = network.fc(features.movedim(1, -1))
        return scores.mean((1, 2)).topk(5).indices, scores.argmax(-1)

    module.forward = label
    module.eval().requires_grad_(False)
    pixels = (torch.from_numpy(skimage.data.astronaut()).permute(2, 0, 1)[None] / 255).contiguous()
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        module, (pixels,), path, input_names=["x0"], external_data=False, verbose=False
    )
    unfinished = path.with_suffix(".unfinished")
    unfinished.write_bytes(pickle.dumps(([pixels.numpy()], [y.numpy() for y in label(pixels)])))
    unfinished.replace(path.with_suffix(".pickle"))


def load() -> Tail:
    path = cache_directory() / "models" / f"{NAME}.onnx"
    if not path.with_suffix(".pickle").exists():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            try:
                pool.submit(export, path).result()
            except Exception as error:
                raise UnavailableError(f"the model was not exported: {error}") from error
    return Tail(path, *pickle.loads(path.with_suffix(".pickle").read_bytes()))
