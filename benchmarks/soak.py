"""A long run at 30 Hz with bad frames, and a camera that restarts in other sizes and formats.

Consecutive frames differ a little in size, so a depth image with another frame's stamp shows.
"""

import argparse
import copy
import itertools
import sys
import time
from collections import Counter
from typing import Any

import numpy as np
from tqdm import trange

from acanet_core.geometry.camera_choice import preview_camera
from benchmarks.rig import Rig, panning, picture_message

RATE_HZ = 30
PHASE_S = 15
BAD_SHARE = 0.05
# Size, whether compressed, and whether reliable
CAMERAS = [
    ((640, 480), False, True),
    ((1280, 720), True, True),
    ((320, 240), False, False),
    ((640, 480), True, False),
]
WARM_UP_ROUNDS = 2
MAX_GROWTH = 0.05


def damaged(image: Any) -> Any:
    bad = copy.copy(image)
    bad.data = image.data[: len(image.data) // 2]
    return bad


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=20)
    minutes, rng = parser.parse_args().minutes, np.random.default_rng(0)
    widths: dict[tuple[int, int], int | None] = {}  # By stamp; None for a bad frame
    counts: Counter[str] = Counter()

    def on_output(topic: str, message: Any) -> None:
        width = widths.get((message.header.stamp.sec, message.header.stamp.nanosec))
        right = width is not None and (topic == "points" or message.width == width)
        counts[topic if right else "wrong"] += 1

    peaks = []  # Of memory, in each round of the cameras
    with Rig(on_output) as rig:
        for _ in trange(minutes * 60 // (PHASE_S * len(CAMERAS)), desc="rounds", disable=None):
            peaks.append(0.0)
            for (width, height), compressed, reliable in CAMERAS:
                sizes = (width, height), (width + 4, height + 3)
                frames = itertools.cycle(
                    (picture_message(rgb, compressed), rgb.shape[1])
                    for pair in zip(*map(panning, sizes), strict=True)
                    for rgb in pair
                )
                rig.restart_camera(type(next(frames)[0]), reliable)
                end_s, before = time.monotonic() + PHASE_S, counts["points"]
                while time.monotonic() < end_s:
                    (image, its_width), bad = next(frames), rng.random() < BAD_SHARE
                    image = damaged(image) if bad else image
                    stamp = rig.stamp(image).header.stamp
                    widths[stamp.sec, stamp.nanosec] = None if bad else its_width
                    rig.send(image, preview_camera(width, height), RATE_HZ)
                    peaks[-1] = max(peaks[-1], rig.megabytes)
                counts["silent"] += len(peaks) > 1 and counts["points"] == before
    settled = peaks[min(WARM_UP_ROUNDS, len(peaks)) - 1 :]
    growth = max(settled) / settled[0] - 1
    print(
        f"{len(widths)} frames sent, {list(widths.values()).count(None)} of them bad; "
        f"{counts['depth/image']} depth images and {counts['points']} clouds; "
        f"{counts['wrong']} with another frame's stamp; {counts['silent']} cameras unanswered\n"
        f"peak MB in each minute: {' '.join(f'{peak:.0f}' for peak in peaks)}; growth {growth:.1%}"
    )
    sys.exit(
        bool(counts["wrong"] or counts["silent"] or growth > MAX_GROWTH or rig.child.returncode)
    )


if __name__ == "__main__":
    main()
