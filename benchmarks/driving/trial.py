"""One run: scan, steer, move, and check against the true geometry."""

import itertools
import math
from dataclasses import dataclass, field

from benchmarks.driving.controller import Controller
from benchmarks.driving.course import RADIUS_M, Course
from benchmarks.driving.scanners import Scanner
from training.rooms.draws import Stream
from training.rooms.shapes import rotation

PERIOD_S, STEPS = 0.2, 40
DRAWN_RANGE_M, DRAWN_POINTS = 2.0, 60  # Of each scan
FINISHED, COLLIDED, STALLED = "finished", "collided", "stalled"


@dataclass
class Trial:
    seed: int
    variant: str
    outcome: str = FINISHED
    driven_m: float = 0.0
    least_gap_m: float = math.inf  # Between the robot's rim and anything
    path_m: list[list[float]] = field(default_factory=list)
    scan_points_m: list[list[float]] = field(default_factory=list)  # Placed by the true stance


def drive(course: Course, variant: str, scanner: Scanner) -> Trial:
    """It ends at a collision, at a stall, or else with the first step forward from `STEPS` on.

    A stall is a whole turn on the spot that finds no free lane.
    """
    trial = Trial(course.seed, variant, path_m=[course.start.xy_m.round(3).tolist()])
    controller, rng = Controller(), Stream.ODOMETRY.of(course.seed)
    truth, odometry, spun_rad = course.start, course.start, 0.0
    for step in itertools.count(1):
        scan = scanner(step * PERIOD_S, truth, odometry)
        points_m = scan.points_m()
        points_m = points_m[points_m[:, 0] < DRAWN_RANGE_M][:: len(points_m) // DRAWN_POINTS + 1]
        points_m = truth.xy_m + points_m @ rotation(z_rad=truth.heading_rad)[:2, :2].T
        trial.scan_points_m += points_m.round(2).tolist()

        forward_m, turn_rad = (rate * PERIOD_S for rate in controller(scan))
        truth = truth.advanced(forward_m, turn_rad)
        odometry = odometry.reckoned(forward_m, turn_rad, rng)
        spun_rad = 0.0 if forward_m else spun_rad + abs(turn_rad)

        gap_m = course.obstacles.distance_m(truth.xy_m) - RADIUS_M
        trial.driven_m += forward_m
        trial.least_gap_m = min(trial.least_gap_m, gap_m)
        trial.path_m.append(truth.xy_m.round(3).tolist())
        trial.outcome = COLLIDED if gap_m <= 0 else STALLED if spun_rad >= math.tau else FINISHED
        if trial.outcome != FINISHED or (step >= STEPS and forward_m):
            break
    return trial
