"""Depth Anything V2 Small's bare network. Its random weights take as long as trained ones."""

from torch import Tensor, nn
from transformers import DepthAnythingConfig, DepthAnythingForDepthEstimation

PEER_INPUT = (1, 3, 518, 686)
PUBLISHED = "The peer is the more accurate model: its published NYU δ1 is 0.961, and RMSE 0.261."


class Peer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.network = DepthAnythingForDepthEstimation(DepthAnythingConfig())

    def forward(self, image: Tensor) -> Tensor:
        depth: Tensor = self.network(image).predicted_depth
        return depth
