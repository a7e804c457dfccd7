import math

import pytest
import torch

from acanet_core.network.ordinal import encode, hard_inference, log_sigma, soft_inference
from acanet_core.network.readout import Readout
from acanet_core.network.spec import Architecture, Bins, ModelSpec

OCTAVES = Bins(1, 16, 4, fractional=False)  # Edges at 1, 2, 4, 8 and 16 m


def pixel(*channels):
    return torch.tensor(channels).view(1, -1, 1, 1)


def test_targets_count_the_bins_below():
    assert encode(pixel(5.0), OCTAVES).flatten().tolist() == [1, 1, 0, 0]


def test_soft_inference_lies_between_the_centres_of_two_bins():
    probability = pixel(0.9, 0.4, 0.2, 0.0)  # Label 1.5, between the centres 3 and 6
    assert soft_inference(probability, OCTAVES).item() == pytest.approx(4.5)
    assert hard_inference(probability, OCTAVES).item() == pytest.approx(3)


def test_soft_and_hard_inference_from_classes():
    spec = ModelSpec(Architecture(head="cross_entropy"), OCTAVES)
    logits = pixel(0.0, 0.75, 0.0, 0.25).log()  # On the centres 3 and 12
    assert Readout(spec, soft=True)(logits)[0, 0].item() == pytest.approx(3**0.75 * 12**0.25)
    assert Readout(spec, soft=False)(logits)[0, 0].item() == pytest.approx(3)


def test_whole_targets_decode_without_bias():
    bins = Bins(0.6, 10, 80, fractional=False)
    depth_m = torch.linspace(0.6, 10, 9999).view(1, 1, 1, -1)
    assert (soft_inference(encode(depth_m, bins), bins) / depth_m).mean() == pytest.approx(
        1, abs=1e-3
    )


def test_fractional_targets_decode_without_bias():
    bins, depth_m = Bins(0.2, 10, 80), torch.linspace(0.2, 10, 999).view(1, 1, 1, -1)
    torch.testing.assert_close(soft_inference(encode(depth_m, bins), bins), depth_m)


def test_sigma_of_two_equally_likely_labels_two_bins_apart():
    assert log_sigma(pixel(1, 0.5, 0.5, 0), OCTAVES).item() == pytest.approx(math.log(2))
