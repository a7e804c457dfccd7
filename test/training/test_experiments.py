import re
import sys

import cv2
import numpy as np
import pytest
import torch

from acanet_core import DepthEstimator
from acanet_core.datasets.layouts import read_frames
from acanet_core.evaluation.evaluate import evaluate
from acanet_core.evaluation.metrics import error_sums, summarise
from acanet_core.weights.model_file import ModelFile
from acanet_core.weights.networks import load_network

pytest.importorskip("matplotlib")

from training.experiments.__main__ import main
from training.experiments.capacity import peak_mb
from training.experiments.runs import ABLATIONS, recipe_of
from training.experiments.scoring import difference
from training.validation import depth_of


def test_peak_memory_counts_what_is_alive_at_once():
    def work():
        for _ in range(3):
            torch.ones(2**18) + 1  # Two tensors of a megabyte

    assert peak_mb(work) == pytest.approx(2, abs=0.01)


def test_a_steady_gain_has_a_tight_interval_and_a_mixed_one_spans_zero():
    def sums(errors_m):
        return np.array([error_sums(np.float32([2 + each]), np.float32([2])) for each in errors_m])

    assert difference(sums([1] * 9), sums([2] * 9), "rmse") == pytest.approx((-1, -1, -1))
    change, low, high = difference(sums([1, 2] * 5), sums([2, 1] * 5), "rmse")
    assert low < change == 0 < high


@pytest.mark.parametrize(
    ("backbone", "name"),
    [("resnet18", "resnet18.a1_in1k"), ("dinov2_small", "vit_small_patch14_dinov2.lvd142m")],
)
def test_the_ablations_share_the_chosen_backbone(backbone, name):
    def backbone_of(run):
        return recipe_of(run, backbone, "a1_in1k", []).model.architecture.backbone

    assert {backbone_of(run) for run in ABLATIONS} == {name}
    assert backbone_of("resnet50") == "resnet50.a1_in1k"


def test_one_command_runs_every_variant_and_skips_what_is_done(folder, tmp_path, monkeypatch):
    small = [
        "pretrained=false",
        "schedule={steps: 2, batch: 2}",
        "loss.attention_from=0",
        "augmentation.crop_px=[48, 32]",
        "model.view.tokens.balanced=48",
        "model.architecture.width=32",
    ]
    places = ["--data", str(folder), "--out", str(tmp_path), "--skip=resnet50", "--skip=resnet101"]
    monkeypatch.setattr(sys, "argv", ["experiments", *places, *small])
    main()
    report = (tmp_path / "report.md").read_text()
    assert report.count("| hard |") == 4 and len(re.findall("(held|inconclusive) \\|", report)) == 9
    assert "| resnet101.tv_in1k | 43." in report
    assert "| Here: full | 2 |" in report and "| 120,000 | 0.828 |" in report
    network = load_network(ModelFile.open(tmp_path / "full/model.safetensors"))[0]
    with np.load(tmp_path / "full/test.npz") as scores:
        for name, decode, flip in ("soft", "soft", False), ("hard, flips averaged", "hard", True):
            predict = depth_of(DepthEstimator(network, decode=decode))
            plain = evaluate(predict, read_frames(folder, "test"), "paper", flip)
            assert summarise(scores[name], True)["rmse"] == pytest.approx(plain["rmse"], rel=1e-4)
    for name in "attention", "confusion", "hard_and_soft", "ssa_and_aspp":
        assert f"({name}.png)" in report and cv2.imread(str(tmp_path / f"{name}.png")).std() > 10
    histories = {path.parent.name: path.read_text() for path in tmp_path.glob("*/history.jsonl")}
    assert {run for run, text in histories.items() if "attention" in text} == {
        "full",
        "cross_entropy",
    }
    main()
    assert (tmp_path / "full/history.jsonl").read_text() == histories["full"]
