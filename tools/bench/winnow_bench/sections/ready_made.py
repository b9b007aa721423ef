"""The ready-made tail yolo, beside edgefirst-decoder, a hand-written loop and the floor."""

from functools import partial
from typing import Any

import numpy as np

from ..bench import Bench
from ..cases import Array
from ..own_process import in_own_process
from ..report import Report, Section, microseconds, paragraphs, table, times
from ..turns import Call, median_seconds
from ..yolo_heads import Form, aligned, edgefirst_decoder, hand_written_loop, read_once

FORMS = [
    Form(is_raw, dtype, layout)
    for is_raw in (False, True)
    for dtype in ("float32", "int8")
    for layout in ("first", "last")
]
OBJECTS = (27, 33, 30)
# Boxes of equal score come in any order from the peers, which may change what is suppressed.
MOST_DIFFERENT = 0.25
MASKS, COEFFICIENTS = 10, 32


def tail(**options: Any) -> Any:
    import winnow

    return winnow.Session.for_tail("yolo", threads=1, **options)


def suppression_alone(form: Form, head: list[Array]) -> Call:
    import winnow

    boxes, scores, classes, indices = tail(
        **form.options(), max_detections=8400, iou_threshold=1
    ).run(*head)
    order = np.argsort(indices)
    session = winnow.Session.for_op("SuppressBoxes", iou_threshold=0.45, max_output=300, threads=1)
    return session.bind(boxes[order], scores[order], classes[order])


def box_row(form: Form, bench: Bench) -> list[str]:
    rng = np.random.default_rng(0)
    heads = [form.head(objects, rng) for objects in OBJECTS]
    session = tail(**form.options())
    entrants: dict[str, list[Any]] = {
        "Winnow": [session.bind(*head) for head in heads],
        "edgefirst": [edgefirst_decoder(form, head) for head in heads],
        "loop": [hand_written_loop(form, head) for head in heads],
        "straight": [read_once(head, False) for head in heads],
        "split": [read_once(head, True) for head in heads],
        "NMS": [suppression_alone(form, head) for head in heads],
    }
    counts = (
        len(session.run(*heads[0])[0]),
        len(entrants["edgefirst"][0]()[0]),
        entrants["loop"][0](),
    )
    if max(counts) - min(counts) > MOST_DIFFERENT * counts[0]:
        bench.failures.append(f"{form.name}: Winnow, edgefirst and the loop keep {counts} boxes")
    seconds = median_seconds(entrants, bench.budget.rounds)
    own, floor = seconds["Winnow"], min(seconds["straight"], seconds["split"])
    ratios = seconds["edgefirst"] / own, seconds["loop"] / own, (own - seconds["NMS"]) / floor
    return [form.name, microseconds(own), microseconds(floor), *map(times, ratios)]


def mask_row(masks_at: str, bench: Bench) -> list[str]:
    from threadpoolctl import threadpool_limits

    rng = np.random.default_rng(0)
    head = np.zeros((1, 4 + 1 + COEFFICIENTS, MASKS), np.float32)
    head[0, :2], head[0, 2:4] = rng.uniform(100, 540, (2, MASKS)), rng.uniform(60, 260, (2, MASKS))
    head[0, 4], head[0, 5:] = 0.9, rng.normal(size=(COEFFICIENTS, MASKS))
    planes = aligned(rng.normal(size=(COEFFICIENTS, 160 * 160)).astype(np.float32))
    session = tail(
        classes=1, masks=COEFFICIENTS, masks_at=masks_at, iou_threshold=1, outputs=["masks"]
    )
    product = np.empty((MASKS, planes.shape[1]), np.float32)
    entrants: dict[str, list[Call]] = {
        "Winnow": [session.bind(head, planes.reshape(1, -1, 160, 160))],
        "NumPy": [partial(np.matmul, head[0, 5:].T.copy(), planes, out=product)],
    }
    with threadpool_limits(1):
        seconds = median_seconds(entrants, bench.budget.rounds)
    name = "160 x 160" if masks_at == "prototypes" else "640 x 640"
    return [name, microseconds(seconds["Winnow"]), times(seconds["NumPy"] / seconds["Winnow"])]


def run(bench: Bench) -> Report | None:
    boxes = [box_row(form, bench) for form in FORMS if bench.options.selects(form.name)]
    masks = [
        mask_row(at, bench) for at in ("prototypes", "picture") if bench.options.selects("masks")
    ]
    header = ["Head", ">µs", ">Floor", ">edgefirst", ">Loop", ">Floors"]
    figures = paragraphs(
        table(header, boxes) if boxes else "",
        table(["Ten masks", ">µs", ">NumPy's product alone"], masks) if masks else "",
    )
    return Report(figures) if figures else None


SECTION = Section(
    "ready",
    "Ready-made tails",
    "The [tail](tails.md) `yolo` on synthetic heads of a 640 x 640 input with 80 classes, of which "
    "about 300 candidates pass. Three heads alternate, on one thread, called from Python. The "
    "peers' columns are their time over Winnow's. The loop is `tools/bench/native/yolo_loop.cpp`, "
    "vectorised by -O3 -ffast-math for the machine. The floor reads the head once, and Floors is "
    "Winnow's time without suppression over that. The masks have boxes of 60 to 260 pixels a side.",
    in_own_process(run),
    "Wanted: 3 times edgefirst, 0.9 of the loop, at most 3 floors for six int8 tensors, and masks "
    "faster than the product.",
)
