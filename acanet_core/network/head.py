"""From merged features to one logit a bin."""

import torch
from torch import Tensor, nn

from acanet_core.network.spec import Architecture, Bins

INITIAL_SLOPE = 8.0  # Logits for each unit of ln(depth).


class Refine(nn.Module):
    """A residual 3x3 convolution, then twice the resolution by pixel shuffle."""

    def __init__(self, in_width: int, width: int) -> None:
        super().__init__()
        self.local = nn.Sequential(
            nn.Conv2d(in_width, width, 3, padding=1), nn.ReLU(), nn.Conv2d(width, in_width, 1)
        )
        self.expand = nn.Conv2d(in_width, 4 * width, 1)
        # Four equal copies of each filter start as plain upsampling, with no chequerboard.
        filters = nn.init.kaiming_normal_(torch.empty(width, in_width, 1, 1))
        self.expand.weight.data = filters.repeat_interleave(4, 0)
        self.expand.bias = nn.Parameter(torch.zeros(4 * width))

    def forward(self, features: Tensor) -> Tensor:
        return torch.pixel_shuffle(self.expand(features + self.local(features)), 2).relu()


class Head(nn.Module):
    """Logits, at four times the features' resolution if there is a decoder."""

    def __init__(self, architecture: Architecture, bins: Bins) -> None:
        super().__init__()
        width, decoder_width = architecture.width, architecture.decoder_width
        self.decoder = nn.Sequential()
        if decoder_width:
            self.decoder.append(Refine(width, decoder_width))
            self.decoder.append(Refine(decoder_width, decoder_width // 2))
            width = decoder_width // 2
        self.classify = nn.Conv2d(width, bins.count, 1)
        if architecture.head == "cross_entropy" or not decoder_width:
            return  # The paper's heads start at random. At its rates, an ordered start overshoots.
        # Every threshold starts on one shared direction, so the logits are in order from the
        # first step and each pixel trains the same feature, whichever bin it falls in.
        direction = torch.randn(1, width, 1, 1) * 2 / width**0.5
        self.classify.weight.data = (direction - direction.mean()).repeat(bins.count, 1, 1, 1)
        bins_from_middle = bins.count / 2 - torch.arange(bins.count)
        self.classify.bias = nn.Parameter(INITIAL_SLOPE * bins.log_width * bins_from_middle)

    def forward(self, features: Tensor) -> Tensor:
        return self.classify(self.decoder(features))
