import json
import os
import resource
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
import torch
from safetensors.torch import load_file

from acanet_core import AcanetError, DepthEstimator
from acanet_core.cli.main import main
from acanet_core.datasets.layouts import read_frames
from acanet_core.evaluation.evaluate import evaluate
from acanet_core.weights.model_file import ModelFile
from acanet_core.weights.networks import load_network
from samples.recordings import Bag
from training.recipe import read_recipe
from training.run import train
from training.sigma import fit_sigma
from training.splits import HeldOut
from training.trainer import mixed_precision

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
    assert events.Images("image, estimate and truth")[0].width == 3 * 320


def test_a_killed_run_resumes_to_the_same_weights_even_with_a_worker(folder, whole):
    out, command = folder / "killed", [sys.executable, *arguments(folder, "killed")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | ON_THE_CPU) as process:
        while not (out / "checkpoint.safetensors").exists():
            assert process.stderr.read1()
        process.kill()
    assert not (out / "model.safetensors").exists()
    run(folder, "killed", "data.workers=1")
    assert not list(out.glob(".*"))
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
    rounding = 0.1 if mixed_precision(CPU) else 0.002
    assert (ours - theirs).norm() < rounding * theirs.norm()


def test_fine_tuning_on_a_bag_learns_its_scale(folder, demo, capsys, monkeypatch):
    with Bag(folder / "room.bag") as bag:
        for stamp_s in range(1, 6):
            bag.picture(stamp_s, demo.rgb, demo.camera)
            bag.depth(stamp_s, 0.6 * demo.depth_m)
            other = bag.image(bag.header(stamp_s, "rear"), demo.rgb[:48, :64], "rgb8")
            bag.write("/rear/image_raw", stamp_s, other)
    monkeypatch.chdir(folder)
    out = folder / "it's $tuned"
    overrides = ["schedule={steps: 12, batch: 1, warmup_steps: 0}"]
    overrides += ["augmentation.tokens=[100, 100]"]
    overrides += ["augmentation.final_tokens=[192, 192]", "data.reading.topic=/cam/image_raw"]
    main(["train", "finetune", "--data", "room.bag", "--out", out.name, *overrides])
    table, printed = (out / "before_and_after.md").read_text(), capsys.readouterr().out
    before, after = (float(line.split("|")[5]) for line in table.splitlines()[2:])
    assert after < 0.75 * before and table in printed
    launch = ["ros2", "launch", "acanet_ros", "depth.launch.py", f"model:={out}/model.safetensors"]
    assert shlex.split(printed.splitlines()[-1]) == launch
    gain = ModelFile.open(out / "model.safetensors").spec.sigma_gain
    assert gain != ModelFile.open("default").spec.sigma_gain and f"gain of {gain}," in printed


def test_the_model_comes_calibrated(folder, whole):
    network, _ = load_network(ModelFile.open(whole / "model.safetensors"))
    again = fit_sigma(DepthEstimator(network), [HeldOut("", read_frames(folder / "val.txt"))])
    assert again.gain == pytest.approx(network.spec.sigma_gain, rel=0.05) and again.gain != 1


def test_a_failure_after_the_last_step_leaves_no_model_and_loses_no_step(folder, whole):
    out = shutil.copytree(whole, folder / "late", ignore=shutil.ignore_patterns("model.*", "sc*"))
    (out / "scores.json").mkdir()  # The last file before the model cannot be written.
    with pytest.raises(OSError, match=r"scores\.json"):
        run(folder, "late")
    assert not (out / "model.safetensors").exists()
    (out / "scores.json").rmdir()
    run(folder, "late")
    specs = [ModelFile.open(each / "model.safetensors").spec for each in (out, whole)]
    assert specs[0] == specs[1] and history(out) == history(whole)


def test_without_matplotlib_the_curves_wait_for_a_later_command(folder, whole, monkeypatch, capsys):
    command = ["train", str(folder / "tiny.yaml"), "--data", str(folder), "--out", str(whole)]
    with monkeypatch.context() as plain:
        plain.setitem(sys.modules, "matplotlib", None)
        main(command)
    printed = capsys.readouterr()
    assert "[train] extra" in printed.err and "| after |" in printed.out
    assert not (whole / "curves.png").exists()
    pytest.importorskip("matplotlib")
    main(command)
    assert cv2.imread(str(whole / "curves.png")).std() > 10


def test_no_room_for_a_checkpoint_is_one_line_and_leaves_nothing_hidden(folder):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))

    command = [sys.executable, *arguments(folder, "full", "schedule.checkpoint_every=1")]
    environment = os.environ | ON_THE_CPU
    done = subprocess.run(
        command, capture_output=True, text=True, env=environment, preexec_fn=little_room
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert done.stderr.splitlines()[-1].startswith(f"error: cannot write {folder}/full/checkpoint")
    assert not list((folder / "full").glob(".*"))


def test_a_mixture_is_validated_and_calibrated_on_each_source(folder):
    (folder / "rooms").mkdir()
    lines = [f"../rgb.png ../depth.png 400 410 300 250 room{i}\n" for i in range(3)]
    (folder / "rooms/places.txt").write_text("".join(lines))
    sources = "{a: {path: train.txt, share: 3}, b: {path: rooms/places.txt, share: 1}}"
    out = run(folder, "mixed", f"data.sources={sources}", "schedule.steps=2")
    scores, last = json.loads((out / "scores.json").read_text()), history(out)[-1]["validation"]
    assert (last["a/frames"], last["b/frames"]) == (2, 1)
    assert scores["after"]["b"]["abs_rel"] == pytest.approx(last["b/abs_rel"], abs=0.02)
    assert [share >= 0.8 for share in scores["sigma"]["coverage"].values()] == [True, True]


def test_another_run_is_never_overwritten(folder, whole):
    with pytest.raises(AcanetError, match=r"another recipe, in which seed is 0 \(not 1\);"):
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
    with pytest.raises(AcanetError, match=r"cut\.png"):
        run(folder, "damaged", f"data.taught={folder / 'damaged.txt'}")
    assert not any((folder / "damaged").iterdir())


def test_held_out_frames_without_depth_are_refused_before_the_first_step(folder, tmp_path):
    shutil.copy(folder / "rgb.png", tmp_path)
    depth_mm = cv2.imread(str(folder / "depth.png"), cv2.IMREAD_UNCHANGED)
    for name, gain in ("a", 1), ("b", 0):
        cv2.imwrite(str(tmp_path / f"{name}.png"), gain * depth_mm)
    (tmp_path / "train.txt").write_text("rgb.png a.png 500\nrgb.png b.png 500\n")
    with pytest.raises(AcanetError, match=r"no held-out frame has any valid depth.*b\.png"):
        run(folder, "no truth", data=tmp_path)
    assert not any((folder / "no truth").iterdir())
