"""Which pixels lie on one surface."""

import numpy as np
from numpy.typing import NDArray

from acanet_core.refine.rule import Floats

SWEEPS = 2
UNREACHED = 100.0
RIPPLE = 0.3  # Change across the whole image that is the network's noise, and no step
TRAVEL = 0.1  # What going across the whole image adds


class Surfaces:
    """Distances through an image, which count each change of its channels on the way.

    So with ln(depth) as the channel, two pixels are close if a path joins them over no step.
    """

    def __init__(self, *channels: Floats) -> None:
        self.shape, planes = channels[0].shape, np.array(channels)
        side = channels[0].size ** 0.5
        # Along rows, then along columns: the distance of each pixel from the first of its line.
        self._from_first = []
        for lines in planes, planes.swapaxes(1, 2):
            change = np.abs(np.diff(lines, prepend=lines[..., :1])).max(0)
            cost = np.maximum(change - RIPPLE / side, 0) + TRAVEL / side
            self._from_first.append(cost.cumsum(1))

    def distance_from(self, cells: NDArray[np.intp]) -> Floats:
        """For each pixel, to the closest of these flat indices."""
        distance = np.full(self.shape, UNREACHED, np.float32)
        distance.flat[cells] = 0
        for along in self._from_first * SWEEPS:
            onward = np.minimum.accumulate(distance - along, 1) + along
            back = np.minimum.accumulate((distance + along)[:, ::-1], 1)[:, ::-1] - along
            distance = np.minimum(onward, back).T
        return distance
