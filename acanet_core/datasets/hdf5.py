"""NYU in HDF5: the official labelled .mat, and FastDepth's file for each frame."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from acanet_core.datasets.frames import NYU_FOCAL_PX, StoredFrame
from acanet_core.errors import AcanetError
from acanet_core.optional import require

LABELLED = "nyu_depth_v2_labeled.mat"
SPLITS = "splits.mat"
FIX = "install h5py"


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with require("h5py", f"reading {path.name}", FIX).File(path, "r") as file:
            yield file
    except (OSError, KeyError, IndexError) as error:
        raise AcanetError(f"cannot read {path}: {error}") from error


def _labelled(path: Path, index: int) -> tuple[NDArray[Any], NDArray[Any]]:
    with _opened(path) as file:  # MATLAB's axes come in reverse.
        return file["images"][index].T, file["depths"][index].T


def _single(path: Path) -> tuple[NDArray[Any], NDArray[Any]]:
    with _opened(path) as file:
        return file["rgb"][:].transpose(1, 2, 0), file["depth"][:]


def read_labelled(path: Path, split: str) -> list[StoredFrame]:
    import scipy.io as matlab

    splits = path.with_name(SPLITS)
    try:
        numbers = matlab.loadmat(str(splits))[f"{split}Ndxs"].ravel().tolist()
    except (OSError, KeyError, ValueError, matlab.matlab.MatReadError) as error:
        raise AcanetError(f"{path.name} needs the official {SPLITS} beside it: {error}") from error
    return [
        StoredFrame(
            f"{path}, frame {number}",
            partial(_labelled, path, int(number) - 1),
            NYU_FOCAL_PX,
            image=path / f"{int(number):05d}.png",
        )
        for number in numbers
    ]


def read_h5_folder(folder: Path) -> list[StoredFrame]:
    paths = sorted(folder.rglob("[!.]*.h5"))
    return [
        StoredFrame(str(path), partial(_single, path), NYU_FOCAL_PX, image=path) for path in paths
    ]
