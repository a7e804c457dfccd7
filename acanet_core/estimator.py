"""A picture and its camera in, metric depth out."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from acanet_core.backends import open_runtime
from acanet_core.errors import AcanetError
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.plan import Plan
from acanet_core.limits import check_image_size
from acanet_core.refine.anchoring import anchor
from acanet_core.reliability import saturation
from acanet_core.result import DepthResult
from acanet_core.runtime.base import Inference, Session
from acanet_core.settings import Engine, Filtering
from acanet_core.weights.model_file import ModelFile

CAMERAS_KEPT = 4


class DepthEstimator:
    """A call depends on its arguments alone, and may come from any thread."""

    def __init__(
        self,
        model: str | Path = Engine.model,
        quality: str = Engine.quality,
        device: str = Engine.device,
        *,
        filtering: Filtering = Filtering(),
        **engine: Any,
    ) -> None:
        """`engine` takes the other fields of `Engine`: backend, precision, threads and decode."""
        self.engine = Engine(str(model), quality, device, **engine)
        self.filtering = filtering
        file = ModelFile.open(self.engine.model)
        self.spec = spec = file.spec
        runtime = open_runtime(file, self.engine)
        self.backend: str = runtime.name
        tokens = getattr(spec.view.tokens, quality)

        # A closure, not a method: a cache that held `self` would keep the model alive.
        @lru_cache(CAMERAS_KEPT)
        def prepare(camera: Camera) -> tuple[Plan, Session]:
            plan = Plan.build(camera, spec.view, tokens)
            return plan, runtime.prepare(plan)

        self._prepare = prepare
        self._lock = threading.Lock()

    @classmethod
    def from_settings(cls, values: Mapping[str, Any]) -> "DepthEstimator":
        """From options or parameters by name, among which others may stand."""
        return cls(**asdict(Engine.pick(values)), filtering=Filtering.pick(values))

    def __call__(
        self, rgb: NDArray[np.uint8], camera: Camera, anchors: ArrayLike | None = None
    ) -> DepthResult:
        """`rgb` is (H, W, 3) uint8. `anchors` is (N, 3) measured points in the optical frame."""
        rgb = _own_copy(rgb)
        camera = camera.for_image(rgb.shape[1], rgb.shape[0])
        with self._lock:
            plan, infer = self._prepare(camera)
            inference = infer(rgb)
        result = self._result(rgb, plan, inference)
        return result if anchors is None else anchor(result, anchors)

    def batch(self, pictures: Iterable[NDArray[np.uint8]], camera: Camera) -> list[DepthResult]:
        """A result for each of several pictures of one size, which a GPU takes together."""
        if not (copies := [_own_copy(rgb) for rgb in pictures]):
            return []
        if len(sizes := {f"{rgb.shape[1]}x{rgb.shape[0]}" for rgb in copies}) > 1:
            raise AcanetError(f"a batch has one size of picture, not {', '.join(sorted(sizes))}")
        camera = camera.for_image(copies[0].shape[1], copies[0].shape[0])
        with self._lock:
            plan, infer = self._prepare(camera)
            inferences = infer.batch(copies)
        return [self._result(rgb, plan, each) for rgb, each in zip(copies, inferences, strict=True)]

    def _result(self, rgb: NDArray[np.uint8], plan: Plan, inference: Inference) -> DepthResult:
        depth_m, coarse, view = inference
        if not np.isfinite(coarse).all():
            raise AcanetError(f"the network gave values that are not numbers, on {self.backend}")
        saturated = saturation(coarse[0], self.spec.bins)
        return DepthResult(depth_m, coarse, saturated, rgb, view, plan, self.filtering)


def _own_copy(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The result reads the picture later, by when the caller may have reused its buffer."""
    if not isinstance(rgb, np.ndarray):
        raise AcanetError(f"the picture must be an (H, W, 3) uint8 array, not {type(rgb).__name__}")
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3:
        raise AcanetError(f"the picture must be (H, W, 3) uint8 RGB, not {rgb.shape} {rgb.dtype}")
    check_image_size(rgb.shape[1], rgb.shape[0])
    return rgb.copy(order="C")
