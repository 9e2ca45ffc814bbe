"""What a reader must know before believing a sweep's scores."""

from collections import Counter

import pandas as pd

from cabench.automata import symmetry
from cabench.automata.classes import wolfram_class
from cabench.report import axes
from cabench.report.scores import ONE_BY_ONE
from cabench.report.wording import count, listing

_WINDOWED_TASKS = ("cell", "three_cells")


def flattering(runs: pd.DataFrame) -> list[str]:
    """Name the settings that flatter or hamper learners, if nothing stands beside them."""
    notes = []
    horizons = axes.values(runs["task.horizon"])
    if all(map(axes.is_power_of_two, horizons)):
        notes.append(
            f"Every horizon here ({listing(horizons)}) is a power of two, which flatters additive "
            "rules such as 90. Add an odd one, such as task.horizon=7."
        )
    local = runs[runs["task.name"].isin(_WINDOWED_TASKS)]
    if len(local):
        windows = set(axes.column(local, "task.window"))
        if windows == {axes.UNSET}:
            recorded = (local["automaton.name"] == "recorded").all()
            notes.append(
                "Learners saw the whole lattice, so they also had to find the cells that matter. "
                f"Compare {'a narrow task.window' if recorded else 'task.window=cone'}."
            )
        elif axes.UNSET not in windows:
            notes.append(
                "Learners saw only a window, which spares them finding the cells that matter. "
                "Compare task.window=null."
            )
    return notes


def partial_classes(runs: pd.DataFrame) -> list[str]:
    """Without this, "2 of 2 rules" reads as the whole class."""
    classed = runs.dropna(subset="wolfram_class").drop_duplicates("rule")
    if classed.empty or runs["rule"].nunique() <= ONE_BY_ONE:
        return []
    sizes = Counter(map(wolfram_class, symmetry.INDEPENDENT))
    held = classed.groupby("wolfram_class", observed=True)["representative"].nunique()
    parts = [f"{n} of {sizes[str(c)]} in {c}" for c, n in held.items() if n < sizes[str(c)]]
    if not parts:
        return []
    return [f"A class's mean covers only the independent rules that were run: {listing(parts)}."]


def mixed_versions(runs: pd.DataFrame) -> list[str]:
    """A version is cabench's own, then after a + that of any outside learner or task."""
    finished = runs[runs["status"] == "finished"]
    versions = finished["results_version"]
    ours = versions.str.split("+").str[0].nunique()
    whole = versions.groupby([finished["learner"], finished["task.name"]], observed=True).nunique()
    if ours < 2 and not (whole > 1).any():
        return []
    return [
        "These scores come from different versions of the code (results_version). Run the sweep "
        "again to bring the older ones up to date."
    ]


def contested(runs: pd.DataFrame) -> list[str]:
    if not (repeats := runs["contested"].sum()):
        return []
    return [
        f"For {count(repeats, 'run')}, the experiments hold scores from different versions of the "
        "code. Those of the experiment named last are shown."
    ]


def lookalikes(runs: pd.DataFrame) -> list[str]:
    """Different runs whose recorded keys read the same, as when a record caps `n_train`."""
    twins = runs[runs.duplicated(["setting", "rule", "learner", "seed"])]
    if twins.empty:
        return []
    return [
        f"Some runs of {listing(twins['learner'].unique(), 4)} differ in a way that their recorded "
        "keys don't show, such as a data.n_train past the size of a record, and are averaged."
    ]


def collect(runs: pd.DataFrame) -> list[str]:
    checks = (mixed_versions, contested, lookalikes, partial_classes, flattering)
    return [note for check in checks for note in check(runs)]
