"""Exact transients and periods, on a lattice small enough for its states to come round again."""

from dataclasses import replace
from statistics import median_low
from typing import Any

import numpy as np

from cabench.analysis.behaviour.simulation import fair_lattices, whole_side
from cabench.automata import Automaton
from cabench.automata.cells import Cells

SIDES = {1: 13, 2: 7}
STARTS = 32
MAX_STEPS = 4096
MAX_UPDATES = 2**24


def measure_cycles(automaton: Automaton, rng: np.random.Generator) -> dict[str, Any]:
    """Follow random starts of a noise-free automaton until each meets an earlier state.

    Medians and maxima cover the `repeated` starts that did so within `steps`: None if none did.
    """
    if automaton.boundary == "infinite":
        automaton = replace(automaton, boundary="periodic", boundary_state=0)
    side = max(SIDES.get(automaton.dimensions, 3), 2 * automaton.radius + 1)
    shape = (whole_side(automaton, side),) * automaton.dimensions
    starts = fair_lattices(automaton, STARTS, shape, rng)
    steps = min(MAX_STEPS, MAX_UPDATES // starts.size)
    # Most rules come round long before the bound.
    for bound in (steps // 16, steps):
        found = [cycle for one in automaton.history(starts, bound) if (cycle := first_cycle(one))]
        if len(found) == STARTS:
            break
    transients, periods = [cycle[0] for cycle in found], [cycle[1] for cycle in found]
    return {
        "lattice": list(shape),
        "boundary": automaton.boundary,
        "starts": STARTS,
        "steps": steps,
        "repeated": len(found),
        "median_transient": median_low(transients) if found else None,
        "longest_transient": max(transients, default=None),
        "median_period": median_low(periods) if found else None,
        "longest_period": max(periods, default=None),
    }


def first_cycle(history: Cells) -> tuple[int, int] | None:
    """(transient, period) of a history shaped (time, *lattice), or None if no state repeats."""
    first_seen: dict[bytes, int] = {}
    for time, lattice in enumerate(history):
        transient = first_seen.setdefault(lattice.tobytes(), time)
        if transient < time:
            return transient, time - transient
    return None
