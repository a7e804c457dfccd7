"""The CUDA graph is used only where it gives what plain PyTorch gives on the same GPU."""

import logging

import numpy as np

from acanet_core.demo.scene import load_demo
from acanet_core.geometry.plan import Plan
from acanet_core.runtime.base import Runtime
from acanet_core.runtime.cuda import GraphRuntime
from acanet_core.runtime.pytorch import TorchRuntime

log = logging.getLogger(__name__)

TOLERANCE = 0.01  # Mean relative difference in depth from plain PyTorch


def disagreement(runtime: Runtime, plain: TorchRuntime) -> float:
    """The mean relative difference in depth, on the demo photograph."""
    demo, view = load_demo(), plain.network.spec.view
    plan = Plan.build(demo.camera, view, view.tokens.balanced)
    depth_m, plain_m = (each.prepare(plan)(demo.rgb.copy()).depth_m for each in (runtime, plain))
    return float(np.abs(depth_m / plain_m - 1).mean())


def open_cuda(plain: TorchRuntime) -> Runtime:
    """The graph, if it gives what plain PyTorch gives on this GPU and driver."""
    try:
        graph = GraphRuntime(plain)
        difference = disagreement(graph, plain)
    except RuntimeError as error:
        log.warning("using plain PyTorch, because the CUDA graph failed: %s", error)
        return plain
    if difference <= TOLERANCE:
        return graph
    log.warning("using plain PyTorch, because the CUDA graph differs by %.1f%%", 100 * difference)
    return plain
