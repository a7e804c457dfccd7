"""Other light, and worse sensors."""

import cv2
import numpy as np
from numpy.typing import NDArray

from .recipe import Augmentation

MAX_SMEAR_PX = 2.5  # To each side, in pixels of the network's view
MAX_NOISE = 0.03


def photograph(
    rgb: NDArray[np.uint8], settings: Augmentation, rng: np.random.Generator
) -> NDArray[np.uint8]:
    gain, gamma, saturation = np.exp(settings.colour * rng.uniform(-1, 1, 3))
    if rng.random() < settings.grey_share:
        saturation, balance = 0.0, np.ones(3)
    else:
        balance = np.exp(settings.colour / 3 * rng.uniform(-1, 1, 3))
    light = ((np.arange(256) / 255) ** gamma).astype(np.float32)[rgb]
    if rng.random() < settings.blur_share:
        light = cv2.filter2D(light, -1, _smear(rng))
    if rng.random() < settings.noise_share:
        light += rng.uniform(0, MAX_NOISE) * rng.standard_normal(light.shape, np.float32)
    mixing = saturation * np.eye(3) + (1 - saturation) * np.array([0.299, 0.587, 0.114])
    light = cv2.transform(light, gain * balance[:, None] * mixing)
    return np.asarray(light.clip(0, 1) * 255 + 0.5, np.uint8)


def _smear(rng: np.random.Generator) -> NDArray[np.float32]:
    """A blur that is longer one way: motion, or with a short one, soft focus."""
    angle, length_px = rng.uniform(0, np.pi), rng.uniform(0.5, MAX_SMEAR_PX)
    y, x = np.mgrid[-4:5, -4:5]
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    kernel = np.exp(-np.square(along / length_px) - np.square(across / rng.uniform(0.4, 1)))
    return np.asarray(kernel / kernel.sum(), np.float32)
