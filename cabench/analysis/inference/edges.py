"""Which boundaries agree with what a record's edge cells did."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from cabench.analysis.inference.transitions import Table, reach, steps
from cabench.automata.cells import Cells
from cabench.automata.neighbourhoods import Offsets


def fitting_boundaries(
    histories: Sequence[Cells], offsets: Offsets, table: Table, noise: float
) -> list[dict[str, Any]]:
    """The boundaries under which edge cells disagree with `table` about as rarely as `noise`.

    Only entries that are in the table can be tested.
    """
    candidates: list[tuple[dict[str, Any], dict[str, Any]]] = [
        ({"boundary": "periodic"}, {"mode": "wrap"}),
        ({"boundary": "reflective"}, {"mode": "symmetric"}),
        *(
            ({"boundary": "fixed", "boundary_state": state}, {"constant_values": state})
            for state in range(table.states)
        ),
    ]
    blocks = list(steps(histories))
    fitting = []
    for boundary, padding in candidates:
        tested, wrong = np.sum([_test(*each, offsets, table, padding) for each in blocks], axis=0)
        expected = tested * noise
        if wrong <= expected + 3 * math.sqrt(expected) + (expected > 0):
            fitting.append({**boundary, "transitions": int(tested), "disagreements": int(wrong)})
    return fitting


def _test(
    before: Cells, after: Cells, offsets: Offsets, table: Table, padding: dict[str, Any]
) -> tuple[int, int]:
    """How many edge transitions meet a known entry under this padding, and how many disagree."""
    shape = before.shape[1:]
    margins = reach(offsets, len(shape))
    on_edge = np.ones(shape, bool)
    on_edge[tuple(slice(by, size - by) for by, size in zip(margins, shape, strict=True))] = False
    edge = np.argwhere(on_edge)
    padded = np.pad(before, [(0, 0), *((by, by) for by in margins)], **padding)
    entries = np.zeros((len(padded), len(edge)), np.int64)
    for offset in offsets:
        entries = entries * table.states + padded[:, *(edge + margins + offset).T]
    rows = np.minimum(np.searchsorted(table.entries, entries), len(table.entries) - 1)
    known = table.entries[rows] == entries
    wrong = known & (table.outputs[rows] != after[:, *edge.T])
    return int(known.sum()), int(wrong.sum())
