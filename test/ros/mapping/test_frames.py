import pytest

from acanet_core.errors import AcanetError
from acanet_ros.mapping import frames
from acanet_ros.mapping.frames import MOST_WAITING, WaitingFrames


class Robot:
    def __init__(self):
        self.poses, self.fused, self.dropped = set(), [], []
        self.waiting = WaitingFrames(self.fuse, self.dropped.append)

    def fuse(self, frame):
        if frame.messages["depth"] not in self.poses:
            raise AcanetError("no pose")
        self.fused.append(frame.messages["depth"])


@pytest.fixture
def robot(monkeypatch):
    monkeypatch.setattr(frames, "POSE_WAIT_S", 3600)
    return Robot()


def test_a_frame_waits_for_its_pose_but_not_for_ever(robot, monkeypatch):
    assert robot.waiting.add(1, "depth", 1) and not robot.waiting.add(1, "colour", 1)
    robot.waiting.add(2, "depth", 2)
    robot.waiting.fuse_ready()
    robot.poses.add(1)
    robot.waiting.fuse_ready()
    assert (robot.fused, robot.dropped) == ([1], [])
    monkeypatch.setattr(frames, "POSE_WAIT_S", 0)
    robot.waiting.fuse_ready()
    assert (robot.fused, robot.dropped) == ([1], ["no pose"])


def test_every_frame_is_fused_or_counted_when_too_many_wait(robot):
    for stamp_s in range(40):
        robot.waiting.add(stamp_s, "depth", stamp_s)
        robot.waiting.fuse_ready()
    assert robot.dropped == ["no pose"] * (40 - MOST_WAITING)
    robot.poses.add(0)
    robot.waiting.fuse_ready()
    robot.waiting.drop_all("time jumped back")
    assert (robot.fused, len(robot.dropped)) == ([0], 39)
