"""The runs that a report is about, as each of its sections gets them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cabench.reporting import axes
from cabench.reporting.blocks import Table
from cabench.reporting.choice import best
from cabench.reporting.lines import along
from cabench.reporting.metrics import METRICS
from cabench.reporting.runs import tidy
from cabench.reporting.scores import distinct, grouped
from cabench.reporting.statistics import with_interval
from cabench.reporting.wording import SEEN_LIMIT, when

MOST_SHOWN = 3
_MEANINGS = {
    "skill": "0 for always giving the best constant answer (the floor), and 1 when perfect",
    "accuracy": "the share of test answers that are right",
    "error": "1 - accuracy, or for regression 1 - R²",
}
_INTERVAL = (
    " Low and high: a cautious 95% interval of the mean over seeds, for these rules. It is left out"
    " where it would span all of 0 to 1."
)
_BESIDE = {
    "lowest": "lowest seed",
    "highest": "highest seed",
    "seeds": "seeds",
    "score": "accuracy",
    "r2": "r2",
    "floor": "floor",
    "unchanged": "unchanged",
    "seen": "seen fraction",
    "unseen": "unseen accuracy",
    "unseen r2": "unseen r2",
    "n": "rules with a skill",
    "N": "rules",
}
"""The columns that stand beside every mean, and their public names."""


@dataclass(frozen=True)
class Sweep:
    stored: pd.DataFrame
    """The table of `cabench results`."""
    metric: str = "skill"
    by: str | None = None

    def of(self, metric: str) -> "Sweep":
        if metric not in self._by_metric:
            self._by_metric[metric] = replace(self, metric=metric)
        return self._by_metric[metric]

    @cached_property
    def _by_metric(self) -> dict[str, "Sweep"]:
        return {self.metric: self}

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run, from `tidy` and `grouped`. `value` is the metric."""
        return grouped(tidy(self.stored, self.metric))

    @cached_property
    def winners(self) -> pd.DataFrame:
        return best(self.runs)

    @property
    def definition(self) -> str:
        meaning = _MEANINGS.get(self.metric) or METRICS.get(self.metric) or "as it was logged"
        return f"{self.metric.capitalize()}: {meaning}."

    @cached_property
    def keys(self) -> list[str]:
        """The setting's keys that get a curve: `by`, a rollout's steps, then by their values."""
        runs, rolled = self.runs, (axes.column(self.runs, "test.horizon") != axes.UNSET).any()
        panelled = {"automaton.name", "task.name", "task.code"}
        if axes.column(runs, "task.window").nunique() <= 2:
            panelled.add("task.window")
        if rolled and runs["task.name"].nunique() == 1:
            panelled |= {"task.window", "task.horizon"}  # The rollouts' figure has their lines.
        swept = set(axes.swept_keys(runs)) - (panelled - {self.by})
        keys = [
            k for k in axes.setting_keys(runs) if k in swept or (rolled and k == "test.horizon")
        ]
        return sorted(keys, key=lambda k: (k != self.by, k != "test.horizon", -runs[k].nunique()))

    @cached_property
    def shown(self) -> list[str]:
        """The settings to answer for, chosen without looking at a score.

        Along a curve they are its two ends and a point between, so that it can't seem flat.
        """
        runs = self.runs
        if (
            runs["setting"].nunique() <= MOST_SHOWN
            or not self.keys
            or along(runs, self.keys[0]).empty
        ):
            return axes.featured(runs, MOST_SHOWN)
        runs = along(runs, self.keys[0]).sort_values(["x", "setting"])
        lengths = distinct(runs, ["panel"], runs["x"])
        runs = runs[lengths == lengths.max()]
        runs = runs[runs["panel"].isin(axes.featured(runs, 1, "panel"))]
        first, last = runs.iloc[0], runs.iloc[-1]
        between = runs[~runs["x"].isin([first["x"], last["x"]])]
        return [first["setting"], *axes.featured(between, 1), last["setting"]]

    @cached_property
    def on_shown(self) -> str:
        """What the caption of a figure of the `shown` settings must add."""
        settings = self.runs.groupby("setting", observed=True)["rule"]
        rules = {frozenset(own) for name, own in settings if name in self.shown}
        some = f" {len(self.shown)} of {settings.ngroups} settings are drawn."
        differ = " The panels hold different rules."
        return when(len(self.shown) < settings.ngroups, some) + when(len(rules) > 1, differ)

    def table(
        self,
        name: str,
        caption: str,
        means: pd.DataFrame,
        columns: Sequence[str],
        folded: bool = True,
    ) -> Table:
        """Rows of `average`: their `columns`, the metric, and all that must stand beside it."""
        if self.metric == "skill":
            means = with_interval(means)
            means.loc[(means["low"] <= 0) & (means["high"] >= 1), ["low", "high"]] = np.nan
        else:
            means = means.assign(score=np.nan)
        for own, split in (("score", "r2"), ("unseen", "unseen r2")):
            means[split] = means[own].where(means["regression"])
            means[own] = means[own].mask(means["regression"])
        if not (means["recalled"] | (means["seen"] > SEEN_LIMIT)).any():
            means = means.drop(columns=["seen", "unseen", "unseen r2"])
        if "N" not in means or not (means["N"] > 1).any():
            means = means.drop(columns=["n", "N"], errors="ignore")
        beside = means.filter(["low", "high", *_BESIDE]).astype({"seeds": "Int64"})
        frame = pd.concat([means[list(columns)], beside], axis=1).dropna(axis=1, how="all")
        frame.insert(frame.columns.isin(columns).sum(), self.metric, means["value"])
        frame = frame.rename(columns=_BESIDE | {"group": "class or rule", "panel": "setting"})
        caption += f" {self.definition}" + when("low" in frame, _INTERVAL)
        return Table(name, caption, frame, folded)
