"""Copies that can make a peer faster, or able at all: to a wider type, or with the axis last."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..cases import DTYPES, Array, Case
from ..operations import Problem, blank_like
from .spelling import Prepared, Spellings, from_python

WIDER = dict.fromkeys(("f16", "bf16", "i8", "u8", "i16", "u16", "bool"), "f32") | {"u32": "i64"}


@dataclass(frozen=True)
class Staging:
    widen: bool = False
    transpose: bool = False

    def label(self, spelling: str) -> str:
        return ", ".join(["widen"] * self.widen + ["transpose"] * self.transpose + [spelling])

    def source(self, problem: Problem, array: Array) -> Array:
        return array.swapaxes(problem.case.axis, -1) if self.transpose else array

    def apply(self, problem: Problem) -> Problem:
        """The problem that is left after the copy. Its input is still to be filled."""
        case = problem.case
        dtype = WIDER[case.dtype] if self.widen else case.dtype
        x = blank_like(np.empty(self.source(problem, problem.inputs[0]).shape, DTYPES[dtype]))
        expected = [self.source(problem, array) for array in problem.expected]
        expected[:-1] = [values.astype(x.dtype) for values in expected[:-1]]
        parameters = {**case.parameters, "axis": -1 if self.transpose else case.axis}
        return Problem(
            replace(case, dtype=dtype, shape=x.shape, parameters=parameters), [x], expected
        )

    def undo(self, problem: Problem, outputs: Sequence[Array]) -> list[Array]:
        """Not timed, to the peer's advantage."""
        if self == Staging():
            return list(outputs)
        return [
            self.source(problem, output.reshape(self.source(problem, like).shape)).astype(
                like.dtype
            )
            for output, like in zip(outputs, problem.expected, strict=True)
        ]


def stagings(problem: Problem) -> list[Staging]:
    """The first makes no copy."""
    case = problem.case
    if not problem.operation.picks_along_axis:
        return [Staging()]
    return [
        Staging(widen, transpose)
        for widen in ([False, True] if case.dtype in WIDER else [False])
        for transpose in ([False, True] if case.axis < len(case.shape) - 1 else [False])
    ]


Call = Callable[[], object]
# The call to time, and the one that gives its results.
Steps = tuple[Call, Callable[[], Sequence[Array]]]
Recipe = Callable[[Problem], Steps]
Recipes = Callable[[Case], Mapping[str, Recipe]]


def staged_spellings(
    problem: Problem, recipes: Recipes, copier: Callable[[Array, Array], Call]
) -> Spellings:
    """Each recipe after each staging. `copier(target, source)` is the library's own copy."""

    def prepare(staging: Staging, recipe: Recipe) -> Prepared:
        if staging == Staging():
            return from_python(problem, *recipe(problem))
        staged = staging.apply(problem)
        copy = copier(staged.inputs[0], staging.source(problem, problem.inputs[0]))
        call, read = recipe(staged)
        return from_python(problem, lambda: (copy(), call()), lambda: staging.undo(problem, read()))

    return {
        staging.label(name): partial(prepare, staging, recipe)
        for staging in stagings(problem)
        for name, recipe in recipes(problem.case).items()
    }
