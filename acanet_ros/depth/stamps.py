"""A frozen camera sends its last image again and again, with the same stamp."""

FROZEN_S = 2.0  # A coarse clock, such as a simulator's, repeats a stamp for less than this.


class RepeatedStamps:
    """A stamp gets depth once, so old obstacles never pass for new ones.

    Zero is exempt: it is what a driver sends when it has no clock.
    """

    def __init__(self) -> None:
        self._stamp_s, self._first_seen_s = 0.0, 0.0
        self.frozen = self.answered = False

    def is_repeat(self, stamp_s: float, arrived_s: float) -> bool:
        """Whether to drop this image. Set `answered` once its depth is published."""
        if not stamp_s or stamp_s != self._stamp_s:
            self._stamp_s, self._first_seen_s, self.answered = stamp_s, arrived_s, False
        self.frozen = arrived_s - self._first_seen_s > FROZEN_S
        return self.frozen or self.answered
