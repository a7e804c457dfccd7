"""The batch of each step. It depends on the seed and the step alone, so a run resumes exactly."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from acanet_core.datasets.frames import Frame, StoredFrame
from acanet_core.datasets.layouts import read_frames
from acanet_core.errors import AcanetError

from . import ranks
from .augment import augment
from .recipe import Recipe


class Batch(NamedTuple):
    image: Tensor  # (B, 3, H, W), 0 to 255
    rays: Tensor  # (B, 4, rows, columns)
    depth_m: Tensor  # (B, 1, H, W)
    measured: Tensor  # (B,), false where the depth is a teacher's


class Batches(Dataset[Batch]):
    """This process's share of each batch."""

    def __init__(self, frames: Sequence[StoredFrame], recipe: Recipe) -> None:
        batch, processes = recipe.schedule.batch, ranks.count()
        if batch % processes:
            raise AcanetError(f"a batch of {batch} cannot be shared among {processes} processes")
        self.frames, self.recipe = frames, recipe
        self.taught = read_frames(Path(recipe.data.taught), "train") if recipe.data.taught else []
        self.offsets = range(ranks.rank(), batch, processes)
        camera = frames[0].load().camera
        self.aspects = recipe.augmentation.aspects or (camera.width / camera.height,)

    def __getitem__(self, step: int) -> Batch:
        recipe, size_px, samples = self.recipe, self._size_px(step), []
        convention = recipe.model.view
        positions = [step * recipe.schedule.batch + offset for offset in self.offsets]
        for position in positions:
            frame, rng = self._frame(position), np.random.default_rng([recipe.seed, 2, position])
            samples.append(
                augment(frame, size_px, convention.max_focal_px, recipe.augmentation, rng)
            )
        return Batch(
            torch.from_numpy(np.stack([s.rgb for s in samples])).permute(0, 3, 1, 2).float(),
            torch.from_numpy(np.stack([convention.rays(s.camera) for s in samples])),
            torch.from_numpy(np.stack([s.depth_m for s in samples]))[:, None],
            torch.tensor([not self._is_taught(position) for position in positions]),
        )

    def _size_px(self, step: int) -> tuple[int, int]:
        settings, convention = self.recipe.augmentation, self.recipe.model.view
        if settings.crop_px:
            return settings.crop_px
        rng = np.random.default_rng([self.recipe.seed, 1, step])
        annealing = self.recipe.schedule.annealing(step)
        fewest, most = settings.final_tokens if annealing else settings.tokens
        tokens = int(rng.integers(fewest, most + 1))
        # A span far past any lens leaves the budget as the grid's only limit.
        columns, rows = convention.grid(100 * rng.choice(self.aspects), 100, tokens)
        return columns * convention.patch_px, rows * convention.patch_px

    def _taught_before(self, position: int) -> int:
        return int(position * self.recipe.data.taught_share) if self.taught else 0

    def _is_taught(self, position: int) -> bool:
        return self._taught_before(position + 1) > self._taught_before(position)

    def _shuffled(self, frames: Sequence[StoredFrame], position: int) -> Frame:
        epoch, offset = divmod(position, len(frames))
        order = np.random.default_rng([self.recipe.seed, 0, epoch]).permutation(len(frames))
        return frames[int(order[offset])].load()

    def _frame(self, position: int) -> Frame:
        if self._is_taught(position):
            return self._shuffled(self.taught, self._taught_before(position))
        frame = self._shuffled(self.frames, position - self._taught_before(position))
        if border := self.recipe.data.border_px:
            frame.depth_m[:border] = frame.depth_m[-border:] = 0
            frame.depth_m[:, :border] = frame.depth_m[:, -border:] = 0
        return frame
