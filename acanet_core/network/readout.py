"""From logits to depth and sigma, for either head."""

import torch
from torch import Tensor, nn

from acanet_core.network.ordinal import (
    bin_numbers,
    depth_at,
    hard_inference,
    log_sigma,
    soft_inference,
)
from acanet_core.network.spec import ModelSpec


class Readout(nn.Module):
    """Logits to (B, 2, h, w): depth and sigma. Its sums need float32, whatever the network uses."""

    def __init__(self, spec: ModelSpec, soft: bool = True) -> None:
        super().__init__()
        self.bins, self.sigma_gain, self.soft = spec.bins, spec.sigma_gain, soft
        self.ordinal = spec.architecture.head == "ordinal"

    def forward(self, logits: Tensor) -> Tensor:
        if self.ordinal:
            beyond = logits.float().sigmoid()
            depth_m = (soft_inference if self.soft else hard_inference)(beyond, self.bins)
        else:
            within = logits.float().softmax(1)
            beyond, depth_m = 1 - within.cumsum(1), self._from_classes(within)
        return torch.cat([depth_m, self.sigma_gain * log_sigma(beyond, self.bins)], 1)

    def _from_classes(self, probability: Tensor) -> Tensor:
        """SCE, the mean of ln(centre), or HCE, the likeliest centre. ln(centre) is linear in k."""
        if self.soft:
            label = (probability * bin_numbers(self.bins, probability)).sum(1, keepdim=True)
        else:
            label = probability.argmax(1, keepdim=True).float()
        return depth_at(label, self.bins)
