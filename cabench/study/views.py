"""`cabench.results`, `compare`, `report` and `ui`, four views of the runs, and `cabench.merge`."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cabench.display import Page
from cabench.errors import InputError, flag
from cabench.study import published as published_runs
from cabench.study.staleness import mark_stale
from cabench.tracking import address, schema
from cabench.tracking.store import Merged, Store
from cabench.tracking.stores import Stores
from cabench.tracking.values import to_text

if TYPE_CHECKING:
    from pandas import DataFrame

    from cabench.reporting.summary import Summary

Where = str | Sequence[str] | Mapping[str, Any]
"""Conditions on runs: "KEY=VALUE", several of those, or a dict in which a list means any of."""

_FORMATS = {".txt": "table", ".csv": "csv", ".json": "json", ".parquet": "parquet", ".tex": "latex"}


def results(
    experiment: str | Sequence[str] = (),
    *,
    where: Where = (),
    tracking_uri: str | Path | Sequence[str | Path] | None = None,
    published: bool = False,
    means: str | None = None,
    metric: str | None = None,
    output: str | Path | None = None,
    format: str | None = None,
) -> DataFrame:
    """Give the logged runs as a table: a row for each, with its settings and scores.

        cabench.results("quick", where={"model.name": ["tree", "mlp"]})

    Args:
        experiment: One name or several. By default, the experiment that was written last.
        where: Keeps only the runs with these values: a dict, or "KEY=VALUE".
        tracking_uri: One store or several; a Parquet file of this table counts as one. By default
            MLFLOW_TRACKING_URI, else ./mlruns.
        published: Read the runs that come with cabench, and no store. Each suite is an
            experiment, and by default all are read.
        means: class or rule: give the means over seeds for each of those, in place of the runs.
        metric: What `means` averages: skill by default, else as for `report`.
        output: A file to write the table to: .csv, .json, .parquet, .tex or .txt.
        format: table, csv, json, parquet or latex, whatever the file's suffix. Without `output`,
            the table is printed in that format.
    """
    from cabench.reporting import summary

    if metric is not None and means is None:
        raise InputError("--metric chooses what --means averages; add --means class or rule")
    path, format = _destination(output, format)
    source = _source(tracking_uri, published, path)
    table = _table(source, _chosen(source, experiment), where)
    if means is None:
        return _given(table, format, path, list(published_runs.origin(table)))
    found = summary.means(table, means, metric or "skill")
    if mark := published_runs.mark(table):
        marked = found.table.assign(published=mark)
        found = replace(found, table=marked, notes=[*found.notes, *published_runs.origin(table)])
    return _given(found, format, path, found.notes)


def compare(
    experiment: str | Sequence[str] = (),
    *,
    where: Where = (),
    tracking_uri: str | Path | Sequence[str | Path] | None = None,
    published: bool = False,
    output: str | Path | None = None,
    format: str | None = None,
) -> DataFrame:
    """Rank your learners among the published ones, on the runs that had the same examples.

        cabench.run("suite=standard", model=ExtraTreesClassifier())
        cabench.compare()

    Args:
        experiment, where, tracking_uri, output, format: As for `results`.
        published: Rank the published learners alone, as when there are no runs of yours.
            `experiment` then names their suite, by default standard.

    Returns:
        A row for each learner: its `score`, and its `difference` from the best published one.
    """
    from cabench.study import comparing

    names, conditions = _listed(experiment), _conditions(where)
    if not (published or names or _listed(tracking_uri) or _has_runs()):
        _tell("You have no runs yet: `cabench run suite=standard model=NAME` adds a learner.")
        published = True
    path, format = _destination(output, format)
    source = _source(tracking_uri, published, path)
    if published:
        suite, *others = names or [published_runs.STANDARD]
        if others:
            raise InputError("--published ranks one suite at a time: give one --experiment")
        if (found := comparing.of_published(suite, conditions)) is None:
            raise InputError(
                f"No published learner has a skill on all these problems of {suite}: "
                "choose a part with --where, such as task.name=cell"
            )
    else:
        names = _chosen(source, names)
        if (found := comparing.of_own(_table(source, names, where), conditions)) is None:
            raise InputError(
                f"No finished run of {', '.join(map(repr, names))} has the settings and examples "
                "of a published run with a skill.\n`cabench run suite=standard model=NAME` makes "
                "such runs, and `cabench compare --published` ranks the published learners alone."
            )
    return _given(found, format, path, found.notes)


def report(
    experiment: str | Sequence[str] = (),
    *,
    where: Where = (),
    tracking_uri: str | Path | Sequence[str | Path] | None = None,
    published: bool = False,
    output: str | Path = "report",
    by: str | None = None,
    metric: str = "skill",
) -> Page:
    """Write a page of figures, tables and findings on the logged runs. A notebook shows it.

    Args:
        experiment, where, tracking_uri: Which runs, as for `results`.
        published: Report on the runs that come with cabench. With nothing else chosen, each
            suite gets a page in a folder of its own, and the first page links to them.
        output: The folder for index.html, and for its figures and tables as files.
        by: A swept key to plot the scores against.
        metric: What the figures show: skill, accuracy, error, or any other that the runs logged.
    """
    from cabench.reporting import folder, page
    from cabench.study import comparing

    source, place = _source(tracking_uri, published), Path(output).expanduser()
    conditions = _conditions(where)
    if published and not (_listed(experiment) or conditions or by or metric != "skill"):
        return _report_on_each_suite(place)
    names = _chosen(source, experiment)
    table = _table(source, names, where)
    title = ", ".join(names) + (f" ({', '.join(conditions)})" if conditions else "")
    if mark := published_runs.mark(table):
        title = f"{'Published' if mark is True else 'Your and published'} results: {title}"
    if published and names == [published_runs.STANDARD]:
        board = comparing.of_published(published_runs.STANDARD, conditions)
    else:
        board = comparing.of_own(table, conditions)
    origin = list(published_runs.origin(table))
    index = page.write_report(
        table, place, title=title, by=by, metric=metric, leaderboard=board, origin=origin, mark=mark
    )
    # A report on several stores would show, in any one of them, runs that it doesn't hold.
    if source is not None and (store := source.only_store) is not None:
        for name in names:
            store.log_report(name, place, folder.written(place))
    return Page(index.resolve())


def _report_on_each_suite(place: Path) -> Page:
    """Suites differ in their learners and seeds, so one page for all would mix unlike means."""
    from cabench.reporting import page
    from cabench.reporting.blocks import Section
    from cabench.reporting.sections import leaderboard
    from cabench.study import comparing

    held = dict(published_runs.contents())
    links = {
        f"published-{x}/index.html": f"{x}: {published_runs.question(x)} ({held[x]})" for x in held
    }
    sections = [Section("suites", "A report on each suite", links=links)]
    if published_runs.STANDARD in held and (
        board := comparing.of_published(published_runs.STANDARD)
    ):
        sections.append(leaderboard.section(board))
    index = page.write(place, sections, title="Published results")
    for suite in held:  # `make classic` writes the user's own report to report/classic.
        report(suite, published=True, output=place / f"published-{suite}")
    return Page(index.resolve())


def ui(
    experiment: str | Sequence[str] = (),
    *,
    tracking_uri: str | Path | None = None,
    port: int | None = None,
) -> None:
    """Print a link to MLflow's UI on the runs, and serve it until it is interrupted.

    Args:
        experiment, tracking_uri: Which runs, as for `results`, from one store.
        port: On 127.0.0.1. By default 5000, if that is free.
    """
    from cabench.tracking.ui import serve

    store, names = Store(tracking_uri), _listed(experiment)
    # With no experiment left, the UI is still the way to restore one.
    with suppress(InputError):
        names = names or _announced([store.latest_experiment(deleted=True)])
    serve(store, list(dict.fromkeys(names)), port)


def merge(*stores: str | Path, tracking_uri: str | Path | None = None) -> list[Merged]:
    """Copy the runs of other stores, with their artifacts, into one. None is copied twice.

    Args:
        stores: The folders or tracking URIs to copy from.
        tracking_uri: The store to copy into. By default MLFLOW_TRACKING_URI, else ./mlruns.

    Returns:
        The counts for each store and experiment.
    """
    if not stores:
        raise InputError("merge takes the stores to copy from")
    sources = [Store(uri) for uri in stores]
    place = str(address.resolve(tracking_uri))
    for source in sources:
        if source.location == place:
            raise InputError(f"{place} can't be merged into itself: --tracking-uri names another")
        if not source.client.experiments(any_kind=True):
            raise InputError(f"There are no runs of cabench's to merge at {source.location}")
    target = Store(tracking_uri, create=True)
    return [merged for source in sources for merged in target.merge(source)]


def _source(tracking_uri: object, published: bool, output: Path | None = None) -> Stores | None:
    """The stores to read, or None for the published runs."""
    if flag("published", published) and _listed(tracking_uri):
        raise InputError("--published reads no store, so it can't go with --tracking-uri")
    stores = None if published else Stores(_listed(tracking_uri))
    if stores is not None and output is not None:
        stores.check_not_source(output)
    return stores


def _has_runs() -> bool:
    place = address.resolve(None)
    return (not isinstance(place, Path) or schema.exists(place)) and bool(Store().experiments())


def _table(stores: Stores | None, experiments: Sequence[str], where: Where) -> DataFrame:
    from cabench.reporting import selection

    if stores is None:
        table, held = published_runs.read(experiments), dict(published_runs.contents())
        _tell(*(f"Published suite {suite}: {held[suite]}." for suite in experiments))
    else:
        table = mark_stale(stores.table(experiments))
    return selection.where(table, _conditions(where))


def _destination(output: str | Path | None, format: str | None) -> tuple[Path | None, str | None]:
    if output is None:
        return None, format
    path = Path(output).expanduser()
    if not (format := format or _FORMATS.get(path.suffix.lower())):
        raise InputError(f"--output {path} must end in {', '.join(_FORMATS)}, or take --format")
    if path.resolve() == published_runs.FILE.resolve():
        raise InputError(f"--output {path} would replace the published runs")
    return path, format


def _given(
    found: DataFrame | Summary, format: str | None, path: Path | None, notes: Sequence[str]
) -> DataFrame:
    """Write a table if that was asked for, with the notes that its format has no room for."""
    from cabench.reporting import formats
    from cabench.reporting.summary import Summary
    from cabench.study.results import Results, Summarised

    if format is not None:
        formats.write_table(found, format, path)
        if not (isinstance(found, Summary) and format in ("table", "latex")):
            _tell(*notes)
    return Summarised(found) if isinstance(found, Summary) else Results(found)


def _tell(*lines: str) -> None:
    sys.stderr.writelines(f"{line}\n" for line in lines)


def _conditions(where: Where) -> list[str]:
    if not isinstance(where, Mapping):
        return _listed(where)
    from cabench.study.values import read_values

    return [
        f"{key}={','.join(map(to_text, read_values(key, value)[0]))}"
        for key, value in where.items()
    ]


def _chosen(stores: Stores | None, experiment: str | Sequence[str]) -> list[str]:
    if names := list(dict.fromkeys(_listed(experiment))):
        return names
    return (
        list(published_runs.sizes()) if stores is None else _announced(stores.latest_experiments())
    )


def _announced(names: list[str]) -> list[str]:
    listed = ", ".join(map(repr, names))
    _tell(f"Reading experiment {listed}; --experiment NAME chooses another.")
    return names


def _listed(value: object) -> list[Any]:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(value)
    return [] if value is None else [value]
