"""A metric along a key, each line on one fixed set of rules."""

import numpy as np
import pandas as pd

from cabench.reporting import axes
from cabench.reporting.runs import MEASURES
from cabench.reporting.scores import average, distinct, with_units, withheld
from cabench.reporting.wording import absence, listing, named, when

LINE = ["panel", "group", "learner"]
AXIS_NAMES = {
    "task.horizon": "horizon (steps)",
    "data.n_train": "training examples",
    "automaton.width": "width (cells)",
    "automaton.noise": "noise",
    "automaton.boundary": "boundary",
    "automaton.update_rate": "update rate",
    "test.density": "density in the test",
    "test.width": "width in the test (cells)",
    "test.horizon": "steps ahead",
}


def along(runs: pd.DataFrame, key: str) -> pd.DataFrame:
    """Add `x`, the key's value, and `panel`, the setting without it; keep the panels that vary."""
    runs = runs.assign(x=axes.tested(runs, key), panel=axes.name_settings(runs, key))
    return runs[distinct(runs, ["panel"], runs["x"]) > 1]


def throughout(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs of the learners that were run at every x of their panel.

    The best of a changing set of learners would show the change of learners as an effect of x.
    """
    stops = distinct(runs, ["panel", "learner"], runs["x"])
    return runs[stops == distinct(runs, ["panel"], runs["x"])]


def means(runs: pd.DataFrame) -> pd.DataFrame:
    """One row for each line and x: the mean of the `n` of `N` rules with a value all along.

    A group's learners share one set of rules. A learner is left out at an x where it has under
    half the rules that another has, so that it can't empty the set for the others.
    """
    runs, group, cell = with_units(runs, "panel"), ["panel", "group"], [*LINE, "x"]
    units = runs["unit"].where(runs["value"].notna())
    rules = distinct(runs, cell, units)
    most = rules.groupby([runs[name] for name in [*group, "x"]], observed=True).transform("max")
    counted = units.notna() & (2 * rules >= most)
    stops = runs.groupby(["learner", "x"], observed=True).ngroup().where(counted)
    kept = counted & (distinct(runs, [*group, "unit"], stops) == distinct(runs, group, stops))
    runs.loc[~kept, MEASURES] = np.nan
    facts = runs.groupby(group, observed=True).agg(N=("unit", "nunique"), hue=("hue", "first"))
    facts["trivial"] = facts["N"] * runs.groupby(group, observed=True)["trivial"].all()
    dropped = runs[counted & ~kept].sort_values("rule").groupby(group, observed=True)["rule"]
    facts["without"] = pd.Series({name: listing(own.unique(), 3) for name, own in dropped})
    return withheld(average(runs, cell).join(facts, on=group))


def label(line: pd.DataFrame) -> str:
    """A group's name, with the rules that its mean covers, and those that it leaves out."""
    first = line.iloc[0]
    name, n = named(first["group"]), int(line["n"].max())
    if not line["value"].count():
        why = absence(line.iloc[line["n"].argmax()])
        return f"{name}: {why}" + when(why == "withheld", ", as too few rules score all along")
    if "N" not in first or (first["N"] == 1 and "class " not in name):
        return name
    if n <= 3 and "names" in first and first["names"].count(", ") == n - 1:
        return f"{name}: {'rules' if n > 1 else 'rule'} {first['names']}"
    without = when(pd.notna(first.get("without")), f", not {first.get('without')}")
    return f"{name}: {n} of {first['N']:.0f} rules run{without}"
