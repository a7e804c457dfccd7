"""The whole network."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from acanet_core.errors import AcanetError
from acanet_core.geometry.view import RAY_CHANNELS
from acanet_core.network.backbones import build_backbone
from acanet_core.network.head import Head
from acanet_core.network.scene_parsing import SceneParsing
from acanet_core.network.spec import ModelSpec


class Prediction(NamedTuple):
    logits: Tensor  # (B, K, h, w), of P(label > k), or for the cross-entropy head of P(label = k)
    affinity: Tensor | None  # (B, N, N), the attention before its softmax; ASPP has none


class ACANet(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, spec: ModelSpec, pretrained: bool = False) -> None:
        """`pretrained` downloads the backbone's starting weights, for training."""
        super().__init__()
        self.spec = spec
        architecture = spec.architecture
        self.backbone = build_backbone(architecture, pretrained)
        if self.backbone.stride != spec.view.patch_px:
            raise AcanetError(
                f"{architecture.backbone} needs view.patch_px {self.backbone.stride}, "
                f"not {spec.view.patch_px}"
            )
        self.camera = nn.Conv2d(RAY_CHANNELS, self.backbone.width, 1)
        if not architecture.camera_aware:
            for parameter in self.camera.requires_grad_(False).parameters():
                parameter.zero_()
        self.scene = SceneParsing(self.backbone.width, architecture.width, architecture.context)
        self.head = Head(architecture, spec.bins)
        for name, values in ("mean", IMAGENET_DEFAULT_MEAN), ("std", IMAGENET_DEFAULT_STD):
            self.register_buffer(name, 255 * torch.tensor(values).view(3, 1, 1), persistent=False)

    def forward(self, image: Tensor, rays: Tensor) -> Prediction:
        """`image` is (B, 3, H, W) RGB from 0 to 255; `rays` is `ViewConvention.rays`, batched."""
        logits, affinity = self.from_features(self.backbone(self.normalised(image)), rays)
        if not self.spec.architecture.decoder_width:
            logits = F.interpolate(logits, image.shape[2:], mode="bilinear")
        return Prediction(logits, affinity)

    def normalised(self, image: Tensor) -> Tensor:
        return (image - self.mean) / self.std

    def from_features(self, features: Tensor, rays: Tensor) -> Prediction:
        features, affinity = self.scene(features + self.camera(rays))
        return Prediction(self.head(features), affinity)
