"""Evolution of checked lattices shaped (n, *lattice). `rng` is None where there is no noise."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from cabench.automata.cells import Cells
from cabench.automata.engine.grid import Grid, Patch, strip_bytes
from cabench.automata.engine.kernels import kernel_for
from cabench.errors import InputError

if TYPE_CHECKING:
    from cabench.automata.automaton import Automaton

MAX_BACKGROUND_CELLS = 2**28
MAX_HISTORY_CELLS = 2**33

# These two set the order of random draws, so changing them changes seeded results.
_BACKGROUND_BLOCK_CELLS = 2**24
_NOISE_BLOCK_CELLS = 2**16
# Below these, cutting a lattice into tiles costs more than it saves.
_TILED_CELLS, _TILED_STEPS = 2**15, 4


def evolve(automaton: "Automaton", cells: Cells, steps: int, rng: Generator | None) -> Cells:
    if not steps:
        return cells.copy()
    if automaton.boundary == "infinite":
        out = np.empty(cells.shape, np.uint8)
        for block, torus, padded, patch in _in_background(automaton, cells, steps):
            out[block] = evolve(torus, padded, steps, rng)[:, *patch]
        return out
    while steps:
        stretch = min(steps, _steps_in_tiles(automaton, cells))
        if rng is not None:
            cells, stretch = _perturb(automaton, evolve(automaton, cells, 1, None), rng), 1
        elif stretch >= _TILED_STEPS:
            cells = _in_tiles(automaton, cells, stretch)
        else:
            return _run(automaton, cells, steps, automaton.boundary)
        steps -= stretch
    return cells


def history(automaton: "Automaton", cells: Cells, steps: int, rng: Generator | None) -> Cells:
    if cells.size * (steps + 1) > MAX_HISTORY_CELLS:
        raise InputError(
            f"the history of {cells.size:,} cells over {steps:,} steps would pass the limit of "
            f"{MAX_HISTORY_CELLS:,} cells; take fewer steps or lattices at a time"
        )
    out = np.empty((len(cells), steps + 1, *cells.shape[1:]), np.uint8)
    out[:, 0] = cells
    if automaton.boundary == "infinite":
        for block, torus, padded, patch in _in_background(automaton, cells, steps):
            _record(torus, padded, rng, patch, out[block])
    else:
        _record(automaton, cells, rng, (), out)
    return out


def cone(automaton: "Automaton", cells: Cells, steps: int, rng: Generator | None) -> Cells:
    if rng is None or not steps:
        return _run(automaton, cells, steps, None)
    for _ in range(steps):
        cells = _perturb(automaton, _run(automaton, cells, 1, None), rng)
    return cells


def _run(automaton: "Automaton", cells: Cells, steps: int, boundary: str | None) -> Cells:
    lost = 0 if boundary else 2 * automaton.radius * steps
    out = np.empty((len(cells), *(size - lost for size in cells.shape[1:])), np.uint8)
    for block, grid in _grids(automaton, cells, boundary):
        grid.advance(steps)
        grid.read(out[block])
    return out


def _record(
    automaton: "Automaton", cells: Cells, rng: Generator | None, patch: Patch, out: Cells
) -> None:
    """Write the `patch` of each later stage of `cells` into `out`, shaped (n, time, *patch)."""
    times = range(1, out.shape[1])
    if rng is not None:
        for time in times:
            cells = evolve(automaton, cells, 1, rng)
            out[:, time] = cells[:, *patch]
        return
    for block, grid in _grids(automaton, cells, automaton.boundary):
        for time in times:
            grid.advance(1)
            grid.read(out[block, time], patch)


def _grids(
    automaton: "Automaton", cells: Cells, boundary: str | None
) -> Iterator[tuple[slice, Grid]]:
    """The batch in blocks that are small enough to stay in cache from one step to the next."""
    kernel = kernel_for(automaton)
    halo = automaton.radius if boundary else 0
    padded = math.prod(size + 2 * halo for size in cells.shape[1:])
    for block in _blocks(len(cells), kernel.lanes * max(strip_bytes(kernel) // padded, 1)):
        yield block, Grid(automaton, kernel, cells[block], boundary)


def _blocks(count: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def _perturb(automaton: "Automaton", cells: Cells, rng: Generator) -> Cells:
    """Move each cell, with chance `noise`, to one of the other states, all equally likely."""
    flat = cells.reshape(-1)
    for block in _blocks(len(flat), _NOISE_BLOCK_CELLS):
        part = flat[block]
        struck = rng.random(len(part)) < automaton.noise
        if automaton.states == 2:
            part ^= struck
        else:
            moves = rng.integers(1, automaton.states, np.count_nonzero(struck))
            part[struck] = (part[struck] + moves) % automaton.states
    return flat.reshape(cells.shape)


def _in_background(
    automaton: "Automaton", cells: Cells, steps: int
) -> Iterator[tuple[slice, "Automaton", Cells, Patch]]:
    """Blocks of the batch, each set in a torus so large that no patch can tell within `steps`."""
    reach = automaton.radius * steps
    # Opposite sides can share one stretch of background, unless noise or rules vary along it.
    margin = reach if automaton.noise or automaton.is_hybrid else -(-reach // 2)
    shape = tuple(size + 2 * margin for size in cells.shape[1:])
    if math.prod(shape) - math.prod(cells.shape[1:]) > MAX_BACKGROUND_CELLS:
        raise InputError(
            f"{steps} steps with automaton.boundary=infinite need a lattice of shape {shape}, "
            f"and at most {MAX_BACKGROUND_CELLS:,} cells can be added; take fewer steps"
        )
    torus = replace(automaton, boundary="periodic", boundary_state=0)
    patch = tuple(slice(margin, margin + size) for size in cells.shape[1:])
    for block in _blocks(len(cells), max(_BACKGROUND_BLOCK_CELLS // math.prod(shape), 1)):
        padded = np.full((len(cells[block]), *shape), automaton.boundary_state, np.uint8)
        padded[:, *patch] = cells[block]
        yield block, torus, padded, patch


def _steps_in_tiles(automaton: "Automaton", cells: Cells) -> int:
    """How long `_in_tiles` can run before the overlap adds an eighth to a tile; 0 if never."""
    lanes = kernel_for(automaton).lanes
    if len(cells) >= lanes or cells.size < _TILED_CELLS or automaton.is_hybrid:
        return 0
    return int(cells.shape[1] // (lanes * 16 * max(automaton.radius, 1)))


def _in_tiles(automaton: "Automaton", cells: Cells, steps: int) -> Cells:
    """Evolve a few large lattices as a batch of overlapping tiles, which fills every lane.

    A tile runs with the automaton's own boundary. That is right where it ends with the lattice,
    and elsewhere spoils only the overlap, which is dropped.
    """
    tiles, length = kernel_for(automaton).lanes, cells.shape[1]
    overlap = automaton.radius * steps
    wrapped = overlap if automaton.boundary == "periodic" else 0
    source = np.concatenate([cells[:, length - wrapped :], cells, cells[:, :wrapped]], axis=1)
    kept = -(-length // tiles)
    size = kept + 2 * overlap
    blocks = list(_blocks(length, kept))
    starts = [
        min(max(block.start + wrapped - overlap, 0), source.shape[1] - size) for block in blocks
    ]
    batch = np.concatenate([source[:, start : start + size] for start in starts])
    evolved = np.split(_run(automaton, batch, steps, automaton.boundary), len(blocks))
    parts = [
        tile[:, block.start + wrapped - start : min(block.stop, length) + wrapped - start]
        for tile, block, start in zip(evolved, blocks, starts, strict=True)
    ]
    return np.concatenate(parts, axis=1)
