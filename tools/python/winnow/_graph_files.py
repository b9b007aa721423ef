"""Reads graphs of every format, and writes them."""

import os
import tempfile
from typing import TypeAlias

from . import _arguments, _native
from ._arguments import Path
from ._errors import Error

Source: TypeAlias = Path | bytes | bytearray | memoryview

# Applied here too, so that a larger file is refused before it is read.
_MEBIBYTES = {".json": 64, ".onnx": 2048}
_WNN_MEBIBYTES = 1024


def read_graph(context: "_native._Context", source: Source) -> bytes:
    """Gives the bytes of a .wnn file."""
    if isinstance(source, bytearray | memoryview) or (
        isinstance(source, bytes) and not _is_path(source)
    ):
        # Bytes lie in no folder, so they may not read external data from any.
        return _decode(context, bytes(source), b"", os.fsencode(os.devnull), "the bytes")
    if isinstance(source, str) and source.lstrip().startswith("{") and not os.path.exists(source):
        quoted = _arguments.quoted(source)
        raise Error("invalid_argument", f"{quoted} is not a path; give JSON as text.encode()")
    path = _arguments.path("path", source)
    name = os.fsdecode(path)
    return _decode(context, _read_file(name), path, os.path.dirname(path), repr(name))


def _is_path(value: bytes) -> bool:
    """A path may be bytes too. Every graph holds a control code or a brace, and few paths do."""
    if not value or len(value) > _arguments.LONGEST_PATH:
        return False
    return os.path.exists(value) or (min(value) >= ord(" ") and b"{" not in value)


def _decode(
    context: "_native._Context", file: bytes, path: bytes, folder: bytes, subject: str
) -> bytes:
    try:
        return _native.decode_graph(context, path, file) or _convert_onnx(file, folder)
    except Error as error:
        # The message quotes text from the file.
        reason = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(error))
        raise Error(error.status, f"cannot load {subject}: {reason}") from error.__cause__


def _convert_onnx(model: bytes, folder: bytes) -> bytes:
    try:
        from ._onnx import convert
    except ImportError as error:
        raise Error("unsupported", f"Winnow's ONNX import does not load: {error}") from error
    return convert(model, folder)


def _read_file(path: str) -> bytes:
    limit = _MEBIBYTES.get(os.path.splitext(path)[1].lower(), _WNN_MEBIBYTES)
    pieces = []
    try:
        with open(path, "rb") as file:
            # A regular file is refused by its size, and a pipe once it has given too much.
            size = os.fstat(file.fileno()).st_size
            while size <= limit << 20 and (piece := file.read(1 << 20)):
                pieces.append(piece)
                size = max(size, len(pieces) << 20)
        if size > limit << 20:
            stated = f"{limit >> 10} GiB" if limit >> 10 else f"{limit} MiB"
            raise Error("limit_exceeded", f"{path!r} exceeds the limit of {stated} for a graph")
        return b"".join(pieces)
    except OSError as error:
        raise Error("invalid_argument", f"cannot read {path!r}: {error.strerror}") from error
    except MemoryError as error:
        raise Error("out_of_memory", f"out of memory reading {path!r}") from error


def write_graph(context: "_native._Context", graph: bytes, destination: Path) -> None:
    """After a failure, an earlier file of that name is as it was."""
    path = os.fsdecode(_arguments.path("path", destination))
    if path.lower().endswith(".json"):
        graph = _native.format_json(context, graph)
    elif not path.lower().endswith(".wnn"):
        raise Error(
            "invalid_argument", f"cannot write {path!r}: its name must end in .wnn or .json"
        )
    try:
        # A temporary file of its own would keep the permissions of one.
        with tempfile.TemporaryDirectory(dir=os.path.dirname(path) or ".") as folder:
            with open(os.path.join(folder, "graph"), "wb") as file:
                file.write(graph)
                file.flush()
                os.fsync(file.fileno())
            os.replace(file.name, path)
    except OSError as error:
        raise Error("invalid_argument", f"cannot write {path!r}: {error.strerror}") from error
