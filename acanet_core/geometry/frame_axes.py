"""What a TF tree says of a camera's frame: whether its axes are optical, and which way is up.

REP 103 gives a body frame x forward and z up, and an optical frame z forward and y down. Drivers
and simulators stamp images with either. `parents` maps each frame of the tree to its parent, with
no leading slashes, and is empty where there is no TF.
"""

import math
import re
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from acanet_core.errors import AcanetError
from acanet_core.geometry.poses import Pose
from acanet_core.topics import is_body_frame

Lookup = Callable[[str, str], Pose | None]  # Target from source; None where it is not known
Frames = tuple[str, Mapping[str, str], Lookup]  # An optical frame, `parents` and a lookup

BASES = ("base_link", "base_footprint")
ALIGNED = math.cos(math.radians(10))
MAX_CHILD_OFFSET_M = 0.1  # An optical frame that is farther off is another camera's.
MIN_BODY_UP_Z = math.cos(math.radians(60))  # A body frame is recognised up to this pitch,
MAX_BODY_UP_Y = math.sin(math.radians(20))  # and this roll.


class BodyFrameError(AcanetError):
    """The images' frame has body axes, and TF has no optical frame for it."""


def optical_frame(frame: str, parents: Mapping[str, str], lookup: Lookup) -> str:
    """`frame` itself, or its optical child. Raises if it has body axes and no such child."""
    if _is_named_optical(frame):
        return frame
    name = frame.lstrip("/")
    if child := _optical_child(name, parents, lookup):
        return child
    up = up_direction(name, parents, lookup)
    if up is not None and up[2] > MIN_BODY_UP_Z and abs(up[1]) < MAX_BODY_UP_Y:
        evidence = "its z axis points up"
    elif is_body_frame(name) and not _turns_optical(name, parents, lookup):
        evidence = "by its name"
    else:
        return frame
    raise BodyFrameError(
        f"the images' frame {frame} is a body frame ({evidence}), and TF has no optical frame "
        "(z forward, y down) under it"
    )


def up_direction(
    frame: str, parents: Mapping[str, str], lookup: Lookup
) -> NDArray[np.float64] | None:
    """The unit vector that points up, in `frame`; None unless an ancestor is known to be level.

    A robot's base and `odom` are level (REP 105). Visual SLAM often makes its first optical frame
    the `map` or `world`, so these count only above a body frame.
    """
    lineage = ancestry(frame, parents)
    level = [each for each in lineage[::-1] if each.endswith(BASES)]
    level += [each for each in lineage[1:] if re.search(r"(^|[/_])odom(_combined)?$", each)]
    if any(_turns_optical(each, parents, lookup) for each in lineage[:-2]):
        level += [each for each in lineage[1:] if each.rpartition("/")[2] in ("map", "world")]
    poses = (np.eye(4) if each == lineage[0] else lookup(each, lineage[0]) for each in level)
    return next((pose[2, :3] for pose in poses if pose is not None), None)


def ancestry(frame: str, parents: Mapping[str, str]) -> list[str]:
    """The frame, its parent and so on, to the root or to where the tree loops."""
    frames = [frame.lstrip("/")]
    while (parent := parents.get(frames[-1])) and parent not in frames:
        frames.append(parent)
    return frames


def _optical_child(frame: str, parents: Mapping[str, str], lookup: Lookup) -> str:
    """Of a device's several optical frames, that of its colour or left camera, or the nearest."""
    found = []
    for child in parents:
        if frame not in ancestry(child, parents)[1:] or (pose := lookup(frame, child)) is None:
            continue
        offset_m = float(np.linalg.norm(pose[:3, 3]))
        looks_forward, upright = pose[0, 2] > ALIGNED, pose[2, 1] < -ALIGNED
        if looks_forward and (upright or _is_named_optical(child)):
            other_sensor = not re.search("rgb|colou?r|left", child)
            found.append((offset_m > MAX_CHILD_OFFSET_M, other_sensor, offset_m, child))
    too_far, *_, best = min(found, default=(True, False, 0.0, ""))
    return "" if too_far else best


def _turns_optical(frame: str, parents: Mapping[str, str], lookup: Lookup) -> bool:
    """Whether the frame's x is its parent's right, as in a forward camera's at any pitch."""
    pose = lookup(parents[frame], frame) if frame in parents else None
    return pose is not None and bool(pose[1, 0] < -ALIGNED and pose[0, 2] > 1 - ALIGNED)


def _is_named_optical(frame: str) -> bool:
    return "optical" in frame.lower()
