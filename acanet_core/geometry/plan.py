"""All the geometry that one camera needs, worked out once and applied by every back end."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from acanet_core.geometry.camera import Camera
from acanet_core.geometry.sampling import SamplingMap, pinhole_of, sampling_map
from acanet_core.geometry.view import ViewConvention


@dataclass(frozen=True, eq=False)
class Plan:
    source: Camera
    pinhole: Camera  # The source without distortion: the camera of every output
    view: Camera  # The pinhole at the network's size
    to_view: SamplingMap
    rays: NDArray[np.float32]

    @classmethod
    def build(cls, source: Camera, convention: ViewConvention, tokens: int) -> "Plan":
        pinhole = pinhole_of(source)
        view = convention.view(pinhole, tokens)
        return cls(source, pinhole, view, sampling_map(source, view), convention.rays(view))

    @cached_property
    def to_pinhole(self) -> SamplingMap:
        return sampling_map(self.source, self.pinhole)

    def rectify(self, image: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return self.to_pinhole.apply(image) if self.source.distortion else image
