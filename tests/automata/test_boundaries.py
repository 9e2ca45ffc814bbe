import numpy as np
import pytest

from cabench.automata.boundaries import OUTSIDE, fold


@pytest.mark.parametrize("size", [1, 2, 5])
@pytest.mark.parametrize(
    ("boundary", "padding"),
    [
        ("periodic", {"mode": "wrap"}),
        ("reflective", {"mode": "symmetric"}),
        ("fixed", {"constant_values": OUTSIDE}),
    ],
)
def test_places_fold_as_numpy_pads_however_far_out(size, boundary, padding):
    expected = np.pad(np.arange(size), 12, **padding)
    assert fold(range(-12, size + 12), size, boundary).tolist() == expected.tolist()
