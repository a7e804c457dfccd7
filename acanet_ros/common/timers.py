"""Timers that tick although simulated time is paused, or has not begun."""

from collections.abc import Callable

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.timer import Timer


def wall_timer(node: Node, period_s: float, callback: Callable[[], None]) -> Timer:
    return node.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))
