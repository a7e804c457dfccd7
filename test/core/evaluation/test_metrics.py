import math

import numpy as np
import pytest

from acanet_core.evaluation.metrics import error_sums, summarise
from acanet_core.evaluation.protocols import PROTOCOLS


def test_each_metric_by_hand_with_holes_left_out():
    sums = error_sums(np.float32([2, 3, 9, 9, 9]), np.float32([2, 2, 0, np.nan, np.inf]))
    assert summarise([sums], pooled=True) == pytest.approx(
        {
            "delta1": 0.5,
            "delta2": 1,
            "delta3": 1,
            "abs_rel": 0.25,
            "rmse": 0.5**0.5,
            "rmse_log": math.log(1.5) / 2**0.5,
            "log10": math.log10(1.5) / 2,
        }
    )


def test_pooling_differs_from_averaging_frames():
    frames = [error_sums(np.float32([depth_m]), np.float32([1])) for depth_m in (1, 3)]
    assert summarise(frames, pooled=False)["rmse"] == 1
    assert summarise(frames, pooled=True)["rmse"] == pytest.approx(2**0.5)


@pytest.mark.parametrize(("name", "shape"), [("eigen", (426, 560)), ("paper", (224, 304))])
def test_the_protocols_crops(name, shape):
    ones = np.ones((480, 640), np.float32)
    assert [each.shape for each in PROTOCOLS[name].region(ones, ones)] == [shape, shape]
