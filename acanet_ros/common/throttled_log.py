"""Log lines that do not repeat at the camera's rate."""

import logging
import re
import threading
import time

log = logging.getLogger(__name__)

REPEAT_S = 30.0
MOST_KINDS = 100


class ThrottledLog:
    """Texts that differ only in their numbers count as one."""

    def __init__(self) -> None:
        self._said_s: dict[str, float] = {}
        self._lock = threading.Lock()

    def say(self, level: int, text: str) -> None:
        kind, now_s = re.sub(r"\b[\d.x]+\b", "", text), time.monotonic()
        with self._lock:
            self._said_s = {k: at_s for k, at_s in self._said_s.items() if now_s - at_s < REPEAT_S}
            if kind not in self._said_s and len(self._said_s) < MOST_KINDS:
                self._said_s[kind] = now_s
                log.log(level, "%s", text)
