"""DETR end to end: its head in ONNX Runtime and its tail in Winnow, beside the uncut model.

Usage: python docs/examples/detr.py FOLDER [PATH_OF_THE_WINNOW_PROGRAM]

Needs winnow, torch, transformers, timm, onnxscript, onnxruntime and scikit-image. It downloads
facebook/detr-resnet-50, and keeps about 350 MB in FOLDER.
"""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
import skimage.data
from numpy.typing import NDArray

import winnow

Tensors = dict[str, NDArray[Any]]
MODEL = "facebook/detr-resnet-50"
THRESHOLD = 0.7


def prepare_photograph() -> Tensors:
    """Eileen Collins, by NASA; in the public domain."""
    photograph = skimage.data.astronaut()
    pixels = (photograph / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    height, width = photograph.shape[:2]
    return {
        "pixels": np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32),
        "size": np.array([width, height], np.float32),
    }


def export(path: Path, inputs: Tensors) -> None:
    import torch
    import transformers

    module: Any = torch.nn.Module()
    module.detr = transformers.DetrForObjectDetection.from_pretrained(MODEL)

    def detect(pixels: torch.Tensor, size: torch.Tensor) -> tuple[torch.Tensor, ...]:
        found = module.detr(pixels)
        # The last class stands for no object.
        scores, labels = found.logits[0].softmax(-1)[:, :-1].max(-1)
        centres, sides = found.pred_boxes[0].split(2, -1)
        boxes = torch.cat([(centres - sides / 2) * size, (centres + sides / 2) * size], -1)
        kept = (scores > THRESHOLD).nonzero()[:, 0]
        return scores[kept], labels[kept], boxes[kept]

    module.forward = detect
    path.with_name("labels.txt").write_text(
        "\n".join(label for _, label in sorted(module.detr.config.id2label.items()))
    )
    torch.onnx.export(
        module.eval(),
        tuple(map(torch.from_numpy, inputs.values())),
        path,
        input_names=list(inputs),
        output_names=["scores", "labels", "boxes"],
        verbose=False,
    )


def run_in_onnxruntime(path: Path, tensors: Tensors) -> Tensors:
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    results = session.run(None, {x.name: tensors[x.name] for x in session.get_inputs()})
    return dict(zip((y.name for y in session.get_outputs()), results, strict=True))


def main(folder: Path, program: str) -> None:
    model, head, tail = (folder / name for name in ("detr.onnx", "head.onnx", "tail.wnn"))
    inputs = prepare_photograph()
    folder.mkdir(parents=True, exist_ok=True)
    if not model.exists():
        export(model, inputs)
    subprocess.run([program, "convert", model, tail, "--from", "auto", "--head", head], check=True)

    tensors = inputs | run_in_onnxruntime(head, inputs)
    session = winnow.Session.load(tail)
    scores, labels, boxes = session.run(*(tensors[name] for name in session.input_names))

    names = (folder / "labels.txt").read_text().splitlines()
    print()
    for score, label, box in zip(scores, labels, boxes, strict=True):
        print(f"{names[label]:12} {score:.4f}  {box.round().astype(int).tolist()}")
    uncut = run_in_onnxruntime(model, inputs)
    np.testing.assert_array_equal(labels, uncut["labels"])
    for name, found in (("scores", scores), ("boxes", boxes)):
        np.testing.assert_allclose(found, uncut[name], rtol=1e-4, atol=1e-3)
        print(f"The {name} differ from the uncut model's by {abs(found - uncut[name]).max():.1e}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) == 3 else "build/release/bin/winnow")
