import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from acanet_core import AcanetError, DepthEstimator
from acanet_core.datasets.layouts import read_frames
from acanet_core.evaluation.evaluate import evaluate
from samples.recordings import Bag
from training.recipe import RECIPES, read_recipe
from training.train import train

CPU = torch.device("cpu")
ON_THE_CPU = {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo"}


def run(folder, name, *overrides, data=None):
    return train(
        read_recipe(folder / "tiny.yaml", overrides), data or folder, folder / name, CPU
    ).parent


def arguments(folder, name, *overrides):
    return [
        "-m",
        "training.train",
        folder / "tiny.yaml",
        "--data",
        folder,
        "--out",
        folder / name,
        *overrides,
    ]


def history(out):
    return [json.loads(line) for line in (out / "history.jsonl").read_text().splitlines()]


def state(out):
    return load_file(out / "checkpoint.safetensors")


@pytest.fixture(scope="module")
def whole(folder):
    return run(folder, "whole")


def test_the_loss_falls_and_the_model_file_runs(folder, whole):
    first, *_, last = history(whole)
    assert last["loss"]["bins"] < 0.7 * first["loss"]["bins"]
    estimator = DepthEstimator(whole / "model.safetensors", device="cpu")
    scores = evaluate(lambda *frame: estimator(*frame).depth, read_frames(folder), "eigen")
    assert scores["abs_rel"] == pytest.approx(last["validation"]["abs_rel"], abs=0.02)


def test_tensorboard_has_curves_and_pictures(whole):
    reader = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    events = reader.EventAccumulator(str(whole / "board")).Reload()
    assert [each.step for each in events.Scalars("loss/bins")] == list(range(1, 31))
    assert events.Images("picture, estimate and truth")[0].width == 3 * 320


def test_a_killed_run_resumes_to_the_same_weights(folder, whole):
    out, command = folder / "killed", [sys.executable, *arguments(folder, "killed")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | ON_THE_CPU) as process:
        while not (out / "checkpoint.safetensors").exists():
            assert process.stderr.read1()
        process.kill()
    assert not (out / "model.safetensors").exists()
    run(folder, "killed")
    torch.testing.assert_close(state(out), state(whole), rtol=0, atol=0)
    assert [each["loss"] for each in history(out)] == [each["loss"] for each in history(whole)]


def test_two_ranks_have_the_gradients_of_one_process(folder):
    # After one step of SGD, the momentum is the gradient.
    overrides = "schedule.steps=1", "schedule.optimiser=sgd", "schedule.frozen_stages=0"
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = [
        sys.executable,
        *torchrun,
        f"--master-port={port}",
        *arguments(folder, "two", *overrides),
    ]
    subprocess.run(command, check=True, env=os.environ | ON_THE_CPU)
    two, one = state(folder / "two"), state(run(folder, "one", *overrides))
    gradients = [name for name in one if name.endswith("momentum_buffer")]
    ours, theirs = (torch.cat([each[name].flatten() for name in gradients]) for each in (two, one))
    rounding = 0.1 if torch.cpu._is_avx512_bf16_supported() else 0.002
    assert (ours - theirs).norm() < rounding * theirs.norm()


def test_fine_tuning_on_a_bag_learns_its_scale(folder, demo, capsys):
    with Bag(folder / "room.bag") as bag:
        for stamp_s in range(1, 6):
            bag.picture(stamp_s, demo.rgb, demo.camera)
            bag.depth(stamp_s, 0.6 * demo.depth_m)
    overrides = ["schedule={steps: 8, batch: 1, warmup_steps: 0}", "augmentation.tokens=[100, 100]"]
    recipe = read_recipe(RECIPES / "finetune.yaml", overrides)
    model = train(recipe, folder / "room.bag", folder / "tuned", CPU)
    table = (model.parent / "before_and_after.md").read_text()
    before, after = (float(line.split("|")[5]) for line in table.splitlines()[2:])
    assert after < 0.75 * before and table in capsys.readouterr().out


def test_another_run_is_never_overwritten(folder, whole):
    with pytest.raises(AcanetError, match="another recipe"):
        run(folder, "whole", "seed=1")
    (folder / "other.txt").write_text("rgb.png half.png 519\n")
    with pytest.raises(AcanetError, match="other data"):
        run(folder, "whole", data=folder / "other.txt")
    with pytest.raises(AcanetError, match="neither empty nor a training run"):
        run(folder, ".")


def test_a_diverged_loss_stops_the_run(folder):
    with pytest.raises(AcanetError, match="diverged"):
        run(folder, "diverged", "schedule.head_rate=1e30")


def test_an_unreadable_frame_is_named_before_the_first_step(folder):
    (folder / "cut.png").write_bytes((folder / "depth.png").read_bytes()[:999])
    lines = ["rgb.png depth.png 519\n"] * 9
    lines[5] = "rgb.png cut.png 519\n"
    Path(folder, "damaged.txt").write_text("".join(lines))
    with pytest.raises(AcanetError, match=r"cut\.png"):
        run(folder, "damaged", data=folder / "damaged.txt")
    assert not (folder / "damaged/history.jsonl").exists()
