"""Writes samples/photograph: ResNet-18's class scores at each position of a photograph."""

from pathlib import Path

import numpy as np
import skimage.data
import timm
import torch
from numpy.typing import NDArray
from PIL import Image
from timm.data import ImageNetInfo

FOLDER = Path(__file__).parent / "samples" / "photograph"
MODEL = "resnet18.a1_in1k"
# The network has a stride of 32, so this gives 10 rows of 15 positions, and 600 KB of scores.
WIDTH, HEIGHT = 480, 320


def score_each_position(photograph: Image.Image) -> NDArray[np.float32]:
    """The classifier's output before pooling, as [class, row, column]."""
    model = timm.create_model(MODEL, pretrained=True).eval()
    mean, deviation = (torch.tensor(model.pretrained_cfg[key]) for key in ("mean", "std"))
    pixels = (torch.from_numpy(np.array(photograph)) / 255 - mean) / deviation
    with torch.no_grad():
        features = model.forward_features(pixels.permute(2, 0, 1)[None])[0]
        scores = model.get_classifier()(features.permute(1, 2, 0)).permute(2, 0, 1)
    return np.ascontiguousarray(scores.numpy(), dtype=np.float32)


def class_names() -> list[str]:
    """The first synonym of each ImageNet class."""
    classes = ImageNetInfo()
    return [classes.index_to_description(i).split(",")[0] for i in range(classes.num_classes())]


def main() -> None:
    original = Image.fromarray(skimage.data.coffee())
    photograph = original.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC)
    np.save(FOLDER / "scores.npy", score_each_position(photograph))
    photograph.save(FOLDER / "photograph.jpg", quality=80)
    (FOLDER / "classes.txt").write_text("\n".join(class_names()) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
