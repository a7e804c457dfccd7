"""Plain PyTorch, on any device: the reference that the tuned back ends are held to."""

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from acanet_core.geometry.plan import Plan
from acanet_core.network.acanet import ACANet
from acanet_core.network.ordinal import Decoder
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
    def forward(self, frame: Tensor) -> tuple[Tensor, Tensor]:
        coarse = self.decoder(self.network(self.resample(frame).to(self.dtype), self.rays).logits)
        return F.interpolate(coarse[:, :1], self.size, mode="bilinear")[0, 0], coarse[0]

    def run(self, rgb: NDArray[np.uint8]) -> Inference:
        depth_m, coarse = self(torch.from_numpy(rgb).to(self.device))
        return Inference(depth_m.cpu().numpy(), coarse.cpu().numpy())


class TorchRuntime:
    def __init__(self, network: ACANet, soft: bool = True) -> None:
        self.network = network
        self.decoder = Decoder(network.spec.bins, soft)
        self.name = f"PyTorch fp32 on {network.mean.device.type}"

    def prepare(self, plan: Plan) -> Session:
        return FramePipeline(self.network, self.decoder, plan).run
