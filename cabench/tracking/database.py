"""Runs in an SQLite file, with their artifacts in a folder beside it.

This is the one module that knows MLflow's tables. Its client takes several transactions for a
run, so a killed writer leaves one running for ever, and it is too slow to import and to read for
a sweep. The tests hold what is written here equal to what the client writes.
"""

from __future__ import annotations

import os
import shutil
import sqlite3
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from sys import intern
from typing import cast

from cabench.errors import InputError
from cabench.tracking import schema
from cabench.tracking.entry import (
    KEY,
    KIND,
    REASON,
    RESULT,
    STATUS,
    VERSION,
    Entry,
    Stored,
    set_aside,
)
from cabench.tracking.view import EXPERIMENT_TAGS

_LOCK_SECONDS = 120
_ROOT_TAG = "cabench.artifact_root"
_RESULTS = f"""
    runs JOIN tags AS kind ON kind.run_uuid = runs.run_uuid AND kind.key = '{KIND}'
    WHERE kind.value = '{RESULT}' AND runs.lifecycle_stage = 'active'
    AND runs.status IN ('FINISHED', 'FAILED')
"""


class Database:
    """The backend for a local store."""

    def __init__(self, path: Path, *, create: bool) -> None:
        self.path = path
        self.artifacts = path.with_name(f"{path.stem}-artifacts")
        with self._reporting("open"):
            if create and not (path.exists() and path.stat().st_size):
                schema.create(path)
            if not path.exists():
                raise InputError(f"There are no runs at {path}: start with `cabench run`")
        self.writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
        if create:
            self._check_writable()
        with self._transaction("open") as db:
            moved = self._moved(db)
        if moved and self.writable:
            self._follow_move()

    def experiment_id(self, name: str) -> str | None:
        query = (
            "SELECT experiment_id FROM experiments WHERE name = ? AND lifecycle_stage = 'active'"
        )
        with self._transaction("read") as db:
            row = db.execute(query, (name,)).fetchone()
        return str(row[0]) if row else None

    def experiments(self) -> list[str]:
        query = f"""
            SELECT name FROM experiments JOIN (
                SELECT experiment_id, max(runs.rowid) AS last FROM {_RESULTS} GROUP BY 1
            ) USING (experiment_id) WHERE lifecycle_stage = 'active' ORDER BY last DESC
        """
        with self._transaction("read") as db:
            return [name for (name,) in db.execute(query)]

    def write(self, experiment: str, entry: Entry) -> str:
        self._check_writable()
        run_id = uuid.uuid4().hex
        folder = self._folder(run_id)
        try:
            # Artifacts come first: no reader finds them until the run is committed.
            with self._reporting("write to"):
                folder.mkdir(parents=True)
                entry.write_artifacts(folder)
            with self._transaction("write to", "IMMEDIATE") as db:
                self._insert(db, self._make_experiment(db, experiment), run_id, entry)
        except InputError:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return run_id

    def tidy(self, experiment: str) -> None:
        """A run is one transaction, which SQLite itself undoes if its writer is killed."""

    def results(self, experiment_id: str, *, tags_only: bool = False) -> list[Stored]:
        return self._select("experiment_id", experiment_id, tags_only)

    def result(self, run_id: str) -> Stored | None:
        return next(iter(self._select("run_uuid", run_id, tags_only=False)), None)

    def read_artifact(self, run_id: str, name: str) -> str:
        with self._reporting("read"):
            return (self._folder(run_id) / name).read_text(encoding="utf-8")

    def _check_writable(self) -> None:
        if not self.writable:
            raise InputError(f"Can't write to the store {self.path}: it is read-only")

    def _folder(self, run_id: str) -> Path:
        return self.artifacts / run_id

    def _select(self, column: str, value: str, tags_only: bool) -> list[Stored]:
        chosen = f"{_RESULTS} AND runs.{column} = ?"
        with self._transaction("read") as db:

            def rows(table: str, condition: str = "1") -> sqlite3.Cursor:
                query = f"""
                    SELECT run_uuid, key, value FROM {table}
                    WHERE run_uuid IN (SELECT runs.run_uuid FROM {chosen}) AND {condition}
                """
                return db.execute(query, (value,))

            query = f"SELECT runs.run_uuid, name FROM {chosen} ORDER BY runs.rowid"
            runs = {row[0]: Stored(*row) for row in db.execute(query, (value,))}
            # Runs repeat each other's keys and most texts, of which SQLite gives a copy each time.
            for run_id, key, text in rows("tags", f"key IN {(KEY, VERSION, STATUS, REASON)}"):
                runs[run_id].tags[intern(key)] = text
            if not tags_only:
                for run_id, key, text in rows("params"):
                    runs[run_id].params[intern(key)] = intern(text)
                for run_id, key, number in rows("latest_metrics", "NOT is_nan"):
                    runs[run_id].metrics[intern(key)] = number
        return list(runs.values())

    def _make_experiment(self, db: sqlite3.Connection, name: str) -> int:
        query = "SELECT experiment_id, lifecycle_stage FROM experiments WHERE name = ?"
        number, stage = db.execute(query, (name,)).fetchone() or (None, None)
        if stage == "deleted":
            query = "UPDATE experiments SET name = ? WHERE experiment_id = ?"
            db.execute(query, (set_aside(name, number), number))
        if stage != "active":
            now = time.time_ns() // 10**6
            # MLflow fails to start if "Default" has an id other than the 0 that it gives it.
            default = 0 if name == "Default" and stage is None else None
            number = db.execute(
                """INSERT INTO experiments (experiment_id, name, artifact_location, lifecycle_stage,
                creation_time, last_update_time) VALUES (?, ?, ?, 'active', ?, ?)""",
                (default, name, self.artifacts.as_uri(), now, now),
            ).lastrowid
        tags = EXPERIMENT_TAGS | {_ROOT_TAG: self.artifacts.as_uri()}
        db.executemany(
            "INSERT OR IGNORE INTO experiment_tags (key, value, experiment_id) VALUES (?, ?, ?)",
            [(key, value, number) for key, value in tags.items()],
        )
        return cast(int, number)

    def _insert(self, db: sqlite3.Connection, experiment: int, run_id: str, entry: Entry) -> None:
        now = time.time_ns() // 10**6
        start, uri = now - entry.milliseconds, self._folder(run_id).as_uri()
        db.execute(
            """INSERT INTO runs (run_uuid, name, experiment_id, status, start_time, end_time,
            artifact_uri, lifecycle_stage, user_id, source_type, source_name, source_version,
            entry_point_name) VALUES (?, ?, ?, ?, ?, ?, ?, 'active', '', 'UNKNOWN', '', '', '')""",
            (run_id, entry.name, experiment, entry.status, start, now, uri),
        )
        tags = {**entry.tags, "mlflow.runName": entry.name}
        for table, pairs in (("tags", tags), ("params", entry.params)):
            db.executemany(
                f"INSERT INTO {table} (key, value, run_uuid) VALUES (?, ?, ?)",
                [(key, value, run_id) for key, value in pairs.items()],
            )
        latest = {point[0]: point for point in entry.metrics}.values()
        for table, points in (("metrics", entry.metrics), ("latest_metrics", latest)):
            db.executemany(
                f"""INSERT INTO {table} (key, value, step, timestamp, run_uuid, is_nan)
                VALUES (?, ?, ?, ?, ?, 0)""",
                [(*point, now, run_id) for point in points],
            )

    def _moved(self, db: sqlite3.Connection) -> list[str]:
        """The other places where this store's artifacts are thought to be."""
        query = "SELECT DISTINCT value FROM experiment_tags WHERE key = ? AND value != ?"
        return [root for (root,) in db.execute(query, (_ROOT_TAG, self.artifacts.as_uri()))]

    def _follow_move(self) -> None:
        """Point MLflow at the artifacts' new place: it keeps their paths absolute."""
        with self._transaction("write to", "IMMEDIATE") as db:
            for old in self._moved(db):
                for table, column in (
                    ("runs", "artifact_uri"),
                    ("experiments", "artifact_location"),
                    ("experiment_tags", "value"),
                ):
                    db.execute(
                        f"""UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1)
                        WHERE instr({column} || '/', :old || '/') = 1""",
                        {"old": old, "new": self.artifacts.as_uri()},
                    )

    @contextmanager
    def _transaction(self, action: str, mode: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
        # A connection for each transaction leaves nothing to pickle, or to share between threads.
        uri = f"{self.path.as_uri()}?mode=rw"
        with (
            self._reporting(action),
            closing(sqlite3.connect(uri, uri=True, timeout=_LOCK_SECONDS)) as db,
            db,
        ):
            db.execute(f"BEGIN {mode}")
            yield db

    @contextmanager
    def _reporting(self, action: str) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"Can't {action} the store {self.path}: {error}") from error
