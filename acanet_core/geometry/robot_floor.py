"""Where the floor is for a camera on a robot, from TF or from the camera's height and pitch."""

from collections.abc import Mapping
from typing import NamedTuple

from acanet_core.errors import AcanetError
from acanet_core.geometry.camera import Camera
from acanet_core.geometry.floor import HEIGHTS_M, FloorPlane
from acanet_core.geometry.frame_axes import BASES, Lookup, ancestry
from acanet_core.geometry.poses import Pose
from acanet_core.settings import Robot


class RobotFloor(NamedTuple):
    plane: FloorPlane
    source: str


def robot_floor(
    robot: Robot,
    camera: Camera,
    rotation_deg: int,
    frame: str,
    parents: Mapping[str, str],
    lookup: Lookup,
) -> RobotFloor | None:
    """None where nothing gives the mount. Raises where TF gives one that cannot be used.

    `frame` is the optical frame. `lookup` must be at the image's stamp, as a camera may tilt.
    """
    if robot.floor == "none":
        return None
    lineage = ancestry(frame, parents)

    def camera_in(base: str) -> Pose:
        if (pose := lookup(base, lineage[0])) is None:
            raise AcanetError(f"TF has no pose of {frame} in {base} at the image's stamp")
        return pose @ camera.frame_from_camera

    if height_m := robot.camera_height:
        base = next((each for each in lineage[:0:-1] if each.endswith(BASES)), None)
        if base and not robot.camera_pitch:
            plane = FloorPlane.of([*camera_in(base)[2, :3], height_m])
            return RobotFloor(plane, f"camera_height, and the tilt in {base}")
        plane = FloorPlane.from_mount(height_m, robot.camera_pitch, rotation_deg)
        return RobotFloor(plane, "camera_height and camera_pitch")
    if not (footprint := _own_footprint(lineage, parents)):
        return None
    row = camera_in(footprint)[2]
    if not HEIGHTS_M[0] <= row[3] <= HEIGHTS_M[1]:
        raise AcanetError(
            f"TF has the camera {row[3]:.2f} m above {footprint}, so that frame is not on the "
            "floor; correct it, or give the camera's height"
        )
    return RobotFloor(FloorPlane.of(row), footprint)


def _own_footprint(lineage: list[str], parents: Mapping[str, str]) -> str | None:
    """An ancestor of the camera, or a child of its base. Any other is another robot's."""
    bases = [each for each in lineage[1:] if each.endswith(BASES)]
    children = sorted(child for child, parent in parents.items() if parent in bases)
    return next((each for each in bases + children if each.endswith("base_footprint")), None)
