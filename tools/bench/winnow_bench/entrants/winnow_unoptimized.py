"""Winnow with the optimiser off, so that a model's nodes run as they are written."""

from ..operations import Problem
from . import winnow_python
from .spelling import Spellings

version = winnow_python.version


def spellings(problem: Problem, threads: int) -> Spellings:
    return {"the model": lambda: winnow_python.load(problem, threads, optimize=False)}
