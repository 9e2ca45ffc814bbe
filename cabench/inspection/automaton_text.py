"""What `inspect` found about an automaton, in words."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from cabench.display import Rows, TitledRows
from cabench.inspection.phrases import (
    Found,
    boundary_text,
    lattice_text,
    offset_text,
    offsets_text,
    pairs,
)
from cabench.reporting.wording import count, listing

_LONGEST_RULE = 40
_LONGEST_TABLE = 32
_NOT_EXACT = "can't be computed exactly here"
_SCHEMES = {"wolfram": "Wolfram", "li_packard": "Li-Packard"}


def heading(found: Found) -> str:
    if "path" in found:
        return Path(found["path"]).name
    if found["rule"] == "random":
        return f"{found['family']}, a rule for each episode"
    rule = str(found["rule"])
    if len(rule) > _LONGEST_RULE:
        rule = f"{rule[: _LONGEST_RULE // 2]}... ({len(rule)} characters)"
    parts = {
        f"{found['family']} rule {rule}": True,
        boundary_text(found): True,
        f"noise {found['noise']:g}": found["noise"],
        f"update rate {found['update_rate']:g}": found["update_rate"] < 1,
        f"{found['order']} order": found["order"] != "synchronous",
        "second order": found["second_order"],
    }
    return ", ".join(part for part, shown in parts.items() if shown)


def automaton_sections(found: Found) -> tuple[TitledRows, ...]:
    settings = found["task"] | found["data"]
    if settings["history"] == 1:
        del settings["history"]
    given = ", ".join(f"{key} {value}" for key, value in settings.items() if value is not None)
    return (
        (heading(found), _automaton(found)),
        (f"Limits of the task {given.removeprefix('type ')}", _limits(found)),
        *behaviour_sections(found["behaviour"]),
    )


def episodes_sections(found: Found) -> tuple[TitledRows, ...]:
    counts = {
        "radius": "radius",
        "entries": "entries of a rule",
        "episodes": "episodes",
        "test_episodes": "test episodes",
        "steps": "steps in each",
        "history": "usual task.history",
    }
    rows = [("lattice", lattice_text(found)), ("boundary", found["boundary"])]
    rows += [(label, f"{found[key]:,}") for key, label in counts.items() if found.get(key)]
    no_rule = (
        "Each episode follows a rule of its own, so there is no one rule to give classes or limits "
        "for. To see those of a rule, name it with automaton.rule."
    )
    notes = [("-", note) for note in (*found.get("notes", ()), no_rule)]
    return (heading(found), rows), ("Notes", notes)


def _automaton(found: Found) -> Rows:
    yield "lattice", lattice_text(found)
    if found["offsets"]:
        yield "neighbourhood", offsets_text(found["offsets"])
    states = found["states"]
    for key, label in (("table", "table"), ("chances", "chances of a 1")):
        if found[key] and len(found[key]) <= _LONGEST_TABLE and states <= 10:
            patterns = itertools.product("0123456789"[:states], repeat=len(found["offsets"]))
            yield label, table_text(dict(zip(map("".join, patterns), found[key], strict=True)))
    yield from published_rows(found)
    if found["representative"] is None:
        yield "published classes", "none: only synchronous, first-order elementary rules have them"


def published_rows(found: Found) -> Rows:
    if found["representative"] is not None:
        rules = listing(found["equivalent_rules"])
        yield "equivalent rules", f"{rules} (representative {found['representative']})"
        yield "Wolfram class", f"{found['wolfram_class']} (published)"
        yield "Li-Packard class", f"{found['li_packard_class']} (published)"


def _limits(found: Found) -> Rows:
    estimates = found["estimates"]
    yield "ceiling", _NOT_EXACT if found["ceiling"] is None else f"{found['ceiling']:.6g}"
    if found["label_probabilities"]:
        yield "label probabilities", _largest(found["label_probabilities"], ".6g")
    elif "label_probabilities" in estimates:
        sampled = f"(estimated from {estimates['label_examples']:,} examples)"
        yield (
            "label probabilities",
            f"{_largest(estimates['label_probabilities'], '.3f')}  {sampled}",
        )
    if found["cone_cells"] is not None:
        yield "light cone", count(found["cone_cells"], "cell")
    if found["sensitivity"] is not None:
        yield "sensitivity", f"{found['sensitivity']:.6g}"
        yield from _influences("influences", found["influences"])
    elif "sensitivity" in estimates:
        error = f"standard error {estimates['sensitivity_standard_error']:.2g}"
        sampled = f"estimated from {estimates['pairs']:,} pairs of inputs, {error}"
        yield "sensitivity", f"about {estimates['sensitivity']:.2f} ({sampled})"
        yield from _influences("influences, estimated", estimates.get("influences", []))
    if found["algebraic_degree"] is not None:
        yield "algebraic degree", str(found["algebraic_degree"])
    if found["walsh_weights"]:
        weights = {at: each for at, each in enumerate(found["walsh_weights"]) if each >= 5e-4}
        yield "Walsh weight by degree", pairs(weights, ".3f")


def _influences(label: str, influences: list[Found]) -> Rows:
    by_cell = {tuple(each["offset"]): each["influence"] for each in influences}
    if not by_cell:
        return
    axes = [range(min(axis), max(axis) + 1) for axis in zip(*by_cell, strict=True)]
    if len(axes) == 2 and max(map(len, axes)) <= 11:
        for row in axes[0]:
            yield label, " ".join(f"{by_cell.get((row, column), 0):.3f}" for column in axes[1])
            label = ""
        return
    by_name = {offset_text(cell): influence for cell, influence in by_cell.items()}
    yield label, _largest(by_name, ".3f", most=45 if len(axes) == 1 else 11)


def behaviour_sections(found: Found) -> Iterator[TitledRows]:
    measures = found["measures"] or {}
    yield "Behaviour", [(name.replace("_", " "), f"{each:.3f}") for name, each in measures.items()]
    if cycles := found.get("cycles"):
        lattice = " by ".join(map(str, cycles["lattice"]))
        yield f"Cycles on {lattice} cells, {cycles['boundary']}", _cycles(cycles)
    if found["estimate"]:
        yield (
            "Estimated classes (from behaviour; not published labels)",
            _estimate(found["estimate"]),
        )
    if evidence := found.get("culik_yu"):
        yield "Culik-Yu evidence (the classes are undecidable)", _evidence(evidence)
    yield "Notes", [("-", note) for note in found["notes"]]


def _cycles(cycles: Found) -> Rows:
    repeated = f"{cycles['repeated']} of {cycles['starts']} random starts"
    yield "came round", f"{repeated}, within {cycles['steps']:,} steps"
    if not cycles["repeated"]:
        return
    for name in ("transient", "period"):
        yield name, f"median {cycles[f'median_{name}']:,}, longest {cycles[f'longest_{name}']:,}"


def _estimate(estimate: Found) -> Rows:
    for key, name in _SCHEMES.items():
        scheme = estimate[key]
        yield name, f"likeliest {scheme['likeliest']};  {pairs(scheme['probabilities'], '.2f')}"
        if held_out := scheme.get("held_out"):
            floor = (
                f"always answering the commonest class gives {held_out['baseline_accuracy']:.2f}"
            )
            yield "", f"held-out accuracy at this size {held_out['accuracy']:.2f} ({floor})"


def _evidence(evidence: Found) -> Rows:
    yield "finding", evidence["summary"]
    if witness := evidence.get("witness"):
        cells = str(witness["cells"]).replace(" ", "")
        moves = f"moves by {offset_text(witness['shift'] or [])} every {witness['period']} steps"
        yield "witness", f"{cells}, which {moves if witness['period'] else 'did not repeat'}"


def _largest(values: dict[str, float], style: str, most: int = 16) -> str:
    kept = set(sorted(values, key=values.__getitem__)[-most:])
    shown = pairs({key: value for key, value in values.items() if key in kept}, style)
    return shown + (f"  and {len(values) - most:,} smaller" if len(values) > most else "")


def table_text(table: dict[str, float]) -> str:
    """From the highest pattern down, as Wolfram lists a rule."""
    return "  ".join(f"{pattern}>{state:g}" for pattern, state in reversed(table.items()))
