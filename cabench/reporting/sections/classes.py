"""Each learner on each class, and whether the classes differ."""

import pandas as pd
from scipy.stats import false_discovery_control

from cabench.automata.classes import WOLFRAM_CLASSES
from cabench.reporting import axes, heatmap, statistics
from cabench.reporting.blocks import Section, Table
from cabench.reporting.choice import MOST_LEARNERS, rivals_first, with_best
from cabench.reporting.runs import SCHEMES
from cabench.reporting.scores import ONE_BY_ONE, by_rule, by_unit, class_means, grouped, with_units
from cabench.reporting.sweep import Sweep
from cabench.reporting.wording import slug

_MOST_TESTED = 60


def _tests(winners: pd.DataFrame) -> list[Table]:
    winners = with_units(winners[winners["setting"].isin(axes.featured(winners, _MOST_TESTED))])
    rows = []
    for scheme, name in SCHEMES.items():
        units = by_unit(winners, ["setting", scheme])
        # A class whose mean is withheld is withheld here too.
        share = units["skill"].notna().groupby([units["setting"], units[scheme]]).transform("mean")
        units = units[share >= 0.5].dropna(subset="skill")
        for setting, own in units.groupby("setting", observed=True):
            if outcome := statistics.class_test(own["skill"], own[scheme]):
                rows.append([setting, name, ", ".join(own[scheme].unique()), len(own), *outcome])
    if not rows:
        return []
    tests = pd.DataFrame(rows, columns=["setting", "scheme", "classes", "rules", "H", "p"])
    tests["adjusted p"] = false_discovery_control(tests["p"])
    caption = (
        "Whether the classes differ. A small p says that they sort these rules' best skills better "
        "than shuffled classes would (Kruskal-Wallis, adjusted across this table)."
    )
    return [Table("class-tests", caption, tests.sort_values("setting", kind="stable"), True)]


def _hidden_classes(sweep: Sweep) -> list[Table]:
    """For episodes, which each have a rule of their own."""
    names = {f"accuracy_class_{label}": f"class {label}" for label in WOLFRAM_CLASSES}
    if sweep.runs.filter(list(names)).isna().all(axis=None):
        return []
    sweep, case = sweep.of("accuracy"), ["setting", "rule", "learner"]
    runs = rivals_first(sweep.runs).rename(columns=names)
    split = runs.groupby(case, observed=True)[[c for c in names.values() if c in runs]].mean()
    means = by_rule(runs).drop(columns=split.columns).join(split, on=case)
    caption = "Accuracy by the class of the hidden rule. The other columns are of all episodes."
    columns = ["setting", "learner", *split.columns]
    return [sweep.table("hidden-classes", caption, means, columns, folded=False)]


def section(sweep: Sweep) -> Section:
    runs = sweep.runs
    by_class = runs["wolfram_class"].notna().any() and runs["rule"].nunique() > ONE_BY_ONE
    result = Section("skill", f"By {'class' if by_class else 'rule'} and learner")
    if runs["learner"].nunique() > 1:
        result.text.append(
            "The best learner is chosen for each rule and seed on a third sample, the selection "
            "set, so the choice can't flatter its test score."
        )
    if not runs["rival"].all():
        result.text.append(
            "A control is told the kind of rule to look for, and a baseline learns nothing. "
            "Neither is ranked or chosen as the best."
        )
    for scheme in SCHEMES if by_class else ["wolfram_class"]:
        subject = f"{SCHEMES[scheme]} class" if by_class else "rule"
        name = slug(f"{sweep.metric} by {subject}")
        title = f"{sweep.metric.capitalize()} by {subject} and learner"
        means = class_means(with_best(grouped(runs, scheme), MOST_LEARNERS))
        shown = means[means["setting"].isin(sweep.shown)]
        result.items += [
            heatmap.figure(sweep, name, title, shown, folded=scheme != "wolfram_class"),
            sweep.table(
                name, f"{title}, in every setting.", means, ["setting", "group", "learner"]
            ),
        ]
    if by_class and runs["rival"].any():
        result.items += _tests(sweep.of("skill").winners)
    result.items += _hidden_classes(sweep)
    told = runs.assign(told=axes.column(runs, "model.told")).query("told != @axes.UNSET")
    if len(told):
        frame = told[["learner", "told"]].drop_duplicates().sort_values("learner")
        result.items.append(Table("told", "What each learner is told.", frame))
    return result
