from dataclasses import replace

import pytest

from acanet_core import AcanetError
from acanet_core.network.acanet import ACANet
from acanet_core.weights.model_file import ModelFile
from training.optimiser import build_optimiser
from training.recipe import RECIPES, read_recipe

PAPER = RECIPES / "paper_resnet18.yaml"


def test_the_recipe_describes_the_shipped_model():
    uncalibrated = replace(ModelFile.open("default").spec, sigma_gain=1.0)
    assert read_recipe(RECIPES / "dinov2_small.yaml").model == uncalibrated


def test_the_papers_schedule():
    recipe = read_recipe(PAPER).resolved(12_000)
    assert recipe.schedule.steps == 75_000
    assert recipe.schedule.rate_factor(37_500) == pytest.approx(0.5**0.9)
    groups = build_optimiser(ACANet(recipe.model), recipe.schedule).param_groups
    settings = {(each["peak_lr"], each["weight_decay"], each["momentum"]) for each in groups}
    assert settings == {(rate, 5e-4, 0.9) for rate in (2e-4, 2e-3, 4e-3)}


def test_an_override_changes_one_setting():
    recipe = read_recipe(PAPER, ["schedule.head_rate=1e-3", "augmentation.crop_px=[64, 48]"])
    assert (recipe.schedule.head_rate, recipe.schedule.batch) == (1e-3, 8)
    assert recipe.augmentation.crop_px == (64, 48)


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("schedule.step=3", r"unknown settings: schedule\.step"),
        ("schedule.batch=many", r"Expected `int`.*schedule\.batch"),
        ("schedule.batch=0", "batch must be more than 0"),
        ("model.architecture.head=linear", "linear"),
        ("fast", "NAME=VALUE"),
    ],
)
def test_a_mistake_is_named(override, cause):
    with pytest.raises(AcanetError, match=cause):
        read_recipe(PAPER, [override])
