"""Which cell of a lattice stands for a place past its edge."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

OUTSIDE = -1
"""The index of a place that no cell stands for, such as one past a fixed edge."""


def fold(places: ArrayLike, size: ArrayLike, boundary: str | None) -> NDArray[np.intp]:
    """The index of the cell at each of `places`, however far out, on an axis of `size` cells."""
    places, size = np.asarray(places, np.intp), np.asarray(size, np.intp)
    if boundary == "periodic":
        return np.asarray(places % size)
    if boundary == "reflective":
        return np.asarray(np.minimum(places % (2 * size), (-1 - places) % (2 * size)))
    return np.where((places >= 0) & (places < size), places, OUTSIDE)
