"""The processes of one run under torchrun, which together act as one process would."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel


@contextmanager
def joined() -> Iterator[torch.device]:
    """This process's device, with the others joined if torchrun started it."""
    cuda, number = torch.cuda.is_available(), int(os.environ.get("LOCAL_RANK", 0))
    if cuda:
        torch.cuda.set_device(number)
    if "WORLD_SIZE" in os.environ:
        dist.init_process_group("nccl" if cuda else "gloo")
    try:
        yield torch.device("cuda", number) if cuda else torch.device("cpu")
    finally:
        if dist.is_initialized():
            dist.destroy_process_group()


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def count() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def wait_for_all() -> None:
    if count() > 1:
        dist.barrier()


def mean(values: Tensor) -> Tensor:
    """Over the processes, with no gradient."""
    values = values.detach().clone()
    if count() > 1:
        dist.all_reduce(values)
    return values / count()


class SharedMean(torch.autograd.Function):
    """`mean`, with a gradient."""

    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        return mean(values)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        return mean(gradients[0])


class SharedBatchNorm(nn.BatchNorm2d):
    """Statistics over every process's samples. torch's SyncBatchNorm does this only on GPUs."""

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return super().forward(values)
        assert self.running_mean is not None and self.running_var is not None and self.momentum
        exact, samples = values.float(), values[:, 0].numel() * count()
        centre = SharedMean.apply(exact.mean((0, 2, 3)))
        centred = exact - centre[:, None, None]
        variance = SharedMean.apply(centred.square().mean((0, 2, 3)))
        self.running_mean.lerp_(centre.detach(), self.momentum)
        self.running_var.lerp_(variance.detach() * samples / (samples - 1), self.momentum)
        gain = self.weight * (variance + self.eps).rsqrt()
        return (centred * gain[:, None, None] + self.bias[:, None, None]).to(values.dtype)


def shared(network: nn.Module, device: torch.device) -> nn.Module:
    """What to call in place of `network`, so that its gradients are those of the whole batch."""
    if count() == 1:
        return network
    if device.type == "cuda":
        nn.SyncBatchNorm.convert_sync_batchnorm(network)
    for layer in network.modules():
        if type(layer) is nn.BatchNorm2d:
            layer.__class__ = SharedBatchNorm
    # A backbone's last layers may lie past its last tap.
    return DistributedDataParallel(network, find_unused_parameters=True)
