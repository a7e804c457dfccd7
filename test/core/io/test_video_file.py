import struct
from pathlib import Path

import numpy as np
import pytest
from videos import cut, number_shown, punch_hole, write_video

from acanet_core import AcanetError
from acanet_core.io.lost_frames import LostFramesError
from acanet_core.io.sources import open_source

KINDS = [
    ("v.mp4", "mpeg4"),
    ("v.mp4", "libx264"),
    ("v.mkv", "mpeg4"),
    ("v.mkv", "libx264"),
    ("v.avi", "mpeg4"),
    ("v.avi", "mjpeg"),
]


def read(path):
    """The images, and the damage that was reported."""
    images, damage = [], []
    for entry in open_source(path).entries:
        try:
            images.append(entry.load())
        except LostFramesError as error:
            damage.append(error)
    return images, damage


@pytest.mark.parametrize(("name", "codec"), [*KINDS, ("v.ts", "libx264"), ("v.avi", "libx264")])
@pytest.mark.parametrize("ticks", [range(9), [0, 1, 2, 30, 31, 35, 36, 37, 90]])
def test_a_sound_video_at_any_rate_gives_every_frame(tmp_path, name, codec, ticks):
    images, damage = read(write_video(tmp_path / name, ticks, codec))
    assert [number_shown(each.rgb) for each in images] == list(range(9)) and not damage
    assert (np.diff([each.stamp_s for each in images]) > 0).all()


def test_a_tag_need_not_be_utf_8(tmp_path):
    path = write_video(tmp_path / "v.avi", range(2))
    path.write_bytes(path.read_bytes().replace(b"Lavf", "café".encode("latin-1")))
    assert len(read(path)[0]) == 2


def test_stamps_are_seconds_from_the_start(tmp_path):
    images, _ = read(write_video(tmp_path / "v.mkv", [30, 33, 60]))
    assert [each.stamp_s for each in images] == pytest.approx([0, 0.1, 1], abs=1e-3)


@pytest.mark.parametrize("name", ["v.mp4", "v.mkv"])
def test_sound_that_outlasts_the_video_is_no_damage(tmp_path, name):
    images, damage = read(write_video(tmp_path / name, range(9), audio_s=2))
    assert len(images) == 9 and not damage


def test_frames_that_an_edit_list_trims_are_not_lost(tmp_path):
    path = write_video(tmp_path / "v.mp4", range(-7, 23))
    data = bytearray(path.read_bytes())
    struct.pack_into(">I", data, data.rindex(b"elst") + 12, 400)  # The edit's milliseconds
    path.write_bytes(data)
    images, damage = read(path)
    assert [number_shown(each.rgb) for each in images] == list(range(7, 19)) and not damage


@pytest.mark.parametrize(("name", "codec"), KINDS)
def test_a_cut_video_gives_what_it_has_and_counts_the_rest(tmp_path, name, codec):
    muxer = {"movflags": "faststart"} if name.endswith("mp4") else {}
    cut(write_video(tmp_path / name, codec=codec, **muxer))
    images, (damage,) = read(tmp_path / name)
    assert 10 < len(images) < 25 and len(images) + damage.count == 30
    assert f"{damage.count} of its 30 frames are lost" in str(damage)


@pytest.mark.parametrize(("name", "codec"), KINDS)
def test_reading_goes_on_past_a_hole(tmp_path, name, codec):
    muxer = {"cluster_time_limit": "100"} if name.endswith("mkv") else {}
    punch_hole(write_video(tmp_path / name, codec=codec, **muxer))
    images, (damage,) = read(tmp_path / name)
    assert number_shown(images[-1].rgb) == 29
    assert 15 < len(images) < 28 and len(images) + damage.count == 30


@pytest.mark.parametrize(("cos", "sin", "clockwise"), [(0, 1, 1), (-1, 0, 2), (0, -1, 3)])
def test_a_phones_video_is_turned_upright(tmp_path, cos, sin, clockwise):
    path = write_video(tmp_path / "v.mp4", range(2))
    (stored, _), _ = read(path)
    data = bytearray(path.read_bytes())
    matrix = (value << 16 for value in (cos, sin, 0, -sin, cos))
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, *matrix)
    path.write_bytes(data)
    np.testing.assert_array_equal(read(path)[0][0].rgb, np.rot90(stored.rgb, -clockwise))


@pytest.mark.parametrize("name", ["data:x.mp4", "concat:a|b.mp4", "été 100%d.mp4"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_video(Path("v.mp4"), range(2)).rename(name)
    assert len(read(Path(name))[0]) == 2


@pytest.mark.parametrize(("name", "text"), [("notes.txt", "words\n" * 500), ("empty.mp4", "")])
def test_what_is_no_video_is_refused(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(AcanetError, match="is not an image, a video or a bag"):
        open_source(tmp_path / name)
