"""The fused tails' inputs, their right answers in NumPy, and how other answers are judged."""

from collections.abc import Sequence

import numpy as np

from . import references
from .cases import DTYPES, Array, Case

UNIFORM = 0.6
# A float32 sum over a whole vocabulary is off by up to this share.
MASS_ROUNDING = 1e-3
SCORE_ROUNDING = 1e-4
CANDIDATES_PER_OBJECT = 10


def sample_inputs(logits: Array) -> list[Array]:
    return [logits, np.full(logits.shape[:-1], UNIFORM, np.float32)]


def survivors(case: Case, logits: Array) -> tuple[Array, Array]:
    """One row's tokens that pass the filters, best first, and their probabilities."""
    tokens = np.argsort(-logits[0], kind="stable")[: case.integer("top_k") or None]
    weights = np.exp(logits[0, tokens].astype(np.float64) - logits.max())
    count = 1 + np.searchsorted(weights.cumsum(), case.real("top_p") * weights.sum())
    return tokens[:count], weights[:count] / weights[:count].sum()


def sample(case: Case, logits: Array, uniform: Array) -> list[Array]:
    tokens, shares = survivors(case, logits)
    return [tokens[np.searchsorted(shares.cumsum(), uniform, "right")]]


def is_right_draw(case: Case, inputs: Sequence[Array], outputs: Sequence[Array]) -> bool:
    tokens, shares = survivors(case, inputs[0])
    off_centre = np.abs(shares.cumsum() - shares / 2 - inputs[1])
    return outputs[0].item() in tokens[off_centre <= shares / 2 + MASS_ROUNDING]


def detector_head(random: np.random.Generator, case: Case, objects: int, by_row: bool) -> Array:
    """Some candidates around each object score well for its class, and all else is faint."""
    _, channels, candidates = case.shape
    head = random.uniform(0, 0.02, (channels, candidates))
    head[:4] = random.uniform(0.05, 0.9, (4, candidates))
    owners = np.arange(objects).repeat(CANDIDATES_PER_OBJECT)
    places = random.choice(candidates, len(owners), replace=False)
    boxes = random.uniform((0.1, 0.1, 0.1, 0.1), (0.9, 0.9, 0.3, 0.3), (objects, 4))[owners]
    head[:4, places] = (boxes + random.normal(0, 0.008, boxes.shape)).T
    classes = random.integers(4, channels, size=objects)[owners]
    head[classes, places] = random.uniform(0.3, 0.95, len(owners))
    if "scale" in case.parameters:
        head = np.rint(head / case.real("scale")) + case.integer("zero_point")
    return head[None].astype(DTYPES[case.dtype], order="F" if by_row else "C")


def detect(case: Case, head: Array) -> list[Array]:
    numbers = head[0].astype(np.float32)
    if "scale" in case.parameters:
        numbers = (numbers - case.integer("zero_point")) * case.real("scale")
    scores, classes = numbers[4:].max(0), numbers[4:].argmax(0)
    centres, sizes = numbers[:2].T, numbers[2:4].T
    boxes = np.hstack([centres - sizes / 2, centres + sizes / 2])
    passed = np.flatnonzero(scores > case.real("score_threshold"))
    passed = passed[np.argsort(-scores[passed], kind="stable")]
    # Classes are moved apart so that they can't overlap, and ranks stand for scores that may tie.
    apart = boxes[passed].astype(np.float64) + 4 * classes[passed, None]
    kept = passed[references.suppress(apart, -np.arange(len(passed)), case.real("iou_threshold"))]
    return padded([boxes[kept], scores[kept], classes[kept]], case.integer("max_detections"))


def padded(results: Sequence[Array], length: int) -> list[Array]:
    """One item's results as a batch of one, filled up to `length`, and then their count."""
    filled = []
    for result in results:
        filler = 0 if result.dtype.kind == "f" else -1
        filled.append(np.full((1, length, *result.shape[1:]), filler, result.dtype))
        filled[-1][0, : len(result)] = result
    return [*filled, np.array([len(results[0])])]


def bilinear_weights(source: int, target: int) -> Array:
    places = ((np.arange(target) + 0.5) * source / target - 0.5).clip(0, source - 1)
    weights: Array = (1 - np.abs(places[:, None] - np.arange(source))).clip(0)
    return weights.astype(np.float32)


def resized(case: Case, x: Array) -> Array:
    height, width = case.integers("size")
    scores: Array = bilinear_weights(x.shape[2], height) @ x @ bilinear_weights(x.shape[3], width).T
    return scores


def resize_argmax(case: Case, x: Array) -> list[Array]:
    return [resized(case, x).argmax(1)]


def is_right_mask(case: Case, inputs: Sequence[Array], outputs: Sequence[Array]) -> bool:
    scores = resized(case, inputs[0])
    chosen = np.take_along_axis(scores, outputs[0][:, None], 1)[:, 0]
    return bool((scores.max(1) - chosen <= SCORE_ROUNDING).all())


def ctc_greedy(_: Case, logits: Array) -> list[Array]:
    best = logits[0].argmax(1)
    return padded([best[(np.diff(best, prepend=-1) != 0) & (best != 0)]], len(best))
