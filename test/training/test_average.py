import numpy as np
import pytest

from acanet_core import AcanetError
from acanet_core.network.spec import Bins, ModelSpec
from acanet_core.weights.model_file import ModelFile, write_model
from training.average import average


def model(path, value, count=80):
    write_model(
        path, ModelSpec(bins=Bins(count=count), sigma_gain=value), {"w": np.float32([value])}, {}
    )
    return ModelFile.open(path)


def test_the_mean_is_written_once_and_only_of_like_models(tmp_path):
    models, out = [model(tmp_path / "a", 1), model(tmp_path / "b", 2)], tmp_path / "mean"
    with pytest.raises(AcanetError, match="differ"):
        average([*models, model(tmp_path / "c", 3, count=40)], out)
    average(models, out)
    assert ModelFile.open(out).read()[0]["w"].tolist() == [1.5]
    assert ModelFile.open(out).spec.sigma_gain == 1.5
    with pytest.raises(AcanetError, match="exists"):
        average(models, out)
