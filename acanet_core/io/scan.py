"""A planar lidar's readings as points."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from acanet_core.limits import check_anchor_count


def scan_points(scan: Any) -> NDArray[np.float32]:
    """(N, 3), in the lidar's frame, from the fields of sensor_msgs/LaserScan."""
    check_anchor_count(len(scan.ranges))
    ranges_m = np.asarray(scan.ranges, np.float32)
    # Some drivers leave the limits unset, and some report "no return" as 0 or as range_max itself.
    least_m = scan.range_min if scan.range_min > 0 else 0.0
    most_m = scan.range_max if scan.range_max > least_m else np.inf
    (beams,) = np.nonzero((ranges_m > 0) & (ranges_m >= least_m) & (ranges_m < most_m))
    angles = scan.angle_min + scan.angle_increment * beams
    directions = np.stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)], 1)
    return np.asarray(directions * ranges_m[beams, None], np.float32)
