"""ROS's distortion models, under the names that other tools give them."""

import re
from collections.abc import Sequence

from acanet_core.errors import UncalibratedError

PLUMB_BOB, RATIONAL, FISHEYE = "plumb_bob", "rational_polynomial", "equidistant"
DISTORTION_MODELS = {PLUMB_BOB: 8, RATIONAL: 14, FISHEYE: 4}  # The most coefficients of each
_ALIASES = {
    # RealSense's own ROS driver publishes all three of its Brown-Conrady models as plumb_bob.
    PLUMB_BOB: "plumbbob radtan radialtangential pinholeradtan opencv "
    "brownconrady modifiedbrownconrady inversebrownconrady",
    RATIONAL: "rationalpolynomial rational radtan8 fullopencv",
    FISHEYE: "equidistant equi pinholeequi fisheye opencvfisheye "
    "kannalabrandt kannalabrandt4 kannalabrandt8 kb4",
}
_MODELS = {alias: model for model, aliases in _ALIASES.items() for alias in aliases.split()}


def bare(name: str) -> str:
    """A name without case or punctuation, so that `Brown Conrady` is `brown_conrady`."""
    return re.sub(r"[\W_]", "", name.lower())


def ros_model(name: str) -> str | None:
    return _MODELS.get(bare(name))


def canonical(name: str, coefficients: Sequence[float]) -> tuple[str, tuple[float, ...]]:
    """ROS's name of the model, and coefficients that are empty where nothing is distorted."""
    model, kept = ros_model(name), tuple(map(float, coefficients))
    # A fisheye with zero coefficients is still a fisheye; any other such lens is a pinhole.
    if not (kept if model == FISHEYE else any(kept)):
        return PLUMB_BOB, ()
    if model is None:
        raise UncalibratedError(
            f"distortion model {name!r} is not one of {', '.join(DISTORTION_MODELS)}"
        )
    if any(kept[DISTORTION_MODELS[model] :]):
        raise UncalibratedError(f"{model} does not take {len(kept)} coefficients")
    return model, kept


def turned_coefficients(model: str, coefficients: tuple[float, ...]) -> tuple[float, ...]:
    """Those of the image turned a quarter clockwise, which takes (x, y) to (-y, x)."""
    if model == FISHEYE:
        return coefficients
    if any(coefficients[12:]):
        raise UncalibratedError("the calibration of a tilted sensor cannot be turned")
    turned = [*coefficients, *[0.0] * 12]
    for x, y in (3, 2), (8, 10), (9, 11):  # The tangential and thin prism terms are vectors.
        turned[x], turned[y] = -turned[y], turned[x]
    return tuple(turned[: len(coefficients)])
