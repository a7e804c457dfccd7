"""Each layout, written as its makers write it, holds the same three frames."""

import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest

from acanet_core import AcanetError, Camera
from acanet_core.datasets.frames import NYU_FOCAL_PX, Frame
from acanet_core.datasets.layouts import read_frames
from acanet_core.evaluation.evaluate import evaluate
from acanet_core.settings import DatasetOptions
from images import texture
from samples.recordings import Bag, calibration_text, write_tum

CAMERA = Camera.centred(640, 480, NYU_FOCAL_PX)
# Depths that 8 bits of 10 m hold exactly, with a hole, and no symmetry to hide a transposition
STEPS = np.add.outer(np.arange(480) // 48, np.arange(640) // 32)
FRAMES = [
    Frame(texture(640, 480, n), np.where(STEPS, (40 + 9 * n + STEPS) / 25.5, 0), CAMERA)
    for n in range(3)
]
SPLITS = {"train": [0, 2], "test": [1]}


def write_pair(root, rgb_name, depth_name, number, units_per_m, kind=np.uint16):
    frame = FRAMES[number]
    depth = (frame.depth_m * units_per_m).round().astype(kind)
    for name, array in (rgb_name, frame.rgb[..., ::-1]), (depth_name, depth):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(root / name), array)


def append(path, line):
    with path.open("a") as file:
        print(line, file=file)


def plain(root, split, n):
    write_pair(root, f"{n}.png", f"{n}d.png", n, 1000)
    append(root / f"{split}.txt", f"{n}.png {n}d.png {NYU_FOCAL_PX}")


def bts(root, split, n):
    folder, slash = ("sync", "/") if split == "train" else ("official_splits/test", "")
    names = f"kitchen/rgb_{n:05}.png", f"kitchen/sync_depth_{n:05}.png"
    write_pair(root / folder, *names, n, 1000)
    line = f"{slash}{names[0]} {slash}{names[1]} {NYU_FOCAL_PX}"
    append(root / f"nyudepthv2_{split}_files_with_gt.txt", line)


def authors(root, split, n):
    names = {"rgb": f"Processed/Image/office/{n}.png", "depth": f"Processed/Depth/office/{n}.png"}
    write_pair(root, *names.values(), n, 256)
    for kind, name in names.items():
        append(root / (f"train_{kind}_12k.txt" if split == "train" else f"valid_{kind}.txt"), name)


def dense_depth(root, split, n):
    names = f"data/nyu2_{split}/{n}_colors.png", f"data/nyu2_{split}/{n}_depth.png"
    write_pair(root, *names, n, *((25.5, np.uint8) if split == "train" else (1000,)))
    append(root / f"data/nyu2_{split}.csv", ",".join(names))


def fast_depth(root, split, n):
    (folder := root / ("train/office" if split == "train" else "val/official")).mkdir(
        parents=True, exist_ok=True
    )
    with pytest.importorskip("h5py").File(folder / f"{n:05}.h5", "w") as file:
        file["rgb"] = FRAMES[n].rgb.transpose(2, 0, 1)
        file["depth"] = np.where(STEPS, FRAMES[n].depth_m, np.nan).astype(np.float32)


def official(root, split, n):
    path = root / "nyu_depth_v2_labeled.mat"
    with pytest.importorskip("h5py").File(path, "w", userblock_size=512) as file:
        file["images"] = np.stack([each.rgb.T for each in FRAMES])
        file["depths"] = np.stack([each.depth_m.T for each in FRAMES])
    numbers = {f"{name}Ndxs": np.uint16(each)[:, None] + 1 for name, each in SPLITS.items()}
    pytest.importorskip("scipy.io").savemat(root / "splits.mat", numbers)


def write_bag(path, numbers=range(3), encoding="16UC1", depth_frame="optical"):
    with Bag(path) as bag:
        for n in numbers:
            bag.picture(10 + n, FRAMES[n].rgb, CAMERA)
            bag.depth(10.01 + n, FRAMES[n].depth_m, encoding, depth_frame)
    return path


def assert_holds(frames, numbers):
    """The same pixels, so the same metrics as the frames in a plain list."""
    for stored, number in zip(pickle.loads(pickle.dumps(frames)), numbers, strict=True):
        frame = stored.load()
        assert frame.camera == CAMERA and (frame.rgb == FRAMES[number].rgb).all()
        np.testing.assert_allclose(frame.depth_m, FRAMES[number].depth_m, atol=0.002)
    scores = evaluate(lambda rgb, camera: np.full((480, 640), 2, np.float32), frames, "eigen")
    errors = [np.abs(2 / FRAMES[n].depth_m[45:471, 41:601] - 1).mean() for n in numbers]
    assert scores["abs_rel"] == pytest.approx(np.mean(errors), abs=1e-3)


@pytest.mark.parametrize("layout", [plain, bts, authors, dense_depth, fast_depth, official])
def test_a_download_is_recognised_from_its_folder(tmp_path, layout):
    for split, numbers in SPLITS.items():
        for number in numbers:
            layout(tmp_path, split, number)
    for split, numbers in SPLITS.items():
        assert_holds(read_frames(tmp_path, split), numbers)


@pytest.mark.parametrize("name", ["walk.bag", "walk"])
@pytest.mark.parametrize("encoding", ["16UC1", "32FC1", "compressedDepth"])
def test_a_bag(tmp_path, name, encoding):
    assert_holds(read_frames(write_bag(tmp_path / name, encoding=encoding))[::-1], [2, 1, 0])


def test_depth_in_another_frame_is_not_taken_for_registered(tmp_path):
    path = write_bag(tmp_path / "walk", depth_frame="infrared")
    with pytest.raises(AcanetError, match=r"depth topics: /cam/depth \(in infrared\)"):
        read_frames(path)
    assert len(read_frames(path, reading=DatasetOptions(depth_topic="cam/depth"))) == 3


def test_a_tum_folder(tmp_path):
    assert_holds(read_frames(write_tum(tmp_path / "walk", [FRAMES[1]] * 2)), [1, 1])


def test_a_lens_is_taken_out_of_both_colour_and_depth(tmp_path):
    folder = write_tum(tmp_path / "walk", [FRAMES[0]] * 4)
    (folder / "camera.yaml").write_text(calibration_text(replace(CAMERA, distortion=(-0.3, 0.0))))
    frame = read_frames(folder)[0].load()
    assert not frame.camera.distortion and frame.depth_m[-1, -1] < FRAMES[0].depth_m[-1, -1]


def test_training_never_gets_a_test_split(tmp_path):
    fast_depth(tmp_path, "test", 1), plain(tmp_path, "test", 1)
    with pytest.raises(AcanetError, match="holds no train frames"):
        read_frames(tmp_path, "train")


def test_a_folder_without_a_test_list_suggests_naming_another(tmp_path):
    plain(tmp_path, "train", 1)
    with pytest.raises(AcanetError, match=r"holds no test frames.*name its file"):
        read_frames(tmp_path, "test")


def test_a_wrong_scale_is_an_error_until_the_right_one_is_given(tmp_path):
    write_pair(tmp_path, "0.png", "0d.png", 0, 10_000)
    append(tmp_path / "list.txt", f"0.png 0d.png {NYU_FOCAL_PX}")
    with pytest.raises(AcanetError, match=r"would be 21.* m.*depth scale"):
        read_frames(tmp_path / "list.txt")
    assert_holds(
        read_frames(tmp_path / "list.txt", reading=DatasetOptions(depth_scale=10_000)), [0]
    )


def test_a_list_with_full_intrinsics_and_places(tmp_path):
    write_pair(tmp_path, "0.png", "0d.png", 0, 170)  # A table top, at about 0.3 m
    (tmp_path / "list.txt").write_text(
        "0.png 0d.png 610 615 298.5 247.5 shelf\n0.png 0d.png 610 615 298.5 247.5\n"
    )
    frames = pickle.loads(pickle.dumps(read_frames(tmp_path / "list.txt")))
    assert [each.place for each in frames] == ["shelf", ""]
    assert {each.load().camera for each in frames} == {Camera(640, 480, 610, 615, 298.5, 247.5)}


def test_a_list_as_people_save_it(tmp_path):
    plain(tmp_path, "test", 1)
    messy = f"# frames\r\n\r\n/1.png\t/1d.png  {NYU_FOCAL_PX}  # the first\r\n"
    (tmp_path / "messy.txt").write_bytes(messy.encode("utf-8-sig"))
    assert read_frames(tmp_path / "messy.txt") == read_frames(tmp_path / "test.txt")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1.png gone.png 995", r"list.txt:1: .*gone.png does not exist"),
        ("1.png 1d.png", "expected 'rgb_path depth_path focal_px'"),
        ("# none", "lists nothing"),
        ("1.png 1.png 995", "not a depth image of 16 bits"),
    ],
)
def test_a_bad_list_names_its_cause(tmp_path, text, cause):
    plain(tmp_path, "test", 1)
    (tmp_path / "list.txt").write_text(text)
    with pytest.raises(AcanetError, match=cause):
        read_frames(tmp_path / "list.txt")
