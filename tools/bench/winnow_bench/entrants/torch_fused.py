"""The fused tails' plain definitions in PyTorch, step by step, for a batch of one."""

from collections.abc import Callable
from functools import partial

import torch

from ..fused import padded
from ..operations import Problem
from .staging import Recipe, Steps

BestClass = Callable[[torch.Tensor, int], torch.Tensor]
BEST_CLASS: dict[str, BestClass] = {
    "argmax": torch.argmax,
    "max": lambda x, axis: x.max(axis).indices,
}


def sample(problem: Problem) -> Steps:
    logits, uniform = torch.from_numpy(problem.inputs[0])[0], torch.from_numpy(problem.inputs[1])
    top_k, top_p = problem.case.integer("top_k"), problem.case.real("top_p")

    def call() -> torch.Tensor:
        ordered, tokens = logits.topk(top_k) if top_k else logits.sort(descending=True)
        running = ordered.softmax(0).cumsum(0)
        mass = running[torch.searchsorted(running, top_p)]
        return tokens[torch.searchsorted(running, uniform * mass, right=True)]

    return call, lambda: [call().numpy()]


def detect(problem: Problem) -> Steps:
    import torchvision  # slow to import

    case, head = problem.case, torch.from_numpy(problem.inputs[0])[0]
    limit = case.integer("max_detections")

    def call() -> list[torch.Tensor]:
        numbers = head
        if "scale" in case.parameters:
            numbers = head.float().sub_(case.integer("zero_point")).mul_(case.real("scale"))
        scores, classes = numbers[4:].max(0)
        passed = (scores > case.real("score_threshold")).nonzero()[:, 0]
        centres, sizes = numbers[:4, passed].T.split(2, 1)
        boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], 1)
        results = boxes, scores[passed], classes[passed]
        kept = torchvision.ops.batched_nms(*results, case.real("iou_threshold"))[:limit]
        return [result[kept] for result in results]

    return call, lambda: padded([result.numpy() for result in call()], limit)


def resize_argmax(best_class: BestClass, problem: Problem) -> Steps:
    x, size = torch.from_numpy(problem.inputs[0]), problem.case.integers("size")

    def call() -> torch.Tensor:
        return best_class(torch.nn.functional.interpolate(x, size, mode="bilinear"), 1)

    return call, lambda: [call().numpy()]


def ctc_greedy(best_class: BestClass, problem: Problem) -> Steps:
    logits = torch.from_numpy(problem.inputs[0])[0]

    def call() -> torch.Tensor:
        tokens = best_class(logits, 1).unique_consecutive()
        return tokens[tokens != 0]

    return call, lambda: padded([call().numpy()], len(logits))


RECIPES: dict[str, dict[str, Recipe]] = {
    "sample": {"softmax, cumsum": sample},
    "detect": {"max, batched_nms": detect},
    "resize_argmax": {name: partial(resize_argmax, best) for name, best in BEST_CLASS.items()},
    "ctc_greedy": {name: partial(ctc_greedy, best) for name, best in BEST_CLASS.items()},
}
