"""The variants. Each differs from `full` in one thing."""

from collections.abc import Sequence

from ..recipe import RECIPES, Recipe, read_recipe

ABLATIONS = {
    "full": [],
    "no_attention_loss": ["loss.attention=0"],
    "cross_entropy": ["model.architecture.head=cross_entropy"],
    "aspp": ["model.architecture.context=aspp"],
}
LARGER = "resnet50", "resnet101"
RUNS = *ABLATIONS, *LARGER
BACKBONES = "resnet18", "dinov2_small"  # Of the ablations


def recipe_of(name: str, backbone: str, weights: str, overrides: Sequence[str]) -> Recipe:
    """`weights` names the ImageNet weights that a ResNet starts from."""
    backbone = name if name in LARGER else backbone
    chosen = [f"model.architecture.backbone={backbone}.{weights}"] if "resnet" in backbone else []
    changes = [*chosen, *overrides, *ABLATIONS.get(name, ())]
    return read_recipe(RECIPES / f"paper_{backbone}.yaml", changes)
