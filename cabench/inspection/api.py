"""`cabench.inspect` and `cabench.export`."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cabench.display import Shown, TitledRows, picture_html
from cabench.errors import with_users_code
from cabench.experiment.spec import Spec
from cabench.inspection import findings
from cabench.inspection.automaton_text import automaton_sections, episodes_sections, heading
from cabench.inspection.record_text import record_sections
from cabench.study.single import note_unused, only_spec, refuse_to_overwrite
from cabench.study.values import Override, with_keywords
from cabench.tasks import Examples, Task, describe, export_examples, make_examples

if TYPE_CHECKING:
    from cabench.automata import Dynamics

_DATA_KEYS = ("automaton", "task", "data", "seed", "suite", "rules")


class Inspection(Shown, Mapping[str, Any]):
    """What `inspect` found, under the keys of `cabench inspect --format json`.

    It prints as the command does, and a notebook shows its picture too.
    """

    def __init__(self, spec: Spec, found: dict[str, Any]) -> None:
        self._spec, self._found = spec, found

    def __getitem__(self, key: str) -> Any:
        return self._found[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)

    def sections(self) -> Iterable[TitledRows]:
        if self._spec.source.episodes:
            return episodes_sections(self._found)
        return (record_sections if "inference" in self else automaton_sections)(self._found)

    def _repr_html_(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            _draw(self._spec, picture := Path(folder, "picture.png"))
            return picture_html(picture.read_bytes(), heading(self._found)) + super()._repr_html_()


def inspect(
    *overrides: Override,
    output: str | Path | None = None,
    config_dir: str | Path | None = None,
    automaton: str | Dynamics | None = None,
    task: str | Task | None = None,
) -> Inspection:
    """Find an automaton's rule, classes and limits, or the rule behind a record. Nothing is logged.

        cabench.inspect({"automaton.rule": 30})["wolfram_class"]

    Args:
        overrides, config_dir, automaton, task: As for `run`, with one value for each key.
        output: A file to draw it in: .png, .pdf, .svg or .gif.
    """
    settings = with_keywords(overrides, automaton=automaton, task=task)
    path = None if output is None else Path(output).expanduser()
    with with_users_code(config_dir):
        spec = only_spec("inspect", settings, config_dir)
        refuse_to_overwrite(spec, path)
        if spec.source.dynamics is None:
            note_unused(settings, ("automaton",), "what a record or episodes show")
        else:
            describe(spec.source, spec.task, spec.data)
            note_unused(settings, _DATA_KEYS, "what inspect shows")
        if path is not None:
            _draw(spec, path)  # First, so that a name that won't do is refused before the analysis.
        return Inspection(spec, findings.identity(spec) | findings.analysis(spec))


def export(
    *overrides: Override,
    output: str | Path | None = None,
    config_dir: str | Path | None = None,
    automaton: str | Dynamics | None = None,
    task: str | Task | None = None,
) -> Examples:
    """Make the examples that a run with these settings uses. Nothing is logged.

        examples = cabench.export({"automaton.rule": 30})
        model.fit(examples.x_train, examples.y_train).score(examples.x_test, examples.y_test)

    Args:
        overrides, config_dir, automaton, task: As for `run`, with one value for each key.
        output: A file to save them in: .npz, .parquet, .csv, or for episodes .jsonl.
    """
    settings = with_keywords(overrides, automaton=automaton, task=task)
    path = None if output is None else Path(output).expanduser()
    with with_users_code(config_dir):
        spec = only_spec("export", settings, config_dir)
        refuse_to_overwrite(spec, path)
        examples = make_examples(spec.source, spec.task, spec.data, spec.seed, spec.test)
    if path is not None:
        export_examples(examples, path)
    note_unused(settings, (*_DATA_KEYS, "test"), "the examples")
    return examples


def _draw(spec: Spec, output: Path) -> None:
    from cabench.inspection.diagrams import draw

    draw(spec.source, spec.data, spec.seed, title=heading(findings.identity(spec)), output=output)
