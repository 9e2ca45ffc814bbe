"""Dividing a record into training, selection and test examples that share no row.

`span` is the number of steps from an example's first row to its last.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cabench.errors import InputError
from cabench.sources.data import Data
from cabench.sources.folds import FOLDS, Folds, folds_from

TEST_SHARE = 0.3
SELECTION_SHARE = 0.2
"""Of what the test set leaves."""

# An interval needs two test histories to compare. One more selects, and a search needs two.
_TEST_HISTORIES = 2
MIN_HISTORIES = _TEST_HISTORIES + 3

# The selection set, the smallest part, has about one start in seven.
_STARTS_FOR_AN_EXAMPLE = 8
_MANY_STARTS = 2**20

_START = np.dtype([("history", np.intp), ("time", np.intp), ("end", np.intp)])

Starts = NDArray[np.void]
"""For each start of an example: its `history`, its `time`, and the `end` of its part there."""

Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Parts:
    """Each part's starts, in random order. A set of examples takes them in turn, then again."""

    train: Starts
    selection: Starts
    test: Starts
    folds: Folds


def originals(lengths: Indices, lineages: Indices) -> Indices:
    """The longest history of each lineage of copies."""
    longest_first = np.argsort(-lengths, kind="stable")
    return np.sort(longest_first[np.unique(lineages[longest_first], return_index=True)[1]])


def by_history(lineages: Indices) -> bool:
    """Whether there are enough different histories to give whole ones to each part."""
    return bool(lineages.max() + 1 >= MIN_HISTORIES)


def rows_needed(span: int) -> int:
    """The length from which a split by time leaves examples in every part."""
    return 4 * span + 9


def check_lengths(lengths: Indices, lineages: Indices, span: int, steps: int) -> None:
    """Refuse histories that are too short to split, or for a rollout of `steps` in every part."""
    if lengths.min() <= steps:
        raise InputError(
            f"examples that span {steps} steps (task.horizon, and any history or rollout) need "
            f"histories of more than {steps} rows, but automaton.path holds one of {lengths.min()}"
        )
    if by_history(lineages):
        return
    used = lengths[originals(lengths, lineages)]
    if used.min() < rows_needed(span):
        copies = len(lengths) - len(used)
        raise InputError(
            f"examples that span {span} steps (task.horizon, and any history) need histories of "
            f"{rows_needed(span)} rows, or at least {MIN_HISTORIES} histories, to keep training, "
            f"selection and test apart; automaton.path holds {len(used)}, the shortest with "
            f"{used.min()} rows" + (f", and {copies} that repeat those" if copies else "")
        )
    # The selection set's part of the time is the shortest.
    if steps >= (rows := int(_held_out_starts(used, span)[0].max()) + span):
        raise InputError(
            f"a rollout over {steps + 1} rows doesn't fit in the {rows} that this record keeps "
            f"for its selection set: shorten it, or record {MIN_HISTORIES} histories or more"
        )


def split(
    lengths: Indices, lineages: Indices, span: int, *, data: Data, per_start: int, seed: int
) -> Parts:
    """Split by history where there are enough, else by time. No size moves the split.

    The folds are those of up to `data.n_train` training examples, where a start gives `per_start`.
    """
    rng = np.random.default_rng(seed)
    n_train = data.n_train
    starts = draw_starts(lengths, span, max(n_train, data.n_test), rng)
    if by_history(lineages):
        rank = rng.permutation(lineages.max() + 1)[lineages]
        return _split_histories(starts, rank, n_train, per_start)
    # A copy may lag behind its original, so that no cut in time would part them.
    starts = starts[np.isin(starts["history"], originals(lengths, lineages))]
    return _split_time(starts, lengths, span, n_train, per_start)


def draw_starts(lengths: Indices, span: int, examples: int, rng: np.random.Generator) -> Starts:
    """Every start in random order, or of a long record enough for `examples` in each part."""
    counts = lengths - span
    enough = max(_STARTS_FOR_AN_EXAMPLE * examples, _MANY_STARTS)
    # Each history keeps its share, and a short one among long ones is not thinned out.
    shares = np.ceil(counts * (enough / counts.sum())).astype(np.intp)
    kept = np.minimum(counts, np.maximum(shares, enough // len(counts)))
    history = np.repeat(np.arange(len(kept)), kept)
    time = np.arange(len(history)) - np.repeat(kept.cumsum() - kept, kept)
    if (kept < counts).any():
        # One at random from each stretch of time: a fixed stride could keep step with a cycle.
        time = rng.integers(*((time + at) * counts[history] // kept[history] for at in (0, 1)))
    starts: Starts = np.rec.fromarrays([history, time, lengths[history]], dtype=_START)
    return starts[rng.permutation(len(starts))]


def in_turn(starts: Starts, size: int, per_start: int) -> Starts:
    """The start of each of up to `size` examples."""
    return starts[np.arange(min(size, len(starts) * per_start)) % len(starts)]


def _split_histories(starts: Starts, rank: Indices, n_train: int, per_start: int) -> Parts:
    count = rank.max() + 1
    tested = max(_TEST_HISTORIES, round(TEST_SHARE * count))
    held_out = tested + round(SELECTION_SHARE * (count - tested))
    place = rank[starts["history"]]
    train = starts[place >= held_out]
    train = _lead_with_each(train, rank[train["history"]] % FOLDS)
    return Parts(
        train=train,
        selection=starts[(place >= tested) & (place < held_out)],
        test=starts[place < tested],
        folds=folds_from(rank[in_turn(train, n_train, per_start)["history"]] % FOLDS),
    )


def _split_time(starts: Starts, lengths: Indices, span: int, n_train: int, per_start: int) -> Parts:
    """Test on the end of each history, select before that, and validate on three earlier blocks."""

    def between(first: Indices, end: Indices) -> Starts:
        history, time = starts["history"], starts["time"]
        part: Starts = starts[(first[history] <= time) & (time + span < end[history])]
        part["end"] = end[part["history"]]
        return part

    selected, tested = _held_out_starts(lengths, span)
    test_first = lengths - span - tested
    selection_first = test_first - span - selected
    train = between(np.zeros_like(lengths), selection_first)
    # Per history: the first fold fits on about half of the training time, the last on five sixths.
    sixths = np.arange(FOLDS, 2 * FOLDS + 1)
    edges = span + np.outer(selection_first - 2 * span, sixths) // (2 * FOLDS)
    history, time = train["history"], train["time"]
    block = (time[:, None] >= edges[history]).sum(axis=1)
    in_gap = (block == 0) & (time >= edges[history, 0] - span)
    train = _lead_with_each(train, np.where(in_gap, FOLDS + 1, block))
    used = in_turn(train, n_train, per_start)
    history, time = used["history"], used["time"]
    return Parts(
        train=train,
        selection=between(selection_first, test_first),
        test=between(test_first, lengths),
        folds=tuple(
            (np.flatnonzero(time < start - span), np.flatnonzero((start <= time) & (time < stop)))
            for start, stop in pairwise(edges[history].T)
        ),
    )


def _held_out_starts(lengths: Indices, span: int) -> tuple[Indices, Indices]:
    """How many starts each history gives to the selection set and to the test set."""
    # No example starts in the last `span` rows of a set, or of the rows that a fold fits on.
    starts = lengths - 4 * span
    tested = np.ceil(TEST_SHARE * starts).astype(np.intp)
    return (SELECTION_SHARE * (starts - tested)).astype(np.intp), tested


def _lead_with_each(starts: Starts, part: Indices) -> Starts:
    """Move one start of each part to the front, so that a small sample leaves no fold empty."""
    first = np.unique(part, return_index=True)[1]
    return np.concatenate([starts[first], np.delete(starts, first)])
