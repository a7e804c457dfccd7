"""A model as one ONNX file, checked against PyTorch before it is written."""

import logging
import warnings
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from acanet_core.errors import AcanetError
from acanet_core.files import atomic_path
from acanet_core.geometry.camera import Camera
from acanet_core.network.acanet import ACANet
from acanet_core.network.readout import Readout
from acanet_core.optional import require

TOLERANCE = 1e-3  # The largest relative difference from PyTorch
FIX = "install acanet_ros with its [export] extra, on Python 3.14 or earlier"


class DepthAndSigma(nn.Module):
    def __init__(self, network: ACANet, soft: bool, rays: Tensor) -> None:
        super().__init__()
        self.network, self.readout, self.rays = network, Readout(network.spec, soft), rays

    def forward(self, image: Tensor, rays: Tensor | None = None) -> tuple[Tensor, Tensor]:
        planes = self.readout(self.network(image, self.rays if rays is None else rays).logits)
        return planes[:, :1], planes[:, 1:]


def export_onnx(
    path: Path,
    network: ACANet,
    view: Camera,
    soft: bool,
    fixed_lens: bool,
    sample: NDArray[np.uint8],
) -> float:
    """Return the difference from PyTorch on `sample`, an image of `view`'s size.

    With `fixed_lens`, `view`'s rays are not an input.
    """
    if torch.__version__ < "2.8":
        raise AcanetError(
            "export needs torch 2.8 or later; export on another machine, and copy the file"
        )
    runtime = require("onnxruntime", "export", FIX)
    require("onnxscript", "export", FIX)
    runtime.disable_telemetry_events()
    rays = torch.from_numpy(network.spec.view.rays(view))[None]
    inputs = {"image": torch.from_numpy(sample).permute(2, 0, 1)[None].float().contiguous()}
    if not fixed_lens:
        inputs["rays"] = rays.clone()
    module = DepthAndSigma(network, soft, rays).eval().requires_grad_(False)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with atomic_path(path) as partial, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        torch.onnx.export(
            module,
            tuple(inputs.values()),
            partial,
            input_names=list(inputs),
            output_names=["depth", "sigma"],
            dynamo=True,
            external_data=False,
            verbose=False,
        )
        session = runtime.InferenceSession(partial, providers=["CPUExecutionProvider"])
        depth_m = session.run(["depth"], {name: each.numpy() for name, each in inputs.items()})[0]
        # Hard inference jumps a whole bin where a probability is within rounding of a half.
        difference = np.quantile(
            np.abs(depth_m / module(**inputs)[0].numpy() - 1), 1 if soft else 0.99
        )
        if not difference <= TOLERANCE:
            raise AcanetError(f"the exported model differs from PyTorch by {difference:.2%}")
    return float(difference)
