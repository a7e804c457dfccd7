"""A thread that always works on the newest item."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class NewestWorker(Generic[T]):
    """`period_s` gives the least time from the start of one item to the start of the next."""

    def __init__(self, work: Callable[[T], None], period_s: Callable[[], float]) -> None:
        self._work, self._period_s = work, period_s
        self._changed = threading.Condition()
        self._waiting: T | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def offer(self, item: T) -> bool:
        """Whether it took the place of one that was still waiting."""
        with self._changed:
            replaced, self._waiting = self._waiting is not None, item
            self._changed.notify()
        return replaced

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        started_s = -float("inf")
        while True:
            with self._changed:
                while not self._closed:
                    early_s = started_s + self._period_s() - time.monotonic()
                    if self._waiting is not None and early_s <= 0:
                        break
                    self._changed.wait(early_s if early_s > 0 else None)
                item, self._waiting = self._waiting, None
            if item is None or self._closed:
                return
            started_s = time.monotonic()
            self._work(item)
