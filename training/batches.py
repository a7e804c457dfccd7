"""The batch of each step. It depends on the seed and the step alone, so a run resumes exactly."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from acanet_core.data.frames import Frame, FrameFiles
from training.augment import augment
from training.recipe import Recipe


class Batch(NamedTuple):
    image: Tensor  # (B, 3, H, W), 0 to 255
    rays: Tensor  # (B, 4, rows, columns)
    depth_m: Tensor  # (B, 1, H, W)


class Batches(Dataset[Batch]):
    def __init__(self, frames: Sequence[FrameFiles], recipe: Recipe) -> None:
        self.frames = frames
        self.recipe = recipe

    def __getitem__(self, step: int) -> Batch:
        settings, schedule = self.recipe.augmentation, self.recipe.schedule
        convention = self.recipe.model.view
        rng = np.random.default_rng([self.recipe.seed, 1, step])
        fewest, most = settings.final_tokens if schedule.annealing(step) else settings.tokens
        tokens = int(rng.integers(fewest, most + 1))
        # A span far past any lens leaves the budget as the grid's only limit.
        columns, rows = convention.grid(100 * rng.choice(settings.aspects), 100, tokens)
        size_px = (columns * convention.patch_px, rows * convention.patch_px)
        samples = [
            augment(self._frame(position), size_px, convention.max_focal_px, settings, rng)
            for position in range(step * schedule.batch, (step + 1) * schedule.batch)
        ]
        return Batch(
            torch.from_numpy(np.stack([s.rgb for s in samples])).permute(0, 3, 1, 2).float(),
            torch.from_numpy(np.stack([convention.rays(s.camera) for s in samples])),
            torch.from_numpy(np.stack([s.depth_m for s in samples]))[:, None],
        )

    def _frame(self, position: int) -> Frame:
        epoch, offset = divmod(position, len(self.frames))
        order = np.random.default_rng([self.recipe.seed, 0, epoch]).permutation(len(self.frames))
        frame = self.frames[order[offset]].load()
        if border := self.recipe.data.border_px:
            frame.depth_m[:border] = frame.depth_m[-border:] = 0
            frame.depth_m[:, :border] = frame.depth_m[:, -border:] = 0
        return frame
