"""Checks options and attributes, and gives them the types that the extension module takes."""

import numbers
import operator
import os
import reprlib
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ._errors import Error
from ._tensors import TensorLike

Path: TypeAlias = str | os.PathLike[str]
AttributeValue: TypeAlias = bool | int | float | str | Sequence[int] | Sequence[float] | TensorLike

# Linux's PATH_MAX, which is larger than that of macOS.
LONGEST_PATH = 4096


def quoted(value: object) -> str:
    """A repr that stays short, even of a file's whole contents."""
    # reprlib would make the whole repr of bytes before it cuts that.
    return reprlib.repr(value[:100] if isinstance(value, bytes | bytearray) else value)


def integer(name: str, value: Any, lowest: int = -(2**63), highest: int = 2**63 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise Error("invalid_argument", f"{name} = {quoted(value)} is not an integer") from None
    if not lowest <= number <= highest:
        raise Error("invalid_argument", f"{name} is outside [{lowest}, {highest}]")
    return number


def boolean(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise Error("invalid_argument", f"{name} = {quoted(value)} is not True or False")
    return bool(value)


def text(name: str, value: object) -> bytes:
    if not isinstance(value, str) or "\0" in value:
        raise Error(
            "invalid_argument", f"{name} = {quoted(value)} is not a string without null bytes"
        )
    return value.encode(errors="backslashreplace")


def path(name: str, value: Path | bytes) -> bytes:
    try:
        encoded = os.fsencode(value)
    except (TypeError, ValueError):
        encoded = None
    if not encoded or len(encoded) > LONGEST_PATH or b"\0" in encoded:
        raise Error("invalid_argument", f"{name} = {quoted(value)} is not a path")
    return encoded


def items(name: str, values: Iterable[Any]) -> tuple[Any, ...]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise Error("invalid_argument", f"{name} = {quoted(values)} is not a list")
    return tuple(values)


def output_names(outputs: Iterable[str] | None) -> tuple[bytes, ...]:
    if outputs is None:
        return ()
    names = tuple(text("an output", name) for name in items("outputs", outputs))
    if not names:
        raise Error("invalid_argument", "outputs is empty; None gives all of them")
    return names


def attribute(name: str, value: Any, *, is_tensor: bool) -> object:
    """Gives a bool, an int, a float, bytes, a tuple of ints or of floats, or [a tensor]."""
    if is_tensor and value is not None:
        return [value]
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        value = np.dtype(value).name
    elif type(value).__module__ == "torch" and type(value).__name__ == "dtype":
        value = str(value).removeprefix("torch.")
    elif hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    if isinstance(value, bool):
        return value
    if isinstance(value, str):
        return text(name, value)
    if not isinstance(value, list | tuple | range):
        return _number(name, value)
    elements = tuple(_number(name, element) for element in value)
    all_integers = all(isinstance(element, int) for element in elements)
    return elements if all_integers else tuple(map(float, elements))


def _number(name: str, value: Any) -> int | float:
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        return float(value)
    if hasattr(value, "__index__"):
        return integer(name, value)
    kinds = "a number, a bool, a name or a list of numbers"
    raise Error("invalid_argument", f"attribute {name} takes {kinds}, not {quoted(value)}")
