"""Dynamics given by a rule table: the common case, and the fast one."""

import hashlib
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, TypedDict

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from cabench.automata.cells import Cells, State, as_cells
from cabench.automata.chance import Floats, as_chances
from cabench.automata.dynamics import Dynamics
from cabench.automata.engine import in_place, synchronous
from cabench.automata.neighbourhoods import ELEMENTARY, Offsets, as_offsets, radius_of, table_size
from cabench.errors import InputError, flag, one_of, probability

ORDERS = ("synchronous", "left_to_right", "random")
UPDATE_DEFAULTS = {"update_rate": 1.0, "order": "synchronous", "second_order": False}
"""At these values a key is no part of the digest or of `settings`: it leaves a run the same run."""


class Settings(TypedDict, total=False):
    """The keywords that the constructor of every family takes."""

    boundary: str
    boundary_state: int
    noise: float
    update_rate: float
    order: str
    second_order: bool


@dataclass(frozen=True, eq=False)
class Automaton(Dynamics):
    """A local rule on a lattice of any dimension.

    `table[i]` is a cell's next state, where `i` has the states at its `offsets` as
    base-`states` digits, the first offset most significant. A hybrid has one row of `table`
    for each cell: see `rows`. `rule` is the family's canonical spelling of the table.
    """

    offsets: Offsets
    states: int
    table: Cells = field(repr=False)
    rule: int | str
    _: KW_ONLY
    chances: Floats | None = field(default=None, repr=False)
    """For a probabilistic rule, each entry's chance of a 1. They overrule `table`."""
    update_rate: float = 1.0
    """The chance that a cell is updated in a step."""
    order: str = "synchronous"
    """Or cells take turns, in place: "left_to_right" row by row, or "random" anew at each step."""
    second_order: bool = False
    """Whether the state one step earlier is subtracted from the output, modulo the states."""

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
        chances = None if self.chances is None else as_chances(self.chances, entries)
        if chances is not None and (states != 2 or hybrid):
            raise InputError("a probabilistic rule has two states, and is no hybrid")
        vars(self).update(
            offsets=offsets,
            states=states,
            table=table,
            chances=None if chances is None or np.array_equal(chances, table) else chances,
            update_rate=abs(probability("automaton.update_rate", self.update_rate)),
            order=one_of("automaton.order", self.order, ORDERS),
            second_order=flag("automaton.second_order", self.second_order),
        )
        if self.second_order and (self.update_rate < 1 or self.order != "synchronous"):
            raise InputError(
                "automaton.second_order needs automaton.update_rate=1 and automaton.order="
                "synchronous: cells that keep their own time share no lattice one step earlier"
            )
        super().__post_init__()

    @property
    def dimensions(self) -> int:
        return len(self.offsets[0])

    @cached_property
    def radius(self) -> int:
        """The farthest that a neighbour lies along any axis."""
        return radius_of(self.offsets)

    @property
    def is_hybrid(self) -> bool:
        return self.table.ndim == 2

    @property
    def depth(self) -> int:
        return 2 if self.second_order else 1

    @property
    def is_uniform(self) -> bool:
        return not self.is_hybrid

    @property
    def is_random(self) -> bool:
        by_chance = self.chances is not None or self.update_rate < 1 or self.order == "random"
        return by_chance or super().is_random

    @property
    def is_plain(self) -> bool:
        """Whether, but for noise, a step is the table applied to every cell at once."""
        return self.chances is None and not self._changed_updates

    @property
    def why_unbounded(self) -> str | None:
        if self.order == "synchronous":
            return None
        return f"automaton.order={self.order} can carry a change across the lattice in one step"

    @cached_property
    def digest(self) -> str:
        settings = (self.offsets, self.states, self.boundary, self.boundary_state, self.noise)
        outputs = self.table if self.chances is None else self.chances
        text = repr((*settings, self.table.shape, *self._changed_updates.items()))
        return hashlib.sha256(text.encode() + outputs.tobytes()).hexdigest()

    def settings(self) -> dict[str, Any]:
        return super().settings() | self._changed_updates

    def layout(self) -> dict[str, Any]:
        return {"states": self.states, "offsets": self.offsets}

    def rows(self, width: int) -> NDArray[np.intp]:
        """The row of a hybrid's table that each of `width` cells follows.

        The middle row falls on the middle cell and the rows repeat outward, so a cell keeps its
        rule in a window, in a light cone and on the infinite line.
        """
        count = len(self.table)
        return (np.arange(width) - width // 2 + count // 2) % count

    def check_width(self, width: int) -> None:
        super().check_width(width)
        if self.is_hybrid and len(self.table) > width:
            raise InputError(
                f"automaton.rule lists {len(self.table)} rules, more than the cells of "
                f"automaton.width={width}; give at most one rule for each cell"
            )

    @property
    def _changed_updates(self) -> dict[str, Any]:
        values = {key: getattr(self, key) for key in UPDATE_DEFAULTS}
        return {key: value for key, value in values.items() if value != UPDATE_DEFAULTS[key]}

    def _run(
        self, state: State, steps: int, rng: Generator, boundary: str | None, record: Cells | None
    ) -> State:
        if self.order == "synchronous":
            return synchronous.run(self, state, steps, rng, boundary, record)
        assert boundary is not None
        return (in_place.run(self, state[-1], steps, rng, boundary, record),)
