"""The functions that go from a model's raw output to its answer in one step."""

from collections.abc import Sequence
from typing import NamedTuple

from ._cache import CachedOperator, as_setting
from ._functions import IndexType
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


_sample = CachedOperator(
    "Sample", Draw._fields, ("temperature", "top_k", "top_p", "min_p", "temperature_last")
)
_detect = CachedOperator(
    "Detect",
    Detections._fields,
    ("score_threshold", "iou_threshold", "max_detections", "class_agnostic", "scale", "zero_point"),
)
_resize_argmax = CachedOperator(
    "ResizeArgMax", ("indices",), ("size", "align_corners", "index_type")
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
) -> Draw:
    """Draws a token from each row of logits, given a number from [0, 1) for each."""
    settings = (temperature, top_k, top_p, min_p, temperature_last)
    uniform = float(uniform) if type(uniform) is int else uniform
    return Draw._make(_sample.run((logits, uniform), threads, *settings))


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
) -> Detections:
    """The boxes in a detector's head of [images, 4 + classes, candidates]."""
    settings = (score_threshold, iou_threshold, max_detections, class_agnostic, scale, zero_point)
    return Detections._make(_detect.run((head,), threads, *settings))


def resize_argmax(
    x: TensorLike,
    size: Sequence[int],
    *,
    align_corners: bool = False,
    index_type: IndexType = "int64",
    threads: int | None = None,
) -> Array:
    """The best class at each place, once [batch, classes, height, width] is resized bilinearly."""
    return _resize_argmax.run((x,), threads, as_setting(size), align_corners, index_type)[0]


def ctc_greedy(
    logits: TensorLike,
    lengths: TensorLike | None = None,
    *,
    blank: int = 0,
    threads: int | None = None,
) -> Transcript:
    """The best class of each frame of [batch, frames, classes], without repeats and blanks."""
    return Transcript._make(_ctc_greedy.run((logits, lengths), threads, blank))
