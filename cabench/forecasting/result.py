"""A record's next steps, and how far they can be trusted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cabench.automata.cells import Cells
from cabench.display import NO_BREAK, Rows, Shown, TitledRows
from cabench.experiment.spec import Spec
from cabench.forecasting.backtest import TRUSTED_SKILL, Backtest
from cabench.forecasting.ensemble import Probabilities
from cabench.inference import NOT_FOUND
from cabench.inspection.record_text import rule_rows
from cabench.reporting.wording import count

_MOST_ROWS = 30


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Forecast(Shown):
    """What `forecast` found. It prints as the command does."""

    lattices: Cells
    """Each cell's likeliest state, shaped ([histories,] steps, *shape)."""
    probabilities: Probabilities | None
    """The same with a last axis for the states, or None if no cell is in doubt."""
    backtest: Backtest
    trusted_steps: int
    ahead_steps: int
    """Over which the backtest beat "nothing changes" and the commonest state, beyond chance."""
    inference: dict[str, Any] | None
    """The rule, as `cabench inspect` gives it. None with a model."""
    spec: Spec
    files: Sequence[Path]

    def sections(self) -> Iterator[TitledRows]:
        source, checked = self.spec.source, self.backtest
        steps = self.lattices.shape[-1 - len(source.shape)]
        yield f"Forecast of {Path(source.facts()['path']).name}", _origin(self)
        yield (
            f"Backtest: {count(checked.starts, 'forecast')} in the record's last "
            f"{count(checked.held_out, 'step')}, learned from the earlier ones alone",
            _table(checked),
        )
        yield f"The next {count(steps, 'step')}", _outcome(self, steps)


def _origin(found: Forecast) -> Rows:
    for note in found.spec.source.facts()["notes"]:
        yield "read as", note
    if found.inference is not None:
        yield from rule_rows(found.inference, found.spec.source.settings()["boundary"])
        return
    task = found.spec.task
    seen = f"a window of {task.window}" if task.window else "the whole lattice"
    yield "model", f"{found.spec.learner.name}, on {seen} over {count(task.history, 'step')}"
    yield "boundary", found.spec.source.boundary


def _table(checked: Backtest) -> Rows:
    def line(*columns: str) -> str:
        return "".join(f"{each:<11}" for each in columns).rstrip().replace(" ", NO_BREAK)

    if not (scores := checked.scores):
        return
    yield "", line("forecast", "", "nothing changes")
    yield "steps ahead", line(*("skill", "accuracy") * 2)
    shown = np.unique(np.geomspace(1, len(scores), _MOST_ROWS).round().astype(int) - 1)
    for score in scores if len(scores) <= _MOST_ROWS else [scores[at] for at in shown]:
        numbers = (score.skill, score.accuracy, score.unchanged_skill, score.unchanged_accuracy)
        yield str(score.step), line(*map(_number, numbers))


def _outcome(found: Forecast, steps: int) -> Rows:
    doubt = np.zeros(steps)
    if found.probabilities is not None:
        in_doubt = found.probabilities.max(axis=-1) < 1
        axis = in_doubt.ndim - len(found.spec.source.shape) - 1
        doubt = np.moveaxis(in_doubt, axis, 0).reshape(steps, -1).mean(axis=1)
    certain = int(np.append(doubt > 0, True).argmax())
    yield "trusted for", f"{_steps(found.trusted_steps, steps)}: {_why(found, steps, certain)}"
    rivals = '"nothing changes" and the commonest state, beyond chance'
    if found.ahead_steps:
        lead = _steps(found.ahead_steps, len(found.backtest.scores))
        yield "ahead for", f"{lead} checked: better than {rivals}"
    elif found.backtest.scores:
        yield "ahead for", f"no step: it isn't shown to be better than {rivals}"
    if certain < steps:
        share = f"{100 * doubt.mean():.3g}% of the cells"
        yield "in doubt", f"{share}; doubt begins at step {certain + 1:,}"
    elif found.inference:
        yield "in doubt", "no cell"
    else:
        yield (
            "in doubt",
            "not estimated: the model was flawless on its selection set, or gives no "
            "probabilities short of 1",
        )
    for label, path in zip(("written to", "probabilities"), found.files, strict=False):
        yield label, str(path)
    if not found.files:
        yield "written to", "no file: add --output FILE"


def _why(found: Forecast, steps: int, certain: int) -> str:
    """Why trust ends where it does. No cell is in doubt for `certain` steps."""
    trusted, scores = found.trusted_steps, found.backtest.scores
    verdict = found.inference["verdict"] if found.inference else None
    is_proven = verdict == "exact" and all(score.accuracy == 1 for score in scores)
    doubt = "leaves no cell in doubt" + f" before step {certain + 1:,}" * (certain < steps)
    if not scores:
        why = "the record is too short to check a forecast on its own end"
    elif verdict in NOT_FOUND:
        why = "the record shows no rule"
    elif is_proven and 0 < trusted == certain:
        why = f"the rule is exact, made no mistake in the backtest, and {doubt}"
    elif trusted == steps:
        why = f"skill stays at {TRUSTED_SKILL} or more"
    elif trusted >= len(scores):
        why = "the record can check no further"
    elif scores[trusted].skill is None:
        why = f"step {trusted + 1} of the backtest holds just one state, so it measures no skill"
    else:
        why = f"skill at step {trusted + 1} is under {TRUSTED_SKILL}"
        why += ", in the backtest or by its own odds"
    return why


def _steps(trusted: int, steps: int) -> str:
    return "no step" if not trusted else f"{trusted:,} of {count(steps, 'step')}"


def _number(value: float | None) -> str:
    # Rounded down, so that only a perfect score shows as 1.
    return "none" if value is None else f"{np.floor(value * 1000 + 1e-9) / 1000:.3f}"
