"""A teacher: ACANet's own layers, trained on a large backbone that stays frozen.

The backbone reads each picture once, in int8, which brings DINOv2-Large within reach of a CPU.
"""

from collections.abc import Iterator, Sequence
from typing import Any, cast

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn
from tqdm import tqdm

from acanet_core.datasets.frames import Frame, StoredFrame
from acanet_core.geometry.camera import Camera
from acanet_core.network.acanet import ACANet, Prediction
from acanet_core.network.backbones import TappedTransformer
from acanet_core.network.int8 import measure_ranges, quantise
from acanet_core.network.readout import Readout
from acanet_core.network.spec import Architecture, Bins, ModelSpec
from acanet_core.runtime.quiet_openvino import ov

from .losses import attention_loss, ordinal_loss, scale_invariant_loss
from .recipe import Loss

BACKBONES = {
    "small": ("vit_small_patch14_dinov2.lvd142m", (5, 8, 10, 11)),
    "base": ("vit_base_patch14_dinov2.lvd142m", (5, 8, 10, 11)),
    "large": ("vit_large_patch14_dinov2.lvd142m", (11, 17, 20, 23)),
}
COLUMNS, ROWS = 16, 12
TRIM = 0.019  # Of each side, which removes NYU's white frame.
BATCH, RATE, WEIGHT_DECAY, DROPOUT = 4, 1e-3, 0.1, 0.05
RANGE_PICTURES = 6


def trimmed(frame: Frame) -> Frame:
    """The middle of a frame, in the teacher's aspect."""
    whole = frame.camera
    patch_px = (1 - 2 * TRIM) * min(whole.width / COLUMNS, whole.height / ROWS)
    width, height = round(COLUMNS * patch_px), round(ROWS * patch_px)
    return frame.cropped((whole.width - width) // 2, (whole.height - height) // 2, width, height)


class Teacher:
    """It knows one camera, `camera`: that of the frames that it learnt from."""

    def __init__(
        self, size: str, frames: Sequence[StoredFrame], epochs: int, pretrained: bool = True
    ) -> None:
        torch.manual_seed(0)
        architecture = Architecture(*BACKBONES[size], decoder_width=64)
        self.network = ACANet(ModelSpec(architecture, Bins(near_m=0.2)), pretrained)
        self.backbone = cast(TappedTransformer, self.network.backbone)
        self.readout = Readout(self.network.spec)
        samples = [
            self._shrunk(each.load()) for each in frames[:: 1 + len(frames) // RANGE_PICTURES]
        ]
        self.camera = samples[0].camera
        self.rays = torch.from_numpy(self.network.spec.view.rays(self.camera))[None]
        self._compiled = _compile(_Tap(self.network), np.stack([each.rgb for each in samples]))
        self._fit(list(self._examples(frames)), epochs)

    @torch.no_grad()
    def __call__(self, rgb: NDArray[np.uint8]) -> NDArray[np.float32]:
        """Metres, at a low resolution, for a picture of any size from `camera`."""
        logits = self._predict(self._tap(self._resized(rgb))[None]).logits
        return np.asarray(self.readout(logits)[0, 0])

    def _resized(self, rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
        size_px = COLUMNS * self.backbone.stride, ROWS * self.backbone.stride
        return np.asarray(cv2.resize(rgb, size_px, interpolation=cv2.INTER_AREA), np.uint8)

    def _shrunk(self, frame: Frame) -> Frame:
        frame = trimmed(frame)
        rgb = self._resized(frame.rgb)
        size_px = rgb.shape[1], rgb.shape[0]
        depth_m = cv2.resize(frame.depth_m, size_px, interpolation=cv2.INTER_NEAREST_EXACT)
        lens = frame.camera.resized(*size_px)
        return Frame(rgb, np.asarray(depth_m), Camera.centred(*size_px, lens.fx))

    def _tap(self, rgb: NDArray[np.uint8]) -> Tensor:
        return torch.from_numpy(self._compiled(rgb[None])[0][0]).half()

    def _predict(self, tapped: Tensor) -> Prediction:
        tapped = F.dropout1d(tapped.float().mT, DROPOUT, self.network.training).mT
        return self.network.from_features(self.backbone.merge(tapped, ROWS, COLUMNS), self.rays)

    def _examples(self, frames: Sequence[StoredFrame]) -> Iterator[tuple[Tensor, Tensor]]:
        for stored in tqdm(frames, "reading frames"):
            frame = self._shrunk(stored.load())
            for seen in frame, frame.mirrored():
                yield self._tap(seen.rgb), torch.from_numpy(seen.depth_m)[None]

    def _fit(self, examples: Any, epochs: int) -> None:
        batches = torch.utils.data.DataLoader(examples, BATCH, shuffle=True)
        learning = [each for each in self.network.parameters() if each.requires_grad]
        optimiser = torch.optim.AdamW(learning, RATE, (0.9, 0.99), weight_decay=WEIGHT_DECAY)
        steps = epochs * len(batches)
        rates = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min(20 * (step + 1) / steps, 1 - step / steps)
        )
        every_batch = (batch for _ in range(epochs) for batch in batches)
        self.network.train()
        for tapped, true_m in tqdm(every_batch, "training the teacher", steps):
            torch.autograd.backward(self._loss(self._predict(tapped), true_m))
            nn.utils.clip_grad_norm_(learning, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            rates.step()
        self.network.eval()

    def _loss(self, prediction: Prediction, true_m: Tensor) -> Tensor:
        logits, affinity = prediction
        assert affinity is not None
        fine_m, grid_m = (
            F.interpolate(true_m, size, mode="nearest-exact")
            for size in (logits.shape[2:], (ROWS, COLUMNS))
        )
        return (
            ordinal_loss(logits, fine_m, self.network.spec.bins)
            + attention_loss(affinity, grid_m, Loss.attention_sharpness)
            + Loss.scale_invariant * scale_invariant_loss(self.readout(logits)[:, :1], fine_m)
        )


class _Tap(nn.Module):
    def __init__(self, network: ACANet) -> None:
        super().__init__()
        self.network, self.backbone = network, cast(TappedTransformer, network.backbone)

    def forward(self, pictures: Tensor) -> Tensor:
        image = self.network.normalised(pictures.float().permute(0, 3, 1, 2))
        return self.backbone.tap(self.backbone.body.patch_embed.proj(image))


def _compile(tap: _Tap, samples: NDArray[np.uint8]) -> Any:
    """Freezes the backbone's body, and rounds it to int8 in place."""
    body, pictures = tap.backbone.body.requires_grad_(False), torch.from_numpy(samples)
    ranges = measure_ranges(tap, [(pair,) for pair in pictures.split(2)])
    quantise(body, {name.split(".body.")[1]: each for name, each in ranges.items()}, vnni=False)
    with torch.no_grad():
        traced = torch.jit.trace(tap, pictures[:1], check_trace=False)
    graph = ov.convert_model(traced, example_input=pictures[:1], input=[*pictures[:1].shape])
    return ov.Core().compile_model(graph, "CPU", {"ENABLE_CPU_PINNING": False})
