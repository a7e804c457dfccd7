from collections import Counter

import cv2
import numpy as np
import pytest

from acanet_core import AcanetError
from training.batches import Draws
from training.recipe import Data, Source
from training.splits import read_splits


def write_list(path, places):
    """A frame for each of `places`, with the line's number as its cx."""
    path.parent.mkdir(exist_ok=True)
    cv2.imwrite(str(path.with_name("rgb.png")), np.zeros((24, 32, 3), np.uint8))
    cv2.imwrite(str(path.with_name("z.png")), np.full((12, 16), 2000, np.uint16))
    lines = [f"rgb.png z.png 30 31 {i / 10} 12 {place}\n" for i, place in enumerate(places)]
    path.write_text("".join(lines))
    return path


def test_sources_get_their_shares_and_a_place_the_fourth_root_of_its_frames(tmp_path):
    write_list(tmp_path / "a/train.txt", ["big"] * 16 + ["small"])
    write_list(tmp_path / "a/more.txt", ["more"] * 3)
    write_list(tmp_path / "a/val.txt", ["listed"])
    sources = {"a": Source("a", 6), "b": Source("a/more.txt", 2), "absent": Source("absent", 0)}
    splits = read_splits(tmp_path, Data(sources=sources))
    draws = Draws(splits.frames, 0, splits.weights)
    assert Counter(draws[i].place for i in range(200)) == {"big": 100, "small": 50, "more": 50}
    assert len({draws[i].camera for i in range(200) if draws[i].place == "big"}) == 16
    [held_out] = splits.held_out
    assert (held_out.share, [each.place for each in held_out.frames]) == (1, ["listed"])


def test_whole_places_are_held_out_whatever_the_order_of_the_list(tmp_path):
    places, chosen = [f"room{i % 10}" for i in range(30)], []
    for order in places, places[::-1]:
        splits = read_splits(write_list(tmp_path / "list.txt", order), Data(held_out=0.2))
        chosen.append(Counter(each.place for each in splits.held_out[0].frames))
        assert len(splits.frames) == 24 and not any(e.place in chosen[0] for e in splits.frames)
    assert chosen[0] == chosen[1] and list(chosen[0].values()) == [3, 3]


@pytest.mark.parametrize("place", ["", "only"])
def test_without_two_places_the_last_stretch_is_held_out(tmp_path, place):
    splits = read_splits(write_list(tmp_path / "list.txt", [place] * 10), Data(held_out=0.2))
    assert [each.load().camera.cx for each in splits.held_out[0].frames] == [0.8, 0.9]
    with pytest.raises(AcanetError, match="too few frames"):
        read_splits(write_list(tmp_path / "list.txt", [place]), Data())


def test_a_border_is_cut_from_its_own_source_alone_in_the_colour_images_pixels(tmp_path):
    for name in "ab":
        write_list(tmp_path / name / "train.txt", [""] * 2)
    sources = {"a": Source("a", 1, border_px=3), "b": Source("b", 1)}
    splits = read_splits(tmp_path, Data(sources=sources))
    for frames in splits.frames, [each.frames[0] for each in splits.held_out]:
        assert [np.count_nonzero(each.load().depth_m) for each in frames] == [18 * 26, 24 * 32]
