"""The node's rate, latency and memory, from a camera's stamp to a subscriber's cloud."""

import argparse
import itertools
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from acanet_core.cli.options import add_settings, size
from acanet_core.geometry.camera import Camera
from acanet_core.io.messages import seconds
from acanet_core.settings import Engine
from benchmarks.cameras import camera_of
from benchmarks.rig import Rig, panning, picture_message

WARM_UP_FRAMES = 10
PARAMETERS = ("quality", "device", "threads")


class Measured(NamedTuple):
    start_s: float  # From starting the process to the first cloud
    elapsed_s: float
    delays_ms: list[float]  # For each cloud
    megabytes: list[float]  # At each image
    diagnostics: dict[str, str]


def measure(
    images: Sequence[Any],
    camera: Camera,
    duration_s: float,
    rate_hz: float = 30,
    reliable: bool = True,
    **parameters: Any,
) -> Measured:
    delays_ms: list[float] = []

    def on_output(topic: str, message: Any) -> None:
        if topic == "points":
            delays_ms.append(1000 * (time.time() - seconds(message.header.stamp)))

    frames, spawned_s = itertools.cycle(images), time.monotonic()
    with Rig(on_output, **parameters) as rig:
        rig.restart_camera(type(images[0]), reliable)
        while not delays_ms:
            rig.send(rig.stamp(next(frames)), camera, rate_hz)
        start_s = time.monotonic() - spawned_s
        while len(delays_ms) < WARM_UP_FRAMES:
            rig.send(rig.stamp(next(frames)), camera, rate_hz)
        delays_ms.clear()
        started_s, megabytes = time.monotonic(), []
        with tqdm(total=duration_s, leave=False, disable=None, bar_format="{bar}") as bar:
            while (elapsed_s := time.monotonic() - started_s) < duration_s:
                rig.send(rig.stamp(next(frames)), camera, rate_hz)
                megabytes.append(rig.megabytes)
                bar.update(elapsed_s - bar.n)
    return Measured(start_s, elapsed_s, delays_ms, megabytes, rig.diagnostics)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=size, default="640x480")
    parser.add_argument("--rate", type=float, default=30, help="The camera's, in Hz")
    parser.add_argument("--seconds", type=float, default=20)
    for switch in "--compressed", "--distorted", "--best-effort":
        parser.add_argument(switch, action="store_true")
    add_settings(parser, Engine, only=PARAMETERS)
    given = parser.parse_args()
    start_s, elapsed_s, delays_ms, megabytes, diagnostics = measure(
        [picture_message(rgb, given.compressed) for rgb in panning(given.size)],
        camera_of(given.size, given.distorted),
        given.seconds,
        given.rate,
        not given.best_effort,
        **{name: vars(given)[name] for name in PARAMETERS},
    )
    median, worst = np.quantile(delays_ms, [0.5, 0.99])
    first, second = (np.median(half) for half in np.array_split(delays_ms, 2))
    print(
        f"{diagnostics['backend']}: first cloud after {start_s:.1f} s; "
        f"{len(megabytes) / elapsed_s:.1f} Hz in, {len(delays_ms) / elapsed_s:.1f} Hz out; "
        f"latency {median:.0f} ms (halves {first:.0f} and {second:.0f}, 99th percentile "
        f"{worst:.0f}); memory {megabytes[0]:.0f} MB at first, {max(megabytes):.0f} at most; "
        f"{diagnostics['frames_lost']} frames lost"
    )


if __name__ == "__main__":
    main()
