"""Measures of the 88 families, which the class estimator learns from.

training.csv saves measuring them at every call. `python -m cabench.analysis.behaviour.remeasure`
writes it anew.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from cabench.analysis.behaviour.patterns import measure_patterns
from cabench.analysis.behaviour.simulation import fair_lattices
from cabench.automata import Automaton, elementary
from cabench.automata.symmetry import INDEPENDENT

TABLE = Path(__file__).with_name("training.csv")
REPLICATES = 3
# The first word of a simulation's seed: no test seed can replay a training simulation.
TRAINING, TEST = 0, 1

Measurement = Callable[[Automaton, np.random.Generator], dict[str, float]]


def measure_families(
    measurement: Measurement, stream: int, seeds: Iterable[int], rules: Iterable[int] = INDEPENDENT
) -> pd.DataFrame:
    """A row of measures for each rule and seed, indexed by the rule."""
    runs = [(rule, seed) for seed in seeds for rule in rules]
    rows = [
        measurement(elementary(rule), np.random.default_rng([stream, rule, seed]))
        for rule, seed in runs
    ]
    return pd.DataFrame(rows, index=pd.Index([rule for rule, _ in runs], name="rule"))


def measure_training(measurement: Measurement, rules: Iterable[int] = INDEPENDENT) -> pd.DataFrame:
    return measure_families(measurement, TRAINING, range(REPLICATES), rules)


def stored_training() -> pd.DataFrame:
    return pd.read_csv(TABLE, index_col="rule")


def as_record(n: int, rows: int, width: int) -> Measurement:
    """The measurement that a record of `n` histories, each `rows` by `width`, allows."""

    def measure(automaton: Automaton, rng: np.random.Generator) -> dict[str, float]:
        # The ring is odd, because on a power of two the additive chaotic rules die out.
        histories = automaton.history(fair_lattices(automaton, n, (width | 1,), rng), rows - 1)
        return measure_patterns(histories[..., :width], automaton.states)

    return measure
