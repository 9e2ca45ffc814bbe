"""What a page is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import matplotlib.figure
import pandas as pd


@dataclass(frozen=True)
class Cell:
    text: str
    notes: Sequence[str] = ()
    skill: float = float("nan")
    """Sets its shade."""


@dataclass(frozen=True)
class Grid:
    """A heat map: for each row, its cell in each column."""

    title: str
    columns: Sequence[str]
    rows: Mapping[str, Mapping[str, Cell]]


@dataclass(frozen=True)
class Figure:
    name: str
    """The stem of its files."""
    title: str
    caption: str
    """The files hold it and the title too, so that they can be read without the page."""
    drawing: matplotlib.figure.Figure
    grids: Sequence[Grid] = ()
    """What the page shows in place of the drawing, as text."""
    folded: bool = False


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its files."""
    caption: str
    frame: pd.DataFrame
    folded: bool = False
    """Whether the page keeps it closed until it is asked for."""
    rotated: bool = False
    """Whether LaTeX stands its headings on end, to fit many narrow columns."""
    data: pd.DataFrame | None = None
    """What its CSV file holds, where that is more than `frame` shows."""


@dataclass(frozen=True)
class Card:
    title: str
    text: str = ""
    picture: bytes | None = None
    """A PNG."""
    colour: str = ""
    facts: Mapping[str, str] = field(default_factory=dict)
    scores: Mapping[str, Mapping[str, Cell]] = field(default_factory=dict)
    names: Sequence[str] = ()
    """What a reader may type to find it."""


@dataclass(frozen=True)
class Cards:
    kind: str
    """Its class in the style sheet."""
    cards: Sequence[Card]


Item = Figure | Table | Cards


@dataclass
class Section:
    """One with neither text nor items is left out."""

    anchor: str
    title: str
    text: list[str] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    links: Mapping[str, str] = field(default_factory=dict)
    """The text for each address."""
