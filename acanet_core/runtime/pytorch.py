"""Plain PyTorch, on any device: the reference that the tuned back ends are held to."""

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from acanet_core.geometry.plan import Plan
from acanet_core.network.acanet import ACANet
from acanet_core.network.decoder import Decoder
from acanet_core.runtime.base import Inference, Session


class FramePipeline(nn.Module):
    """An (H, W, 3) uint8 frame to depth, with fixed shapes and no work on the host."""

    def __init__(self, network: ACANet, decoder: Decoder, plan: Plan) -> None:
        super().__init__()
        self.network, self.decoder = network, decoder
        self.shrink = plan.to_view.shrink
        self.size = (plan.pinhole.height, plan.pinhole.width)
        self.device, self.dtype = network.mean.device, network.mean.dtype
        shrunken = np.array([plan.source.width, plan.source.height]) // self.shrink
        grid = (2 * plan.to_view.xy + 1) / shrunken - 1
        self.grid = torch.from_numpy(grid)[None].to(self.device, torch.float32)
        self.rays = torch.from_numpy(plan.rays)[None].to(self.device, self.dtype)

    def resample(self, frame: Tensor) -> Tensor:
        # Positions stay in float32: half precision cannot tell neighbouring 4K pixels apart.
        image = F.avg_pool2d(frame.permute(2, 0, 1)[None].float(), self.shrink)
        return F.grid_sample(image, self.grid, padding_mode="border", align_corners=False)

    @torch.no_grad()
    def forward(self, frame: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The fields of `Inference`."""
        view = self.resample(frame)
        coarse = self.decoder(self.network(view.to(self.dtype), self.rays).logits)
        depth_m = F.interpolate(coarse[:, :1], self.size, mode="bilinear")[0, 0]
        view_rgb = view[0].permute(1, 2, 0).round().byte()
        return depth_m.contiguous(), coarse[0].contiguous(), view_rgb.contiguous()

    def run(self, rgb: NDArray[np.uint8]) -> Inference:
        outputs = self(torch.from_numpy(rgb).to(self.device))
        return Inference(*(output.cpu().numpy() for output in outputs))


class TorchRuntime:
    def __init__(self, network: ACANet, soft: bool = True) -> None:
        self.network = network
        self.decoder = Decoder(network.spec, soft)
        self.name = f"PyTorch fp32 on {network.mean.device.type}"

    def prepare(self, plan: Plan) -> Session:
        return FramePipeline(self.network, self.decoder, plan).run
