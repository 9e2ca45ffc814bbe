"""How the search walks along one argument: the `path` of a model's YAML file."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from numpy.typing import NDArray

from cabench.errors import InputError, flag, probability, whole_number
from cabench.models.fitting import Estimator
from cabench.models.space import Dimension, Range

Predictions = Iterator[NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Fold:
    """Encoded features, (n, features), and the targets of one training and validation split."""

    x: NDArray[Any]
    y: NDArray[Any]
    x_validation: NDArray[Any]


Walk = Callable[[Estimator, str, Sequence[Any], Fold], Predictions | None]
"""Returns None where sharing would be wrong for this estimator, and the search then refits."""


@dataclass(frozen=True, kw_only=True)
class Path:
    """The `path` of a model's YAML file."""

    argument: str
    predictions: Walk | None = None
    descending: bool = False
    screen: int | None = None
    """Steps that every trial takes before the worse ones are dropped; None for the whole path."""
    patience: int | None = None
    """The walk ends when this many steps together add less than `gain`; None for never."""
    gain: float = 0.002
    beyond: int | None = None
    """Where more is never worse but by chance: the chosen value lies this many steps past the last
    one validated, so that the work goes into the final fit. None chooses the best one validated."""
    halving: bool = False
    """Whether trials are dropped along the path, before they are dropped by fold."""
    values: tuple[Any, ...] = ()
    """The argument's values, in the order in which they are walked."""

    @classmethod
    def read(cls, entry: object) -> Path:
        keys = [field.name for field in fields(cls) if field.name != "values"]
        if not isinstance(entry, Mapping) or not {"argument"} <= set(entry) <= set(keys):
            raise InputError(
                f"model.path={entry!r} must have an argument, and may have {', '.join(keys[1:])}"
            )
        path = cls(**entry)
        for key, least in (("screen", 1), ("patience", 1), ("beyond", 0)):
            if getattr(path, key) is not None:
                whole_number(f"model.path.{key}", getattr(path, key), least)
        probability("model.path.gain", path.gain)
        for key in ("descending", "halving"):
            flag(f"model.path.{key}", getattr(path, key))
        if path.descending and path.beyond is not None:
            raise InputError("model.path.descending=true can't go with model.path.beyond")
        if not (path.predictions is None or callable(path.predictions)):
            raise InputError("model.path.predictions must be a function: give it `_partial_: true`")
        return path

    def over(self, space: Mapping[str, Dimension]) -> Path | None:
        """The path with its values, or None if `space` has no list of them to walk."""
        span = space.get(self.argument)
        if not isinstance(span, Range) or not span.grid:
            return None
        return replace(self, values=span.grid[::-1] if self.descending else span.grid)
