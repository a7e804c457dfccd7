"""Tune the model on a bag of a walk's first two thirds, and score it on the last third."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from acanet_core import DepthEstimator
from benchmarks.accuracy import frames_of
from samples.recordings import Bag
from training.splits import HeldOut
from training.validation import Validation, depth_of, scores_table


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
        command = sys.executable, "-m", "training.train", "finetune"
        subprocess.run([*command, "--data", walk, "--out", run], check=True)
        print(f"That took {(time.monotonic() - started_s) / 60:.1f} minutes. On the last third:")
        last_third = Validation([HeldOut("", frames[recorded:])], "full")
        models = {"before": "default", "after": str(run / "model.safetensors")}
        scores = {k: last_third.scores(depth_of(DepthEstimator(v))) for k, v in models.items()}
        print(scores_table(scores), end="")


if __name__ == "__main__":
    main()
