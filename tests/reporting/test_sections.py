"""What each section says, on tables whose answer is known. Figures are built but not rendered."""

import numpy as np
import pandas as pd
import pytest

from cabench.automata.symmetry import INDEPENDENT
from cabench.errors import InputError
from cabench.reporting import axes, canvas, cautions, outline, terminal
from cabench.reporting.blocks import Figure, Table
from cabench.reporting.formats import write_table
from cabench.reporting.metrics import METRICS
from cabench.reporting.runs import tidy
from cabench.reporting.sections import (
    classes,
    clusters,
    coverage,
    curves,
    gallery,
    limits,
    opening,
    ranking,
    tuning,
)
from cabench.reporting.sweep import Sweep
from tests.reporting.sweeps import CHAOTIC, EIGHT, regression, run, sweep

PERIODIC = [1, 2, 3, 4, 5, 6, 7, 9]
DEPTH = "model.params.max_depth"
HARD, BEST, SURE = "Which classes are hard?", "Which learner is best?", "How sure is that?"


def of(runs, **options):
    return Sweep(pd.DataFrame(runs), **options)


def item(sections, kind, name):
    sections = sections if isinstance(sections, list) else [sections]
    return next(i for s in sections for i in s.items if isinstance(i, kind) and i.name == name)


def frame(sections, name):
    return item(sections, Table, name).frame


def answers(runs):
    return {card.title: card.facts for card in opening.section(of(runs)).items[1].cards}


def answer(runs):
    (only,) = answers(runs).values()
    return only


def notes(runs):
    return " ".join(cautions.collect(of(runs).runs))


def panel(figure, place=0):
    """Its axes, and the line of each name in its legend."""
    tile = figure.drawing.subfigs[place]
    (legend,) = tile.legends
    names = [" ".join(text.get_text().split()) for text in legend.texts]
    return tile.axes[0], dict(zip(names, legend.legend_handles, strict=True))


def test_the_first_screen_names_the_hard_class_the_best_learner_and_what_the_seeds_say():
    # knn wins with the last seed alone.
    gains = {"tree": [0.1, 0.1, 0.0], "knn": [0.0, 0.0, 0.05]}
    levels = {30: 0.6, 90: 0.0, 4: 0.9, 108: 0.9, 110: 0.6}
    runs = [
        run(level + gain, rule=rule, model=model, seed=seed)
        for rule, level in levels.items()
        for model in gains
        for seed, gain in enumerate(gains[model])
    ]
    assert answer(runs) == {
        HARD: "Hardest: class III, at a skill of 0.38 (from 0.08 on rule 90 to 0.68 on rule 30). "
        "Easiest: class II, at 0.98.",
        BEST: "tree, with a mean skill of 0.67 on 5 rules.",
        SURE: "3 of 3 seeds find class III hardest; its skill spans 0.35 to 0.40. "
        "2 of 3 seeds put tree first.",
    }


def test_a_tie_is_no_lead_and_one_seed_is_not_sure():
    skills = {"knn": 0.9, "tree": 0.895, "svm": 0.5}
    found = answer([run(s, rule=r, model=m) for r in EIGHT for m, s in skills.items()])
    assert found[HARD] == "None stands out. Skill is 0.90."
    assert found[BEST].startswith("A tie: knn and tree, with")
    assert found[SURE].startswith("One seed can't tell")


def test_the_answers_reach_the_far_end_of_a_curve():
    runs = [run(1.0 if h < 4 else 0.0, horizon=h) for h in (1, 2, 3, 4, 8, 16)]
    assert {name: facts["How hard is it?"] for name, facts in answers(runs).items()} == {
        "cell, horizon 1.": "Skill is 1.00.",
        "cell, horizon 3.": "Skill is 1.00.",
        "cell, horizon 16.": "Skill is 0.00.",
    }


def test_a_class_whose_runs_failed_is_not_passed_over():
    runs = [run(0.5 + r / 100, rule=r) for r in PERIODIC] + [
        run(rule=30, status="failed", wolfram_class="III")
    ]
    assert answer(runs)[HARD].endswith("No mean skill for class III.")
    assert "1 run failed (tree)" in coverage.cautions(of(runs).runs)[0]


def test_a_trivial_class_is_not_passed_over():
    runs = [run(0.5 + r / 100, rule=r) for r in PERIODIC] + [run(None, rule=160)]
    assert answer(runs)[HARD].endswith("Nothing to learn in class I.")


def test_a_lead_that_rests_on_leaving_out_a_failed_rule_says_so():
    runs = [run(0.5, rule=r) for r in (30, 90)] + [run(0.6, rule=r, model="knn") for r in (30, 90)]
    assert "Left out" not in answer(runs)[SURE]
    found = answer([*runs, run(1.0, rule=4), run(rule=4, model="knn", status="failed")])
    assert found[BEST].startswith("knn")
    assert found[SURE].endswith("Left out for all, as a learner has no score: rule 4.")


def test_a_learner_without_a_line_does_not_seem_hidden_under_another():
    def outcome(point):
        return {"status": "failed"} if (point["rule"], point["model"]) == (30, "knn") else {}

    runs = sweep(outcome, rule=[30, 90], model=["knn", "tree"], horizon=[1, 3], seed=[0, 1])
    sections = curves.sections(of(runs))
    figure = item(sections, Figure, "learners-against-task-horizon")
    assert "knn: no score" in panel(figure)[1]
    assert "knn" in panel(figure, 1)[1]
    assert "*" not in item(sections, Table, "predictability-horizons").caption


def test_a_change_of_learners_along_a_key_is_not_drawn_as_its_effect():
    apart = [run(0.9, model="tree", n_train=500), run(0.3, model="knn", n_train=2000)]
    names = [each.name for section in curves.sections(of(apart)) for each in section.items]
    assert set(names) == {"learners-against-data-n-train"}

    both = [
        run(skill, model=model, n_train=n)
        for model, skill in [("svm", 0.2), ("forest", 0.1)]
        for n in (500, 2000)
    ]
    table = item(curves.sections(of(apart + both)), Table, "skill-against-data-n-train")
    assert table.frame["skill"].tolist() == pytest.approx([0.2, 0.2])
    assert "the best of forest and svm" in table.caption


@pytest.mark.parametrize(("seeds", "has_interval"), [(3, False), (10, True)])
def test_an_interval_that_spans_every_skill_is_left_out(seeds, has_interval):
    section = classes.section(of([run(0.99, seed=seed) for seed in range(seeds)]))
    table = item(section, Table, "skill-by-rule")
    assert ("low" in table.frame) == ("95% interval" in table.caption) == has_interval


def test_a_figure_says_that_it_draws_some_settings_and_that_their_rules_differ():
    runs = [run(rule=rule, horizon=rule // 10) for rule in (10, 30, 50, 70)]
    caption = item(classes.section(of(runs)), Figure, "skill-by-rule").caption
    assert caption.endswith("3 of 4 settings are drawn. The panels hold different rules.")
    assert "settings" not in item(classes.section(of(runs[:1])), Figure, "skill-by-rule").caption


@pytest.mark.parametrize("slow", [0.031, 0.04, 0.25, 300])
def test_the_axis_of_seconds_has_plain_numbers(slow):
    runs = [run(tune_seconds=0.03), run(model="knn", tune_seconds=slow)]
    ax, _ = panel(item(ranking.section(of(runs)), Figure, "cost-against-skill"))
    low, high = ax.get_xlim()
    ticks = [float(text.get_text()) for text in ax.get_xticklabels(which="both")]
    assert sum(low <= tick <= high for tick in ticks) >= 2


def test_recall_stands_beside_the_score():
    runs = [regression(0.9, seen_fraction=0.8, unseen_r2=0.21)]
    assert "80% of the test inputs occur in training; R² on the rest is 0.21" in answer(runs)[SURE]
    section = classes.section(of(runs))
    shown = frame(section, "skill-by-rule").iloc[0]
    assert shown[["r2", "floor", "unseen r2"]].tolist() == [0.9, -0.01, 0.21]
    assert "unseen accuracy" not in shown
    (grid,) = section.items[0].grids
    assert grid.rows["tree"]["rule 110 (IV)"].notes == ["new inputs 0.21"]
    assert grid.rows["test inputs seen"]["rule 110 (IV)"].notes == ["80%"]
    assert "over 5% seen" in panel(opening.picture(of(runs))[0])[1]
    assert "0.90 (0.90, 0.21)" in terminal.sweep_summary(pd.DataFrame(runs))


def test_classes_that_differ_are_found_and_a_few_rules_do_not_pass_for_their_class():
    runs = [run(0.01 * i, rule=rule) for i, rule in enumerate(CHAOTIC)]
    runs += [run(0.9, rule=rule) for rule in PERIODIC]
    assert frame(classes.section(of(runs)), "class-tests")["adjusted p"].iloc[0] < 0.01
    assert "8 of 65 in II and 8 of 11 in III" in notes(runs)
    assert "covers at most" not in notes(sweep(rule=INDEPENDENT))


def test_every_mean_over_seeds_has_its_spread():
    table = sweep(
        lambda point: {"skill": float(point["seed"] > 0)},
        rule=[30, 110],
        noise=[0.0, 0.1],
        model=["tree", "cnn"],
        seed=range(3),
    )
    items = [item for section in outline.sections(of(table)) for item in section.items]
    tables = [i.frame for i in items if isinstance(i, Table) and "skill" in i.frame]
    assert len(tables) == 6
    for shown in tables:
        ends = shown[["lowest seed", "highest seed", "seeds"]].to_numpy(float)
        assert ends == pytest.approx(np.tile([0, 1, 3], (len(shown), 1)))
    for figure in (i for i in items if isinstance(i, Figure)):
        rows = [
            cells for grid in figure.grids for name, cells in grid.rows.items() if name == "cnn"
        ]
        assert all(cell.notes == ["0.00 to 1.00"] for row in rows for cell in row.values())
        assert rows or "range of seeds" in panel(figure)[1], figure.name


@pytest.mark.parametrize(
    ("metric", "values", "floor"),
    [("accuracy", [0.92, 0.68], 0.6), ("error", [0.08, 0.32], 0.4), ("brier", [0.1, 0.3], 0.25)],
)
def test_any_metric_is_plotted_with_its_floor(metric, values, floor):
    runs = [
        run(skill, 0.6, horizon=h, brier=h / 10, baseline_brier=0.25)
        for h, skill in [(1, 0.8), (3, 0.2)]
    ]
    sections, name = curves.sections(of(runs, metric=metric)), f"{metric}-against-task-horizon"
    ax, _ = panel(item(sections, Figure, name))
    assert ax.get_ylabel() == metric
    drawn = np.array([line.get_ydata() for line in ax.lines])
    assert drawn == pytest.approx(np.array([values, [floor, floor]]))
    assert frame(sections, name)[metric].tolist() == pytest.approx(values)


def test_by_and_metric_name_their_choices():
    runs = sweep(horizon=[1, 3], model=["knn", "tree"])
    with pytest.raises(InputError, match=r"swept keys are task\.horizon and model\.name"):
        outline.sections(of(runs, by="seed"))
    with pytest.raises(InputError, match=r"--metric.*acuracy.*accuracy.*fit_seconds"):
        outline.sections(of(runs, metric="acuracy"))


def test_a_line_in_the_table_of_metrics_shows_it_in_the_terminal(monkeypatch, capsys):
    monkeypatch.setitem(METRICS, "brier", "squared error")
    runs = [run(brier=0.1, baseline_brier=0.25)]
    assert "0.100  floor 0.250  (squared error)" in terminal.run_summary({}, runs[0])
    assert of(runs, metric="brier").definition == "Brier: squared error."
    write_table(pd.DataFrame(runs), "table", None)
    assert "brier  baseline_brier" in capsys.readouterr().out


def test_a_few_rules_each_have_a_line_in_the_colour_of_their_class():
    skills = {30: [1.0, 0.97], 90: [1.0, 0.15], 108: [0.0, None], 184: [1.0, 1.0], 32: [None, None]}
    runs = [
        run(s, rule=r, width=w) for r in skills for w, s in zip((7, 31), skills[r], strict=True)
    ]
    ax, legend = panel(curves.sections(of(runs))[0].items[0])
    names = ["32 (I): trivial", "108 (II)", "184 (II)", "30 (III)", "90 (III)"]
    assert list(legend) == [f"rule {name}" for name in names]
    drawn = np.array([line.get_ydata() for line in ax.lines])
    np.testing.assert_equal(drawn, np.array([skills[r] for r in (32, 108, 184, 30, 90)], float))
    thirty, ninety = ax.lines[3:]
    assert thirty.get_color() == ninety.get_color() == canvas.CLASS_COLOURS["III"]
    assert thirty.get_marker() != ninety.get_marker()


def test_a_mean_curve_names_and_draws_the_rule_that_it_leaves_out():
    runs = [run(1.0, rule=r, width=w) for r in CHAOTIC + PERIODIC for w in (7, 31)]
    runs += [run(0.0, rule=108, width=7), run(None, rule=108, width=31)]
    means, rules = curves.sections(of(runs))[0].items[:2]
    ax, legend = panel(means)
    assert list(legend) == ["class II: 8 of 9 rules run, not 108", "class III: 8 of 8 rules run"]
    assert sum(next(iter(line.get_ydata())) == 0 for line in ax.lines) == 1
    assert list(panel(rules, 1)[1]) == [f"rule {rule}" for rule in CHAOTIC]


def test_a_class_of_a_few_rules_names_them():
    (figure,) = opening.picture(of([run(None if rule == 32 else 0.5, rule=rule) for rule in EIGHT]))
    assert list(panel(figure)[1])[:2] == ["class I: rule 160", "class II: rules 4, 108"]


def test_long_names_stay_whole():
    names = [f"gradient_boosting_with_a_very_long_name_{end}" for end in "ab"]
    ax, _ = panel(opening.picture(of([run(model=name) for name in names]))[0])
    assert [text.get_text().replace("\n", "") for text in ax.get_yticklabels()][1:] == names


def crossings(key, name, values, skills, **given):
    runs = [
        run(skill, rule=rule, **{key: value}, **given)
        if skill != "failed"
        else run(rule=rule, status=skill, **{key: value})
        for rule in skills
        for value, skill in zip(values, skills[rule], strict=True)
    ]
    return frame(curves.sections(of(runs)), name).set_index("rule")


def test_predictability_horizons():
    skills = {90: [1, 0, 1], 32: [1, None, None], 110: [0.9, 0.5, 0.49], 30: [0, 1, 0]}
    skills |= {4: [1, "failed", 1], 108: ["failed", 1, 1]}
    found = crossings("horizon", "predictability-horizons", (1, 7, 8), skills)
    assert found[["horizon", "recovers at"]].T.to_dict("list") == {
        "4": ["at least 1", ""],
        "30": ["none", "7"],
        "32": ["at least 8 (trivial)", ""],
        "90": ["1", "8"],
        "108": ["unknown", ""],
        "110": ["7", ""],
    }


def test_horizons_are_counted_by_class_and_marked_where_they_rest_on_recall():
    runs = [
        run(None if rule == 1 else 1.0, rule=rule, horizon=h, seen_fraction=float(rule in PERIODIC))
        for rule in CHAOTIC + PERIODIC
        for h in (1, 3)
    ]
    counts = frame(curves.sections(of(runs)), "predictability-by-class")
    assert counts.iloc[:, 1:].to_numpy().tolist() == [
        ["II", "at least 3 (trivial)", 1],
        ["II", "at least 3*", 7],
        ["III", "at least 3", 8],
    ]


def test_the_examples_that_a_rule_needs():
    skills = {30: [0.2, 0.95, 0.97], 90: [0.95, 0.5, 0.9], 110: [0, 0.5, 0.89], 4: [1, 1, 1]}
    found = crossings("n_train", "examples-needed", (10, 100, 1000), skills | {0: [None] * 3})
    needed = {"0": "trivial", "4": "at most 10", "30": "100", "90": "1000", "110": "over 1000"}
    assert found["tree"].to_dict() == needed
    recalled = crossings("n_train", "examples-needed", (10, 100), {30: [0, 1]}, seen_fraction=0.5)
    assert recalled["tree"].tolist() == ["100*"]


@pytest.mark.parametrize(
    ("calm", "level", "noises"),
    [
        (0.3, 0.3, ["over 0.2", "between 0.1 and 0.2", "0"]),
        (-0.1, 0.02, ["over 0.2", "over 0.2", "between 0.1 and 0.2"]),
        ("failed", 0.5, ["between 0.1 and 0.2", "between 0 and 0.1", "0"]),
    ],
)
def test_the_noise_that_matches_a_chaotic_rule(calm, level, noises):
    skills = {30: [calm, 0.1, 0.0], 4: [1.0, 0.6, 0.4], 108: [1.0, 0.31, 0.2], 184: [0.2, 0.1, 0.0]}
    found = crossings("noise", "noise-to-match", (0, 0.1, 0.2), skills).loc[["4", "108", "184"]]
    assert found["noise"].tolist() == noises
    assert set(found["skill to match"]) == {level}


def test_capacity_draws_training_and_test_error():
    runs = [run(s, train_accuracy=t, **{DEPTH: d}) for d, t, s in [(2, 0.7, 0.6), (9, 1.0, 0.2)]]
    sections = curves.sections(of(runs))
    ax, _ = panel(item(sections, Figure, "capacity"))
    errors = np.array([[0.2, 0.4], [0.3, 0.0]])
    assert np.array([line.get_ydata() for line in ax.lines]) == pytest.approx(errors)
    assert (
        pytest.approx(errors)
        == frame(sections, "capacity")[["error", "training error"]].to_numpy().T
    )


def test_one_step_is_drawn_beside_a_longer_horizon_but_never_alone():
    assert axes.featured(tidy(sweep(horizon=[1, 2, 3, 5])), 2) == [
        "cell, horizon 1",
        "cell, horizon 5",
    ]
    assert axes.featured(tidy(sweep(horizon=[1, 2, 3])), 1) == ["cell, horizon 3"]


def test_one_step_is_not_called_a_flattering_horizon():
    assert "power of two" not in notes([run(horizon=1)])


def test_a_record_has_no_cone_and_no_density_and_keeps_its_curve_however_short():
    runs = [
        run(family="recorded", rule=None, horizon=h, seed=seed, n_train=700 - 10 * h - seed)
        for h in (1, 3)
        for seed in (0, 1)
    ]
    assert "Compare a narrow task.window" in notes(runs)
    assert len(frame(curves.sections(of(runs)), "skill-against-task-horizon")) == 2
    assert "n_train 669 to 690" in coverage.scope(of(runs).runs)
    assert "density" not in coverage.scope(of(runs).runs)
    assert of([run(family="recorded", rule=None, n_train=n) for n in (100, 690)]).keys == [
        "data.n_train"
    ]


def test_episodes_have_unchanged_beside_the_floor_and_no_class_or_diagram_of_their_own():
    given = {"family": "table", "rule": "random", "horizon": 2, "unchanged_accuracy": 0.62}
    runs = [
        run(model=model, accuracy_class_I=0.99, accuracy_class_III=0.7, **given, **told)
        for model, told in [("tree", {}), ("knn", {"model.told": "a window"})]
    ]
    sections = outline.sections(of(runs))
    tables = [i.frame for s in sections for i in s.items if isinstance(i, Table)]
    floored = [table for table in tables if "floor" in table]
    assert len(floored) == 4
    assert set(frame(sections, "rules-by-learner")["unchanged (accuracy)"]) == {0.62}
    assert all(set(table["unchanged"]) == {0.62} for table in floored)
    assert "unchanged (accuracy)" in item(sections, Figure, "skill-by-rule").grids[0].rows
    assert frame(sections, "hidden-classes").filter(like="class").to_dict("list") == {
        "class I": [0.99] * 2,
        "class III": [0.7] * 2,
    }
    assert frame(sections, "told").to_numpy().tolist() == [["knn", "a window"]]
    card, _ = gallery.section(of([*runs, run()])).items[0].cards[::-1]
    assert (card.text, card.picture) == ("", None)
    assert not notes(runs)
    assert "1 rule" not in coverage.scope(of(runs).runs)
    assert "unchanged 0.620" in terminal.run_summary({}, runs[0])
    assert "(0.62)" in terminal.sweep_summary(pd.DataFrame(runs))


def test_controls_and_baselines_are_not_ranked():
    skills = {"knn": 0.1, "tree": 0.2, "svm": 0.3, "rule_induction": 1.0, "unchanged": 0.9}
    runs = [
        run(s, rule=r, model=m, learns=m != "unchanged") for r in CHAOTIC for m, s in skills.items()
    ]
    ranks = frame(ranking.section(of(runs)), "learners").set_index("learner")["rank"]
    assert ranks.to_dict() == {"svm": 1, "tree": 2, "knn": 3}
    assert answer(runs)[BEST].startswith("Controls and baselines aside, svm, ")


def test_a_learner_with_few_scores_is_named_where_it_is_left_out():
    runs = [run(0.1, rule=rule) for rule in CHAOTIC] + [run(0.9, rule=30, model="svm")]
    assert "can't be the best learner: svm" in notes(runs)


def test_a_repeat_that_was_skipped_or_ran_other_code_does_not_pass_silently():
    skipped = [run(0.7), run(status="skipped", experiment="other")]
    assert of(skipped).runs["skill"].tolist() == [0.7]
    assert "named last" not in notes(skipped)
    runs = [run(0.7), run(0.9, experiment="other", results_version="0")]
    assert of(runs).runs["skill"].tolist() == [0.9]
    assert "experiment named last" in notes(runs)


def test_limits_set_the_others_beside_the_best_classical_learner():
    skills = {"tree": 0.1, "knn": 0.2, "parity": 1.0, "rule_induction": 1.0}
    runs = [run(s, model=m) for m, s in skills.items()]
    runs += [run(model="old", classical=None), run(model="unchanged", learns=False)]
    shown = frame(limits.structure_section(of(runs)), "limits").set_index("learner")["skill"]
    assert shown.to_dict() == {"best classical": 0.2, "parity": 1, "rule_induction (control)": 1}
    assert not limits.structure_section(of([runs[0], runs[-1]])).items


def test_ceilings_under_one_are_listed():
    section = limits.ceiling_section(of([run(rule=30, ceiling=0.76), run(ceiling=1.0)]))
    assert frame(section, "ceilings")[["rule", "ceiling"]].to_numpy().tolist() == [["30", 0.76]]


@pytest.mark.parametrize(
    ("hard", "index"), [(CHAOTIC, "1.00"), (CHAOTIC[:4] + PERIODIC[:4], "-0.07")]
)
def test_clusters_are_compared_with_the_classes(hard, index):
    runs = [run(0.1 if rule in hard else 0.9, rule=rule) for rule in CHAOTIC + PERIODIC]
    assert f"{index} with the Wolfram classes" in clusters.section(of(runs)).text[-1]


def test_tuned_values_are_placed_in_the_range_that_they_were_searched_in():
    spaces = {
        "model.search.C": '{"high":100.0,"log":true,"low":0.1}',
        "model.regressor_search.C": '{"high":1.0,"log":true,"low":0.001}',
    }
    runs = [
        run(seed=seed, tuned_at_edge="C:high" if c == 100 else None, **spaces, **{"tuned.C": c})
        for seed, c in enumerate([1.0, 100.0, 100.0, 100.0])
    ]
    runs.append(regression(0.5, tuned_at_edge="C:high", **spaces, **{"tuned.C": 1.0}))
    assert frame(tuning.section(of(runs)), "tuned-values").to_numpy().tolist()[::-1] == [
        ["tree", "C", "0.1 to 100.0", "100.0", 4, 0, 0.75],
        ["tree (regression)", "C", "0.001 to 1.0", "1.0", 1, 0, 1],
    ]


def test_the_ranges_that_a_pin_removes_are_no_swept_keys():
    ranges = {f"model.{name}.C": '{"high":9,"low":1}' for name in ("search", "regressor_search")}
    runs = tidy(pd.DataFrame([run(**ranges), run(**{"model.params.C": 3.0})]))
    assert axes.swept_keys(runs) == ["model.params.C"]
    assert runs["learner"].tolist() == ["tree", "tree (C=3.0)"]
    assert axes.name_learners(runs, apart="model.params.C").nunique() == 1


def test_failed_skipped_and_missing_runs_are_shown():
    runs = [run(rule=30), run(rule=90, status="failed", reason="MemoryError")]
    runs += [run(rule=30, model="knn", status="skipped", reason="no regressor")]
    section = coverage.section(of([*runs, run(rule=30, experiment="other")]))
    assert frame(section, "failed-runs")["reason"].tolist() == ["MemoryError"]
    assert frame(section, "skipped-runs")["reason"].tolist() == ["no regressor"]
    assert frame(section, "missing-runs").iloc[0].tolist()[1:] == ["knn", 1, "90"]


def test_a_suite_of_parts_misses_no_run():
    parts = [sweep(rule=EIGHT, model=["knn", "tree"]), sweep(rule=[30], task=["lattice"])]
    assert not coverage.section(of(pd.concat(parts))).items


@pytest.mark.parametrize(
    ("keys", "drawn"),
    [
        ({"name": "elementary", "rule": "30"}, True),
        ({"name": "life", "rule": "B3/S23", "neighbourhood": "null"}, True),
        ({"name": "hybrid", "rule": "[90,150]"}, True),
        ({"name": "totalistic", "rule": "777", "states": "3", "outer": "false"}, True),
        (
            {
                "name": "table",
                "rule": "0x" + "5f" * 16,
                "radius": "3",
                "bit_order": "lexicographic",
            },
            True,
        ),
        ({"name": "custom", "rule": "110", "offsets": "[-2,0,1]"}, True),
        ({"name": "custom", "rule": "vote-0123abcd", "offsets": "[-2,0,1]"}, False),
        ({"name": "recorded", "path": "x.csv"}, False),
        ({"name": "mine", "rule": "30"}, False),
    ],
    ids=str,
)
def test_only_built_in_families_are_drawn(keys, drawn):
    picture = gallery.picture({f"automaton.{key}": value for key, value in keys.items()})
    assert (picture is not None) == drawn


@pytest.mark.parametrize(
    ("by", "swept"),
    [
        ("seed", {"seed": [0, 1]}),
        ("automaton.rule", {"rule": [30, 90]}),
        ("automaton.boundary", {"boundary": ["fixed", "periodic"]}),
        ("task.name", {"task": ["cell", "majority"]}),
        ("task.window", {"window": [None, "cone"]}),
        ("model.name", {"model": ["knn", "tree"]}),
        ("tuning.trials", {"trials": [0, 5]}),
    ],
)
def test_by_puts_any_swept_key_first(by, swept):
    first = outline.sections(of(sweep(**swept), by=by))[0].items[-1]
    (ax,) = first.drawing.axes
    assert len(ax.get_xticks()) == 2
    assert by.split(".")[-1] in ax.get_xlabel()


def test_transfer_draws_each_condition_with_the_training_value_in_its_place():
    runs = [run(1.0)]
    runs += [run(s, **{"test.density": d}) for d, s in [(0.1, 0.2), (0.9, 0.3)]]
    runs += [run(s, **{"test.width": w}) for w, s in [(15, 0.4), (63, 0.5)]]
    sections = curves.sections(of(runs))
    for name, trained, skills in [
        ("density", "density 0.5", {"0.1": 0.2, "0.5": 1.0, "0.9": 0.3}),
        ("width", "width 31", {"15": 0.4, "31": 1.0, "63": 0.5}),
    ]:
        shown = frame(sections, f"skill-against-test-{name}")
        assert dict(zip(shown[f"test.{name}"], shown["skill"], strict=True)) == skills
        assert set(shown["setting"]) == {f"cell, horizon 3, {trained}"}
    assert "test density 0.1" in terminal.sweep_summary(pd.DataFrame(runs[1:2]))


def test_rollouts_stand_beside_the_direct_learner_and_the_baseline():
    runs = []
    for steps in (3, 5):
        runs += [
            run(1.0, task="lattice", window=3, horizon=1, **{"test.horizon": steps}),
            run(1 / steps, task="lattice", window="cone", horizon=steps),
            run(-0.1, task="lattice", model="unchanged", horizon=steps),
        ]
    section = curves.sections(of(runs))[0]
    shown = frame(section, "learners-against-test-horizon")
    assert shown["test.horizon"].tolist() == ["3", "5"] * 3
    assert shown.groupby("learner")["skill"].apply(list).to_dict() == {
        "tree, light cone, direct": [1 / 3, 1 / 5],
        "tree, window 3, horizon 1 repeated": [1.0, 1.0],
        "unchanged, whole lattice, direct": [-0.1, -0.1],
    }
    assert len(panel(section.items[0])[1]) == 3
    assert not notes(runs[:1])


def test_an_absent_history_is_a_history_of_one():
    runs = [run(seed=0), run(seed=1, **{"task.history": 1}), run(**{"task.history": 2})]
    names = tidy(pd.DataFrame(runs))["setting"].tolist()
    assert names == ["cell, horizon 3", "cell, horizon 3", "cell, horizon 3, history 2"]


def test_update_rates_follow_the_synchronous_class_beside_the_ceiling_and_join_no_class():
    slow = {"automaton.update_rate": 0.5, "wolfram_class": None, "li_packard_class": None}
    runs = [run(1.0, rule=rule, ceiling=1.0) for rule in CHAOTIC + PERIODIC]
    runs += [run(0.4, rule=rule, ceiling=0.75, **slow) for rule in CHAOTIC]
    runs += [run(0.4, rule=rule, ceiling=None if rule == 1 else 0.75, **slow) for rule in PERIODIC]
    ax, legend = panel(curves.sections(of(runs))[0].items[0])
    assert list(legend)[1:] == ["synchronous class III: 8 of 8 rules run", "exact ceiling"]
    # A ceiling that one rule lacks is no ceiling of their mean.
    ceilings = [line.get_ydata() for line in ax.lines if line.get_ls() == ":"]
    np.testing.assert_equal(np.array(ceilings), [[np.nan, 1], [0.5, 1]])
    classed = frame(classes.section(of(runs)), "skill-by-wolfram-class")
    assert classed.loc[classed["class or rule"] == "III", "skill"].tolist() == [1.0]


def test_a_skill_far_under_the_floor_stays_in_the_figure():
    ax, _ = panel(curves.sections(of([run(1.0, horizon=1), run(-7.0, horizon=3)]))[0].items[0])
    assert ax.get_ylim()[0] < min(ax.lines[0].get_ydata()) == -1
    assert "under -1" in ax.get_ylabel()


@pytest.mark.parametrize(
    ("runs", "anchors"),
    [
        ([run(status="failed")], ["runs"]),
        (
            [run(None, horizon=h) for h in (1, 3)],
            ["answers", "by-task-horizon", "skill", "rules", "runs"],
        ),
        ([run(model="rule_induction")], ["answers", "skill", "rules", "runs"]),
        ([regression(0.5, family="life", rule="B3/S23")], ["answers", "skill", "rules", "runs"]),
    ],
    ids=["failed", "trivial", "control", "regression"],
)
def test_sections_without_data_are_left_out(runs, anchors):
    assert [section.anchor for section in outline.sections(of(runs))] == anchors
