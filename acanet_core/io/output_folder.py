"""A folder of results, in which no two inputs share a name."""

from collections.abc import Iterable
from pathlib import Path

from acanet_core.errors import AcanetError
from acanet_core.files import numbered

DEPTH, PREVIEW, CLOUD = ENDINGS = "_depth.png", "_preview.png", ".ply"


class OutputFolder:
    def __init__(self, path: Path, inputs: Iterable[Path] = ()) -> None:
        if path.is_file():
            raise AcanetError(f"{path} is a file, not a folder to write to")
        path.mkdir(parents=True, exist_ok=True)
        self.path = path
        self._taken: set[str] = set()
        # Beside the inputs, `x_depth.png` may be a sensor's depth and not an earlier result.
        if any(path.samefile(each if each.is_dir() else each.parent) for each in inputs):
            self._taken = {file.name.casefold() for file in path.iterdir()}

    def reserve(self, stem: str) -> str:
        """`stem`, or `stem_2` and so on if that is taken, even on a disk that ignores case."""
        for name in numbered(stem):
            files = {f"{name}{ending}".casefold() for ending in ENDINGS}
            if files.isdisjoint(self._taken):
                break
        self._taken |= files
        return name

    def file(self, name: str, ending: str) -> Path:
        return self.path / f"{name}{ending}"
