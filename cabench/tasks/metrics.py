"""Test scores, each beside its floor. A metric that is undefined is left out."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cabench.tasks.intervals import Clusters, Losses, effective_size, mean_interval, ratio_interval

if TYPE_CHECKING:
    from cabench.tasks.examples import Examples


def accuracy(y_true: NDArray[Any], y_pred: NDArray[Any]) -> float:
    """The share of labels, or of a lattice's cells, that are right."""
    return float(np.count_nonzero(y_true == _like(y_true, y_pred)) / y_true.size)


def r2(y_true: NDArray[Any], y_pred: NDArray[Any]) -> float:
    """R². If `y_true` is constant, 1 for predicting it and 0 otherwise, as in scikit-learn."""
    errors = y_true - _like(y_true, y_pred)
    if np.ptp(y_true) == 0:
        return float(np.allclose(errors, 0, atol=1e-6 * abs(y_true[0]) + 1e-12))
    return float(1 - np.mean(errors**2) / y_true.var())


def tally(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The answers in ascending order, and their counts: for a lattice, (states, cells)."""
    if y.ndim == 1:
        return np.unique(y, return_counts=True)
    states = np.arange(int(y.max()) + 1, dtype=np.uint8)
    counts = np.array([np.count_nonzero(y == state, axis=0) for state in states])
    return states[counts.any(axis=1)], counts[counts.any(axis=1)]


def classification(examples: Examples, y_pred: NDArray[Any]) -> dict[str, float]:
    """The metrics of labels and lattices. A lattice is one example, however many cells it has."""
    y = examples.y_test
    y_pred = _like(y, y_pred)
    right = y == y_pred
    losses = _share_wrong(right)
    labels, counts = tally(examples.y_train)
    floor_right = y == labels[counts.argmax(axis=0)]
    floor = _share_wrong(floor_right)
    found = {
        "accuracy": float(right.mean()),
        **_accuracy_interval(losses, floor, examples.clusters),
        "baseline_accuracy": float(floor_right.mean()),
        "balanced_accuracy": _balanced_accuracy(y, right),
        **_skill(losses, floor, examples.clusters),
    }
    if y.ndim == 2:
        found["exact_match"] = float(np.mean(losses == 0))
        found["baseline_exact_match"] = float(np.mean(floor == 0))
    seen = _seen(examples)
    found["seen_fraction"] = float(seen.mean())
    if not seen.all():
        found["unseen_accuracy"] = float(right[~seen].mean())
    return found


def regression(examples: Examples, y_pred: NDArray[Any]) -> dict[str, float]:
    """The metrics of real numbers. The floor always answers the training mean."""
    y, y_train = examples.y_test, examples.y_train
    y_pred = _like(y, y_pred)
    # Rounding can put the mean of equal numbers beside them, and so give a perfect floor a loss.
    guess = np.full_like(y, np.clip(y_train.mean(), y_train.min(), y_train.max()))
    losses, floor = (y - y_pred) ** 2, (y - guess) ** 2
    worst = max(losses.max(), floor.max()) or 1.0
    found = {
        "r2": r2(y, y_pred),
        "baseline_r2": r2(y, guess),
        "mae": float(np.abs(y - y_pred).mean()),
        "baseline_mae": float(np.abs(y - guess).mean()),
        **_skill(losses / worst, floor / worst, examples.clusters),
    }
    seen = _seen(examples)
    found["seen_fraction"] = float(seen.mean())
    if not seen.all() and np.ptp(y[~seen]) > 0:
        found["unseen_r2"] = r2(y[~seen], y_pred[~seen])
    return found


def _accuracy_interval(
    losses: Losses, floor: Losses, clusters: Clusters | None
) -> dict[str, float]:
    size = effective_size(clusters, losses, floor)
    if size is None:
        return {}
    low, high = mean_interval(losses, size)
    return {"accuracy_low": 1 - high, "accuracy_high": 1 - low}


def _skill(losses: Losses, floor: Losses, clusters: Clusters | None) -> dict[str, float]:
    """The share of the floor's loss that the learner removes."""
    if not floor.any():
        return {}
    ratio = float(losses.mean() / floor.mean())
    # To first order, the ratio errs as the mean of this difference does.
    size = effective_size(clusters, losses - ratio * floor, floor)
    if size is None:
        return {"skill": 1 - ratio}
    low, high = ratio_interval(losses, floor, size)
    found = {"skill": 1 - ratio, "skill_low": 1 - high, "skill_high": 1 - low}
    return {name: value for name, value in found.items() if math.isfinite(value)}


def _like(y_true: NDArray[Any], y_pred: NDArray[Any]) -> NDArray[Any]:
    """Predictions in the answers' shape: a column must not broadcast against a row."""
    y_pred = np.asarray(y_pred).reshape(y_true.shape)
    if y_pred.dtype.kind == "f" and not np.isfinite(y_pred).all():
        raise ValueError("the learner predicted NaN or infinity")
    return y_pred


def _share_wrong(right: NDArray[np.bool_]) -> Losses:
    return np.asarray(1 - right.reshape(len(right), -1).mean(axis=1))


def _balanced_accuracy(y: NDArray[Any], right: NDArray[np.bool_]) -> float:
    """The mean recall of the labels that occur in `y`. A lattice's cells are pooled."""
    if y.ndim == 2:
        states, counts = tally(y)
        hits = [np.count_nonzero(right & (y == state)) for state in states]
        return float(np.mean(hits / counts.sum(axis=1)))
    _, label, counts = np.unique(y, return_inverse=True, return_counts=True)
    return float(np.mean(np.bincount(label, right) / counts))


def _seen(examples: Examples) -> NDArray[np.bool_]:
    """Which test inputs also occur in training."""
    known = set(_as_bytes(examples.x_train))
    return np.array([row in known for row in _as_bytes(examples.x_test)])


def _as_bytes(rows: NDArray[np.uint8]) -> list[bytes]:
    return list(np.ascontiguousarray(rows).view(f"V{rows.shape[1]}").ravel().tolist())
