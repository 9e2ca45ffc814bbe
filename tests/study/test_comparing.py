"""`--published` and `cabench compare`, on a small published file of real runs."""

import json

import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import cabench
from cabench.reporting.blocks import Section, Table
from cabench.study import published, publishing, staleness
from cabench.study.plan import plan
from cabench.tracking.store import Store

SMALL = "data.n_train=100 data.n_test=100 tuning.trials=0 task.horizon=1"
SUITE = f"{SMALL} experiment=standard automaton.rule=30,184 seed=0,1"


def sweep(line, store, **objects):
    """Log a sweep without the wait for workers."""
    from cabench.experiment.run import attempt

    planned, store = plan([*line.split(), objects], multirun=True), Store(store, create=True)
    for spec in planned.specs:
        store.log(planned.experiment, attempt(spec))
    return planned, store


@pytest.fixture(scope="module", autouse=True)
def _small_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(published, "FILE", folder / "published.parquet")
        patch.setattr(published, "STANDARD_RUNS", 4)
        publishing.fold(*sweep(f"{SUITE} model=constant,tree,rule_induction", folder))
        publishing.fold(*sweep(f"{SMALL} experiment=classic automaton.rule=90 model=knn", folder))
        yield


def rows(done):
    assert done.code == 0, done.err
    return {(row["learner"], row["published"]): row for row in json.loads(done.out)}


def test_published_runs_are_marked_and_need_no_store(cli, folder):
    done = cli("results --published")
    assert done.out.count("published") == 14
    assert "Published suite classic: 1 runs, with seed=0" in done.err
    assert "Published results on standard (version 2)" in cli("compare").out
    assert not list(folder.iterdir())

    table = cabench.results("standard", published=True, output="saved.parquet")
    assert (len(table), set(table["run_id"]), table["stale"].any()) == (12, {"published"}, False)
    assert cabench.results(tracking_uri="saved.parquet")["published"].all()
    assert "No finished run" in cli("compare --tracking-uri saved.parquet").err

    means = cabench.results("standard", published=True, means="rule", where="model.name=tree")
    expected = table[table["model.name"] == "tree"].groupby("automaton.rule")["skill"]
    assert sorted(means["skill"]) == pytest.approx(sorted(expected.mean()))
    assert sorted(means["lowest seed"]) == pytest.approx(sorted(expected.min()))
    assert means["published"].all()


def test_other_libraries_are_named_but_only_our_changes_make_published_runs_stale(cli, monkeypatch):
    monkeypatch.setattr(staleness, "_libraries", lambda: "other")
    monkeypatch.setattr(published.metadata, "version", lambda name: "99")
    assert not cabench.results(published=True)["stale"].any()
    assert "You have numpy 99" in cli("results --published").err
    monkeypatch.setattr(staleness, "SHARED_VERSION", 99)
    assert cabench.results(published=True)["stale"].all()


def test_the_users_learners_are_ranked_among_the_published(cli, folder):
    sweep(f"{SUITE} model=tree", "mlruns")
    stump = {"name": "stump_&_<b>", "estimator": DecisionTreeClassifier(max_depth=1)}
    sweep(SUITE.replace("seed=0,1", "seed=0"), "mlruns", model=stump)

    found = rows(cli("compare --format json"))
    same, theirs, short = found["tree", False], found["tree", True], found[stump["name"], False]
    assert same["score"] == pytest.approx(theirs["score"], abs=1e-6)
    assert (same["rank"], theirs["rank"], same["p_value"], same["ties"]) == (1, 1, 1, 2)
    assert (short["partial"], short["runs"], short["score"] < 0) == (True, 2, True)

    narrowed = cabench.compare(where={"seed": 0, "model.name": stump["name"]})
    own = cabench.results(where={"model.name": stump["name"]})
    assert narrowed[~narrowed["published"]]["score"].item() == pytest.approx(own["skill"].mean())
    assert (len(narrowed), narrowed["partial"].all()) == (4, True)
    assert "part of standard" in repr(narrowed)
    assert "<b>" not in narrowed._repr_html_()
    assert r"stump\_\&\_" in cli("compare --format latex").out

    page = cabench.report(where="seed=0").path.read_text()
    assert "tree (published)" in page
    assert "<b>" not in (folder / "report/tables/leaderboard.tex").read_text()


def test_a_sweep_meets_the_suite_that_it_overlaps(cli):
    sweep(f"{SMALL} automaton.rule=90,45 model=tree", "mlruns")
    done = cli("compare --format json")
    assert list(map(sorted, zip(*rows(done), strict=True))) == [["knn", "tree"], [False, True]]
    assert "Not counted: 1 run of yours" in done.err
    assert "No finished run" in cli("compare --where automaton.rule=45").err


def test_the_published_report_has_a_page_for_each_suite(folder, monkeypatch):
    monkeypatch.setattr(
        "cabench.reporting.outline.sections",
        lambda sweep: [Section("x", "X", items=[Table("x", "X.", sweep.runs[["rule"]])])],
    )
    index = cabench.report(published=True).path.read_text()
    assert 'href="published-classic/index.html">classic: Which classes can be learned' in index
    assert "rule_induction (control)" in index
    page = (folder / "report/published-classic/index.html").read_text()
    assert "Published results: classic" in page
    assert "published runs" in (folder / "report/published-classic/tables/x.tex").read_text()
    for name in ("tables/leaderboard.csv", "published-classic/tables/x.csv"):
        assert pd.read_csv(folder / "report" / name)["published"].all()
    assert "Published results" in (folder / "report/tables/leaderboard-by-class.tex").read_text()
    assert [path.name for path in folder.iterdir()] == ["report"]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("results --published --tracking-uri here", "reads no store"),
        ("results --published --experiment quick", "must be one of standard, classic"),
        ("results --published --metric accuracy", "add --means"),
        ("compare --published --experiment standard --experiment classic", "one suite at a time"),
        ("compare --tracking-uri nowhere", "There are no runs at"),
        ("compare --experiment standard", "There are no runs at"),
    ],
)
def test_refusals(cli, line, complaint):
    done = cli(line)
    assert (done.code, complaint in done.err) == (2, True), done.err
