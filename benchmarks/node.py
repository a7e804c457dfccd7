"""The node's rate, latency and memory, from a camera's stamp to a subscriber's cloud."""

import argparse
import itertools
import time
from dataclasses import replace
from typing import Any

import numpy as np
from tqdm import tqdm

from acanet_core.cli.options import add_settings, size
from acanet_core.geometry.camera_choice import preview_camera
from acanet_core.images.messages import seconds
from acanet_core.settings import Engine
from benchmarks.rig import Rig, panning, picture_message

WARM_UP_FRAMES = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=size, default="640x480")
    parser.add_argument("--rate", type=float, default=30, help="The camera's, in Hz")
    parser.add_argument("--seconds", type=float, default=20)
    for switch in "--compressed", "--distorted", "--best-effort":
        parser.add_argument(switch, action="store_true")
    add_settings(parser, Engine, only=("quality", "device", "threads"))
    arguments = parser.parse_args()
    camera = replace(preview_camera(*arguments.size), distortion=(-0.2, 0.05) * arguments.distorted)
    pictures = [picture_message(rgb, arguments.compressed) for rgb in panning(arguments.size)]
    delays_s: list[float] = []

    def on_output(topic: str, message: Any) -> None:
        if topic == "points":
            delays_s.append(time.time() - seconds(message.header.stamp))

    parameters = {name: vars(arguments)[name] for name in ("quality", "device", "threads")}
    with Rig(on_output, **parameters) as rig:
        rig.restart_camera(type(pictures[0]), not arguments.best_effort)
        frames = itertools.cycle(pictures)
        while len(delays_s) < WARM_UP_FRAMES:
            rig.send(rig.stamp(next(frames)), camera, arguments.rate)
        delays_s.clear()
        started_s, megabytes = time.monotonic(), []
        with tqdm(total=arguments.seconds, leave=False, disable=None, bar_format="{bar}") as bar:
            while (elapsed_s := time.monotonic() - started_s) < arguments.seconds:
                rig.send(rig.stamp(next(frames)), camera, arguments.rate)
                megabytes.append(rig.megabytes)
                bar.update(elapsed_s - bar.n)
    median, worst = 1000 * np.quantile(delays_s, [0.5, 0.99])
    first, second = (1000 * np.median(half) for half in np.array_split(delays_s, 2))
    print(
        f"{rig.diagnostics['backend']}: {len(megabytes) / elapsed_s:.1f} Hz in, "
        f"{len(delays_s) / elapsed_s:.1f} Hz out; latency {median:.0f} ms (halves {first:.0f} and "
        f"{second:.0f}, 99th percentile {worst:.0f}); memory {megabytes[0]:.0f} MB at first, "
        f"{max(megabytes):.0f} at most; {rig.diagnostics['frames_lost']} frames lost"
    )


if __name__ == "__main__":
    main()
