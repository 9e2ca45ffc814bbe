"""From runs to evidence: each run once, seeds within a rule, then rules within a class."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cabench.automata import symmetry
from cabench.automata.classes import LI_PACKARD_CLASSES, WOLFRAM_CLASSES
from cabench.report import axes
from cabench.report.wording import SEEN_LIMIT

SCHEMES = {"wolfram_class": "Wolfram", "li_packard_class": "Li-Packard"}
CLASSES = {"wolfram_class": WOLFRAM_CLASSES, "li_packard_class": LI_PACKARD_CLASSES}
BEST = "best by validation"
FEWEST_RULES = 8
"""Under this many rules there are points to show, but no interval and no test."""
ONE_BY_ONE = 4
"""Up to this many rules are shown on their own, not by class."""
SHOWN = ["skill", "score", "floor", "seen", "unseen"]
"""The numbers that travel together wherever a score is shown."""

# Each measure is read from the first of these metrics that the run has.
_MEASURES = {
    "skill": ("skill",),
    "score": ("accuracy", "r2"),
    "floor": ("baseline_accuracy", "baseline_r2"),
    "validation": ("validation_accuracy", "validation_r2"),
    "train": ("train_accuracy", "train_r2"),
    "seen": ("seen_fraction",),
    "unseen": ("unseen_accuracy", "unseen_r2"),
    "ceiling": ("ceiling",),
    "sensitivity": ("sensitivity", "sensitivity_estimate"),
}
_AVERAGED = [*_MEASURES, "margin", "seconds"]
_PRECEDENCE = {"failed": 0, "skipped": 1, "finished": 2}
_SIZES = ("data.n_train", "data.n_test")
_GLOBAL_TASKS = ("majority", "density", "lattice")
_CENTRED_TASKS = ("cell", "three_cells", "past_cell")


def _metrics(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    return table.reindex(columns=list(names)).astype(float)


def _margin(table: pd.DataFrame, floor: pd.Series) -> pd.Series:
    """Half the width of the score's 95% interval. R² has only that of its skill.

    Without an interval it is infinite, which a mean over seeds or rules can't skip.
    """
    ends = _metrics(table, ["accuracy_low", "accuracy_high", "skill_low", "skill_high"])
    of_r2 = (ends["skill_high"] - ends["skill_low"]) * (1 - floor)
    return (ends["accuracy_high"] - ends["accuracy_low"]).fillna(of_r2).fillna(np.inf) / 2


def _sizes_as_asked(runs: pd.DataFrame) -> dict[str, pd.Series]:
    """The data sizes, with those that only follow from a record's length as one range.

    A short record gives fewer examples at a longer horizon or with another seed's split, and a run
    logs the number it got. Those are one setting, unless the size itself was swept.
    """
    recorded = runs["automaton.name"] == "recorded"
    got = runs[recorded & (runs["status"] == "finished")]
    case = [k for k in axes.config_keys(runs) if k not in (*_SIZES, *axes.learner_keys(runs))]
    sizes = {}
    for key in (key for key in _SIZES if key in runs and len(got)):
        if got.groupby(case, observed=True)[key].nunique().max() == 1:
            span = " to ".join(dict.fromkeys([got[key].min(), got[key].max()]))
            sizes[key] = axes.spelled(runs[key].astype(str).mask(recorded, span))
    return sizes


def tidy(table: pd.DataFrame) -> pd.DataFrame:
    """One row for each distinct run, with its keys as text and its measures under one name each.

    Adds `rule`, `learner` and `setting`. A run that several experiments hold counts once: the
    last one that finished, which is `contested` if another version of the code also finished it.
    """
    table = table.sort_values("status", key=lambda s: s.map(_PRECEDENCE), kind="stable")
    versions = table[table["status"] == "finished"].groupby("run_key")["results_version"].nunique()
    table = table.drop_duplicates("run_key", keep="last").reset_index(drop=True)
    keys = axes.config_keys(table)
    measures = {
        name: _metrics(table, metrics).bfill(axis=1).iloc[:, 0]
        for name, metrics in _MEASURES.items()
    }
    runs = table.drop(columns=[*keys, *measures, *SCHEMES, "trivial", "control"], errors="ignore")
    runs = pd.concat(
        [runs, pd.DataFrame({k: axes.column(table, k) for k in keys} | measures)], axis=1
    )
    runs = runs.assign(**_sizes_as_asked(runs)).copy()
    runs["contested"] = runs["run_key"].isin(versions.index[versions > 1])
    runs["rule"] = axes.name_rules(runs)
    runs["learner"] = axes.name_learners(runs)
    runs["setting"] = axes.name_settings(runs)
    runs["seconds"] = _metrics(table, ["tune_seconds", "fit_seconds"]).sum(axis=1, min_count=1)
    runs["margin"] = _margin(table, runs["floor"])
    runs["regression"] = _metrics(table, ["r2"])["r2"].notna()
    runs["estimated"] = _metrics(table, ["sensitivity"])["sensitivity"].isna()
    # A failed run may lack what the runs beside it know.
    for flag, owner in (("trivial", ["setting", "rule"]), ("control", ["learner"])):
        runs[flag] = axes.column(table, flag) == "true"
        runs[flag] = runs.groupby(owner, observed=True)[flag].transform("any")
    for scheme, order in CLASSES.items():
        labels = table.get(scheme, pd.Series(None, table.index, object))
        runs[scheme] = pd.Categorical(labels.astype(object), order, ordered=True)
        runs[scheme] = runs.groupby("rule", observed=True)[scheme].transform("first")
    runs.loc[runs["status"] != "finished", _AVERAGED] = np.nan
    runs.loc[runs["trivial"], "skill"] = np.nan
    return runs


def by_rule(runs: pd.DataFrame, also: Sequence[str] = ()) -> pd.DataFrame:
    """Average the seeds: one row for each setting, rule and learner, failed ones included."""
    cell = ["setting", "rule", "learner", *also]
    facts = [k for k in axes.config_keys(runs) if k != "seed"]
    facts += [*SCHEMES, "trivial", "control"]
    groups = runs.groupby(cell, observed=True)
    scores = groups[_AVERAGED].mean()
    scores["regression"] = groups["regression"].any()
    scores["estimated"] = groups["estimated"].all()
    return scores.reset_index().merge(runs.drop_duplicates(cell)[[*cell, *facts]], on=cell)


def best(scores: pd.DataFrame, within: Sequence[str] = ()) -> pd.DataFrame:
    """For each setting and rule, the learner with the highest validation score.

    A control is never chosen, and a tie goes to the learner that is listed first. The rows name
    their learner `BEST`, and the one chosen in `chosen`.
    """
    rivals = scores[~scores["control"]].sort_values(
        ["validation", "learner"], ascending=[False, True]
    )
    winners = rivals.drop_duplicates(["setting", "rule", *within]).sort_values(["setting", "rule"])
    winners = winners.assign(chosen=winners["learner"].astype(str), learner=BEST)
    winners.loc[winners["validation"].isna(), [*SHOWN, "chosen"]] = np.nan
    return winners


def stack(*frames: pd.DataFrame) -> pd.DataFrame:
    """Join scores of different learners, keeping the learners in the order given."""
    order = [name for frame in frames for name in axes.values(frame["learner"])]
    joined = pd.concat([frame.astype({"learner": str}) for frame in frames], ignore_index=True)
    return joined.assign(learner=pd.Categorical(joined["learner"], order, ordered=True))


def marked_controls(scores: pd.DataFrame) -> pd.DataFrame:
    controls = scores[scores["control"]]
    return controls.assign(learner=controls["learner"].astype(str) + " (control)")


def controls_last(scores: pd.DataFrame) -> pd.DataFrame:
    return stack(scores[~scores["control"]], marked_controls(scores))


def with_best(scores: pd.DataFrame, most: int) -> pd.DataFrame:
    """The learners, then the best of them, then the controls.

    Past `most` learners, each model stands for its variants with the one that validates best.
    """
    rivals = scores[~scores["control"]]
    shown = rivals
    if rivals["learner"].nunique() > most:
        variants = rivals.groupby("model.name", observed=True)["learner"].nunique()
        names = {name: f"{name} (best of {n})" if n > 1 else name for name, n in variants.items()}
        shown = best(rivals, ["model.name"])
        shown["learner"] = shown["model.name"].cat.rename_categories(names)
    winners = [best(rivals)] if shown["learner"].nunique() > 1 else []
    return stack(shown, *winners, marked_controls(scores))


def grouped(
    scores: pd.DataFrame,
    scheme: str = "wolfram_class",
    most: int = 12,
    one_by_one: int = ONE_BY_ONE,
) -> pd.DataFrame:
    """Add `group`: a rule's class, else the rule itself, or past `most` such rules its family.

    Up to `one_by_one` rules stand alone even if they have a class.
    """
    rules = scores.sort_values([scheme, "rule"]).drop_duplicates("rule")
    classless = rules[scheme].isna().sum()
    names = {}
    for rule, label, family in rules[["rule", scheme, "automaton.name"]].to_numpy():
        if pd.isna(label):
            names[rule] = rule if classless <= most else f"{family} rules"
        else:
            names[rule] = f"{rule} ({label})" if len(rules) <= one_by_one else label
    order = list(dict.fromkeys(names.values()))
    return scores.assign(group=pd.Categorical(scores["rule"].astype(str).map(names), order, True))


def with_units(scores: pd.DataFrame, within: str = "setting") -> pd.DataFrame:
    """Add `unit`, equal for rules that pose the same problem throughout each `within`.

    Mirroring needs a target that it maps to itself, and swapping 0 with 1 needs a density of
    one half and no fixed boundary. Nothing is assumed of a user's own task.
    """
    task, boundary = scores["task.name"], axes.column(scores, "automaton.boundary")
    odd = axes.column(scores, "automaton.width").str.endswith(tuple("13579")).astype(bool)
    centred = task.isin(_CENTRED_TASKS) & (odd | boundary.isin(["periodic", "infinite"]))
    fair = (axes.column(scores, "data.density") == "0.5") & (boundary != "fixed")
    respects = pd.DataFrame(
        {
            "mirror": task.isin(_GLOBAL_TASKS) | centred,
            "swap": task.isin(_GLOBAL_TASKS + _CENTRED_TASKS) & fair,
        }
    )
    respects = respects.groupby(scores[within], observed=True).transform("all")
    merged = (scores["automaton.name"] == "elementary") & scores["wolfram_class"].notna()
    units = 256 + scores["rule"].cat.codes.to_numpy(int)
    if merged.any():
        rules = scores.loc[merged, "automaton.rule"].astype(str).astype(int).to_numpy()
        mirror = np.array([symmetry.mirror(rule) for rule in range(256)])
        swap = np.array([symmetry.complement(rule) for rule in range(256)])
        mirrored = np.where(respects["mirror"][merged], mirror[rules], rules)
        swapped = np.minimum(swap[rules], swap[mirrored])
        orbit = [rules, mirrored, np.where(respects["swap"][merged], swapped, rules)]
        units[merged.to_numpy()] = np.min(orbit, axis=0)
    return scores.assign(unit=units)


def by_unit(scores: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Merge the rules that share a `unit`: one row for each of `by` and unit."""
    groups = scores.groupby([*by, "unit"], observed=True)
    facts = groups[["rule", *(scheme for scheme in SCHEMES if scheme not in by)]].first()
    flags = groups[["trivial", "regression", "estimated"]].any()
    return pd.concat([groups[_AVERAGED].mean(), facts, flags], axis=1).reset_index()


def class_means(scores: pd.DataFrame) -> pd.DataFrame:
    """One row for each setting, group and learner: means over the `n` of `N` rules with a skill.

    The means are withheld (NaN) when `n` is under half of `N`. `recalled` says whether any of
    the rules is past the limit on test inputs seen in training.
    """
    cell = ["setting", "group", "learner"]
    units = by_unit(with_units(scores), cell)
    rules = units.drop_duplicates(["setting", "group", "unit"])
    totals = rules.groupby(cell[:2], observed=True)["trivial"].agg(N="size", trivial="sum")
    units.loc[units["skill"].isna(), SHOWN] = np.nan
    groups = units.groupby(cell, observed=True)
    means = groups[SHOWN].mean().assign(n=groups["skill"].count())
    means["recalled"] = groups["seen"].max() > SEEN_LIMIT
    means["regression"] = groups["regression"].any()
    means = means.reset_index().join(totals, on=cell[:2])
    means.loc[2 * means["n"] < means["N"], SHOWN] = np.nan
    return means


def common_rules(scores: pd.DataFrame) -> pd.DataFrame:
    """One setting's learners on one set of rules: a row for each learner and unit, no control.

    A learner with a skill on under half of the rules is left out, so that it can't empty the set.
    """
    units = by_unit(with_units(scores[~scores["control"]]), ["learner"]).dropna(subset="skill")
    coverage = units.groupby("learner", observed=True)["unit"].transform("size")
    units = units[2 * coverage >= units["unit"].nunique()]
    learners = units.groupby("unit")["learner"].transform("size")
    return units[learners == units["learner"].nunique()]
