"""Which episodes of a file belong in one set: by the rules that it spells, or by their frames."""

import hashlib
import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cabench.automata.cells import Cells
from cabench.automata.life_notation import OFFSETS
from cabench.automata.neighbourhoods import Offsets, box
from cabench.automata.regions import Shape, centre
from cabench.automata.rule_family import (
    Family,
    RuleBatch,
    every_table,
    outer_totalistic_rules,
    totalistic_rules,
)
from cabench.sources.copies import linked
from cabench.sources.episodes import hidden_rules
from cabench.sources.source import HiddenRules

Hashes = NDArray[np.uint64]

_RADII = range(1, 6)
_NUMBER_DIGITS = 18
"""The most that a 64-bit integer always holds."""
_CHECKED_EPISODES = 256
_LEAST_AGREEMENT = 0.8
"""Room for noise. Tables in the wrong order agree with about half of the cells."""


def by_tables(rules: NDArray[np.bytes_], frames: Cells, states: int) -> HiddenRules | None:
    """The rules as tables, read in the way that the frames bear out best, if any."""
    before, after = frames[:_CHECKED_EPISODES, :2].swapaxes(0, 1)
    best, most = None, _LEAST_AGREEMENT
    for family, tables in _readings(rules, states, frames.shape[2:]):
        made = RuleBatch(family=family, tables=tables[:_CHECKED_EPISODES]).evolve_cone(before, 1)
        agreement = (made == centre(after, made.shape[1:])).mean()
        if agreement > most:
            best, most = (family, tables), agreement
    return best and hidden_rules(*best)


def _readings(
    rules: NDArray[np.bytes_], states: int, shape: Shape
) -> Iterator[tuple[Family, Cells]]:
    """What the rules could be: tables from either end, or Wolfram's numbers."""
    if not np.char.isdigit(rules).all():
        return
    digits = rules.view(np.uint8).reshape(len(rules), -1) - ord("0")
    numbers = rules.astype(np.int64) if digits.shape[1] <= _NUMBER_DIGITS else None
    kinds = (every_table, totalistic_rules, outer_totalistic_rules)
    for offsets, kind in itertools.product(_neighbourhoods(len(shape)), kinds):
        family = kind("table", offsets, states)
        if 2 * family.radius >= min(shape):
            continue
        if digits.shape[1] == family.entries and digits.max() < states:
            yield from ((family, digits), (family, digits[:, ::-1]))
        numbered = family.entries * math.log10(states) < _NUMBER_DIGITS
        if numbers is not None and numbered and numbers.max() < family.size:
            yield family, family.tables(numbers).astype(np.uint8)


def _neighbourhoods(dimensions: int) -> list[Offsets]:
    if dimensions == 1:
        return [box((radius,)) for radius in _RADII]
    return list(OFFSETS.values()) if dimensions == 2 else []


def by_names(rules: NDArray[Any]) -> HiddenRules:
    """Rules that are spelled alike are one rule. They get no twins and no class."""
    digests = (hashlib.blake2b(bytes(rule), digest_size=8).digest() for rule in rules)
    return HiddenRules(kin=np.frombuffer(b"".join(digests), np.uint64))


def by_overlaps(frames: Cells) -> HiddenRules:
    """Copies belong together, and so does an episode that begins as another ends.

    They must share two lattices or more. A uniform lattice ends the histories of many rules, so an
    episode that begins with one belongs with its copies alone.
    """
    count, steps = frames.shape[:2]
    cells = frames.reshape(count, steps, -1)
    varied = np.flatnonzero(np.ptp(cells[:, 0], axis=1))
    links = []
    for shared, (beginnings, ends) in enumerate(_ends(cells), 1):
        if shared > 1:
            later = np.arange(count) if shared == steps else varied
            links += [_equal(beginnings[later], later, ends, np.arange(count))]
            links += [_equal(ends, np.arange(count), beginnings[later], later)]
    return HiddenRules(kin=linked(np.hstack(links), count).astype(np.uint64))


def _ends(cells: Cells) -> Iterator[tuple[Hashes, Hashes]]:
    """A hash of each episode's first lattices, and of its last: of one, of two, and so on."""
    count, steps, size = cells.shape
    weights = np.random.default_rng(0).integers(2**64, size=size + 1, dtype=np.uint64)
    weights, base = weights[:-1], weights[-1:] | np.uint64(1)
    beginnings = ends = np.zeros(count, np.uint64)
    for time in range(steps):
        beginnings = beginnings * base + np.einsum("ij,j", cells[:, time], weights)
        ends = ends + np.einsum("ij,j", cells[:, -1 - time], weights) * base**time
        yield beginnings, ends


def _equal(
    ours: Hashes, our_rows: NDArray[np.intp], theirs: Hashes, their_rows: NDArray[np.intp]
) -> NDArray[np.intp]:
    """(2, pairs): each of our rows whose hash is among theirs, with one such row of theirs."""
    matched = np.flatnonzero(np.isin(ours, theirs))
    order = theirs.argsort()
    found = order[theirs.searchsorted(ours[matched], sorter=order)]
    return np.stack([our_rows[matched], their_rows[found]])
