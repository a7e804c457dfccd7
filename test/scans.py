"""A lidar beside the camera."""

import numpy as np

OPTICAL_IN_BODY = (-0.5, 0.5, -0.5, 0.5)


def scan_fields(depth_m, camera):
    """What a lidar at the lens, with x forward and z up, would measure of this depth."""
    angles = np.linspace(-0.3, 0.3, 100)
    columns = np.rint(camera.cx - camera.fx * np.tan(angles)).astype(int)
    ranges = depth_m[round(camera.cy), columns] / np.cos(angles)
    return {
        "angle_min": -0.3,
        "angle_max": 0.3,
        "angle_increment": 0.6 / 99,
        "time_increment": 0.0,
        "scan_time": 0.1,
        "range_min": 0.1,
        "range_max": 30.0,
        "ranges": ranges.astype(np.float32),
        "intensities": np.zeros(0, np.float32),
    }
