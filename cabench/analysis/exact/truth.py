"""The label of every pattern of a light cone, without noise."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from cabench.analysis.exact.budget import Budget
from cabench.analysis.exact.cone import Layer, LocalRule, Site, Wiring, layer, region
from cabench.analysis.exact.patterns import digits, flat, grid, look_up, step, variables
from cabench.automata.cells import Cells
from cabench.automata.engine.circuit import Program, copy
from cabench.automata.engine.synthesis import bits_for, synthesise
from cabench.tasks import Problem

Words = NDArray[np.uint64]

PACKED_CELLS = 14
"""From this many cells of two states, patterns are kept 64 to a word."""

_MAX_TARGET_PATTERNS = 2**20
_MAX_LABELS = 256
_CONSTANTS = (np.zeros((), np.uint64), ~np.zeros((), np.uint64))


@dataclass(frozen=True, eq=False)
class Target:
    """A question about `cells`: their pattern p has the answer `labels[indices[p]]`."""

    cells: Layer
    indices: Cells
    labels: list[int]

    @classmethod
    def of(cls, problem: Problem, budget: Budget) -> Self:
        """Ask the task itself about every pattern of its region."""
        shape, states = problem.target_shape, problem.states
        count = math.prod(shape)
        budget.require(count < 64 and states**count <= _MAX_TARGET_PATTERNS)
        budget.spend(count * states**count)
        cells = layer(region(shape))
        in_rows = digits(count, states)[[cells.index(cell) for cell in region(shape)]]
        answers = problem.answers(np.ascontiguousarray(in_rows.T).reshape(-1, *shape))
        labels, indices = np.unique(answers, return_inverse=True)
        budget.require(len(labels) <= _MAX_LABELS)
        return cls(cells, indices.astype(np.uint8), labels.tolist())

    @classmethod
    def state_of(cls, cell: Site, states: int) -> Self:
        return cls((cell,), np.arange(states).astype(np.uint8), list(range(states)))


@dataclass(frozen=True, eq=False)
class TruthTable:
    """The index of the label for each pattern of `cells`: a byte each, or packed bit planes."""

    cells: Layer
    states: int
    bits: int
    values: Cells | Words

    @cached_property
    def indices(self) -> Cells:
        if self.values.dtype == np.uint8:
            return self.values.view(np.uint8)
        indices, *lower = (np.unpackbits(p.view(np.uint8), bitorder="little") for p in self.planes)
        for plane in lower:
            indices += indices
            indices |= plane
        return indices

    @cached_property
    def planes(self) -> Words:
        """(bits, patterns / 64), the highest bit first."""
        if self.values.dtype == np.uint64:
            return self.values.view(np.uint64)
        return np.stack([_pack(plane) for plane in bit_planes(self.indices, self.bits)])


def tabulate(wiring: Wiring, layers: list[Layer], target: Target, budget: Budget) -> TruthTable:
    """Run every pattern of the first layer to the last, which holds the target's cells."""
    cells, states = layers[0], wiring.states
    bits = max(bits_for(len(target.labels)), 1)
    # A cell that is j steps from the start has about as large a cone as the target has in j steps.
    pairs = zip(layers[1:], layers[-2::-1], strict=True)
    visits = sum(len(now) * wiring.patterns(cone) for now, cone in pairs)
    calls = sum(map(len, layers[1:]))
    if states == 2 and len(cells) >= PACKED_CELLS and (circuits := _circuits(wiring, target, bits)):
        rules, readers = circuits
        gates = max(len(program.gates) for program in rules.values())
        budget.spend(visits * gates / 512, calls=calls * (1 + gates // 16))
        return TruthTable(cells, states, bits, _in_words(wiring, layers, rules, readers))
    budget.spend(visits + wiring.patterns(cells), calls=calls)
    values = variables(cells, states)
    for now in layers[1:]:
        values = step(wiring, values, now)
    indices = look_up(target.indices, list(values.values()), states)
    return TruthTable(cells, states, bits, flat(indices, len(cells), states))


def bit_planes(values: Cells, bits: int) -> Iterator[Cells]:
    """Each bit of `values` as 0 or 1, the highest first."""
    return ((values >> bit & 1).view(np.uint8) for bit in reversed(range(bits)))


def _circuits(
    wiring: Wiring, target: Target, bits: int
) -> tuple[dict[LocalRule, Program], list[Program]] | None:
    """The engine's circuits for each rule and each bit of the label, if it has them all."""
    asked = target.indices.reshape((2,) * len(target.cells))
    rules = {rule: _compile(rule.table, rule.offsets) for rule in set(wiring.rules)}
    readers = [_compile(plane, ()) for plane in bit_planes(asked, bits)]
    if None in (*rules.values(), *readers):
        return None
    return cast(tuple[dict[LocalRule, Program], list[Program]], (rules, readers))


def _in_words(
    wiring: Wiring, layers: list[Layer], rules: dict[LocalRule, Program], readers: list[Program]
) -> Words:
    words = {cell: _pack(values) for cell, values in variables(layers[0], 2).items()}
    outside = _CONSTANTS[wiring.automaton.boundary_state]
    for now in layers[1:]:
        words = {
            cell: _run(
                rules[wiring.rule(cell)],
                [outside if parent is None else words[parent] for parent in wiring.parents(cell)],
            )
            for cell in now
        }
    *outer, inner = grid(len(layers[0]), 2)
    planes = np.empty((len(readers), *outer, inner // 64), np.uint64)
    for plane, reader in zip(planes, readers, strict=True):
        plane[...] = _run(reader, list(words.values()))
    return planes.reshape(len(readers), -1)


def _compile(table: Cells, offsets: Layer) -> Program | None:
    if not table.ndim:
        return Program(((copy, (int(table), len(_CONSTANTS))),), scratch=0)
    centre = next((axis for axis, offset in enumerate(offsets) if not any(offset)), None)
    return synthesise(table, centre)


def _run(program: Program, inputs: Sequence[Words]) -> Words:
    """Run a circuit on arrays that broadcast, so that each gate is as small as it can be."""
    slots = dict(enumerate((*_CONSTANTS, *inputs)))
    output = len(slots)
    for operation, (*operands, out) in program.gates:
        values = [slots[operand] for operand in operands]
        slots[out] = values[0] if operation is copy else np.asarray(operation(*values))
    return slots[output]


def _pack(bits: Cells) -> Words:
    """Pack the last axis into words. One of length 1 stands for any length, and stays so."""
    if bits.shape[-1] == 1:
        return bits * _CONSTANTS[1]
    return np.packbits(bits, axis=-1, bitorder="little").view(np.uint64)
