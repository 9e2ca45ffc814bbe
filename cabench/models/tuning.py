"""The search: screen every trial cheaply, then spend the work on those that stay ahead."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn import config_context

from cabench.models.fitting import Estimator, fit, neighbour_counts, quietly
from cabench.models.race import PERFECT, Race
from cabench.models.space import Range
from cabench.models.validation import Validation

if TYPE_CHECKING:
    from cabench.models.form import Form
    from cabench.models.learner import Learner
    from cabench.tasks import Examples


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """What a search chose."""

    values: dict[str, Any]
    fallbacks: Sequence[dict[str, Any]]
    """Where validation was perfect: other steps of the path, should the final fit not be."""
    score: float
    """The mean validation score of `values` over all folds."""
    trials: Sequence[Mapping[str, Any]]
    """`trial`, `state`, `score` and the values of each; a failed trial's score is None."""
    at_edge: dict[str, str]
    """The validated values that sit at the "low" or "high" end of their range."""


def search(learner: Learner, examples: Examples, *, trials: int, seed: int) -> Tuning:
    """Choose the learner's values in at most `trials` trials, from the training examples alone."""
    form = learner.form(examples.problem, seed)
    path = form.path if trials else None
    space = {
        name: values
        for name, values in form.space.items()
        if trials and not (path and name == path.argument)
    }
    steps = _steps(form, examples, None if space else trials) if path else [{}]
    race = Race(Validation(form, examples, steps))
    # The learner checked its arguments when it was built.
    with quietly(), config_context(skip_parameter_validation=True):
        if space:
            # Imported here: a run with nothing to sample needn't wait for Optuna to load.
            from cabench.models.sampling import Sampler

            arguments = form.estimator.get_params()
            defaults = {name: arguments[form.names[name]] for name in space}
            sampler = Sampler(space, defaults, trials, seed)
            while len(race.entries) < sampler.trials and not race.perfect:
                sampler.tell(race.enter(sampler.ask()))
        else:
            race.enter({})
        winner = race.finish()

    values, *fallbacks = ({**winner.values, **steps[step]} for step in race.final_steps(winner))
    validated = {**winner.values, **steps[winner.best_step()]}
    edges = {
        name: span.edge(values[name])
        for name, span in form.space.items()
        if name in values and isinstance(span, Range) and values[name] == validated[name]
    }
    if space:
        rows = race.history()
    else:
        rows = [
            {"trial": number, "state": "complete", "score": score, **step}
            for number, (score, step) in enumerate(zip(winner.curve(), steps, strict=False))
            if step
        ]
    at_edge = {name: edge for name, edge in edges.items() if edge}
    return Tuning(
        values=values, fallbacks=fallbacks, score=winner.score(), trials=rows, at_edge=at_edge
    )


def refit(
    learner: Learner, examples: Examples, tuning: Tuning, *, seed: int
) -> tuple[dict[str, Any], Estimator]:
    """The final values, and a fresh fit with them on the whole training set.

    A network's last epoch can undo a perfect fit, which its training score shows. The fallbacks are
    then fitted until one is perfect, and the best on the training examples stands.
    """
    x, y = examples.x_train, examples.y_train
    fits = []
    for values in (tuning.values, *tuning.fallbacks):
        model = fit(learner.build(values, examples.problem, seed), x, y)
        if not tuning.fallbacks:
            return values, model
        score = examples.problem.task.score(y, model.predict(x))
        fits.append((score, values, model))
        if score >= PERFECT:
            break
    return max(fits, key=lambda scored: scored[0])[1:]


def _steps(form: Form, examples: Examples, most: int | None) -> list[dict[str, Any]]:
    """The path's values that these folds allow, thinned evenly to `most`."""
    assert form.path is not None
    argument, values = form.path.argument, form.path.values
    if form.names[argument] in neighbour_counts(form.estimator):
        rows = min(len(train) for train, _ in examples.folds)
        values = tuple(dict.fromkeys(min(value, rows) for value in values))
    if most is not None and most < len(values):
        spread = np.linspace(0, len(values) - 1, most) if most > 1 else [len(values) // 2]
        values = tuple(values[round(index)] for index in spread)
    return [{argument: value} for value in values]
