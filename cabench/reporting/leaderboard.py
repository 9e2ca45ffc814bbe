"""Learners ranked on one published suite, each against the best published baseline.

Every number is a mean over the same runs: a grid with a row for each learner and published run.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cabench.reporting import axes
from cabench.reporting.runs import MEASURES, tidy
from cabench.reporting.scores import average, with_units
from cabench.reporting.statistics import paired_test, with_interval
from cabench.reporting.summary import Summary
from cabench.reporting.wording import SEEN_LIMIT, TIE, bound, count, decimal, listing, when

_RUN = ["setting", "rule", "seed"]
_ENTRY = ["learner", "published"]
_OF_RUN = ["wolfram_class", "unit", "floor", "regression", "recorded", "estimated", "seen"]


@dataclass(frozen=True)
class Leaderboard:
    stored: pd.DataFrame
    """One suite's published runs and any of the user's, which the column `published` tells."""
    suite: str
    """Its name, for people."""
    size: int
    """The runs that a learner has in the whole suite."""
    fixed: bool
    """Whether all of the suite counts, and not just the part that the user's sweep covers."""

    @cached_property
    def runs(self) -> pd.DataFrame:
        # A user's run of a built-in learner has the key of a published one, and both are kept.
        keys = self.stored["run_key"] + self.stored["published"].astype(str)
        runs = tidy(self.stored.assign(run_key=keys))
        shipped = runs[runs["published"]]
        # Published names are the same beside any sweep. The user's say how they differ from those.
        names = axes.name_learners(shipped).astype(str).reindex(runs.index)
        runs["learner"] = names.fillna(runs["learner"].astype(str))
        digests = shipped.groupby(_RUN, observed=True)["examples_digest"].first()
        runs = runs.join(digests.rename("published_digest"), on=_RUN)
        return runs.assign(paired=runs["examples_digest"] == runs["published_digest"])

    @cached_property
    def own(self) -> pd.DataFrame:
        return self.runs[~self.runs["published"]]

    @cached_property
    def counted(self) -> pd.DataFrame:
        """A row for each setting, rule and seed that counts. Twin rules share a number in `twins`.

        A published learner has a skill on it. A sweep counts each of its problems with each seed.
        """
        rows = self.runs[self.runs["published"] & self.runs["skill"].notna()]
        rows = with_units(rows.drop_duplicates(_RUN).assign(suite=0), within="suite")
        if len(self.own) and not self.fixed:
            tried = self.own[_RUN].merge(rows[_RUN])
            rows = rows.merge(tried[_RUN[:2]].drop_duplicates())
            rows = rows[rows["seed"].isin(tried["seed"])]
        return rows[[*_RUN, *_OF_RUN]].rename(columns={"unit": "twins"})

    @cached_property
    def grid(self) -> pd.DataFrame:
        """Each learner on each counted run. Where the user's has no score, all answers are wrong.

        A published learner that lacks a score is left out: it would look worse than it is.
        """
        runs = self.runs.merge(self.counted[_RUN])
        found = runs[runs["paired"]].sort_values("skill").drop_duplicates([*_ENTRY, *_RUN])
        grid = runs.drop_duplicates(_ENTRY)[_ENTRY].merge(self.counted, how="cross")
        measures = [name for name in MEASURES if name not in grid]
        grid = grid.merge(found[[*_ENTRY, *_RUN, *measures]], how="left")
        # R² has no worst value, so a regression that lacks a score leaves the learner with none.
        worst = (-grid["floor"] / (1 - grid["floor"])).mask(grid["regression"])
        merit = (grid["selection"] - grid["floor"]) / (1 - grid["floor"])
        grid = grid.assign(done=grid["skill"].notna(), merit=merit)
        skill, entry = grid["skill"].fillna(worst), [grid[name] for name in _ENTRY]
        grid["skill"] = skill.mask(skill.isna().groupby(entry).transform("any"))
        grid = grid[grid["done"].groupby(entry).transform("all") | ~grid["published"]]
        return grid.assign(unit=grid.groupby(["setting", "twins"], observed=True).ngroup())

    @cached_property
    def entries(self) -> pd.DataFrame:
        """What is known of each learner apart from its scores."""
        runs = self.runs.assign(told=self.runs.get("model.told", axes.UNSET))
        facts = runs.groupby(_ENTRY).agg(control=("control", "any"), told=("told", "first"))
        costs = self.grid.groupby(_ENTRY).agg(runs=("done", "sum"), seconds=("seconds", "mean"))
        entries = costs.join(facts).assign(of_runs=self.size)
        entries["told"] = entries["told"].astype(str).replace(axes.UNSET, None)
        return entries.assign(partial=entries["runs"] < entries["of_runs"])

    @cached_property
    def baseline(self) -> str | None:
        """The published learner with the best mean skill on the selection sets; no control."""
        merit = self.grid.groupby(_ENTRY)["merit"].mean(skipna=False).rename("merit")
        rivals = self.entries.join(merit).reset_index().query("published and not control")
        ranked = rivals.dropna(subset="merit").sort_values("merit", ascending=False, kind="stable")
        return next(iter(ranked["learner"]), None)

    def measure(self, grid: pd.DataFrame) -> pd.DataFrame:
        """Each learner's score on these rows of the grid, and its difference from the baseline."""
        is_baseline = grid["published"] & (grid["learner"] == self.baseline)
        theirs = grid[is_baseline].set_index(_RUN)["skill"].rename("theirs")
        paired = grid.assign(skill=grid["skill"] - grid.join(theirs, on=_RUN)["theirs"])
        score, gap = (
            with_interval(average(rows, _ENTRY, "skill")).set_index(_ENTRY)
            for rows in (grid, paired[~is_baseline])
        )
        problems = paired[~is_baseline].groupby([*_ENTRY, "twins", "unit"])["skill"].mean()
        rules = problems.dropna().groupby([*_ENTRY, "twins"])
        # A rule weighs in the test as it does in the score: by the number of its problems.
        p_values = rules.sum().groupby(_ENTRY).agg(paired_test)
        means = rules.mean().round(6)
        outcomes = {"wins": means >= TIE, "ties": means.abs() < TIE, "losses": means <= -TIE}
        found = {
            "score": score["skill"],
            "score_low": score["low"],
            "score_high": score["high"],
            "difference": score["skill"] - score["skill"].get((self.baseline, True), np.nan),
            "difference_low": gap["low"],
            "difference_high": 2 * gap["skill"] - gap["low"],  # Unlike a skill, it may pass 1.
            "p_value": p_values,
            **{name: x.groupby(_ENTRY).sum().astype("Int64") for name, x in outcomes.items()},
            "rules": grid["twins"].nunique(),
        }
        return pd.DataFrame(found, score.index)

    @cached_property
    def classes(self) -> dict[str, pd.DataFrame]:
        groups = self.grid.groupby("wolfram_class", observed=True)
        return {str(name): self.measure(rows) for name, rows in groups}

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each learner: the ranked ones from the best, then the controls."""
        table = self.measure(self.grid).join(self.entries)
        # Published scores are rounded, and must still tie with the same scores of the user's.
        ranks = table["score"].mask(table["control"]).round(5).rank(ascending=False, method="min")
        table = table.assign(baseline=self.baseline, suite=self.suite)
        for name, rows in self.classes.items():
            table = table.join(rows.add_suffix(f"_class_{name}"))
        table.insert(0, "rank", ranks.astype("Int64"))
        order = table.reset_index().sort_values(["rank", "score"], ascending=[True, False])
        return order.reset_index(drop=True)

    def summary(self) -> Summary:
        rows, counted = self.table, self.counted
        sizes = [
            count(len(counted.drop_duplicates(_RUN[:2])), "problem"),
            count(counted["twins"].nunique(), "rule"),
            count(counted["seed"].nunique(), "seed"),
        ]
        part = when(len(counted) < self.size, "part of ")
        source = "Your and published" if len(self.own) else "Published"
        named = rows.assign(learner=_names(rows, len(counted)))
        overall = named[["learner", "rank"]].join(_figures(rows)).join(rows["seconds"])
        shown = {f"{source} results on {part}{self.suite}: {listing(sizes)}": overall}
        if self.classes:
            shown[f"{source} results by Wolfram class"] = _by_class(named, list(self.classes))
        return Summary(rows, shown, [*self._warnings(), *self._legend()])

    def _warnings(self) -> Iterator[str]:
        rows, own, counted = self.table, self.own, len(self.counted)
        if counted < self.size:
            yield (
                f"Partial: every learner is scored on {counted:,} of the suite's {self.size:,} "
                "runs. These scores compare with each other, and are not the suite's."
            )
        if len(short := rows[rows["runs"] < counted]):
            lacking = [f"your {x.learner} has {x.runs:,}" for x in short.itertuples()]
            yield (
                f"Partial: of {count(counted, 'run')}, {listing(lacking, 6)}. A missing, failed or "
                "skipped run counts as if every answer were wrong."
                + when(self.fixed, " --where compares on a part.")
            )
        shipped = set(self.runs.loc[self.runs["published"], "learner"])
        if absent := sorted(shipped - set(rows.loc[rows["published"], "learner"])):
            yield f"Left out, as not all these runs are published for them: {listing(absent)}."
        finished = own[own["skill"].notna()]
        if unpaired := (finished["published_digest"].notna() & ~finished["paired"]).sum():
            yield (
                f"Not counted: {count(unpaired, 'run')} of yours with a published run's settings "
                "but not its examples_digest. force=true runs them again."
            )
        if outside := finished["published_digest"].isna().sum():
            yield f"Not counted: {count(outside, 'run')} of yours outside these published runs."
        if stale := self.runs["stale"].sum():
            yield f"Stale, as the code has changed since: {count(stale, 'run')}."
        if recalled := (self.counted["seen"] > SEEN_LIMIT).sum():
            yield f"In {count(recalled, 'run')}, over {SEEN_LIMIT:.0%} of test inputs were seen."

    def _legend(self) -> Iterator[str]:
        yield (
            "The score is the mean skill: 0 for the best constant answer, 1 when perfect"
            + (", ± its 95% interval over seeds." if self.table["score_low"].count() else ".")
        )
        if self.baseline is not None:
            yield (
                f"Differences are from {self.baseline}, the best published learner on the "
                "selection sets. p is two-sided with the rule as the unit, and W-T-L counts the "
                f"rules won, tied within {TIE} and lost."
            )
        yield "Seconds are the mean for a run's search and fit, and machines differ."
        told = self.table.query("told.notna() and told != 'nothing'").drop_duplicates("learner")
        for row in told.itertuples():
            yield f"{row.learner}{when(row.control, ', an unranked control,')} is told {row.told}."


def _names(rows: pd.DataFrame, counted: int) -> pd.Series:
    marks = {
        "yours": ~rows["published"],
        "published": rows["published"] & (not rows["published"].all()),
        "control": rows["control"],
        "partial": rows["runs"] < counted,
    }
    words = [", ".join(x for x in marks if marks[x][row]) for row in rows.index]
    return rows["learner"] + pd.Series([when(x, f" ({x})") for x in words], rows.index)


def _with_margin(rows: pd.DataFrame, name: str, end: str = "", sign: str = "") -> list[str]:
    pairs = zip(rows[name + end], rows[name + end] - rows[f"{name}_low{end}"], strict=True)
    return [
        when(np.isfinite(mean), f"{mean:{sign}z.3f}")
        + when(np.isfinite(margin), f"±{bound(margin, 'high')}")
        for mean, margin in pairs
    ]


def _figures(rows: pd.DataFrame, end: str = "") -> pd.DataFrame:
    """The columns of `measure` whose names have this `end`, for people."""
    outcomes = rows[[f"{name}{end}" for name in ("wins", "ties", "losses")]].dropna()
    is_baseline = rows["published"] & rows["difference"].eq(0) & rows["wins"].isna()
    figures = {
        "score": _with_margin(rows, "score", end),
        "difference": np.where(is_baseline, "baseline", _with_margin(rows, "difference", end, "+")),
        "p": rows[f"p_value{end}"],
        "W-T-L": pd.Series(
            ["-".join(map(str, x)) for x in outcomes.to_numpy()], outcomes.index, "str"
        ),
    }
    return pd.DataFrame(figures, rows.index)


def _by_class(rows: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    """All the figures of the user's learners; without any, each learner's score and W-T-L."""
    wide, parts = rows[["learner"]], []
    for name in classes:
        figures = _figures(rows, f"_class_{name}")
        parts.append(rows[["learner"]].assign(**{"class": name}).join(figures)[~rows["published"]])
        outcomes = (" (" + figures["W-T-L"] + ")").fillna("")
        title = f"{name} ({count(rows[f'rules_class_{name}'].max(), 'rule')})"
        wide[title] = rows[f"score_class_{name}"].map(decimal) + outcomes
    return wide if rows["published"].all() else pd.concat(parts).sort_index(kind="stable")
