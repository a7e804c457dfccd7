"""The batch of each step. It depends on the seed and the step alone, so a run resumes exactly."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from acanet_core.datasets.frames import Frame, StoredFrame
from acanet_core.errors import AcanetError

from . import ranks
from .augment import augment
from .recipe import Recipe


class Batch(NamedTuple):
    image: Tensor  # (B, 3, H, W), 0 to 255
    rays: Tensor  # (B, 4, rows, columns)
    depth_m: Tensor  # (B, 1, H, W)
    measured: Tensor  # (B,), false where the depth is a pseudo-label


class Draws:
    """An endless order of frames. In each epoch, a frame comes up as often as is due, within 1."""

    def __init__(
        self, frames: Sequence[StoredFrame], seed: int, weights: Sequence[float] = ()
    ) -> None:
        self.frames, self.seed = frames, seed
        self.ends = np.cumsum(weights or [1.0] * len(frames))

    def __getitem__(self, position: int) -> StoredFrame:
        epoch, offset = divmod(position, len(self.frames))
        rng = np.random.default_rng([self.seed, 0, epoch])
        mark = rng.permutation(len(self.frames))[offset] + rng.random()
        spacing = self.ends[-1] / len(self.frames)
        return self.frames[int(np.searchsorted(self.ends[:-1], mark * spacing, "right"))]


class Batches(Dataset[Batch]):
    """This process's share of each batch."""

    def __init__(
        self,
        frames: Sequence[StoredFrame],
        recipe: Recipe,
        weights: Sequence[float] = (),
        pseudo_labelled: Sequence[StoredFrame] = (),
    ) -> None:
        """`weights` is how often each of `frames` is drawn; without them, all are drawn alike."""
        batch, processes = recipe.schedule.batch, ranks.count()
        if batch % processes:
            raise AcanetError(f"a batch of {batch} cannot be shared among {processes} processes")
        self.recipe = recipe
        self.measured = Draws(frames, recipe.seed, weights)
        self.pseudo_labelled = Draws(pseudo_labelled, recipe.seed)
        self.pseudo_share = recipe.data.taught_share if pseudo_labelled else 0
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
            torch.tensor([not self._is_pseudo(position) for position in positions]),
        )

    def _size_px(self, step: int) -> tuple[int, int]:
        settings, convention = self.recipe.augmentation, self.recipe.model.view
        if settings.crop_px:
            return settings.crop_px
        rng = np.random.default_rng([self.recipe.seed, 1, step])
        annealing = self.recipe.schedule.annealing(step)
        fewest, most = settings.final_tokens if annealing else settings.tokens
        tokens = int(rng.integers(fewest, most + 1))
        # A span far past any camera's leaves the budget as the grid's only limit.
        columns, rows = convention.grid(100 * rng.choice(self.aspects), 100, tokens)
        return columns * convention.patch_px, rows * convention.patch_px

    def _pseudo_before(self, position: int) -> int:
        return int(position * self.pseudo_share)

    def _is_pseudo(self, position: int) -> bool:
        return self._pseudo_before(position + 1) > self._pseudo_before(position)

    def _frame(self, position: int) -> Frame:
        if self._is_pseudo(position):
            return self.pseudo_labelled[self._pseudo_before(position)].load()
        return self.measured[position - self._pseudo_before(position)].load()
