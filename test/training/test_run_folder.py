"""Run folders in the first format, which users have on their disks, still resume."""

import json
import zlib

import numpy as np
import pytest
import torch
from safetensors import safe_open

from acanet_core.datasets.layouts import read_frames
from training.batches import Batches, Draws
from training.recipe import read_recipe
from training.run import train
from training.run_folder import RunFolder
from training.trainer import Trainer

CPU = torch.device("cpu")
# Every setting that the first format had. The gain is that of a model which has since changed.
FIRST_RECIPE = """
start_from: ''
model:
  architecture: {backbone: resnet18, taps: [2, 5, 8, 11], width: 32, decoder_width: 16,
    context: ssa, head: ordinal, camera_aware: true}
  bins: {near_m: 0.4, far_m: 10.0, count: 80, fractional: true}
  view: {patch_px: 8, max_focal_px: 400.0, reference_focal_px: 260.0,
    tokens: {fast: 48, balanced: 48, best: 48}}
  sigma_gain: 1.005
data: {held_out: 0.05, protocol: auto, border_px: 8, workers: 0, taught: '', taught_share: 0.5,
  reading: {depth_scale: 0.0, topic: '', depth_topic: ''}}
augmentation: {crop_px: null, tokens: [40, 48], final_tokens: [40, 48],
  aspects: [1.333, 1.333, 1.333, 1.333, 1.333, 1.333, 1.5, 1.778, 1.778, 0.75],
  zoom_share: 0.33, max_zoom: 1.8, near_share: 0.0, max_approach: 0.7, orbit_deg: 0.0,
  widen_share: 0.0, max_widen: 2.4, roll_deg: 2.5, wide_roll_share: 0.3, wide_roll_deg: 25.0,
  blur_share: 0.2, noise_share: 0.15, colour: 0.25, grey_share: 0.06}
loss: {bins: 1.0, attention: 1.0, attention_from: 0.0, attention_sharpness: 5.0,
  scale_invariant: 30.0, gradient: 0.0}
schedule: {steps: 2, epochs: 20.0, warmup_steps: 2, anneal_share: 0.26, anneal_power: 1.0, batch: 2,
  optimiser: adamw, head_rate: 0.003, head_bias_gain: 1.0, backbone_rate: 3.0e-05, stage_decay: 0.9,
  frozen_stages: 4, weight_decay: 0.02, max_gradient: 1.0, average_decay: 0.997,
  validate_every: 500, checkpoint_every: 5}
pretrained: false
seed: 0
"""
FIRST_LAYOUT = 2183113261  # The CRC of the sorted names and shapes of this recipe's checkpoint


def test_a_folder_of_the_first_format_resumes(folder, tmp_path):
    recipe = read_recipe(folder / "tiny.yaml", ["data.border_px=8", "schedule.steps=2"])
    frames, trainer = read_frames(folder, "train"), Trainer(recipe, CPU)
    first_line = {"step": 1, "loss": trainer.train_step(Batches(frames, recipe)[0])}
    RunFolder(tmp_path).save(trainer)
    with safe_open(tmp_path / "checkpoint.safetensors", "numpy") as file:
        assert file.metadata() == {"format": "acanet-checkpoint", "format_version": "1"}
        layout = [(name, file.get_slice(name).get_shape()) for name in sorted(file.keys())]
    assert zlib.crc32(repr(layout).encode()) == FIRST_LAYOUT
    checksum = zlib.crc32(frames[0].load().depth_m.data)  # With its border
    (tmp_path / "data.txt").write_text(f"2 frames, the first with CRC {checksum}\n")
    (tmp_path / "recipe.yaml").write_text(FIRST_RECIPE)
    (tmp_path / "history.jsonl").write_text(f'{json.dumps(first_line)}\n{{"step": 2, "lo')
    assert train(recipe, folder, tmp_path, CPU).exists()
    first, second = map(json.loads, (tmp_path / "history.jsonl").read_text().splitlines())
    assert (first, second["step"]) == (first_line, 2)


@pytest.mark.parametrize("weights", [(), [1 / 730] * 730])
def test_frames_of_equal_weight_come_in_the_first_formats_order(weights):
    draws = Draws(range(730), 5, weights)
    expected = [np.random.default_rng([5, 0, epoch]).permutation(730) for epoch in range(2)]
    assert [draws[position] for position in range(1460)] == np.concatenate(expected).tolist()
