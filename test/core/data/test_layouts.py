import numpy as np
import pytest

from acanet_core import AcanetError
from acanet_core.data.layouts import read_frames
from recordings import write_tum


@pytest.fixture
def folder(tmp_path, demo):
    return write_tum(tmp_path / "walk", demo)


def test_a_tum_folder_is_in_fifths_of_millimetres(folder, demo):
    frames = read_frames(folder)
    assert len(frames) == 4
    np.testing.assert_allclose(frames[0].load().depth_m, demo.depth_m, atol=2e-4)


def test_a_list_as_people_save_it(folder):
    (folder / "clean.txt").write_text("rgb.png depth.png 995\n")
    messy = "# frames\r\n\r\n/rgb.png\t/depth.png  995.0  # the first\r\n"
    (folder / "messy.txt").write_bytes(messy.encode("utf-8-sig"))
    assert read_frames(folder / "messy.txt") == read_frames(folder / "clean.txt")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rgb.png gone.png 995", r"list.txt:1: .*gone.png does not exist"),
        ("rgb.png depth.png", "expected 'rgb_path depth_path focal_px'"),
        ("# none", "lists nothing"),
        ("rgb.png rgb.png 995", "not a 16-bit depth image"),
    ],
)
def test_a_bad_list_names_its_cause(folder, text, cause):
    (folder / "list.txt").write_text(text)
    with pytest.raises(AcanetError, match=cause):
        read_frames(folder / "list.txt")[0].load()
