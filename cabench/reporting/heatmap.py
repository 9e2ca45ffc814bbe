"""Means as coloured grids: text on the page, and a drawing in the files."""

from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb

from cabench.reporting import axes, canvas
from cabench.reporting.blocks import Cell, Figure, Grid
from cabench.reporting.sweep import Sweep
from cabench.reporting.wording import SEEN_LIMIT, absence, decimal, fewer_seeds, named, spread, when


def cell(mean: Any, *more: str) -> Cell:
    """A row of `average` that has a value, with its range over the seeds and any recall."""
    new = when(mean.recalled and pd.notna(mean.unseen), f"new inputs {decimal(mean.unseen)}")
    return Cell(decimal(mean.value), list(filter(None, [spread(mean), new, *more])), mean.skill)


def floor_unit(sweep: Sweep, means: pd.DataFrame) -> str:
    """Beside skills, the floor and `unchanged` are scores of another kind, and must say so."""
    kinds = means.dropna(subset="floor")["regression"].map({False: "accuracy", True: "R²"})
    return when(sweep.metric == "skill", f" ({' or '.join(sorted(set(kinds)))})")


def key(sweep: Sweep) -> str:
    """What the cells say."""
    runs = sweep.runs
    return (
        sweep.definition
        + when(sweep.metric != "skill", " The shade is the skill.")
        + when(runs["seed"].nunique() > 1, " Small: the lowest and highest of the seeds.")
        + when(
            (runs["seen"] > SEEN_LIMIT).any(),
            ' "New inputs" is the accuracy (or R²) on test inputs that training did not hold.',
        )
    )


def _grid(setting: str, means: pd.DataFrame, unit: str) -> Grid:
    fullest = means.sort_values(["group", "n"]).drop_duplicates("group", keep="last")
    groups: dict[str, Any] = {
        named(str(g.group)).replace("_", " "): g for g in fullest.itertuples()
    }
    columns = {group.group: name for name, group in groups.items()}
    rows: dict[str, dict[str, Cell]] = {name: {} for name in axes.values(means["learner"])}
    mean: Any
    for mean in means.itertuples():
        column = columns[mean.group]
        fewer = when(mean.n != groups[column].n, f"{mean.n} of {mean.N} rules")
        scored = cell(mean, fewer_seeds(mean), fewer) if pd.notna(mean.value) else None
        rows[mean.learner][column] = scored or Cell("", [absence(mean)])
    shared: dict[str, tuple[pd.Series, Callable[[Any], str]]] = {
        f"floor{unit}": (means["floor"].notna(), lambda g: decimal(g.floor)),
        f"unchanged{unit}": (means["unchanged"].notna(), lambda g: decimal(g.unchanged)),
        "test inputs seen": (means["recalled"], lambda g: decimal(100 * g.seen, 0) + "%"),
        "of the rules run": (means["N"] > 1, lambda g: f"{g.n} of {g.N}"),
    }
    for label, (needed, text) in shared.items():
        if needed.any():
            rows[label] = {name: Cell("", [text(group)]) for name, group in groups.items()}
    return Grid(setting, list(groups), rows)


def draw(grids: Sequence[Grid]) -> matplotlib.figure.Figure:
    notes = max(
        len(c.notes) * bool(c.text) for g in grids for r in g.rows.values() for c in r.values()
    )
    height = 0.7 + (0.22 + 0.11 * notes) * max(len(grid.rows) for grid in grids)
    width = 1.6 + (0.8 if notes else 0.55) * max(len(grid.columns) for grid in grids)
    figure, panels = canvas.panels(len(grids), height, max(width, canvas.WIDTH))
    for ax, grid in zip(panels, grids, strict=True):
        colours = np.ones((len(grid.rows), len(grid.columns), 3))
        for y, row in enumerate(grid.rows.values()):
            for column, own in row.items():
                x, (background, ink) = grid.columns.index(column), canvas.shade(own.skill)
                colours[y, x] = to_rgb(background)
                text = "\n".join(filter(None, [own.text, *own.notes]))
                ax.text(x, y, text, color=ink, size=6.5, ha="center", va="center", in_layout=False)
        edges = [np.arange(len(side) + 1) - 0.5 for side in (grid.columns, grid.rows)]
        ax.pcolormesh(*edges, colours, edgecolors="white", linewidth=0.8)
        ax.set_xticks(range(len(grid.columns)), [canvas.wrapped(c, 9) for c in grid.columns])
        ax.set_yticks(range(len(grid.rows)), list(map(canvas.wrapped, grid.rows)))
        ax.invert_yaxis()
        ax.tick_params(length=0, labeltop=True, labelbottom=False)
        ax.spines[:].set_visible(False)
        canvas.title(ax, grid.title)
    return figure


def figure(
    sweep: Sweep, name: str, title: str, means: pd.DataFrame, folded: bool = False
) -> Figure:
    """Rows of `class_means`, with a grid for each setting."""
    grids = [
        _grid(str(setting), own, floor_unit(sweep, own))
        for setting, own in means.groupby("setting", observed=True)
    ]
    return Figure(name, title, key(sweep) + sweep.on_shown, draw(grids), grids, folded)
