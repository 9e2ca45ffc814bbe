"""Running a stored run again. A store is data: it gives plain values, and never chooses code."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cabench.display import Rows, Shown, TitledRows
from cabench.errors import InputError, one_of, with_users_code
from cabench.experiment.result import Result
from cabench.experiment.spec import Spec
from cabench.study.axes import Axis
from cabench.study.composer import COMPONENTS, Composer
from cabench.study.parts import PLAIN_MODEL_KEYS, SEARCHES, object_nodes
from cabench.study.plan import plan_grids
from cabench.study.sweep import attempt_one
from cabench.study.values import Given
from cabench.tracking.store import Store


@dataclass(frozen=True, repr=False)
class Reproduction(Shown):
    """A stored run, beside the same run done now."""

    stored: Result
    fresh: Result

    @property
    def scores(self) -> dict[str, tuple[float | None, float | None]]:
        """Each metric but the timings, as stored and as found now."""
        names = dict.fromkeys([*self.fresh.metrics, *self.stored.metrics])
        return {
            name: (self.stored.metrics.get(name), self.fresh.metrics.get(name))
            for name in names
            if not name.endswith("_seconds")
        }

    @property
    def differing(self) -> list[str]:
        """A metric that only a later version logs contradicts nothing."""
        is_later = self.fresh.version != self.stored.version
        return [
            name
            for name, (old, new) in self.scores.items()
            if not (old is None and is_later)
            and (old is None or new is None or not math.isclose(old, new, abs_tol=1e-12))
        ]

    @property
    def matches(self) -> bool:
        """Whether both have the same scores, or both were skipped."""
        statuses = {self.stored.status, self.fresh.status}
        return statuses == {"skipped"} or (statuses == {"finished"} and not self.differing)

    def sections(self) -> Iterator[TitledRows]:
        yield self.fresh.name, self._score_rows()
        yield "Outcome", (("-", sentence) for sentence in self.verdict())

    def __repr__(self) -> str:
        scores = [f"{name:<22}{numbers}" for name, numbers in self._score_rows()]
        return "\n".join([self.fresh.name, *scores, *self.verdict()])

    def verdict(self) -> Iterator[str]:
        stored, fresh = self.stored, self.fresh
        if fresh.key != stored.key:
            yield "The installed configs, or the data file, differ from those of the stored run."
        if fresh.version != stored.version:
            yield "The code or its libraries changed since the stored run."
        if {stored.status, fresh.status} == {"finished"}:
            yield "The scores differ." if self.differing else "The scores match."
        else:
            yield f"No scores to compare: the run was {stored.status}, and is {fresh.status} now."
            yield fresh.reason or stored.reason

    def _score_rows(self) -> Rows:
        if self.scores:
            yield "", f"{'stored':>10}{'now':>10}"
        for name, pair in self.scores.items():
            numbers = "".join(f"{'-' if x is None else format(x, '.6f'):>10}" for x in pair)
            yield name, numbers + "  differs" * (name in self.differing)


def reproduce(
    run_id: str, *, tracking_uri: str | Path | None = None, config_dir: str | Path | None = None
) -> Reproduction:
    """Do a logged run again, and compare the scores. Nothing is logged.

    Args:
        run_id: The run's id, or its first digits.
        tracking_uri: The store that holds it. By default MLFLOW_TRACKING_URI, else ./mlruns.
        config_dir: The folder of your own configs and code that the run used.

    Returns:
        Both runs' scores, and whether they agree: `matches`.
    """
    return run_again(run_id, tracking_uri, config_dir, own_process=False)


def run_again(
    run_id: str, tracking_uri: str | Path | None, config_dir: str | Path | None, own_process: bool
) -> Reproduction:
    store = Store(tracking_uri)
    stored = store.record(store.whole_id(run_id))
    with with_users_code(config_dir):
        spec = stored_spec(stored, config_dir)
        return Reproduction(stored, attempt_one(spec, None, own_process=own_process))


def stored_spec(
    stored: Result, config_dir: str | Path | None, given: Mapping[str, Given] | None = None
) -> Spec:
    """The spec of a stored run. `given` holds the objects from Python that it was run with."""
    composer, given = Composer(config_dir), given or {}
    record = {"test": {}, **stored.config}  # Runs of 0.1.0 have none.
    for section in (*COMPONENTS, "data", "test", "tuning"):
        if not isinstance(record.get(section), dict):
            raise InputError(f"run {stored.run_id} has no `{section}` in its stored config")
    try:
        choices = {
            group: one_of(group, record[group].get("name"), composer.options(group))
            for group in COMPONENTS
            if group not in given
        }
    except InputError as error:
        raise InputError(
            f"the run's {error}.\nName its folder with --config-dir; "
            "a run of Python objects is repeated by its script, with force=true, and explained "
            "by giving them to cabench.explain."
        ) from None
    installed = composer.compose(tuple(f"{group}={name}" for group, name in choices.items()))
    installed = installed | object_nodes({group: each.thing for group, each in given.items()})

    grid = {group: Axis(group, (option,)) for group, option in {**choices, **given}.items()}
    for key, value in _plain_settings(record, installed).items():
        if _is_code(value):
            raise InputError(
                f"run {stored.run_id} sets {key} to code or an interpolation, which a store may "
                "not choose; put it in a YAML file and name its folder with --config-dir"
            )
        grid[key] = Axis(key, (value,), prefix="++", merges=False)
    return plan_grids([grid], composer, is_sweep=False).specs[0]


def _plain_settings(record: dict[str, Any], installed: dict[str, Any]) -> dict[str, Any]:
    """The stored settings that differ from the installed ones, and that a record may give."""
    settings = {"seed": record.get("seed")}
    for section in ("automaton", "task", "data", "test", "tuning"):
        settings |= _changes(section, record[section], installed[section])
    # Left unset, these would take a record's defaults, which the stored run may not have had.
    settings |= {f"data.{key}": record["data"].get(key) for key in ("n_train", "n_test")}
    settings["task.window"] = record["task"].get("window")
    settings["task.history"] = record["task"].get("history", 1)
    stored, ours = record["model"], installed["model"]
    # A search that the run deleted is an empty one.
    plain = {key: None for key in SEARCHES if key in ours}
    plain |= {
        key: value
        for key, value in stored.items()
        if key not in ("name", "version")
        and (key in PLAIN_MODEL_KEYS or not isinstance(value, dict))
    }
    settings |= _changes("model", plain, ours)
    for form in ("estimator", "regressor"):
        theirs, mine = stored.get(form), ours.get(form)
        if isinstance(theirs, dict) and mine and theirs.get("_target_") == mine.get("_target_"):
            changes = _changes(f"model.{form}", theirs, mine)
            settings |= {key: value for key, value in changes.items() if not _is_code(value)}
    return settings


def _changes(section: str, stored: dict[Any, Any], installed: dict[str, Any]) -> dict[str, Any]:
    return {
        f"{section}.{key}": {key: value} if _is_special(key) else value
        for key, value in stored.items()
        # By spelling, since 1 and 1.0 differ to an estimator.
        if key not in installed or repr(installed[key]) != repr(value)
    }


def _is_special(key: object) -> bool:
    return isinstance(key, str) and (key.startswith("_") or "." in key)


def _is_code(value: Any) -> bool:
    if isinstance(value, dict):
        return any(_is_special(key) or _is_code(item) for key, item in value.items())
    if isinstance(value, list | tuple):
        return any(map(_is_code, value))
    return isinstance(value, str) and "${" in value
