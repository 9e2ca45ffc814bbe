"""Episodes that are read from a file, or from one for training and one for the test."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from cabench.automata.cells import MAX_STATES, Cells
from cabench.automata.regions import Shape
from cabench.errors import InputError, whole_number
from cabench.reading.episodes import EpisodeFile, episodes_digest, read_episodes
from cabench.reading.files import naming
from cabench.sources import kinship
from cabench.sources.data import Data
from cabench.sources.edges import checked_boundary, checked_boundary_state
from cabench.sources.episodes import (
    HISTORY,
    PARTS,
    SELECTION,
    SHOWN_EPISODES,
    SURVEYED_EPISODES,
    TEST,
    FixedEpisodes,
    Frames,
)
from cabench.sources.folds import FOLDS, folds_from
from cabench.sources.source import HiddenRules, Request, Split


@dataclass(frozen=True)
class _File:
    key: str
    path: Path = field(compare=False)
    digest: str
    states: int | None

    def read(self) -> EpisodeFile:
        with naming(self.key, self.path):
            return read_episodes(self.path, self.digest, self.states)


@dataclass(frozen=True, kw_only=True)
class EpisodeFiles(FixedEpisodes):
    """It pickles small: each process reads the files once for itself."""

    file: _File
    test_file: _File | None
    states: int
    shape: Shape
    steps: int
    boundary: str
    boundary_state: int

    name: ClassVar[str] = "episodes"

    def __getstate__(self) -> dict[str, Any]:
        return {key: vars(self)[key] for key in self.__dataclass_fields__ if key in vars(self)}

    @property
    def depth(self) -> int:
        return min(HISTORY, max(self.steps // 2, 2))

    @property
    def histories(self) -> tuple[Cells, ...]:
        return tuple(self.file.read().frames[:SHOWN_EPISODES])

    def settings(self) -> dict[str, Any]:
        test = self.test_file
        return {
            "path": str(self.file.path),
            "sha256": self.file.digest,
            "test_path": test and str(test.path),
            "test_sha256": test and test.digest,
            "states": self.states,
        }

    def facts(self) -> dict[str, Any]:
        pool, test, left_out = self._sets
        what = "them, or parts of them" if self._without_rules else "their rules"
        note = f"{left_out:,} episodes are left out of training: the test file has {what}."
        return {
            "path": str(self.file.path),
            "sha256": self.file.digest,
            "steps": self.steps,
            "episodes": len(pool.frames) + left_out,
            "test_episodes": test and len(test.frames),
            "notes": [*self._caveats(), *([note] if left_out else [])],
        }

    def light_cone(self, region: Shape, steps: int) -> Shape:
        raise InputError(
            "task.window=cone needs the rules' radius, which a file of episodes doesn't give: "
            "give an odd number of cells"
        )

    def split(self, request: Request, data: Data, seed: int) -> Split:
        pool, test, _ = self._sets
        rng = np.random.default_rng(seed)
        kinds, kind = np.unique(pool.hidden.kin, return_inverse=True)
        order = rng.permutation(len(kind))
        parts = (rng.permutation(len(kinds)) % self._parts)[kind[order]]
        members = [order[parts == part] for part in range(self._parts)]
        # The folds take turns, so that even a few training episodes fill them all.
        turns = np.concatenate([np.arange(len(each)) for each in members[:FOLDS]])
        first = np.argsort(turns, kind="stable")[: data.n_train]
        fold = np.repeat(range(FOLDS), [len(each) for each in members[:FOLDS]])
        tested = members[TEST] if test is None else np.arange(len(test.frames))
        return Split(
            train=pool.take(np.concatenate(members[:FOLDS])[first]),
            selection=pool.take(members[SELECTION][: data.n_test]),
            test=(test or pool).take(tested[: data.n_test]),
            folds=folds_from(fold[first]),
        )

    def survey(self, request: Request, time: int, data: Data) -> Iterator[Cells]:
        frames = (self.test_file or self.file).read().frames
        yield frames[:: -(-len(frames) // SURVEYED_EPISODES), time]

    def _held(self, wanted: int) -> int:
        pool, test, _ = self._sets
        return min(wanted, sum(len(each.frames) for each in (pool, test) if each))

    @property
    def _parts(self) -> int:
        return PARTS if self.test_file is None else PARTS - 1

    @cached_property
    def _sets(self) -> tuple[Frames, Frames | None, int]:
        """The episodes to split, those of the test file, and how many the test's rules exclude."""
        sets = zip(self._files, self._hidden, strict=True)
        pool, *tests = (Frames(each.read().frames, hidden) for each, hidden in sets)
        left_out = 0
        if tests and (shared := np.isin(pool.hidden.kin, tests[0].hidden.kin)).any():
            pool, left_out = pool.take(np.flatnonzero(~shared)), int(shared.sum())
        if (count := len(np.unique(pool.hidden.kin))) < self._parts:
            raise InputError(
                f"automaton.path={self.file.path} must hold episodes of at least {self._parts} "
                f"rules{' that automaton.test_path lacks' * bool(tests)}, and has {count}; "
                "histories of one rule go with automaton=recorded"
            )
        return pool, next(iter(tests), None), left_out

    @property
    def _files(self) -> list[_File]:
        return [each for each in (self.file, self.test_file) if each]

    @property
    def _without_rules(self) -> list[_File]:
        return [each for each in self._files if each.read().rules is None]

    @cached_property
    def _hidden(self) -> list[HiddenRules]:
        """For each file, which episodes belong together, by the best means that both allow."""
        files = [each.read() for each in self._files]
        if self._without_rules:
            frames = np.concatenate([each.frames[:, : self.steps] for each in files])
            kin = np.split(kinship.by_overlaps(frames).kin, [len(files[0].frames)])
            return [HiddenRules(kin=each) for each in kin[: len(files)]]
        ruled = [(each.rules, each.frames) for each in files if each.rules is not None]
        tables = [found for each in ruled if (found := kinship.by_tables(*each, self.states))]
        return tables if len(tables) == len(files) else [kinship.by_names(x) for x, _ in ruled]

    def _caveats(self) -> Iterator[str]:
        """What the split can't promise."""
        if without := self._without_rules:
            yield (
                f'automaton.{without[0].key} gives no rules ("rule" in JSON, an array "rules" in '
                "an NPZ), so a test episode's rule may occur in training."
            )
        elif self._hidden[0].tables is None:
            yield (
                "Rules are told apart only by their spelling, so a test rule may occur in "
                "training under another, or as its mirror image or twin."
            )
        elif len({each.tables.shape[1] for each in self._hidden if each.tables is not None}) > 1:
            yield "The files' rules are of two families, so a rule of both may occur in training."


def _file(key: str, path: object, states: int | None) -> _File:
    if not isinstance(path, str | Path):
        raise InputError(f"automaton.{key}={path!r} must name a .jsonl, .npy or .npz file")
    path = Path(path).expanduser().absolute()
    with naming(key, path):
        return _File(key, path, episodes_digest(path), states)


def _with_states(file: _File, states: int) -> _File:
    return file if file.read().frames.max() > 1 else replace(file, states=states)


def episodes_in(
    path: str | Path | None = None,
    *,
    test_path: str | Path | None = None,
    boundary: str = "periodic",
    boundary_state: int | None = None,
    states: int | None = None,
) -> EpisodeFiles:
    """Read histories that each have a rule of their own. docs/unseen-rules.md gives the formats."""
    states = None if states is None else whole_number("automaton.states", states, 2, MAX_STATES)
    file = _file("path", path, states)
    test_file = None if test_path is None else _file("test_path", test_path, states)
    frames = [each.read().frames for each in (file, test_file) if each]
    if len({each.shape[2:] for each in frames}) > 1:
        raise InputError(
            f"automaton.path has lattices of the shape {frames[0].shape[2:]}, "
            f"and automaton.test_path of {frames[1].shape[2:]}: they must be the same"
        )
    states = states or max(2, *(int(each.max()) + 1 for each in frames))
    if states > 2:
        # A file in which only two of the states occur would otherwise have them renumbered.
        file, test_file = _with_states(file, states), test_file and _with_states(test_file, states)
    return EpisodeFiles(
        file=file,
        test_file=test_file,
        states=states,
        shape=frames[0].shape[2:],
        steps=min(each.shape[1] for each in frames),
        boundary=checked_boundary(boundary),
        boundary_state=checked_boundary_state(boundary_state, boundary, states) or 0,
    )
