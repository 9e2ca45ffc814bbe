"""The file that ships must be what today's code finds."""

import pandas as pd
import pytest

from cabench.experiment.run import attempt
from cabench.study import published
from cabench.study.plan import plan
from cabench.study.staleness import mark_stale
from cabench.study.versions import digest
from tests.study.known_scores import TOLERANCE

STANDARDS = {1: "02e0fe8ccdab", 2: "52c3ec7eb0a3"}
"""A digest of each version's problems. An entry is never edited."""


def test_the_standard_suite_changes_only_with_its_version():
    specs = plan(["suite=standard", "model=constant"]).specs
    assert len(specs) == published.STANDARD_RUNS <= 300
    found = digest(sorted(spec.key for spec in specs))
    advice = "undo the edit, or raise STANDARD_VERSION, add its digest here and publish again"
    assert found == STANDARDS[published.STANDARD_VERSION], advice


def test_the_file_is_small_and_nothing_in_it_is_stale():
    assert published.FILE.stat().st_size < 5e6
    columns = ["experiment", "model.name", "results_version", "published"]
    kinds = mark_stale(pd.read_parquet(published.FILE, columns=columns).drop_duplicates())
    assert kinds[kinds["stale"]][columns[:2]].to_numpy().tolist() == [], "run `make publish`"


@pytest.mark.parametrize("suite", published.SUITES)
def test_a_sample_of_the_published_runs_is_found_again(suite):
    runs = pd.read_parquet(published.FILE, filters=[("experiment", "==", suite)])
    if runs.empty:
        pytest.skip(f"{suite} is not published")
    # Quick runs, and for choice those whose score any change would move.
    runs = runs.assign(
        seconds=runs["fit_seconds"] + runs["tune_seconds"], blunt=~runs["skill"].between(0.05, 0.95)
    ).dropna(subset="skill")
    quick = runs[runs["seconds"] <= max(0.3, runs["seconds"].min())]
    sample = quick.sort_values(["blunt", "seconds"]).drop_duplicates("model.name")
    for _, row in sample.head(12 if suite == published.STANDARD else 1).iterrows():
        narrowed = [f"suite={suite}", f"model={row['model.name']}", f"seed={row['seed']}"]
        if str(row["automaton.rule"]).isdigit():
            narrowed.append(f"automaton.rule={row['automaton.rule']}")
        (spec,) = [spec for spec in plan(narrowed).specs if spec.key == row["run_key"]]
        fresh = attempt(spec)
        assert fresh.params["examples_digest"] == row["examples_digest"], spec.name
        if spec.version == row["results_version"]:  # Other libraries may find other scores.
            scores = {name: x for name, x in fresh.metrics.items() if "seconds" not in name}
            known = row.reindex(list(scores)).dropna().to_dict()
            assert {x: scores[x] for x in known} == pytest.approx(known, abs=TOLERANCE), spec.name
