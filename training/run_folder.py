"""The files of one training run."""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from acanet_core.datasets.frames import StoredFrame
from acanet_core.errors import AcanetError
from acanet_core.files import atomic_path

from . import ranks
from .recipe import Recipe, read_recipe
from .trainer import Trainer

CHECKPOINT_METADATA = {"format": "acanet-checkpoint", "format_version": "1"}


class RunFolder:
    def __init__(self, path: Path, recipe: Recipe, frames: Sequence[StoredFrame]) -> None:
        """Start a run in an empty folder, or take up one with the same recipe and frames."""
        self.path = path
        self.checkpoint = path / "checkpoint.safetensors"
        self.model = path / "model.safetensors"
        self.history = path / "history.jsonl"
        self._board: Any = None
        saved_recipe, saved_data = path / "recipe.yaml", path / "data.txt"
        # Not their paths, so that a run can move to another machine.
        checksum = zlib.crc32(frames[0].load().depth_m.data)
        data = f"{len(frames)} frames, the first with CRC {checksum}\n"
        started = saved_data.exists()
        if started and read_recipe(saved_recipe) != recipe:
            raise AcanetError(f"{path} holds a run of another recipe; choose a new folder")
        if started and saved_data.read_text() != data:
            raise AcanetError(f"{path} holds a run on other data; choose a new folder")
        if not started and path.exists() and any(path.iterdir()):
            raise AcanetError(f"{path} is neither empty nor a training run; choose a new folder")
        ranks.wait_for_all()
        if not started and ranks.rank() == 0:
            path.mkdir(parents=True, exist_ok=True)
            saved_recipe.write_bytes(msgspec.yaml.encode(asdict(recipe)))
            saved_data.write_text(data)

    def save(self, trainer: Trainer) -> None:
        with atomic_path(self.checkpoint) as partial:
            save_file(trainer.state(), partial, CHECKPOINT_METADATA)

    def resume(self, trainer: Trainer) -> None:
        if self.checkpoint.exists():
            try:
                trainer.load_state(load_file(self.checkpoint))
            except SafetensorError as error:
                raise AcanetError(f"cannot resume from {self.checkpoint}: {error}") from error
        if self.history.exists() and ranks.rank() == 0:  # Steps past the checkpoint come again.
            kept = self.history.read_text().splitlines(keepends=True)[: trainer.step]
            with atomic_path(self.history) as partial:
                partial.write_text("".join(kept))
        if ranks.rank() == 0 and find_spec("tensorboard"):
            from torch.utils.tensorboard import SummaryWriter

            self._board = SummaryWriter(str(self.path / "board"), purge_step=trainer.step + 1)

    def record(self, step: int, groups: Mapping[str, Mapping[str, float]]) -> None:
        with self.history.open("a") as file:
            print(json.dumps({"step": step, **groups}), file=file)
        if self._board:
            for group, figures in groups.items():
                for name, value in figures.items():
                    self._board.add_scalar(f"{group}/{name}", value, step)

    def show(self, step: int, rgb: NDArray[np.uint8]) -> None:
        if self._board:
            self._board.add_image("picture, estimate and truth", rgb, step, dataformats="HWC")

    def close(self) -> None:
        if self._board:
            self._board.close()
