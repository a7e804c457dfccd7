"""The variants. Each differs from ACANet on ResNet-18, `full`, in one thing."""

from collections.abc import Sequence

from ..recipe import RECIPES, Recipe, read_recipe

# The backbone, and what is changed in its recipe
RUNS: dict[str, tuple[str, list[str]]] = {
    "full": ("resnet18", []),
    "no_attention_loss": ("resnet18", ["loss.attention=0"]),
    "cross_entropy": ("resnet18", ["model.architecture.head=cross_entropy"]),
    "aspp": ("resnet18", ["model.architecture.context=aspp"]),
    "resnet50": ("resnet50", []),
    "resnet101": ("resnet101", []),
}


def recipe_of(name: str, weights: str, overrides: Sequence[str]) -> Recipe:
    backbone, changes = RUNS[name]
    chosen = f"model.architecture.backbone={backbone}.{weights}"
    return read_recipe(RECIPES / f"paper_{backbone}.yaml", [chosen, *overrides, *changes])
