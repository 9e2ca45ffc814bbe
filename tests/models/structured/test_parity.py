from itertools import combinations, product

import numpy as np
import pytest

from cabench.automata import elementary, hybrid, life, totalistic
from cabench.models.structured import ParityClassifier, gf2
from cabench.tasks import Cell, Data, Density, Lattice, Majority, PastCell, ThreeCells
from tests.models.structured.scoring import outcome, problem_of


@pytest.mark.parametrize("rule", [60, 90, 105, 150])
def test_additive_rules_are_solved_at_every_horizon(rule):
    for horizon in range(1, 16):
        assert outcome(ParityClassifier, elementary(rule), Cell(horizon=horizon)).score == 1


@pytest.mark.parametrize(
    ("automaton", "task", "width"),
    [
        (elementary(150), ThreeCells(horizon=15), 31),
        (elementary(150), PastCell(horizon=5), 31),
        (elementary(105, boundary="fixed", boundary_state=1), Lattice(horizon=7), 16),
        (elementary(60, boundary="reflective"), Lattice(horizon=7), 16),
        (elementary(90, boundary="infinite"), Cell(horizon=15), 31),
        (elementary(90), Cell(horizon=7, window="cone"), 31),
        (elementary(30), Cell(horizon=2), 301),
        (hybrid([90, 150]), Lattice(horizon=9), 31),
        (life("B1357/S1357"), Cell(horizon=3), 9),
    ],
)
def test_other_polynomials_are_solved(automaton, task, width):
    assert outcome(ParityClassifier, automaton, task, width=width).score == 1


def test_it_finds_rule_30s_own_formula():
    # left XOR (centre OR right)
    found = outcome(ParityClassifier, elementary(30), Cell(horizon=1)).findings
    assert found["polynomial"] == "x14 + x15 + x16 + x15*x16"
    assert (found["exact"], found["degree"]) == ("1 of 1", "2")


def test_max_degree_bounds_what_is_solved():
    default, raised = (
        outcome(ParityClassifier, elementary(30), Cell(), max_degree=degree) for degree in (3, 5)
    )
    assert default.findings["exact"] == "0 of 1"
    assert default.score < raised.score == 1


def test_a_parity_is_found_through_noise():
    found = outcome(ParityClassifier, elementary(90, noise=0.05), Cell()).findings
    assert found["polynomial"] == "x12 + x14 + x16 + x18"
    assert (found["exact"], found["approximate"]) == ("0 of 1", "1 of 1")


@pytest.mark.parametrize(
    ("automaton", "task", "data"),
    [
        (elementary(30), Cell(horizon=15), Data()),
        (elementary(110), Majority(), Data()),
        (elementary(110), ThreeCells(horizon=7), Data(density=0.05)),
        (elementary(22), Lattice(horizon=7), Data(n_train=500)),
        (elementary(90), Cell(horizon=3, window=3), Data()),
        (elementary(90), Cell(horizon=15), Data(n_train=20)),
        (elementary(0), Cell(), Data()),
    ],
)
def test_without_a_polynomial_it_keeps_to_the_floor(automaton, task, data):
    score, floor, _ = outcome(ParityClassifier, automaton, task, width=30, data=data)
    assert score >= floor - 0.01


def test_refusals():
    refusal = ParityClassifier().refusal
    assert "not numbers" in refusal(problem_of(elementary(90), Density()))
    assert "2 states and not 3" in refusal(problem_of(totalistic(777, states=3), Cell()))
    assert "under 4096 cells" in refusal(problem_of(life(), Lattice(), 64))


@pytest.mark.parametrize("seed", range(20))
def test_interpolation_succeeds_just_when_some_sum_of_terms_fits(seed):
    rng = np.random.default_rng(seed)
    x, targets = rng.integers(2, size=(2, 7, 3), dtype=np.uint8)
    terms = list(gf2.monomials([0, 1, 2], 2))
    assert sorted(terms) == sorted(c for size in range(3) for c in combinations(range(3), size))
    values = np.array([[np.prod(row[list(term)]) for row in x] for term in terms], int)
    sums = {tuple(np.array(used) @ values % 2) for used in product([0, 1], repeat=len(terms))}
    for target, polynomial in zip(targets.T, gf2.interpolate(x, targets, terms), strict=True):
        assert (polynomial is not None) == (tuple(target) in sums)
        assert polynomial is None or (gf2.evaluate(polynomial, x) == target).all()


def test_interpolation_heeds_the_last_of_many_rows():
    x = np.random.default_rng(0).integers(2, size=(500, 3), dtype=np.uint8)
    # Only the last row shows that the third column matters, or that no sum fits.
    x[:-1, 2], x[-1] = 0, (1, 1, 1)
    targets = np.stack([x[:, 0], x[:, 0] ^ x[:, 2], x[:, 1]], axis=1)
    assert gf2.interpolate(x, targets, [(0,), (1,), (2,)]) == [[(0,)], [(0,), (2,)], [(1,)]]
    assert gf2.interpolate(x, targets, [(0,), (1,)]) == [[(0,)], None, [(1,)]]


@pytest.mark.parametrize("seed", range(10))
def test_no_parity_is_closer_than_the_closest(seed):
    rng = np.random.default_rng(seed)
    x, target = rng.integers(2, size=(40, 6), dtype=np.uint8), rng.integers(2, size=40)
    columns = [4, 0, 5, 2]
    best = max(
        np.sum((x[:, columns] @ used + constant) % 2 == target)
        for *used, constant in product([0, 1], repeat=5)
    )
    assert np.sum(gf2.evaluate(gf2.closest_parity(x, target, columns), x) == target) == best
