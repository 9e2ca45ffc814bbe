"""Lattices cut from observed histories whose rule is unknown."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from cabench.automata import regions
from cabench.automata.cells import Cells
from cabench.automata.regions import Shape
from cabench.errors import InputError
from cabench.inference import Boundary, Finding, Geometry, infer, infer_geometry
from cabench.memory import require_memory
from cabench.reading import Layout, Reading, file_digest, read_file
from cabench.sources import copies, splits
from cabench.sources.data import Data
from cabench.sources.edges import checked_boundary, checked_boundary_state
from cabench.sources.excerpts import Excerpts, positions
from cabench.sources.source import Request, Split

_SURVEYED_EXAMPLES = 2**17


@dataclass(frozen=True, kw_only=True)
class Recorded:
    """The histories in a file. It pickles small: each process reads the file once for itself."""

    path: Path = field(compare=False)
    digest: str
    """The SHA-256 of the file."""
    layout: Layout
    states: int
    shape: Shape
    lengths: tuple[int, ...] = field(compare=False, repr=False)
    """The number of time steps in each history."""
    given_boundary: str | None = None
    given_boundary_state: int | None = None

    dynamics: ClassVar[None] = None
    episodes: ClassVar[bool] = False

    @property
    def dimensions(self) -> int:
        return len(self.shape)

    @property
    def reading(self) -> Reading:
        return read_file(self.path, self.digest, self.layout)

    @property
    def histories(self) -> tuple[Cells, ...]:
        """One read-only array for each history, shaped (time, *shape). Lengths may differ."""
        return self.reading.histories

    @property
    def originals(self) -> tuple[Cells, ...]:
        """The histories, less those that repeat another."""
        histories = self.histories
        return tuple(histories[at] for at in splits.originals(self._lengths, self._lineages))

    @cached_property
    def geometry(self) -> Geometry:
        """What the record shows of its rule's radius and of its boundary."""
        return infer_geometry(self.originals, self.states)

    @property
    def boundary(self) -> str:
        return self.given_boundary or self.geometry.boundary

    @property
    def boundary_state(self) -> int:
        if self.given_boundary_state is not None:
            return self.given_boundary_state
        return self.geometry.boundary_state if self.boundary == "fixed" else 0

    def infer(self) -> Finding:
        """The rule behind the histories, under the boundary that was given, if one was."""
        given = Boundary(self.boundary, self.boundary_state) if self.given_boundary else None
        return infer(self.originals, self.states, given)

    @property
    def depth(self) -> int:
        return self.geometry.history

    def facts(self) -> dict[str, Any]:
        return {
            "path": str(self.path),
            "sha256": self.digest,
            "histories": len(self._lengths),
            "copies": len(self._lengths) - int(self._lineages.max()) - 1,
            "period": _closing_period(max(self.histories, key=len)),
            "notes": list(self.reading.notes),
            "steps": int(self._lengths.sum()),
        }

    def settings(self) -> dict[str, Any]:
        given = {"boundary": self.given_boundary, "boundary_state": self.given_boundary_state}
        return {"path": str(self.path), **asdict(self.layout), **given, "sha256": self.digest}

    def light_cone(self, region: Shape, steps: int) -> Shape:
        if self.geometry.radius is None:
            raise InputError(
                "task.window=cone needs the rule's radius, and this record shows no rule: give "
                f"an odd number of cells ({2 * steps + 1} is one cell's cone at radius 1)"
            )
        return regions.light_cone(region, self.geometry.radius, steps)

    def changed(self, *, width: int | None, noise: float | None, start: bool) -> Self:
        if start:
            raise InputError("a record has no random start to change: leave the key out")
        if width is not None or noise is not None:
            raise InputError("a record has the width and the noise of its file: leave the key out")
        return self

    def check(self, request: Request, data: Data, *, span: int, example_bytes: int) -> None:
        data.refuse_start("automaton=recorded, whose lattices come from its file")
        splits.check_lengths(self._lengths, self._lineages, span, request.times[-1])
        held = int(self._lengths.sum()) * self._per_start(request)
        require_memory(
            min(data.n_train + 2 * data.n_test, held) * example_bytes,
            f"data.n_train={data.n_train} and data.n_test={data.n_test}",
        )

    def split(self, request: Request, data: Data, seed: int) -> Split:
        span, per_start = request.times[-1], self._per_start(request)
        parts = splits.split(
            self._lengths, self._lineages, span, data=data, per_start=per_start, seed=seed
        )
        return Split(
            train=self._excerpts(parts.train, data.n_train, (seed, 0)),
            selection=self._excerpts(parts.selection, data.n_test, (seed, 1)),
            test=self._excerpts(parts.test, data.n_test, (seed, 2)),
            folds=parts.folds,
        )

    def survey(self, request: Request, time: int, data: Data) -> Iterator[Cells]:
        """Examples from all over the file."""
        rng = np.random.default_rng(0)
        starts = splits.draw_starts(self._lengths, request.times[-1], _SURVEYED_EXAMPLES, rng)
        excerpts = self._excerpts(starts, _SURVEYED_EXAMPLES, (0, 3))
        for (lattices,) in excerpts.blocks(replace(request, times=[time])):
            yield lattices

    @cached_property
    def _lengths(self) -> splits.Indices:
        return np.array(self.lengths)

    @cached_property
    def _lineages(self) -> splits.Indices:
        return copies.lineages(self.histories)

    def _per_start(self, request: Request) -> int:
        return math.prod(positions(self.shape, request.region, self.boundary == "periodic"))

    def _excerpts(self, starts: splits.Starts, size: int, seed: tuple[int, int]) -> Excerpts:
        return Excerpts(
            histories=self.histories,
            lineages=self._lineages,
            periodic=self.boundary == "periodic",
            starts=starts,
            size=size,
            seed=seed,
        )


def _closing_period(history: Cells) -> int | None:
    """The period with which the last quarter of a history repeats earlier rows, if it does."""
    rows, tail = history.reshape(len(history), -1), max(len(history) // 4, 2)
    # Only the nearest few recurrences are tried: a narrow lattice has many by chance.
    periods = np.flatnonzero((rows[-2::-1] == rows[-1]).all(axis=1))[:16] + 1
    repeats = (p for p in periods.tolist() if np.array_equal(rows[-tail:], rows[-tail - p : -p]))
    return next(repeats, None)


def recorded(
    path: str | Path | None = None,
    *,
    dimensions: int | None = None,
    states: int | None = None,
    header: bool | None = None,
    index: bool | None = None,
    threshold: float | None = None,
    cell_size: int | None = None,
    boundary: str | None = None,
    boundary_state: int | None = None,
) -> Recorded:
    """Read observed histories. docs/recorded.md gives the formats; None is read from the file."""
    if not isinstance(path, str | Path):
        raise InputError(f"automaton.path={path!r} must name a file of text, arrays or pictures")
    layout = Layout(
        dimensions=dimensions,
        states=states,
        header=header,
        index=index,
        threshold=threshold,
        cell_size=cell_size,
    )
    path = Path(path).expanduser().absolute()
    digest = file_digest(path)
    histories = read_file(path, digest, layout).histories
    states = layout.states or max(2, *(int(history.max()) + 1 for history in histories))
    return Recorded(
        path=path,
        digest=digest,
        layout=layout,
        states=states,
        shape=histories[0].shape[1:],
        lengths=tuple(map(len, histories)),
        given_boundary=None if boundary is None else checked_boundary(boundary),
        given_boundary_state=checked_boundary_state(boundary_state, boundary, states),
    )
