"""Successive halving: which trial gets the next piece of work."""

import math
from typing import Any

from cabench.models.validation import Candidate, Validation
from cabench.models.walk import Path

PERFECT = 1.0
REDUCTION = 3
"""One trial in this many survives each round."""


class Race:
    """Trials enter on the first fold. The better ones go on, along the path or over the folds."""

    def __init__(self, validation: Validation) -> None:
        self.validation = validation
        self.path = validation.form.path or Path(argument="")
        self.length = len(validation.steps)
        self.folds = len(validation.folds)
        self.screen = min(self.path.screen or self.length, self.length)
        self.entries: list[Candidate] = []
        self.perfect: Candidate | None = None
        """A trial that is perfect on every fold, which ends the race."""

    def enter(self, values: dict[str, Any]) -> float:
        """Screen one trial, and return its score on the first fold."""
        known = (entry for entry in self.entries if entry.values == values)
        candidate = next(known, None) or Candidate(values, self.validation)
        self.entries.append(candidate)
        self._scout(candidate, self.screen)
        if self.path.halving and len(self.entries) == 1:
            # Halving favours quick starters, so they must beat the first trial fully trained.
            self._climb(candidate, folds=1)
        return -math.inf if candidate.error else max(candidate.curve(1)[: self.screen])

    def finish(self) -> Candidate:
        """The best trial, scored on every fold."""
        everyone = list(dict.fromkeys(self.entries))
        leader = self.perfect
        if leader is None:
            leader = (self._along_path if self.path.halving else self._over_folds)(everyone)
        if (winner := self.perfect or leader).complete:
            return winner
        # A leader that fails on a later fold gives way to the next.
        for candidate in _best(everyone, len(everyone), folds=1):
            candidate.advance(self.folds, len(candidate.curve(1)))
            if candidate.complete:
                return candidate
        raise next(candidate.error for candidate in everyone if candidate.error)

    def final_steps(self, winner: Candidate) -> list[int]:
        """The step of the path at which the final model is fitted, then those to fall back on."""
        beyond = self.path.beyond or 0
        offsets = [beyond]
        if self.perfect:
            offsets = [min(beyond, 1), beyond, 0]
        elif self.path.halving and self.validation.under_floor(winner.score(1)):
            offsets = [0]  # Its later steps learned noise.
        steps = (min(winner.best_step() + offset, self.length - 1) for offset in offsets)
        return list(dict.fromkeys(steps))

    def history(self) -> list[dict[str, Any]]:
        rows = []
        for number, candidate in enumerate(self.entries):
            row: dict[str, Any] = {"trial": number, "state": "failed", "score": None}
            row |= candidate.values
            if candidate.error is None:
                state = "complete" if candidate.complete else "pruned"
                row["state"] = "duplicate" if candidate in self.entries[:number] else state
                row |= {"score": candidate.score(), **self.validation.steps[candidate.best_step()]}
            rows.append(row)
        return rows

    def _over_folds(self, alive: list[Candidate]) -> Candidate:
        for folds in range(1, self.folds):
            alive = _best(alive, max(2, math.ceil(len(alive) / REDUCTION)), folds)
            for candidate in alive:
                candidate.advance(folds + 1, self.screen)
        leader = _best(alive, 1, self.folds)[0]
        self._climb(leader, self.folds)
        return leader

    def _along_path(self, everyone: list[Candidate]) -> Candidate:
        first, *alive = everyone
        for steps in range(self.screen + 1, self.length + 1):
            if len(alive) <= 1:
                break
            # While all are at chance, as on a parity, the ranking says little.
            blind = self.validation.at_chance(max(candidate.score(1) for candidate in alive))
            alive = _best(alive, max(1, len(alive) // (2 if blind else REDUCTION)), folds=1)
            for candidate in alive:
                self._scout(candidate, steps)
        leader = first
        for challenger in _best(alive, 1, folds=1):
            self._climb(challenger, folds=1)
            if challenger.score(1) > first.score(1) + self.validation.margin(first.score(1)):
                leader = challenger
        if not self.perfect and leader.error is None:
            # Each step costs as much as all before it, so those that added little are left out.
            curve = leader.curve(1)
            close = max(curve) - self.path.gain / 2
            leader.advance(self.folds, next(n for n, at in enumerate(curve, 1) if at >= close))
        return leader

    def _scout(self, candidate: Candidate, steps: int) -> None:
        """Walk the first fold. A perfect score there is tried on the others."""
        for step in range(steps):
            for folds in range(1, self.folds + 1):
                if self.perfect:
                    return
                candidate.advance(folds, step + 1)
                if candidate.error or candidate.curve(folds)[step] < PERFECT:
                    break
            else:
                self.perfect = candidate

    def _climb(self, candidate: Candidate, folds: int) -> None:
        """Walk the first `folds` folds together, until their mean score stops rising."""
        patience = self.path.patience or self.length
        for steps in range(self.screen, self.length + 1):
            self._scout(candidate, steps)
            if self.perfect:
                return
            candidate.advance(folds, steps)
            if candidate.error:
                return
            curve = candidate.curve(folds)[:steps]
            flat = steps > patience and max(curve) < max(curve[:-patience]) + self.path.gain
            if flat and not (self.path.halving and self.validation.at_chance(max(curve))):
                return


def _best(candidates: list[Candidate], count: int, folds: int) -> list[Candidate]:
    """The `count` leaders on the first `folds` folds. The others give up their paused fits."""
    ranked = sorted(candidates, key=lambda candidate: -candidate.score(folds))
    for candidate in ranked[count:]:
        candidate.rest()
    return ranked[:count]
