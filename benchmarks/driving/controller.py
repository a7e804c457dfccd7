"""A fixed reactive controller, which knows nothing but the latest scan."""

import math
from dataclasses import dataclass

import numpy as np

from training.rooms.shapes import Floats

SPEED_M_S, SPIN_RAD_S = 0.3, 1.5
LANE_HALF_WIDTH_M, STOP_M, RESUME_M = 0.28, 0.6, 0.7  # From the robot's centre
SECTOR_RAD, LANE_SECTORS = math.radians(5), range(-5, 5)  # They span the lane's far end.
MIN_KNOWN_SHARE = 0.5  # Of a sector's beams


@dataclass(frozen=True, eq=False)
class Scan:
    """From the robot's centre, anticlockwise from straight ahead."""

    angles_rad: Floats
    ranges_m: Floats  # As REP 117 has them: NaN is unknown, -Inf too near and +Inf free.

    def points_m(self) -> Floats:
        """(N, 2), x forward and y left. What is too near to measure is put at the centre."""
        hit = self.ranges_m < np.inf
        angles_rad, ranges_m = self.angles_rad[hit], np.maximum(self.ranges_m[hit], 0)
        return ranges_m[:, None] * np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])


class Controller:
    """Drives straight while its lane is known to be free, and otherwise turns on the spot."""

    def __init__(self) -> None:
        self._spin_rad_s = 0.0

    def __call__(self, scan: Scan) -> tuple[float, float]:
        """The forward speed and the rate of turn."""
        x_m, y_m = scan.points_m().T
        in_lane = (np.abs(y_m) < LANE_HALF_WIDTH_M) & (x_m < self._look_ahead_m)
        if not in_lane.any() and _lane_is_known(scan):
            self._spin_rad_s = 0.0
            return SPEED_M_S, 0.0
        if not self._spin_rad_s:  # Away from the obstacle, and the same way until the lane is free
            self._spin_rad_s = -SPIN_RAD_S if y_m[in_lane].sum() > 0 else SPIN_RAD_S
        return 0.0, self._spin_rad_s

    @property
    def _look_ahead_m(self) -> float:
        return RESUME_M if self._spin_rad_s else STOP_M


def _lane_is_known(scan: Scan) -> bool:
    sectors, known = scan.angles_rad // SECTOR_RAD, ~np.isnan(scan.ranges_m)
    beams = (known[sectors == sector] for sector in LANE_SECTORS)
    return all(each.size and each.mean() >= MIN_KNOWN_SHARE for each in beams)
