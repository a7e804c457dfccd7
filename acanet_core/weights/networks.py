"""Between model files and PyTorch networks."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor

from acanet_core.errors import AcanetError
from acanet_core.network.acanet import ACANet
from acanet_core.weights.model_file import ModelFile, write_model


def load_network(model: ModelFile) -> tuple[ACANet, dict[str, Tensor]]:
    """The network in evaluation mode, and its activation ranges."""
    weights, ranges = (
        {name: torch.from_numpy(value) for name, value in tensors.items()}
        for tensors in model.read()
    )
    network = ACANet(model.spec)
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise AcanetError(f"the weights in {model.path} do not fit its architecture") from error
    return network.eval(), ranges


def save_network(path: Path, network: ACANet, ranges: Mapping[str, Tensor]) -> None:
    weights, arrays = (
        {name: value.cpu().numpy() for name, value in tensors.items()}
        for tensors in (network.state_dict(), ranges)
    )
    write_model(path, network.spec, weights, arrays)
