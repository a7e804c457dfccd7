import json
import pickle
from dataclasses import asdict

import msgspec
import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save

from acanet_core import AcanetError
from acanet_core.network.spec import Bins, ModelSpec
from acanet_core.weights.model_file import SHIPPED, ModelFile, write_model

TENSORS = {"a": np.zeros(1)}


def test_the_shipped_file_is_small_and_describes_itself():
    model = ModelFile.open("default")
    assert SHIPPED.stat().st_size <= 30e6
    assert model.has_ranges
    assert (model.spec.bins.near_m, model.spec.bins.far_m) == (0.2, 10)


def test_a_file_leaves_no_field_to_the_readers_defaults(tmp_path):
    write_model(tmp_path / "m", msgspec.convert({"bins": {"count": 3}}, ModelSpec), TENSORS, {})
    for path in SHIPPED, tmp_path / "m":
        with safe_open(path, "numpy") as file:
            assert file.metadata()["spec"] == json.dumps(asdict(ModelFile.open(path).spec))
            assert '"fractional": true' in file.metadata()["spec"]


def test_weights_come_back_within_half_a_step(tmp_path):
    weights = {
        "large": np.random.default_rng(0).uniform(-1, 1, (256, 256)),
        "small": np.arange(3.0),
    }
    spec = ModelSpec(bins=Bins(1, 2, 3))
    write_model(tmp_path / "m", spec, weights, {"layer": np.ones((2, 4))})
    model = ModelFile.open(tmp_path / "m")
    read, ranges = model.read()
    assert model.spec == spec and list(ranges) == ["layer"]
    assert read["small"].tolist() == [0, 1, 2]
    np.testing.assert_allclose(read["large"], weights["large"], atol=0.5 / 127)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SHIPPED.read_bytes()[:1_000_000], "not a whole safetensors file"),
        (pickle.dumps({"state_dict": 1}), "not a whole safetensors file"),
        (save(TENSORS), "not an ACANet model"),
        (save(TENSORS, {"format": "acanet", "format_version": "2"}), "version 2.*upgrade"),
        (save(TENSORS, {"format": "acanet", "format_version": "1"}), "damaged description"),
    ],
    ids=["truncated", "pickle", "foreign", "newer", "damaged"],
)
def test_a_bad_file_names_its_cause(tmp_path, content, cause):
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(AcanetError, match=cause):
        ModelFile.open(tmp_path / "m")
