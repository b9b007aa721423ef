"""Winnow's TopK on a Sample problem's logits: the part of the work that Sample can't avoid."""

from dataclasses import replace

from .. import references
from ..operations import Problem
from . import winnow_c
from .spelling import Spellings


def version() -> str:
    return winnow_c.version()


def spellings(problem: Problem, threads: int) -> Spellings:
    if not (k := problem.case.integer("top_k")):
        return {}
    case, logits = (
        replace(problem.case, op="topk", parameters={"axis": -1, "k": k}),
        problem.inputs[0],
    )
    return winnow_c.spellings(Problem(case, [logits], references.topk(case, logits)), threads)
