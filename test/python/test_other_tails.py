import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from tail_references import Accelerator, corners, resized, results, select, sigmoid, softmax

import winnow

stored_every_way = pytest.mark.parametrize(
    ("layout", "dtype"),
    [(x, y) for x in ("first", "last", "blocked") for y in ("float32", "uint8")],
)


def run(kind, tensors, settings=None, **options):
    found, plain = (
        results(winnow.Session.for_tail(kind, optimize=on, **options), *tensors, **settings or {})
        for on in (True, False)
    )
    for name, array in found.items():
        assert_array_equal(array, plain[name])
    return found


@stored_every_way
@pytest.mark.parametrize("joined", [True, False])
def test_ssd_makes_priors_and_takes_a_softmax(layout, dtype, joined):
    rng = np.random.default_rng(1)
    accelerator = Accelerator(rng, layout, dtype)
    sizes = {16: [[20, 20], [30, 15]], 32: [[50, 40]]}
    levels = [
        [
            rng.normal(size=(64 // s, 96 // s, len(sizes[s]), n)) * spread
            for n, spread in ((4, 1), (6, 2))
        ]
        for s in sizes
    ]
    if joined:
        levels = [
            [
                np.concatenate([level[i].reshape(-1, n) for level in levels])
                for i, n in enumerate((4, 6))
            ]
        ]
    stored = [
        [
            np.moveaxis(
                accelerator.store(np.moveaxis(x if joined else x.reshape(*x.shape[:2], -1), -1, 0)),
                0,
                -1,
            ).reshape(-1, x.shape[-1])
            for x in level
        ]
        for level in levels
    ]
    moves, logits = map(np.concatenate, zip(*stored, strict=True))
    priors = np.array(
        [
            [(x + 0.5) * s, (y + 0.5) * s, *size]
            for s in sizes
            for y in range(64 // s)
            for x in range(96 // s)
            for size in sizes[s]
        ]
    )
    boxes = corners(
        priors[:, :2] + moves[:, :2] / 10 * priors[:, 2:], np.exp(moves[:, 2:] / 5) * priors[:, 2:]
    )
    scores = softmax(logits, 1)[:, 1:]
    rows, labels = select(boxes, scores, multi_label=True)
    found = run(
        "ssd",
        accelerator.tensors,
        family="caffe",
        classes=5,
        input_size=(64, 96),
        strides=list(sizes),
        anchors_per_cell=[2, 1],
        anchors=sizes[16] + sizes[32],
        joined=joined,
        **accelerator.options(),
    )
    assert_array_equal(found["indices"], rows)
    assert_array_equal(found["classes"], labels)
    assert_allclose(found["boxes"], boxes[rows], atol=1e-3)


def test_ssd_spreads_its_cells_over_the_input():
    tensors = [np.zeros((1, 2, 4), np.float32), np.float32([[[0, 0], [0, 1]]])]
    options = {
        "classes": 1,
        "input_size": (6, 4),
        "strides": 4,
        "anchors_per_cell": 1,
        "anchors": [2, 2],
    }
    assert run("ssd", tensors, **options)["boxes"].tolist() == [[1, 3.5, 3, 5.5]]
    assert run("ssd", tensors, spread=False, **options)["boxes"].tolist() == [[1, 5, 3, 7]]
    with pytest.raises(winnow.Error, match="has 2 entries, but needs 1, or 1 for each stride"):
        run("ssd", tensors, **options | {"anchors_per_cell": [1, 1]})


def test_ssd_has_litert_s_conventions():
    anchors = np.float32([[0.5, 0.25, 0.2, 0.1]] * 2)
    moves = np.float32([[[10, 0, 0, 5 * np.log(2)]] * 2])
    scores = np.float32([[[0.9, 0.1, 0.25], [0.9, 0.25, 0.1]]])
    found = run("ssd", [moves, scores, anchors], classes=2)
    assert_allclose(found["boxes"], [[0.15, 0.6, 0.35, 0.8]], 1e-6)
    assert found["classes"].tolist() == [1]
    with pytest.raises(winnow.Error, match="anchors must have as many candidates"):
        run("ssd", [moves, scores, anchors[:1]], classes=2)


def test_ssd_blends_boxes_and_key_points_as_mediapipe_does():
    moves = np.float32([[[4, 4, 20, 20, 1, 2], [8, 4, 20, 20, 6, 2]]])
    logits = np.log(np.float32([[[9], [1.5]]]))
    found = run(
        "ssd",
        [moves, logits],
        family="mediapipe",
        classes=1,
        keypoints=1,
        input_size=32,
        strides=32,
        anchors_per_cell=2,
    )
    assert_allclose(found["boxes"], [[11.6, 10, 31.6, 30]], 1e-6)
    assert_allclose(found["keypoints"], [[[19, 18]]], 1e-6)


def peaks_of(maps):
    padded = np.pad(maps, ((0, 0), (1, 1), (1, 1)), constant_values=-1)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
    return np.where(maps == windows.max((-2, -1)), maps, 0)


@stored_every_way
def test_centernet_finds_boxes_and_moves_key_points_to_peaks(layout, dtype):
    rng = np.random.default_rng(2)
    accelerator = Accelerator(rng, layout, dtype)
    draws = [(3, -3, 1.5), (2, 9, 1), (2, 0.5, 0.2), (4, 0, 2), (2, -4, 1.5), (2, 0.5, 0.2)]
    heat, sizes, offsets, guesses, joints, joint_offsets = (
        accelerator.store(rng.normal(mean, spread, (n, 16, 20))) for n, mean, spread in draws
    )
    found = run(
        "centernet",
        accelerator.tensors,
        classes=3,
        keypoints=2,
        input_size=(64, 80),
        **accelerator.options(),
    )
    peaks, joint_peaks = peaks_of(sigmoid(heat)), peaks_of(sigmoid(joints))
    expected = sorted(np.argwhere(peaks > 0.25).tolist(), key=lambda at: -peaks[tuple(at)])
    assert found["classes"].tolist() == [label for label, _, _ in expected]
    assert 0 < np.count_nonzero(found["keypoint_scores"]) < found["keypoint_scores"].size
    for (_, y, x), box, points in zip(expected, found["boxes"], found["keypoints"], strict=True):
        assert_allclose(
            box, 4 * corners(np.add([x, y], offsets[:, y, x]), sizes[:, y, x]), atol=1e-3
        )
        for joint, point in enumerate(points):
            guess = 4 * np.add([x, y], guesses[2 * joint : 2 * joint + 2, y, x])
            places = [
                4 * np.add([u, v], joint_offsets[:, v, u])
                for v, u in np.argwhere(joint_peaks[joint] > 0.1)
            ]
            nearest = min(places, key=lambda place: np.linalg.norm(place - guess))
            is_near = np.linalg.norm(nearest - guess) <= 0.3 * max(box[2:] - box[:2])
            moves = is_near and all(nearest >= box[:2]) and all(nearest <= box[2:])
            assert_allclose(point, nearest if moves else guess, atol=1e-3)


def test_centernet_is_not_crowded_out_by_peaks_that_fail():
    heat = np.zeros((1, 3, 8, 8), np.float32)
    heat[0, 0], heat[0, 1, ::2, ::2], heat[0, 2, 3, 3] = np.nan, 0.5, 0.4
    options = {
        "classes": 3,
        "input_size": 32,
        "holds": "probabilities",
        "offsets": False,
        "max_detections": 4,
    }
    found = run("centernet", [heat, heat[:, 1:]], score_threshold=[0.3, 0.9, 0.3], **options)
    assert found["classes"].tolist() == [2]


def test_centernet_takes_one_pose_from_heat_maps_alone():
    maps = np.zeros((1, 2, 4, 6), np.float32)
    maps[0, 0, 1, 5], maps[0, 1, 3, 0] = 0.75, 0.5
    found = run(
        "centernet",
        [maps],
        classes=0,
        keypoints=2,
        offsets=False,
        input_size=(16, 24),
        holds="probabilities",
    )
    assert (found["keypoints"].tolist(), found["keypoint_scores"].tolist()) == (
        [[22, 6], [2, 14]],
        [0.75, 0.5],
    )


@stored_every_way
def test_segment_labels_the_picture_without_its_letterbox(layout, dtype):
    rng = np.random.default_rng(3)
    accelerator = Accelerator(rng, layout, dtype)
    blends = resized(accelerator.store(rng.normal(size=(6, 8, 8))), (40, 40))[:, 10:30]
    settings = {"picture_size": (20, 40)}
    options = {"classes": 6, "fit": "letterbox", "input_size": 64, **accelerator.options()}
    labels = run("segment", accelerator.tensors, settings, **options)["labels"]
    assert_allclose(np.take_along_axis(blends, labels[None], 0)[0], blends.max(0), atol=1e-5)
    thresholds = np.linspace(0.2, 0.7, 6, dtype=np.float32)
    masks = run(
        "segment",
        accelerator.tensors,
        settings | {"score_threshold": thresholds},
        multi_label=True,
        **options,
    )["masks"]
    margins = sigmoid(blends) - thresholds[:, None, None]
    assert np.all((masks == (margins > 0)) | (abs(margins) < 1e-5))


def test_segment_has_tensorflow_1_s_convention_and_one_channel():
    found = run(
        "segment",
        [np.float32([[[[3, 0]], [[0, 2]]]])],
        {"picture_size": (1, 8)},
        classes=2,
        resize="asymmetric",
    )
    assert found["labels"].tolist() == [[0, 0, 0, 1, 1, 1, 1, 1]]
    found = run("segment", [np.float32([[[[-3, 5]]]])], {"picture_size": (1, 4)}, classes=1)
    assert found["masks"].tolist() == [[[False, False, True, True]]]


@stored_every_way
@pytest.mark.parametrize("multi_label", [False, True])
def test_classify_gives_the_best_with_their_probabilities(layout, dtype, multi_label):
    rng = np.random.default_rng(4)
    accelerator = Accelerator(rng, layout, dtype)
    logits = accelerator.store(rng.normal(size=101) * 3)
    probabilities = sigmoid(logits) if multi_label else softmax(logits, 0)
    best = np.argsort(-logits, kind="stable")
    options = {"classes": 101, "softmax": not multi_label, **accelerator.options()}
    found = run("classify", accelerator.tensors, **options)
    assert_array_equal(found["classes"], best[:5])
    assert_allclose(found["scores"], probabilities[best[:5]], 1e-4)
    thresholds = np.zeros(101, np.float32)
    thresholds[best[0]] = 1
    found = run("classify", accelerator.tensors, {"score_threshold": thresholds}, **options)
    assert_array_equal(found["classes"], best[1:6])


def test_an_unknown_kind_is_refused_with_the_known_ones():
    with pytest.raises(winnow.Error, match="classify, yolo, ssd, centernet, segment"):
        winnow.Session.for_tail("detr")
