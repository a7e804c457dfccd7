"""What a model file says about its network: architecture, bins and camera convention."""

import math
from dataclasses import dataclass, field
from typing import Literal

from acanet_core.errors import AcanetError
from acanet_core.geometry.view import ViewConvention


@dataclass(frozen=True)
class Bins:
    """`count` intervals, equal in log depth.

    With `fractional`, a label is a position along the bins, not the index of one of them.
    """

    near_m: float = 0.4
    far_m: float = 10.0
    count: int = 80
    fractional: bool = True

    @property
    def log_width(self) -> float:
        return math.log(self.far_m / self.near_m) / self.count


@dataclass(frozen=True)
class Architecture:
    """The layers.

    `backbone` is a timm name. A transformer's `taps` are projected to `width` channels; a
    ResNet keeps its own width up to the merge. With `decoder_width` 0 the logits are upsampled
    bilinearly to the input's size, as in the paper. Without `camera_aware`, the network ignores
    the lens, and holds only for the camera that it was trained on.
    """

    backbone: str = "vit_small_patch14_dinov2.lvd142m"
    taps: tuple[int, ...] = (2, 5, 8, 11)
    width: int = 256
    decoder_width: int = 96
    context: Literal["ssa", "aspp"] = "ssa"
    head: Literal["ordinal", "cross_entropy"] = "ordinal"
    camera_aware: bool = True


@dataclass(frozen=True)
class ModelSpec:
    """Sigma is `sigma_gain` times the spread of the head's distribution."""

    architecture: Architecture = field(default_factory=Architecture)
    bins: Bins = field(default_factory=Bins)
    view: ViewConvention = field(default_factory=ViewConvention)
    sigma_gain: float = 1.0

    def __post_init__(self) -> None:
        if self.architecture.head == "cross_entropy" and self.bins.fractional:
            raise AcanetError("the cross_entropy head needs whole labels: bins.fractional false")
