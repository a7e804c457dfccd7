"""Turn a model file into OpenVINO graphs.

This runs as a process of its own, so that torch's memory never becomes the node's.
"""

import sys
import tempfile
from pathlib import Path

import torch
from torch import Tensor, nn

from acanet_core.errors import AcanetError
from acanet_core.geometry.view import RAY_CHANNELS
from acanet_core.network.acanet import ACANet
from acanet_core.network.decoder import Decoder
from acanet_core.network.int8 import quantise
from acanet_core.runtime.cache import Parts, write_parts
from acanet_core.runtime.quiet_openvino import ov
from acanet_core.weights.model_file import ModelFile
from acanet_core.weights.networks import load_network


class Logits(nn.Module):
    def __init__(self, network: ACANet) -> None:
        super().__init__()
        self.network = network

    def forward(self, view: Tensor, rays: Tensor) -> Tensor:
        """`view` is (B, H, W, 3) uint8."""
        logits: Tensor = self.network(view.float().permute(0, 3, 1, 2), rays).logits
        return logits


def convert(model: ModelFile, weights: str) -> Parts:
    """The network and both decoders, each as graph and weights, for any grid of patches.

    `weights` is "float", or integers for the instructions "vnni" or "avx2".
    """
    network, ranges = load_network(model)
    if weights != "float":
        quantise(network, ranges, vnni=weights == "vnni")
    patch_px, bins = model.spec.view.patch_px, model.spec.bins
    view = torch.zeros(1, 3 * patch_px, 4 * patch_px, 3, dtype=torch.uint8)
    logits = torch.zeros(1, bins.count, 3, 4)
    return {
        **_graph("network", Logits(network), view, torch.zeros(1, RAY_CHANNELS, 3, 4)),
        **_graph("soft", Decoder(model.spec, soft=True), logits),
        **_graph("hard", Decoder(model.spec, soft=False), logits),
    }


def _graph(name: str, module: nn.Module, *example: Tensor) -> Parts:
    traced = torch.jit.trace(module.eval().requires_grad_(False), example, check_trace=False)
    graph = ov.convert_model(traced, example_input=example)
    with tempfile.TemporaryDirectory() as folder:
        ov.save_model(graph, Path(folder, f"{name}.xml"), compress_to_fp16=False)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


if __name__ == "__main__":
    source, weights, target = sys.argv[1:]
    try:
        write_parts(Path(target), convert(ModelFile.open(source), weights))
    except AcanetError as error:
        sys.exit(str(error))
