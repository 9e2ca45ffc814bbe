"""Does the target's sensitivity explain the scores better than the rule's class?"""

from typing import Any

import numpy as np
import pandas as pd

from cabench.report import axes, canvas, lines, statistics
from cabench.report.blocks import Figure, Section, Table
from cabench.report.scores import FEWEST_RULES, SCHEMES, best, by_unit, with_units
from cabench.report.wording import SEEN_LIMIT, count, decimal, named, recall, when

_MOST_COMPARED = 24
# Skills closer together than the noise of a test set leave nothing to explain.
_LEAST_SPREAD = 0.05
# A bootstrap of squared errors is overconfident on fewer rules.
_FEWEST_FOR_VERDICT = 20
_UNDECIDED = "neither clearly"


def compare(units: pd.DataFrame) -> dict[str, Any]:
    """Predict each rule's skill from the other rules, by sensitivity and by class.

    Holding the rule out keeps a flexible predictor from winning by flexibility alone. One side
    wins if the 95% interval of the gain in squared error, over the rules, excludes 0; the class
    is represented by the better of its two schemes.
    """
    skill, measure = units["skill"].to_numpy(), units["sensitivity"].to_numpy()
    errors = {"sensitivity": (skill - statistics.held_out_by_trend(skill, measure)) ** 2}
    row: dict[str, Any] = {"Spearman, sensitivity": statistics.spearman(measure, skill)}
    classed = units["wolfram_class"].notna().all()
    for scheme, name in SCHEMES.items() if classed else ():
        codes = units[scheme].cat.codes.to_numpy()
        errors[name] = (skill - statistics.held_out_by_class(skill, codes)) ** 2
        row[f"Spearman, {name}"] = statistics.spearman(codes, skill)
    row |= {f"R², {name}": 1 - error.mean() / skill.var() for name, error in errors.items()}
    if classed and len(units) >= _FEWEST_FOR_VERDICT:
        rival = min((errors[name] for name in SCHEMES.values()), key=np.mean)
        low, high = statistics.interval(rival - errors["sensitivity"])
        useful = min(rival.mean(), errors["sensitivity"].mean()) < skill.var()
        winner = "sensitivity" if low > 0 else "class" if high < 0 else _UNDECIDED
        row["better"] = winner if useful else _UNDECIDED
    return row


def _finding(table: pd.DataFrame) -> str:
    if "better" not in table:
        rho = table["Spearman, sensitivity"]
        span = " to ".join(dict.fromkeys(decimal(end) for end in (rho.min(), rho.max())))
        undecided = f" Weighing it against the class takes {_FEWEST_FOR_VERDICT} rules."
        scope = f"over {len(table)} settings" if len(table) > 1 else f"for {table['setting'][0]}"
        return (
            f"The best skill's rank correlation with the target's sensitivity is {span} {scope}."
            + when("R², Wolfram" in table, undecided)
        )
    table = table.dropna(subset="better")
    wins = table["better"].value_counts()
    if len(table) > 1:
        return (
            f"Of {count(len(table), 'setting')} compared, the target's sensitivity explains the "
            f"best skill better in {wins.get('sensitivity', 0)}, the class in "
            f"{wins.get('class', 0)}, and neither clearly in {wins.get(_UNDECIDED, 0)}."
        )
    row = table.iloc[0]
    verdict = {
        "sensitivity": "the target's sensitivity explains the best skill better than the class",
        "class": "the class explains the best skill better than the target's sensitivity",
        _UNDECIDED: "neither sensitivity nor class explains the best skill clearly better",
    }[row["better"]]
    fits = ", ".join(
        f"{name} {row[f'R², {name}']:z.2f}" for name in ("sensitivity", *SCHEMES.values())
    )
    return f"For {row['setting']}, {verdict} (held-out R²: {fits})."


def _figure(units: pd.DataFrame) -> Figure:
    settings = units.groupby("setting", observed=True)
    figure, panels = canvas.panels(settings.ngroups, 3.5 if settings.ngroups > 1 else 5.6, 2.9)
    styles = canvas.styles(axes.values(units["group"]))
    for ax, (setting, own) in zip(panels, settings, strict=True):
        recalled = own["seen"] > SEEN_LIMIT
        for (group, hollow), rules in own.groupby(["group", recalled], observed=True):
            style = canvas.dot(styles[str(group)], hollow, alpha=0.8)
            ax.plot(rules["sensitivity"], rules["skill"].clip(lower=canvas.LOWEST_SKILL), **style)
        canvas.skill_axis(ax, units["skill"].min(), "skill of the best learner")
        ax.set_xlabel("sensitivity" + when(own["estimated"].any(), " (estimated by sampling)"))
        seen = recall(own["seen"].mean(), own["unseen"].mean(), own["regression"].any())
        beside = when(recalled.any(), f"\n{seen}")
        canvas.title(ax, f"{setting}{beside}")
    entries = {named(name): canvas.dot(style) for name, style in styles.items()}
    canvas.key(figure, entries | lines.recall_key(units))
    caption = (
        "Skill against sensitivity: the expected number of input cells that, changed alone, would "
        "change the target if there were no noise. A point is a rule."
    )
    return Figure("skill-against-sensitivity", caption, figure)


def section(scores: pd.DataFrame) -> Section:
    result = Section("sensitivity", "Skill against sensitivity")
    winners = best(scores).dropna(subset=["skill", "sensitivity"])
    winners = winners[winners.groupby("setting", observed=True)["rule"].transform("size") > 2]
    if winners.empty:
        return result
    winners = winners[winners["setting"].isin(axes.featured(winners, _MOST_COMPARED))]
    units = by_unit(with_units(winners), ["setting", "group"])
    result.items.append(_figure(units[units["setting"].isin(axes.featured(winners, 3))]))
    rows = [
        {"setting": setting, "rules": len(own), "estimated": own["estimated"].any(), **compare(own)}
        for setting, own in units.groupby("setting", observed=True)
        if len(own) >= FEWEST_RULES
        and own["sensitivity"].nunique() > 1
        and np.ptp(own["skill"]) >= _LEAST_SPREAD
    ]
    if len(rows) < (settings := units["setting"].nunique()):
        result.text.append(
            f"In {settings - len(rows)} of {count(settings, 'setting')} there is too little data "
            f"to compare explanations: that takes {FEWEST_RULES} rules, with skills that differ "
            f"by at least {_LEAST_SPREAD}."
        )
    if rows:
        table = pd.DataFrame(rows)
        result.findings.append(_finding(table))
        caption = (
            "Each rule's best skill is predicted from the other rules: by a falling curve in "
            "sensitivity, or by the mean of its class. R² is of those held-out predictions, on "
            "the same rules. One side is better if its R² is positive and the 95% bootstrap "
            "interval of its gain excludes 0; the class is represented by its better scheme. "
            "Spearman's correlation takes the classes in their published order."
        )
        result.items.append(Table("sensitivity-or-class", caption, table, folded=len(table) > 8))
    return result
