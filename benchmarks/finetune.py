"""Tune the model on a bag of a walk's first two thirds, and score it on the last third."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.accuracy import frames_of
from samples.recordings import Bag
from training.recipe import RECIPES
from training.validation import Validation


def main() -> None:
    frames = frames_of("hololens_lounge")
    recorded = len(frames) * 2 // 3
    with tempfile.TemporaryDirectory() as folder:
        walk, run = Path(folder, "walk"), Path(folder, "run")
        with Bag(walk) as bag:
            for index, stored in enumerate(frames[:recorded]):
                frame, stamp_s = stored.load(), 1 + index / 10
                bag.picture(stamp_s, frame.rgb, frame.camera)
                bag.depth(stamp_s, frame.depth_m)
        started_s = time.monotonic()
        command = sys.executable, "-m", "training.train", RECIPES / "finetune.yaml"
        subprocess.run([*command, "--data", walk, "--out", run], check=True)
        print(f"That took {(time.monotonic() - started_s) / 60:.1f} minutes. On the last third:")
        last_third = Validation(frames[recorded:], "full")
        print(last_third.before_and_after("default", run / "model.safetensors"), end="")


if __name__ == "__main__":
    main()
