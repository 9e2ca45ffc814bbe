"""Polynomials over GF(2) that fit columns of bits."""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations
from operator import and_

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint8]
Monomial = tuple[int, ...]
"""The columns that are multiplied; () is the constant 1."""
Polynomial = list[Monomial]
"""The monomials that are added; [] is the constant 0."""

_SPARE_ROWS = 64


def evaluate(polynomial: Polynomial, x: Bits) -> Bits:
    """The polynomial's value on each row of x."""
    value = np.zeros(len(x), np.uint8)
    for monomial in polynomial:
        value ^= x[:, list(monomial)].all(axis=1)
    return value


def monomials(columns: list[int], degree: int) -> Iterator[Monomial]:
    """All monomials up to `degree`: every one over the first k columns before any with the next."""
    yield ()
    for count, newest in enumerate(columns):
        for others in range(min(degree, count + 1)):
            for rest in combinations(columns[:count], others):
                yield (*rest, newest)


def interpolate(x: Bits, targets: Bits, terms: list[Monomial]) -> list[Polynomial | None]:
    """For each column of `targets`, a sum of the earliest `terms` that equals it on every row."""
    # A few more rows than terms rule out nearly every target that all the rows would.
    few = len(terms) + _SPARE_ROWS
    found = _eliminate(x[:few], targets[:few], terms)
    unsure = [
        output
        for output, polynomial in enumerate(found)
        if polynomial is not None and (evaluate(polynomial, x) != targets[:, output]).any()
    ]
    if unsure:
        for output, polynomial in zip(
            unsure, _eliminate(x, targets[:, unsure], terms), strict=True
        ):
            found[output] = polynomial
    return found


def _eliminate(x: Bits, targets: Bits, terms: list[Monomial]) -> list[Polynomial | None]:
    """Gaussian elimination on Python integers.

    A vector has a bit for each row, and below those a bit for each term that was added into it.
    """
    columns, ones, low = _packed(x), (1 << len(x)) - 1, len(terms)
    by_leading_bit: dict[int, int] = {}

    def reduced(vector: int) -> int:
        while pivot := by_leading_bit.get(vector.bit_length()):
            vector ^= pivot
        return vector

    remainders = [target << low for target in _packed(targets)]
    for index, term in enumerate(terms):
        values = reduce(and_, (columns[cell] for cell in term), ones)
        vector = reduced(values << low | 1 << index)
        if vector.bit_length() > low:
            by_leading_bit[vector.bit_length()] = vector
            remainders = list(map(reduced, remainders))
            if all(remainder.bit_length() <= low for remainder in remainders):
                break
    return [
        None if left >> low else [term for index, term in enumerate(terms) if left >> index & 1]
        for left in remainders
    ]


def closest_parity(x: Bits, target: Bits, columns: list[int]) -> Polynomial:
    """The polynomial of degree 1 in `columns` that agrees with `target` on the most rows."""
    patterns = x[:, columns] @ (1 << np.arange(len(columns)))
    spectrum = np.bincount(patterns, 1 - 2.0 * target, 2 ** len(columns))
    # The Walsh-Hadamard transform scores every subset of the columns at once.
    for _ in columns:
        even, odd = spectrum[::2], spectrum[1::2]
        spectrum = np.concatenate([even + odd, even - odd])
    subset = int(np.abs(spectrum).argmax())
    constant: Polynomial = [()] if spectrum[subset] < 0 else []
    return constant + [(cell,) for bit, cell in enumerate(columns) if subset >> bit & 1]


def _packed(bits: Bits) -> list[int]:
    rows = np.packbits(bits.T, axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in rows]
