"""One result as files."""

from pathlib import Path
from typing import Any

import cv2
from numpy.typing import NDArray

from acanet_core.files import atomic_path
from acanet_core.io.output_folder import CLOUD, DEPTH, INTRINSICS, PREVIEW, RECTIFIED, OutputFolder
from acanet_core.io.ply import write_ply
from acanet_core.outputs.cloud import cloud
from acanet_core.outputs.depth_images import millimetres
from acanet_core.outputs.intrinsics import calibration_text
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
    if result.plan.source.distortion:  # The depth lies on neither the input nor its calibration.
        write_png(folder.file(name, RECTIFIED), cv2.cvtColor(result.rgb, cv2.COLOR_RGB2BGR))
        with atomic_path(folder.file(name, INTRINSICS)) as partial:
            partial.write_text(calibration_text(result.camera), "utf-8")
    if with_cloud and result.occupied.any():
        write_ply(folder.file(name, CLOUD), cloud(result, output.cloud_stride))
