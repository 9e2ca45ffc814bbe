"""The first screen: which classes are hard, which learner is best, and how sure that is."""

import numpy as np
import pandas as pd

from cabench.reporting import axes, canvas, plots
from cabench.reporting.blocks import Card, Cards, Figure, Section
from cabench.reporting.choice import BEST, MOST_LEARNERS, with_best
from cabench.reporting.scores import by_unit, class_means, common_rules, shared, with_units
from cabench.reporting.sections import gallery
from cabench.reporting.sweep import Sweep
from cabench.reporting.wording import (
    SEEN_LIMIT,
    TASKS,
    TIE,
    absence,
    count,
    decimal,
    listing,
    named,
    when,
)

_CLASSES = {
    "I": "dies out to one state",
    "II": "stands still or repeats",
    "III": "is chaotic",
    "IV": "has moving structures",
}


def _task(run: pd.Series) -> str:
    if run["task.name"] not in TASKS or run.get("task.code", axes.UNSET) != axes.UNSET:
        return ""
    steps = run.get("test.horizon", axes.UNSET).replace(axes.UNSET, run["task.horizon"])
    way = "earlier" if run["task.name"] == "past_cell" else "later"
    more = when(run.get("task.window") == "cone", ", from just the cells that can reach it")
    more += when(run["episodes"], ". Each example has a rule of its own")
    return f"Predict {TASKS[run['task.name']]}, {count(int(steps), 'step')} {way}{more}."


def _extreme(means: pd.Series, lowest: bool) -> list[str]:
    """The names that tie for the lowest or the highest mean."""
    behind = (means - (means.min() if lowest else means.max())).abs().sort_values(kind="stable")
    return list(behind.index[behind <= TIE])


def _span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(map(decimal, (values.min(), values.max()))))


def _recall(runs: pd.DataFrame) -> str:
    if not (runs["seen"] > SEEN_LIMIT).any():
        return ""
    unseen = runs["unseen"].mean()
    measure = "R²" if runs["regression"].any() else "accuracy"
    rest = when(pd.notna(unseen), f"; {measure} on the rest is {decimal(unseen)}")
    return f" {runs['seen'].mean():.0%} of the test inputs occur in training{rest}."


def _agreeing(runs: pd.DataFrame, column: str, name: str, lowest: bool) -> str:
    """How many of the seeds that have every score put `name` alone at that end."""
    skills = with_units(runs).pivot_table("skill", [column, "unit"], "seed", observed=True)
    skills = skills.dropna(axis=1).groupby(column, observed=True).mean()
    agree = sum(_extreme(skills[seed], lowest) == [name] for seed in skills)
    return when(skills.shape[1] > 1, f"{agree} of {skills.shape[1]} seeds")


def _hardest(winners: pd.DataFrame) -> tuple[str, str]:
    """The answer, and what the seeds say of it."""
    every = class_means(winners).set_index("group")
    means, runs = every.dropna(subset="skill"), winners.dropna(subset="skill")
    if means.empty:
        return "Nothing to learn." if winners["trivial"].all() else "Too few scores to say.", ""
    hardest, easiest = _extreme(means["skill"], True), _extreme(means["skill"], False)
    absent = every[every["skill"].isna()]
    openings = [
        "Nothing to learn in" if absence(cell) == "trivial" else "No mean skill for"
        for cell in absent.itertuples()
    ]
    unscored = "".join(
        f" {words} {listing(map(named, own.index), 3)}."
        for words, own in absent.groupby(np.array(openings))
    )
    first = means.loc[hardest[0]]
    scores = _span(pd.Series([first["lowest"], first["highest"]]))
    sure = when(pd.notna(first["lowest"]), f"Seeds give {scores} on {named(hardest[0])}.")
    if set(hardest) & set(easiest):
        alike = when(len(means) > 1, "None stands out. ")
        return f"{alike}Skill is {_span(means['skill'])}.{unscored}", sure
    text = f"{listing(map(named, hardest), 3)}, at a skill of {_span(means['skill'][hardest])}"
    if len(hardest) == 1:
        rules = by_unit(with_units(runs[runs["group"] == hardest[0]]), ["group"])
        ends = rules.sort_values("skill").iloc[[0, -1]].itertuples()
        apart = " to ".join(f"{rule.skill:z.2f} on {named(str(rule.rule))}" for rule in ends)
        text += when(np.ptp(rules["skill"]) > 10 * TIE, f" (from {apart})")
        if seeds := _agreeing(runs[runs["group"].isin(means.index)], "group", hardest[0], True):
            sure = f"{seeds} find {named(hardest[0])} hardest; its skill spans {scores}."
    text += f". Easiest: {listing(map(named, easiest), 3)}, at {_span(means['skill'][easiest])}."
    return f"Hardest: {text}{unscored}", sure


def _leader(runs: pd.DataFrame) -> tuple[str, str]:
    """The same for the learners, on the rules that all of them have a skill on."""
    aside, runs = (
        when(not runs["rival"].all(), "Controls and baselines aside, "),
        common_rules(runs),
    )
    if runs["learner"].nunique() < 2:
        return "", ""
    skills = runs.pivot_table("skill", "unit", "learner", observed=True)
    leaders = _extreme(skills.mean(), False)
    text = f"{listing(leaders, 4)}, with a mean skill of {_span(skills.mean()[leaders])}"
    text += when(len(skills) > 1, f" on {len(skills)} rules") + "."
    if len(leaders) > 1:
        return f"{aside}a tie: {text}" if aside else f"A tie: {text}", ""
    seeds = _agreeing(runs, "learner", leaders[0], False)
    return aside + text, when(seeds, f"{seeds} put {leaders[0]} first.")


def _left_out(runs: pd.DataFrame) -> str:
    """The rules that count for no learner, because one of them has no score."""
    runs = with_units(runs)
    in_field, whole = shared(runs, ["setting"], ["unit"])
    rules = axes.values(runs.loc[in_field & ~whole & runs["skill"].notna(), "rule"])
    names = listing(map(named, rules), 3)
    return when(rules, f" Left out for all, as a learner has no score: {names}.")


def _answers(runs: pd.DataFrame, winners: pd.DataFrame) -> dict[str, str]:
    if winners.empty:
        return {"No answer:": "only controls and baselines were run, and they are not ranked."}
    question = f"Which {'classes' if runs['group'].isin(_CLASSES).any() else 'rules'} are hard?"
    (hard, first), (leader, second) = _hardest(winners), _leader(runs)
    sure, scored = f"{first} {second}".strip(), winners.dropna(subset="skill")
    sure += when(sure and runs["recorded"].any(), " The seeds share one file's data.")
    sure = sure or "One seed can't tell. Add seed=0,1,2 to the sweep."
    facts = {
        question if runs["group"].nunique() > 1 else "How hard is it?": hard,
        "Which learner is best?": leader,
        "How sure is that?": when(len(scored), sure + _left_out(runs) + _recall(scored)),
    }
    return {question: answer for question, answer in facts.items() if answer}


def _class_cards(runs: pd.DataFrame) -> list[Card]:
    cards = []
    for label, own in runs.groupby("wolfram_class", observed=True):
        typical = own["rule"].isin(["160", "108", "30", "110"])
        run = (own[typical] if typical.any() else own).iloc[-1].to_dict()
        text = f"{_CLASSES[str(label)]}, like rule {run['automaton.rule']}."
        colour = canvas.CLASS_COLOURS[str(label)]
        cards.append(Card(f"Class {label}", text, gallery.picture(run), colour))
    return cards


def section(sweep: Sweep) -> Section:
    runs, winners = sweep.of("skill").runs, sweep.of("skill").winners
    classes, settings = _class_cards(runs), runs["setting"].nunique()
    text = (
        "A rule updates a lattice of cells step by step. A learner is trained on examples of that, "
        "and tested on others. Its skill is 0 if it does no better than the best constant "
        "answer (the floor), and 1 if it is perfect. A rule is hard if even the learner chosen "
        "for it has little skill."
        + when(classes, " Wolfram's classes sort rules by how they behave (time runs downward):")
    )
    cards = []
    for name in sweep.shown:
        own = runs[runs["setting"] == name]
        answers = _answers(own, winners[winners["setting"] == name])
        others = when(len(sweep.shown) < settings, f" One of {settings} settings.")
        cards.append(Card(f"{name}.", _task(own.iloc[0]) + others, facts=answers))
    return Section("answers", "", [text], [Cards("classes", classes), Cards("answers", cards)])


def picture(sweep: Sweep) -> list[Figure]:
    """Each learner's mean on each class, the best first."""
    means = class_means(
        with_best(sweep.runs[sweep.runs["setting"].isin(sweep.shown)], MOST_LEARNERS)
    )
    sums = means.assign(
        skill=means["skill"] * means["n"], n=means["n"].where(means["skill"].notna())
    )
    sums = sums.groupby(["setting", "learner"], observed=True)[["skill", "n"]].transform("sum")
    order = sums["skill"] / sums["n"]  # Over the rules, as in the answers.
    means = means.assign(panel=means["setting"], order=order.mask(means["learner"] == BEST, 2))
    means = means.sort_values("order", ascending=False, kind="stable")
    note = when(BEST in set(means["learner"]), f"The {BEST} is chosen anew for each rule.")
    note = (note + sweep.on_shown).strip()
    title = f"Each learner's {sweep.metric}"
    if not means["value"].count():
        return []
    return [plots.figure(sweep, "overview", title, means, plots.learners, note=note)]
