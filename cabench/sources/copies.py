"""Finding the histories of a record that are copies, or near copies, of each other.

A history is a copy if it runs alongside another from its first row on: from any row of the other,
shifted in space, and with some cells misread. Comparing every pair would take too long, so short
fingerprints of each opening propose the pairs, and a sample of their cells decides.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cabench.automata.cells import Cells

Indices = NDArray[np.intp]

_SAMPLED_CELLS = 256
# With 5% of the cells misread in each copy, at least one fingerprint survives 19 times in 20.
_FINGERPRINTS, _FINGERPRINT_CELLS = 32, 24
_MOST_SHIFTED_OPENINGS = 2**16
_PAIRS_FOR_A_HISTORY = 4
_MISALIGNMENTS = 32
_PAIRS_AT_ONCE = 2**8
_ROWS_AT_ONCE = 2**15
# A table of this many low bits rules out most rows before they are searched for.
_SIEVE = 2**20
_NO_MATCH = -1


def lineages(histories: Sequence[Cells]) -> Indices:
    """Each history's lineage: a number from 0 that it shares with its copies, and with theirs."""
    count = len(histories)
    if count == 1:
        return np.zeros(1, np.intp)
    rows = _Rows(histories)
    links = [np.empty((2, 0), np.intp)]
    pairs = rows.proposed()
    for first in range(0, len(pairs), _PAIRS_AT_ONCE):
        history, _, row = rows.confirmed(pairs[first : first + _PAIRS_AT_ONCE]).T
        links.append(np.stack([history, rows.owner(row)]))
    return linked(np.hstack(links), count)


def linked(pairs: Indices, count: int) -> Indices:
    """A number for each of `count` things, shared by all that `pairs`, shaped (2, n), connect."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


class _Rows:
    """All rows of a record. A pair is (history, shift, row): that opening, shifted, at that row."""

    def __init__(self, histories: Sequence[Cells]) -> None:
        self.shape = histories[0].shape[1:]
        self.size = math.prod(self.shape)
        self.cells = np.concatenate(histories).reshape(-1, self.size)
        self.lengths = np.array([len(history) for history in histories])
        self.ends = self.lengths.cumsum()
        self.firsts = self.ends - self.lengths
        self.shifts = self.size if len(histories) * self.size <= _MOST_SHIFTED_OPENINGS else 1
        self.rng = np.random.default_rng(0)

    def proposed(self) -> Indices:
        """Pairs whose openings have the same states at a few random places."""
        depth = min(self.lengths.min(), math.ceil(_SAMPLED_CELLS / self.size))
        history, shift = np.indices((len(self.lengths), self.shifts)).reshape(2, -1)
        columns = np.ascontiguousarray(self.cells.T)
        found = []
        for _ in range(_FINGERPRINTS):
            times, places = self.rng.integers([depth, self.size], size=(_FINGERPRINT_CELLS, 2)).T
            weights = self.rng.integers(2**55, size=_FINGERPRINT_CELLS)
            shifted = self._shifted(places, np.arange(self.shifts))[shift]
            openings = self.cells[self.firsts[history, None] + times, shifted] @ weights
            series = [columns[place, time:] for time, place in zip(times, places, strict=True)]
            # An opening always matches itself, so try both the first and the last of its matches.
            for row in self._outer_matches(openings, series, weights, depth):
                hit = (row != _NO_MATCH) & (self.owner(row) != history)
                found.append((np.arange(len(history)) * len(self.cells) + row)[hit])
        # Blank or regular stretches match everywhere, so each history keeps its likeliest few.
        sizes = len(self.lengths), self.shifts, len(self.cells)
        codes, votes = np.unique(np.concatenate(found), return_counts=True)
        pairs = np.column_stack(np.unravel_index(codes, sizes))
        pairs = pairs[np.lexsort((-votes, pairs[:, 0]))]
        rank = np.arange(len(pairs)) - np.searchsorted(pairs[:, 0], pairs[:, 0])
        return np.asarray(pairs[rank < _PAIRS_FOR_A_HISTORY])

    def _outer_matches(
        self, wanted: Indices, series: list[Cells], weights: Indices, depth: int
    ) -> tuple[Indices, Indices]:
        """The first and the last row whose weighted sum over `series` is each of `wanted`."""
        distinct, inverse = np.unique(wanted, return_inverse=True)
        may_match = np.zeros(_SIEVE, bool)
        may_match[distinct & (_SIEVE - 1)] = True
        count = len(self.cells) - depth + 1
        first, last = np.full(len(distinct), count), np.full(len(distinct), _NO_MATCH)
        for start in range(0, count, _ROWS_AT_ONCE):
            block = slice(start, min(start + _ROWS_AT_ONCE, count))
            sums = np.einsum("i,ij", weights, np.stack([each[block] for each in series]))
            rows = np.flatnonzero(may_match[sums & (_SIEVE - 1)])
            at = distinct.searchsorted(sums[rows]).clip(max=len(distinct) - 1)
            is_match = distinct[at] == sums[rows]
            rows, at = rows[is_match] + start, at[is_match]
            is_whole = rows + depth <= self.ends[self.owner(rows)]
            np.minimum.at(first, at[is_whole], rows[is_whole])
            np.maximum.at(last, at[is_whole], rows[is_whole])
        return np.minimum(first, last)[inverse], last[inverse]

    def owner(self, rows: Indices) -> Indices:
        return self.ends.searchsorted(rows, "right")

    def confirmed(self, pairs: Indices) -> Indices:
        """The pairs that differ far less than at other shifts, and less than chance could give."""
        # One look rules out most pairs, at a small part of the cost.
        pairs = pairs[self._differences(pairs) < self._differences(pairs, misaligned=True) / 2]
        misaligned = [self._differences(pairs, misaligned=True) for _ in range(_MISALIGNMENTS)]
        usual, spread = np.mean(misaligned, axis=0), np.std(misaligned, axis=0)
        # The most standard deviations that the closest of this many unrelated pairs would show.
        luck = math.sqrt(2 * math.log(len(self.lengths) * self.shifts * len(self.cells)))
        found = self._differences(pairs)
        return np.asarray(pairs[(found < usual / 3) & (usual - found > luck * spread)])

    def _differences(self, pairs: Indices, misaligned: bool = False) -> NDArray[Any]:
        """For each pair, the share of sampled cells that differ over the rows that both have."""
        history, shift, row = pairs.T
        common = np.minimum(self.lengths[history], self.ends[self.owner(row)] - row)[:, None]
        times = (self.rng.random(_SAMPLED_CELLS) * common).astype(np.intp)
        places = self.rng.integers(self.size, size=_SAMPLED_CELLS)
        theirs = self.cells.take((row[:, None] + times) * self.size + places)
        if misaligned:
            shift = (shift + self.rng.integers(1, max(self.size, 2), len(shift))) % self.size
        distinct, inverse = np.unique(shift, return_inverse=True)
        shifted = self._shifted(places, distinct)[inverse]
        ours = self.cells.take((self.firsts[history, None] + times) * self.size + shifted)
        return np.asarray((ours != theirs).mean(axis=1))

    def _shifted(self, places: Indices, shifts: Indices) -> Indices:
        """(shifts, places): flat indices moved round the lattice."""
        axes = zip(*(np.unravel_index(each, self.shape) for each in (shifts, places)), strict=True)
        moved = tuple(by[:, None] + at for by, at in axes)
        return np.asarray(np.ravel_multi_index(moved, self.shape, mode="wrap"))
