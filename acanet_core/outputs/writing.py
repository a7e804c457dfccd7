"""One result as files."""

from pathlib import Path
from typing import Any

import cv2
from numpy.typing import NDArray

from acanet_core.files import atomic_path
from acanet_core.io.output_folder import CLOUD, DEPTH, PREVIEW, OutputFolder
from acanet_core.io.ply import write_ply
from acanet_core.outputs.cloud import cloud
from acanet_core.outputs.depth_images import millimetres
from acanet_core.outputs.preview import preview_image
from acanet_core.result import DepthResult
from acanet_core.settings import Output


def write_png(path: Path, image: NDArray[Any]) -> None:
    # For depth, zlib's own strategy is both faster and smaller than OpenCV's run lengths.
    strategy = [cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_DEFAULT]
    with atomic_path(path) as partial:
        partial.write_bytes(cv2.imencode(".png", image, strategy)[1].data)


def write_preview(path: Path, result: DepthResult) -> None:
    with atomic_path(path) as partial:
        preview_image(result).save(partial, "PNG", compress_level=1)


def write_result(
    folder: OutputFolder, name: str, result: DepthResult, output: Output, with_cloud: bool
) -> None:
    write_png(folder.file(name, DEPTH), millimetres(result, output.dense))
    write_preview(folder.file(name, PREVIEW), result)
    if with_cloud and result.occupied.any():
        write_ply(folder.file(name, CLOUD), cloud(result, output.cloud_stride))
