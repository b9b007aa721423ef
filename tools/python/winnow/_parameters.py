"""Checks the parameters that go into a run as inputs, so that one session serves all their values.

They take what an attribute takes. The usual case comes first, since every call pays for it.
"""

import numpy as np

from ._arguments import attribute, quoted
from ._errors import Error
from ._tensors import Array


def integer(name: str, value: object) -> int:
    if type(value) is int:
        return value
    number = (
        int(value) if isinstance(value, np.integer) else attribute(name, value, is_tensor=False)
    )
    if type(number) is not int:
        raise _refusal(name, "an integer", number)
    return number


def real(name: str, value: object) -> float:
    if type(value) is float:
        return value
    if isinstance(value, np.floating) or (type(value) is int and abs(value) < 2**63):
        return float(value)
    number = attribute(name, value, is_tensor=False)
    if type(number) is not int and type(number) is not float:
        raise _refusal(name, "a number", number)
    return float(number)


def flag(name: str, value: object) -> bool:
    if type(value) is bool:
        return value
    number = attribute(name, value, is_tensor=False)
    if not isinstance(number, int):
        raise _refusal(name, "a bool", number)
    return bool(number)


def integers(name: str, values: object) -> tuple[int, ...] | Array:
    if type(values) is tuple or type(values) is list:
        for value in values:
            if type(value) is not int:
                break
        else:
            # NumPy would make floats of an empty tuple.
            return tuple(values) or np.empty(0, np.int64)
    numbers = attribute(name, values, is_tensor=False)
    listed = numbers if isinstance(numbers, tuple) else (numbers,)
    if any(type(number) is not int for number in listed):
        raise _refusal(name, "a list of integers", numbers)
    return integers(name, listed)


def _refusal(name: str, kind: str, value: object) -> Error:
    given = (
        f"the real number {value}"
        if isinstance(value, float)
        else quoted(value.decode() if isinstance(value, bytes) else value)
    )
    return Error("invalid_argument", f"{name} takes {kind}, not {given}")
