"""Post-training quantisation: ranges measured once, and a network that a compiler runs in int8."""

from collections.abc import Iterable, Mapping
from functools import partial

import torch
from torch import Tensor, nn

from acanet_core.network.acanet import ACANet

# Little work is done here, and rounding would go straight into the depth.
FLOAT_LAYERS = ("camera", "backbone.summary", "head.classify")


def measure_ranges(network: ACANet, inputs: Iterable[tuple[Tensor, Tensor]]) -> dict[str, Tensor]:
    """Each layer's lowest and highest input by channel, (2, C), averaged over the batches."""
    seen: dict[str, list[Tensor]] = {}

    def record(name: str, layer: nn.Module, arguments: tuple[Tensor]) -> None:
        values = arguments[0].movedim(1, -1) if isinstance(layer, nn.Conv2d) else arguments[0]
        seen.setdefault(name, []).append(torch.stack(values.flatten(0, -2).aminmax(dim=0)))

    hooks = [
        layer.register_forward_pre_hook(partial(record, name))
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear | nn.Conv2d) and name not in FLOAT_LAYERS
    ]
    with torch.no_grad():
        for image, rays in inputs:
            network(image, rays)
    for hook in hooks:
        hook.remove()
    return {name: torch.stack(ranges).mean(0) for name, ranges in seen.items()}
