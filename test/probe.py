"""The other end of a real node's topics and services, over DDS."""

import itertools
import os
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack

import numpy as np
import pytest

# Humble always checks the types of a message's fields, and later releases only if asked.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
rclpy = pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter, parameter_value_to_python
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from acanet_core.outputs.cloud import POINT
from acanet_ros.common.messages import camera_info_message
from acanet_ros.depth.outputs import TOPICS
from acanet_ros.spawn import spawn
from images import raw_image

PATIENCE_S = 180  # Only ever reached by a failure
NUMBERS = itertools.count(1)
SAMPLES = {"32FC1": "<f4", "16UC1": "<u2", "rgb8": "u1", "bgr8": "u1"}


def header(sec=0, frame="camera_optical"):
    made = Header(frame_id=frame)
    made.stamp.sec = sec
    return made


def image(rgb, *how, **more):
    fields = vars(raw_image(rgb, *how, **more))
    data = fields.pop("data")
    message = Image(header=header(), **fields)
    message.data.frombytes(data)
    return message


def compressed_image(payload, label="jpeg"):
    message = CompressedImage(header=header(), format=label)
    message.data.frombytes(payload)
    return message


def info(camera):
    return camera_info_message(header(), camera)


def array(message):
    if hasattr(message, "fields"):
        return np.frombuffer(message.data, POINT).reshape(message.height, message.width)
    samples = np.frombuffer(message.data, SAMPLES[message.encoding])
    return samples.reshape(message.height, message.width, -1).squeeze()


class Probe(ExitStack):
    """Has a namespace of its own, which the nodes that it starts share."""

    def __init__(self, folder):
        super().__init__()
        if not rclpy.ok():
            rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
        self.namespace = f"/test_{next(NUMBERS)}"
        self.node = rclpy.create_node("probe", namespace=self.namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.callback(self.node.destroy_node)
        self.callback(self.executor.shutdown)
        self.log_path = folder / f"{self.namespace[1:]}.log"
        self.log_path.touch()
        self.heard, self.publishers, self.processes = defaultdict(list), {}, []
        self.listen("/diagnostics", DiagnosticArray)

    @property
    def log(self):
        return self.log_path.read_text()

    def start(self, executable="depth_node", remappings=None, **parameters):
        if executable == "depth_node":
            parameters = {"quality": "fast", "device": "cpu", **parameters}
        with self.log_path.open("a") as log:
            options = {"stdout": log, "stderr": subprocess.STDOUT}
            node = spawn(executable, self.namespace, parameters, remappings or {}, **options)
            self.processes.append(self.enter_context(node))
        return self.processes[-1]

    def listen(self, topic, kind=None, qos=50):
        """A topic of the depth node's, such as "points", needs no `kind`."""
        name, kind = (topic, kind) if kind else (f"acanet/{topic}", TOPICS[f"~/{topic}"])
        self.node.create_subscription(kind, name, self.heard[topic].append, qos)

    def publish(self, topic, message, qos=10):
        if topic not in self.publishers:
            self.publishers[topic] = self.node.create_publisher(type(message), topic, qos)
        self.publishers[topic].publish(message)

    def unpublish(self, topic):
        self.node.destroy_publisher(self.publishers.pop(topic))

    def spin(self, duration_s):
        end_s = time.monotonic() + duration_s
        while (left_s := end_s - time.monotonic()) > 0:
            self.executor.spin_once(timeout_sec=left_s)

    def until(self, condition, meanwhile=lambda: None, period_s=0.15):
        end_s = time.monotonic() + PATIENCE_S
        while not (outcome := condition()):
            assert time.monotonic() < end_s, f"timed out; {self.status()}; log:\n{self.log}"
            assert all(each.poll() is None for each in self.processes), self.log
            meanwhile()
            self.spin(period_s)
        return outcome

    def send(self, message, calibration=None, stamp=None, topic="image"):
        """Each image has a stamp of its own, far enough from the last to reset the stream.

        `stamp` fixes its seconds, and 0 fixes all of it.
        """
        message.header.stamp.sec = 10 * next(NUMBERS) if stamp is None else stamp
        message.header.stamp.nanosec = 1000 * next(NUMBERS) if stamp else 0
        if calibration:
            self.publish("camera_info", calibration)
        self.publish(topic, message)
        return message.header.stamp.sec

    def ask(self, message, calibration=None, topics=("depth/image",), **how):
        """Send until one of these images is answered on every topic, and return the answers."""
        stamps = []
        for topic in topics:
            if topic not in self.heard:
                self.listen(topic)
            self.heard[topic].clear()

        def answers():
            # Not the first: that may overtake its calibration.
            for stamp in stamps[1:]:
                found = [[m for m in self.heard[t] if m.header.stamp.sec == stamp] for t in topics]
                if all(found):
                    return [each[-1] for each in found]

        found = self.until(answers, lambda: stamps.append(self.send(message, calibration, **how)))
        return found if len(topics) > 1 else found[0]

    def status(self, name="acanet: depth"):
        """The newest diagnostics of this namespace, as a dict."""
        for report in reversed(self.heard["/diagnostics"]):
            for each in report.status:
                if each.name == f"{self.namespace[1:]}/{name}":
                    values = {pair.key: pair.value for pair in each.values}
                    return {"level": ord(each.level), "message": each.message, **values}
        return {"level": None, "message": ""}

    def reports(self, text, meanwhile=lambda: None, name="acanet: depth"):
        self.heard["/diagnostics"].clear()
        self.until(lambda: text in self.status(name)["message"], meanwhile)
        return self.status(name)

    def call(self, service, kind, **fields):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        self.spin(0.2)  # A server that has not yet discovered this client drops its answer.
        future = client.call_async(kind.Request(**fields))
        self.until(future.done, period_s=0.02)
        self.node.destroy_client(client)
        return future.result()

    def get(self, node, *names):
        values = self.call(f"{node}/get_parameters", GetParameters, names=list(names)).values
        return [parameter_value_to_python(each) for each in values]

    def set(self, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call("acanet/set_parameters", SetParameters, parameters=parameters).results[0]
