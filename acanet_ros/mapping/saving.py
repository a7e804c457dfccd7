"""The file that a map is kept in."""

import os
import tempfile
from pathlib import Path

from acanet_core.errors import AcanetError
from acanet_core.files import unused_path
from acanet_core.mapping.volume import Volume


class SaveError(AcanetError):
    """The map has surfaces, but they could not be written."""


def writable_mesh_path(text: str) -> Path:
    """Proved by writing, so that a bad path fails before the robot has driven anywhere."""
    path = Path(text).expanduser().absolute()
    try:
        if path.suffix.lower() != ".ply" or not path.parent.is_dir():
            raise AcanetError(f"mesh_path must be a .ply file in a folder that exists: {path}")
        trial = unused_path(path)
        with trial.open("xb", buffering=0) as file:
            trial.unlink()
            file.write(b"ply\n")
    except OSError as error:
        raise AcanetError(f"cannot write mesh_path {path}: {error.strerror}") from error
    return path


class MapFile:
    """Each map has a file of its own, which later saves of the same map replace."""

    def __init__(self, volume: Volume, wanted_path: Path) -> None:
        self.path: Path | None = None
        self.saved_frames = 0
        self._volume, self._wanted_path = volume, wanted_path

    @property
    def up_to_date(self) -> bool:
        return bool(self.path and self.path.exists() and self.saved_frames == self._volume.frames)

    def save(self) -> Path:
        """Raises `SaveError`, or `AcanetError` for an empty map. The last save survives both."""
        try:
            return self._write(self.path or unused_path(self._wanted_path))
        except OSError as error:
            path = self.path or self._wanted_path
            raise SaveError(f"cannot write {path}: {error.strerror}") from error

    def save_for_the_last_time(self) -> Path:
        """As `save`, but what cannot be written is rescued to the temporary folder."""
        try:
            return self.save()
        except SaveError as error:
            kept = f"{self.path} holds its first {self.saved_frames} frames" if self.path else ""
            try:
                rescue = Path(tempfile.gettempdir(), f"acanet_map_{os.getpid()}.ply")
                kept = f"the map is in {self._write(unused_path(rescue))} instead"
            except OSError:
                kept = kept or "the map is lost"
            raise SaveError(f"{error}; {kept}") from error

    def _write(self, path: Path) -> Path:
        self._volume.save(path)
        self.path, self.saved_frames = path, self._volume.frames
        return path
