"""Brings whatever the extension module can't read directly to an array or a DLPack capsule."""

import contextlib
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import Error


class SupportsDLPack(Protocol):
    @property
    def __dlpack__(self) -> Any: ...


Array: TypeAlias = NDArray[Any]
TensorLike: TypeAlias = ArrayLike | SupportsDLPack
Rounding: TypeAlias = Literal["nearest", "up", "down"]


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
    native = array.dtype.newbyteorder("=")
    if 0 not in array.strides:
        return array.astype(native), False
    # An axis that is broadcast stays so, and takes no memory.
    stored = array[tuple(slice(None if stride else 1) for stride in array.strides)]
    return np.broadcast_to(stored.astype(native), array.shape), False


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


def from_numbers(
    numbers: Any, name: str, dtype: np.dtype[Any] | None = None, rounding: Rounding = "nearest"
) -> Array:
    """A floating-point `dtype` may round the numbers; any other must hold them exactly."""
    array = np.asarray(numbers)
    if array.dtype.kind in "OSU" or _rounds_integers(numbers, array):
        raise Error("invalid_argument", f"'{name}': expected numbers that fit in 64 bits")
    if dtype is None or not (_is_real(dtype) and _is_real(array.dtype)):
        # The run refuses a type that it lacks, and names it.
        return array
    with np.errstate(all="ignore"):
        converted = array.astype(dtype)
        if dtype.kind in "iub":
            is_exact = (array.dtype.kind in "iub" or _is_small(array)) and (
                converted == array
            ).all()
            return converted if is_exact else _exact_integers(numbers, name, dtype)
        if rounding != "nearest":
            return _directed(converted, _exact(numbers, array), rounding)
    if np.any(np.isinf(converted) & np.isfinite(array)):
        raise Error("invalid_argument", f"'{name}': {dtype} cannot hold {array}")
    return converted


def _is_real(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "fiub" or dtype.name == "bfloat16"


def _is_small(array: Array) -> bool:
    """Whether float64 holds each integer up to the size of the numbers."""
    return not np.count_nonzero(abs(array.astype(np.float64)) >= 2.0**53)


def _exact(numbers: Any, array: Array) -> Array:
    """NumPy compares an int with a float in float64, whereas Python compares them exactly."""
    return array.astype(np.float64) if _is_small(array) else np.asarray(numbers, dtype=object)


def _exact_integers(numbers: Any, name: str, dtype: np.dtype[Any]) -> Array:
    """Converts one number at a time, since a float among large ints makes NumPy round them."""
    exact = np.asarray(numbers, dtype=object)
    with contextlib.suppress(OverflowError, ValueError):
        converted = exact.astype(dtype)
        if np.all(converted.astype(object) == exact):
            return converted
    raise Error("invalid_argument", f"'{name}': {dtype} cannot hold {np.asarray(numbers)}")


def _directed(nearest: Array, exact: Array, rounding: Rounding) -> Array:
    """Moves each float that lies on the wrong side of its exact number to its neighbour."""
    widened = nearest.astype(np.float64)
    is_wrong = widened < exact if rounding == "up" else widened > exact
    end = np.array(np.inf if rounding == "up" else -np.inf, nearest.dtype)
    np.nextafter(nearest, end, out=nearest, where=is_wrong)
    return nearest


def typed_like(
    value: TensorLike, name: str, model: TensorLike, rounding: Rounding = "nearest"
) -> TensorLike:
    """Python's numbers have no type of their own, so they take that of a NumPy array."""
    if type(value) in (bool, int, float, list, tuple, range) and isinstance(model, np.ndarray):
        try:
            return from_numbers(value, name, model.dtype, rounding)
        except ValueError as error:
            raise Error("invalid_argument", f"'{name}': {error}") from error
    return value
