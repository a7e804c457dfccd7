"""The settings of a training run."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml

from acanet_core.errors import AcanetError
from acanet_core.network.spec import ModelSpec
from acanet_core.settings import DatasetOptions
from acanet_core.weights.model_file import ModelFile

RECIPES = Path(__file__).with_name("recipes")


@dataclass(frozen=True)
class Data:
    """Validation is on the folder's val.txt, or else on the last `held_out` of the frames.

    Depth within `border_px` of the edge is ignored. `workers` are processes that load frames.
    `taught` is a list from .teach, which gives `taught_share` of the samples.
    """

    held_out: float = 0.05
    protocol: Literal["auto", "eigen", "paper", "full"] = "auto"
    border_px: int = 0
    workers: int = 0
    reading: DatasetOptions = field(default_factory=DatasetOptions)
    taught: str = ""
    taught_share: float = 0.5

    def __post_init__(self) -> None:
        if not 0 < self.held_out < 1:
            raise AcanetError("held_out must be between 0 and 1")
        if not 0 < self.taught_share < 1:
            raise AcanetError("taught_share must be between 0 and 1")


@dataclass(frozen=True)
class Augmentation:
    """Virtual cameras cut from each frame, or with `crop_px`, the paper's plain random crop.

    Most steps use few tokens, which is cheap; the annealing steps use `final_tokens`. With no
    `aspects`, the frames' own is used. A share of the frames is zoomed in, a share is seen from
    nearer, and a share is relabelled as a wider lens on a shallower room. A view that went all the
    way to a surface would see it from up to `orbit_deg` above or below.
    """

    crop_px: tuple[int, int] | None = None
    tokens: tuple[int, int] = (100, 200)
    final_tokens: tuple[int, int] = (220, 480)
    aspects: tuple[float, ...] = (*[1.333] * 6, 1.5, 1.778, 1.778, 0.75)
    zoom_share: float = 0.33
    max_zoom: float = 1.8
    near_share: float = 0.28
    max_approach: float = 0.7
    orbit_deg: float = 0.0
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
    """Weights. `bins` is the head's own loss; attention counts from `attention_from` of the run."""

    bins: float = 1.0
    attention: float = 1.0
    attention_from: float = 0.0
    attention_sharpness: float = 5.0
    scale_invariant: float = 30.0
    gradient: float = 0.0


@dataclass(frozen=True)
class Schedule:
    """A warm-up, a steady rate, then a fall to zero over the last `anneal_share` of the steps.

    With `steps` 0, `epochs` sets them. `batch` is the total, over all processes. Each stage of the
    backbone learns at `stage_decay` times the rate of the next.
    """

    steps: int = 0
    epochs: float = 20.0
    warmup_steps: int = 60
    anneal_share: float = 0.26
    anneal_power: float = 1.0
    batch: int = 4
    optimiser: Literal["adamw", "sgd"] = "adamw"
    head_rate: float = 8e-4
    head_bias_gain: float = 1.0
    backbone_rate: float = 3e-5
    stage_decay: float = 0.9
    frozen_stages: int = 4
    weight_decay: float = 0.02
    max_gradient: float = 1.0  # 0 is no limit.
    average_decay: float = 0.997
    validate_every: int = 500
    checkpoint_every: int = 100

    def __post_init__(self) -> None:
        for name in "epochs", "batch", "validate_every", "checkpoint_every":
            if getattr(self, name) <= 0:
                raise AcanetError(f"{name} must be more than 0")
        if self.steps < 0 or not 0 < self.anneal_share <= 1:
            raise AcanetError("steps cannot be negative, and anneal_share is over 0 and at most 1")

    def rate_factor(self, step: int) -> float:
        rising = (step + 1) / max(1, self.warmup_steps)
        falling = (1 - step / self.steps) / self.anneal_share
        return float(min(rising, 1.0, falling**self.anneal_power))

    def annealing(self, step: int) -> bool:
        return step >= round(self.steps * (1 - self.anneal_share))


@dataclass(frozen=True)
class Recipe:
    """`start_from` is a model file, or "default", whose weights and `model` the run begins with."""

    start_from: str = ""
    model: ModelSpec = field(default_factory=ModelSpec)
    data: Data = field(default_factory=Data)
    augmentation: Augmentation = field(default_factory=Augmentation)
    loss: Loss = field(default_factory=Loss)
    schedule: Schedule = field(default_factory=Schedule)
    pretrained: bool = True
    seed: int = 0

    def resolved(self, frame_count: int) -> "Recipe":
        schedule = self.schedule
        steps = schedule.steps or math.ceil(schedule.epochs * frame_count / schedule.batch)
        return replace(self, schedule=replace(schedule, steps=steps))


def read_recipe(path: Path, overrides: Sequence[str] = ()) -> Recipe:
    """A YAML recipe, over the one that it `extends`, with overrides like `schedule.batch=8`."""
    try:
        given = _read_layers(path)
        for override in overrides:
            name, equals, text = override.partition("=")
            if not equals:
                raise AcanetError(f"an override is NAME=VALUE, not {override!r}")
            value = yaml.safe_load(text)
            for key in reversed(name.split(".")):
                value = {key: value}
            given = _merged(given, value)
        if start := given.get("start_from"):
            spec = asdict(ModelFile.open(str(start)).spec)
            given = _merged({"model": spec}, given)
        recipe = msgspec.convert(given, Recipe, strict=False)
    except (OSError, RecursionError, yaml.YAMLError, msgspec.ValidationError) as error:
        raise AcanetError(f"cannot read the recipe {path}: {error}") from error
    if unknown := _unknown_keys(given, asdict(recipe)):
        raise AcanetError(f"{path} has unknown settings: {', '.join(unknown)}")
    return recipe


def _read_layers(path: Path) -> dict[str, Any]:
    given = msgspec.convert(yaml.safe_load(path.read_bytes()), dict[str, Any])
    base = given.pop("extends", None)
    return _merged(_read_layers(path.parent / str(base)), given) if base else given


def _merged(base: Any, over: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {key: _merged(base.get(key), value) for key, value in over.items()}


def _unknown_keys(given: dict[str, Any], known: dict[str, Any]) -> list[str]:
    unknown = [key for key in given if key not in known]
    for key in given.keys() & known.keys():
        if isinstance(known[key], dict):
            unknown += [f"{key}.{inner}" for inner in _unknown_keys(given[key], known[key])]
    return unknown
