"""Dividing a record into training, validation and test examples that share no row."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cabench.errors import InputError
from cabench.tasks.examples import FOLDS, Data, Fold, folds_from

TEST_SHARE = 0.3

# An interval needs two test histories to compare, and each fold needs one more.
_TEST_HISTORIES = 2
MIN_HISTORIES = _TEST_HISTORIES + FOLDS
_TIME_BLOCKS = 10
_PERSISTENCES_PER_BLOCK = 3

Moments = NDArray[np.intp]
"""(n, 2): the history of each example, and the time of the earlier of its two rows."""


@dataclass(frozen=True, eq=False)
class Split:
    train: Moments
    test: Moments
    folds: tuple[Fold, ...]


def check_lengths(lengths: tuple[int, ...], horizon: int) -> None:
    """Refuse histories that are too short for the horizon."""
    if min(lengths) <= horizon:
        raise InputError(
            f"task.horizon={horizon} needs histories of more than {horizon} rows, "
            f"but automaton.path holds one of {min(lengths)}"
        )
    if len(lengths) < MIN_HISTORIES and min(lengths) < rows_needed(horizon):
        raise InputError(
            f"task.horizon={horizon} needs histories of {rows_needed(horizon)} rows, or at least "
            f"{MIN_HISTORIES} histories, to keep training, validation and test apart; "
            f"automaton.path holds {len(lengths)}, the shortest with {min(lengths)} rows"
        )


def rows_needed(horizon: int) -> int:
    """The length from which a split by time leaves examples in every part."""
    return 9 * horizon + 10


def split(lengths: tuple[int, ...], horizon: int, data: Data, seed: int) -> Split:
    """Split by history if there are enough of them, else by time. The sizes only truncate."""
    rng = np.random.default_rng(seed)
    counts = np.array(lengths) - horizon
    history = np.repeat(np.arange(len(counts)), counts)
    time = np.arange(len(history)) - np.repeat(counts.cumsum() - counts, counts)
    moments = rng.permutation(np.column_stack([history, time]))
    if len(lengths) >= MIN_HISTORIES:
        return _by_history(moments, rng.permutation(len(lengths)), data)
    return _by_time(moments, np.array(lengths), horizon, data)


def time_blocks(
    test: Moments, lengths: tuple[int, ...], horizon: int, persistence: float
) -> NDArray[np.intp]:
    """The block of each test example in a split by time. A slow record is all one block."""
    start, span = _test_spans(np.array(lengths), horizon)
    # Blocks are kept long beside the horizon, over which neighbouring examples overlap.
    blocks = np.clip(span.max() // (4 * horizon + 4), 2, _TIME_BLOCKS)
    blocks = np.clip(int(span.max() / (_PERSISTENCES_PER_BLOCK * persistence)), 1, blocks)
    history, time = test.T
    return np.asarray((time - start[history]) * blocks // span[history])


def _by_history(moments: Moments, rank: NDArray[np.intp], data: Data) -> Split:
    held_out = rank[moments[:, 0]] < max(_TEST_HISTORIES, round(TEST_SHARE * len(rank)))
    train, test = moments[~held_out], moments[held_out][: data.n_test]
    train = _lead_with_each(train, rank[train[:, 0]] % FOLDS)[: data.n_train]
    return Split(train, test, folds_from(rank[train[:, 0]] % FOLDS))


def _by_time(moments: Moments, lengths: NDArray[np.intp], horizon: int, data: Data) -> Split:
    """Test on the end of each history, and validate on three blocks of time before that."""
    # An example ends `horizon` rows after it starts, and as many again are left unused.
    apart = 2 * horizon
    test_start, _ = _test_spans(lengths, horizon)
    history, time = moments.T
    test = moments[time >= test_start[history]][: data.n_test]
    train = moments[time < test_start[history] - apart]

    # Per history: the first fold fits on about half of the training span, the last on five sixths.
    span = test_start - apart
    edges = apart + np.outer(span - apart, np.arange(FOLDS, 2 * FOLDS + 1)) // (2 * FOLDS)
    history, time = train.T
    block = (time[:, None] >= edges[history]).sum(axis=1)
    in_gap = (block == 0) & (time >= edges[history, 0] - apart)
    train = _lead_with_each(train, np.where(in_gap, FOLDS + 1, block))[: data.n_train]
    history, time = train.T
    folds = tuple(
        (np.flatnonzero(time < start - apart), np.flatnonzero((start <= time) & (time < stop)))
        for start, stop in pairwise(edges[history].T)
    )
    return Split(train, test, folds)


def _test_spans(
    lengths: NDArray[np.intp], horizon: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each history in a split by time, its first test example and the number of them."""
    span = np.ceil(TEST_SHARE * (lengths - 3 * horizon)).astype(np.intp)
    return lengths - horizon - span, span


def _lead_with_each(moments: Moments, part: NDArray[np.intp]) -> Moments:
    """Move one example of each part to the front, so that a small sample leaves no fold empty."""
    first = np.unique(part, return_index=True)[1]
    return np.concatenate([moments[first], np.delete(moments, first, axis=0)])
