"""Text files with one record a line, and the files that they name."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from acanet_core.errors import AcanetError

T = TypeVar("T")

# Where a list's paths start: beside it, above it (DenseDepth), or in one of BTS's two folders
ROOTS = (".", "..", "sync", "official_splits/test")


def read_rows(
    path: Path, columns: str | Sequence[str], parse: Callable[..., T], separator: str | None = None
) -> list[T]:
    """`parse` the words of each line, which must be as many as `columns` names, or one of them."""
    layouts = [columns] if isinstance(columns, str) else columns
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise AcanetError(f"cannot read {path}: {error}") from error
    rows = []
    for number, line in enumerate(lines, 1):
        if not (content := line.partition("#")[0].strip()):
            continue
        words = [word.strip(' "') for word in content.split(separator)]
        try:
            if all(len(words) != len(each.split(separator)) for each in layouts):
                raise ValueError(f"expected {' or '.join(map(repr, layouts))}, found {line!r}")
            rows.append(parse(*words))
        except ValueError as error:
            raise AcanetError(f"{path}:{number}: {error}") from None
    if not rows:
        raise AcanetError(f"{path} lists nothing")
    return rows


def locate(name: str, list_path: Path) -> Path:
    # BTS's lists start their relative paths with a slash.
    name, folder = name.replace("\\", "/"), list_path.parent
    for path in *(folder / root / name.lstrip("/") for root in ROOTS), folder / name:
        if path.is_file():
            return path
    raise AcanetError(f"{folder / name.lstrip('/')} does not exist")
