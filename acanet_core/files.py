"""Writing that leaves the old file or the new one, never a part of either."""

import itertools
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

SCRATCH_PREFIX = ".acanet-partial-"
LOCK = "lock"
SWEEP_SHARE = 0.02  # Of the time: a folder of 100,000 results is not listed for every write.

_next_sweep_s: dict[Path, float] = {}


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary name to write to, which then replaces `path`.

    What a killed writer leaves behind is removed by the next write to the same folder.
    """
    try:
        _sweep(path.parent)
        with _scratch_folder(path.parent) as scratch:
            partial = scratch / f"partial{path.suffix}"
            yield partial
            os.replace(partial, path)
    except OSError as error:
        if error.errno and SCRATCH_PREFIX in str(error.filename or SCRATCH_PREFIX):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """A folder and not a file, because some libraries write temporary files of their own."""
    folder = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=parent))
    try:
        with (folder / "new").open("wb") as file:
            if _lock(file):  # Named only once it is held, so that no sweep takes a live folder.
                os.rename(file.name, folder / LOCK)
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _sweep(parent: Path) -> None:
    """Remove the scratch folders whose writers are dead, which is when their locks are free."""
    started_s = time.monotonic()
    if started_s < _next_sweep_s.get(parent, 0):
        return
    for folder in parent.glob(f"{SCRATCH_PREFIX}*"):
        with suppress(OSError):
            with (folder / LOCK).open("r+b") as file:
                abandoned = _lock(file)
            if abandoned:
                shutil.rmtree(folder)
    _next_sweep_s[parent] = started_s + (time.monotonic() - started_s) / SWEEP_SHARE


def _lock(file: IO[bytes]) -> bool:
    """Hold `file` until it is closed. False if another holds it, or the system has no locks."""
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False


def numbered(stem: str) -> Iterator[str]:
    """`stem`, `stem_2`, `stem_3` and so on."""
    return itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))


def unused_path(path: Path) -> Path:
    return next(each for each in map(path.with_stem, numbered(path.stem)) if not each.exists())
