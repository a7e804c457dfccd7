"""Check and time the whole GPU path in one run. Needs `transformers`, and neither ROS nor data.

A part that fails is reported, the others still run, and the exit status is 1.
"""

import argparse
import copy
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from acanet_core import DepthEstimator
from acanet_core.cuda_check import TOLERANCE
from acanet_core.datasets.frames import StoredFrame
from acanet_core.demo.scene import load_demo
from acanet_core.geometry.camera import Camera
from acanet_core.outputs.cloud import cloud
from acanet_core.runtime.cuda import GraphRuntime
from acanet_core.runtime.pytorch import TorchRuntime
from acanet_core.runtime.sessions import CAMERAS_KEPT
from acanet_core.timing import WARM_UP, median_ms
from acanet_core.weights.model_file import ModelFile
from acanet_core.weights.networks import load_network
from benchmarks.cameras import SIZES, camera_of, label
from benchmarks.peer_network import PEER_INPUT, PUBLISHED, Peer
from training.batches import Batches
from training.recipe import RECIPES, read_recipe
from training.trainer import Trainer

BATCHES = (8, 32)


def shot(size: tuple[int, int], distorted: bool = False) -> tuple[NDArray[np.uint8], Camera]:
    return np.asarray(cv2.resize(load_demo().rgb, size), np.uint8), camera_of(size, distorted)


def agree(what: str, ours: NDArray[np.float32], reference: NDArray[np.float32]) -> None:
    difference = float(np.abs(ours / reference - 1).mean())
    print(f"{what:58}{difference:9.3%}")
    if not difference <= TOLERANCE:
        raise ValueError(f"{what}: over {TOLERANCE:.0%}")


class Parts:
    def __init__(self, device: str, rounds: int) -> None:
        self.device, self.rounds = torch.device(device), rounds
        self.reference = DepthEstimator(device="cpu", backend="pytorch")
        self.plain = DepthEstimator(device=device, backend="pytorch")
        self.tuned = DepthEstimator(device=device)
        self.rgb, self.camera = shot((640, 480))

    def time(self, what: str, work: Callable[[], object], frames: int = 1) -> float:
        def finished(_: int) -> None:
            work()
            torch.get_device_module(self.device).synchronize()

        frame_ms = median_ms(finished, range(WARM_UP + max(1, self.rounds // frames))) / frames
        print(f"{what:58}{frame_ms:9.3f} ms")
        return frame_ms

    def graph(self) -> None:
        """The default back end is the CUDA graph, and what each step towards it gains"""
        plan = self.plain(self.rgb, self.camera).plan
        network = load_network(ModelFile.open("default"))[0].to(self.device)
        for name, each in ("fp32", network), ("fp16", copy.deepcopy(network).half()):
            self.time(f"eager {name}", partial(TorchRuntime(each).prepare(plan), self.rgb))
        self.time(self.tuned.backend, lambda: self.tuned(self.rgb, self.camera))
        if self.tuned.backend != GraphRuntime.name:
            raise ValueError(f"the default back end is {self.tuned.backend}")

    def agreement(self) -> None:
        """Mean difference from fp32 on the CPU, with rectifying on the device"""
        for size, distorted in (SIZES[1], False), (SIZES[1], True), (SIZES[-1], True):
            picture = shot(size, distorted)
            expected = self.reference(*picture)
            for estimator in self.plain, self.tuned:
                what = f"{estimator.backend}, {label(size, distorted)}"
                agree(what, estimator(*picture).depth, expected.depth)

    def buffers(self) -> None:
        """Pinned buffers are reused, so a result must outlive the next call"""
        first = self.tuned(self.rgb, self.camera)
        kept = first.depth.copy()
        self.tuned(self.rgb[::-1], self.camera)
        agree("an earlier result, after a later call", first.depth, kept)
        pageable = torch.from_numpy(self.rgb)
        for name, host in ("pageable", pageable), ("pinned", pageable.pin_memory()):
            self.time(f"upload, {name}", partial(host.to, self.device, non_blocking=True))

    def sizes(self) -> None:
        """Host picture to host depth, and the first call after a change of size"""
        before = self.tuned(self.rgb, self.camera).depth
        pictures = {label(size, lens): shot(size, lens) for size in SIZES for lens in (False, True)}
        assert len(pictures) > CAMERAS_KEPT  # So that graphs are dropped, and captured again
        for what, picture in pictures.items():
            started_s = time.perf_counter()
            self.tuned(*picture)
            first_ms = 1000 * (time.perf_counter() - started_s)
            self.time(f"{what}, first {first_ms:.0f} ms", partial(self.tuned, *picture))
        agree("the first size again", self.tuned(self.rgb, self.camera).depth, before)

    def batches(self) -> None:
        """Batched, for each frame"""
        pictures = [self.rgb, self.rgb[:, ::-1].copy()]
        batched = self.tuned.batch(pictures, self.camera)[-1].depth
        agree("against a single call", batched, self.tuned(pictures[-1], self.camera).depth)
        for count in BATCHES:
            work = partial(self.tuned.batch, [self.rgb] * count, self.camera)
            self.time(f"{count} together", work, count)

    def clouds(self) -> None:
        """Back-projection, ending on the host"""
        result = self.tuned(self.rgb, self.camera)
        rays = np.dstack(np.broadcast_arrays(*result.camera.slopes(), np.float32(1)))
        on_device = [torch.tensor(each).to(self.device) for each in (rays, result.depth[..., None])]

        def every_pixel() -> NDArray[np.float32]:
            return np.asarray(torch.mul(*on_device).cpu().numpy())

        ranges_m = np.linalg.norm([every_pixel()[result.reliable], result.points()], axis=2)
        agree("range on the device, against points()", *ranges_m)
        self.time("every pixel, on the device", every_pixel)
        self.time("the node's cloud, on the host", lambda: cloud(result))
        self.time("the same with its mask", lambda: cloud(replace(result)))

    def peer(self) -> None:
        """Beside Depth Anything V2 Small's bare network, whose input is already on the device"""
        network = Peer().eval().requires_grad_(False).to(self.device).half()
        image = torch.randn(PEER_INPUT, device=self.device).half()
        peer_ms = self.time("peer, eager fp16", partial(network, image))
        ours_ms = self.time("ours, host to host", lambda: self.tuned(self.rgb, self.camera))
        print(f"{peer_ms / ours_ms:.1f} times the peer's speed. {PUBLISHED}")

    def training(self) -> None:
        """Training, for each frame; the batch is made beforehand"""
        demo = load_demo()
        stored = StoredFrame("demo", lambda: (demo.rgb, demo.depth_m), demo.camera)
        for name in "finetune", "paper_resnet50":
            recipe = read_recipe(RECIPES / f"{name}.yaml", ["pretrained=false"]).resolved(12_000)
            trainer, batches = Trainer(recipe, self.device), Batches([stored], recipe)
            count = recipe.schedule.batch
            self.time(f"{name}, learning", partial(trainer.train_step, batches[0]), count)
            self.time(f"{name}, loading on one worker", partial(batches.__getitem__, 0), count)


PARTS = "graph", "agreement", "buffers", "sizes", "batches", "clouds", "peer", "training"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=200, help="Frames for each median")
    parser.add_argument(
        "--device", choices=("cuda", "cpu"), default="cuda", help="cpu tries out this script"
    )
    arguments = parser.parse_args()
    if arguments.device == "cuda" and not torch.cuda.is_available():
        sys.exit(f"error: torch {torch.__version__} finds no GPU")
    name = torch.cuda.get_device_name() if arguments.device == "cuda" else "No GPU"
    print(f"{name}, torch {torch.__version__}")
    parts, failed = Parts(arguments.device, arguments.rounds), []
    for part in (getattr(parts, each) for each in arguments.only):
        print(f"\n{part.__doc__}", flush=True)
        try:
            part()
        except Exception:
            traceback.print_exc()
            failed.append(part.__name__)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
