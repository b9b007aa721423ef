"""Ultralytics' models, through its own exporter.

Ultralytics is under the AGPL, so neither its code nor these graphs may enter the repository.
"""

import os
from pathlib import Path

from torch import Tensor

from . import YOLO_WITH_NMS, calibration

SIDE = 640
SCORE_THRESHOLD = 0.25


def export(name: str, folder: Path) -> tuple[Path, Tensor]:
    """Gives the file that it wrote in `folder`, and the image."""
    # The import reads these. They keep it off the network, and out of the user's own settings.
    os.environ.update(
        YOLO_OFFLINE="true",
        YOLO_AUTOINSTALL="false",
        YOLO_VERBOSE="false",
        YOLO_CONFIG_DIR=str(folder.parent),
    )
    from ultralytics import YOLO

    # A .yaml name builds the architecture, where a .pt name would download weights.
    yolo = YOLO(f"{name}.yaml")
    model, has_nms = yolo.model, name in YOLO_WITH_NMS
    head = model.model[-1]
    layers = [branch[-1] for branch in (head.cv3 if has_nms else head.one2one_cv3)]
    image = calibration.random_image(SIDE)
    calibration.settle_batch_norms(model, image)
    calibration.calibrate_sigmoid(model, image, layers, head.nc, SCORE_THRESHOLD)
    # The exporter writes beside the weights' file.
    model.pt_path = str(folder / f"{name}.pt")
    written = yolo.export(format="onnx", imgsz=SIDE, nms=has_nms, conf=SCORE_THRESHOLD)
    return Path(written), image
