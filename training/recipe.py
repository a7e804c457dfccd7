"""The settings of a training run."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import yaml

from acanet_core.errors import AcanetError
from acanet_core.evaluation.protocols import PROTOCOLS
from acanet_core.network.spec import ModelSpec


@dataclass(frozen=True)
class Data:
    """List files inside the data folder. Depth within `border_px` of the edge is ignored."""

    train: tuple[str, ...] = ("train.txt",)
    validation: str = "val.txt"
    protocol: str = "eigen"
    border_px: int = 0
    workers: int = 0

    def __post_init__(self) -> None:
        if self.protocol not in PROTOCOLS:
            raise AcanetError(f"protocol {self.protocol!r} is not one of {', '.join(PROTOCOLS)}")


@dataclass(frozen=True)
class Augmentation:
    """Virtual cameras cut from each frame.

    Most steps use few tokens, which is cheap; the annealing steps use `final_tokens`. A share of
    the frames is zoomed in, a share is seen from nearer, and a share is relabelled as a wider lens
    on a shallower room.
    """

    tokens: tuple[int, int] = (100, 200)
    final_tokens: tuple[int, int] = (220, 480)
    aspects: tuple[float, ...] = (1.333, 1.333, 1.333, 1.333, 1.333, 1.333, 1.5, 1.778, 1.778, 0.75)
    zoom_share: float = 0.33
    max_zoom: float = 1.8
    near_share: float = 0.28
    max_approach: float = 0.7
    widen_share: float = 0.16
    max_widen: float = 2.4
    roll_deg: float = 2.5
    wide_roll_share: float = 0.3
    wide_roll_deg: float = 25.0
    blur_share: float = 0.2
    noise_share: float = 0.15
    colour: float = 0.25
    grey_share: float = 0.06


@dataclass(frozen=True)
class Loss:
    ordinal: float = 1.0
    attention: float = 1.0
    attention_sharpness: float = 5.0
    scale_invariant: float = 30.0


@dataclass(frozen=True)
class Schedule:
    """AdamW: a warm-up, a steady rate, then a straight fall to zero over `anneal_steps`."""

    steps: int = 3000
    warmup_steps: int = 60
    anneal_steps: int = 800
    batch: int = 4
    head_rate: float = 8e-4
    backbone_rate: float = 4e-5
    stage_decay: float = 0.9
    frozen_stages: int = 4
    weight_decay: float = 0.02
    average_decay: float = 0.995
    validate_every: int = 300
    checkpoint_every: int = 50

    def __post_init__(self) -> None:
        for name in "steps", "batch", "validate_every", "checkpoint_every":
            if getattr(self, name) < 1:
                raise AcanetError(f"{name} must be at least 1")

    def rate_factor(self, step: int) -> float:
        rising = (step + 1) / max(1, self.warmup_steps)
        return min(rising, 1.0, (self.steps - step) / max(1, self.anneal_steps))

    def annealing(self, step: int) -> bool:
        return step >= self.steps - self.anneal_steps


@dataclass(frozen=True)
class Recipe:
    model: ModelSpec = field(default_factory=ModelSpec)
    data: Data = field(default_factory=Data)
    augmentation: Augmentation = field(default_factory=Augmentation)
    loss: Loss = field(default_factory=Loss)
    schedule: Schedule = field(default_factory=Schedule)
    pretrained: bool = True
    seed: int = 0


def read_recipe(path: Path) -> Recipe:
    """Read a YAML recipe. What it leaves out keeps its default."""
    try:
        given = yaml.safe_load(path.read_bytes())
        recipe = msgspec.convert(given, Recipe, strict=False)
    except (OSError, yaml.YAMLError, msgspec.ValidationError) as error:
        raise AcanetError(f"cannot read the recipe {path}: {error}") from error
    if unknown := _unknown_keys(given, msgspec.to_builtins(recipe)):
        raise AcanetError(f"{path} has unknown settings: {', '.join(unknown)}")
    return recipe


def _unknown_keys(given: dict[str, Any], known: dict[str, Any]) -> list[str]:
    unknown = [key for key in given if key not in known]
    for key in given.keys() & known.keys():
        if isinstance(known[key], dict):
            unknown += [f"{key}.{inner}" for inner in _unknown_keys(given[key], known[key])]
    return unknown
