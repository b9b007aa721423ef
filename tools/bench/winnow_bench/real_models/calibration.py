"""Makes a network of random weights give scores like a trained one's: spread out, and few high."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

PASSING_SHARE = 0.01
LOGIT_DEVIATION = 2.0


def random_image(side: int) -> Tensor:
    """Noise at several scales, so that each level of a feature pyramid sees some structure."""
    layers = [
        torch.nn.functional.interpolate(torch.rand(1, 3, cells, cells), side)
        for cells in (5, 20, 80, side)
    ]
    return torch.stack(layers).mean(0)


def settle_batch_norms(model: Any, image: Tensor) -> None:
    """With their initial statistics, the signal dies out long before the last layer."""
    model.eval()
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.train().momentum = 1.0
    # A map of one cell needs a second image to have a variance.
    model(torch.cat([image, random_image(image.shape[-1])]))
    model.eval()


def spread_logits(model: Any, image: Tensor, layers: Sequence[Any], class_count: int) -> Tensor:
    """Scales the layers that give class logits. Gives those, as [candidates, classes]."""
    outputs: dict[Any, list[Tensor]] = {layer: [] for layer in layers}

    def record(layer: Any, _: Any, output: Tensor) -> None:
        outputs[layer].append(output.movedim(1, -1).reshape(-1, class_count).clone())

    for layer in layers:
        layer.bias.zero_()
    hooks = [layer.register_forward_hook(record) for layer in layers]
    model(image)
    for hook in hooks:
        hook.remove()
    scaled = []
    for layer in layers:
        logits = torch.cat(outputs[layer])
        factor = LOGIT_DEVIATION / logits.std()
        layer.weight *= factor
        layer.bias -= logits.mean() * factor
        scaled.append((logits - logits.mean()) * factor)
    return torch.cat(scaled)


def shift_for(margins: Tensor) -> Tensor:
    """It lies between two margins, so that rounding doesn't decide whether a candidate passes."""
    return margins.quantile(1 - PASSING_SHARE, interpolation="midpoint")


def calibrate_sigmoid(
    model: Any, image: Tensor, layers: Sequence[Any], class_count: int, threshold: float
) -> None:
    """A candidate passes if its best class does."""
    best = spread_logits(model, image, layers, class_count).amax(1)
    shift = shift_for(best - math.log(threshold / (1 - threshold)))
    for layer in layers:
        layer.bias -= shift


def calibrate_softmax(
    model: Any, image: Tensor, layers: Sequence[Any], class_count: int, threshold: float
) -> None:
    """Class 0 is the background, and its logit is raised until few other classes pass."""
    logits = spread_logits(model, image, layers, class_count).double()
    masses = logits[:, 1:].exp()
    room_for_background = (masses.amax(1) / threshold - masses.sum(1)).clamp(min=1e-30)
    shift = shift_for(room_for_background.log() - logits[:, 0])
    for layer in layers:
        layer.bias[::class_count] += shift
