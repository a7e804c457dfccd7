"""How DDS is set up, through the environment, before ROS starts."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

PROFILE = Path(__file__).with_name("fastdds.xml")
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
SHARED_MEMORY = Path("/dev/shm")
# Twice the profile's segment. A container's usual 64 MB would end the process with SIGBUS.
ROOM_BYTES = 128 * 2**20
TURN_S = 10.0  # The longest wait for the nodes that started before this one


def allow_large_messages() -> None:
    """Give this process our profile, unless the user has chosen their own transports."""
    chosen = any(map(os.environ.get, (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")))
    if chosen or any(map(os.path.exists, PROFILE_FILES)):
        return
    if SHARED_MEMORY.is_dir() and shutil.disk_usage(SHARED_MEMORY).free >= ROOM_BYTES:
        # Kilted, with rclpy 9, renamed the variable, and fails to parse a file that both name.
        renamed = int(version("rclpy").partition(".")[0]) >= 9
        os.environ[PROFILE_VARIABLES[renamed]] = str(PROFILE)


@contextmanager
def shared_memory_turn() -> Iterator[None]:
    """Held from the check for room until DDS has made its segment.

    Nodes that start together would otherwise all count the same free space.
    """
    with ExitStack() as stack:
        with suppress(OSError):
            folder = os.open(SHARED_MEMORY, os.O_RDONLY)
            stack.callback(os.close, folder)
            deadline_s = time.monotonic() + TURN_S
            while not _try_lock(folder) and time.monotonic() < deadline_s:
                time.sleep(0.02)
        yield


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def large_message_advice(middleware: str) -> str:
    """What stops images from being lost, under this RMW implementation."""
    if "fastrtps" in middleware:
        return "give it config/fastdds.xml"
    if "cyclonedds" in middleware:
        return "raise net.core.rmem_max and Cyclone DDS's SocketReceiveBufferSize"
    if "zenoh" in middleware:
        return "enable transport/shared_memory in Zenoh's configuration"
    return "send compressed images"


def stay_on_loopback() -> None:
    """Keep this process and its children off the network."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    for name in "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER":
        os.environ.pop(name, None)
