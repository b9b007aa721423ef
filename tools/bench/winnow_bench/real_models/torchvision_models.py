"""torchvision's detectors and segmenters. Light layers leave their post-processing as it is."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torchvision.models import detection, segmentation
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.mask_rcnn import MaskRCNNHeads, MaskRCNNPredictor
from torchvision.ops.feature_pyramid_network import LastLevelP6P7

from .calibration import calibrate_sigmoid, calibrate_softmax, random_image, settle_batch_norms

OPSET = 17
SIDE = 320
SIZES = {"min_size": SIDE, "max_size": SIDE}
COCO_CLASSES = 91
VOC_CLASSES = 21
PYRAMID_CHANNELS = 256


def pyramid(**options: Any) -> Any:
    return resnet_fpn_backbone(
        backbone_name="resnet18", weights=None, norm_layer=torch.nn.BatchNorm2d, **options
    )


def one_stage(architecture: Any, image: Tensor) -> Any:
    extra = LastLevelP6P7(PYRAMID_CHANNELS, PYRAMID_CHANNELS)
    backbone = pyramid(returned_layers=[2, 3, 4], extra_blocks=extra)
    model = architecture(backbone, COCO_CLASSES, **SIZES)
    settle_batch_norms(model, image)
    return model


def two_stage(architecture: Any, image: Tensor, **heads: Any) -> Any:
    predictor = FastRCNNPredictor(128, COCO_CLASSES)
    box_head = TwoMLPHead(PYRAMID_CHANNELS * 7 * 7, 128)
    model = architecture(pyramid(), box_head=box_head, box_predictor=predictor, **SIZES, **heads)
    settle_batch_norms(model, image)
    threshold = model.roi_heads.score_thresh
    calibrate_softmax(model, image, [predictor.cls_score], COCO_CLASSES, threshold)
    return model


def ssdlite(image: Tensor) -> Any:
    model = detection.ssdlite320_mobilenet_v3_large(weights_backbone=None)
    settle_batch_norms(model, image)
    layers = [block[-1] for block in model.head.classification_head.module_list]
    calibrate_softmax(model, image, layers, COCO_CLASSES, model.score_thresh)
    return model


def fcos(image: Tensor) -> Any:
    model = one_stage(detection.FCOS, image)
    # The distances to a box's sides pass through a Relu, which would leave most boxes empty.
    model.head.regression_head.bbox_reg.bias.fill_(2)
    # A score is the geometric mean of the class's and the centre-ness, which is about a half.
    threshold = 2 * model.score_thresh**2
    layers = [model.head.classification_head.cls_logits]
    calibrate_sigmoid(model, image, layers, COCO_CLASSES, threshold)
    return model


def retinanet(image: Tensor) -> Any:
    model = one_stage(detection.RetinaNet, image)
    layers = [model.head.classification_head.cls_logits]
    calibrate_sigmoid(model, image, layers, COCO_CLASSES, model.score_thresh)
    return model


def mask_rcnn(image: Tensor) -> Any:
    return two_stage(
        detection.MaskRCNN,
        image,
        mask_head=MaskRCNNHeads(PYRAMID_CHANNELS, (32,), 1),
        mask_predictor=MaskRCNNPredictor(32, 32, COCO_CLASSES),
    )


def segmenter(architecture: Any, image: Tensor) -> Any:
    """Ends in the ArgMax that users of these models add."""
    model = architecture(weights_backbone=None, num_classes=VOC_CLASSES)
    settle_batch_norms(model, image)
    model.register_forward_hook(lambda _model, _inputs, result: result["out"].argmax(1))
    return model


MODELS: dict[str, Callable[[Tensor], Any]] = {
    "ssdlite": ssdlite,
    "fcos": fcos,
    "retinanet": retinanet,
    "faster_rcnn": lambda image: two_stage(detection.FasterRCNN, image),
    "mask_rcnn": mask_rcnn,
    "deeplabv3": lambda image: segmenter(segmentation.deeplabv3_mobilenet_v3_large, image),
    "lraspp": lambda image: segmenter(segmentation.lraspp_mobilenet_v3_large, image),
}


def export(name: str, folder: Path) -> tuple[Path, Tensor]:
    """Gives the file that it wrote in `folder`, and the image."""
    image = random_image(SIDE)
    path = folder / f"{name}.onnx"
    # The detectors have paths of their own for the tracing exporter.
    torch.onnx.export(
        MODELS[name](image),
        (image,),
        path,
        input_names=["images"],
        opset_version=OPSET,
        dynamo=False,
    )
    return path, image
