"""How a metric follows a swept key."""

from collections.abc import Iterator

import pandas as pd

from cabench.reporting import axes, lines, plots
from cabench.reporting.blocks import Item, Section
from cabench.reporting.choice import best, rivals_first
from cabench.reporting.scores import FEW_RULES, across_updates, by_rule, distinct, grouped
from cabench.reporting.sections import thresholds
from cabench.reporting.sweep import Sweep
from cabench.reporting.wording import listing, named, slug, when

_MOST_CURVES, _MOST_PANELS, _MOST_LEARNERS = 3, 6, 16


def _featured(runs: pd.DataFrame, means: pd.DataFrame, most: int) -> tuple[pd.DataFrame, str]:
    """The means of up to `most` panels, and a note if that leaves some out."""
    scored = runs[runs["panel"].isin(means.dropna(subset="value")["panel"])]
    panels, total = axes.featured(scored, most, "panel"), means["panel"].nunique()
    note = f"{len(panels)} of {total} settings are drawn; the table has all. "
    return means[means["panel"].isin(panels)], when(len(panels) < total, note)


def _split(means: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    """Give each of the `labels` a panel of its own."""
    names = labels.astype(str) + "; " + means["panel"].astype(str)
    return means.assign(panel=pd.Categorical(names, names.unique(), ordered=True))


def _by_group(sweep: Sweep, runs: pd.DataFrame, key: str, who: str) -> Iterator[Item]:
    """A line for each rule or, if they are many, for each class over its rules."""
    means, name = lines.means(runs).assign(key=key), slug(f"{sweep.metric} against {key}")
    title = f"{sweep.metric.capitalize()}{who} against {lines.AXIS_NAMES.get(key, key)}"
    shown, note = _featured(runs, means, _MOST_PANELS)
    note += "A line stops where there is nothing to learn, or no score."
    if len(shown) and shown["N"].max() == 1:
        yield plots.figure(sweep, name, title, shown, note=note)
    elif len(shown):
        own = runs[runs["panel"].isin(shown["panel"])]
        rules = lines.means(own.assign(group=own["rule"])).assign(key=key)
        rules["faint"] = rules["group"]
        groups = own.drop_duplicates("rule").set_index("rule")["group"]
        behind = rules.drop(columns="group").join(groups, on="faint")
        note += " Faint lines are single rules. A mean keeps the same rules all along it."
        yield plots.figure(
            sweep, name, title, pd.concat([shown, behind], ignore_index=True), note=note
        )
        few = behind[distinct(behind, ["group"], behind["faint"]) <= FEW_RULES]
        if len(few := _featured(own, few, 1)[0].sort_values("group", kind="stable")):
            few = _split(few, few["group"].map(named)).assign(group=few["faint"], faint=None)
            yield plots.figure(sweep, f"rules-against-{slug(key)}", f"{title}, by rule", few)
    yield sweep.table(name, f"{title}.", means.rename(columns={"x": key}), [*lines.LINE, key])


def _by_learner(sweep: Sweep, runs: pd.DataFrame, key: str, draw: bool = True) -> Iterator[Item]:
    """A panel for each rule or class, with a line for each learner."""
    means, name = lines.means(runs).assign(key=key), f"learners-against-{slug(key)}"
    title = f"Each learner against {lines.AXIS_NAMES.get(key, key)}"
    shown, note = _featured(runs, means, max(1, 9 // means["group"].nunique()))
    if draw and len(shown) and shown["learner"].nunique() <= _MOST_LEARNERS:
        each = (own for _, own in shown.groupby(["panel", "group"], observed=True))
        shown = pd.concat(
            own.assign(label=lines.label(own)) for own in each if own["value"].count()
        )
        shown = _split(shown, shown["label"])
        yield plots.figure(sweep, name, title, shown, series="learner", note=note)
    yield sweep.table(name, f"{title}.", means.rename(columns={"x": key}), [*lines.LINE, key])


def _rollouts(runs: pd.DataFrame) -> pd.DataFrame:
    """Each learner and way of getting some steps ahead, as a learner of its own."""
    key, way = "test.horizon", ["task.window", "task.horizon"]
    rolled = runs.loc[runs[key] != axes.UNSET, "task.name"]
    runs = rivals_first(runs[runs["task.name"].isin(rolled)])
    names = [
        f"{learner}, {axes.phrase(way[0], window)}, "
        + ("direct" if steps == axes.UNSET else f"horizon {horizon} repeated")
        for learner, steps, window, horizon in runs[["learner", key, *way]].to_numpy()
    ]
    panel = axes.name_settings(runs, key, *way)
    return runs.assign(x=axes.tested(runs, key), panel=panel, learner=pd.Categorical(names))


def _items(sweep: Sweep, key: str, in_detail: bool) -> Iterator[Item]:
    """`in_detail` also draws each learner."""
    runs = grouped(sweep.runs, one_by_one=FEW_RULES)
    if key == "test.horizon":
        yield from _by_learner(sweep, _rollouts(runs), key)
    elif key == "model.name":
        runs = rivals_first(runs)
        runs = runs.assign(x=runs["learner"], panel=runs["setting"], learner="each")
        yield from _by_group(sweep, runs, key, "")
    elif key in axes.rule_keys(runs)[1:]:
        means = by_rule(rivals_first(runs[runs["setting"].isin(sweep.shown)]))
        names = means.sort_values([key, "rule"])["rule"].astype(str).unique()
        x = pd.Categorical(means["rule"].astype(str), names, ordered=True)
        means = means.assign(x=x, panel=means["setting"], key="rule")
        name = slug(f"{sweep.metric} against {key}")
        yield plots.figure(sweep, name, "Each rule", means, series="learner")
    elif len(runs := lines.along(runs, key)):
        runs = across_updates(runs, FEW_RULES, FEW_RULES) if key in axes.UPDATES else runs
        field = lines.throughout(runs[runs["rival"]])
        if rivals := axes.values(field["learner"]):
            winners, has_all = best(field), len(field) == runs["rival"].sum()
            leader = "the best learner" if has_all else f"the best of {listing(rivals, 4)}"
            who = rivals[0] if len(rivals) == 1 else leader
            yield from _by_group(sweep, winners, key, f" of {who}")
            yield from thresholds.tables(winners, runs, key)
        if runs["learner"].nunique() > len(rivals[:1]):
            yield from _by_learner(sweep, rivals_first(runs), key, in_detail)


def _capacity(sweep: Sweep, keys: list[str]) -> Section:
    """Training and test error along each argument, for the learners that it was swept for."""
    result, frames = Section("capacity", "Training and test error"), []
    sweep = sweep.of("error" if sweep.metric == "skill" else sweep.metric)
    for key in keys:
        runs = grouped(sweep.runs, one_by_one=FEW_RULES)
        runs = runs.assign(x=runs[key], learner=axes.name_learners(runs, apart=key))
        runs = runs[distinct(runs, ["learner", "setting"], runs["x"]) > 1]
        if runs["value"].count():
            means = lines.means(runs.assign(panel=runs["setting"], train=1 - runs["train"]))
            drawn = means["panel"].isin(axes.featured(runs, 2))
            frames.append(means.assign(key=key.removeprefix("model.params."), drawn=drawn))
    if frames:
        means = pd.concat(frames, ignore_index=True).astype({"learner": str})
        shown = _split(means, means["learner"] + ", by " + means["key"])[means["drawn"]]
        shown = shown.assign(x=axes.spelled(shown["x"].astype(str)))
        shown = shown[shown["panel"].isin(axes.values(shown["panel"])[:9])]
        title, note = f"Test {sweep.metric} against a learner's argument", ""
        if sweep.metric == "error":
            shown["fit"] = shown["train"]
            note = "A learner overfits where its training error falls and its test error rises."
        result.items.append(plots.figure(sweep, "capacity", title, shown, note=note))
        means = means.rename(columns={"x": "at", "train": "training error"})
        columns = [*lines.LINE, "key", "at", "training error"]
        result.items.append(sweep.table("capacity", f"{title}.", means, columns))
    return result


def sections(sweep: Sweep) -> list[Section]:
    """A section for each swept key, `by` first."""
    runs, by = sweep.runs, sweep.by
    arguments = [key for key in axes.swept_keys(runs) if key in axes.learner_keys(runs)[1:]]
    keys = dict.fromkeys([*([by] if by and by not in arguments else []), *sweep.keys])
    curved = [
        Section(
            f"by-{slug(key)}",
            f"By {lines.AXIS_NAMES.get(key, key)}",
            items=list(_items(sweep, key, in_detail=place == 0 or key in axes.TRAINING)),
        )
        for place, key in enumerate(keys)
        if place < _MOST_CURVES or key in thresholds.KEYS
    ]
    errors = [_capacity(sweep, [by] if by in arguments else arguments)] if arguments else []
    return [*errors, *curved] if by in arguments else [*curved, *errors]
