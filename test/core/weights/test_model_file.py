import json
import pickle
from dataclasses import asdict

import msgspec
import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save

from acanet_core import AcanetError
from acanet_core.network.spec import Bins, ModelSpec
from acanet_core.weights.model_file import SHIPPED, ModelFile, write_model

TENSORS = {"a": np.zeros(1)}


def test_the_shipped_file_is_small_and_describes_itself():
    model = ModelFile.open("default")
    assert SHIPPED.stat().st_size <= 30e6
    assert model.has_ranges
    with safe_open(SHIPPED, "numpy") as file:
        assert "crc32" in file.metadata()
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


def test_a_relative_path_survives_a_change_of_folder(monkeypatch):
    monkeypatch.chdir(SHIPPED.parent)
    assert ModelFile.open(SHIPPED.name).path == SHIPPED


def as_first_released(path):
    """The shipped model with no checksum, as format 1 was first written."""
    with safe_open(SHIPPED, "numpy") as file:
        metadata = {name: file.metadata()[name] for name in ("format", "format_version", "spec")}
    path.write_bytes(save(load_file(SHIPPED), metadata))
    return path


def as_written_now(path):
    model = ModelFile.open("default")
    write_model(path, model.spec, *model.read())
    return path


def test_a_file_with_no_checksum_opens_whole(tmp_path):
    weights, _ = ModelFile.open(as_first_released(tmp_path / "m")).read()
    np.testing.assert_equal(weights, ModelFile.open("default").read()[0])


@pytest.mark.parametrize("write", [as_written_now, as_first_released])
def test_a_zeroed_block_is_refused(tmp_path, write):
    content = bytearray(write(tmp_path / "m").read_bytes())
    content[10 * 2**20 : 11 * 2**20] = bytes(2**20)
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(AcanetError, match="is damaged"):
        ModelFile.open(tmp_path / "m")


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:-9] + bytes([b[-9] ^ 1]) + b[-8:], lambda b: b.replace(b": 10.0", b": 18.0", 1)],
    ids=["a weight", "the bins"],
)
def test_one_changed_bit_is_refused(tmp_path, damage):
    (tmp_path / "m").write_bytes(damage(as_written_now(tmp_path / "m").read_bytes()))
    with pytest.raises(AcanetError, match="is damaged"):
        ModelFile.open(tmp_path / "m")
