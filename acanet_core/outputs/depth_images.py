"""Depth images in ROS's conventions: REP 118 for units, REP 117 for what was not measured."""

import cv2
import numpy as np
from numpy.typing import NDArray

from acanet_core.reliability import Status
from acanet_core.result import DepthResult

MAX_MILLIMETRES = 2**16 - 1

_MARKS = np.zeros(256, np.float32)
_MARKS[[Status.UNRELIABLE, Status.TOO_NEAR, Status.TOO_FAR]] = np.nan, -np.inf, np.inf


def metres(result: DepthResult, dense: bool = False) -> NDArray[np.float32]:
    """NaN where unreliable, -Inf where too near and +Inf where too far."""
    if dense and not result.blank:
        return result.depth
    marked = np.asarray(cv2.LUT(result.status, _MARKS), np.float32)
    marked += result.depth
    return marked


def millimetres(result: DepthResult, dense: bool = False) -> NDArray[np.uint16]:
    """0 wherever `metres` is not a number that 16 bits can hold."""
    depth_mm = result.depth * np.float32(1000) + np.float32(0.5)
    kept = depth_mm <= MAX_MILLIMETRES
    if result.blank or not dense:
        kept &= result.reliable
    depth_mm *= kept
    return depth_mm.astype(np.uint16)


def sigma(result: DepthResult) -> NDArray[np.float32]:
    return np.full_like(result.depth, np.nan) if result.blank else result.sigma
