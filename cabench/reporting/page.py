"""Sections as one HTML page, with their figures and tables as files beside it."""

import base64
import dataclasses
import io
import textwrap
from collections.abc import Sequence
from pathlib import Path

import jinja2
import pandas as pd
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.transforms import Bbox
from PIL import Image

from cabench.errors import InputError
from cabench.reporting import canvas, formats, layout, outline
from cabench.reporting.blocks import Cards, Figure, Item, Section, Table
from cabench.reporting.cautions import collect
from cabench.reporting.folder import replace
from cabench.reporting.sections import coverage
from cabench.reporting.sections.leaderboard import section as leaderboard_section
from cabench.reporting.summary import Summary
from cabench.reporting.sweep import Sweep

_LINE = 0.135
"""Of a caption, in inches."""


def _render(figure: Figure, footnote: str) -> tuple[dict[str, bytes], list[tuple[bytes, float]]]:
    """The files, with the title and the caption; and each panel as a PNG, with its inches."""
    drawing = figure.drawing
    width, height = drawing.get_size_inches()
    # Laid out here once: savefig would do it for each format, with a further draw.
    (drawing.get_layout_engine() or ConstrainedLayoutEngine()).execute(drawing)
    drawing.set_layout_engine("none")
    title = textwrap.wrap(figure.title, int(11 * width))
    caption = textwrap.wrap(f"{figure.caption} {footnote}", int(16.5 * width))
    left, gap = 0.07 / width, 0.04 / height
    drawing.text(left, 1 + gap, "\n".join(title), size=9.5, weight="bold")
    drawing.text(left, -gap, "\n".join(caption), size=7.5, va="top", color="0.25")
    top = height + 0.08 + 0.17 * len(title)
    whole = Bbox.from_extents(0, -0.1 - _LINE * len(caption), width, top)
    png, pdf = io.BytesIO(), io.BytesIO()
    drawing.savefig(png, format="png", bbox_inches=whole, pil_kwargs={"compress_level": 3})
    drawing.savefig(pdf, format="pdf", bbox_inches=whole, metadata={"CreationDate": None})
    tiles, image = [], Image.open(png).convert("RGB")
    boxes = [tile.bbox for tile in drawing.subfigs if tile.axes] or [drawing.bbox]
    for box in [] if figure.grids else boxes:
        y, tile = top * drawing.dpi, io.BytesIO()
        cut = image.crop((box.x0, y - box.y1, box.x1, y - box.y0))
        cut.quantize(method=Image.Quantize.MAXCOVERAGE).save(tile, "png")
        tiles.append((tile.getvalue(), box.width / drawing.dpi))
    stem = f"figures/{figure.name}"
    return {f"{stem}.png": png.getvalue(), f"{stem}.pdf": pdf.getvalue()}, tiles


def write(
    folder: Path,
    sections: Sequence[Section],
    *,
    title: str,
    scope: str = "",
    terms: str = "",
    cautions: Sequence[str] = (),
) -> Path:
    """Write `index.html` and its files in place of the last ones, and return the page's path.

    Each figure's files add `terms` and `scope` to its caption.
    """
    files: dict[str, bytes] = {}
    tiles = {}
    for item in (item for section in sections for item in section.items):
        if isinstance(item, Figure):
            with canvas.style():
                rendered, tiles[item.name] = _render(item, terms + scope)
            files |= rendered
        elif isinstance(item, Table):
            latex = layout.as_latex(item.frame, item.caption, rotated=item.rotated)
            data = item.frame if item.data is None else item.data
            files[f"tables/{item.name}.csv"] = formats.as_csv(data).encode()
            files[f"tables/{item.name}.tex"] = latex.encode()
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cabench.reporting", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["kind"] = lambda item: type(item).__name__
    environment.globals.update(parts=layout.parts, shade=canvas.shade, files=files, tiles=tiles)
    page = environment.get_template("page.html").render(
        title=title, scope=scope, cautions=cautions, sections=sections
    )
    replace(Path(folder), files | {"index.html": page.encode()})
    return Path(folder) / "index.html"


def write_report(
    table: pd.DataFrame,
    folder: Path,
    *,
    title: str,
    by: str | None = None,
    metric: str = "skill",
    leaderboard: Summary | None = None,
    origin: Sequence[str] = (),
    mark: bool | str = False,
) -> Path:
    """Write the report of a table of runs. `by` is a swept key to plot first, against `metric`.

    `origin` describes the published runs among them, if there are any. `mark` is then true, or
    "in part" if there are others too.
    """
    if table.empty:
        raise InputError("there are no runs to report")
    sweep = Sweep(table, metric, by)
    with canvas.style():
        sections = outline.sections(sweep)
    for section in sections if mark else []:
        section.items = [_as_published(item, mark) for item in section.items]
    if leaderboard is not None:
        sections.insert(1, leaderboard_section(leaderboard))
    notes = [*origin, *coverage.cautions(sweep.runs), *collect(sweep.runs)]
    scope, terms = coverage.scope(sweep.runs), coverage.terms(sweep.runs)
    return write(folder, sections, title=title, scope=scope, terms=terms, cautions=notes)


def _as_published(item: Item, mark: bool | str) -> Item:
    """Figures and tables are read without the page, so each says where its runs are from."""
    if isinstance(item, Cards):
        return item
    origin = f"{'From' if mark is True else 'Partly from'} cabench's published runs."
    item = dataclasses.replace(item, caption=f"{item.caption} {origin}")
    if isinstance(item, Table):
        return dataclasses.replace(item, data=item.frame.assign(published=mark))
    return item
