"""The files of one training run."""

import json
from collections.abc import Mapping
from pathlib import Path

import msgspec
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from acanet_core.errors import AcanetError
from acanet_core.files import atomic_path
from training.recipe import Recipe, read_recipe
from training.trainer import Trainer

CHECKPOINT_METADATA = {"format": "acanet-checkpoint", "format_version": "1"}


class RunFolder:
    def __init__(self, path: Path, recipe: Recipe) -> None:
        """Start a run in an empty folder, or take up one that has the same recipe."""
        self.checkpoint = path / "checkpoint.safetensors"
        self.model = path / "model.safetensors"
        self.history = path / "history.jsonl"
        saved_recipe = path / "recipe.yaml"
        if saved_recipe.exists():
            if read_recipe(saved_recipe) != recipe:
                raise AcanetError(f"{path} holds a run of another recipe; choose a new folder")
        elif path.exists() and any(path.iterdir()):
            raise AcanetError(f"{path} is neither empty nor a training run; choose a new folder")
        else:
            path.mkdir(parents=True, exist_ok=True)
            saved_recipe.write_bytes(msgspec.yaml.encode(recipe))

    def save(self, trainer: Trainer) -> None:
        with atomic_path(self.checkpoint) as partial:
            save_file(trainer.state(), partial, CHECKPOINT_METADATA)

    def resume(self, trainer: Trainer) -> None:
        if not self.checkpoint.exists():
            return
        try:
            trainer.load_state(load_file(self.checkpoint))
        except SafetensorError as error:
            raise AcanetError(f"cannot resume from {self.checkpoint}: {error}") from error

    def record(self, step: int, figures: Mapping[str, float]) -> None:
        with self.history.open("a") as file:
            print(json.dumps({"step": step, **figures}), file=file)
