"""One run as its caller sees it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from cabench.display import Shown, TitledRows
from cabench.experiment.result import Result
from cabench.experiment.spec import Spec
from cabench.reporting.terminal import run_rows, run_summary
from cabench.tracking.store import Store


@dataclass(frozen=True, kw_only=True, repr=False)
class Run(Shown, Result):
    """A logged run, with its `metrics`, `params` and `run_id`. It prints as a summary."""

    spec: Spec = field(compare=False)
    """What was run, with any objects that were given from Python."""
    store: Store = field(compare=False)
    """Where it is logged."""
    reused: bool = field(compare=False)
    """Whether the store already held it."""

    def sections(self) -> Iterator[TitledRows]:
        rows: list[tuple[str, str]] = [(self.status, self.reason)]
        if self.status == "finished":
            rows = [*run_rows(self.params, self.metrics).items()]
            rows += [("note", note) for note in self._notes_on_record()]
        yield self.name, [*rows, ("run", self._place())]

    def __repr__(self) -> str:
        lines = [f"{self.status}: {self.reason}"]
        if self.status == "finished":
            lines = [run_summary(self.params, self.metrics), *self._notes_on_record()]
        return "\n".join([self.name, *lines, "", f"Run {self._place()}"])

    def _place(self) -> str:
        again = " (stored earlier; force=true runs it anew)" if self.reused else ""
        return f"{self.run_id} in {self.store.location}{again}"

    def _notes_on_record(self) -> Iterator[str]:
        """How a record was read, and what its score may owe to the record."""
        spec = self.spec
        if not (facts := spec.source.facts()):
            return
        yield from facts.get("notes", ())
        train, test = self.params["data.n_train"], self.params["data.n_test"]
        if (train, test) != (spec.data.n_train, spec.data.n_test):
            yield f"The run has {train:,} training and {test:,} test examples: the file ran out."
        if copies := facts.get("copies"):
            yield f"{copies} histories repeat others, and none is tested against its copy."
        if period := facts.get("period"):
            yield f"The record ends in a loop of {period:,} steps, which memory alone can predict."
        if spec.task.horizon > 1 and self.metrics.get("skill", 1) < 0.5:
            yield f"This is {spec.task.horizon} steps away; task.horizon=1 asks for just one."
