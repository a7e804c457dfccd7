"""Supervised self-attention, and the identity and 1x1 branches that it is merged with."""

import torch
from torch import Tensor, nn

ATROUS_RATES = (6, 12, 18)


class SelfAttention(nn.Module):
    """Attention whose query and key share one embedding, so that it measures likeness."""

    def __init__(self, width: int, value_width: int) -> None:
        super().__init__()
        key_width = width // 4
        self.scale = key_width**-0.5
        self.value_width = value_width
        self.embed = nn.Sequential(
            nn.Conv2d(width, key_width, 1, bias=False), nn.BatchNorm2d(key_width), nn.ReLU()
        )
        self.value = nn.Conv2d(width, value_width, 1)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Return the context (B, value_width, h, w) and the attention's logits (B, N, N)."""
        keys = self.embed(features).flatten(2)
        affinity = (keys * self.scale).transpose(1, 2) @ keys
        context = self.value(features).flatten(2) @ affinity.softmax(2).transpose(1, 2)
        return context.reshape(-1, self.value_width, *features.shape[2:]), affinity


class AtrousPyramid(nn.Module):
    """ASPP (Chen et al., 2017), the fixed context that the paper sets attention against."""

    def __init__(self, width: int, value_width: int) -> None:
        super().__init__()
        branch_width = value_width // 2
        self.branches = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, branch_width, 3, padding=rate, dilation=rate, bias=False),
                nn.BatchNorm2d(branch_width),
                nn.ReLU(),
            )
            for rate in ATROUS_RATES
        )
        self.value = nn.Conv2d(len(ATROUS_RATES) * branch_width, value_width, 1)

    def forward(self, features: Tensor) -> tuple[Tensor, None]:
        return self.value(torch.cat([branch(features) for branch in self.branches], 1)), None


class SceneParsing(nn.Module):
    def __init__(self, in_width: int, width: int, context: str) -> None:
        super().__init__()
        branch_width = width // 2
        self.attention = (SelfAttention if context == "ssa" else AtrousPyramid)(
            in_width, branch_width
        )
        self.mix = nn.Sequential(nn.Conv2d(in_width, branch_width, 1), nn.ReLU())
        self.merge = nn.Sequential(nn.Conv2d(in_width + 2 * branch_width, width, 1), nn.ReLU())

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor | None]:
        context, affinity = self.attention(features)
        return self.merge(torch.cat([context, features, self.mix(features)], 1)), affinity
