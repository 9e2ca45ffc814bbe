"""The one representation of a cellular automaton: offsets, states, rule and boundary."""

import hashlib
import math
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cabench.automata.cells import Cells, as_cells
from cabench.automata.engine import evolution
from cabench.automata.neighbourhoods import ELEMENTARY, Offsets, as_offsets, table_size
from cabench.errors import InputError, one_of, probability, whole_number

BOUNDARIES = ("periodic", "fixed", "reflective", "infinite")

Seed = np.random.Generator | np.random.SeedSequence | int | None


@dataclass(frozen=True, eq=False)
class Automaton:
    """A local rule on a lattice of any dimension. Two are equal if their `digest` is.

    `table[i]` is a cell's next state, where `i` has the states at its `offsets` as
    base-`states` digits, the first offset most significant. A hybrid has one row of `table`
    for each cell: see `rows`. `rule` is the family's canonical spelling of the table.
    """

    offsets: Offsets
    states: int
    table: Cells = field(repr=False)
    rule: int | str
    boundary: str = "periodic"
    boundary_state: int = 0
    noise: float = 0.0

    def __post_init__(self) -> None:
        offsets = as_offsets(self.offsets)
        entries = table_size(self.states, len(offsets), "automaton.offsets")
        states = int(self.states)
        table = as_cells("automaton.rule", self.table, states).copy()
        table.flags.writeable = False
        hybrid = table.ndim == 2 and table.size and (offsets, states) == (ELEMENTARY, 2)
        if table.shape[1 if hybrid else 0 :] != (entries,):
            raise InputError(
                f"automaton.rule is a table of shape {table.shape}, but {len(offsets)} offsets "
                f"and {states} states need a flat list of {entries} entries"
            )
        # The class is frozen, so the checked values go in by the back door.
        vars(self).update(
            offsets=offsets,
            states=states,
            table=table,
            boundary=one_of("automaton.boundary", self.boundary, BOUNDARIES),
            boundary_state=whole_number(
                "automaton.boundary_state", self.boundary_state, 0, states - 1
            ),
            noise=abs(probability("automaton.noise", self.noise)),  # -0.0 would change the digest
        )
        if self.boundary_state and self.boundary not in ("fixed", "infinite"):
            raise InputError(
                f"automaton.boundary_state={self.boundary_state} has no effect with "
                f"automaton.boundary={self.boundary}; it applies to fixed and infinite"
            )

    @property
    def dimensions(self) -> int:
        return len(self.offsets[0])

    @cached_property
    def radius(self) -> int:
        """The farthest that a neighbour lies along any axis."""
        return max(abs(distance) for offset in self.offsets for distance in offset)

    @property
    def is_hybrid(self) -> bool:
        return self.table.ndim == 2

    @cached_property
    def digest(self) -> str:
        """A hex SHA-256 of all that decides how it evolves; the rule's spelling is no part."""
        settings = (self.offsets, self.states, self.boundary, self.boundary_state, self.noise)
        return hashlib.sha256(
            repr((*settings, self.table.shape)).encode() + self.table.tobytes()
        ).hexdigest()

    def evolve(self, states: ArrayLike, steps: int, rng: Seed = None) -> Cells:
        """The lattices `states`, shaped (..., *lattice), after `steps` steps: uint8, same shape.

        With the infinite boundary each lattice is a patch in an endless background of
        `boundary_state`, which evolves too. `rng` is a generator or a seed for the noise.
        """
        batch, cells = self._lattices(states, steps)
        self.check_width(cells.shape[1])
        return _unflatten(batch, evolution.evolve(self, cells, int(steps), self._generator(rng)))

    def history(self, states: ArrayLike, steps: int, rng: Seed = None) -> Cells:
        """Every stage of `evolve`, the start first: uint8, shaped (..., steps + 1, *lattice)."""
        batch, cells = self._lattices(states, steps)
        self.check_width(cells.shape[1])
        return _unflatten(batch, evolution.history(self, cells, int(steps), self._generator(rng)))

    def evolve_cone(self, states: ArrayLike, steps: int, rng: Seed = None) -> Cells:
        """Only the cells that `states` determine, whatever the boundary.

        Each axis of the lattice comes back shorter by `2 * radius * steps`.
        """
        batch, cells = self._lattices(states, steps)
        cone = 2 * self.radius * int(steps) + 1
        if min(cells.shape[1:]) < cone:
            raise InputError(
                f"a lattice of shape {cells.shape[1:]} determines no cell after {steps} steps; "
                f"that takes {cone} cells along each axis"
            )
        return _unflatten(batch, evolution.cone(self, cells, int(steps), self._generator(rng)))

    def rows(self, width: int) -> NDArray[np.intp]:
        """The row of a hybrid's table that each of `width` cells follows.

        The middle row falls on the middle cell and the rows repeat outward, so a cell keeps its
        rule in a window, in a light cone and on the infinite line.
        """
        count = len(self.table)
        return (np.arange(width) - width // 2 + count // 2) % count

    def check_width(self, width: int) -> None:
        """Refuse a number of cells along each axis that this automaton can't run on."""
        width = whole_number("automaton.width", width, 1)
        if self.is_hybrid and len(self.table) > width:
            raise InputError(
                f"automaton.rule lists {len(self.table)} rules, more than the cells of "
                f"automaton.width={width}; give at most one rule for each cell"
            )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Automaton) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        # Through the constructor, so that the table is read-only in a worker too.
        return type(self), tuple(getattr(self, part.name) for part in fields(self))

    def _lattices(self, states: ArrayLike, steps: int) -> tuple[tuple[int, ...], Cells]:
        """The leading axes of `states`, and its checked cells shaped (n, *lattice)."""
        whole_number("steps", steps, 0)
        cells = as_cells("states", states, self.states)
        batch, lattice = cells.shape[: -self.dimensions], cells.shape[-self.dimensions :]
        if len(lattice) < self.dimensions or 0 in lattice:
            raise InputError(
                f"states has shape {cells.shape}, but its last {self.dimensions} axes must be "
                "a lattice of at least one cell"
            )
        return batch, cells.reshape(math.prod(batch), *lattice)

    def _generator(self, rng: Seed) -> np.random.Generator | None:
        return np.random.default_rng(rng) if self.noise else None


def _unflatten(batch: tuple[int, ...], cells: Cells) -> Cells:
    return cells.reshape(*batch, *cells.shape[1:])
