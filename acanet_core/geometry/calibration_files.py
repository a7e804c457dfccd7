"""Calibration files."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import yaml

from acanet_core.errors import AcanetError
from acanet_core.geometry.calibration import Calibration
from acanet_core.limits import MAX_CALIBRATION_BYTES


@dataclass(frozen=True)
class _Matrix:
    data: tuple[float, ...]


@dataclass(frozen=True)
class _File:
    image_width: int
    image_height: int
    camera_matrix: _Matrix
    distortion_coefficients: _Matrix = _Matrix(())
    projection_matrix: _Matrix = _Matrix((0.0,) * 12)
    distortion_model: str | None = None


def read_calibration(path: str | Path) -> Calibration:
    # Drivers take the same file as a `camera_info_url`, so people paste it in that form.
    path = Path(str(path).removeprefix("file://")).expanduser()
    try:
        if path.stat().st_size > MAX_CALIBRATION_BYTES:
            raise AcanetError(f"{path} is too large to be a calibration file")
        file = msgspec.convert(yaml.safe_load(path.read_bytes()), _File, strict=False)
    except OSError as error:
        raise AcanetError(f"cannot read the calibration {path}: {error.strerror}") from error
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        cause = " ".join(str(error).split())
        raise AcanetError(f"{path} is not a ROS calibration file: {cause}") from error
    k, p = file.camera_matrix.data, file.projection_matrix.data
    if (len(k), len(p)) != (9, 12):
        raise AcanetError(
            f"{path}: camera_matrix and projection_matrix need 9 and 12 values, "
            f"not {len(k)} and {len(p)}"
        )
    model = (file.distortion_model or "plumb_bob").strip().lower()
    return Calibration(
        file.image_width, file.image_height, k, file.distortion_coefficients.data, p, model
    )
