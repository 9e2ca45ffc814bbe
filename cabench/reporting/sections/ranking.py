"""Which learners do best, and at what cost."""

import numpy as np

from cabench.reporting import canvas, plots, statistics
from cabench.reporting.blocks import Figure, Section
from cabench.reporting.scores import average, common_rules
from cabench.reporting.sweep import Sweep

_MOST_LEARNERS = 30


def _ranks(rankings: dict[str, statistics.Ranking]) -> Figure:
    """Demšar's critical-difference diagram, with a row for each learner."""
    rows = max(len(ranking.ranks) for ranking in rankings.values())
    figure, panels = canvas.panels(len(rankings), 1.0 + 0.17 * rows)
    for ax, (setting, ranking) in zip(panels, rankings.items(), strict=True):
        ranks, last = ranking.ranks, len(ranking.ranks)
        ax.plot(ranks, plots.learners(ax, ranks.reset_index())[0], "o", color="black")
        reach = ranking.critical_difference if ranking.p < statistics.LEVEL else last
        ax.axvspan(ranks.iloc[0], ranks.iloc[0] + reach, color="#332288", alpha=0.15)
        ax.set(xlim=(0.7, last + 0.3), xlabel="mean rank (1 is best)")
        canvas.title(ax, f"{setting}; p = {ranking.p:.2g}")
    caption = (
        "Learners are ranked on each rule by their skill. A small lead counts as much as a large "
        "one, so the order can differ from that of the means. Those in the band are not told apart "
        "from the first (Friedman's test, which gives p, then Nemenyi's, at the 5% level)."
    )
    return Figure("learner-ranks", "Learners ranked rule by rule", caption, figure)


def section(sweep: Sweep) -> Section:
    result, sweep = Section("learners", "Learners compared"), sweep.of("skill")
    runs = common_rules(sweep.runs)
    if runs["learner"].nunique() < 2:
        return result
    means, rankings = average(runs, ["setting", "learner"]).assign(rank=np.nan), {}
    for setting, own in runs[runs["setting"].isin(sweep.shown)].groupby("setting", observed=True):
        skills = own.pivot_table("skill", "unit", "learner", observed=True)
        if ranking := statistics.rank_learners(skills):
            rankings[str(setting)] = ranking
            ranks = means["learner"].astype(str).map(ranking.ranks.to_dict())
            means["rank"] = means["rank"].mask(means["setting"] == setting, ranks)
    means = means.assign(panel=means["setting"], rules=means["n"])
    timed = means[means["setting"].isin(sweep.shown) & (means["seconds"] > 0)]
    if rankings and runs["learner"].nunique() <= _MOST_LEARNERS:
        result.items.append(_ranks(rankings))
    if 0 < timed["learner"].nunique() <= _MOST_LEARNERS:
        axis = plots.numbers("seconds", "seconds to tune and fit", "log")
        note = "Means over one set of rules. Times depend on the machine."
        name, title = "cost-against-skill", "Cost against skill"
        result.items.append(plots.figure(sweep, name, title, timed, axis, "learner", note))
    means = means.sort_values(["setting", "skill"], ascending=[True, False])
    caption = "The learners on the rules that all of them have a skill on."
    columns = ["setting", "learner", "rules", "rank", "seconds"]
    result.items.append(sweep.table("learners", caption, means, columns))
    return result
