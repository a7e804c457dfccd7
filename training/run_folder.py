"""The files of one training run."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from acanet_core.errors import AcanetError
from acanet_core.files import SCRATCH_PREFIX, atomic_path

from . import ranks
from .recipe import Recipe, read_recipe
from .trainer import Trainer

RECIPE = "recipe.yaml"
CHECKPOINT_METADATA = {"format": "acanet-checkpoint", "format_version": "1"}


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.recipe, self.data = path / RECIPE, path / "data.txt"
        self.pseudo_labels = path / "pseudo_labels"
        self.checkpoint = path / "checkpoint.safetensors"
        self.history = path / "history.jsonl"
        self.scores, self.table = path / "scores.json", path / "before_and_after.md"
        self.model = path / "model.safetensors"
        self.curves = path / "curves.png"
        self._board: Any = None

    def check(self, recipe: Recipe, fingerprint: str) -> None:
        """Refuse any folder but an empty one, or a run of the same recipe on the same frames."""
        self.path.mkdir(parents=True, exist_ok=True)
        if not self.data.exists():
            found = {e for e in self.path.iterdir() if not e.name.startswith(SCRATCH_PREFIX)}
            half_claimed = found == {self.recipe} and self.recipe.read_bytes() == _encoded(recipe)
            if found and not half_claimed:
                raise self._refusal("is neither empty nor a training run")
        elif (stored := _essence(read_recipe(self.recipe))) != (given := _essence(recipe)):
            changes = ", ".join(_differences(asdict(stored), asdict(given)))
            raise self._refusal(f"holds a run of another recipe, in which {changes}")
        elif self.data.read_text() != fingerprint:
            raise self._refusal("holds a run on other data")

    def _refusal(self, problem: str) -> AcanetError:
        return AcanetError(f"{self.path} {problem}; choose a new folder")

    def claim(self, recipe: Recipe, fingerprint: str) -> None:
        ranks.wait_for_all()
        if ranks.rank() == 0 and not self.data.exists():
            write_bytes(self.recipe, _encoded(recipe))
            write_bytes(self.data, fingerprint.encode())

    def save(self, trainer: Trainer) -> None:
        try:
            with atomic_path(self.checkpoint) as partial:
                save_file(trainer.state(), partial, CHECKPOINT_METADATA)
        except SafetensorError as error:
            cause = str(error).partition(" at path ")[0]
            raise AcanetError(
                f"cannot write {self.checkpoint} ({cause}); "
                "the same command resumes from the last checkpoint"
            ) from error

    def resume(self, trainer: Trainer) -> None:
        if self.checkpoint.exists():
            try:
                trainer.load_state(load_file(self.checkpoint))
            except (SafetensorError, KeyError, RuntimeError) as error:
                cause = str(error).splitlines()[0]
                raise AcanetError(f"cannot resume from {self.checkpoint}: {cause}") from error
        if self.history.exists() and ranks.rank() == 0:  # Steps past the checkpoint come again.
            kept = self.history.read_bytes().splitlines(keepends=True)[: trainer.step]
            write_bytes(self.history, b"".join(kept))

    @contextmanager
    def recording(self, from_step: int) -> Iterator[None]:
        """Within this, TensorBoard gets what is recorded, if it is installed."""
        if ranks.rank() > 0 or not find_spec("tensorboard"):
            yield
            return
        from torch.utils.tensorboard import SummaryWriter

        # On a full disk its thread prints a traceback, and then raises the same error in ours.
        usual = threading.excepthook
        threading.excepthook = lambda e: None if issubclass(e.exc_type, OSError) else usual(e)
        try:
            self._board = SummaryWriter(str(self.path / "board"), purge_step=from_step + 1)
            with closing(self._board):
                yield
        finally:
            self._board, threading.excepthook = None, usual

    def record(self, step: int, groups: Mapping[str, Mapping[str, float]]) -> None:
        with self.history.open("a") as file:
            print(json.dumps({"step": step, **groups}), file=file)
        if self._board:
            for group, figures in groups.items():
                for name, value in figures.items():
                    self._board.add_scalar(f"{group}/{name}", value, step)

    def show(self, step: int, draw: Callable[[], NDArray[np.uint8]]) -> None:
        if self._board:
            self._board.add_image("image, estimate and truth", draw(), step, dataformats="HWC")


def history_key(held_out: str, metric: str) -> str:
    return f"{held_out}/{metric}" if held_out else metric


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(content)


def _encoded(recipe: Recipe) -> bytes:
    return msgspec.yaml.encode(asdict(recipe))


def _differences(stored: Any, given: Any, name: str = "") -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(given, dict):
        for key in stored | given:
            yield from _differences(stored.get(key), given.get(key), f"{name}.{key}".lstrip("."))
    elif stored != given:
        yield f"{name} is {stored!r} (not {given!r})"


def _essence(recipe: Recipe) -> Recipe:
    """Without what cannot change the weights. An upgrade changes the gain of `default`."""
    model, data = replace(recipe.model, sigma_gain=1.0), replace(recipe.data, workers=0)
    return replace(recipe, model=model, data=data)
