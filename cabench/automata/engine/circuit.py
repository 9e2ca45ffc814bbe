"""Boolean circuits whose gates are NumPy's bitwise operations on whole arrays."""

import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cabench.automata.cells import Cells

Wire = int
Operation = Callable[..., object]
Call = tuple[Operation, tuple[object, ...]]

FALSE, TRUE = 0, 1
AND, OR, XOR, NOT = np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.invert

_CONSTANTS = (np.uint8(0), np.uint8(255))
# The truth tables of three inputs, written as the elementary rules that copy them.
_THREE_INPUTS = (0b11110000, 0b11001100, 0b10101010)


def copy(source: Cells | np.uint8, out: Cells) -> None:
    out[...] = source


@dataclass(frozen=True)
class Program:
    """Gates in running order, on numbered slots: constants, inputs, outputs, then scratch."""

    gates: tuple[tuple[Operation, tuple[int, ...]], ...]
    scratch: int

    @property
    def cost(self) -> int:
        """The arrays that one run reads, which is what its time follows."""
        return sum(len(slots) - 1 for _, slots in self.gates)

    def bind(
        self, inputs: Sequence[Cells], outputs: Sequence[Cells], scratch: Sequence[Cells]
    ) -> list[Call]:
        """The calls that compute `outputs` from `inputs`, all arrays of one length."""
        slots = [*_CONSTANTS, *inputs, *outputs, *scratch]
        return [(operation, tuple(slots[i] for i in used)) for operation, used in self.gates]


class Circuit:
    """A circuit under construction. It folds constants and never builds a gate twice."""

    def __init__(self, inputs: int) -> None:
        self._first_gate = len(_CONSTANTS) + inputs
        self.inputs = list(range(len(_CONSTANTS), self._first_gate))
        self._wires: dict[tuple[Operation, tuple[Wire, ...]], Wire] = {}

    def gate(self, operation: Operation, *operands: Wire) -> Wire:
        low, high = min(operands), max(operands)
        if low == FALSE:
            return TRUE if operation is NOT else FALSE if operation is AND else high
        if low == TRUE:
            if operation is XOR:
                return self.gate(NOT, high)
            return FALSE if operation is NOT else high if operation is AND else TRUE
        key = (operation, tuple(sorted(operands)))
        return self._wires.setdefault(key, self._first_gate + len(self._wires))

    def function(self, truth: Cells, wires: Sequence[Wire]) -> Wire:
        """The wire that carries `truth[wires as bits, the first most significant]`."""
        if len(wires) < 3:
            return self.function(np.tile(truth, 2), [FALSE, *wires])
        if len(wires) == 3:
            return self._formula(int(np.packbits(truth, bitorder="little")[0]), wires)
        first, rest = wires[0], wires[1:]
        when_off, when_on = truth.reshape(2, -1)
        if when_on.all():
            return self.gate(OR, first, self.function(when_off, rest))
        # Davio's expansion takes two gates where a multiplexer takes three.
        change = self.gate(AND, first, self.function(when_off ^ when_on, rest))
        return self.gate(XOR, self.function(when_off, rest), change)

    def total(self, numbers: Sequence[Sequence[Wire]], bits: int) -> list[Wire]:
        """The low `bits` bits of the sum of `numbers`; all have the most significant bit first."""
        total: list[Wire] = []
        carries: list[Wire] = []
        for place in range(1, bits + 1):
            column = [number[-place] for number in numbers if len(number) >= place] + carries
            carries = []
            while len(column) > 1:
                a, b, c = column.pop(), column.pop(), column.pop() if column else FALSE
                either = self.gate(XOR, a, b)
                column.append(self.gate(XOR, either, c))
                carries.append(self.gate(OR, self.gate(AND, a, b), self.gate(AND, either, c)))
            total.insert(0, column[0] if column else FALSE)
        return total

    def program(self, outputs: Sequence[Wire]) -> Program:
        """The gates that `outputs` need, reusing scratch arrays so that they stay in cache."""
        slots = {wire: wire for wire in range(self._first_gate)}
        first_scratch = self._first_gate + len(outputs)
        free: list[int] = []
        scratch = 0
        gates: list[tuple[Operation, tuple[int, ...]]] = []
        for slot, wire in enumerate(outputs, self._first_gate):
            if slots.setdefault(wire, slot) != slot:
                gates.append((copy, (slots[wire], slot)))
        # Walking backwards, a wire takes a slot at its last use and gives it up where it is made.
        for (operation, operands), wire in reversed(self._wires.items()):
            if wire not in slots:
                continue
            free.append(slots[wire])
            for operand in operands:
                if operand not in slots:
                    if not free:
                        free.append(first_scratch + scratch)
                        scratch += 1
                    slots[operand] = free.pop()
            gates.append((operation, tuple(slots[used] for used in (*operands, wire))))
        return Program(tuple(reversed(gates)), scratch)

    def _formula(self, truth: int, wires: Sequence[Wire]) -> Wire:
        if truth in (0, 255):
            return TRUE if truth else FALSE
        if truth in _THREE_INPUTS:
            return wires[_THREE_INPUTS.index(truth)]
        operation, operands = _shortest_formulas()[truth]
        return self.gate(operation, *(self._formula(operand, wires) for operand in operands))


@functools.cache
def _shortest_formulas() -> dict[int, tuple[Operation, tuple[int, ...]]]:
    """The last gate of a shortest formula for each function of three inputs, by truth table."""
    binary = {AND: operator.and_, OR: operator.or_, XOR: operator.xor}
    formulas: dict[int, tuple[Operation, tuple[int, ...]]] = {}
    by_length = [list(_THREE_INPUTS)]
    missing = set(range(1, 255)) - set(_THREE_INPUTS)
    while missing:
        found: dict[int, tuple[Operation, tuple[int, ...]]] = {}
        for left, right in zip(by_length, reversed(by_length), strict=True):
            for a, b in itertools.product(left, right):
                for operation, on_truth in binary.items():
                    found.setdefault(on_truth(a, b), (operation, (a, b)))
        found |= {255 - a: (NOT, (a,)) for a in by_length[-1]}
        by_length.append(sorted(missing & found.keys()))
        formulas |= {truth: found[truth] for truth in by_length[-1]}
        missing -= found.keys()
    return formulas
