"""The depth node: a managed node whose states hold the model and the camera's subscriptions."""

import logging
from collections.abc import Callable
from importlib import import_module
from traceback import clear_frames
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from acanet_core.errors import AcanetError
from acanet_core.geometry.camera_choice import CameraChoice
from acanet_core.io.mask import read_mask
from acanet_core.runtime.memory import release_memory
from acanet_core.settings import IntrinsicsOptions, Robot
from acanet_core.settings.rules import Settings
from acanet_ros.common.health import report_diagnostics
from acanet_ros.common.parameters import Parameters
from acanet_ros.common.transforms import HAS_TF, Transforms
from acanet_ros.depth.estimators import Estimators
from acanet_ros.depth.outputs import Outputs
from acanet_ros.depth.pipeline import Pipeline
from acanet_ros.settings import DEPTH_FIXED, DEPTH_LIVE, Connections

log = logging.getLogger(__name__)


class DepthNode(LifecycleNode):
    def __init__(self) -> None:
        super().__init__("acanet")
        self.settings = Parameters(self, DEPTH_FIXED, DEPTH_LIVE, _check)
        self.settings.locked = False
        self.outputs = Outputs(self)
        self.estimators: Estimators | None = None
        self.transforms: Transforms | None = None
        self.pipeline: Pipeline | None = None
        self.failure: Exception | None = None
        report_diagnostics(self, "depth", self._status)
        self._refuse_impossible_transitions()

    def start(self) -> None:
        if self.settings[Connections].autostart:
            for trigger in self.trigger_configure, self.trigger_activate:
                trigger()
                if self.failure:
                    raise self.failure

    def finish(self) -> None:
        self._deactivate()

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt(self._configure)

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt(self._activate)

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt(self._deactivate)

    def on_cleanup(self, state: Any) -> TransitionCallbackReturn:
        return self._attempt(self._clean_up)

    on_shutdown = on_cleanup

    def _attempt(self, step: Callable[[], None]) -> TransitionCallbackReturn:
        # rclpy would swallow the exception without a word.
        try:
            step()
        except Exception as error:
            self.failure = error
            if self.executor:  # Or else `start` raises it.
                log.error("%s", error, exc_info=not isinstance(error, AcanetError))
                clear_frames(error.__traceback__)  # They may hold a model.
            return TransitionCallbackReturn.FAILURE
        self.failure = None
        return TransitionCallbackReturn.SUCCESS

    def _configure(self) -> None:
        _check(self.settings[IntrinsicsOptions])
        _check(self.settings[Robot])
        # While the model loads, TF arrives, so that the very first image is placed by it.
        if not self.transforms and (HAS_TF or self.settings[Connections].anchor_source != "none"):
            self.transforms = Transforms(self, "anchor_source")
        estimators = Estimators(self.settings.values)
        if self.settings[Connections].odometry != "none":
            import_module("acanet_core.motion.triangulation")  # Or SciPy would stall a live frame.
        self.estimators, self.settings.locked = estimators, True

    def _activate(self) -> None:
        assert self.estimators
        self.pipeline = Pipeline(
            self, self.settings, self.estimators, self.transforms, self.outputs
        )
        topic = self.pipeline.input.image_topic
        log.info("active on %s, reading %s", self.estimators.current.backend, topic)

    def _deactivate(self) -> None:
        if self.pipeline:
            self.pipeline.close()
            self.pipeline = None

    def _clean_up(self) -> None:
        self._deactivate()
        if self.transforms:
            self.transforms.close()
        if self.estimators:
            self.estimators.settle()
        self.estimators, self.transforms, self.settings.locked = None, None, False
        release_memory()

    def _status(self) -> DiagnosticStatus:
        if self.pipeline:
            self.pipeline.input.report_silence()
            status = self.pipeline.health.status()
            status.hardware_id = self.pipeline.input.image_topic
            return status
        if self.failure:
            return DiagnosticStatus(level=DiagnosticStatus.ERROR, message=str(self.failure))
        return DiagnosticStatus(level=DiagnosticStatus.WARN, message="not active")

    def _refuse_impossible_transitions(self) -> None:
        """rclpy raises through the executor when asked, say, to configure an active node."""
        service = next(each for each in self.services if each.srv_name.endswith("change_state"))
        change_state = service.callback

        def guarded(request: Any, response: Any) -> Any:
            try:
                return change_state(request, response)
            except RuntimeError:
                log.warning("refused transition %d, which this state lacks", request.transition.id)
                return response

        service.callback = guarded


def _check(settings: Settings) -> None:
    if isinstance(settings, IntrinsicsOptions):
        CameraChoice(settings)
    if isinstance(settings, Robot):
        read_mask(settings.mask)
