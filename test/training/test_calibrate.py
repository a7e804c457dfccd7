import sys

import numpy as np
import pytest

from acanet_core import AcanetError, DepthEstimator
from acanet_core.datasets.frames import StoredFrame
from acanet_core.evaluation.metrics import NINETY_PERCENT
from acanet_core.weights.model_file import ModelFile
from images import texture
from samples.recordings import Bag
from training.calibrate import calibrate, main
from training.sigma import fit_sigma, views
from training.splits import HeldOut


def test_the_interval_comes_to_hold_nine_tenths_and_depth_stays(tmp_path, demo):
    frames = [StoredFrame("far", lambda: (demo.rgb, 1.6 * demo.depth_m), demo.camera)]
    shipped, out = ModelFile.open("default"), tmp_path / "calibrated.safetensors"
    assert calibrate(shipped, [HeldOut("", frames)], out).gain > 1.3 * shipped.spec.sigma_gain
    before, after, held = DepthEstimator(), DepthEstimator(out), []
    for frame in views(frames[0].load(), 0):
        result, known = after(frame.rgb, frame.camera), frame.depth_m > 0
        np.testing.assert_allclose(result.depth, before(frame.rgb, frame.camera).depth, rtol=0.03)
        error = np.log(result.depth[known] / frame.depth_m[known])
        held.append(np.abs(error) < NINETY_PERCENT * result.sigma[known])
    assert np.concatenate(held).mean() == pytest.approx(0.9, abs=0.01)
    with pytest.raises(AcanetError, match="exists"):
        calibrate(shipped, [HeldOut("", frames)], out)


def test_a_small_source_keeps_four_fifths_however_well_the_large_one_is_known(estimator, demo):
    def source(name, scale, share):
        frame = StoredFrame(name, lambda: (demo.rgb, scale * demo.depth_m), demo.camera)
        return HeldOut(name, [frame], share)

    known, strange = source("known", 1, 0.95), source("strange", 10, 0.05)
    alone, both = fit_sigma(estimator, [known]), fit_sigma(estimator, [known, strange])
    assert alone.coverage["known"] == pytest.approx(0.9, abs=0.01)
    assert both.coverage["strange"] == pytest.approx(0.8, abs=0.01) and both.gain > alone.gain
    capped = fit_sigma(estimator, [known, strange], most=0.93)
    assert capped.coverage["known"] == pytest.approx(0.93, abs=0.01) and capped.gain < both.gain


def test_the_command_takes_a_bags_topic_and_the_recipes_border(tmp_path, monkeypatch, demo):
    framed_m = np.pad(demo.depth_m[60:-60, 60:-60], 60, constant_values=0.01)
    with Bag(tmp_path / "two.bag") as bag:
        for stamp_s in 1, 2:
            bag.picture(stamp_s, demo.rgb, demo.camera)
            bag.depth(stamp_s, framed_m)
            other = bag.image(bag.header(stamp_s, "rear"), texture(), "rgb8")
            bag.write("/rear/image_raw", stamp_s, other)

    def gain(name, *options):
        places = "--data", str(tmp_path / "two.bag"), "--out", str(tmp_path / name)
        monkeypatch.setattr(sys, "argv", ["calibrate", "default", *places, *options])
        main()
        return ModelFile.open(tmp_path / name).spec.sigma_gain

    with pytest.raises(SystemExit, match="/rear/image_raw"):
        gain("neither")
    recipe = "--recipe", "finetune", "data.border_px=60", "data.reading.topic=/cam/image_raw"
    assert gain("inside", *recipe) < 0.25 * gain("whole", "--topic", "/cam/image_raw")
