"""Depth to ordinal targets, and ordinal probabilities back to depth."""

import math

import torch
from torch import Tensor

from acanet_core.network.spec import Bins


def bin_numbers(bins: Bins, like: Tensor) -> Tensor:
    return torch.arange(bins.count, device=like.device, dtype=like.dtype).view(-1, 1, 1)


def encode(depth_m: Tensor, bins: Bins) -> Tensor:
    """(B, 1, h, w) depth to (B, K, h, w) targets for P(label > k)."""
    label = (depth_m.clamp(min=bins.near_m) / bins.near_m).log() / bins.log_width
    if not bins.fractional:
        label = label.floor().clamp(max=bins.count - 1)
    return (label - bin_numbers(bins, label)).clamp(0, 1)


def depth_at(label: Tensor, bins: Bins) -> Tensor:
    edge_m = bins.near_m * (label * bins.log_width).exp()
    if bins.fractional:
        return edge_m
    return edge_m * (1 + math.exp(bins.log_width)) / 2


def soft_inference(probability: Tensor, bins: Bins) -> Tensor:
    """SOI: (B, K, h, w) probabilities to (B, 1, h, w) metres."""
    label = probability.sum(1, keepdim=True)
    if bins.fractional:
        return depth_at(label, bins)
    label = label.clamp(max=bins.count - 1)
    whole = label.floor()
    share = label - whole
    return (1 - share) * depth_at(whole, bins) + share * depth_at(whole + 1, bins)


def hard_inference(probability: Tensor, bins: Bins) -> Tensor:
    """HOI: the depth of the label that the likelier-than-not thresholds count up to."""
    label = (probability > 0.5).to(probability.dtype).sum(1, keepdim=True)
    return depth_at(label if bins.fractional else label.clamp(max=bins.count - 1), bins)


def log_sigma(probability: Tensor, bins: Bins) -> Tensor:
    """Standard deviation of ln(depth), never under that of one evenly filled bin."""
    mean = probability.sum(1, keepdim=True)
    mean_square = (probability * (2 * bin_numbers(bins, probability) + 1)).sum(1, keepdim=True)
    return (mean_square - mean * mean).clamp(min=1 / 12).sqrt() * bins.log_width
