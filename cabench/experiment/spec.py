"""Everything that one run needs, checked and frozen."""

import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cabench.errors import one_line
from cabench.experiment.result import Result
from cabench.models import Learner
from cabench.tasks import Data, Source, Task


@dataclass(frozen=True, kw_only=True)
class Spec:
    source: Source
    task: Task
    data: Data
    learner: Learner
    trials: int
    seed: int
    name: str
    key: str
    version: str
    config: Mapping[str, Any]
    params: Mapping[str, Any]
    """The settings by dotted key, and the rule's published classes."""
    save_predictions: bool = False
    save_model: bool = False

    def result(self, found: Mapping[str, Any] | None = None, **outcome: Any) -> Result:
        """A result of this spec, with the params that the run `found` after the settings."""
        return Result(
            name=self.name,
            key=self.key,
            version=self.version,
            config=self.config,
            params={**self.params, **(found or {})},
            **outcome,
        )

    def failure(self, error: BaseException) -> Result:
        return self.result(
            status="failed",
            reason=one_line(error),
            traceback="".join(traceback.format_exception(error)),
        )
