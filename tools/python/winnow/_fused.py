"""The functions that go from a model's raw output to its answer in one step."""

from collections.abc import Sequence
from typing import NamedTuple

from ._cache import CachedOperator, named
from ._functions import IndexType
from ._parameters import integer, integers, real
from ._tensors import Array, TensorLike


class Draw(NamedTuple):
    """The token drawn from each row, and its probability after the filters."""

    tokens: Array
    probabilities: Array


class Detections(NamedTuple):
    """Each image's first `counts` entries are its detections, best first."""

    boxes: Array
    scores: Array
    classes: Array
    indices: Array
    counts: Array


class Transcript(NamedTuple):
    """Each item's first `counts` entries are its tokens, and the frames at which they begin."""

    tokens: Array
    frames: Array
    counts: Array


_sample = CachedOperator("Sample", Draw._fields, ("temperature_last",))
_detect = CachedOperator(
    "Detect", Detections._fields, ("max_detections", "class_agnostic", "scale", "zero_point")
)
_resize_argmax = CachedOperator(
    "ResizeArgMax", ("indices",), ("align_corners", "asymmetric", "index_type")
)
_ctc_greedy = CachedOperator("CtcGreedy", Transcript._fields, ("blank",))


def sample(
    logits: TensorLike,
    uniform: TensorLike,
    *,
    temperature: float = 1.0,
    top_k: int = 0,
    top_p: float = 1.0,
    min_p: float = 0.0,
    temperature_last: bool = False,
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Draw:
    """Draws a token from each row of logits, given a number from [0, 1) for each."""
    inputs = (
        logits,
        real("uniform", uniform) if type(uniform) is int else uniform,
        real("temperature", temperature),
        integer("top_k", top_k),
        real("top_p", top_p),
        real("min_p", min_p),
    )
    return named(Draw, _sample.run(inputs, threads, memory_limit, temperature_last))


def detect(
    head: TensorLike,
    score_threshold: float = 0.25,
    iou_threshold: float = 0.45,
    *,
    max_detections: int = 300,
    class_agnostic: bool = False,
    scale: float = 1.0,
    zero_point: int = 0,
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Detections:
    """The boxes in a detector's head of [images, 4 + classes, candidates]."""
    inputs = (head, real("score_threshold", score_threshold), real("iou_threshold", iou_threshold))
    return named(
        Detections,
        _detect.run(
            inputs, threads, memory_limit, max_detections, class_agnostic, scale, zero_point
        ),
    )


def resize_argmax(
    x: TensorLike,
    size: Sequence[int],
    *,
    align_corners: bool = False,
    asymmetric: bool = False,
    index_type: IndexType = "int64",
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Array:
    """The best class at each place, once [batch, classes, height, width] is resized bilinearly."""
    inputs = (x, integers("size", size))
    return _resize_argmax.run(inputs, threads, memory_limit, align_corners, asymmetric, index_type)[
        0
    ]


def ctc_greedy(
    logits: TensorLike,
    lengths: TensorLike | None = None,
    *,
    blank: int = 0,
    threads: int | None = None,
    memory_limit: int | None = None,
) -> Transcript:
    """The best class of each frame of [batch, frames, classes], without repeats and blanks."""
    return named(Transcript, _ctc_greedy.run((logits, lengths), threads, memory_limit, blank))
