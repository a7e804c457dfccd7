"""Our Python call beside Depth Anything V2 Small, in one run on the CPU. Needs `transformers`."""

import numpy as np
import torch
from tqdm import trange

from acanet_core import DepthEstimator
from acanet_core.demo.scene import load_demo
from acanet_core.geometry.camera_choice import preview_camera
from acanet_core.network.int8 import measure_ranges, quantise
from acanet_core.runtime.openvino import OpenVinoRuntime
from acanet_core.runtime.openvino_convert import to_openvino
from acanet_core.settings import Engine
from acanet_core.timing import median_ms
from acanet_core.weights.model_file import ModelFile
from benchmarks.peer_network import PEER_INPUT, PUBLISHED, Peer


def main() -> None:
    peer, image = Peer().eval().requires_grad_(False), torch.randn(PEER_INPUT)
    peer_ms = {"PyTorch fp32": median_ms(lambda _: peer(image), trange(5, leave=False))}
    ours = OpenVinoRuntime(ModelFile.open("default"), Engine())
    if ours.weights != "float":
        # Its first layer stays in float, because the peer casts its input to that layer's type.
        ranges = measure_ranges(peer, [(image,)])
        quantise(
            peer,
            {n: r for n, r in ranges.items() if "patch_embeddings" not in n},
            vnni=ours.weights == "vnni",
        )
    graph = to_openvino(peer, (image,))
    graph.reshape(list(PEER_INPUT))
    compiled = ours.core.compile_model(graph, "CPU", ours.options(ours.float_type))
    peer_ms[ours.name] = median_ms(lambda _: compiled(image.numpy()), trange(7, leave=False))
    for name, duration_ms in peer_ms.items():
        print(f"peer, {name}: {duration_ms:.0f} ms")
    rgb, camera = np.ascontiguousarray(load_demo().rgb[:480, :640]), preview_camera(640, 480)
    for quality in "fast", "balanced", "best":
        estimator = DepthEstimator(quality=quality, device="cpu")
        call_ms = median_ms(lambda each: each(rgb, camera), [estimator] * 30)
        ratios = ", ".join(f"{ms / call_ms:.1f} times {name}" for name, ms in peer_ms.items())
        print(f"ours, {quality}: {call_ms:.1f} ms; {ratios}")
    print(PUBLISHED)


if __name__ == "__main__":
    main()
