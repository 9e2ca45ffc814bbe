"""The cells that can reach the target, step by step, and which cells each of them reads."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cabench.automata.boundaries import neighbours
from cabench.automata.neighbourhoods import Offsets, radius_of
from cabench.automata.regions import Shape, light_cone
from cabench.tasks import Problem

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class LightCone:
    """Centred regions that narrow from the input to the target, one for each time.

    A cell past a fixed or an open edge is `OUTSIDE`: append one last cell to stand for them all.
    """

    problem: Problem
    offsets: Offsets
    past_open_edge: bool = False
    """Whether the regions go on past an open edge, into cells that the input doesn't show."""

    @property
    def regions(self) -> list[Shape]:
        problem = self.problem
        radius = radius_of(self.offsets)
        within = None if self.past_open_edge and problem.boundary == "open" else problem.shape
        return [
            light_cone(problem.target_shape, radius, left, within)
            for left in range(problem.horizon, -1, -1)
        ]

    @property
    def updates(self) -> int:
        """The cell updates from one input to its target."""
        return sum(map(math.prod, self.regions[1:]))

    @property
    def start(self) -> Indices:
        """For each cell of the first region, its index in one flat lattice of the input."""
        here = ((0,) * len(self.problem.shape),)
        return neighbours(self.problem.shape, self.regions[0], here, "open").ravel()

    @property
    def steps(self) -> list[Indices]:
        """For each step, (offsets, cells): each new cell's neighbours in the flat region before."""
        return [
            neighbours(before, after, self.offsets, self.problem.boundary)
            for before, after in pairwise(self.regions)
        ]
