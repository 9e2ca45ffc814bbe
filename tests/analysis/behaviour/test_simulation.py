import math

import numpy as np
import pytest

from cabench.analysis.behaviour.cycles import first_cycle, measure_cycles
from cabench.analysis.behaviour.simulation import measure, plan_for
from cabench.automata import custom, elementary, hybrid

CONE = 2 * 120 + 1


def measured(automaton):
    return measure(automaton, np.random.default_rng(0))


@pytest.mark.parametrize("noise", [0, 0.1])
def test_rule_90_spreads_damage_as_pascals_triangle_whatever_the_noise(noise):
    measures = measured(elementary(90, noise=noise))
    assert measures["damage"] == pytest.approx(
        sum(math.comb(120, k) % 2 for k in range(121)) / CONE
    )
    assert measures["damage_spread"] == measures["settled_damage_spread"] == 1


def test_one_sided_damage_fills_half_the_cone():
    assert measured(elementary(60))["damage_spread"] == pytest.approx(121 / CONE)


def test_a_shift_carries_one_damaged_cell_and_repeats_each_step():
    measures = measured(elementary(170))
    assert measures["damage"] == measures["damage_spread"] == pytest.approx(1 / CONE)
    assert measures["damage_growth"] == measures["mismatch_1"] == 0


def test_a_diagonal_shift_of_three_states_in_two_dimensions():
    shift = custom(offsets=[[1, 1]], states=3, rule=[0, 1, 2])
    measures = measured(shift)
    cone = 2 * plan_for(shift).damage_steps + 1
    assert measures["damage"] == measures["damage_spread"] == pytest.approx(1 / cone)
    assert measures["mismatch_1"] == 0
    assert measures["block_entropy"] > 0.99


def test_noise_shows_in_the_patterns_but_is_no_damage():
    measures = measured(elementary(0, noise=0.5))
    assert measures["block_entropy"] > 0.99
    assert measures["damage"] == 0


def test_each_rule_of_a_hybrid_is_probed():
    # Damage survives in the cells that keep their state, and in no others.
    assert measured(hybrid([204, 0]))["damage"] * CONE == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize(("width", "period"), [(4, 8), (7, 4), (11, 154), (13, 260)])
def test_rule_30_has_its_published_periods(width, period):
    # OEIS A334496: from one live cell on a ring.
    assert first_cycle(elementary(30).history(np.eye(width, dtype=np.uint8)[0], 600))[1] == period


def test_the_transient_is_the_time_before_the_cycle():
    history = np.array([[5], [6], [1], [2], [3], [1]], np.uint8)
    assert first_cycle(history) == (2, 3)
    assert first_cycle(history[:-1]) is None


def test_cycles_follow_the_boundary():
    ring = measure_cycles(elementary(170), np.random.default_rng(0))
    line = measure_cycles(elementary(170, boundary="fixed"), np.random.default_rng(0))
    assert (ring["longest_transient"], ring["median_period"]) == (0, 13)
    assert (line["longest_transient"], line["longest_period"]) == (13, 1)


def test_a_long_period_is_followed_to_its_end():
    # A shift comes round once it has gone round the ring.
    cycles = measure_cycles(hybrid([170] * 301), np.random.default_rng(0))
    assert (cycles["repeated"], cycles["longest_period"]) == (32, 301)


def test_a_period_past_the_bound_is_absent():
    cycles = measure_cycles(hybrid([30] * 101), np.random.default_rng(0))
    assert (cycles["repeated"], cycles["median_period"]) == (0, None)
