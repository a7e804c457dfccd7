import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from acanet_core import AcanetError, DepthEstimator
from acanet_core.weights.model_file import ModelFile
from pictures import relative_error
from training.recipe import read_recipe
from training.train import train

RECIPE = """
pretrained: false
model:
  architecture: {backbone: resnet18, width: 32, decoder_width: 16}
  view: {patch_px: 8, tokens: {fast: 48, balanced: 48, best: 48}}
data: {train: [list.txt], validation: list.txt, protocol: full}
augmentation: {tokens: [40, 48], final_tokens: [40, 48], near_share: 0, widen_share: 0}
schedule:
  {steps: 30, warmup_steps: 2, anneal_steps: 5, batch: 2, head_rate: 3e-3, checkpoint_every: 5}
"""
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, demo):
    folder = tmp_path_factory.mktemp("training")
    cv2.imwrite(str(folder / "rgb.png"), demo.rgb[..., ::-1])
    cv2.imwrite(str(folder / "depth.png"), (demo.depth_m * 1000).astype(np.uint16))
    (folder / "list.txt").write_text("rgb.png depth.png 995\n")
    (folder / "recipe.yaml").write_text(RECIPE)
    train(read_recipe(folder / "recipe.yaml"), folder, folder / "whole", CPU)
    return folder


def test_the_loss_falls_and_the_model_file_runs(folder, demo):
    history = [
        json.loads(line) for line in (folder / "whole/history.jsonl").read_text().splitlines()
    ]
    assert history[-1]["ordinal"] < 0.7 * history[0]["ordinal"]
    estimator = DepthEstimator(folder / "whole/model.safetensors", device="cpu")
    error = relative_error(estimator(demo.rgb, demo.camera).depth, demo.depth_m)
    assert error == pytest.approx(history[-1]["abs_rel"], abs=0.02)


def test_a_killed_run_resumes_to_the_same_weights(folder):
    out = folder / "killed"
    command = [sys.executable, "-m", "training.train", folder / "recipe.yaml", "--data", folder]
    with subprocess.Popen([*command, "--out", out], stderr=subprocess.PIPE) as process:
        while not (out / "checkpoint.safetensors").exists():
            assert process.stderr.read1()
        process.kill()
    assert not (out / "model.safetensors").exists()
    train(read_recipe(folder / "recipe.yaml"), folder, out, CPU)
    resumed, whole = (
        load_file(each / "checkpoint.safetensors") for each in (out, folder / "whole")
    )
    if not torch.cuda.is_available():  # The killed part would have run on the GPU.
        torch.testing.assert_close(resumed, whole, rtol=0, atol=0)


def test_another_run_is_never_overwritten(folder):
    recipe = read_recipe(folder / "recipe.yaml")
    with pytest.raises(AcanetError, match="another recipe"):
        train(replace(recipe, seed=1), folder, folder / "whole", CPU)
    with pytest.raises(AcanetError, match="neither empty nor a training run"):
        train(recipe, folder, folder.parent, CPU)


def test_a_mistyped_setting_is_named(tmp_path):
    (tmp_path / "recipe.yaml").write_text("schedule: {step: 3}")
    with pytest.raises(AcanetError, match=r"unknown settings: schedule\.step"):
        read_recipe(tmp_path / "recipe.yaml")


def test_the_recipe_describes_the_shipped_model():
    recipe = read_recipe(Path(__file__).parents[2] / "training/recipes/dinov2_small.yaml")
    assert recipe.model == ModelFile.open("default").spec
