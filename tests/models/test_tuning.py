from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neural_network import MLPClassifier

from cabench.errors import InputError
from cabench.models import Learner, fit, refit, search
from cabench.tasks import Cell, ThreeCells
from tests.models.catalogue import examples, learner, tune_and_fit

IDENTITY = examples(204, Cell(horizon=1), n=300)
FITS = []


class Peaked(ClassifierMixin, BaseEstimator):
    """Right about the identity rule, but for a share that grows with the distance from 0.3."""

    def __init__(self, knob=0.0, miss=0.05):
        self.knob = knob
        self.miss = miss

    def fit(self, X, y):
        FITS.append(self.knob)
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        wrong = np.arange(len(X)) < len(X) * (abs(self.knob - 0.3) + self.miss)
        return ((X[:, 3] > 0) ^ wrong).astype(int)


def peaked(space, trials=20, **params):
    FITS.clear()
    model = Learner(name="peaked", estimator=Peaked(), search={"knob": space}, params=params)
    return search(model, IDENTITY, trials=trials, seed=0)


def test_the_search_finds_a_peak_and_prunes_the_rest(capfd):
    tuning = peaked({"low": 0.0, "high": 1.0})
    assert tuning.score == max(row["score"] for row in tuning.trials)
    assert tuning.values["knob"] == pytest.approx(0.3, abs=0.05)
    assert [row["trial"] for row in tuning.trials] == list(range(20))
    assert {row["state"] for row in tuning.trials} == {"complete", "pruned"}
    assert len(FITS) == 20 + 7 + 3
    assert tuning.at_edge == {}
    assert capfd.readouterr() == ("", "")


def test_a_small_space_is_tried_once():
    tuning = peaked({"choices": [0.1, 0.3, 0.9]})
    assert [row["knob"] for row in tuning.trials] == [0.1, 0.3, 0.9]
    assert (tuning.values, tuning.score) == ({"knob": 0.3}, pytest.approx(0.95))


def test_a_duplicate_is_not_fitted_again():
    tuning = peaked({"low": 0.01, "high": 1.0, "steps": 21})
    assert "duplicate" in {row["state"] for row in tuning.trials}
    assert max(map(FITS.count, FITS)) == 3


def test_a_perfect_score_ends_the_search():
    tuning = peaked({"choices": [0.1, 0.3, 0.9]}, miss=0)
    assert (tuning.score, FITS) == (1, [0.1, 0.3, 0.3, 0.3])


@pytest.mark.parametrize(("low", "high", "edge"), [(0.4, 1.0, "low"), (0.01, 0.2, "high")])
def test_a_value_at_the_end_of_its_range_is_named(low, high, edge):
    assert peaked({"low": low, "high": high, "steps": 4}).at_edge == {"knob": edge}


def test_no_trials_scores_the_defaults():
    tuning = peaked({"low": 0.0, "high": 1.0}, trials=0)
    assert (tuning.values, tuning.trials, tuning.score) == ({}, [], pytest.approx(0.65))


def test_a_pinned_value_is_left_alone():
    assert peaked({"low": 0.0, "high": 1.0}, knob=0.7).values == {}
    assert FITS == [0.7] * 3


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("knn", {}),
        ("ridge", {}),
        ("knn", {"params": {"weights": "distance"}}),
        ("ridge", {"params": {"fit_intercept": False}}),
        ("svm", {"params": {"kernel": "poly", "gamma": 0.1}}),
        ("svm", {"params": {"C": 3.0}}),
        ("tree", {"params": {"max_features": 2}}),
        ("tree", {"multiclass": "ovr", "params": {"criterion": "gini"}}),
        ("adaboost", {"params": {"max_depth": 6}}),
    ],
)
def test_the_validation_score_is_the_cross_validation_of_the_chosen_model(name, keys):
    given = examples(110, ThreeCells(horizon=1), width=9, n=90)
    model = learner(name, **keys)
    tuning = search(model, given, trials=3, seed=0)
    chosen = model.build(tuning.values, given.problem, 0)
    scores = cross_val_score(chosen, given.x_train, given.y_train, cv=given.folds)
    assert tuning.score == pytest.approx(scores.mean())


def test_a_path_alone_is_searched_whole_within_the_budget():
    given = examples(30, Cell(horizon=2), width=11, n=30)
    tuning = search(learner("knn"), given, trials=5, seed=0)
    tried = [row["n_neighbors"] for row in tuning.trials]
    assert (len(tried), tried[0], tried[-1]) == (5, 1, 20)
    assert tuning.score == max(row["score"] for row in tuning.trials)


def test_the_network_waits_for_a_parity():
    given = examples(90, Cell(horizon=3), width=11, n=600)
    _, fitted = tune_and_fit(learner("mlp"), given, trials=8)
    assert np.mean(fitted.predict(given.x_test) == given.y_test) > 0.95


def test_refused_combinations_fail_only_their_trials():
    noisy = replace(IDENTITY, y_train=np.arange(300) % 2)
    model = Learner(
        name="logistic", estimator=LogisticRegression(), search={"l1_ratio": {"choices": [1, 0]}}
    )
    tuning = search(model, noisy, trials=5, seed=0)
    assert [row["state"] for row in tuning.trials] == ["failed", "complete"]
    with pytest.raises(ValueError, match="lbfgs"):
        search(replace(model, params={"l1_ratio": 1}), noisy, trials=5, seed=0)


class Interrupted(MLPClassifier):
    def _backprop(self, *arguments):
        raise KeyboardInterrupt


def test_ctrl_c_is_not_swallowed_by_the_network():
    with pytest.raises(KeyboardInterrupt):
        fit(Interrupted(), IDENTITY.x_train, IDENTITY.y_train)


def test_the_estimators_own_values_are_tried_first():
    model = Learner(name="p", estimator=Peaked(knob=0.42), search={"knob": {"low": 0, "high": 1.0}})
    assert search(model, IDENTITY, trials=2, seed=0).trials[0]["knob"] == 0.42


class Growing(Peaked):
    """Learns at its `rate`, but the faster it starts, the lower it ends."""

    def __init__(self, rate=0.1, epochs=1):
        self.rate = rate
        self.epochs = epochs

    knob = 0.3

    @property
    def miss(self):
        return max(0.4 - self.rate * self.epochs / 2, self.rate / 2)


@pytest.mark.parametrize(("own", "best"), [(0.05, 0.05), (0.7, 0.5)])
def test_halving_keeps_the_better_of_the_first_trial_and_the_quick_starters(own, best):
    model = Learner(
        name="growing",
        estimator=Growing(rate=own),
        search={"rate": {"low": 0.05, "high": 0.7}, "epochs": {"low": 1, "high": 16, "steps": 5}},
        path={"argument": "epochs", "screen": 1, "patience": 2, "halving": True},
    )
    tuning = search(model, IDENTITY, trials=20, seed=0)
    assert tuning.values["rate"] <= best
    assert tuning.score == pytest.approx(1 - tuning.values["rate"] / 2, abs=0.011)


def test_a_forest_is_validated_until_trees_add_little_and_then_grown_further():
    given = examples(110, Cell(horizon=3), width=3, n=40)
    given = replace(given, y_train=np.r_[1, np.zeros(39, int)], x_train=given.x_train * 0)
    tuning = search(learner("forest", params={"max_features": 1.0}), given, trials=20, seed=0)
    assert [row["n_estimators"] for row in tuning.trials] == [10, 20]
    assert tuning.values == {"n_estimators": 160}


def test_a_perfect_forest_is_grown_one_step_further():
    tuning = search(learner("forest"), IDENTITY, trials=20, seed=0)
    assert (tuning.score, tuning.values["n_estimators"]) == (1, 20)


class Stumbling(ClassifierMixin, BaseEstimator):
    """Perfect on a fold. On all the examples, it makes `errors[epochs]` mistakes."""

    def __init__(self, epochs=1, errors=None):
        self.epochs = epochs
        self.errors = errors

    def fit(self, X, y):
        self.classes_, self.wrong_ = np.unique(y), 0
        if len(X) == len(IDENTITY.x_train):
            FITS.append(self.epochs)
            self.wrong_ = self.errors.get(self.epochs, 0)
        return self

    def predict(self, X):
        return ((X[:, 3] > 0) ^ (np.arange(len(X)) < self.wrong_)).astype(int)


@pytest.mark.parametrize(
    ("errors", "fitted", "final"),
    [({}, [2], 2), ({2: 5}, [2, 8], 8), ({2: 5, 8: 3, 1: 9}, [2, 8, 1], 8)],
)
def test_a_final_fit_that_loses_a_perfect_score_gives_way(errors, fitted, final):
    FITS.clear()
    model = Learner(
        name="stumbling",
        estimator=Stumbling(errors=errors),
        search={"epochs": {"low": 1, "high": 16, "steps": 5}},
        path={"argument": "epochs", "screen": 1, "beyond": 3},
    )
    tuning = search(model, IDENTITY, trials=20, seed=0)
    values, estimator = refit(model, replace(IDENTITY, x_test=None, y_test=None), tuning, seed=0)
    assert (FITS, values) == (fitted, {"epochs": final})
    assert np.sum(estimator.predict(IDENTITY.x_train) != IDENTITY.y_train) == errors.get(final, 0)


class Overfitting(Growing):
    """Right as often as a constant at first, and less often with each epoch."""

    def predict(self, X):
        return (np.arange(len(X)) < self.epochs * self.rate * len(X) / 16).astype(int)


@pytest.mark.parametrize(("estimator", "epochs"), [(Growing(0.2), 16), (Overfitting(0.2), 1)])
def test_only_a_learner_above_the_floor_is_trained_beyond_its_validation(estimator, epochs):
    rare = replace(IDENTITY, y_train=np.zeros(300, int))
    rare.y_train[[held_out[-1] for _, held_out in rare.folds]] = 1
    model = Learner(
        name="epochs",
        estimator=estimator,
        search={"rate": {"choices": [0.2]}, "epochs": {"low": 1, "high": 16, "steps": 5}},
        path={"argument": "epochs", "screen": 1, "patience": 1, "halving": True, "beyond": 2},
    )
    given = rare if isinstance(estimator, Overfitting) else IDENTITY
    tuning = search(model, given, trials=20, seed=0)
    assert tuning.values["epochs"] == epochs
    # An end of the range that was only extrapolated to says nothing about the range.
    assert tuning.at_edge == ({"epochs": "low"} if epochs == 1 else {})


def test_only_an_upward_path_goes_beyond():
    with pytest.raises(InputError, match="descending"):
        learner("forest", path={"argument": "n_estimators", "descending": True, "beyond": 1})


def test_a_wrapped_learner_samples_its_path_within_the_budget():
    given = examples(110, ThreeCells(horizon=3), width=9, n=90)
    tuning = search(learner("tree", multiclass="ovr"), given, trials=4, seed=0)
    assert len({(row["max_depth"], row["criterion"]) for row in tuning.trials}) == 4
    assert "pruned" in {row["state"] for row in tuning.trials}
