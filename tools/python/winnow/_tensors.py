"""Brings whatever the extension module can't read directly to an array or a DLPack capsule."""

from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import Error


class SupportsDLPack(Protocol):
    @property
    def __dlpack__(self) -> Any: ...


Array: TypeAlias = NDArray[Any]
TensorLike: TypeAlias = ArrayLike | SupportsDLPack


def find_dtype(name: str) -> np.dtype[Any]:
    if name != "bfloat16":
        return np.dtype(name)
    try:
        import ml_dtypes
    except ImportError as error:
        raise Error("unsupported", "bfloat16 arrays need the package ml_dtypes") from error
    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype


def prepare_input(value: Any, name: str, declared_type: str) -> tuple[object, bool]:
    """Gives a plain array or a capsule, and whether that will go on showing `value`.

    If it won't, a bound step prepares the value again at each call.
    """
    try:
        if isinstance(value, np.ndarray | np.generic):
            return _readable_array(value)
        if hasattr(value, "__dlpack__"):
            # PyTorch can move a tensor's memory even while a capsule points to it.
            return _export(value), False
        if type(value).__name__ == "PyCapsule":
            return value, True
        if isinstance(value, int | float | list | tuple | range):
            dtype = None if declared_type == "none" else find_dtype(declared_type)
            return from_numbers(value, name, dtype), isinstance(value, int | float)
        if hasattr(value, "__array__"):
            return _readable_array(np.asanyarray(value))[0], False
        raise TypeError(f"expected an array, a tensor or numbers, not {type(value).__name__}")
    except (Error, MemoryError):
        raise
    except Exception as error:
        raise Error("invalid_argument", f"'{name}': {error}") from error


def _readable_array(value: Array | np.generic) -> tuple[Array, bool]:
    # By its attribute, since naming numpy.ma would import it.
    if hasattr(value, "mask"):
        raise TypeError("a masked array's mask would be ignored; pass its filled()")
    array = np.asarray(value)
    if array.dtype.isnative and array.flags.aligned:
        return array, True
    return array.astype(array.dtype.newbyteorder("=")), False


def _export(tensor: Any) -> object:
    if hasattr(tensor, "resolve_neg") and (tensor.requires_grad or tensor.is_neg()):
        # PyTorch won't export the first kind, and exports the second without its sign.
        tensor = tensor.detach().resolve_neg()
    try:
        return tensor.__dlpack__(max_version=(1, 0))
    except TypeError:
        return tensor.__dlpack__()


def _rounds_integers(numbers: Any, array: Array) -> bool:
    """NumPy makes floats of integers that neither int64 nor uint64 can all hold."""
    if array.dtype != np.float64 or not np.any(array >= 2.0**63):
        return False
    return all(isinstance(number, int) for number in np.asarray(numbers, dtype=object).flat)


def from_numbers(numbers: Any, name: str, dtype: np.dtype[Any] | None = None) -> Array:
    """A floating-point `dtype` may round the numbers; any other must hold them exactly."""
    array = np.asarray(numbers)
    if array.dtype.kind in "OSU" or _rounds_integers(numbers, array):
        raise Error("invalid_argument", f"'{name}': expected numbers that fit in 64 bits")
    if dtype is None:
        return array
    with np.errstate(all="ignore"):
        converted = array.astype(dtype)
    overflows = np.any(np.isinf(converted) & np.isfinite(array))
    if overflows or (dtype.kind in "iub" and not np.array_equal(converted, array)):
        raise Error("invalid_argument", f"'{name}': {dtype} cannot hold {array}")
    return converted


def typed_like(value: TensorLike, name: str, model: TensorLike) -> TensorLike:
    """Python's numbers have no type of their own, so they take that of a NumPy array."""
    if type(value) in (bool, int, float, list, tuple) and isinstance(model, np.ndarray):
        try:
            return from_numbers(value, name, model.dtype)
        except ValueError as error:
            raise Error("invalid_argument", f"'{name}': {error}") from error
    return value
