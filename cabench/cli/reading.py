"""`cabench results`, `report` and `ui`: three views of the store."""

import sys
from pathlib import Path

from cabench.errors import InputError
from cabench.tracking.store import Store

_FORMATS = {".txt": "table", ".csv": "csv", ".json": "json", ".parquet": "parquet", ".tex": "latex"}


def results(
    tracking_uri: str | None,
    experiments: list[str],
    where: list[str],
    form: str | None,
    output: Path | None,
) -> None:
    from cabench.report import formats, selection

    form = form or (_FORMATS.get(output.suffix.lower()) if output else "table")
    if form is None:
        raise InputError(f"--output {output} must end in {', '.join(_FORMATS)}, or take --format")
    store = Store(tracking_uri)
    table = selection.where(store.table(_chosen(store, experiments)), where)
    formats.write_table(table, form, output)


def report(
    tracking_uri: str | None, experiments: list[str], where: list[str], output: Path, by: str | None
) -> None:
    from cabench.report import folder, page, selection

    store = Store(tracking_uri)
    names = _chosen(store, experiments)
    table = selection.where(store.table(names), where)
    title = ", ".join(names) + (f" ({', '.join(where)})" if where else "")
    index = page.write_report(table, output, title=title, by=by)
    print(f"Report: {index.resolve().as_uri()}")
    for name in names:
        store.log_report(name, output, folder.written(output))


def ui(tracking_uri: str | None, experiments: list[str], port: int) -> None:
    from cabench.tracking.ui import serve

    store = Store(tracking_uri)
    serve(store, _chosen(store, experiments), port)


def _chosen(store: Store, experiments: list[str]) -> list[str]:
    if experiments:
        return list(dict.fromkeys(experiments))
    latest = store.latest_experiment()
    print(f"Reading experiment {latest!r}; --experiment NAME chooses another.", file=sys.stderr)
    return [latest]
