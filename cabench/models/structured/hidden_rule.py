"""Inferring each episode's own rule from its history, by Bayes's theorem.

A hypothesis is a family of rules, with every table in it equally likely. The training episodes
give each hypothesis its prior and fix the noise. An answer is the vote of rules drawn from the
posterior, which averages over the entries that the history never shows.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp, softmax

from cabench.automata.cells import Cells, blocks
from cabench.automata.chance import Floats, noise_matrix
from cabench.automata.neighbourhoods import box
from cabench.automata.regions import centre, widen
from cabench.automata.rule_family import (
    MAX_ENTRIES,
    Family,
    RuleBatch,
    every_table,
    outer_totalistic_rules,
    totalistic_rules,
)
from cabench.inference.codings import shapes
from cabench.inference.search import largest_radius
from cabench.models.structured.answers import Answers, consensus
from cabench.tasks import Problem

VOTERS = 31

_KINDS = {
    "totalistic": totalistic_rules,
    "outer totalistic": outer_totalistic_rules,
    "table": every_table,
}
_NO_NOISE = 1e-9
_NOISES = (1e-4, 0.45)
_PRIOR_EPISODES = 256
_PRIOR_ROUNDS = 50
_BLOCK_VALUES = 2**21


@dataclass(frozen=True)
class Hypothesis:
    family: Family
    second_order: bool

    def __str__(self) -> str:
        order = "second-order " * self.second_order
        return f"{order}{self.family.name} on {len(self.family.offsets)} cells"


def hypotheses(problem: Problem) -> list[Hypothesis]:
    """Each neighbourhood that fits in the input, with each symmetry whose table is small enough."""
    dimensions = len(problem.shape)
    radius = min(largest_radius(dimensions), (min(problem.shape) - 1) // 2)
    return [
        Hypothesis(family, second_order)
        for second_order in (False, True)[: problem.history - 1]
        for offsets in shapes(box((radius,) * dimensions))
        for name, make in _KINDS.items()
        if (family := make(name, offsets, problem.states)).entries <= MAX_ENTRIES
    ]


@dataclass(frozen=True)
class HiddenRule:
    """What the training episodes say of the rules, before a test episode's own history does."""

    problem: Problem
    prior: dict[Hypothesis, float]
    noise: float

    @classmethod
    def fit(cls, problem: Problem, x: Cells) -> Self:
        """The prior and the noise under which these episodes' histories are likeliest."""
        tried = hypotheses(problem)
        histories = problem.lattices(x[:_PRIOR_EPISODES])
        counts = _counts(problem, tried, histories)

        def weighed(noise: float) -> tuple[float, Floats]:
            """Minus the log likelihood at the best prior, and that prior."""
            evidence = np.column_stack([_evidence(each, noise) for each in counts])
            prior = np.full(len(tried), 1 / len(tried))
            for _ in range(_PRIOR_ROUNDS):  # Expectation maximisation.
                prior = softmax(evidence + np.log(prior + 1e-300), axis=1).mean(axis=0)
            return -logsumexp(evidence, axis=1, b=prior).sum(), prior

        noise = _NO_NOISE
        if weighed(_NOISES[0])[0] < weighed(noise)[0]:
            search = minimize_scalar(
                lambda x: weighed(x)[0], bounds=_NOISES, options={"xatol": 1e-3}
            )
            noise = float(search.x)
        _, prior = weighed(noise)
        # One that explains less than half an episode is dropped, which saves most of the time.
        kept = np.flatnonzero(prior >= min(0.5 / len(histories), prior.max()))
        ranked = sorted(kept, key=lambda at: -prior[at])
        return cls(problem, {tried[at]: float(prior[at]) for at in ranked}, noise)

    @property
    def findings(self) -> dict[str, str]:
        shares = (f"{hypothesis} ({share:.0%})" for hypothesis, share in self.prior.items())
        return {"rules": ", ".join(shares), "noise": f"{round(self.noise, 3):g}"}

    def resized(self, problem: Problem) -> Self:
        return replace(self, problem=problem)

    def predict(self, x: Cells, seed: int) -> Answers:
        return self.rollout(x, 1, seed)[:, 0]

    def rollout(self, x: Cells, applications: int, seed: int) -> Answers:
        """The answers after each multiple of the horizon, shaped (n, applications, ...)."""
        entries = max(hypothesis.family.entries for hypothesis in self.prior)
        values = entries * self.problem.states + applications * math.prod(self.problem.shape)
        size = max(_BLOCK_VALUES // (VOTERS * values), 1)
        histories = self.problem.lattices(x)
        votes = (self._votes(histories[at], applications, seed) for at in blocks(len(x), size))
        return np.concatenate([consensus(each, self.problem.kind) for each in votes])

    def _votes(self, histories: Cells, applications: int, seed: int) -> Answers:
        """Shaped (voters, n, applications, ...). All episodes share the voters' random numbers."""
        rng = np.random.default_rng(seed)
        counts = _counts(self.problem, list(self.prior), histories)
        evidence = np.column_stack([_evidence(each, self.noise) for each in counts])
        chosen = _draw(softmax(evidence + np.log(list(self.prior.values())), axis=1), rng)
        votes = None
        for number, (hypothesis, seen) in enumerate(zip(self.prior, counts, strict=True)):
            tables = _draw(softmax(_log_likelihoods(seen, self.noise), axis=-1), rng)
            voters, episodes = np.nonzero(chosen == number)
            if len(voters):
                run = self._run(
                    hypothesis,
                    tables[voters, episodes],
                    histories[episodes, -2:],
                    applications,
                    voters,
                    seed,
                )
                answers = np.stack(list(run), axis=1)
                if votes is None:
                    votes = np.empty((*chosen.shape, *answers.shape[1:]), answers.dtype)
                votes[voters, episodes] = answers
        assert votes is not None
        return votes

    def _run(
        self,
        hypothesis: Hypothesis,
        tables: Cells,
        last_two: Cells,
        applications: int,
        voters: NDArray[np.intp],
        seed: int,
    ) -> Iterator[Answers]:
        problem, family = self.problem, hypothesis.family
        boundary = problem.boundary
        if boundary == "open":
            # Random cells stand for those past the edge, as far as any can reach the answer.
            shape = widen(problem.shape, family.radius * problem.horizon * applications)
            rng = np.random.default_rng(seed)
            wider = rng.integers(problem.states, size=(VOTERS, 2, *shape), dtype=np.uint8)[voters]
            centre(wider, problem.shape)[...] = last_two
            last_two, boundary = wider, "periodic"
        rules = RuleBatch(
            family=family,
            tables=tables,
            second_order=hypothesis.second_order,
            boundary=boundary,
            boundary_state=problem.boundary_state,
        )
        earlier, cells = last_two.swapaxes(0, 1)
        for _ in range(applications):
            for _ in range(problem.horizon):
                previous = earlier if hypothesis.second_order else None
                earlier, cells = cells, rules.evolve(cells, 1, previous=previous)
            yield problem.answers(cells)


def _counts(problem: Problem, tried: list[Hypothesis], histories: Cells) -> list[NDArray[np.intp]]:
    """For each hypothesis, how often each entry gave each state: (n, entries, states).

    Evidence can be compared only on the same cells, so all count those that all can explain.
    """
    n, states = len(histories), problem.states
    first = 1 + any(hypothesis.second_order for hypothesis in tried)
    boundary = None if problem.boundary == "open" else problem.boundary
    margin = 0 if boundary else max(hypothesis.family.radius for hypothesis in tried)
    shape = widen(problem.shape, -margin)
    before = histories[:, first - 1 : -1].reshape(-1, *problem.shape)
    found = []
    for hypothesis in tried:
        family, outputs = hypothesis.family, centre(histories[:, first:], shape).astype(np.intp)
        if hypothesis.second_order:
            outputs = (outputs + centre(histories[:, :-2], shape)) % states
        seen = before if boundary else centre(before, widen(shape, family.radius))
        entries = family.entries_in(seen, boundary, problem.boundary_state)
        places = np.arange(n)[:, None] * family.entries + entries.reshape(n, -1)
        codes = places * states + outputs.reshape(n, -1)
        counts = np.bincount(codes.ravel(), minlength=n * family.entries * states)
        found.append(counts.reshape(n, -1, states))
    return found


def _log_likelihoods(counts: NDArray[np.intp], noise: float) -> Floats:
    """Of each entry's counts, for each state that the entry might hold."""
    return np.asarray(counts @ np.log(noise_matrix(counts.shape[-1], noise)))


def _evidence(counts: NDArray[np.intp], noise: float) -> Floats:
    """The log chance of each history, over all of a family's tables. An unseen entry adds 0."""
    episodes, entries = np.nonzero(counts.any(axis=-1))
    each = np.logaddexp.reduce(_log_likelihoods(counts[episodes, entries], noise), axis=-1)
    return np.bincount(episodes, each - math.log(counts.shape[-1]), len(counts)).astype(float)


def _draw(chances: Floats, rng: np.random.Generator) -> Cells:
    """Each voter's index into the last axis of `chances`, (n, ..., options): (voters, n, ...).

    The voters' random numbers are spread evenly, so that they divide as the chances do.
    """
    evenly = (np.arange(VOTERS) + 0.5) / VOTERS
    numbers = rng.permuted(np.broadcast_to(evenly, (1, *chances.shape[1:-1], VOTERS)), axis=-1)
    numbers = np.moveaxis(numbers, -1, 0)
    drawn = np.zeros((VOTERS, *chances.shape[:-1]), np.uint8)
    for below in np.moveaxis(chances.cumsum(axis=-1), -1, 0)[:-1]:
        drawn += numbers > below
    return drawn
