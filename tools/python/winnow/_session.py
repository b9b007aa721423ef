"""Sessions: one operator or a whole graph, ready to run."""

import os
from collections.abc import Iterable, Mapping

from . import _arguments, _native
from ._arguments import AttributeValue, Path
from ._errors import Error
from ._library import find_context
from ._tensors import Array, TensorLike

_GRAPH_GIBIBYTES = 1
_ONNX_GIBIBYTES = 2


class Session:
    """An operator or a graph, ready to run. It serves one thread at a time.

    Both ways to make one take these options:
        outputs: the names of the outputs to compute, in the order wanted. Default: all.
        threads: the most threads that a run uses. Default: one for each core.
        memory_limit: the most bytes for working memory, and for a run's results. Default: 4 GiB.
        plugins: the paths of shared libraries that add operators.
    """

    _handle: "_native._Session"

    def __init__(self) -> None:
        raise TypeError("a session is made by Session.for_op or Session.load")

    @classmethod
    def for_op(
        cls,
        operator: str,
        named: Mapping[str, AttributeValue] | None = None,
        /,
        *,
        outputs: Iterable[str] | None = None,
        threads: int | None = None,
        memory_limit: int | None = None,
        plugins: Iterable[Path] = (),
        **attributes: AttributeValue,
    ) -> "Session":
        """A session of one operator, such as for_op("TopK", k=5).

        A mapping may give attributes too, whatever their names: for_op("TopK", {"k": 5}).
        """
        if not isinstance(named, Mapping | None):
            raise Error("invalid_argument", "attributes are given by keyword, or in a mapping")
        attributes = {**(named or {}), **attributes}
        session = cls.__new__(cls)
        context = find_context(threads, memory_limit, plugins)
        session._handle = create_for_op(context, operator, attributes, outputs)
        return session

    @classmethod
    def load(
        cls,
        path: Path,
        *,
        outputs: Iterable[str] | None = None,
        threads: int | None = None,
        memory_limit: int | None = None,
        plugins: Iterable[Path] = (),
        optimize: bool = True,
    ) -> "Session":
        """A session of the graph in a .wnn or .onnx file.

        With optimize=False its nodes run as they are written. The results have the same bits.
        """
        session = cls.__new__(cls)
        session._handle = _native.create_session_for_graph(
            find_context(threads, memory_limit, plugins),
            _read_graph(os.fsdecode(_arguments.path("path", path))),
            _arguments.output_names(outputs),
            _arguments.boolean("optimize", optimize),
        )
        return session

    @property
    def input_names(self) -> tuple[str, ...]:
        """In the order that run and bind take them."""
        return _native.list_names(self._handle)[0]

    @property
    def output_names(self) -> tuple[str, ...]:
        """In the order of the results."""
        return _native.list_names(self._handle)[1]

    def run(self, *inputs: TensorLike | None) -> list[Array]:
        """Gives a new array for each output. Inputs go by position, and None skips one."""
        return _native.run(self._handle, inputs)

    def bind(self, *inputs: TensorLike | None) -> _native.Step:
        """Gives a step. Each call of it runs on the inputs' elements as they are by then."""
        return _native.bind(self._handle, inputs)


def create_for_op(
    context: "_native._Context",
    operator: str,
    attributes: dict[str, AttributeValue],
    outputs: Iterable[str] | None,
) -> "_native._Session":
    name = _arguments.text("the operator", operator)
    tensor_names = _native.list_tensor_attributes(context, name)
    pairs = tuple(
        (
            _arguments.text("an attribute", key),
            _arguments.attribute(key, value, is_tensor=key in tensor_names),
        )
        for key, value in attributes.items()
    )
    return _native.create_session_for_op(context, name, pairs, _arguments.output_names(outputs))


def _read_graph(path: str) -> bytes:
    if path.lower().endswith(".json"):
        raise Error("unsupported", f"cannot load {path!r}: make a .wnn of it with `winnow convert`")
    if path.lower().endswith(".onnx"):
        return _convert_onnx(path, _read_file(path, _ONNX_GIBIBYTES))
    return _read_file(path, _GRAPH_GIBIBYTES)


def _convert_onnx(path: str, model: bytes) -> bytes:
    try:
        from ._onnx import convert
    except ImportError as error:
        reason = f"Winnow's ONNX import does not load: {error}"
        raise Error("unsupported", f"cannot load {path!r}: {reason}") from error
    try:
        return convert(model, os.fsencode(os.path.dirname(path)))
    except Error as error:
        # The message quotes names from the file.
        reason = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(error))
        raise Error(error.status, f"cannot load {path!r}: {reason}") from None


def _read_file(path: str, gibibytes: int) -> bytes:
    limit = gibibytes << 30
    pieces = []
    try:
        with open(path, "rb") as file:
            # A regular file is refused by its size, and a pipe once it has given too much.
            size = os.fstat(file.fileno()).st_size
            while size <= limit and (piece := file.read(1 << 20)):
                pieces.append(piece)
                size = max(size, len(pieces) << 20)
        if size > limit:
            raise Error(
                "limit_exceeded", f"{path!r} exceeds the limit of {gibibytes} GiB for a graph"
            )
        if pieces and pieces[0].startswith(b"version https://git-lfs"):
            raise Error("invalid_graph", f"{path!r} is a Git LFS pointer; run 'git lfs pull'")
        return b"".join(pieces)
    except OSError as error:
        raise Error("invalid_argument", f"cannot read {path!r}: {error.strerror}") from error
    except MemoryError as error:
        raise Error("out_of_memory", f"out of memory reading {path!r}") from error
