"""Findings as titled sections of labelled rows, for a terminal and for a notebook."""

import base64
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

Rows = Iterator[tuple[str, str]]
TitledRows = tuple[str, Iterable[tuple[str, str]]]

# Text that must not be broken across lines is joined by this, which textwrap leaves alone.
NO_BREAK = "\N{NO-BREAK SPACE}"
_WIDTH, _LABELS = 100, 24
_CELL = "text-align:left;vertical-align:top;padding:0.1em 0.6em"
# Jupyter and Colab would typeset what stands between two dollar signs.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"


class Shown(ABC):
    """What prints as its sections, and is a table in a notebook."""

    @abstractmethod
    def sections(self) -> Iterable[TitledRows]:
        """What is printed: titles, each with its rows of (label, text)."""

    def __repr__(self) -> str:
        blocks = [[title, *map(_line, rows)] for title, rows in self.sections()]
        text = "\n\n".join("\n".join(block) for block in blocks if len(block) > 1)
        return text.replace(NO_BREAK, " ")

    def _repr_html_(self) -> str:
        return sections_html(self.sections())


@dataclass(frozen=True)
class Page:
    """A page that was written. A notebook shows it in place."""

    path: Path
    """Its index.html."""

    def __fspath__(self) -> str:
        return str(self.path)

    def _repr_html_(self) -> str:
        # Without a base of its own, a link to a section would load the notebook in the frame.
        page = self.path.read_text("utf-8").replace("<title", '<base href="about:srcdoc"><title', 1)
        return (
            f'<iframe srcdoc="{escape(page)}" sandbox="allow-scripts allow-downloads" '
            'style="width:100%;height:45em;border:1px solid #ccc;background:white"></iframe>'
            + paragraph_html(str(self.path))
        )


def sections_html(sections: Iterable[TitledRows]) -> str:
    lines = []
    for title, rows in sections:
        body = [
            f'<tr><td style="{_CELL}">{escape(label)}</td><td style="{_CELL};'
            f'white-space:pre-wrap;font-family:monospace">{escape(text)}</td></tr>'
            for label, text in rows
        ]
        if body:
            lines += [f'<tr><th colspan="2" style="{_CELL}">{escape(title)}</th></tr>', *body]
    return f'<table class="{_NO_MATHS}" style="table-layout:auto">{"".join(lines)}</table>'


def table_html(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    head, body = line("th", header), "".join(line("td", row) for row in rows)
    return f'<table class="dataframe {_NO_MATHS}"><thead>{head}</thead>{body}</table>'


def paragraph_html(text: str) -> str:
    return f'<p class="{_NO_MATHS}">{escape(text)}</p>'


def picture_html(png: bytes, description: str) -> str:
    return (
        f'<img src="data:image/png;base64,{base64.b64encode(png).decode()}" '
        f'alt="{escape(description)}" style="max-width:100%;max-height:26em">'
    )


def _line(row: tuple[str, str]) -> str:
    label, text = row
    indent = f"  {label}".ljust(4 if label == "-" else _LABELS + 2)
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=" " * len(indent),
        break_long_words=False,
        break_on_hyphens=False,
    )
