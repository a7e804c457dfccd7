"""Which TF frame an image's outputs are in, and which side of the image is up."""

from collections.abc import Mapping
from typing import NamedTuple

from acanet_core.geometry.floor import FloorPlane
from acanet_core.geometry.frame_axes import BodyFrameError, Lookup, optical_frame, up_direction
from acanet_core.geometry.poses import Pose
from acanet_core.geometry.rotation import chosen_rotation
from acanet_core.settings import Mount
from acanet_core.topics import is_body_frame


class Placement(NamedTuple):
    frame_id: str
    rotation_deg: int
    refusal: str = ""  # Why no points may be given in this frame


def upright_body_axes(rotation_deg: int) -> Pose:
    """Optical from body axes, for an image that this clockwise turn makes upright."""
    pose = FloorPlane.from_mount(1, 0, rotation_deg).camera_from_floor
    pose[:3, 3] = 0
    return pose


def place(
    image_frame: str, chosen_frame: str, mount: Mount, parents: Mapping[str, str], lookup: Lookup
) -> Placement:
    """`chosen_frame` is the user's word, which is doubted only if it is named as a body frame."""
    frame = chosen_frame or image_frame
    if not chosen_frame or is_body_frame(chosen_frame):
        try:
            frame = optical_frame(frame, parents, lookup)
        except BodyFrameError as error:
            refusal = f"{error}; set frame_id to a frame with optical axes"
            return Placement(frame, chosen_rotation(mount, None), refusal)
    return Placement(frame, chosen_rotation(mount, up_direction(frame, parents, lookup)))
