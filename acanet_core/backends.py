"""Pick the back end for this machine, importing only the one that is picked."""

import logging
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from acanet_core.errors import AcanetError
from acanet_core.runtime.base import Runtime
from acanet_core.settings import Engine
from acanet_core.weights.model_file import ModelFile

if TYPE_CHECKING:
    from acanet_core.network.acanet import ACANet

log = logging.getLogger(__name__)

NVIDIA_DEVICES = ("/dev/nvidiactl", "/dev/nvhost-gpu", "/dev/nvgpu")  # A card, and two Jetsons'


def open_runtime(model: "str | Path | ACANet", engine: Engine) -> Runtime:
    if isinstance(model, str | Path):
        return _open_file(ModelFile.open(model), engine)
    from acanet_core.runtime.pytorch import TorchRuntime

    return TorchRuntime(model, engine.decode == "soft")


def _open_file(model: ModelFile, engine: Engine) -> Runtime:
    cuda = _use_cuda(engine.device)
    if not cuda and engine.backend == "auto":
        if find_spec("openvino"):
            from acanet_core.runtime.openvino import OpenVinoRuntime

            return OpenVinoRuntime(model, engine)
        log.warning("OpenVINO is not installed, so plain PyTorch runs, several times slower")
    if engine.precision not in ("auto", "fp32"):
        raise AcanetError(f"precision {engine.precision} needs OpenVINO on the CPU")
    return _open_torch(model, engine, cuda)


def _use_cuda(device: str) -> bool:
    # Asking torch takes seconds, so it is asked only where there is hardware to ask about.
    hardware = any(Path(name).exists() for name in NVIDIA_DEVICES) or shutil.which("nvidia-smi")
    if device == "cpu" or (device == "auto" and not hardware):
        return False
    import torch

    if torch.cuda.is_available():
        return True
    reason = (
        f"torch {torch.__version__} finds no GPU that its CUDA {torch.version.cuda} can use"
        if torch.version.cuda
        else f"torch {torch.__version__} was built without CUDA"
    )
    if device == "cuda":
        raise AcanetError(f"device is cuda, but {reason}")
    log.warning("running on the CPU although NVIDIA's driver is installed: %s", reason)
    return False


def _open_torch(model: ModelFile, engine: Engine, cuda: bool) -> Runtime:
    import torch

    from acanet_core.cuda_check import open_cuda
    from acanet_core.runtime.pytorch import TorchRuntime
    from acanet_core.weights.networks import load_network

    if engine.threads:
        torch.set_num_threads(engine.threads)
    network, _ = load_network(model)
    plain = TorchRuntime(network.to("cuda" if cuda else "cpu"), engine.decode == "soft")
    tuned = cuda and engine.backend == "auto" and engine.precision == "auto"
    return open_cuda(plain) if tuned else plain
