"""Keeps the sessions behind the functions, so that a repeated call makes none."""

import functools
import threading
from typing import Any

import numpy as np

from . import _native
from ._errors import Error
from ._library import find_context, operators
from ._session import create_for_op
from ._tensors import Array

_SESSIONS_KEPT = 32
_BYTES_KEPT_PER_SESSION = 16 << 20

# Makes a named tuple of a run's results, without the Python call that _make costs.
named = tuple.__new__


class CachedOperator(threading.local):
    """Runs one operator. Each thread gets sessions of its own, so there is no lock for threads to
    wait on or for a forked child to inherit."""

    def __init__(self, name: str, outputs: tuple[str, ...], attributes: tuple[str, ...]) -> None:
        def create(
            threads: int | None, memory_limit: int | None, *values: Any
        ) -> "_native._Session":
            # None leaves out an attribute that has no default. For any other it is an error.
            defaults = operators()[name].attributes if any(v is None for v in values) else {}
            given = {
                key: value
                for key, value in zip(attributes, values, strict=True)
                if value is not None or defaults[key] is not None
            }
            return create_for_op(find_context(threads, memory_limit), name, given, outputs)

        def create_to_keep(*settings: Any) -> "_native._Session":
            if not all(map(_is_constant, settings)):
                raise TypeError
            return create(*settings)

        self._create = create
        # Typed, so that 5.0 is refused whether or not 5 came before it.
        self._find = functools.lru_cache(_SESSIONS_KEPT, typed=True)(create_to_keep)

    def run(self, inputs: tuple[object, ...], *settings: Any) -> list[Array]:
        """`settings` is the number of threads, the memory limit, then the attributes' values."""
        try:
            session = self._find(*settings)
        except TypeError:
            session = None
        if session is None:
            session = self._create(*settings)
        try:
            return _native.run(session, inputs)
        except Error as error:
            # A signal's handler may call the very function that it has interrupted.
            if "already running" not in str(error) or _came_from_python(error):
                raise
            return _native.run(self._create(*settings), inputs)
        finally:
            if _native.memory_bytes(session) > _BYTES_KEPT_PER_SESSION:
                self._find.cache_clear()


def _came_from_python(error: Error) -> bool:
    """Whether a handler raised it, rather than the call that has just been made."""
    return error.__traceback__ is not None and error.__traceback__.tb_next is not None


def _is_constant(value: object) -> bool:
    """A PyTorch tensor has a hash too, but its value can change."""
    return value is None or isinstance(value, int | float | str | np.generic)
