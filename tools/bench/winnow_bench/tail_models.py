"""Seven tails of models, written in PyTorch as their authors would, with inputs of real sizes."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torchvision
from torch import Tensor
from torch.nn.functional import one_hot

from .cases import Array

OPSET = 18
Tensors = tuple[Tensor, ...]


def corners(boxes: Tensor) -> Tensor:
    centres, sizes = boxes.split(2, -1)
    return torch.cat([centres - sizes / 2, centres + sizes / 2], -1)


def detector_nms(boxes: Tensor, logits: Tensor) -> Tensors:
    scores, classes = logits[0].sigmoid().max(0)
    candidates = (scores > 0.25).nonzero()[:, 0]
    boxes, scores, classes = (
        corners(boxes[0].T[candidates]),
        scores[candidates],
        classes[candidates],
    )
    # Moving each class to a place of its own keeps it from suppressing the others.
    kept = torchvision.ops.nms(boxes + classes[:, None] * 4096.0, scores, 0.45)[:300]
    return boxes[kept], scores[kept], classes[kept]


def detector_topk(boxes: Tensor, logits: Tensor) -> Tensors:
    class_count = logits.shape[-1]
    scores = logits.sigmoid()
    anchors = scores.amax(-1).topk(300).indices[..., None]
    boxes = boxes.gather(1, anchors.expand(-1, -1, 4))
    scores, places = scores.gather(1, anchors.expand(-1, -1, class_count)).flatten(1).topk(300)
    boxes = boxes.gather(1, (places // class_count)[..., None].expand(-1, -1, 4))
    return corners(boxes), scores, places % class_count


def pose_heat_maps(maps: Tensor) -> Tensors:
    height, width = maps.shape[-2:]
    flat = maps.flatten(2)
    scores, places = flat.max(-1, keepdim=True)

    def nudge(step: int) -> Tensor:
        """A quarter of a pixel toward the higher neighbour."""
        after = flat.gather(2, (places + step).clamp(max=height * width - 1))
        before = flat.gather(2, (places - step).clamp(min=0))
        return torch.where(after > before, 0.25, -0.25)

    points = torch.cat([places % width + nudge(1), places // width + nudge(width)], -1)
    return torch.where(scores > 0.3, points * 4, -1.0), scores


def ctc_greedy(logits: Tensor) -> Tensors:
    confidences, tokens = logits.softmax(-1).max(-1)
    previous = torch.nn.functional.pad(tokens[:, :-1], (1, 0))
    kept = (tokens != previous) & (tokens != 0)
    lengths = kept.sum(-1)
    return tokens[kept], lengths, (confidences * kept).sum(-1) / lengths.clamp(min=1)


def beam_step(logits: Tensor, beam_scores: Tensor, history: Tensor) -> Tensors:
    beam_count, vocabulary = logits.shape
    totals = logits.log_softmax(-1) + beam_scores[:, None]
    scores, places = totals.flatten().topk(2 * beam_count)
    beams, tokens = places // vocabulary, places % vocabulary
    return torch.cat([history[beams], tokens[:, None]], 1), scores, beams


def expert_routing(logits: Tensor) -> Tensors:
    token_count, expert_count = logits.shape
    weights, experts = logits.softmax(-1).topk(2)
    chosen = one_hot(experts.flatten(), expert_count)
    slots = (chosen.cumsum(0) * chosen).sum(-1).view(token_count, 2) - 1
    fits = slots < 2.5 * token_count / expert_count
    return weights / weights.sum(-1, keepdim=True) * fits, experts, slots, chosen.sum(0)


def neighbour_vote(distances: Tensor, labels: Tensor) -> Tensors:
    nearest, places = distances.topk(10, largest=False)
    votes = (one_hot(labels[places], 100) / (nearest[..., None] + 1e-3)).sum(1)
    return votes.argmax(-1), votes


def detections(class_axis: int) -> Tensors:
    """8,400 anchors and 80 classes. Ten anchors fire for each of 30 objects."""
    owners = torch.randint(30, (8400,))
    objects = torch.rand(30, 4) * torch.tensor([640, 640, 200, 200]) + 20
    boxes = objects[owners] + 4 * torch.randn(8400, 4)
    logits = torch.randn(8400, 80) - 8
    firing = torch.randperm(8400)[:300]
    logits[firing, owners[firing]] = torch.linspace(-1.5, 3, 300)
    return tuple(x[None].movedim(-1, class_axis).contiguous() for x in (boxes, logits))


def text_lines() -> Tensors:
    tokens = torch.randint(6625, (8, 40)) * (torch.rand(8, 40) < 0.6)
    return (torch.randn(8, 80, 6625) + 12 * one_hot(tokens.repeat_interleave(2, 1), 6625),)


TAILS: dict[Callable[..., Tensors], Callable[[], Tensors]] = {
    detector_nms: lambda: detections(1),
    detector_topk: lambda: detections(2),
    pose_heat_maps: lambda: (torch.randn(8, 17, 64, 48) / 11,),
    ctc_greedy: text_lines,
    beam_step: lambda: (3 * torch.randn(4, 50257), -torch.rand(4), torch.randint(50257, (4, 32))),
    expert_routing: lambda: (torch.randn(2048, 64),),
    neighbour_vote: lambda: (torch.rand(32, 50000) + 0.5, torch.randint(100, (50000,))),
}


def export(name: str, path: Path) -> tuple[list[Array], list[Array]]:
    """Writes the ONNX file. Gives its inputs, and PyTorch's results for them."""
    function = next(function for function in TAILS if function.__name__ == name)
    torch.manual_seed(0)
    inputs = TAILS[function]()
    module: Any = torch.nn.Module().eval()
    module.forward = function
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module,
            inputs,
            path,
            input_names=[f"x{number}" for number in range(len(inputs))],
            opset_version=OPSET,
            external_data=False,
            verbose=False,
        )
    return [x.numpy() for x in inputs], [y.numpy() for y in function(*inputs)]
