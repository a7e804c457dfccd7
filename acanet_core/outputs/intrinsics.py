"""A camera as the file that ROS's camera_calibration_parsers reads."""

from typing import Any

import numpy as np
import yaml
from numpy.typing import ArrayLike

from acanet_core.geometry.camera import Camera


def calibration_text(camera: Camera) -> str:
    def matrix(given: ArrayLike) -> dict[str, Any]:
        values = np.atleast_2d(given)
        return {"rows": len(values), "cols": values.shape[1], "data": values.ravel().tolist()}

    return yaml.safe_dump(
        {
            "image_width": int(camera.width),
            "image_height": int(camera.height),
            "camera_name": "camera",
            "camera_matrix": matrix(camera.matrix),
            "distortion_model": camera.distortion_model,
            "distortion_coefficients": matrix(camera.distortion or [0.0] * 5),
            "rectification_matrix": matrix(np.eye(3)),
            "projection_matrix": matrix(camera.projection),
        },
        default_flow_style=None,
    )
