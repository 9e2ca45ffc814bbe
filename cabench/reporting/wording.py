"""How numbers and counts read, in the terminal and on the page."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from cabench.automata.classes import WOLFRAM_CLASSES

SEEN_LIMIT = 0.05
"""Past this share of test inputs seen in training, a score is shown with the unseen score."""
TIE = 0.01
"""Mean skills this close are not told apart."""

NICKNAMES = {
    "B3/S23": "Life",
    "B36/S23": "HighLife",
    "B2/S": "Seeds",
    "B3678/S34678": "Day & Night",
    "B1357/S1357": "Replicator",
    "B3/S012345678": "Life without Death",
    "B3/S12345": "Maze",
    "B4678/S35678": "Anneal",
}
TASKS = {
    "cell": "the centre cell",
    "three_cells": "the three centre cells",
    "majority": "which state most cells are in",
    "density": "the share of live cells",
    "lattice": "every cell",
    "past_cell": "the centre cell",
}
"""What each built-in task predicts."""


def decimal(value: float, places: int = 2) -> str:
    return "-" if math.isnan(value) else f"{value:z.{places}f}"


def argument(value: object) -> str:
    """A learner's argument, with a float to three digits. It keeps its point: 1.0 is not 1."""
    return str(float(f"{value:.3g}") if isinstance(value, float) else value)


def spread(mean: Any) -> str:
    """The range over the seeds of a row of `average`; nothing for one seed."""
    return when(not math.isnan(mean.lowest), f"{mean.lowest:z.2f} to {mean.highest:z.2f}")


def fewer_seeds(cell: Any) -> str:
    """For a row of `class_means` in which a rule lacks some of the setting's seeds."""
    return when(cell.seeds < cell.all_seeds, f"{cell.seeds:.0f} of {cell.all_seeds} seeds")


def bound(value: float, end: str) -> str:
    """An interval's "low" or "high" end to three places, rounded outward to claim no more."""
    if not math.isfinite(value):
        return decimal(value)
    thousandths = round(1000 * value, 9)  # Without this, 0.1 + 0.2 would go up to 0.301.
    return decimal((math.floor if end == "low" else math.ceil)(thousandths) / 1000, 3)


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}" + ("" if n == 1 else "s")


def listing(items: Iterable[object], most: int = 12) -> str:
    """As in a sentence: a, b and c, or past `most` items a, b and 7 more."""
    texts = [str(item) for item in items]
    if len(texts) > most:
        texts = [*texts[:most], f"{len(texts) - most:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def absence(cell: Any) -> str:
    """Why a row of `class_means` has no skill."""
    return "trivial" if cell.trivial == cell.N else "withheld" if cell.n else "no score"


def named(group: str) -> str:
    """A class, a rule, a family or a recorded file, as a sentence calls it."""
    if group in WOLFRAM_CLASSES:
        return f"class {group}"
    if group == "random":
        return "random rules"
    if group in NICKNAMES:
        return f"{NICKNAMES[group]} ({group})"
    return f"rule {group}" if re.match(r"\d|\[|B\d*/", group) else group


def slug(text: str) -> str:
    """Text as the stem of a file, or as an anchor."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:100].strip("-")


def when(condition: object, text: str) -> str:
    return text if condition else ""


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Rows of text in columns, the first flush left and the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    )
