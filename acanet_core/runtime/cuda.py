"""The GPU: one upload, a half-precision CUDA graph from raw frame to depth, one download."""

import copy

import numpy as np
import torch
from numpy.typing import NDArray

from acanet_core.geometry.plan import Plan
from acanet_core.network.acanet import ACANet
from acanet_core.network.readout import Readout
from acanet_core.runtime.base import Inference, Session
from acanet_core.runtime.pytorch import TorchRuntime, TorchSession

WARM_UP_RUNS = 3


class GraphSession(TorchSession):
    """A batch keeps the GPU busy without a graph, so it runs as plain PyTorch does."""

    def __init__(self, network: ACANet, readout: Readout, plan: Plan) -> None:
        super().__init__(network, readout, plan)
        shape = (1, plan.source.height, plan.source.width, 3)
        self.staged = torch.zeros(shape, dtype=torch.uint8, pin_memory=True)
        self.stream = torch.cuda.Stream(self.device)
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            self.frame = self.staged.to(self.device)
            for _ in range(WARM_UP_RUNS):
                self.on_device(self.frame)
        self.stream.synchronize()
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph, stream=self.stream, capture_error_mode="thread_local"):
            self.outputs = self.on_device(self.frame)
        self.fetched = [output.cpu().pin_memory() for output in self.outputs]

    def __call__(self, rgb: NDArray[np.uint8]) -> Inference:
        np.copyto(self.staged.numpy(), rgb)
        with torch.cuda.stream(self.stream):
            self.frame.copy_(self.staged, non_blocking=True)
            self.graph.replay()
            for host, device in zip(self.fetched, self.outputs, strict=True):
                host.copy_(device, non_blocking=True)
        self.stream.synchronize()
        return Inference(*(host[0].numpy().copy() for host in self.fetched))


class GraphRuntime:
    name = "CUDA graph fp16"

    def __init__(self, plain: TorchRuntime) -> None:
        self.network = copy.deepcopy(plain.network).half()
        self.readout, self.spec = plain.readout, plain.spec

    def prepare(self, plan: Plan) -> Session:
        return GraphSession(self.network, self.readout, plan)
