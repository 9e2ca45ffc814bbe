"""A local store: where it is, and what it survives."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from cabench.errors import InputError
from cabench.tracking import schema
from cabench.tracking.store import Store
from tests.tracking.results import client, result

ROOT = Path(__file__).parents[2]
PRELUDE = """
import os, resource, signal, sys
from cabench.tracking import database, schema
from cabench.tracking.store import Store
from tests.tracking.results import result, wide_result
def die(*_): os.kill(os.getpid(), signal.SIGKILL)
"""


def start(code, folder):
    command = [sys.executable, "-c", PRELUDE + code, str(folder)]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)


def finish(process):
    output, _ = process.communicate()
    return process.returncode, output


def statuses(store):
    runs = client(store).search_runs([store.experiment_id("e")])
    return [run.info.status for run in runs]


def test_the_default_store_stays_inside_mlruns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="There are no runs"):
        Store()
    assert not list(tmp_path.iterdir())
    run_id = Store(create=True).log("e", result())
    assert [path.name for path in tmp_path.iterdir()] == ["mlruns"]
    assert (tmp_path / "mlruns/mlflow-artifacts" / run_id / "config.yaml").exists()


def test_logging_imports_neither_mlflow_nor_pandas_and_turns_telemetry_off(tmp_path):
    code = """
Store(sys.argv[1], create=True).log("e", result())
print({"mlflow", "pandas"} & set(sys.modules), os.environ["MLFLOW_DISABLE_TELEMETRY"])
"""
    assert finish(start(code, tmp_path)) == (0, "set() true\n")


def test_the_snapshot_is_the_schema_that_mlflow_makes():
    def statements(script):
        # The migrations list a table's constraints in an order that changes from run to run.
        lines = sorted(line.strip(" \t,") for line in script.splitlines())
        return [line for line in lines if not line.startswith("--")]

    assert schema.SNAPSHOT.exists(), "run `python -m cabench.tracking.schema` for this MLflow"
    assert statements(schema.SNAPSHOT.read_text()) == statements(schema.migrated())


@pytest.mark.parametrize("name", ["a%20b?c#d", "año 'x' \"y\""])
def test_a_moved_store_opens_with_its_artifacts(tmp_path, name):
    run_id = Store(str(tmp_path / name), create=True).log("e", result())
    (tmp_path / name).rename(tmp_path / f"{name} 2")
    moved = Store(str(tmp_path / f"{name} 2"))
    assert moved.record(run_id).config["seed"] == 0
    files = client(moved).list_artifacts(run_id)
    assert [file.path for file in files] == ["config.yaml", "trials.json"]
    assert Store(moved.uri).location == moved.location
    assert len(list(tmp_path.iterdir())) == 1


def test_a_copy_does_not_write_to_its_original(local, tmp_path):
    local.log("e", result())
    shutil.copytree(tmp_path / "mlruns", tmp_path / "copy")
    copy = Store(str(tmp_path / "copy"))
    for run_id in (copy.done("e")["a"][1], copy.log("e", result("b"))):
        assert client(copy).get_run(run_id).info.artifact_uri.startswith(f"file://{tmp_path}/copy/")
    assert list(local.done("e")) == ["a"]


def test_a_read_only_store_is_read_and_reported_on(local, tmp_path, monkeypatch, caplog):
    run_id = local.log("e", result())
    archive = (tmp_path / "mlruns").rename(tmp_path / "archive")
    (tmp_path / "index.html").write_text("a report")
    before = {path: path.is_file() and path.read_bytes() for path in archive.rglob("*")}
    # Permissions don't bind root, as whom containers run the tests.
    monkeypatch.setattr("os.access", lambda *_: False)
    store = Store(str(archive))
    assert store.table(["e"])["run_id"].tolist() == [run_id]
    assert store.record(run_id).config["seed"] == 0
    assert store.log_report("e", tmp_path, ["index.html"]) is None
    assert "read-only" in caplog.text
    with pytest.raises(InputError, match="read-only"):
        Store(str(archive), create=True)
    assert {path: path.is_file() and path.read_bytes() for path in archive.rglob("*")} == before


def test_a_named_database_keeps_its_artifacts_beside_it(tmp_path):
    run_id = Store(f"sqlite:///{tmp_path}/new/study.db", create=True).log("e", result())
    assert (tmp_path / "new/study-artifacts" / run_id / "trials.json").exists()


def test_an_experiment_may_be_called_default(local):
    local.log("Default", result())
    assert client(local).get_experiment("0").name == "Default"
    assert local.experiments() == ["Default"]


def test_sweeps_that_start_at_once_on_an_empty_folder_all_finish(tmp_path):
    code = """
store = Store(sys.argv[1], create=True)
for i in range(10): store.log("e", result(f"{os.getpid()} {i}"))
"""
    sweeps = [start(code, tmp_path / "mlruns") for _ in range(3)]
    assert [finish(sweep)[0] for sweep in sweeps] == [0, 0, 0]
    assert len(Store(str(tmp_path / "mlruns")).done("e")) == 30


def test_a_kill_during_creation_leaves_a_store_that_can_be_made_again(tmp_path):
    code = "schema.Path.replace = die; Store(sys.argv[1], create=True)"
    assert finish(start(code, tmp_path))[0] == -9
    with pytest.raises(InputError, match="There are no runs"):
        Store(str(tmp_path))
    store = Store(str(tmp_path), create=True)
    store.log("e", result())
    assert list(store.done("e")) == ["a"]


def test_a_kill_in_the_middle_of_a_run_leaves_only_whole_runs(local, tmp_path):
    code = """
store = Store(sys.argv[1])
store.log("e", result("whole"))
insert = database.Database._insert
database.Database._insert = lambda *arguments: die(insert(*arguments))
store.log("e", result("half"))
"""
    assert finish(start(code, tmp_path / "mlruns"))[0] == -9
    assert list(local.done("e")) == ["whole"]
    assert statuses(local) == ["FINISHED"]


def test_a_full_disk_is_reported_and_loses_no_finished_run(local, tmp_path):
    code = """
store = Store(sys.argv[1])
resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(store.location) + 50_000,) * 2)
try:
    for i in range(100): store.log("e", wide_result(i))
except database.InputError as error:
    print(i, error)
"""
    count, message = finish(start(code, tmp_path / "mlruns"))[1].split(" ", 1)
    assert message.startswith(f"Can't write to the store {local.location}: ")
    assert statuses(local) == ["FINISHED"] * int(count) != []
    assert len(list((tmp_path / "mlruns/mlflow-artifacts").iterdir())) == int(count)


def test_a_file_that_is_no_store_is_refused_and_left_alone(tmp_path):
    (tmp_path / "text.db").write_text("my notes " * 100)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE mine (x)")
    for path in tmp_path.iterdir():
        before = path.read_bytes()
        with pytest.raises(InputError, match="Can't open the store"):
            Store(f"sqlite:///{path}", create=True)
        assert path.read_bytes() == before


def test_a_stored_config_is_never_code(local, tmp_path):
    run_id = local.log("e", result())
    config = tmp_path / "mlruns/mlflow-artifacts" / run_id / "config.yaml"
    config.write_text(f"x: !!python/object/apply:os.mkdir ['{tmp_path}/made']")
    with pytest.raises(InputError, match="not a plain YAML mapping"):
        local.record(run_id)
    assert not (tmp_path / "made").exists()
