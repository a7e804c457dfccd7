import cv2
import numpy as np
import pytest

from training.rooms.builder import Part
from training.rooms.materials import TILE_PX, Material
from training.rooms.room import FloorFinish, Room
from training.rooms.shapes import Shape


@pytest.fixture(scope="session", autouse=True)
def _open3d():
    pytest.importorskip("open3d")


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    path = tmp_path_factory.mktemp("photos") / "noise.png"
    cv2.imwrite(str(path), np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8))
    return [path]


@pytest.fixture(scope="session")
def bare_room():
    """4 x 4 x 3 m and grey, with a red panel on the wall x = 4, from y = 1 to 3 and up to z = 1."""

    def box(centre_m, size_m, rgb=(0.3, 0.3, 0.3)):
        material = Material(np.full((TILE_PX, TILE_PX, 3), rgb, np.float32))
        return Part(Shape.BOX, np.array(centre_m), np.array(size_m), np.eye(3), material)

    parts = [
        *(box((2, 2, z), (6, 6, 1)) for z in (-0.5, 3.5)),
        *(box((x, 2, 1.5), (1, 6, 5)) for x in (-0.5, 4.5)),
        *(box((2, y, 1.5), (6, 1, 5)) for y in (-0.5, 4.5)),
        box((4, 2, 0.5), (0.002, 2, 1), (0.9, 0.02, 0.02)),
    ]
    lights_m = np.full((3, 3), 2, np.float32)
    return Room(np.array([4, 4, 3]), parts, lights_m, 0.5, np.ones(3), FloorFinish())
