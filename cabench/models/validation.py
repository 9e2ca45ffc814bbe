"""Scoring one choice of values on the validation folds, a step at a time."""

from __future__ import annotations

import itertools
import math
from collections.abc import Generator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier

from cabench.models.encoding import nearest_labels
from cabench.models.fitting import fit, knows_problem, sign_targets
from cabench.models.walk import Fold, Predictions

if TYPE_CHECKING:
    from cabench.models.form import Form
    from cabench.tasks import Examples

TUNED_CELLS = 4
"""Where a lattice's cells are learned apart, the search scores this many, evenly spaced."""


class Validation:
    """The training examples, split and encoded once for all trials."""

    def __init__(self, form: Form, examples: Examples, steps: list[dict[str, Any]]) -> None:
        self.form = form
        self.steps = steps
        """The values that each step of the path adds to a trial's own."""
        x, y = examples.x_train, examples.y_train
        together = knows_problem(form.estimator) or (form.lattice == "joint" and not form.per_cell)
        if y.ndim == 2 and y.shape[1] > TUNED_CELLS and not together:
            y = y[:, (2 * np.arange(TUNED_CELLS) + 1) * y.shape[1] // (2 * TUNED_CELLS)]
        encoder = form.encoder()
        self.folds = [
            Fold(encoder.fit_transform(x[train]), y[train], encoder.transform(x[held_out]))
            if encoder
            else Fold(x[train], y[train], x[held_out])
            for train, held_out in examples.folds
        ]
        self.answers = [y[held_out] for _, held_out in examples.folds]

    def margin(self, score: float) -> float:
        """How far a rival must lead an accuracy of `score` on the first fold to be believed.

        The best of many is flattered by the fold's noise. And a fold is short of data, which
        favours penalties that hold the final fit back, most of all halfway from floor to perfect.
        """
        if self.form.problem.kind == "number" or self.under_floor(score) or score < 0:
            return 0.0
        learning = min(score - float(self._shares().max()), 1 - score)
        return max(self._standard_error(score), learning / 4)

    def under_floor(self, score: float) -> bool:
        """Whether a constant answer beats `score` on the first fold, where that isn't chance."""
        floor = 0 if self.form.problem.kind == "number" else self._shares().max()
        return bool(score < floor) and not self.at_chance(score)

    def at_chance(self, score: float) -> bool:
        """Whether the labels are balanced, as a parity's are, and `score` could be guessing."""
        if self.form.problem.kind == "number":
            return False
        shares = self._shares()
        guess = 1 / len(shares)
        return bool(max(score, shares.max()) <= guess + 3 * self._standard_error(guess))

    def _shares(self) -> NDArray[np.float64]:
        return np.unique(self.answers[0], return_counts=True)[1] / float(self.answers[0].size)

    def _standard_error(self, accuracy: float) -> float:
        return math.sqrt(accuracy * (1 - accuracy) / self.answers[0].size)

    def scores(self, values: Mapping[str, Any], index: int) -> Generator[float, None, None]:
        """The score on one fold at each step, computed when it is asked for."""
        fold = self.folds[index]
        if self.form.per_cell:
            cells = [self._predictions(values, replace(fold, y=cell)) for cell in fold.y.T]
            predictions: Predictions = map(np.column_stack, zip(*cells, strict=False))
        else:
            predictions = self._predictions(values, fold)
        for predicted in predictions:
            yield float(self.form.problem.task.score(self.answers[index], predicted))

    def _predictions(self, values: Mapping[str, Any], fold: Fold) -> Predictions:
        return self._shared(values, fold) or (
            fit(self.form.wrapped({**values, **step}), fold.x, fold.y).predict(fold.x_validation)
            for step in self.steps
        )

    def _shared(self, values: Mapping[str, Any], fold: Fold) -> Predictions | None:
        form, path = self.form, self.form.path
        if path is None or path.predictions is None or form.multiclass or not self.steps[0]:
            return None
        if is_classifier(form.estimator) and fold.y.min() == fold.y.max():
            return itertools.repeat(np.repeat(fold.y[:1], len(fold.x_validation), axis=0))
        start = form.bare(values), form.names[path.argument], [s[path.argument] for s in self.steps]
        if not form.by_sign:
            return path.predictions(*start, fold)
        classes = np.unique(fold.y)
        outputs = path.predictions(*start, replace(fold, y=sign_targets(fold.y, classes)))
        return outputs and (nearest_labels(each, classes, fold.y.shape[1:]) for each in outputs)


class Candidate:
    """One trial's values, and its scores so far by fold and step."""

    def __init__(self, values: dict[str, Any], validation: Validation) -> None:
        self.values = values
        self.error: ValueError | None = None
        path = validation.form.path
        self._monotone = path is not None and path.beyond is not None
        self._pending = [validation.scores(values, fold) for fold in range(len(validation.folds))]
        self._scores: list[list[float]] = [[] for _ in self._pending]

    def advance(self, folds: int, steps: int) -> None:
        """Score the first `steps` steps on the first `folds` folds."""
        try:
            for scores, pending in zip(self._scores[:folds], self._pending, strict=False):
                if self.error is None:
                    scores.extend(itertools.islice(pending, max(0, steps - len(scores))))
        except ValueError as error:
            # A space may hold combinations that the estimator refuses; the rest still count.
            self.error = error

    def rest(self) -> None:
        """Free the fits that are paused along the path. Folds not yet begun can still be scored."""
        for scores, pending in zip(self._scores, self._pending, strict=True):
            if scores:
                pending.close()

    def curve(self, folds: int | None = None) -> list[float]:
        """The mean score of each step that the first `folds` folds, or all begun, have reached."""
        begun = [scores for scores in self._scores[:folds] if scores]
        return [sum(step) / len(step) for step in zip(*begun, strict=False)]

    def best_step(self, folds: int | None = None) -> int:
        curve = self.curve(folds)
        return len(curve) - 1 if self._monotone else curve.index(max(curve))

    def score(self, folds: int | None = None) -> float:
        return -math.inf if self.error else self.curve(folds)[self.best_step(folds)]

    @property
    def complete(self) -> bool:
        return all(self._scores) and self.error is None
