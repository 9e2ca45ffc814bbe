"""The store: where results are logged, and read back."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import yaml

from cabench.errors import InputError
from cabench.experiment.result import Result, Status
from cabench.tracking import address, contents, schema
from cabench.tracking.database import Database
from cabench.tracking.entry import KEY, REASON, STATUS, VERSION, Backend, Entry, Stored
from cabench.tracking.values import from_text

if TYPE_CHECKING:
    from pandas import DataFrame

# PostgreSQL holds 256 characters, and a deleted experiment's name gains a few.
_NAME_LENGTH = 200


class Store:
    """An MLflow store: an SQLite file with artifacts beside it, or a tracking server.

    `uri` is a folder, `sqlite:///FILE` or `http(s)://HOST:PORT`. None means
    `MLFLOW_TRACKING_URI`, or else the folder `./mlruns`. A store can be pickled, and the pickle
    holds no password. Whatever keeps it from being read or written raises `InputError`.
    """

    location: str
    """For people: the database's path, or the server's URL without its login."""
    uri: str
    """For MLflow: the same as a tracking URI."""
    is_local: bool

    def __init__(self, uri: str | None = None, *, create: bool = False) -> None:
        place = address.resolve(uri)
        self.location = str(place)
        self.is_local = isinstance(place, Path)
        self._backend: Backend
        if isinstance(place, Path):
            self.uri = schema.sqlite_uri(place)
            self._backend = Database(place, create=create)
        else:
            from cabench.tracking.server import Server

            self.uri = place
            self._backend = Server(place)

    def log(self, experiment: str, result: Result) -> str:
        """Write one run, and return its id."""
        return self._write(experiment, contents.result_entry(result))

    def log_report(self, experiment: str, folder: Path, files: Iterable[str]) -> str | None:
        """Write a report as a run that the table leaves out.

        Only `files` are taken from `folder`, which may hold the user's own files too. A store
        that may only be read can still be reported on, so a refusal is a warning and gives None.
        """
        try:
            return self._write(experiment, contents.report_entry(folder, files))
        except InputError as error:
            logging.getLogger(__name__).warning("The report is not logged to MLflow. %s", error)
            return None

    def log_evaluation(
        self,
        experiment: str,
        name: str,
        params: Mapping[str, Any],
        metrics: Mapping[str, float],
        tables: Mapping[str, DataFrame],
    ) -> str:
        """Write figures and tables, each as `NAME.json`, as a run that the table leaves out."""
        return self._write(experiment, contents.evaluation_entry(name, params, metrics, tables))

    def tidy(self, experiment: str) -> None:
        """Before a sweep: clear what killed writers left half-written."""
        self._backend.tidy(_checked(experiment))

    def experiments(self) -> list[str]:
        """Return the names of the experiments that hold results, sorted."""
        return sorted(self._backend.experiments())

    def latest_experiment(self) -> str:
        """Return the experiment that a result was last written to."""
        if not (names := self._backend.experiments()):
            raise InputError(f"There are no runs at {self.location}: start with `cabench run`")
        return names[0]

    def experiment_id(self, experiment: str) -> str:
        """Return MLflow's id for an experiment."""
        if (found := self._backend.experiment_id(_checked(experiment))) is None:
            names = ", ".join(map(repr, self.experiments())) or "none"
            raise InputError(
                f"There is no experiment {experiment!r} at {self.location}: it has {names}"
            )
        return found

    def done(self, experiment: str) -> dict[str, tuple[str, str]]:
        """Return the (version, run id) of the latest finished or skipped run for each key."""
        if (found := self._backend.experiment_id(_checked(experiment))) is None:
            return {}
        return {
            run.tags[KEY]: (run.tags[VERSION], run.run_id)
            for run in _current(self._backend.results(found, tags_only=True))
            if run.tags[STATUS] != "failed"
        }

    def table(self, experiments: Sequence[str]) -> DataFrame:
        """Return a row for each experiment and key: its latest run that didn't fail, if any."""
        from cabench.tracking.table import as_table

        ids = {name: self.experiment_id(name) for name in experiments}
        return as_table(
            [(name, run) for name in ids for run in _current(self._backend.results(ids[name]))]
        )

    def record(self, run_id: str) -> Result:
        """Return a run as it was stored, without its trials, predictions and model."""
        run = self._backend.result(run_id) if re.fullmatch("[0-9a-f]{32}", run_id) else None
        if run is None:
            raise InputError(
                f"There is no run {run_id!r} at {self.location}: `cabench results` lists the ids"
            )
        try:
            config = yaml.safe_load(self._backend.read_artifact(run_id, contents.CONFIG))
        except (yaml.YAMLError, UnicodeError):
            config = None
        if not isinstance(config, dict):
            raise InputError(f"The {contents.CONFIG} of run {run_id} is not a plain YAML mapping")
        return Result(
            name=run.name,
            key=run.tags[KEY],
            version=run.tags[VERSION],
            status=cast(Status, run.tags[STATUS]),
            reason=run.tags.get(REASON, ""),
            config=config,
            params={name: from_text(name, text) for name, text in run.params.items()},
            metrics={k: x for k, x in run.metrics.items() if k != contents.SEARCH_METRIC},
            run_id=run_id,
        )

    def _write(self, experiment: str, entry: Entry) -> str:
        return self._backend.write(_checked(experiment), entry)


def _checked(experiment: object) -> str:
    if not (
        isinstance(experiment, str)
        and experiment.strip()
        and experiment.isprintable()
        and len(experiment) <= _NAME_LENGTH
    ):
        raise InputError(
            f"experiment={experiment!r} must be text of 1 to {_NAME_LENGTH} printable characters"
        )
    return experiment


def _current(runs: Iterable[Stored]) -> list[Stored]:
    """Choose the run that stands for each key, from runs given oldest first."""
    chosen: dict[str, Stored] = {}
    for run in runs:
        # Tags can be removed in MLflow's UI, and a run without these answers no known question.
        if not {KEY, VERSION, STATUS} <= run.tags.keys():
            continue
        earlier = chosen.get(run.tags[KEY])
        # A failure hides no score of the same code, but one of older code is stale.
        stands = (
            earlier
            and earlier.tags[STATUS] != "failed"
            and earlier.tags[VERSION] == run.tags[VERSION]
        )
        if run.tags[STATUS] != "failed" or not stands:
            chosen[run.tags[KEY]] = run
    return list(chosen.values())
