"""Running what a plan's experiment is missing, and logging each result as it ends."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cabench.errors import InputError
from cabench.experiment.result import Result
from cabench.experiment.run import attempt
from cabench.experiment.spec import Spec
from cabench.study import workers
from cabench.study.plan import ON_THIS_MACHINE, Plan
from cabench.study.specs import SAVING
from cabench.study.versions import results_version
from cabench.tracking import address
from cabench.tracking.store import Store

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Outcome:
    table: DataFrame
    """The plan's runs as the store now holds them, old and new."""
    reused: int
    failures: list[str]
    """A line for each run or job that failed this time."""


def open_store(plan: Plan) -> Store:
    is_sqlite = isinstance(address.resolve(plan.tracking_uri), Path)
    if is_sqlite and plan.launcher not in ON_THIS_MACHINE:
        raise InputError(
            f"hydra/launcher={plan.launcher} can't log to SQLite, which is for one machine.\n"
            "Start an MLflow server and add tracking.uri=http://HOST:PORT; see docs/cluster.md."
        )
    return Store(plan.tracking_uri, create=True)


def run_one(plan: Plan, store: Store) -> tuple[Result, bool]:
    """The result of a plan with one spec, and whether the store already held it."""
    (spec,) = plan.specs
    if run_id := _reusable(plan, store).get(spec.key):
        return store.record(run_id), True
    result = attempt(spec)
    return replace(result, run_id=store.log(plan.experiment, result)), False


def run_sweep(plan: Plan, store: Store, *, own_process: bool = False) -> Outcome:
    """`own_process` says that nothing but planning has run in this process, on one thread."""
    reusable = _reusable(plan, store)
    missing = [spec for spec in plan.specs if spec.key not in reusable]
    failures: list[str] = []
    if missing and plan.launcher:
        from cabench.study.launchers import launch

        failures = launch(plan, missing, store)
        store.tidy(plan.experiment)  # A job that died may have left its run half-written.
    elif missing:
        failures = _run_locally(plan, missing, store, own_process)
    return Outcome(_rows(plan, store), len(reusable), failures)


def log_all(results: Iterable[Result], store: Store, experiment: str) -> list[str]:
    """Log results as they come, and return a line for each failure."""
    failures = []
    for result in results:
        run_id = store.log(experiment, result)
        if result.status == "failed":
            failures.append(f"{result.name} ({run_id}): {result.reason}")
    return failures


def _reusable(plan: Plan, store: Store) -> dict[str, str]:
    """The run id for each key that today's code has answered, with the artifacts asked for."""
    store.tidy(plan.experiment)
    if plan.force:
        return {}
    done = store.done(plan.experiment)
    found = {}
    for spec in plan.specs:
        version, run_id = done.get(spec.key, ("", ""))
        if version == spec.version and _has_artifacts(spec, store, run_id):
            found[spec.key] = run_id
    return found


def _has_artifacts(spec: Spec, store: Store, run_id: str) -> bool:
    wanted = [key for key in SAVING if spec.params[key]]
    saved = store.record(run_id).params if wanted else {}
    return all(saved.get(key) for key in wanted)


def _run_locally(plan: Plan, specs: list[Spec], store: Store, own_process: bool) -> list[str]:
    from tqdm import tqdm

    # The user's code may have started threads or a GPU on import, and neither survives a fork.
    own_code = all(spec.version == results_version() for spec in specs)
    fork = own_process and own_code and sys.platform == "linux"
    if fork:
        tqdm.monitor_interval = 0  # Its thread could hold a lock at the moment of a fork.
    results = workers.results(specs, plan.workers, fork=fork)
    progress = tqdm(
        results,
        total=len(plan.specs),
        initial=len(plan.specs) - len(specs),
        unit="run",
        # Learners differ a hundredfold in cost, so the time left comes from the overall mean.
        smoothing=0,
        miniters=1,
        mininterval=0.1 if sys.stderr.isatty() else 30,
    )
    with closing(results), progress:
        return log_all(progress, store, plan.experiment)


def _rows(plan: Plan, store: Store) -> DataFrame:
    from pandas import DataFrame

    if plan.experiment not in store.experiments():
        return DataFrame()
    table = store.table([plan.experiment])
    versions = {spec.key: spec.version for spec in plan.specs}
    current = table[table["run_key"].map(versions) == table["results_version"]]
    return current.reset_index(drop=True)
