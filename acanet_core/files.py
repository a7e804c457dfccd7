"""Writing that leaves the old file or the new one, never a part of either."""

import itertools
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary name to write to, which then replaces `path`."""
    partial = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def numbered(stem: str) -> Iterator[str]:
    """`stem`, `stem_2`, `stem_3` and so on."""
    return itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))


def unused_path(path: Path) -> Path:
    return next(each for each in map(path.with_stem, numbered(path.stem)) if not each.exists())
