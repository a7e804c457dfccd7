import json
import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from acanet_core.cli.main import parse
from acanet_core.demo.scene import CALIBRATION
from acanet_core.io.images import read_depth
from acanet_core.outputs.depth_images import millimetres
from images import relative_error
from samples.recordings import write_tum


def test_demo(acanet, result):
    assert "truly 2.7" in acanet("demo") == acanet("demo")
    assert (read_depth(Path("acanet_demo/motorcycle_depth.png")) == millimetres(result)).all()
    assert Path("acanet_demo/motorcycle.ply").read_bytes().startswith(b"ply\n")


def test_train_takes_overrides_among_its_options():
    arguments = parse(["train", "finetune", "a=1", "--data", "d", "b=2", "--out", "o", "c=3"])
    assert (arguments.recipe, arguments.overrides) == ("finetune", ["a=1", "b=2", "c=3"])
    with pytest.raises(SystemExit):
        parse(["train", "finetune", "--data", "d", "--out", "o", "--epochs", "3"])


def test_eval(acanet, demo, result):
    write_tum(Path("walk"), [demo] * 2)
    scores = json.loads(acanet("eval", "walk", "--json"))
    assert {"delta1", "delta2", "delta3", "rmse", "rmse_log", "log10"} < scores.keys()
    assert (scores["frames"], scores["protocol"]) == (2, "full")
    assert scores["abs_rel"] == pytest.approx(relative_error(result.depth, demo.depth_m), abs=1e-4)
    for option in ["--flip"], ["--decode", "hard"]:
        other = json.loads(acanet("eval", "walk", "--json", *option))
        assert 0 < abs(other["abs_rel"] - scores["abs_rel"]) < 0.05


@pytest.mark.parametrize("lens", [[], ["--camera", CALIBRATION]], ids=["any lens", "one lens"])
def test_export_gives_the_estimators_depth(acanet, demo, estimator, lens):
    runtime = pytest.importorskip("onnxruntime")
    pytest.importorskip("onnxscript")
    acanet("export", "--out", "model.onnx", "--size", "741x500", *lens)
    assert [path.name for path in Path().iterdir()] == ["model.onnx"]
    result = estimator(demo.rgb, demo.camera)
    inputs = {"image": result.view_rgb.transpose(2, 0, 1)[None].astype(np.float32)}
    if not lens:
        inputs["rays"] = result.plan.rays[None]
    depth_m, _ = runtime.InferenceSession("model.onnx").run(None, inputs)
    assert relative_error(cv2.resize(depth_m[0, 0], (741, 500)), result.depth) < 0.03


def test_bench_lists_each_stage(acanet):
    printed = acanet("bench", "--frames", 1)
    assert {"image to depth", "mask", "cloud"} < {*re.findall(r"(?m)^(\w.*?) +[\d.]+ ms$", printed)}


def test_help_waits_for_no_library():
    command = [sys.executable, "-X", "importtime", "-m", "acanet_core", "predict", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--hfov" in done.stdout and "numpy" not in done.stderr
