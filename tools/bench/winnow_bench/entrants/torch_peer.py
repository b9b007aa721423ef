"""PyTorch in eager mode, with `out=` wherever it is taken."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from ..cases import DTYPES, Array
from ..operations import Problem
from ..references import as_selected_rows
from . import torch_fused
from .spelling import Spellings
from .staging import Call, Recipe, Steps, staged_spellings


def tensor(array: Array) -> torch.Tensor:
    """Shares the array's memory."""
    if array.dtype == DTYPES["bf16"]:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def reduction(function: Callable[..., object]) -> Recipe:
    def recipe(problem: Problem) -> Steps:
        x, outputs = tensor(problem.inputs[0]), problem.blank_outputs()
        out = tuple(map(tensor, outputs)) if len(outputs) > 1 else tensor(outputs[0])
        return partial(function, x, problem.case.axis, True, out=out), lambda: outputs

    return recipe


def indices_of(function: Callable[..., object]) -> Recipe:
    """max and min with a dimension are other kernels than argmax and argmin."""

    def recipe(problem: Problem) -> Steps:
        x, outputs = tensor(problem.inputs[0]), problem.blank_outputs()
        out = (x.new_empty(outputs[0].shape), tensor(outputs[0]))
        return partial(function, x, problem.case.axis, True, out=out), lambda: outputs

    return recipe


def topk(problem: Problem) -> Steps:
    x, outputs, case = tensor(problem.inputs[0]), problem.blank_outputs(), problem.case
    out = tuple(map(tensor, outputs))
    return partial(torch.topk, x, case.integer("k"), case.axis, out=out), lambda: outputs


def sort(problem: Problem) -> Steps:
    x, outputs = tensor(problem.inputs[0]), problem.blank_outputs()
    out = tuple(map(tensor, outputs))
    return partial(torch.sort, x, problem.case.axis, out=out), lambda: outputs


def onehot_by_scatter(problem: Problem) -> Steps:
    axis, outputs = problem.case.axis, problem.blank_outputs()
    labels, y = tensor(problem.inputs[0]).unsqueeze(axis), tensor(outputs[0])
    return lambda: y.zero_().scatter_(axis, labels.long(), 1.0), lambda: outputs


def onehot_by_comparison(problem: Problem) -> Steps:
    axis, outputs = problem.case.axis, problem.blank_outputs()
    labels, y = tensor(problem.inputs[0]).unsqueeze(axis), tensor(outputs[0])
    classes = torch.arange(y.shape[axis]).to(labels.dtype).view(-1, *[1] * (y.ndim - axis - 1))
    return partial(torch.eq, labels, classes, out=y), lambda: outputs


def one_hot(problem: Problem) -> Steps:
    labels, outputs = tensor(problem.inputs[0]), problem.blank_outputs()
    y = tensor(outputs[0]).movedim(problem.case.axis, -1)
    return lambda: y.copy_(torch.nn.functional.one_hot(labels.long(), y.shape[-1])), lambda: outputs


def unravel_index(problem: Problem) -> Steps:
    call = partial(torch.unravel_index, tensor(problem.inputs[0]), problem.case.dims)
    return call, lambda: [torch.stack(call()).numpy()]


def unravel_by_division(problem: Problem) -> Steps:
    dims, outputs = problem.case.dims, problem.blank_outputs()
    x, planes = tensor(problem.inputs[0]), tensor(outputs[0]).unbind()

    def call() -> None:
        rest = x
        for axis in range(len(dims) - 1, 0, -1):
            torch.div(rest, dims[axis], rounding_mode="trunc", out=planes[axis - 1])
            torch.sub(rest, planes[axis - 1], alpha=dims[axis], out=planes[axis])
            rest = planes[axis - 1]

    return call, lambda: outputs


def nonzero(problem: Problem) -> Steps:
    x = tensor(problem.inputs[0])
    out = torch.empty(0, dtype=torch.int64)
    return partial(torch.nonzero, x, out=out), lambda: [out.numpy().T]


def unique(problem: Problem) -> Steps:
    call = partial(torch.unique, tensor(problem.inputs[0]), return_inverse=True, return_counts=True)
    return call, lambda: [output.numpy() for output in call()]


def nms(problem: Problem) -> Steps:
    import torchvision  # slow to import, and needed for this alone

    boxes, scores = map(tensor, problem.inputs)
    call = partial(torchvision.ops.nms, boxes[0], scores[0, 0], problem.case.real("iou"))
    return call, lambda: [as_selected_rows(call().numpy())]


RECIPES: dict[str, dict[str, Recipe]] = {
    "argmax": {"argmax": reduction(torch.argmax), "max": indices_of(torch.max)},
    "argmin": {"argmin": reduction(torch.argmin), "min": indices_of(torch.min)},
    "max": {"max": reduction(torch.max)},
    "topk": {"topk": topk},
    "mode": {"mode": reduction(torch.mode)},
    "onehot": {"scatter_": onehot_by_scatter, "eq": onehot_by_comparison, "one_hot": one_hot},
    "unravel": {"unravel_index": unravel_index, "div, sub": unravel_by_division},
    "sort": {"sort": sort},
    "median": {"median": reduction(torch.median)},
    "nonzero": {"nonzero": nonzero},
    "unique": {"unique": unique},
    "nms": {"torchvision nms": nms},
    **torch_fused.RECIPES,
}


def copier(target: Array, source: Array) -> Call:
    return partial(tensor(target).copy_, tensor(source))


def version() -> str:
    return str(torch.__version__)


def spellings(problem: Problem, threads: int) -> Spellings:
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    return staged_spellings(problem, lambda case: RECIPES.get(case.op, {}), copier)
