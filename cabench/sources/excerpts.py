"""Examples cut from a record: which rows and cells each reads, and which depend on each other."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cabench.automata.cells import Cells
from cabench.automata.regions import Shape
from cabench.scoring.intervals import Groups
from cabench.sources import splits
from cabench.sources.persistence import persistence
from cabench.sources.source import Answers, Request

Indices = NDArray[np.intp]

_MOST_BLOCKS = 16
_PERSISTENCES_PER_BLOCK = 3
# Fewer groups than this estimate a variance so poorly that any finer division is better.
_FEWEST_GROUPS = 5
# Cells a step. Patterns that travel stay in one block only if the blocks travel with them.
_DRIFTS = (-1, -0.5, 0, 0.5, 1)
# Two examples with this many cells around them in common are taken to be one event seen twice.
_SURROUNDING_CELLS = 64


def positions(shape: Shape, region: Shape | None, periodic: bool) -> Shape:
    """Along each axis, the number of places at which a region lies in the lattice."""
    if region is None:
        return (1,) * len(shape)
    return shape if periodic else tuple(a - b + 1 for a, b in zip(shape, region, strict=True))


@dataclass(frozen=True, kw_only=True, eq=False)
class Excerpts:
    """Up to `size` of the examples in one part of a record."""

    histories: Sequence[Cells]
    lineages: Indices
    periodic: bool
    starts: splits.Starts
    size: int
    seed: Sequence[int]
    hidden: None = None

    def blocks(self, request: Request) -> Iterator[Iterator[Cells]]:
        starts, centres = self._examples(request)
        region = request.region or self._shape
        yield (self._cut(starts, centres, time, region) for time in request.times)

    def groups(self, request: Request, answers: Answers) -> Groups:
        """Examples depend on those of their own history, block of time or strip of the lattice."""
        starts, centres = self._examples(request)
        lineage = self.lineages[starts["history"]]
        # A block is kept long beside the steps over which neighbouring examples overlap.
        length = 4 * request.times[-1] + 4
        whole = splits.by_history(self.lineages)
        divisions = [lineage if whole else self._time_blocks(starts, length, answers)]
        around = self._shape
        if request.region is not None:
            divisions += [
                self._strips(starts, centres, length, drift) + lineage * _MOST_BLOCKS
                for drift in _DRIFTS
            ]
            side = math.ceil(_SURROUNDING_CELLS ** (1 / len(around)))
            around = tuple(min(size, side) for size in around)
        labels = [np.unique(division, return_inverse=True)[1] for division in divisions]
        enough = min(max(each.max() + 1 for each in labels), _FEWEST_GROUPS)
        surroundings = map(np.ndarray.tobytes, self._cut(starts, centres, 0, around))
        return Groups(
            divisions=[each for each in labels if each.max() + 1 >= enough],
            distinct=len(set(zip(lineage.tolist(), surroundings, strict=True))),
        )

    @property
    def _shape(self) -> Shape:
        return self.histories[0].shape[1:]

    def _examples(self, request: Request) -> tuple[splits.Starts, Indices]:
        """Each example's start, and its central cell as (axes, n). No pair of them comes twice."""
        # A rollout reads further than a training example, but never past the end of its part.
        starts = self.starts.compress(self.starts["time"] + request.times[-1] < self.starts["end"])
        places = positions(self._shape, request.region, self.periodic)
        count, rng = math.prod(places), np.random.default_rng(self.seed)
        # Every start walks through the places in one random order, from a place of its own.
        order, offsets = rng.permutation(count), rng.integers(count, size=len(starts))
        chosen = splits.in_turn(starts, self.size, count)
        turn, start = np.divmod(np.arange(len(chosen)), len(starts))
        corners = np.unravel_index((order[turn] + offsets[start]) % count, places)
        return chosen, np.array(corners) + np.array(request.region or self._shape)[:, None] // 2

    def _cut(self, starts: splits.Starts, centres: Indices, delay: int, region: Shape) -> Cells:
        """The regions around these centres, `delay` rows after their starts: (n, *region)."""
        cut = np.empty((len(starts), *region), np.uint8)
        order = np.argsort(starts["history"], kind="stable")
        numbers, firsts = np.unique(starts["history"][order], return_index=True)
        offsets = np.ix_(*(np.arange(size) - size // 2 for size in region))
        for number, rows in zip(numbers, np.split(order, firsts[1:]), strict=True):
            columns = rows.reshape(-1, *[1] * len(region))
            places = (
                (centre[columns] + offset) % size
                for centre, offset, size in zip(centres, offsets, self._shape, strict=True)
            )
            cut[rows] = self.histories[number][starts["time"][columns] + delay, *places]
        return cut

    def _time_blocks(self, starts: splits.Starts, length: int, answers: Answers) -> Indices:
        """A record that changes slowly is all one block."""
        # Counted back from the end, so that the blocks of all histories are in step.
        before_end = starts["end"] - starts["time"]
        before_end -= before_end.min()
        steps = int(before_end.max()) + 1
        slowest = _PERSISTENCES_PER_BLOCK * persistence(self.histories, answers)
        blocks = np.clip(steps // length, 2, _MOST_BLOCKS)
        return np.asarray(before_end * np.clip(int(steps / slowest), 1, blocks) // steps)

    def _strips(
        self, starts: splits.Starts, centres: Indices, length: int, drift: float
    ) -> Indices:
        """Blocks of the lattice, at least `length` cells along each axis, that move at `drift`."""
        most = int(_MOST_BLOCKS ** (1 / len(self._shape)))
        labels = np.zeros(len(starts), np.intp)
        for centre, size in zip(centres, self._shape, strict=True):
            blocks = min(max(size // length, 1), most)
            place = (centre - drift * starts["time"]) % size
            labels = labels * blocks + (place * blocks // size).astype(np.intp)
        return labels
