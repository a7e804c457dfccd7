"""A subscription that fits itself to whoever publishes."""

from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from acanet_ros.common.timers import wall_timer

# Humble has only the second name, and releases after Jazzy only the first.
events = import_module(
    "rclpy.event_handler" if find_spec("rclpy.event_handler") else "rclpy.qos_event"
)

PERIOD_S = 0.25


class Link(NamedTuple):
    topic: str
    kind: Any
    reliable: bool
    latched: bool


class AdaptiveSubscription:
    """Takes the first of `topics` that is published, with its publishers' type and QoS.

    Best-effort would match any publisher, but loses most large messages; volatile would miss a
    calibration that was sent once.
    """

    def __init__(
        self,
        node: Node,
        topics: Sequence[str],
        kinds: Sequence[Any],
        on_message: Callable[[Any], None],
        on_lost: Callable[[int], None] = lambda count: None,
        reliability: str = "auto",
        history: int = 1,
    ) -> None:
        self._node, self._on_message, self._on_lost = node, on_message, on_lost
        self._reliability, self._history = reliability, history
        self._topics = [node.resolve_topic_name(topic) for topic in topics]
        self._kinds = {f"sensor_msgs/msg/{kind.__name__}": kind for kind in kinds}
        self._subscribe(
            self._offered() or Link(self._topics[0], kinds[0], reliability != "best_effort", False)
        )
        self._timer = wall_timer(node, PERIOD_S, self._follow)

    @property
    def topic(self) -> str:
        return self.link.topic

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._node.destroy_subscription(self._subscription)

    def _follow(self) -> None:
        if (link := self._offered()) and link != self.link:
            self._node.destroy_subscription(self._subscription)
            self._subscribe(link)

    def _offered(self) -> Link | None:
        for topic in self._topics:
            publishers = self._node.get_publishers_info_by_topic(topic)
            for name, kind in self._kinds.items():
                if offers := [each.qos_profile for each in publishers if each.topic_type == name]:
                    reliable = all(o.reliability == ReliabilityPolicy.RELIABLE for o in offers)
                    latched = all(o.durability == DurabilityPolicy.TRANSIENT_LOCAL for o in offers)
                    if self._reliability != "auto":
                        reliable = self._reliability == "reliable"
                    return Link(topic, kind, reliable, latched)
        return None

    def _subscribe(self, link: Link) -> None:
        qos = QoSProfile(depth=self._history)
        if not link.reliable:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if link.latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        callbacks = events.SubscriptionEventCallbacks(
            message_lost=lambda status: self._on_lost(status.total_count_change),
            use_default_callbacks=self._reliability != "auto",
        )
        self.link = link
        self._subscription = self._node.create_subscription(
            link.kind, link.topic, self._on_message, qos, event_callbacks=callbacks
        )
