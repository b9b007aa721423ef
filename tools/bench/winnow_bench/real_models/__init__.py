"""Real architectures as ONNX files, which `tools/dev export-models` keeps outside the checkout.

This module only finds them, and needs neither PyTorch nor Ultralytics.
"""

from pathlib import Path

import numpy as np

from ..cases import Array, cache_directory

YOLO_WITH_NMS = ("yolov8n", "yolo11n", "yolo11n-seg", "yolo11n-pose", "yolo11n-obb")
YOLO_END_TO_END = ("yolov10n", "yolo26n", "yolo26n-seg", "yolo26n-pose", "yolo26n-obb")
TORCHVISION = ("ssdlite", "fcos", "retinanet", "faster_rcnn", "mask_rcnn", "deeplabv3", "lraspp")
NAMES = YOLO_WITH_NMS + YOLO_END_TO_END + TORCHVISION
# These fill their output with arbitrary boxes of score 0.
PADDED_WITH_BOXES = ("yolo11n-obb",)


def path_of(name: str) -> Path:
    return cache_directory().parent / "models" / f"{name}.onnx"


def inputs_of(name: str) -> dict[str, Array]:
    """The image that the model was calibrated on, under its input's name."""
    with np.load(path_of(name).with_suffix(".npz")) as archive:
        return dict(archive)
