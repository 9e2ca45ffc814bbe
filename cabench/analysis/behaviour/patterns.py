"""Measures of space-time patterns. They need histories alone, so a record has them too.

Histories are uint8 arrays shaped (n, time, *lattice). No measure assumes a boundary or a radius.
"""

import math
import zlib

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from cabench.automata.cells import Cells

MAX_LAG = 32
COMPARED_ROWS = 8


def measure_patterns(histories: Cells, states: int) -> dict[str, float]:
    """Measure the later half of the histories, by when most transients are over."""
    late = histories[:, histories.shape[1] // 2 :]
    mismatch = mismatch_by_lag(histories)
    return {
        "block_entropy": float(np.mean([block_entropy(history, states) for history in late])),
        "compression_ratio": float(np.mean([compression_ratio(one, states) for one in late])),
        "mismatch_1": float(mismatch[:, 0].mean()),
        "mismatch_2": float(mismatch[:, :2].min(axis=1).mean()),
        "mismatch_any": float(mismatch.min(axis=1).mean()),
    }


def block_entropy(cells: Cells, states: int) -> float:
    """Shannon entropy of the blocks along the last axis: 0 if uniform, 1 if fair random."""
    length = _cells_per_code(states, 64)
    starts = cells.shape[-1] - length + 1
    codes = np.zeros((*cells.shape[:-1], starts), np.uint8)
    for start in range(length):
        codes += cells[..., start : start + starts] * np.uint8(states**start)
    counts = np.bincount(codes.ravel())
    shares = counts[counts > 0] / codes.size
    return float((shares * np.log(1 / shares)).sum() / (length * math.log(states)))


def compression_ratio(cells: Cells, states: int) -> float:
    """Deflated size over raw information: near 0 if regular, near 1 if fair random."""
    # Deflate matches whole bytes, and compresses poorly when each holds only one cell.
    per_byte = _cells_per_code(states, 256)
    packed = np.zeros((*cells.shape[:-1], math.ceil(cells.shape[-1] / per_byte)), np.uint8)
    for place in range(per_byte):
        digits = cells[..., place::per_byte]
        packed[..., : digits.shape[-1]] += digits * np.uint8(states**place)
    return 8 * len(zlib.compress(packed.tobytes())) / (cells.size * math.log2(states))


def mismatch_by_lag(histories: Cells) -> NDArray[np.float64]:
    """The share of cells in the last rows that differ from `lag` steps before, at the best shift.

    Shaped (n, lags), lag 1 first. It is 0 where the pattern repeats, in place or moving by up to a
    quarter of the lattice. Only cells that overlap after the shift are compared.
    """
    n, length, *shape = histories.shape
    lags, rows = min(MAX_LAG, length // 4), min(COMPARED_ROWS, length // 4)
    recent = histories[:, -(lags + rows) :]
    axes = tuple(range(2, histories.ndim))
    # The padding keeps the FFT's correlation from wrapping around.
    padded = [fft.next_fast_len(side + side // 4, real=True) for side in shape]

    def cross_spectrum(state: int) -> NDArray[np.complex64]:
        spectra = fft.rfftn((recent == state).astype(np.float32), padded, axes)
        last = spectra[:, lags:].conj()
        earlier = (spectra[:, lags - lag : -lag] for lag in range(1, lags + 1))
        return np.stack([(last * block).sum(axis=1) for block in earlier], axis=1)

    agreeing = fft.irfftn(sum(map(cross_spectrum, np.unique(recent))), padded, axes)
    shifts = np.ix_(*(np.arange(-(side // 4), side // 4 + 1) for side in shape))
    compared = rows * math.prod(side - abs(by) for side, by in zip(shape, shifts, strict=True))
    agreement = np.rint(agreeing[(..., *shifts)]).astype(np.float64) / compared
    return np.asarray(1 - agreement.reshape(n, lags, -1).max(axis=2))


def _cells_per_code(states: int, codes: int) -> int:
    """The most cells whose joint states number at most `codes`, and at least one."""
    return max((cells for cells in range(1, 9) if states**cells <= codes), default=1)
