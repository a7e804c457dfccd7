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
        ("augmentation.tokens=[200, 100]", "fewest, most"),
        ("augmentation.near_share=25", "near_share must be from 0 to 1"),
        ("schedule.head_rate=.nan", "head_rate must be at least 0"),
        ("data.sources.a={path: a, share: 0}", "every source has a share of 0"),
        ("data.sources.a={path: a, share: 1, border: 8}", r"data\.sources\.a\.border"),
        ("data={border_px: 8, sources: {a: {path: a, share: 1}}}", "its own border_px"),
        ("distillation.photos=rooms", "both photos and teachers"),
    ],
)
def test_a_mistake_is_named(override, cause):
    with pytest.raises(AcanetError, match=cause):
        read_recipe(PAPER, [override])


def test_a_users_file_extends_the_shipped_recipe_of_its_own_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shipped = read_recipe("finetune")
    assert shipped == read_recipe(RECIPES / "finetune.yaml")
    (tmp_path / "finetune").mkdir()  # As a run's folder may be named
    (tmp_path / "finetune.yaml").write_text("extends: finetune\nseed: 7\nloss:\n  # gradient: 1\n")
    assert read_recipe("finetune.yaml") == replace(shipped, seed=7)
    assert read_recipe("finetune") == shipped
    with pytest.raises(AcanetError, match=r"finetun is neither a file nor one of .*finetune"):
        read_recipe("finetun")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("extends: mine.yaml", "extends itself"),
        ("schedule: {steps: 9}\nschedule: {batch: 2}", "schedule is given twice .* line 2"),
        ("schedule:\n\tsteps: 9", "line 2"),
    ],
)
def test_a_faulty_file_gets_one_line(tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(AcanetError, match=cause) as caught:
        read_recipe(tmp_path / "mine.yaml")
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("path", ["2024", "run #2", "a: b"])
def test_a_path_stays_text(path):
    assert read_recipe(PAPER, [f"data.taught={path}"]).data.taught == path


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.yaml")), ids=lambda path: path.stem)
def test_each_shipped_recipe_is_found_by_name(path):
    assert read_recipe(path.stem) == read_recipe(path)


def test_only_nyu_has_a_border():
    sources = read_recipe("dinov2_small_near").data.sources.values()
    assert {each.path.split("/")[0]: each.border_px for each in sources} == {
        "nyu": 8,
        "near": 0,
        "rooms": 0,
    }
