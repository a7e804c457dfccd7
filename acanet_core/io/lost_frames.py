"""Damage to a video or a bag, as an entry among its images, so that it ends no other input."""

from typing import NoReturn

from acanet_core.errors import AcanetError
from acanet_core.io.camera_image import LazyImage


class LostFramesError(AcanetError):
    def __init__(self, cause: str, count: int) -> None:
        super().__init__(cause)
        self.count = count


def lost_frames(name: str, count: int, cause: str) -> LazyImage:
    def load() -> NoReturn:
        raise LostFramesError(cause, count)

    return LazyImage(name, load)


def frames_lost_by(error: AcanetError) -> int:
    """How many frames an entry that failed to load stood for."""
    return error.count if isinstance(error, LostFramesError) else 1
