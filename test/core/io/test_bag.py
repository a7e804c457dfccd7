import gzip
import struct

import numpy as np
import pytest

from acanet_core import AcanetError, Camera
from acanet_core.datasets.layouts import read_frames
from acanet_core.io.sources import open_source
from acanet_core.io.zstd_image import zstd
from acanet_core.settings import DatasetOptions
from images import texture
from samples.recordings import Bag

RGB, CAMERA = texture(64, 48, 0), Camera.centred(64, 48, 55.0)
MILLIMETRES = np.full((48, 64), 1500, np.uint16)


def loaded(path, topic=""):
    return [entry.load() for entry in open_source(path, topic).entries]


def assert_holds(path, count, topic=""):
    images = loaded(path, topic)
    assert len(images) == count
    assert all((each.rgb == RGB).all() and each.calibration.k[0] == 55 for each in images)


def write_walk(path, storage="mcap", stamps_s=(1, 2)):
    with Bag(path, storage) as bag:
        for stamp_s in stamps_s:
            bag.picture(stamp_s, RGB, CAMERA)
    return path


def compressed(bag, topic, label, payload):
    fields = bag.header(1, "optical"), label, np.frombuffer(payload, np.uint8)
    bag.write(topic, 1, bag.make("sensor_msgs/CompressedImage", *fields))


def zstd_payload(values, encoding, compress=zstd.compress):
    fields = struct.pack("<IIBII", 48, 64, 0, values[0].nbytes, len(encoding))
    return fields + encoding.encode() + compress(values.tobytes())


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("metadata", ["missing", "empty", "reindexed", "renamed"])
def test_a_bag_needs_no_metadata(tmp_path, storage, metadata):
    path = write_walk(tmp_path / "walk", storage)
    described = path / "metadata.yaml"
    if metadata == "missing":
        described.unlink()
    elif metadata == "renamed":
        (file,) = path.glob("walk*")
        file.rename(file.with_stem("other"))
    else:
        text = described.read_text().replace(f"identifier: {storage}", "identifier: ''")
        described.write_text(text if metadata == "reindexed" else "")
    assert_holds(path, 2)


def test_the_files_of_a_split_bag_are_read_in_order(tmp_path):
    (tmp_path / "walk").mkdir()
    for part, stamps_s in (2, [1, 2]), (10, [3]):
        (file,) = write_walk(tmp_path / str(part), stamps_s=stamps_s).glob("*.mcap")
        file.rename(tmp_path / f"walk/walk_{part}.mcap")
    assert [each.stamp_s for each in loaded(tmp_path / "walk")] == [1, 2, 3]


def test_a_folder_of_images_with_a_stray_bag_file_is_no_bag(tmp_path):
    for name in "a.png", "index.db3":
        (tmp_path / name).touch()
    assert [entry.name for entry in open_source(tmp_path).entries] == ["a"]


def test_a_cut_mcap_names_its_cure(tmp_path):
    (file,) = write_walk(tmp_path / "my walk").glob("*.mcap")
    file.write_bytes(file.read_bytes()[:15_000])
    for path in file, file.parent:
        with pytest.raises(AcanetError, match=r"cut short.*mcap recover '.*my walk.*\.mcap'"):
            open_source(path)


def test_a_damaged_message_loses_only_itself(tmp_path):
    with Bag(tmp_path / "walk") as bag:
        bag.picture(1, RGB, CAMERA)
        bag.writer.write(bag.connections["/cam/image_raw"], 2 * 10**9, b"\0\1\0\0")
        bag.picture(3, RGB, CAMERA)
    first, damaged, last = open_source(tmp_path / "walk").entries
    assert (first.load().stamp_s, last.load().stamp_s, last.name) == (1, 3, "walk_000002")
    with pytest.raises(AcanetError, match="cannot read the bag"):
        damaged.load()


@pytest.mark.parametrize("compress", [zstd.compress, gzip.compress])
def test_the_zstd_transport(tmp_path, compress):
    with Bag(tmp_path / "walk") as bag:
        bag.camera_info("/cam/camera_info", 1, CAMERA)
        compressed(bag, "/cam/image_raw/zstd", "zstd", zstd_payload(RGB, "rgb8", compress))
        compressed(bag, "/cam/depth/zstd", "zstd", zstd_payload(MILLIMETRES, "16UC1", compress))
    assert_holds(tmp_path / "walk", 1)
    assert_holds(tmp_path / "walk", 1, "/cam/image_raw")
    assert (read_frames(tmp_path / "walk")[0].load().depth_m == 1.5).all()


@pytest.mark.parametrize("compress", [lambda data: zstd.compress(data)[:99], lambda data: data])
def test_a_damaged_zstd_image_is_an_error(tmp_path, compress):
    with Bag(tmp_path / "walk") as bag:
        compressed(bag, "/image/zstd", "zstd", zstd_payload(RGB, "rgb8", compress))
    with pytest.raises(AcanetError, match=r"is damaged|bytes, not"):
        loaded(tmp_path / "walk")


def test_of_all_transports_the_lossless_one_is_read(tmp_path):
    with Bag(tmp_path / "walk") as bag:
        bag.picture(1, RGB, CAMERA, compressed=True)
        bag.picture(1, RGB, CAMERA)
        bag.depth(1, MILLIMETRES / 1000)
        compressed(bag, "/cam/image_raw/zstd", "zstd", zstd_payload(RGB, "rgb8"))
        compressed(bag, "/cam/image_raw/compressedDepth", "", b"")
        compressed(bag, "/cam/depth/compressed", "", b"")
        compressed(bag, "/cam/depth/zstd", "zstd", zstd_payload(MILLIMETRES, "16UC1"))
    assert_holds(tmp_path / "walk", 1)
    assert (read_frames(tmp_path / "walk")[0].load().depth_m == 1.5).all()


def test_mono16_is_depth_by_its_topic_or_by_the_users_word(tmp_path):
    with Bag(tmp_path / "walk") as bag:
        bag.picture(1, RGB, CAMERA)
        bag.write("/cam/range", 1, bag.image(bag.header(1, "optical"), MILLIMETRES, "mono16"))
    with pytest.raises(AcanetError, match=r"choose the topic.*/cam/image_raw, /cam/range"):
        open_source(tmp_path / "walk")
    with pytest.raises(AcanetError, match=r"/rear is not in the bag; choose.*/cam/image_raw"):
        open_source(tmp_path / "walk", "/rear")
    with pytest.raises(AcanetError, match="/cam/camera_info holds no colour images"):
        open_source(tmp_path / "walk", "/cam/camera_info")
    reading = DatasetOptions(topic="/cam/image_raw", depth_topic="/cam/range")
    assert (read_frames(tmp_path / "walk", reading=reading)[0].load().depth_m == 1.5).all()


def write_realsense(path, trailer, depth_camera=CAMERA):
    with Bag(path) as bag:
        for stream, values, encoding, camera in [
            ("sensor_0/Depth_0", MILLIMETRES, "mono16", depth_camera),
            ("sensor_0/Infrared_1", RGB[..., 0], "8UC1", depth_camera),
            ("sensor_1/Color_0", RGB, "rgb8", CAMERA),
        ]:
            bag.camera_info(f"/device_0/{stream}/info/camera_info", 1, camera, "")
            image = bag.image(bag.header(1, "0"), values, encoding)
            bag.write(f"/device_0/{stream}/image/data", 1, image, trailer)
    return path


@pytest.mark.parametrize(("trailer", "depth_m"), [(b"", 1.5), (struct.pack("<f", 0.00025), 0.375)])
def test_a_bag_of_realsenses_own_viewer(tmp_path, trailer, depth_m):
    path = write_realsense(tmp_path / "viewer.bag", trailer)
    assert_holds(path, 1)
    np.testing.assert_allclose(read_frames(path)[0].load().depth_m, depth_m, rtol=1e-6)


def test_realsenses_unaligned_depth_is_not_taken_for_true(tmp_path):
    path = write_realsense(tmp_path / "viewer.bag", b"", Camera.centred(64, 48, 38.5))
    with pytest.raises(AcanetError, match="not registered"):
        read_frames(path)


def test_a_frame_bears_the_name_that_predict_gives_it(tmp_path):
    with Bag(tmp_path / "walk") as bag:
        bag.picture(1, RGB, CAMERA)
        bag.picture(2, RGB, CAMERA)
        bag.depth(2, MILLIMETRES / 1000)
    assert [each.image.stem for each in read_frames(tmp_path / "walk")] == ["walk_000001"]
