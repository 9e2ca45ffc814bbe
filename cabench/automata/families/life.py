"""Life-like and Generations rules on square and hexagonal grids."""

import re

import numpy as np

from cabench.automata.automaton import Automaton
from cabench.automata.cells import MAX_STATES
from cabench.automata.families.totalistic import tabulate_sums
from cabench.automata.neighbourhoods import (
    HEXAGONAL,
    NEIGHBOURHOODS,
    table_size,
    within_radius,
)
from cabench.automata.numbering import shown
from cabench.errors import InputError, one_of

_BIRTH, _SURVIVAL, _STATES = "(?P<birth>[0-9]*)", "(?P<survival>[0-9]*)", "(?P<states>[0-9]{1,9})"
_NOTATIONS = (
    f"B{_BIRTH}/?S{_SURVIVAL}(?:(?:/|/?[CG]){_STATES})?",
    f"S{_SURVIVAL}/?B{_BIRTH}(?:(?:/|/?[CG]){_STATES})?",
    f"{_SURVIVAL}/{_BIRTH}(?:/{_STATES})?",
    f"G{_STATES}/?B{_BIRTH}/?S{_SURVIVAL}",
)
_SUFFIXES = {"moore": "", "von_neumann": "V", "hexagonal": "H"}


def life(
    rule: str = "B3/S23",
    *,
    neighbourhood: str | None = None,
    boundary: str = "periodic",
    boundary_state: int = 0,
    noise: float = 0.0,
) -> Automaton:
    """A rule such as `B3/S23`, `b3s23`, `23/3` or, with dying states, `B2/S/C3`.

    State 0 is dead, 1 is alive, and the rest are dying and count as no neighbour. The
    `neighbourhood` is "moore", unless it is given or the rule ends in V for "von_neumann".
    """
    if neighbourhood is None:
        neighbourhood = "von_neumann" if str(rule).upper().endswith("V") else "moore"
    one_of("automaton.neighbourhood", neighbourhood, NEIGHBOURHOODS)
    return _generations(rule, neighbourhood, boundary, boundary_state, noise)


def hexagonal(
    rule: str = "B2/S34", *, boundary: str = "periodic", boundary_state: int = 0, noise: float = 0.0
) -> Automaton:
    """A rule written as for `life`, on six neighbours: all but north-east and south-west."""
    return _generations(rule, "hexagonal", boundary, boundary_state, noise)


def _generations(
    rule: str, neighbourhood: str, boundary: str, boundary_state: int, noise: float
) -> Automaton:
    offsets = HEXAGONAL if neighbourhood == "hexagonal" else within_radius(1, 2, 2, neighbourhood)
    birth, survival, states = _parse(rule, neighbourhood, len(offsets) - 1)
    table_size(states, len(offsets), shown(rule))

    # Unless it is born or survives, a dead cell stays dead and any other ages by one state.
    outputs = np.zeros((states, len(offsets)), np.uint8)
    outputs[1:-1] = np.arange(2, states)[:, None]
    outputs[0, birth] = outputs[1, survival] = 1
    table = tabulate_sums(outputs, offsets, (np.arange(states) == 1).astype(int))

    spelling = f"B{''.join(map(str, birth))}/S{''.join(map(str, survival))}"
    spelling += (f"/C{states}" if states > 2 else "") + _SUFFIXES[neighbourhood]
    return Automaton(offsets, states, table, spelling, boundary, boundary_state, noise)


def _parse(rule: object, neighbourhood: str, neighbours: int) -> tuple[list[int], list[int], int]:
    """The counts for birth and for survival, ascending, and the number of states."""
    text = rule.upper() if isinstance(rule, str) else ""
    matches = (re.fullmatch(f"{notation}(?P<suffix>[VH]?)", text) for notation in _NOTATIONS)
    match = next(filter(None, matches), None)
    if match is None:
        raise InputError(
            f"{shown(rule)} must give the neighbour counts for birth and survival, "
            "as in B3/S23, b3s23, 23/3 (survival first) or B2/S/C3 (three states)"
        )
    if match["suffix"] not in ("", _SUFFIXES[neighbourhood]):
        raise InputError(
            f"{shown(rule)} ends in {match['suffix']}, but the neighbourhood is {neighbourhood}; "
            "H needs automaton=hexagonal, and V automaton=life on von_neumann"
        )
    birth, survival = (sorted(map(int, match[part])) for part in ("birth", "survival"))
    for counts in (birth, survival):
        if len(set(counts)) < len(counts) or max(counts, default=0) > neighbours:
            raise InputError(
                f"{shown(rule)} must list counts from 0 to {neighbours}, each at most once: "
                f"the {neighbourhood} neighbourhood has {neighbours} neighbours"
            )
    states = int(match["states"] or 2)
    if not 2 <= states <= MAX_STATES:
        raise InputError(f"{shown(rule)} must have from 2 to {MAX_STATES} states, not {states}")
    return birth, survival, states
