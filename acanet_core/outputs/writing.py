"""One result as files."""

from pathlib import Path
from typing import Any

import cv2
from numpy.typing import NDArray

from acanet_core.files import atomic_path
from acanet_core.outputs.cloud import cloud
from acanet_core.outputs.depth_images import millimetres
from acanet_core.outputs.folder import CLOUD, DEPTH, PREVIEW, OutputFolder
from acanet_core.outputs.ply import write_ply
from acanet_core.outputs.preview import preview_bgr
from acanet_core.result import DepthResult
from acanet_core.settings import Output


def write_png(path: Path, image: NDArray[Any]) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(cv2.imencode(".png", image)[1].data)


def write_result(
    folder: OutputFolder, name: str, result: DepthResult, output: Output, with_cloud: bool
) -> None:
    write_png(folder.file(name, DEPTH), millimetres(result, output.dense))
    write_png(folder.file(name, PREVIEW), preview_bgr(result))
    if with_cloud and result.occupied.any():
        write_ply(folder.file(name, CLOUD), cloud(result, output.cloud_stride))
