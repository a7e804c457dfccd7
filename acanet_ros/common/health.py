"""What a node has been doing, and what is wrong with it."""

import logging
import statistics
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.utilities import get_rmw_implementation_identifier

from acanet_ros.common.throttled_log import ThrottledLog
from acanet_ros.common.timers import wall_timer
from acanet_ros.dds import large_message_advice

WINDOW_S = 3.0  # Rates are over this long, and a passing problem is shown for this long.
LOST_SHARE = 0.1
LEVELS = {logging.WARNING: DiagnosticStatus.WARN, logging.ERROR: DiagnosticStatus.ERROR}


class Problem(NamedTuple):
    level: int  # Of the logging module
    text: str


class Health:
    """Written from any thread; read once a second."""

    def __init__(self, finished: str, working: str, other_counts: Sequence[str]) -> None:
        """`finished` names the count of frames that went well; `working` is the message then."""
        self.facts = {"last_error": ""}
        self._finished, self._working = finished, working
        self._counts = ("received", finished, "lost", *other_counts)
        self._lock = threading.Lock()
        self._log = ThrottledLog()
        self._totals: Counter[str] = Counter()
        self._history = deque([(time.monotonic(), self._totals.copy())], round(WINDOW_S) + 1)
        self._latencies_s: deque[float] = deque(maxlen=30)
        self._problems: dict[str, Problem] = {}
        self._raised_s: dict[str, float] = {}
        self._received_s = time.monotonic()

    @property
    def silent(self) -> bool:
        return time.monotonic() - self._received_s >= WINDOW_S

    def count(self, name: str, number: int = 1) -> None:
        with self._lock:
            self._totals[name] += number

    def recent(self) -> Counter[str]:
        """The counts over about the last WINDOW_S."""
        with self._lock:
            return self._totals - self._history[0][1]

    def received(self) -> None:
        self.count("received")
        self._received_s = time.monotonic()
        self.clear("input")

    def lost(self, number: int) -> None:
        self.count("lost", number)

    def finished(self, latency_s: float) -> None:
        self.count(self._finished)
        self._latencies_s.append(latency_s)

    def failed(self, cause: str) -> None:
        self.count("failed")
        self.facts["last_error"] = cause
        self.raise_problem("frame", logging.ERROR, f"dropped a frame: {cause}")

    def raise_problem(self, name: str, level: int, text: str) -> None:
        """Logged now, and shown until it is cleared or has not been raised for a while."""
        with self._lock:
            self._problems[name], self._raised_s[name] = Problem(level, text), time.monotonic()
        self._log.say(level, text)

    def clear(self, name: str) -> None:
        with self._lock:
            self._problems.pop(name, None)

    def status(self) -> DiagnosticStatus:
        now_s = time.monotonic()
        with self._lock:
            totals = self._totals.copy()
        self._history.append((now_s, totals))
        elapsed_s, recent = now_s - self._history[0][0], self.recent()
        if recent["lost"] > LOST_SHARE * (recent["lost"] + recent["received"]):
            self.raise_problem(
                "lost",
                logging.WARNING,
                f"{recent['lost']} of {recent['lost'] + recent['received']} frames were lost on "
                "the way here; make their publisher reliable, or "
                + large_message_advice(get_rmw_implementation_identifier()),
            )
        problems = sorted(self._current(now_s), reverse=True)
        values = {
            "input_hz": f"{recent['received'] / elapsed_s:.1f}",
            "output_hz": f"{recent[self._finished] / elapsed_s:.1f}",
            "latency_ms": f"{1000 * statistics.median(list(self._latencies_s) or [0]):.1f}",
            **{f"frames_{name}": str(totals[name]) for name in self._counts},
            **self.facts,
        }
        working = self._working if recent[self._finished] else "idle"
        return DiagnosticStatus(
            level=LEVELS[problems[0].level] if problems else DiagnosticStatus.OK,
            message="; ".join(problem.text for problem in problems) or working,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )

    def _current(self, now_s: float) -> list[Problem]:
        with self._lock:
            problems = self._problems.items()
            return [each for name, each in problems if now_s - self._raised_s[name] < WINDOW_S]


def report_diagnostics(node: Node, job: str, status: Callable[[], DiagnosticStatus]) -> None:
    """Publish the node's status once a second."""
    publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)

    def report() -> None:
        message = DiagnosticArray(status=[status()])
        message.status[0].name = f"{node.get_fully_qualified_name().lstrip('/')}: {job}"
        message.header.stamp = node.get_clock().now().to_msg()
        publisher.publish(message)

    wall_timer(node, 1.0, report)
