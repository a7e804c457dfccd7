"""A node's life as a process: signals, logging, errors and the exit status."""

import gc
import logging
import os
import signal
import sys
import threading
import time
from contextlib import ExitStack
from importlib import import_module
from typing import Any

from acanet_core.errors import AcanetError
from acanet_core.threads import keep_blas_on_one_thread
from acanet_ros.dds import allow_large_messages, shared_memory_turn

POLL_S = 0.1


class StopSignal:
    """SIGINT, SIGTERM or SIGHUP. Only the first counts: it ends the spinning, or the start-up.

    Python runs no handler during a long native call, so a thread keeps the deadline.
    """

    def __init__(self) -> None:
        self.received = False
        self.interrupts = True

    def listen(self, exit_within_s: float | None) -> None:
        """From its first line on, this call can itself be interrupted."""
        sys.unraisablehook = self._report
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, self._handle)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As nohup leaves it
            signal.signal(signal.SIGHUP, self._handle)
        if exit_within_s is not None:
            reader, writer = os.pipe()
            os.set_blocking(writer, False)
            signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
            threading.Thread(target=self._exit, args=(reader, exit_within_s), daemon=True).start()

    def _handle(self, *_: object) -> None:
        first, self.received = not self.received, True
        if first and self.interrupts:
            raise KeyboardInterrupt

    def _report(self, lost: "sys.UnraisableHookArgs") -> None:
        # An interruption that lands in a finaliser is lost; `received` ends the node all the same.
        if lost.exc_type is not KeyboardInterrupt:
            sys.__unraisablehook__(lost)

    def _exit(self, reader: int, delay_s: float) -> None:
        os.read(reader, 1)
        time.sleep(delay_s)
        os._exit(0)


class ToRosout(logging.Handler):
    """The core's log lines, through the node's logger."""

    def __init__(self, logger: Any) -> None:
        super().__init__()
        self.logger = logger

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy allows one severity for each line of source.
        if record.levelno >= logging.ERROR:
            self.logger.error(self.format(record))
        elif record.levelno >= logging.WARNING:
            self.logger.warning(self.format(record))
        else:
            self.logger.info(self.format(record))


def run_node(module: str, class_name: str, exit_within_s: float | None = 1.5) -> None:
    """Run a node that has `start` and `finish`, until a signal or a fatal error."""
    keep_blas_on_one_thread()
    stop, status = StopSignal(), 0
    try:
        stop.listen(exit_within_s)
        _run(module, class_name, stop)
    except BaseException as error:
        if not (stop.received and stop.interrupts):  # An import can fail in any way, if cut off.
            if not isinstance(error, AcanetError):
                raise
            print(f"error: {error}", file=sys.stderr)
            status = 1
    gc.collect()  # DDS removes its shared memory only once nothing refers to the node.
    # Tearing down the interpreter would restore the default handlers, and can take seconds.
    sys.stdout.flush()
    os._exit(status)


def _run(module: str, class_name: str, stop: StopSignal) -> None:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    node_class = getattr(import_module(module), class_name)
    try:
        with shared_memory_turn():
            allow_large_messages()
            rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
            node = node_class()
    except RuntimeError as error:  # rclpy's word for a bad parameter file, remapping or QoS
        raise AcanetError(" ".join(str(error).split())) from error
    for package in "acanet_core", "acanet_ros":
        logging.getLogger(package).addHandler(ToRosout(node.get_logger()))
        logging.getLogger(package).setLevel(logging.INFO)
        logging.getLogger(package).propagate = False
    with ExitStack() as stack:
        stack.callback(rclpy.shutdown)
        stack.callback(node.destroy_node)
        node.start()
        stop.interrupts = False
        stack.callback(node.finish)  # After an error too, so that a map is not lost
        executor = SingleThreadedExecutor()
        stack.callback(executor.shutdown)
        executor.add_node(node)
        while not stop.received:
            executor.spin_once(timeout_sec=POLL_S)
