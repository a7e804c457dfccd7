import json
import subprocess
import sys

import cv2
import numpy as np
import pytest

from acanet_core import AcanetError
from acanet_core.cli.main import main
from acanet_core.datasets.layouts import read_frames
from acanet_core.evaluation.predictions import evaluate_predictions
from images import CAMERA, texture
from samples.recordings import Bag

WALLS_M = {"hall/rgb/0": 2.0, "office/rgb/0": 4.0, "office/rgb/1": 3.0}


def save(path, depth_m, shape=(24, 32)):
    path.parent.mkdir(parents=True, exist_ok=True)
    depth_m = np.full(shape, depth_m, np.float32)
    if path.suffix == ".npy":
        np.save(path, depth_m)
    else:
        cv2.imwrite(str(path), np.rint(1000 * depth_m).astype(np.uint16))


@pytest.fixture
def walls(tmp_path):
    """test.txt has three flat walls, two of whose images share a stem. one.txt has the first."""
    lines = []
    for name, depth_m in WALLS_M.items():
        truth = f"{name.replace('rgb', 'true')}_z.png"
        save(tmp_path / "data" / truth, depth_m)
        (tmp_path / "data" / name).parent.mkdir(exist_ok=True)
        cv2.imwrite(str(tmp_path / f"data/{name}.png"), np.zeros((24, 32, 3), np.uint8))
        lines.append(f"{name}.png {truth} 30\n")
    (tmp_path / "data/test.txt").write_text("".join(lines))
    (tmp_path / "data/one.txt").write_text(lines[0])
    (tmp_path / "out").mkdir()
    return tmp_path


def scores(walls, listed="test.txt", folder="out"):
    return evaluate_predictions(walls / folder, read_frames(walls / "data" / listed), "full")


@pytest.mark.parametrize(
    "names",
    [
        ("hall/0_depth.png", "office/0_depth.png", "1_depth.png"),
        ("hall/rgb/0.npy", "office/rgb/0.npy", "office/rgb/1.npy"),
        ("hall/true/0_z.png", "office/0.PNG", "office/1.png.npy"),
    ],
)
def test_each_frame_gets_its_own_file(walls, names):
    for name, depth_m in zip(names, WALLS_M.values(), strict=True):
        save(walls / "out" / name, 1.1 * depth_m)
    found = scores(walls)
    assert (found["frames"], found["delta1"], found["holes"]) == (3, 1, 0)
    assert (found["abs_rel"], found["rmse"]) == pytest.approx((0.1, 0.3), rel=1e-4)


@pytest.mark.parametrize("shape", [(12, 16), (48, 64), (20, 20), (1, 1, 24, 32), (24, 32, 1)])
def test_any_size_covers_the_whole_image(walls, shape):
    save(walls / "out/0.npy", 3.0, shape)
    assert scores(walls, "one.txt")["abs_rel"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("name", "hole", "rows"),
    [("0.png", 0, 24), ("0.png", 0, 12), ("0.npy", np.nan, 12), ("0.npy", np.inf, 24)],
)
def test_a_hole_is_counted_and_scored_as_the_worst_guess(walls, name, hole, rows):
    depth_m = np.full((rows, rows * 4 // 3), 2.0)
    depth_m[: rows // 4] = hole
    save(walls / "out" / name, depth_m, depth_m.shape)
    found = scores(walls, "one.txt")
    assert (found["holes"], found["delta1"], found["delta3"]) == (0.25, 0.75, 0.75)
    assert found["abs_rel"] == pytest.approx(0.25 * (10 - 2) / 2)


@pytest.mark.parametrize(
    ("names", "listed", "cause"),
    [
        (["hall/0.npy", "office/0.npy"], "test.txt", r"for 1 of 3 frames.*1_depth\.png"),
        (["office/0.npy"], "one.txt", "no prediction for 1 of 1"),
        (["0.npy", "1.npy"], "test.txt", "could belong to .*hall.* or to .*office"),
        (["0.npy", "0_depth.png"], "one.txt", "could both be"),
        (["0.npy", "hall/0.npy"], "one.txt", "could both be"),
        (["0_depth.png", "0_2_depth.png"], "one.txt", "could both belong"),
    ],
)
def test_a_missing_or_ambiguous_file_is_an_error(walls, names, listed, cause):
    for name in names:
        save(walls / "out" / name, 2.0)
    with pytest.raises(AcanetError, match=cause):
        scores(walls, listed)


def test_the_truth_is_never_taken_for_a_prediction(walls):
    with pytest.raises(AcanetError, match="no prediction for 3 of 3"):
        scores(walls, folder="data")


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("0.npy", lambda path: save(path, 2000), "1e.03 times the true depth"),
        ("0.png", lambda path: save(path, 0.002), "0.001 times the true depth"),
        ("0.npy", lambda path: save(path, 2, (32, 24)), "on its side"),
        ("0.npy", lambda path: save(path, 2, (24, 32, 3)), "not one image"),
        ("0.npy", lambda path: np.save(path, np.array([{}])), "cannot read"),
        ("0.npy", lambda path: path.write_bytes(b""), "cannot read"),
        ("0.png", lambda path: cv2.imwrite(str(path), np.ones((24, 32), np.uint8)), "16 bits"),
    ],
)
def test_a_file_that_is_not_depth_is_named(walls, name, write, cause):
    write(walls / "out" / name)
    with pytest.raises(AcanetError, match=f"{name}.*{cause}|{cause}.*{name}"):
        scores(walls, "one.txt")


def test_the_command_loads_no_model_and_says_how_much_is_missing(walls):
    save(walls / "out/0.png", np.where(np.arange(32) < 8, 0, 2.0))
    code = (
        "import sys; from acanet_core.cli.main import main; main();"
        "assert not {'torch', 'openvino'} & set(sys.modules)"
    )
    options = "eval", walls / "data/one.txt", "--predictions", walls / "out", "--json"
    done = subprocess.run([sys.executable, "-c", code, *options], capture_output=True, check=True)
    assert json.loads(done.stdout)["holes"] == 0.25 and b"25% of the scored" in done.stderr
    with pytest.raises(SystemExit, match="takes no --flip"):
        main([*map(str, options), "--flip"])


def test_what_predict_writes_for_a_bag_scores_as_the_model_does(tmp_path, capsys):
    bag_path, out = str(tmp_path / "walk.bag"), str(tmp_path / "out")
    with Bag(tmp_path / "walk.bag") as bag:
        for index in range(3):
            bag.picture(1 + index, np.roll(texture(), 90 * index, 0) // (1 + index), CAMERA)
            if index:  # The first image has no depth, so the frames are not numbered from it.
                bag.depth(1 + index, np.full((240, 320), float(index)))
    main(["predict", bag_path, "--out", out, "--dense", "--quality", "fast"])
    found = []
    for options in ["--quality", "fast"], ["--predictions", out]:
        capsys.readouterr()
        main(["eval", bag_path, "--json", *options])
        found.append(json.loads(capsys.readouterr().out))
    assert found[1]["frames"] == 2
    assert found[1]["rmse"] == pytest.approx(found[0]["rmse"], abs=1e-3)
