"""Several stores: read as one, merged, and runs shared between experiments."""

import shutil

import numpy as np
import pandas as pd
import pytest

import cabench
from cabench.tracking import copying, view
from cabench.tracking.store import Store
from tests.tracking.results import client, result, shown

CURVES = {"rollout": [(1, 0.9), (2, 0.8)]}
SMALL = "data.n_train=50 data.n_test=50 tuning.trials=0"


@pytest.fixture
def two(folder):
    """Two machines' stores. Both have the run "both", and the second's is the later."""
    a, b = Store("a", create=True), Store("b", create=True)
    params = {"automaton.rule": 30, "task.window": None, "trivial": False, "automaton.noise": 0.0}
    a.log("e", result("first", params=params, predictions={"y_pred": np.arange(2)}, curves=CURVES))
    a.log("e", result("both", params=params, metrics={"accuracy": 0.1}))
    b.log("e", result("both", params=params, metrics={"accuracy": 0.9}))
    b.log("e", result("second", params={"automaton.rule": "B3/S23"}, status="failed", reason="why"))
    return a, b


def rows(*uris):
    table = cabench.results(tracking_uri=uris)
    return table.drop(columns="run_id").set_index("run_key").sort_index()


def test_stores_read_as_one_in_any_order_and_as_they_merge(two, cli):
    assert rows("a", "b").accuracy.to_dict() == {"both": 0.9, "first": 0.75, "second": 0.75}
    assert rows("a", "b")["automaton.rule"].tolist() == ["30", "30", "B3/S23"]
    pd.testing.assert_frame_equal(rows("b", "a", "a"), rows("a", "b"))
    assert cli("merge b a").out.count("2 of 2 runs copied") == 2
    pd.testing.assert_frame_equal(rows(), rows("a", "b"))
    assert shown(Store(), "e") == set(cabench.results().run_id)
    assert cli("results --tracking-uri a --tracking-uri b --format csv").out.count("\n") == 4


def test_each_store_gives_its_latest_experiment(two, cli, caplog):
    two[1].log("f", result())
    assert rows("a", "b").experiment.tolist() == ["f", "e", "e", "e"]
    assert len(cabench.results("f", tracking_uri=["a", "b"])) == 1
    assert f"None of these runs is from {two[0].location}" in caplog.text
    assert "only 'e', 'f'" in cli("results --tracking-uri a --tracking-uri b --experiment g").err


def test_the_parquet_file_of_results_is_a_store(two, cli):
    cli("results --tracking-uri a --output a.parquet")
    pd.testing.assert_frame_equal(rows("a.parquet"), rows("a"))
    pd.testing.assert_frame_equal(rows("b", "a.parquet"), rows("a", "b"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("results --tracking-uri none.parquet", "Can't read the results"),
        ("results --tracking-uri other.parquet", "lacks run_id"),
        ("merge other.parquet", "results, compare and report read one"),
        ("merge a nowhere", "There are no runs"),
        ("merge a b --tracking-uri b", "into itself"),
        ("ui --tracking-uri a --tracking-uri b", "--tracking-uri takes one value"),
        ("results --output a.csv --output b.csv", "--output takes one value"),
        ("report --by seed --by model", "--by takes one value"),
        ("run -cd a --config-dir b", "--config-dir takes one value"),
    ],
)
def test_what_cannot_be_done_is_refused_before_anything_is_made(two, cli, folder, line, message):
    pd.DataFrame({"x": [1]}).to_parquet("other.parquet")
    done = cli(line)
    assert (done.code, message in done.err) == (2, True), done.err
    assert sorted(path.name for path in folder.iterdir()) == ["a", "b", "other.parquet"]


def test_a_merge_keeps_everything_and_a_second_changes_nothing(two, folder):
    a, b = two
    original = a.table(["e"]).run_id[0]
    client(a).set_tag(original, "note", "mine")
    source = a.client.path.read_bytes()
    cabench.merge("a", tracking_uri="b")
    copy = b.table(["e"]).set_index("run_key").run_id["first"]
    assert b.record(copy).predictions["y_pred"].tolist() == [0, 1]
    assert b.client.history(copy, "search_score") == a.client.history(original, "search_score")
    assert b.record(copy).curves == CURVES
    assert client(b).get_run(copy).data.tags["note"] == "mine"

    client(b).delete_run(copy)
    shutil.copytree("a", "a again")
    target = b.client.path.read_bytes()
    assert [m.copied for m in cabench.merge("a", "a again", tracking_uri="b")] == [0, 0]
    assert (a.client.path.read_bytes(), b.client.path.read_bytes()) == (source, target)
    assert [m.copied for m in cabench.merge("b", tracking_uri="a")] == [2]


def test_a_merge_goes_to_a_server_and_back(local, served, experiment, tmp_path):
    local.log(experiment, result(predictions={"y_pred": np.arange(2)}))
    server = Store(served.url)
    assert [m.copied for _ in "12" for m in server.merge(local)] == [1, 0]
    back = Store(tmp_path / "back", create=True)
    copying.merge(server.client, back.client, experiment, server.experiment_id(experiment))
    (run,) = back.standing(experiment)
    assert back.record(run.run_id).predictions["y_pred"].tolist() == [0, 1]


def test_a_run_of_another_experiment_is_copied_and_says_so(cli):
    first = cabench.run(*SMALL.split(), "experiment=one")
    done = cli(f"run {SMALL} experiment=two")
    assert "Copied 1 run from experiment 'one'" in done.err
    (row,) = cabench.results("two").to_dict("records")
    assert (row["copied_from"], row["fit_seconds"]) == (first.run_id, first.metrics["fit_seconds"])
    assert "Copied" not in cli(f"run {SMALL} experiment=two").err
    for line in ("experiment=three force=true", "experiment=four tracking.save_predictions=true"):
        cli(f"run {SMALL} {line}")
        assert "copied_from" not in cabench.results()


def test_a_run_whose_predictions_were_deleted_is_done_again(folder):
    line = [*SMALL.split(), "tracking.save_predictions=true"]
    first = cabench.run(*line)
    shutil.rmtree("mlruns/mlflow-artifacts")
    assert cabench.run(*SMALL.split()).run_id == first.run_id
    assert cabench.run(*line).run_id != first.run_id


def test_an_output_may_not_replace_its_source(two, cli):
    cli("results --tracking-uri a --output a.parquet")
    for line in ("a --format csv --output a/mlflow.db", "a.parquet --output ./a.parquet"):
        assert "would replace the runs" in cli(f"results --tracking-uri {line}").err
    assert len(rows("a")) == len(rows("a.parquet")) == 2


@pytest.mark.parametrize("stale", ["2cdf730c4ee9", "shared 2, tree 9, libraries 99999999"])
def test_between_stores_newer_code_beats_a_later_run(cli, stale):
    current = "shared 2, tree 10, libraries 12345678"
    Store("a", create=True).log("e", result(version=current))
    Store("b", create=True).log("e", result(version=stale))
    cli("results --tracking-uri a --output a.parquet")
    tables = [rows("a", "b"), rows("a.parquet", "b")]
    cabench.merge("a", tracking_uri="b")
    assert [table.results_version.tolist() for table in (*tables, rows("b"))] == [[current]] * 3


def test_the_view_shows_the_versions_where_some_run_is_stale(local):
    for key, learner in enumerate(["tree", "knn"]):
        local.log(
            "e", result(str(key), version=f"shared 1, {learner} 1", params={"model.name": learner})
        )
    assert "params.`results_version`" not in view.state(local.standing("e"))["selectedColumns"]
    local.log("e", result(version="shared 1, tree 2"))
    assert "params.`results_version`" in view.state(local.standing("e"))["selectedColumns"]
