import numpy as np
import pytest

from cabench.errors import InputError
from cabench.sources.copies import lineages
from tests.experiment.runs import measure, specs
from tests.tasks import twin


def noise(*shape):
    return np.random.default_rng(1).integers(2, size=shape, dtype=np.uint8)


def misread(history, share, seed):
    return history ^ (np.random.default_rng(seed).random(history.shape) < share)


@pytest.mark.parametrize("shape", [(30, 31), (2, 400), (300, 5), (12, 9, 10)], ids=str)
@pytest.mark.parametrize(
    "copy",
    [
        lambda history, seed: history,
        lambda history, seed: misread(history, 0.03, seed),
        lambda history, seed: misread(np.roll(history, seed, axis=-1), 0.01, seed),
        lambda history, seed: history[seed * (len(history) // 6) :],
    ],
    ids=["exact", "misread", "shifted", "later"],
)
def test_copies_share_a_family_and_nothing_else_does(shape, copy):
    originals = noise(7, *shape)
    found = lineages([copy(history, seed) for seed in range(3) for history in originals])
    assert found.tolist() == [*range(7)] * 3


def test_overlapping_cuts_of_one_history_are_one_family():
    whole = twin.history(30, 200, 40)
    assert not lineages([whole[first : first + 30] for first in range(0, 170, 10)]).any()


@pytest.mark.parametrize("rule", [0, 4, 50, 170, 184, 232, 110])
@pytest.mark.parametrize(("count", "length", "width"), [(100, 4, 31), (30, 40, 64)])
def test_independent_histories_are_no_copies_however_alike_they_end(rule, count, length, width):
    histories = twin.noisy_histories(rule, 0, count, length, width)
    assert lineages(list(histories)).max() + 1 >= 0.95 * count


def test_runs_that_share_only_their_start_are_no_copies():
    histories = noise(8, 40, 300)
    histories[:, 0] = histories[0, 0]
    assert lineages(list(histories)).tolist() == [*range(8)]


@pytest.mark.parametrize("count", [2, 10])
def test_repeated_noise_cannot_be_learned(tmp_path, count):
    copies = [misread(each[5 * n :], 0.02, n) for n in range(3) for each in noise(count, 200, 31)]
    np.savez(tmp_path / "r.npz", *copies)
    line = f"automaton=recorded automaton.path={tmp_path / 'r.npz'} task=majority model=knn"
    result = measure(f"{line} model.params.n_neighbors=1 data.n_train=5000")
    assert result.metrics["accuracy"] < 0.65


def test_a_run_says_when_its_record_ends_in_a_loop(cli):
    np.save("loop.npy", np.tile(noise(20, 60), (4, 1)))
    np.save("fresh.npy", noise(80, 60))
    line = "run automaton=recorded tuning.trials=0 automaton.path="
    assert "loop of 20 steps" in cli(f"{line}loop.npy").out
    assert "loop of" not in cli(f"{line}fresh.npy").out


def test_too_few_histories_behind_the_repeats_are_refused_by_that_name(tmp_path):
    np.savez(tmp_path / "r.npz", *[noise(10, 60)] * 6)
    with pytest.raises(InputError, match=r"holds 1, .* and 5 that repeat those"):
        specs(f"automaton=recorded automaton.path={tmp_path / 'r.npz'}")
