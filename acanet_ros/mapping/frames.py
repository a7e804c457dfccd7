"""Frames that wait for their three messages, and for their pose."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from acanet_core.errors import AcanetError

MOST_WAITING = 15
POSE_WAIT_S = 1.0  # A SLAM system's pose comes some time after the image.


@dataclass
class Frame:
    arrived_s: float
    messages: dict[str, Any] = field(default_factory=dict)  # By topic
    problem: str = "frames arrive faster than they are fused"


class WaitingFrames:
    """Every frame that enters is either fused, or given to `on_dropped` with the cause."""

    def __init__(self, fuse: Callable[[Frame], None], on_dropped: Callable[[str], None]) -> None:
        self._fuse, self._on_dropped = fuse, on_dropped
        self._frames: dict[float, Frame] = {}

    def add(self, stamp_s: float, topic: str, message: Any) -> bool:
        """Whether this is its frame's first message."""
        first = stamp_s not in self._frames
        self._frames.setdefault(stamp_s, Frame(time.monotonic())).messages[topic] = message
        if len(self._frames) > MOST_WAITING:  # The oldest is the likeliest to get its pose next.
            self._on_dropped(self._frames.pop(list(self._frames)[-2]).problem)
        return first

    def drop_all(self, cause: str) -> None:
        while self._frames:
            self._frames.popitem()
            self._on_dropped(cause)

    def fuse_ready(self) -> None:
        for stamp_s, frame in list(self._frames.items()):
            try:
                self._fuse(frame)
            except AcanetError as error:
                frame.problem = str(error)
                if time.monotonic() - frame.arrived_s < POSE_WAIT_S:
                    continue
                self._on_dropped(frame.problem)
            del self._frames[stamp_s]
