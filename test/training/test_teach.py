import shutil
from argparse import Namespace

import numpy as np
import pytest

from acanet_core import AcanetError, DepthEstimator
from acanet_core.datasets.layouts import read_frames
from acanet_core.io.sources import open_source
from training.batches import Batches
from training.recipe import read_recipe
from training.teach import run, teach
from training.teacher import Teacher


@pytest.fixture(scope="module")
def taught(folder):
    (folder / "photos").mkdir()
    shutil.copy(folder / "rgb.png", folder / "photos/a room.png")
    (folder / "photos/damaged.jpg").write_bytes(b"\xff\xd8")
    (folder / "taught").mkdir()
    teacher = Teacher("small", read_frames(folder, "train"), epochs=60, pretrained=False)
    photos = list(open_source(folder / "photos").entries)
    teach(teacher, DepthEstimator(), photos, 65, folder / "taught")
    return folder / "taught"


def test_a_readable_photograph_gets_the_depth_that_was_learnt(folder, taught):
    [stored], true_m = read_frames(taught, "train"), read_frames(folder)[0].load().depth_m
    depth_m = stored.load().depth_m
    assert np.median(depth_m) == pytest.approx(np.median(true_m[true_m > 0]), rel=0.25)
    assert depth_m[:60].mean() > 1.2 * depth_m[-60:].mean()


def test_taught_frames_take_their_share_of_a_batch(folder, taught):
    overrides = [f"data={{taught: {taught}, taught_share: 0.25}}", "schedule.batch=4"]
    batches = Batches(read_frames(folder, "train"), read_recipe(folder / "tiny.yaml", overrides))
    _, _, depth_m, measured = batches[0]
    assert measured.tolist() == [True, True, True, False]
    assert ((depth_m > 0).float().mean((1, 2, 3)) > 0.95).tolist() == [False, False, False, True]


def test_other_files_are_never_overwritten(folder, taught):
    given = {"teacher": "small", "student": "default", "epochs": 1, "count": 1, "hfov": 85}
    with pytest.raises(AcanetError, match="holds other files"):
        run(Namespace(**given, photos=folder / "photos", data=folder, out=folder))
