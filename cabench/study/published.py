"""The results that ship with cabench: one Parquet file, with a row for each run.

It has the columns of `cabench results`, and `published`, `machine` and `versions`. A suite is an
experiment. The file's `attrs` give, for each suite, the number of runs that it has when whole.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from cabench.errors import InputError, one_of
from cabench.study.shipped import CONF
from cabench.study.staleness import is_published, mark_stale
from cabench.study.versions import SCORING_LIBRARIES

if TYPE_CHECKING:
    from pandas import DataFrame

FILE = Path(__file__).parents[1] / "published.parquet"

STANDARD = "standard"
STANDARD_VERSION = 2
"""Raise it with any change to the problems of `suite=standard`: scores are quoted from them."""
STANDARD_RUNS = 250
"""For one learner."""

SUITES: dict[str, dict[str, str]] = {
    STANDARD: {"model": "glob(*)"},
    "classic": {"seed": "0,1,2"},
    "horizons": {"seed": "0,1,2"},
    "transfer": {},
    "rollouts": {},
    "unseen_line": {},
    "unseen_life": {},
}
"""The suites to publish, each with the overrides that make it whole."""

_ALWAYS_LOGGED = r"task\.window|test\..*|model\.multiclass|tuned_at_edge"


def sizes() -> dict[str, int]:
    """For each suite in the file, the number of runs that it has when whole."""
    import pandas as pd

    if not FILE.exists():
        raise InputError(f"There are no published results at {FILE}: `make publish` makes them")
    return dict(pd.read_parquet(FILE, columns=["status"]).attrs["sizes"])


def read(suites: Sequence[str]) -> DataFrame:
    """The runs of these suites, as a store that held only them would give them."""
    import pandas as pd

    from cabench.tracking.table import as_runs, as_table

    held = sizes()
    for suite in suites:
        one_of("--experiment", suite, held)
    table = pd.read_parquet(FILE, filters=[("experiment", "in", list(suites))])
    # Other suites have added columns, and may have turned one of numbers into text.
    own = table.notna().any() | table.columns.str.fullmatch(_ALWAYS_LOGGED)
    return mark_stale(as_table(as_runs(table.loc[:, own])))


def mark(table: DataFrame) -> bool | str:
    """`published` for a figure that is made from these runs: false, true or "in part"."""
    rows = is_published(table)
    return bool(rows.any()) and (bool(rows.all()) or "in part")


def origin(table: DataFrame) -> Iterator[str]:
    """What a reader must know of the published rows of a table, if it has any."""
    if not len(rows := table[is_published(table)]):
        return
    machines, versions = ("; ".join(rows[name].unique()) for name in ("machine", "versions"))
    yield f"The published runs come with cabench, and were made on {machines}, with {versions}."
    yours = [f"{name} {metadata.version(name)}" for name in SCORING_LIBRARIES.values()]
    theirs = [set(each.split(", ")) for each in rows["versions"].unique()]
    if other := [each for each in yours if not all(each in some for some in theirs)]:
        yield f"You have {', '.join(other)}, with which the same runs may score differently."


def contents() -> Iterator[tuple[str, str]]:
    """Each suite in the file, and how much of it is there."""
    import pandas as pd

    planned = sizes()
    runs = pd.read_parquet(FILE, columns=["experiment", "seed"]).groupby("experiment")["seed"]
    for suite, size in planned.items():
        seeds = runs.get_group(suite)
        share = f"{len(seeds):,}" + (f" of {size:,}" if len(seeds) < size else "")
        yield suite, f"{share} runs, with seed={','.join(map(str, sorted(set(seeds))))}"


def question(suite: str) -> str:
    """What a suite asks: the first sentence of its file."""
    text = (CONF / "suite" / f"{suite}.yaml").read_text("utf-8")
    return re.split(r"(?<=[.?])\s", text, maxsplit=1)[0].replace("\n#", "").removeprefix("# ")
