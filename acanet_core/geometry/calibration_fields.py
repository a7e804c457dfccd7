"""One camera's entries in a calibration file, under the names that each tool gives them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from acanet_core.errors import AcanetError
from acanet_core.geometry.calibration import Calibration
from acanet_core.geometry.distortion import (
    DISTORTION_MODELS,
    FISHEYE,
    PLUMB_BOB,
    RATIONAL,
    bare,
    ros_model,
)

# Names are compared without case or punctuation.
WIDTH = ("image_width", "width", "cols")
HEIGHT = ("image_height", "height", "rows")
SIZE = ("resolution", "image_size")
MATRIX = ("camera_matrix", "K", "intrinsic_matrix", "intrinsics", "intrinsic", "mtx")
DISTORTION = (
    "distortion_coefficients",
    "distortion_coeffs",
    "dist_coeffs",
    "dist_coeff",
    "dist_coefs",
    "distortion",
    "dist",
    "D",
)
CAMERA_MODEL = ("camera_model", "model_type", "type", "model")
PINHOLE_TERMS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")  # In OpenCV's order
FISHEYE_TERMS = ("k1", "k2", "k3", "k4")
MAX_TERMS = DISTORTION_MODELS[RATIONAL]
PINHOLES = ("pinhole", "perspective", "rectified")
OTHER_PROJECTIONS = ("omni", "mei", "ucm", "eucm", "ds", "doublesphere", "equirectangular")


class Fields:
    def __init__(self, entries: Mapping[str, Any]) -> None:
        self._entries = {bare(name): (name, value) for name, value in entries.items()}

    def has(self, *names: str) -> bool:
        return self._entry(names) is not None

    @property
    def is_camera(self) -> bool:
        return self.has(*MATRIX, "fx")

    def calibration(self) -> Calibration:
        width, height = self._size()
        model, coefficients = self._distortion()
        roi = Fields(self._value("roi") if isinstance(self._value("roi"), dict) else {})
        if self.has("roi") and not roi.has("width"):
            raise AcanetError("roi needs x_offset, y_offset, width and height")
        return Calibration(
            width,
            height,
            self._matrix(),
            coefficients,
            self._numbers("projection_matrix", "projection", "P", counts=(12,)) or (0.0,) * 12,
            model,
            (self._whole("binning_x", "binning") or 1, self._whole("binning_y", "binning") or 1),
            (
                roi._whole("x_offset", "x"),
                roi._whole("y_offset", "y"),
                roi._whole("width"),
                roi._whole("height"),
            ),
        )

    def _size(self) -> tuple[int, int]:
        """(0, 0) if none is stated, as in many files that OpenCV programs write."""
        if self.has(*SIZE) and not self.has(*WIDTH):
            size = Fields(dict(zip("wh", self._numbers(*SIZE, counts=(2,)), strict=True)))
            width, height = size._whole("w"), size._whole("h")
        else:
            width, height = self._whole(*WIDTH), self._whole(*HEIGHT)
        if bool(width) != bool(height):
            raise AcanetError("it needs both image_width and image_height")
        return width, height

    def _matrix(self) -> tuple[float, ...]:
        self._projection_model()  # Other projections have other counts, and are named first.
        values = self._numbers(*MATRIX, counts=(4, 9))
        for name in () if values else ("fx", "fy", "cx", "cy"):
            if not self.has(name):
                raise AcanetError(f"it has neither camera_matrix nor {name}")
            values += self._numbers(name, counts=(1,))
        if len(values) == 9:
            return values
        fx, fy, cx, cy = values
        return fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0

    def _projection_model(self) -> str:
        """The distortion model that the camera's own model implies, if it implies one."""
        if self._text("fisheye_model", "fisheye").lower() in ("1", "true"):
            return FISHEYE
        name = self._text(*CAMERA_MODEL)
        if model := ros_model(name):
            return model
        # Beside a distortion model, an unknown name is taken for the product's, such as C920.
        unknown = name and bare(name) not in PINHOLES and not self._text("distortion_model")
        if unknown or bare(name) in OTHER_PROJECTIONS:
            raise AcanetError(f"camera model {name!r} is neither a pinhole nor {FISHEYE}")
        return ""

    def _distortion(self) -> tuple[str, tuple[float, ...]]:
        implied, stated = self._projection_model(), self._text("distortion_model")
        model = ros_model(stated) or stated or implied
        coefficients = self._coefficients(model)
        if implied == FISHEYE and model != FISHEYE:
            raise AcanetError(f"its camera model is a fisheye, but its distortion model {stated}")
        if not model and len(coefficients) == 4 and any(coefficients):
            raise AcanetError(
                "4 distortion coefficients may be a fisheye's or a pinhole's; in a YAML file, "
                f"add distortion_model: {FISHEYE} or {PLUMB_BOB}"
            )
        return model or (RATIONAL if len(coefficients) > 5 else PLUMB_BOB), coefficients

    def _coefficients(self, model: str) -> tuple[float, ...]:
        if self.has(*DISTORTION):
            name, words = self._words(DISTORTION, MAX_TERMS)
            # In a list, -0,28 is the two whole numbers -0 and 28.
            if any(re.fullmatch("0*[1-9][0-9]*", word) for word in words[1:]):
                raise AcanetError(
                    f"{name} has whole numbers, as decimal commas give; write decimal points"
                )
            return self._numbers(*DISTORTION, counts=range(MAX_TERMS + 1))
        if self.has(*PINHOLE_TERMS):
            terms = FISHEYE_TERMS if model == FISHEYE else PINHOLE_TERMS
            values = tuple(sum(self._numbers(name, counts=(1,)), 0.0) for name in terms)
            return values if any(values[5:]) else values[:5]
        for key, (name, _) in self._entries.items():
            if re.search("dist(?!ance|ortionmodel)|coef", key):
                raise AcanetError(f"{name} is not read; name it distortion_coefficients")
        return ()

    def _entry(self, names: tuple[str, ...]) -> tuple[str, Any] | None:
        entries = (self._entries.get(bare(name)) for name in names)
        return next((each for each in entries if each and each[1] not in ("", "null", "~")), None)

    def _value(self, *names: str) -> Any:
        return (self._entry(names) or ("", ""))[1]

    def _text(self, *names: str) -> str:
        value = self._value(*names)
        return value.strip() if isinstance(value, str) else ""

    def _whole(self, *names: str) -> int:
        value = sum(self._numbers(*names, counts=(1,)), 0.0)
        if not (value >= 0 and value.is_integer()):
            raise AcanetError(f"{names[0]} must be a whole number, not {value:g}")
        return int(value)

    def _numbers(self, *names: str, counts: Sequence[int]) -> tuple[float, ...]:
        """Empty if there is no such entry."""
        name, words = self._words(names, max(counts))
        if name and len(words) not in counts:
            needed = f"up to {max(counts)}" if len(counts) > 2 else " or ".join(map(str, counts))
            raise AcanetError(
                f"{name} has {len(words)} values, not {needed}; a decimal comma counts as two"
            )
        try:
            return tuple(map(float, words))
        except ValueError as error:
            raise AcanetError(f"{name} must hold numbers with decimal points: {error}") from None

    def _words(self, names: tuple[str, ...], most: int) -> tuple[str, list[str]]:
        """The name and items of a number, a list, a list of rows, or a matrix with `data`."""
        name, value = self._entry(names) or ("", [])
        if isinstance(value, dict):
            value = value.get("data", value)
        items = value if isinstance(value, list) else [value]
        # Only so much is expanded, so that YAML's aliases cannot multiply a small file.
        if len(items) <= most and all(isinstance(item, list) for item in items):
            items = [item for row in items for item in row]
        if any(isinstance(item, list | dict) for item in items):
            raise AcanetError(f"{name} must be a list of numbers, or have one as its data")
        kept = items[: 4 * most]
        return name, [word for item in kept for word in str(item).split(maxsplit=4 * most)]
