import cv2
import numpy as np
import pytest

from acanet_core.datasets.frames import NYU_FOCAL_PX

TINY = """
pretrained: false
model:
  architecture: {backbone: resnet18, width: 32, decoder_width: 16}
  view: {patch_px: 8, tokens: {fast: 48, balanced: 48, best: 48}}
augmentation: {tokens: [40, 48], final_tokens: [40, 48], near_share: 0, widen_share: 0}
schedule: {steps: 30, warmup_steps: 2, batch: 2, head_rate: 3e-3, checkpoint_every: 5}
"""


@pytest.fixture(scope="session")
def folder(tmp_path_factory, demo):
    """A data set of the demo photograph, and a recipe that trains on it in seconds."""
    folder = tmp_path_factory.mktemp("training")
    cv2.imwrite(str(folder / "rgb.png"), demo.rgb[:480, :640, ::-1])
    depth_mm = (demo.depth_m[:480, :640] * 1000).astype(np.uint16)
    cv2.imwrite(str(folder / "depth.png"), depth_mm)
    cv2.imwrite(str(folder / "half.png"), depth_mm * (np.arange(640) < 320))
    for split in "train", "val", "test":
        lines = [f"rgb.png {name}.png {NYU_FOCAL_PX}\n" for name in ("depth", "half")]
        (folder / f"{split}.txt").write_text("".join(lines))
    (folder / "tiny.yaml").write_text(TINY)
    return folder
