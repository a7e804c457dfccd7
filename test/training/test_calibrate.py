import numpy as np
import pytest

from acanet_core import AcanetError, DepthEstimator
from acanet_core.datasets.frames import StoredFrame
from acanet_core.evaluation.metrics import NINETY_PERCENT
from acanet_core.weights.model_file import ModelFile
from training.calibrate import calibrate, views


def test_the_interval_comes_to_hold_nine_tenths_and_depth_stays(tmp_path, demo):
    frames = [StoredFrame("far", lambda: (demo.rgb, 1.6 * demo.depth_m), demo.camera)]
    shipped, out = ModelFile.open("default"), tmp_path / "calibrated.safetensors"
    assert calibrate(shipped, frames, out) > 1.3 * shipped.spec.sigma_gain
    before, after, held = DepthEstimator(), DepthEstimator(out), []
    for frame in views(frames[0].load(), 0):
        result, known = after(frame.rgb, frame.camera), frame.depth_m > 0
        np.testing.assert_allclose(result.depth, before(frame.rgb, frame.camera).depth, rtol=0.03)
        error = np.log(result.depth[known] / frame.depth_m[known])
        held.append(np.abs(error) < NINETY_PERCENT * result.sigma[known])
    assert np.concatenate(held).mean() == pytest.approx(0.9, abs=0.01)
    with pytest.raises(AcanetError, match="exists"):
        calibrate(shipped, frames, out)
