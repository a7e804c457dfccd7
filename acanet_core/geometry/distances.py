"""Distances between two sets of points, by one matrix product."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def distances(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """(len(first), len(second)), between rows."""
    own, other = (np.einsum("ij,ij->i", each, each) for each in (first, second))
    squared = (
        np.column_stack([-2 * first, own, np.ones_like(own)])
        @ np.column_stack([second, np.ones_like(other), other]).T
    )
    return np.asarray(np.sqrt(np.abs(squared, out=squared), out=squared))


def likeness(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """The exponential kernel: 1 for the same point, and 1/e for points a unit apart."""
    distance = distances(first, second)
    return np.asarray(np.exp(np.negative(distance, out=distance), out=distance))
